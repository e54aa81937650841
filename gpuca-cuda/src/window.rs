//! 16-byte accesses for kernels that only stream through their buffers.
//!
//! Such a kernel gets a second form, in which each thread takes a window of consecutive items. It
//! is told that its buffers are aligned and long enough, so the compiler can drop the bounds
//! checks and merge the accesses. Whether it has done so is read off the PTX: a kernel that
//! gathers or may fault would only be slower in this form, and does not get it.

use gpuca_core::{
    Result,
    backend::{LoweredKernel, ParameterKind},
};

use crate::{
    cache::Cache,
    compile::Compilation,
    emit::{self, Source},
    nvrtc::Product,
};

/// What one access moves at most, and what the buffers must be aligned to.
pub const ACCESS_BYTES: usize = 16;

/// The windowed form of the kernel, if it has one.
pub fn source(kernel: &LoweredKernel, architecture: &str, cache: &Cache) -> Result<Option<Source>> {
    let Some(items) = items_per_thread(kernel) else {
        return Ok(None);
    };
    let source = emit::emit_windowed(kernel, items);
    let ptx = Compilation::new(kernel, &source.text, architecture)?.cached(Product::Ptx, cache)?;
    Ok(only_streams(kernel, &String::from_utf8_lossy(&ptx)).then_some(source))
}

/// A kernel without a block cannot tell which thread has which item.
fn items_per_thread(kernel: &LoweredKernel) -> Option<u32> {
    if kernel.descriptor.takes_block || count(kernel, ParameterKind::Items) == 0 {
        return None;
    }
    let mut largest = 1;
    for parameter in kernel.descriptor.parameters {
        let size = parameter.element.size;
        match parameter.kind {
            ParameterKind::Value => {}
            ParameterKind::Slice | ParameterKind::Items
                if size.is_power_of_two() && size < ACCESS_BYTES =>
            {
                largest = largest.max(size);
            }
            _ => return None,
        }
    }
    Some((ACCESS_BYTES / largest) as u32)
}

fn only_streams(kernel: &LoweredKernel, ptx: &str) -> bool {
    let uses = |instruction| ptx.matches(instruction).count();
    let items = count(kernel, ParameterKind::Items);
    // The one more load is that of the fault flag.
    let loads = items + count(kernel, ParameterKind::Slice) + 1;
    uses("exit;") == 0 && uses("ld.global") <= loads && (1..=items).contains(&uses("st.global"))
}

fn count(kernel: &LoweredKernel, kind: ParameterKind) -> usize {
    let parameters = kernel.descriptor.parameters.iter();
    parameters
        .filter(|parameter| parameter.kind == kind)
        .count()
}
