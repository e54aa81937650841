//! Tables: columns of one length whose names share a prefix.

use rayon::prelude::*;

use crate::Result;
use crate::npz::{NpzReader, NpzWriter};

/// A table on the host.
#[doc(hidden)]
pub trait Table: Default {
    /// The names of the columns in a file.
    const COLUMNS: &[&str];

    /// Checks that all columns have one length, which 31 bits can index.
    fn check_lengths(&self) -> Result<()>;

    /// Reads all columns, side by side. They must have one length.
    fn read(file: &NpzReader) -> Result<Self>;

    /// Adds all columns to a file.
    fn write(&self, file: &mut NpzWriter) -> Result<()>;

    /// The entries at `indices`, in that order. Panics if one is out of range.
    #[must_use]
    fn select(&self, indices: &[u32]) -> Self;

    /// Tables end to end.
    fn concatenate<'a>(tables: impl Iterator<Item = &'a Self> + Clone) -> Self
    where
        Self: 'a;

    /// Whether the file has any of the columns.
    fn is_in(file: &NpzReader) -> bool {
        Self::COLUMNS.iter().any(|name| file.has(name))
    }
}

/// Defines a [`Table`] and, if a second name is given, its twin in a runtime's buffers.
macro_rules! table {
    (
        $(#[$attribute:meta])*
        pub struct $host:ident, $twin:ident = $prefix:literal {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $crate::tpc::table::table! {
            $(#[$attribute])*
            pub struct $host = $prefix {
                $($(#[$field_attribute])* $field: $type,)*
            }
        }

        pub(crate) struct $twin<M: $crate::tpc::memory::Memory = $crate::tpc::memory::OnDevice> {
            $(pub $field: M::Buffer<$type>,)*
        }

        impl<M: $crate::tpc::memory::Memory> std::fmt::Debug for $twin<M> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{} entries", self.len())
            }
        }

        #[allow(dead_code, reason = "no table needs every method")]
        impl<M: $crate::tpc::memory::Memory> $twin<M> {
            /// Room for `len` entries of unspecified value.
            pub fn uninitialized(rt: &gpuca::Runtime, len: usize) -> $crate::Result<Self> {
                Ok(Self { $($field: M::uninitialized(rt, len)?,)* })
            }

            /// A copy of some entries of a table whose columns have one length.
            pub fn of(
                rt: &gpuca::Runtime,
                table: &$host,
                entries: impl std::ops::RangeBounds<usize>,
            ) -> $crate::Result<Self> {
                let entries = (entries.start_bound().cloned(), entries.end_bound().cloned());
                Ok(Self { $($field: M::of_slice(rt, &table.$field[entries])?,)* })
            }

            pub fn len(&self) -> usize {
                [$(gpuca::ReadBuffer::as_part(&self.$field).len()),*][0]
            }

            /// Queues a copy of some entries to the memory `N`.
            pub fn copy_to<N: $crate::tpc::memory::Memory>(
                &self,
                rt: &gpuca::Runtime,
                entries: impl std::ops::RangeBounds<usize> + Clone,
            ) -> $crate::Result<$twin<N>> {
                use gpuca::ReadBuffer;
                Ok($twin {
                    $($field: N::copy_of(rt, &self.$field.as_part().part(entries.clone())?)?,)*
                })
            }

            pub fn download(&self) -> $crate::Result<$host> {
                Ok($host { $($field: gpuca::ReadBuffer::as_part(&self.$field).to_vec()?,)* })
            }
        }
    };
    (
        $(#[$attribute:meta])*
        pub struct $host:ident = $prefix:literal {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $host {
            $($(#[$field_attribute])* pub $field: Vec<$type>,)*
        }

        impl $host {
            /// The number of entries.
            pub fn len(&self) -> usize {
                [$(self.$field.len()),*][0]
            }

            /// Whether there are no entries.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }
        }

        impl $crate::tpc::table::Table for $host {
            const COLUMNS: &[&str] = &[$(concat!($prefix, stringify!($field))),*];

            fn check_lengths(&self) -> $crate::Result<()> {
                use $crate::tpc::validate::{check_count, check_lengths};
                check_lengths(Self::COLUMNS, &[$(self.$field.len()),*])?;
                let what = concat!("entries in the columns ", $prefix, "*");
                check_count(what, self.len(), $crate::npz::MAX_ENTRIES)
            }

            fn read(file: &$crate::npz::NpzReader) -> $crate::Result<Self> {
                $(let mut $field = Ok(Vec::new());)*
                rayon::scope(|scope| {$(
                    scope.spawn(|_| $field = file.column(concat!($prefix, stringify!($field))));
                )*});
                let table = Self { $($field: $field?,)* };
                table.check_lengths().map_err(|error| error.in_file(file.path()))?;
                Ok(table)
            }

            fn write(&self, file: &mut $crate::npz::NpzWriter) -> $crate::Result<()> {
                $(file.column(concat!($prefix, stringify!($field)), &self.$field)?;)*
                Ok(())
            }

            fn select(&self, indices: &[u32]) -> Self {
                Self { $($field: $crate::tpc::table::select(&self.$field, indices),)* }
            }

            fn concatenate<'a>(tables: impl Iterator<Item = &'a Self> + Clone) -> Self {
                Self {
                    $($field: tables.clone().flat_map(|table| &table.$field).copied().collect(),)*
                }
            }
        }
    };
}
pub(crate) use table;

/// The entries of a column at `indices`, in that order.
pub(crate) fn select<T: Copy + Send + Sync>(values: &[T], indices: &[u32]) -> Vec<T> {
    column(&[indices], |_, &i| values[i as usize])
}

/// One field of each record of all parts. `field` is also told the number of the part.
pub(crate) fn column<R: Sync, T: Send>(
    parts: &[&[R]],
    field: impl Fn(usize, &R) -> T + Sync,
) -> Vec<T> {
    let mut values = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
    for (number, part) in parts.iter().enumerate() {
        let records = part.par_iter().with_min_len(1 << 14);
        values.par_extend(records.map(|record| field(number, record)));
    }
    values
}
