//! How much more memory the process can get.

/// The least that the machine, the process's limits and its cgroups leave, up to `most`. Linux
/// overcommits, so an allocation that succeeds proves nothing.
#[cfg(target_os = "linux")]
pub fn free_bytes(most: u64) -> u64 {
    use std::{fs, path::Path};

    /// The number that follows `key` at the start of a line. `None` for `max` or `unlimited`.
    fn number(file: impl AsRef<Path>, key: &str) -> Option<u64> {
        let text = fs::read_to_string(file).ok()?;
        let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
        rest.split_whitespace().next()?.parse().ok()
    }

    let machine = number("/proc/meminfo", "MemAvailable:").map(|kib| kib << 10);
    let limits = [
        ("Max address space", "VmSize:"),
        ("Max data size", "VmData:"),
    ];
    let process = limits.into_iter().filter_map(|(limit, used)| {
        let limit = number("/proc/self/limits", limit)?;
        Some(limit.saturating_sub(number("/proc/self/status", used)? << 10))
    });
    let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let groups = memberships.lines().filter_map(|line| {
        let (controller, path) = line.split_once(':')?.1.split_once(":/")?;
        let (limit, used) = match controller {
            "" => ("memory.max", "anon "),
            "memory" => ("memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let left = Path::new(path).ancestors().filter_map(|group| {
            let folder = Path::new("/sys/fs/cgroup").join(controller).join(group);
            let used = number(folder.join("memory.stat"), used).unwrap_or(0);
            Some(number(folder.join(limit), "")?.saturating_sub(used))
        });
        left.min()
    });
    process.chain(machine).chain(groups).fold(most, u64::min)
}

/// What the allocator would give, up to `most`.
#[cfg(not(target_os = "linux"))]
pub fn free_bytes(most: u64) -> u64 {
    let mut bytes = most;
    while !usize::try_from(bytes).is_ok_and(super::can_allocate) {
        bytes = bytes / 4 * 3;
    }
    bytes
}
