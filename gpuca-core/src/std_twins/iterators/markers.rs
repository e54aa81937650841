//! The marker traits on which std specialises its iterators. They change how often closures run, so
//! the twins must follow them.

use super::Iterator;
use std::{iter::FusedIterator, marker::PhantomData};

/// Whether `zip` and `take` fetch an iterator's items by index.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    #[default]
    Sequential,
    /// std's `TrustedRandomAccessNoCoerce`: only the `fold` of `zip` does.
    RandomInFold,
    /// std's `TrustedRandomAccess`.
    Random,
}

/// The private marker traits that std gives an iterator. An author's has none.
#[derive(Clone, Copy, Default)]
pub struct Markers {
    pub access: Access,
    /// Whether fetching an item by index may run the author's code.
    pub has_effects: bool,
    pub trusted_len: bool,
    /// Whether it has at most one item.
    pub one_shot: bool,
    /// Not in std: no iterator of the author's is inside, so `len` need not test the hint.
    pub has_honest_hint: bool,
}

impl Markers {
    /// The markers of a range.
    pub const COUNTED: Self = Self {
        access: Access::Random,
        has_effects: false,
        trusted_len: true,
        one_shot: false,
        has_honest_hint: true,
    };

    pub fn is_random(self) -> bool {
        self.access == Access::Random
    }

    /// The markers of an adapter that keeps a trusted length, but not random access.
    pub fn sequential(self) -> Self {
        Self {
            trusted_len: self.trusted_len,
            has_honest_hint: self.has_honest_hint,
            ..Self::default()
        }
    }

    /// The markers of two zipped iterators.
    pub fn and(self, other: Self) -> Self {
        Self {
            access: self.access.min(other.access),
            has_effects: self.has_effects || other.has_effects,
            trusted_len: self.trusted_len && other.trusted_len,
            one_shot: false,
            has_honest_hint: self.has_honest_hint && other.has_honest_hint,
        }
    }
}

pub fn markers<I: Iterator>() -> Markers {
    I::MARKERS()
}

/// Defines a function that tells whether a type implements a trait. That needs specialisation,
/// which stable Rust has through `fuse`: it is documented to do nothing to a `FusedIterator`, even
/// to one that resumes after `None`.
macro_rules! trait_tests {
    ($($name:ident $bound:ident;)*) => {$(
        pub fn $name<T>() -> bool {
            struct Resuming<T>(bool, PhantomData<T>);

            impl<T> std::iter::Iterator for Resuming<T> {
                type Item = ();

                fn next(&mut self) -> Option<()> {
                    std::mem::replace(&mut self.0, true).then_some(())
                }
            }

            impl<T: $bound> FusedIterator for Resuming<T> {}

            let mut fused = Resuming::<T>(false, PhantomData).fuse();
            fused.next();
            fused.next().is_some()
        }
    )*};
}

trait_tests! {
    is_fused FusedIterator;
    is_copy Copy;
}
