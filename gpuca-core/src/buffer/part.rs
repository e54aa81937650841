//! Borrowed parts of buffers.

use super::Region;
use crate::{DeviceType, Error, Result, runtime::Context};
use std::{marker::PhantomData, sync::Arc};

/// Consecutive elements of a buffer, for reading.
#[derive(Clone, Copy)]
pub struct Part<'a, T> {
    pub(crate) context: &'a Arc<Context>,
    pub(crate) region: Region,
    element: PhantomData<&'a [T]>,
}

/// Consecutive elements of a buffer, for writing.
pub struct PartMut<'a, T> {
    pub(crate) context: &'a Arc<Context>,
    pub(crate) region: Region,
    element: PhantomData<&'a mut [T]>,
}

impl<'a, T> Part<'a, T> {
    pub(super) fn new(context: &'a Arc<Context>, region: Region) -> Self {
        Self {
            context,
            region,
            element: PhantomData,
        }
    }
}

impl<T: DeviceType> Part<'_, T> {
    pub(super) fn download(self) -> Result<Vec<T>> {
        let mut elements = Vec::<T>::new();
        elements.try_reserve_exact(self.len()).map_err(|_| {
            let bytes = self.region.bytes();
            Error::System(format!(
                "the host has no room for a download of {bytes} bytes"
            ))
        })?;
        // SAFETY: the vector has room for the region, which holds valid values of `T`.
        unsafe {
            self.context
                .download(self.region, elements.as_mut_ptr().cast())?;
            elements.set_len(self.len());
        }
        Ok(elements)
    }

    pub(super) fn download_into(self, destination: &mut [T]) -> Result<()> {
        crate::runtime::check_copy_lengths(self.len(), destination.len())?;
        // SAFETY: the slice is as long as the region, which holds valid values of `T`.
        unsafe {
            self.context
                .download(self.region, destination.as_mut_ptr().cast())
        }
    }
}

impl<'a, T> PartMut<'a, T> {
    pub(super) fn new(context: &'a Arc<Context>, region: Region) -> Self {
        Self {
            context,
            region,
            element: PhantomData,
        }
    }

    /// As [`split_at_mut`](Self::split_at_mut), but the halves borrow the buffer itself, so that
    /// a loop can cut one part after another off the rest.
    pub fn into_split(self, middle: usize) -> Result<(Self, Self)> {
        let (before, rest) = (self.region.part(..middle)?, self.region.part(middle..)?);
        Ok((
            Self::new(self.context, before),
            Self::new(self.context, rest),
        ))
    }

    pub(super) fn into_chunks(self, len: usize) -> Result<impl Iterator<Item = Self>> {
        if len == 0 {
            return Err(Error::Invalid(
                "a buffer cannot be cut into chunks of 0 elements".into(),
            ));
        }
        let Self {
            context, region, ..
        } = self;
        Ok((0..region.len).step_by(len).map(move |start| {
            let end = start.saturating_add(len).min(region.len);
            Self::new(context, region.within(start..end))
        }))
    }
}
