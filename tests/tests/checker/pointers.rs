//! Whatever unsafe code does with a pointer, it is a report and not a crash.

use crate::{checker, report};
use gpuca::{check::FindingKind, prelude::*};

struct Stray;

#[gpuca_kernel(Stray, default_kernel, threads = 1)]
fn stray(block: &mut Block<[u32; 4]>, space: u32, index: usize, input: &[u32]) {
    let mut local = [0; 4];
    let start = match space {
        0 => local.as_mut_ptr(),
        1 => block.shared.as_mut_ptr(),
        _ => input.as_ptr() as *mut u32,
    };
    // SAFETY: none; it runs only on the checker.
    unsafe { *start.add(index) = 1 };
}

#[test]
fn a_stray_write_is_reported_and_the_runtime_goes_on() -> gpuca::Result<()> {
    use FindingKind::{BadPointer, OutOfBounds};
    let rt = checker();
    let input = rt.upload(&[5_u32; 8])?;
    let write = |space, index| {
        let part = input.part(2..6)?;
        Stray::run_kernel_call_interface(&rt, Grid::blocks(1), space, index, &part)?;
        rt.synchronize()
    };
    for (space, index, kind, message) in [
        (
            0,
            4,
            OutOfBounds,
            "`local + 16 bytes` is outside the 16 bytes of `local`",
        ),
        (
            1,
            usize::MAX,
            OutOfBounds,
            "`shared - 4 bytes` is outside the 16 bytes of `shared`",
        ),
        (
            2,
            4,
            OutOfBounds,
            "`input[4]` is outside `input`, whose length is 4",
        ),
        (
            2,
            usize::MAX,
            OutOfBounds,
            "`input[-1]` is outside `input`, whose length is 4",
        ),
        (2, 3, BadPointer, "`input[3]` is read-only"),
        (0, 1 << 50, BadPointer, "a pointer points to nothing"),
    ] {
        let finding = &report(write(space, index)).findings[0];
        assert_eq!((finding.kind, finding.message.as_str()), (kind, message));
        write(1, 3)?;
    }
    assert_eq!(input.to_vec()?, [5; 8]);
    Ok(())
}

#[gpuca_fn]
fn element(values: &[u32], index: usize) -> u32 {
    values[index]
}

#[gpuca_kernel(Stray, index, threads = 1)]
fn bad_index(
    block: &mut Block<[[u32; 2]; 2]>,
    (case, index): (u32, usize),
    input: &[u32],
    tiles: Tiles<u32>,
    output: Scatter<u32>,
) {
    match case {
        0 => tiles.of(block)[0] = input[index],
        1 => tiles.of(block)[index] = input[0],
        2 => output.set(index, element(input, 0)),
        3 => output.set(0, element(&input[2..4], index)),
        4 => output.set(0, element(&block.shared[1], index)),
        // SAFETY: none; it runs only on the checker.
        5 => unsafe { output.set_unchecked(index, 1) },
        // SAFETY: as above.
        6 => output.set(0, unsafe { *input.get_unchecked(index) }),
        _ => assert!(index < input.len()),
    }
}

#[test]
fn a_bad_index_names_its_memory() -> gpuca::Result<()> {
    let rt = checker();
    let (input, mut tiles, mut output) = (rt.zeroed(8)?, rt.zeroed(8)?, rt.zeroed(8)?);
    let names = [
        Some("input[9]"),
        Some("tiles[9]"),
        Some("output[9]"),
        Some("input[11]"),
        Some("shared[1][9]"),
        Some("output[9]"),
        Some("input[9]"),
        None,
    ];
    for (case, name) in (0..).zip(names) {
        let grid = Grid::blocks(1);
        Stray::INDEX.run_kernel_call_interface(
            &rt,
            grid,
            (case, 9),
            &input,
            &mut tiles,
            &mut output,
        )?;
        let memory = match case {
            5 | 6 => report(rt.synchronize()).findings.remove(0).memory,
            _ => gpuca_tests::expect_fault(rt.synchronize()).memory,
        };
        assert_eq!(memory.as_deref(), name, "case {case}");
    }
    Ok(())
}
