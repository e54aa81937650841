//! A user's program that offers `list`, `emit` and `doctor` for its own kernels.

use gpuca::prelude::*;

struct Rows;

#[gpuca_kernel(Rows, clear, threads = (W, 2), instances = [8, 16])]
fn clear<const W: usize>(
    _block: &mut Block<[u32; W]>,
    #[specialize] value: u8,
    rows: Items<[u8; W]>,
) {
    for (_, row) in rows {
        *row = [value; W];
    }
}

fn main() -> std::process::ExitCode {
    gpuca::commands::main()
}
