//! Launches that are too large for the checker.

use crate::checker;
use gpuca::{Result, prelude::*};
use gpuca_tests::assert_error;

struct Large;

#[gpuca_kernel(Large, mark, threads = 1)]
fn mark(block: &Block, stride: usize, marks: Scatter<u8>) {
    marks.set(block.index() * stride, 1);
}

#[test]
fn more_blocks_than_it_can_number_are_refused() -> Result<()> {
    let (rt, grid) = (checker(), Grid::blocks([1 << 20, 1 << 12]));
    Large::MARK.run_kernel_call_interface(&rt, grid, 0, &mut rt.zeroed(1)?)?;
    assert_error(
        rt.synchronize(),
        "it has 4294967296 blocks, and the checker takes 4294967295",
    );
    Ok(())
}

#[cfg(target_os = "linux")]
mod in_a_gibibyte {
    use super::*;
    use std::{env, process::Command, thread};

    /// Runs the calling test again in a process that has so much address space.
    fn confined(test: fn(&Runtime) -> Result<()>) -> Result<()> {
        const MARK: &str = "GPUCA_TEST_CONFINED";
        if env::var_os(MARK).is_some() {
            return test(&checker());
        }
        let output = Command::new("sh")
            .args(["-c", r#"ulimit -v 1048576 && exec "$@""#, "sh"])
            .arg(env::current_exe().unwrap())
            .args([thread::current().name().unwrap(), "--exact"])
            .env(MARK, "1")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        Ok(())
    }

    #[gpuca_kernel(Large, fill)]
    fn fill(values: Items<u32>) {
        for (i, value) in values {
            *value = i as u32;
        }
    }

    #[test]
    fn too_much_output_is_refused_and_the_runtime_goes_on() -> Result<()> {
        confined(|rt| {
            let fill = |len| {
                let mut values = rt.uninitialized(len)?;
                Large::FILL.run_kernel_call_interface(rt, Grid::items(len), &mut values)?;
                values.read_at(len - 1)
            };
            assert_error(fill(1 << 26), "MiB of memory");
            assert_eq!(fill(100)?, 99);
            Ok(())
        })
    }

    #[test]
    fn a_large_buffer_is_taken_if_little_of_it_is_touched() -> Result<()> {
        confined(|rt| {
            let mut marks = rt.uninitialized(512 << 20)?;
            Large::MARK.run_kernel_call_interface(rt, Grid::blocks(8192), 1 << 16, &mut marks)?;
            assert_eq!(marks.read_at(8191 << 16)?, 1);
            Ok(())
        })
    }

    /// The checker keeps every read in a kernel that releases.
    #[gpuca_kernel(Large, reads, threads = 1024)]
    fn reads(cells: Scatter<u32>) {
        let sum: u32 = (1..cells.len()).map(|i| cells.get(i)).sum();
        cells.atomic_store_release(0, sum);
    }

    #[gpuca_kernel(Large, locals, threads = 1024)]
    fn locals(block: &mut Block, output: Scatter<u32>) {
        let t = block.thread_index();
        let first = [1; 120_000];
        let second = [2; 120_000];
        block.sync();
        output.set(t, first[t] + second[t]);
    }

    #[test]
    fn too_many_reads_or_locals_are_refused() -> Result<()> {
        confined(|rt| {
            let _ballast = rt.uninitialized::<u8>(512 << 20)?;
            Large::READS.run_kernel_call_interface(
                rt,
                Grid::blocks(1000),
                &mut rt.zeroed(1000)?,
            )?;
            assert_error(rt.synchronize(), "MiB of memory");
            Large::LOCALS.run_kernel_call_interface(rt, Grid::blocks(1), &mut rt.zeroed(1024)?)?;
            assert_error(rt.synchronize(), "MiB of memory");
            Ok(())
        })
    }
}
