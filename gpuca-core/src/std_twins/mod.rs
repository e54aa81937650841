//! The device's versions of what kernels use from std, written in the kernel language.
//!
//! The host runs std itself, and never these. Each *twin* has the signature and the meaning of
//! its original, and a trait of std has a twin trait that holds the descriptions of its impls.
//! An iterator of std with private fields is replaced by a type of ours.

#![allow(missing_docs)]

mod adapters;
mod array_chunks;
mod arrays;
mod comparisons;
mod conversions;
mod floats;
pub mod functions;
mod integers;
mod iterators;
pub mod operators;
mod options;
mod pointers;
mod ranges;
mod slice_iterators;
mod slices;
mod stateful_adapters;
mod wrapping;

pub use {
    comparisons::*,
    conversions::*,
    floats::*,
    integers::*,
    iterators::*,
    operators::traits::*,
    options::{Attempt, Try},
};

/// Traits of std under names for which the macro adds no twin to a bound.
pub mod host {
    pub use std::{
        cmp::{Ord as HostOrd, PartialEq as HostPartialEq, PartialOrd as HostPartialOrd},
        convert::TryFrom as HostTryFrom,
        iter::{
            DoubleEndedIterator as HostDoubleEnded, ExactSizeIterator as HostExactSize,
            Iterator as HostIterator,
        },
        ops::{Index as HostIndex, IndexMut as HostIndexMut},
    };
}

/// Brings into a shadow's scope the probes of what is in scope everywhere: the methods of std's
/// types, and the traits of its prelude.
pub mod probes {
    pub use super::{
        Clone as _, Default as _, DoubleEndedIterator as _, ExactSizeIterator as _, From as _,
        Into as _, IntoIterator as _, Iterator as _, Ord as _, PartialEq as _, PartialOrd as _,
        TryFrom as _, TryInto as _, inherent::*,
    };
}

/// The traits that stand for the inherent methods of std's types.
pub mod inherent {
    pub use super::{
        FloatMethods as _, FloatMethodsFirst as _, IntegerMethods as _, IntegerMethodsFirst as _,
        OrderingMethods as _,
        array_chunks::{ChunkMethods as _, FlattenMethods as _},
        arrays::ArrayMethods as _,
        options::{
            BoolMethods as _, OptionMethods as _, OptionOfMutMethods as _,
            OptionOfOptionMethods as _, OptionOfRefMethods as _, ResultMethods as _,
        },
        pointers::{ConstPointerMethods as _, MutPointerMethods as _},
        ranges::{InclusiveMethods as _, RangeMethods as _},
        slices::SliceMethods as _,
    };
}
