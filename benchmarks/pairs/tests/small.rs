//! Each pair's Rust at its small size. Only a GPU can run the twins.

use gpuca::Runtime;
use gpuca_pairs::{Bench, Judge, Launch, Result, Tolerance, held_out, short, tuned_on};

#[derive(Default)]
struct Outputs(Vec<(Vec<u8>, bool)>);

impl Judge for Outputs {
    fn is_full_size(&self) -> bool {
        false
    }

    fn upload(&mut self, _: &[u8]) -> Result {
        Ok(())
    }

    fn time(&mut self, ours: &mut dyn FnMut() -> gpuca::Result<()>, _: &[Launch]) -> Result {
        Ok(ours()?)
    }

    fn compare(&mut self, ours: &[u8], _: usize, tolerance: Tolerance) -> Result {
        self.0
            .push((ours.to_vec(), matches!(tolerance, Tolerance::Exact)));
        Ok(())
    }
}

/// The checker also compares each launch with rustc's build.
#[test]
fn every_pair_passes_the_checker_and_gives_the_cpus_result() {
    for pair in [short::PAIRS, tuned_on::PAIRS, held_out::PAIRS]
        .into_iter()
        .flatten()
    {
        let [checked, cpu] = ["check", "cpu"].map(|backend| {
            let (rt, mut outputs) = (Runtime::new(backend).unwrap(), Outputs::default());
            (pair.run)(&Bench::new(&rt, &mut outputs))
                .unwrap_or_else(|error| panic!("{}: {error}", pair.name));
            outputs.0
        });
        assert!(!cpu.is_empty(), "{}", pair.name);
        for ((checked, is_exact), (cpu, _)) in checked.into_iter().zip(cpu) {
            assert!(!is_exact || checked == cpu, "{}", pair.name);
        }
    }
}
