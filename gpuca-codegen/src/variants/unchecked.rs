//! The variants without checks, and a cache of which launches have proved that they may run one.

use std::sync::{Mutex, OnceLock, PoisonError};

use super::{Packed, Variant};
use crate::prove::{Analysis, Input, Interval, Proofs};

/// Unchecked variants differ in which operations they narrow to 32 bits.
const MAX_VARIANTS: usize = 3;

/// A proof takes tens of microseconds or more. Once so many are cached, only large launches get
/// one.
const MAX_CACHED_PROOFS: usize = 64;

/// A kernel whose proofs fail this often, before one succeeds, has checks that depend on its data.
const MAX_FAILED_PROOFS: usize = 2;

pub struct Unchecked<T> {
    pub analysis: Analysis,
    pub threads: [u32; 3],
    inputs: Vec<Input>,
    /// Each with what a launch must prove to run it.
    variants: [OnceLock<(Proofs, T)>; MAX_VARIANTS],
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// The inputs of earlier launches, each with the variant that it may run.
    known: Vec<(Vec<Interval>, Option<usize>)>,
    /// The inputs of the current launch. The vector is reused, so that a look-up allocates nothing.
    inputs: Vec<Interval>,
}

impl<T> Unchecked<T> {
    pub fn new(analysis: Analysis, threads: [u32; 3]) -> Self {
        Self {
            inputs: analysis.inputs().collect(),
            analysis,
            threads,
            variants: Default::default(),
            cache: Mutex::default(),
        }
    }

    pub fn get<E>(
        &self,
        packed: &Packed,
        is_large: bool,
        compile: impl FnOnce(Variant) -> Result<T, E>,
    ) -> Result<Option<&T>, E> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let Cache { known, inputs } = &mut *cache;
        if known.len() >= MAX_FAILED_PROOFS && self.variants[0].get().is_none() {
            return Ok(None);
        }
        inputs.clear();
        inputs.extend(self.inputs.iter().map(|&input| packed.interval(input)));
        let index = match known.iter().find(|(earlier, _)| earlier == inputs) {
            Some(&(_, index)) => index,
            None => {
                if known.len() == MAX_CACHED_PROOFS {
                    if !is_large {
                        return Ok(None);
                    }
                    known.remove(0);
                }
                let index = self.find(packed, compile)?;
                known.push((inputs.clone(), index));
                index
            }
        };
        Ok(index.and_then(|index| Some(&self.variants[index].get()?.1)))
    }

    pub fn prove(&self, packed: &Packed) -> Proofs {
        self.analysis.prove(|input| packed.interval(input))
    }

    fn find<E>(
        &self,
        packed: &Packed,
        compile: impl FnOnce(Variant) -> Result<T, E>,
    ) -> Result<Option<usize>, E> {
        let proofs = self.prove(packed);
        let suits = |slot: &OnceLock<(Proofs, T)>| {
            proofs.checks_left == 0 && slot.get().is_none_or(|(needed, _)| proofs.include(needed))
        };
        let index = self.variants.iter().position(suits);
        if let Some(slot) = index.map(|index| &self.variants[index])
            && slot.get().is_none()
        {
            let variant = compile(Variant::new(
                packed.kernel,
                self.threads,
                &self.analysis,
                &proofs,
            ))?;
            slot.get_or_init(|| (proofs, variant));
        }
        Ok(index)
    }
}
