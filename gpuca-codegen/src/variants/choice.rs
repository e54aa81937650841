//! Chooses a variant for each launch, and has it compiled when it is first needed.

use std::sync::{Mutex, OnceLock, PoisonError};

use gpuca_ir::Kernel;

use super::{Kind, Optimiser, Variant};
use crate::{
    launch::{Input, Packed},
    prove::{Assuming, Guards},
};

/// A launch that breaks a likely guard gets a variant without that guard, up to this many for a
/// kernel.
const MAX_TAILORED: usize = 6;

/// A smaller launch does not repay a compilation of its own, and takes the general variant.
const MIN_TAILORED_THREADS: u64 = 1 << 12;

/// A smaller launch needs all its threads to fill a large GPU for a few waves.
const MIN_COARSENED_THREADS: u64 = 1 << 21;

/// With fewer blocks along `x`, too many coarsened ones would be partial.
const MIN_COARSENED_BLOCKS: u32 = 32;

#[inline]
fn is_large(launch: &Packed, threads: [u32; 3]) -> bool {
    launch.blocks[0] >= MIN_COARSENED_BLOCKS && launch.threads(threads) >= MIN_COARSENED_THREADS
}

/// What a launch runs.
pub struct Choice<'a, T> {
    /// The variant, as it was compiled.
    pub compiled: &'a T,
    /// The grid of one run.
    pub blocks: [u32; 3],
}

struct Compiled<T> {
    guards: Guards,
    coarsening: u32,
    compiled: T,
}

/// What makes launches alike: the usual variant's guards that they break, and their size.
#[derive(PartialEq)]
struct Class {
    broken: Vec<usize>,
    is_large: bool,
}

#[derive(Clone, Copy)]
enum Slot {
    Fixed(Kind),
    Tailored(usize),
}

/// The last launch, which the next one usually repeats.
struct Memo {
    inputs: Vec<(Input, i128)>,
    is_large: bool,
    slot: Slot,
    derived: Vec<u32>,
}

/// The compiled variants of a kernel. `T` is a compiled variant. Each method takes the function that compiles.
pub struct Variants<T> {
    optimiser: Optimiser,
    /// By `Kind`.
    fixed: [OnceLock<Option<Compiled<T>>>; Kind::ALL.len()],
    tailored: [OnceLock<(Class, Compiled<T>)>; MAX_TAILORED],
    memo: Mutex<Option<Memo>>,
}

impl<T> Variants<T> {
    /// Compiles the usual variant for a block of these threads.
    pub fn new<E>(
        kernel: &Kernel,
        threads: [u32; 3],
        compile: impl Fn(&Variant) -> Result<T, E>,
    ) -> Result<Self, E> {
        let variants = Self {
            optimiser: Optimiser::new(kernel, threads),
            fixed: Default::default(),
            tailored: Default::default(),
            memo: Mutex::default(),
        };
        variants.fixed(Kind::Usual, &compile)?;
        Ok(variants)
    }

    /// The variant that was compiled first.
    pub fn usual(&self) -> &T {
        &self.slot(Slot::Fixed(Kind::Usual)).compiled
    }

    /// Compiles the variant of each [`Kind`].
    pub fn compile_all<E>(&self, compile: impl Fn(&Variant) -> Result<T, E>) -> Result<(), E> {
        (Kind::ALL.into_iter()).try_for_each(|kind| self.fixed(kind, &compile).map(drop))
    }

    /// Gives the variant for the launch, and appends its derived arguments to `derived`. They follow
    /// the launch's own at the next multiple of four bytes.
    #[inline]
    pub fn choose<E>(
        &self,
        launch: &Packed,
        derived: &mut Vec<u8>,
        compile: impl Fn(&Variant) -> Result<T, E>,
    ) -> Result<Choice<'_, T>, E> {
        let is_large = is_large(launch, self.optimiser.threads);
        let mut memo = self.memo.lock().unwrap_or_else(PoisonError::into_inner);
        let memo = match &mut *memo {
            Some(last)
                if last.is_large == is_large
                    && (last.inputs.iter()).all(|&(input, value)| launch.input(input) == value) =>
            {
                last
            }
            stale => stale.insert(self.decide(launch, is_large, &compile)?),
        };
        derived.extend(memo.derived.iter().flat_map(|word| word.to_le_bytes()));
        let (chosen, [x, y, z]) = (self.slot(memo.slot), launch.blocks);
        Ok(Choice {
            compiled: &chosen.compiled,
            blocks: [x.div_ceil(chosen.coarsening), y, z],
        })
    }

    fn slot(&self, slot: Slot) -> &Compiled<T> {
        let compiled = match slot {
            Slot::Fixed(kind) => self.fixed[kind as usize].get().and_then(Option::as_ref),
            Slot::Tailored(index) => self.tailored[index].get().map(|(_, compiled)| compiled),
        };
        compiled.expect("only a compiled variant is chosen")
    }

    fn fixed<E>(
        &self,
        kind: Kind,
        compile: &impl Fn(&Variant) -> Result<T, E>,
    ) -> Result<Option<&Compiled<T>>, E> {
        let slot = &self.fixed[kind as usize];
        if slot.get().is_none() {
            let variant = self.optimiser.of_kind(kind);
            let compiled = variant.map(|one| Compiled::new(one, compile)).transpose()?;
            slot.get_or_init(|| compiled);
        }
        Ok(slot.get().and_then(Option::as_ref))
    }

    fn decide<E>(
        &self,
        launch: &Packed,
        is_large: bool,
        compile: &impl Fn(&Variant) -> Result<T, E>,
    ) -> Result<Memo, E> {
        let usual = &self.slot(Slot::Fixed(Kind::Usual)).guards;
        let (slot, derived) = match usual.test(launch) {
            Ok(derived) if !is_large => (Slot::Fixed(Kind::Usual), derived),
            Ok(derived) => match self
                .fixed(Kind::Coarsened, compile)?
                .map(|one| one.guards.test(launch))
            {
                None => (Slot::Fixed(Kind::Usual), derived),
                Some(Ok(derived)) => (Slot::Fixed(Kind::Coarsened), derived),
                Some(Err(_)) => self.tailor(launch, Vec::new(), is_large, compile)?,
            },
            Err(broken) => self.tailor(launch, broken, is_large, compile)?,
        };
        let inputs = usual.inputs().chain(
            match slot {
                Slot::Fixed(Kind::Usual) => None,
                other => Some(self.slot(other).guards.inputs()),
            }
            .into_iter()
            .flatten(),
        );
        Ok(Memo {
            inputs: inputs.map(|input| (input, launch.input(input))).collect(),
            is_large,
            slot,
            derived,
        })
    }

    fn tailor<E>(
        &self,
        launch: &Packed,
        broken: Vec<usize>,
        is_large: bool,
        compile: &impl Fn(&Variant) -> Result<T, E>,
    ) -> Result<(Slot, Vec<u32>), E> {
        let class = Class { broken, is_large };
        let serving = |suits: &dyn Fn(&Class) -> bool| {
            self.tailored.iter().enumerate().find_map(|(index, slot)| {
                let (_, variant) = slot.get().filter(|(own, _)| suits(own))?;
                Some((Slot::Tailored(index), variant.guards.test(launch).ok()?))
            })
        };
        if let Some(found) = serving(&|own| *own == class) {
            return Ok(found);
        }
        if launch.threads(self.optimiser.threads) >= MIN_TAILORED_THREADS
            && let Some(index) = self.tailored.iter().position(|slot| slot.get().is_none())
        {
            let variant = self.optimiser.variant(Assuming::As(launch), is_large);
            let derived = variant
                .guards
                .test(launch)
                .expect("it was made for this launch");
            let compiled = Compiled::new(variant, compile)?;
            self.tailored[index].get_or_init(|| (class, compiled));
            return Ok((Slot::Tailored(index), derived));
        }
        if let Some(found) = serving(&|own| is_large || !own.is_large) {
            return Ok(found);
        }
        let general = self
            .fixed(Kind::General, compile)?
            .expect("every kernel has one");
        let derived = general.guards.test(launch).expect("it has no guard");
        Ok((Slot::Fixed(Kind::General), derived))
    }
}

impl<T> Compiled<T> {
    fn new<E>(variant: Variant, compile: &impl Fn(&Variant) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self {
            compiled: compile(&variant)?,
            coarsening: variant.coarsening,
            guards: variant.guards,
        })
    }
}
