//! The help text for each kind of violation.

use crate::{WARP, bytecode::Space, race::Kind, violation::Actor};

pub const DIVERGENCE: &str = "move it out of the condition, and let no thread return before it; \
    `block.rounds(…)` gives every thread the same number of iterations";
pub const WAIT: &str = "a thread may wait for a block with a lower index, or for a thread of its \
    own block that is not held at a barrier; is the awaited value written on every path?";
pub const SPIN: &str = "wait for another thread with `block.wait_until(|| …)` and `atomic_load_acquire`; \
    if this is no wait, check the loop's condition";
pub const POINTER: &str = "check the pointer arithmetic, or use an index, which is checked";
pub const UNCHECKED: &str = "guard the access, or use `[…]`, which is checked on every back end";
pub const OVERFLOW: &str = "use a wider type, or say what is meant with a `wrapping_`, \
    `saturating_` or `checked_` method";
pub const PANIC: &str = "mend any other finding first; without one, the kernel assumes a width, a \
    grid or an order of threads that it is not promised";
pub const WIDTH: &str = "share the work out with `block.range(…)` and combine it with a collective \
    such as `block.sum(…)`, or fix the width with `threads = N`";
pub const GRID: &str = "share the work among all blocks with `block.grid_range(…)` or `Items`, or \
    choose the blocks yourself with `Grid::blocks(n)`; with `threads = N`, `Grid::items(n)` gives \
    each item a thread";
pub const MISCOMPILATION: &str = "this is a bug in gpuca, not in your kernel, and a GPU would run \
    the same wrong translation; please report it with the kernel";

/// The scope of a race (lanes, warps or blocks), and the help text.
pub fn for_race(earlier: (Kind, Actor), later: (Kind, Actor)) -> (&'static str, &'static str) {
    let (scope, order) = if earlier.1.block != later.1.block {
        let help = "no barrier orders blocks: give each its own elements, use a second launch, or \
            pass the data with `atomic_store_release` and `atomic_load_acquire`; if the race is intended, make \
            both accesses atomic";
        ("blocks", help)
    } else if earlier.1.thread / WARP != later.1.thread / WARP {
        let help = "put `block.sync()` between them; if the race is intended, make both atomic";
        ("warps", help)
    } else {
        let help = "lanes do not run in lockstep: put `block.sync()` between them, or \
            `block.warp_sync()` if only one warp is involved; if the race is intended, make both \
            atomic";
        ("lanes", help)
    };
    let is_update = earlier.1.site == later.1.site || {
        let writes = [earlier.0, later.0].map(Kind::writes);
        writes == [true; 2] && earlier.0.is_atomic() == later.0.is_atomic()
    };
    let update = "let only one thread write each element, or order them with a barrier; to \
        accumulate, or if the race is intended, use an atomic operation";
    (scope, if is_update { update } else { order })
}

pub fn for_unwritten(space: Space) -> &'static str {
    match space {
        Space::Shared => "a block's shared memory starts unwritten: write it, then `block.sync()`",
        _ => "write it first, or make the buffer with `zeroed` in place of `uninitialized`",
    }
}
