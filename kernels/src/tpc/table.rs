//! Tables: columns of one length whose names share a prefix.

use crate::{Error, Result};

/// Defines a table on the host and, if a second name is given, its twin on a device.
macro_rules! table {
    (
        $(#[$attribute:meta])*
        pub struct $host:ident, $device:ident = $prefix:literal {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty,)*
        }
    ) => {
        $crate::tpc::table::table! {
            $(#[$attribute])*
            pub struct $host = $prefix {
                $($(#[$field_attribute])* $field: $type,)*
            }
        }

        #[doc = concat!("[`", stringify!($host), "`] on a device, or in pinned host memory.")]
        pub struct $device<M: $crate::tpc::memory::Memory = $crate::tpc::memory::OnDevice> {
            $($(#[$field_attribute])* pub $field: M::Buffer<$type>,)*
        }

        impl $host {
            /// Copies all columns to a device.
            pub fn upload(&self, rt: &gpuca::Runtime) -> $crate::Result<$device> {
                self.check_lengths()?;
                Ok($device { $($field: rt.upload(&self.$field)?,)* })
            }

            /// Copies all columns to pinned host memory.
            pub fn pin(&self, rt: &gpuca::Runtime) -> $crate::Result<$device<$crate::tpc::memory::Pinned>> {
                self.check_lengths()?;
                Ok($device { $($field: rt.pinned(&self.$field)?,)* })
            }
        }

        impl $device {
            /// Room for `len` entries of unspecified value.
            pub fn uninitialized(rt: &gpuca::Runtime, len: usize) -> $crate::Result<Self> {
                Ok(Self { $($field: rt.uninitialized(len)?,)* })
            }
        }

        impl<M: $crate::tpc::memory::Memory> $device<M> {
            /// The number of entries.
            pub fn len(&self) -> usize {
                self.lengths()[0]
            }

            /// Whether there are no entries.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Checks that all columns have one length.
            pub fn check_lengths(&self) -> $crate::Result<()> {
                $crate::tpc::table::check_lengths($host::COLUMNS, &self.lengths())
            }

            fn lengths(&self) -> [usize; $host::COLUMNS.len()] {
                [$(gpuca::ReadBuffer::as_part(&self.$field).len()),*]
            }

            /// Queues a copy of some entries to the memory `N`.
            pub fn copy_to<N: $crate::tpc::memory::Memory>(
                &self,
                rt: &gpuca::Runtime,
                entries: impl std::ops::RangeBounds<usize> + Clone,
            ) -> $crate::Result<$device<N>> {
                use gpuca::ReadBuffer;
                Ok($device {
                    $($field: N::copy_of(rt, self.$field.as_part().part(entries.clone())?)?,)*
                })
            }

            /// Copies all columns to the host.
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
            /// The names of the columns in a file.
            pub const COLUMNS: &[&str] = &[$(concat!($prefix, stringify!($field))),*];

            /// The number of entries.
            pub fn len(&self) -> usize {
                [$(self.$field.len()),*][0]
            }

            /// Whether there are no entries.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// Checks that all columns have one length.
            pub fn check_lengths(&self) -> $crate::Result<()> {
                $crate::tpc::table::check_lengths(Self::COLUMNS, &[$(self.$field.len()),*])
            }

            /// Reads all columns, which must have one length.
            pub fn read(file: &mut $crate::npz::NpzReader) -> $crate::Result<Self> {
                let table = Self {
                    $($field: file.column(concat!($prefix, stringify!($field)))?,)*
                };
                table.check_lengths().map_err(|error| error.in_file(file.path()))?;
                Ok(table)
            }

            /// Reads all columns if the file has any of them, and is empty otherwise.
            pub fn read_if_present(file: &mut $crate::npz::NpzReader) -> $crate::Result<Self> {
                if Self::COLUMNS.iter().any(|name| file.has(name)) {
                    Self::read(file)
                } else {
                    Ok(Self::default())
                }
            }

            /// Adds all columns to a file.
            pub fn write(&self, file: &mut $crate::npz::NpzWriter) -> $crate::Result<()> {
                $(file.column(concat!($prefix, stringify!($field)), &self.$field)?;)*
                Ok(())
            }

            /// The entries at `indices`, in that order.
            ///
            /// # Panics
            /// If an index is out of range.
            #[must_use]
            pub fn select(&self, indices: &[u32]) -> Self {
                Self {
                    $($field: indices.iter().map(|&i| self.$field[i as usize]).collect(),)*
                }
            }
        }
    };
}
pub(crate) use table;

/// One field of each record.
pub(crate) fn column<R, T>(records: &[R], field: impl Fn(&R) -> T) -> Vec<T> {
    records.iter().map(field).collect()
}

/// Checks that the columns called `names` all have the length of the first.
pub(crate) fn check_lengths(names: &[&str], lengths: &[usize]) -> Result<()> {
    match lengths.iter().position(|&length| length != lengths[0]) {
        None => Ok(()),
        Some(odd) => Err(Error::Input(format!(
            "column {} has {} entries, expected {} as in {}",
            names[odd], lengths[odd], lengths[0], names[0]
        ))),
    }
}

/// Checks that every entry of a column lies below its own limit.
pub(crate) fn check_below<T: Copy + Into<u64>>(
    column: &str,
    values: &[T],
    limit: impl Fn(usize) -> u64,
) -> Result<()> {
    match (0..values.len()).find(|&i| values[i].into() >= limit(i)) {
        None => Ok(()),
        Some(i) => Err(Error::bad_entry(
            column,
            i,
            values[i].into(),
            format_args!("a value below {}", limit(i)),
        )),
    }
}
