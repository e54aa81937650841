// A record is its length, which is written last, the kernel, the message, and the words.
template <class... Words>
__device__ __noinline__ void print(const Launch& launch, u32 message, bool to_stderr, Words... words) {
    constexpr u64 length = 3 + sizeof...(words);
    Status* status = launch.status;
    volatile Mailbox* mailbox = status->mailbox;
    // Space is reserved before a position is taken, so that a full ring is left without a hole.
    u64 granted = atomicAdd(&status->print_words_granted, length) + length;
    if (granted > mailbox->print_words_read + PRINT_RING_WORDS) {
        atomicAdd(&status->print_words_granted, -length);
        mailbox->prints_lost = 1;
        return;
    }
    u64 start = atomicAdd(&status->print_words_placed, length);
    u64 record[length] = {length, launch.kernel, u64(message) << 1 | to_stderr, words...};
    for (u64 i = 1; i < length; i++) mailbox->print_ring[(start + i) % PRINT_RING_WORDS] = record[i];
    __threadfence_system();
    mailbox->print_ring[start % PRINT_RING_WORDS] = length;
}
