//! Small kernels with the bugs that people make.
//!
//! Each is its own corrected twin when `FIXED` is true. The lines that the checker must name end
//! with `// reported`.

use gpuca::{Grid, Runtime, check::FindingKind, prelude::*};

/// Lists a file's kernels: the class, the kind of bug, the blocks, and the arguments.
macro_rules! bugs {
    ($buffers:ident; $($class:ident: $kind:ident, $grid:expr, ($($argument:expr),*);)*) => {
        $(struct $class;)*

        pub const BUGS: &[super::Bug] = &[$(super::Bug {
            name: stringify!($class),
            kind: gpuca::check::FindingKind::$kind,
            file: file!(),
            launch: |rt, $buffers, fixed| match fixed {
                true => $class::run_kernel_call_interface::<true>(rt, $grid, $($argument),*),
                false => $class::run_kernel_call_interface::<false>(rt, $grid, $($argument),*),
            },
        }),*];
    };
}

mod bounds;
mod global_races;
mod shared_races;
mod unwritten;
mod waits;
mod widths;

pub struct Bug {
    pub name: &'static str,
    pub kind: FindingKind,
    pub file: &'static str,
    launch: fn(&Runtime, &mut Buffers, bool) -> gpuca::Result<()>,
}

pub fn all() -> impl Iterator<Item = &'static Bug> {
    let files = [
        shared_races::BUGS,
        global_races::BUGS,
        unwritten::BUGS,
        waits::BUGS,
        bounds::BUGS,
        widths::BUGS,
    ];
    files.into_iter().flatten()
}

const LENGTH: usize = 256;

struct Buffers {
    /// Each number below 64, four times.
    input: Buffer<u32>,
    /// Zeros.
    output: Buffer<u32>,
    /// Zeros, which the kernel may leave in any state.
    scratch: Buffer<u32>,
    unwritten: Buffer<u32>,
}

impl Bug {
    /// Gives the output.
    pub fn run(&self, rt: &Runtime, fixed: bool) -> gpuca::Result<Vec<u32>> {
        let input: Vec<_> = (0..LENGTH as u32).map(|i| (37 * i + 11) % 64).collect();
        let mut buffers = Buffers {
            input: rt.upload(&input)?,
            output: rt.zeroed(LENGTH)?,
            scratch: rt.zeroed(LENGTH)?,
            unwritten: rt.uninitialized(LENGTH)?,
        };
        (self.launch)(rt, &mut buffers, fixed)?;
        rt.synchronize()?;
        buffers.output.to_vec()
    }
}

fn blocks(count: usize) -> Grid {
    Grid::blocks(count)
}

/// The shared memory of most of the kernels.
#[derive(Clone, Copy, DeviceType)]
struct Cells {
    cells: [u32; 64],
    value: u32,
}
