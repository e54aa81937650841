//! An argument that is passed by value, and its encoding as bytes.

#![allow(unsafe_code)]

use crate::describe::DeviceType;
use gpuca_ir::{Module, TypeId};
use std::cell::RefCell;

/// A [`DeviceType`] behind a reference.
pub trait Value: Send + Sync {
    /// Writes the value in the layout of `ty`, which fills `bytes`.
    fn encode(&self, module: &Module, ty: TypeId, bytes: &mut [u8]);

    /// As `Typed::gpuca_flatten`.
    fn append_words(&self, words: &mut Vec<u64>);

    /// A copy that a graph can keep.
    fn boxed(&self) -> Box<dyn Value>;
}

impl<T: DeviceType> Value for T {
    fn encode(&self, module: &Module, ty: TypeId, bytes: &mut [u8]) {
        if T::HOST_LAYOUT {
            assert_eq!(bytes.len(), size_of::<T>());
            let destination = bytes.as_mut_ptr();
            // SAFETY: the sizes agree, and the padding that was copied is made defined at once.
            unsafe { destination.cast::<T>().write_unaligned(*self) };
            return freeze(destination);
        }
        thread_local!(static WORDS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) });
        WORDS.with_borrow_mut(|words| {
            self.gpuca_flatten(words);
            module.encode(ty, &mut words.drain(..), bytes);
        });
    }

    fn append_words(&self, words: &mut Vec<u64>) {
        self.gpuca_flatten(words);
    }

    fn boxed(&self) -> Box<dyn Value> {
        Box::new(*self)
    }
}

/// Gives the undefined bytes behind a pointer, such as padding, unspecified but fixed values.
pub fn freeze(memory: *mut u8) {
    // SAFETY: it runs no instruction. The compiler must assume that it wrote the memory.
    unsafe { std::arch::asm!("/* {} */", in(reg) memory, options(nostack, preserves_flags)) }
}
