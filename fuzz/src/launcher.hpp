// Follows a kernel's source. `addresses` has room for the last argument after `count` others.
// After a fault, returns how many words it wrote to `report`: the message, the location, the rest.
extern "C" unsigned launch_on_host(const void** addresses, size_t count, gpuca::u64* report) {
    static gpuca::Mailbox mailbox;
    gpuca::Status status{.mailbox = &mailbox};
    gpuca::Launch launch{.status = &status, .depth = 1};
    addresses[count] = &launch;
    try {
        call(kernel::ENTRY, addresses);
        return 0;
    } catch (ThreadExit) {
        report[0] = mailbox.message;
        report[1] = mailbox.location;
        std::memcpy(report + 2, mailbox.words, sizeof mailbox.words);
        return 2 + mailbox.word_count;
    }
}
