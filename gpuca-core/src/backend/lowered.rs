//! A kernel's IR, with what core works out from it once.

use crate::{Error, KernelDescriptor, Result, ir, lower::Sharing};

/// What CUDA passes to a kernel at most, less room for a back end's own arguments.
const MAX_ARGUMENT_BYTES: usize = 32_000;

/// What CUDA gives a thread for all its locals. On the CPU more could overflow the stack.
const MAX_LOCAL_BYTES: u64 = 512 << 10;

/// A kernel instance in the form that back ends compile.
#[derive(Debug)]
pub struct LoweredKernel {
    /// Its options and parameters.
    pub descriptor: &'static KernelDescriptor,
    /// The descriptor's name.
    pub name: String,
    /// The values of specialised arguments are already in it.
    pub module: ir::Module,
    /// Where each parameter of the entry function lies among the packed arguments.
    pub slots: Vec<ArgumentSlot>,
    /// The size of the packed arguments.
    pub argument_bytes: usize,
    /// The static shared memory of a block, that of its collectives included.
    pub shared_bytes: usize,
    /// How it finds its work.
    pub sharing: Sharing,
}

/// The place of one packed argument. They are laid out like the fields of a C struct.
#[derive(Clone, Copy, Debug)]
pub struct ArgumentSlot {
    /// The parameter's type.
    pub ty: ir::TypeId,
    /// In bytes.
    pub offset: usize,
    /// In bytes. May be zero.
    pub size: usize,
}

impl LoweredKernel {
    /// Builds the kernel's IR.
    pub fn new(descriptor: &'static KernelDescriptor) -> Result<Self> {
        let refuse = |reason| Error::compile(descriptor, reason);
        let (module, sharing) = crate::lower::lower(descriptor).map_err(refuse)?;

        let entry = module.entry();
        let mut argument_bytes = 0;
        let slots = entry.locals[..entry.parameter_count]
            .iter()
            .map(|local| ArgumentSlot {
                ty: local.ty,
                offset: append(&mut argument_bytes, &module[local.ty]),
                size: module[local.ty].size as usize,
            })
            .collect();
        if argument_bytes > MAX_ARGUMENT_BYTES {
            return Err(refuse(format!(
                "its arguments take {argument_bytes} bytes, and the limit is \
                 {MAX_ARGUMENT_BYTES}; put the large ones in a buffer and take them as `&T`"
            )));
        }

        for function in &module.functions {
            let mut types = function.locals.iter().map(|local| &module[local.ty]);
            if let Some(ty) = types.find(|ty| ty.size > MAX_LOCAL_BYTES) {
                return Err(refuse(format!(
                    "`{}` holds a `{}` of {} bytes, and a thread has room for {MAX_LOCAL_BYTES}; \
                     leave it in a buffer and borrow it",
                    function.name, ty.name, ty.size
                )));
            }
        }

        let mut shared_bytes = 0;
        for global in &module.globals {
            if matches!(global.storage, ir::Storage::Shared) {
                append(&mut shared_bytes, &module[global.ty]);
            }
        }

        Ok(Self {
            descriptor,
            name: descriptor.to_string(),
            module,
            slots,
            argument_bytes,
            shared_bytes,
            sharing,
        })
    }
}

/// Places a value after `end`, moves `end` past it, and gives its offset.
fn append(end: &mut usize, ty: &ir::Type) -> usize {
    let offset = end.next_multiple_of(ty.align.max(1) as usize);
    *end = offset + ty.size as usize;
    offset
}
