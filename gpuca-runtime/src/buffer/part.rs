//! Borrowed parts of buffers.

use crate::{Error, Result, context::Context, region::Region};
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
