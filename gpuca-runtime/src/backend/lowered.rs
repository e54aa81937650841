//! A kernel's IR, with what the runtime knows of it besides.

use super::Limits;
use crate::{Error, Result};
use gpuca_core::{
    KernelDescriptor,
    host::BoundArgument,
    lower::{Sharing, lower},
};
use std::ops::Deref;

/// A kernel instance as back ends compile.
#[derive(Debug)]
pub struct LoweredKernel {
    /// Its options and parameters, and its host entry.
    pub descriptor: &'static KernelDescriptor,
    /// All that a compiler needs.
    pub ir: gpuca_ir::Kernel,
    /// [`gpuca_ir::Module::shared_bytes`], which each launch checks.
    pub shared_bytes: usize,
    /// How it divides its work among threads and blocks, which decides the grids that suit it.
    pub sharing: Sharing,
}

impl Deref for LoweredKernel {
    type Target = gpuca_ir::Kernel;

    #[inline]
    fn deref(&self) -> &gpuca_ir::Kernel {
        &self.ir
    }
}

impl LoweredKernel {
    /// As [`Launch::pack_arguments`](super::Launch::pack_arguments), for other arguments.
    pub fn pack_arguments<'a>(
        &self,
        arguments: impl Iterator<Item = BoundArgument<'a>>,
        bytes: &mut [u8],
    ) {
        for (argument, parameter) in arguments.zip(&self.parameters) {
            argument.pack(
                &self.module,
                parameter.ty,
                &mut bytes[parameter.offset..][..parameter.size],
            );
        }
    }

    /// Builds the kernel's IR without a device, within [`Limits::PORTABLE`].
    pub fn new(descriptor: &'static KernelDescriptor) -> Result<Self> {
        Self::within(descriptor, &Limits::PORTABLE)
    }

    /// Builds the kernel's IR, and refuses it if its arguments or a local exceed the limits.
    pub fn within(descriptor: &'static KernelDescriptor, limits: &Limits) -> Result<Self> {
        let (max_argument_bytes, max_local_bytes) = (limits.argument_bytes, limits.local_bytes);
        let refuse = |reason| Error::compile(descriptor, reason);
        let (ir, sharing) = lower(descriptor).map_err(refuse)?;
        let (module, argument_bytes) = (&ir.module, ir.argument_bytes());
        if argument_bytes > max_argument_bytes {
            return Err(refuse(format!(
                "its arguments take {argument_bytes} bytes, and the limit is \
                 {max_argument_bytes}; put the large ones in a buffer and take them as `&T`"
            )));
        }

        for function in &module.functions {
            let mut types = function.locals.iter().map(|local| &module[local.ty]);
            if let Some(ty) = types.find(|ty| ty.size > max_local_bytes) {
                return Err(refuse(format!(
                    "`{}` holds a `{}` of {} bytes, and a thread has room for {max_local_bytes}; \
                     leave it in a buffer and borrow it",
                    function.name, ty.name, ty.size
                )));
            }
        }

        Ok(Self {
            descriptor,
            shared_bytes: module.shared_bytes(),
            ir,
            sharing,
        })
    }
}
