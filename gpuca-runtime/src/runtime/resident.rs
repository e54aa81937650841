//! Bringing a buffer to another runtime.

use super::Runtime;
use crate::{Buffer, Part, ReadBuffer, Result};
use gpuca_core::DeviceType;
use std::ops::Deref;

impl<T: DeviceType> Buffer<T> {
    /// This buffer if it belongs to that runtime, and otherwise a copy that does.
    pub fn on(&self, rt: &Runtime) -> Result<Resident<'_, T>> {
        let copy = self.copy_if_foreign(rt)?;
        Ok(Resident {
            original: self,
            copy,
        })
    }

    /// Moves the buffer to that runtime, unless it is there already.
    pub fn move_to(&mut self, rt: &Runtime) -> Result<()> {
        if let Some(copy) = self.copy_if_foreign(rt)? {
            *self = copy;
        }
        Ok(())
    }

    fn copy_if_foreign(&self, rt: &Runtime) -> Result<Option<Self>> {
        let is_foreign = self.lease.region.runtime != rt.context.id;
        is_foreign.then(|| rt.upload(&self.to_vec()?)).transpose()
    }
}

/// What [`Buffer::on`] gives: a buffer of the runtime that was asked for.
#[derive(Debug)]
pub struct Resident<'a, T> {
    original: &'a Buffer<T>,
    copy: Option<Buffer<T>>,
}

impl<T> Deref for Resident<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        self.copy.as_ref().unwrap_or(self.original)
    }
}

impl<T> ReadBuffer<T> for Resident<'_, T> {
    fn as_part(&self) -> Part<'_, T> {
        Buffer::as_part(self)
    }
}
