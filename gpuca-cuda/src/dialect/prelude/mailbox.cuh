// Host memory, so that the host learns of faults and prints without a copy.
struct Mailbox {
    u32 faulted, kernel, message, location, run, block[3], thread[3], word_count;
    u64 launch;
    u64 words[MAX_FAULT_WORDS];
    u64 print_words_read;
    u64 prints_lost;
    u64 print_ring[PRINT_RING_WORDS];
};
