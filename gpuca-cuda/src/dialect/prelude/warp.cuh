// The lanes that this warp has: the last one of a block may be short.
GPUCA_FN u32 lanes() {
    u32 thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    bool is_short = BLOCK_THREADS % 32 != 0 && thread / 32 == BLOCK_THREADS / 32;
    return is_short ? (1u << BLOCK_THREADS % 32) - 1 : ~0u;
}

GPUCA_FN u32 shuffle(u32 value, u32 lane) { return __shfl_sync(lanes(), value, lane); }
GPUCA_FN u32 ballot(bool condition) { return __ballot_sync(lanes(), condition); }

GPUCA_FN void warp_barrier(const Launch& launch) {
    __syncwarp(lanes());
    if (ballot(true) != lanes()) stop_if_faulted(launch);
}
