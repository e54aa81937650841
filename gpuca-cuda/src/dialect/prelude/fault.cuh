// A thread that sees the device's flag may skip work, so the host's flag is raised first.
GPUCA_FN bool is_first_fault(Status* status) {
    if (*(volatile u32*)&status->faulted) return false;
    *(volatile u32*)&status->mailbox->faulted = 1;
    __threadfence_system();
    return atomicExch(&status->faulted, 1u) == 0;
}

template <class... Words>
__device__ __noinline__ void record_fault(const Launch& launch, u32 message, u32 location, Words... words) {
    if (is_first_fault(launch.status)) {
        Mailbox* mailbox = launch.status->mailbox;
        mailbox->kernel = launch.kernel;
        mailbox->launch = launch.number;
        mailbox->message = message;
        mailbox->location = location;
        mailbox->run = launch.run();
        mailbox->block[0] = blockIdx.x;
        mailbox->block[1] = blockIdx.y;
        mailbox->block[2] = launch.block_z();
        mailbox->thread[0] = threadIdx.x;
        mailbox->thread[1] = threadIdx.y;
        mailbox->thread[2] = threadIdx.z;
        u32 count = 0;
        ((mailbox->words[count++] = words), ...);
        mailbox->word_count = count;
    }
}

// The thread exits, since a trap would destroy the context. The exit is inlined so that ptxas sees
// that this path never reconverges with the warp.
template <class... Words>
[[noreturn]] GPUCA_FN void fault(const Launch& launch, u32 message, u32 location, Words... words) {
    record_fault(launch, message, location, words...);
    asm("exit;");
    __builtin_unreachable();
}

// ptxas picks one exit of a loop as its main one, and reconverges the warp only in code that
// precedes that exit in every iteration. It ignores an exit that leads straight to the kernel's
// end, and may pick a fault's instead. So the end gets an instruction that only profilers notice.
GPUCA_FN void mark_end() {
#ifdef __CUDA_ARCH__
    asm volatile("pmevent 0;");
#endif
}
