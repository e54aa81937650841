//! The device's versions of what kernels use from std, written in the kernel language.
//!
//! The host runs std itself, and never these. Each *twin* has the signature and the meaning of
//! its original, and a trait of std has a twin trait that holds the descriptions of its impls.
//! A type of std with private fields is, on the device, a struct of ours: see `opaque`.

#![allow(missing_docs)]

mod array_chunks;
mod arrays;
mod comparisons;
mod conversions;
pub mod fieldless;
mod floats;
pub mod functions;
mod integers;
mod iterators;
mod opaque;
pub mod operators;
mod options;
mod ranges;
mod raw;
mod signs;
mod slices;
mod sorting;
mod tuples;
mod untwinned;
mod wrapping;

pub(crate) use sorting::SHORT_SORT;
pub use {
    comparisons::*,
    conversions::*,
    floats::*,
    integers::*,
    iterators::*,
    operators::traits::*,
    options::{Attempt, Try},
    signs::*,
};

/// Traits of std under other names. The macro adds the twin trait to a bound with the usual name,
/// but not to one with these.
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
        Default as _, DoubleEndedIterator as _, ExactSizeIterator as _, From as _, Into as _,
        IntoIterator as _, Iterator as _, Ord as _, PartialEq as _, PartialOrd as _, TryFrom as _,
        TryInto as _, inherent::*,
    };
}

/// The traits that stand for the inherent methods of std's types.
pub mod inherent {
    pub use super::{
        FloatMethods as _, FloatMethodsFirst as _, IntegerMethods as _, IntegerMethodsFirst as _,
        OrderingMethods as _, SignedMethods as _, SignedMethodsFirst as _, UnsignedMethods as _,
        UnsignedMethodsFirst as _,
        array_chunks::ChunkMethods as _,
        arrays::ArrayMethods as _,
        iterators::{peekable::PeekableMethods as _, sources::ChunksExactMethods as _},
        options::{
            BoolMethods as _, OptionMethods as _, OptionOfMutMethods as _,
            OptionOfOptionMethods as _, OptionOfRefMethods as _, ResultMethods as _,
        },
        ranges::{InclusiveMethods as _, RangeMethods as _},
        raw::{
            ConstPointerMethods as _, FlattenMethods as _, MutPointerMethods as _,
            UncheckedMethods as _,
        },
        slices::SliceMethods as _,
        sorting::SortMethods as _,
        untwinned::{
            OtherFloatMethods as _, OtherIntegerMethods as _, OtherSignedMethods as _,
            OtherUnsignedMethods as _,
        },
    };
}
