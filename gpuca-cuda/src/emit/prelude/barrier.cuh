// A thread that is missing has faulted, and the others must not use what it never wrote.
GPUCA_FN void barrier(const Launch& launch) {
    if (__syncthreads_count(true) != BLOCK_THREADS) stop_if_faulted(launch);
}

GPUCA_FN u32 barrier_count(const Launch& launch, bool condition) {
    barrier(launch);
    return __syncthreads_count(condition);
}
