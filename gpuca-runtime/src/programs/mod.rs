//! Compiled kernels: made at the first launch or ahead of it, and kept.

mod specialize;

pub(crate) use specialize::specialize;

use crate::{
    Argument,
    argument::Content,
    backend::{LoweredKernel, Program},
};
use gpuca_core::KernelDescriptor;
use std::{
    any::TypeId,
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
    sync::Arc,
};

/// The most specialisations of one kernel. Later values share one program that takes them as plain
/// arguments, so that an argument that keeps changing costs no more compilations or memory.
pub(crate) const MAX_SPECIALIZATIONS: usize = 64;

pub(crate) struct Compiled {
    pub kernel: Arc<LoweredKernel>,
    pub program: Box<dyn Program>,
}

/// Passes on the bits of a `TypeId`, which are a hash already.
#[derive(Default)]
pub(crate) struct TypeIdHasher(u64);

impl Hasher for TypeIdHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes
            .iter()
            .fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(crate) type TypeIdMap<V> = HashMap<TypeId, V, BuildHasherDefault<TypeIdHasher>>;

#[derive(Default)]
pub(crate) struct Programs {
    general: TypeIdMap<Arc<Compiled>>,
    /// By the words of the specialised arguments.
    specialized: TypeIdMap<HashMap<Vec<u64>, Arc<Compiled>>>,
    /// Scratch space for one launch's key, so that a look-up allocates nothing.
    key: Vec<u64>,
}

pub(crate) fn is_specialized(kernel: &KernelDescriptor) -> bool {
    kernel
        .parameters
        .iter()
        .any(|parameter| parameter.specialized)
}

impl Programs {
    /// Whether the kernel has reached [`MAX_SPECIALIZATIONS`].
    fn is_full(&self, kernel: &KernelDescriptor) -> bool {
        let known = self.specialized.get(&kernel.id);
        known.is_some_and(|known| known.len() >= MAX_SPECIALIZATIONS)
    }

    /// The compiled kernel for a launch. The error is the key to specialise a new one for, or
    /// `None` if the general one is needed.
    pub fn find(
        &mut self,
        kernel: &KernelDescriptor,
        arguments: &[Argument<'_>],
    ) -> Result<Arc<Compiled>, Option<Vec<u64>>> {
        if is_specialized(kernel) {
            self.key.clear();
            for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
                if let (true, Content::Value(value)) = (parameter.specialized, argument.content) {
                    value.append_words(&mut self.key);
                }
            }
            let known = self.specialized.get(&kernel.id);
            if let Some(compiled) = known.and_then(|known| known.get(&self.key)) {
                return Ok(compiled.clone());
            }
            if !self.is_full(kernel) {
                return Err(Some(self.key.clone()));
            }
        }
        self.general.get(&kernel.id).cloned().ok_or(None)
    }

    /// Keeps the first program if two threads compiled at once, since that one may be running.
    pub fn keep(&mut self, key: Option<Vec<u64>>, compiled: Arc<Compiled>) -> Arc<Compiled> {
        let id = compiled.kernel.descriptor.id;
        let kept = match key {
            Some(key) => {
                let known = self.specialized.entry(id).or_default();
                known.entry(key).or_insert(compiled)
            }
            None => self.general.entry(id).or_insert(compiled),
        };
        kept.clone()
    }
}
