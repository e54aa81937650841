//! Random numbers, and a hash of what a case has seen.

use gpuca::__private::Typed;
use gpuca::prelude::*;
use std::cmp::Ordering;

/// Points to the generator's state and the hash, so that any number of closures can share them.
#[derive(Clone, Copy, DeviceType)]
pub struct Trace(pub *mut u64);

#[gpuca_fn]
fn mixed(word: u64) -> u64 {
    let word = (word ^ word >> 31).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    (word ^ word >> 29).wrapping_mul(0x94D0_49BB_1331_11EB) >> 1 ^ word
}

#[gpuca_fn]
impl Trace {
    fn mix_into(self, index: usize, word: u64) -> u64 {
        // SAFETY: both words outlive the case, and nothing else refers to them.
        let state = unsafe { &mut *self.0.add(index) };
        *state = mixed(state.wrapping_add(word).wrapping_add(0x9E37_79B9_7F4A_7C15));
        *state
    }

    pub fn bits(self) -> u64 {
        self.mix_into(0, 0)
    }

    pub fn below(self, limit: usize) -> usize {
        (self.bits() >> 20) as usize % limit
    }

    pub fn coin(self) -> bool {
        self.below(2) == 0
    }

    /// Small, but now and then so large that sums with it overflow.
    pub fn count(self) -> usize {
        if self.below(12) == 0 {
            usize::MAX - self.below(2)
        } else {
            self.below(4)
        }
    }

    pub fn digits(self) -> [u64; 9] {
        std::array::from_fn(|_| self.below(10) as u64)
    }

    pub fn note(self, value: impl Word) {
        self.mix_into(1, value.word());
    }

    /// Notes the value, and passes it on.
    pub fn see<T: Word>(self, value: T) -> T {
        self.mix_into(1, !value.word());
        value
    }

    /// Notes the value, and holds for one value in `odds`.
    pub fn test(self, value: &impl Word, odds: u64) -> bool {
        self.see(value.word()) % odds == 0
    }
}

/// What a trace can note.
#[gpuca_fn]
pub trait Word: Typed {
    fn word(&self) -> u64;
}

macro_rules! words {
    ($([$($generics:tt)*] $ty:ty, |$this:ident| $word:expr;)*) => {$(
        #[gpuca_fn]
        impl<$($generics)*> Word for $ty {
            fn word(&$this) -> u64 { $word }
        }
    )*};
    ($($ty:ty)*) => { words!($([] $ty, |self| *self as u64;)*); };
}
words!(bool char u8 u16 u32 u64 usize i8 i16 i32 i64 isize Ordering);
words! {
    [] f32, |self| self.to_bits().into();
    [T: Word] &T, |self| T::word(self);
    [T: Word] &mut T, |self| T::word(self);
    [T: Word] &[T], |self| { let mut word = 1; for part in *self { word = mixed(word ^ T::word(part)) } word };
    [T: Word] &mut [T], |self| Word::word(&&**self);
    [T: Word, const N: usize] [T; N], |self| Word::word(&self.as_slice());
    [A: Word, B: Word] (A, B), |self| mixed(A::word(&self.0) ^ 2) ^ B::word(&self.1);
    [T: Word] Option<T>, |self| match self { Some(value) => mixed(T::word(value) ^ 3), None => 4 };
    [T: Word, E: Word] Result<T, E>, |self| match self { Ok(value) => T::word(value), Err(error) => !E::word(error) };
}
