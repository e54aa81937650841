//! `list` says how the CPU runs each kernel.

#[test]
fn list_gives_each_mode_with_its_reason() {
    let list = gpuca::commands::list();
    let lines: Vec<_> = list.lines().collect();
    for (kernel, expected) in [
        (
            "Collectives::any_width_after_all",
            "one thread, since it gives the same result at any width",
        ),
        ("Loops::tree_sum<1>", "one thread, since that is its width"),
        (
            "Loops::tree_sum<64>",
            "loops, since it is split at its barriers",
        ),
        (
            "Loops::no_block",
            "loops, since it has no barrier or collective",
        ),
        (
            "Collectives::open_width",
            "loops, since it depends on its threads' indices or number, and it is split at its barriers",
        ),
        (
            "Fibers::barrier_in_a_helper",
            "fibers, since `mirror` has a barrier or a collective",
        ),
        (
            "Fibers::one_warp_sums",
            "fibers, since whether a thread reaches a barrier or a collective may depend on the thread",
        ),
        (
            "Fibers::large_array",
            "fibers, since what lives across a barrier is no `DeviceType`, or takes over 1 KiB",
        ),
        (
            "Fibers::scan_of_two_steps",
            "fibers, since it is not split at `Block::warp_exclusive_sum`",
        ),
        ("Fibers::prints", "fibers, since it prints"),
    ] {
        let is_named = |entry: &&[&str]| entry[0].starts_with(&format!("{kernel}("));
        let entry = lines.chunks(3).find(is_named).expect(kernel);
        assert_eq!(entry[2], format!("    CPU: {expected}"));
    }
}
