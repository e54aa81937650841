//! 16-byte accesses for kernels that only stream through their buffers.
//!
//! Such a kernel gets a second form, in which each thread takes a window of consecutive items. It
//! is told that its buffers are aligned and long enough, so the compiler can drop the bounds
//! checks and merge the accesses. Whether it has done so is read off the PTX. A kernel that may
//! fault does not get this form. One whose accesses stay apart, as around the branch in `sin`, gets
//! windows of one item, which still spare it the index arithmetic of a general grid.

use crate::{
    compile::{Compilation, Target},
    nvrtc::Product,
};
use gpuca_codegen::emit::{self, Source};
use gpuca_ir::ParameterKind;
use gpuca_runtime::{Result, backend::LoweredKernel, cache::Cache};

/// What one access moves at most, and what the buffers must be aligned to.
pub const ACCESS_BYTES: usize = 16;

/// The windowed form of the kernel, if it has one.
pub fn source(kernel: &LoweredKernel, target: &Target, cache: &Cache) -> Result<Option<Source>> {
    let Some(items) = items_per_thread(kernel) else {
        return Ok(None);
    };
    for items in [items, 1] {
        let source = emit::emit_windowed(kernel, items);
        let compilation = Compilation::new(kernel, &source.text, target);
        let ptx = compilation.cached(Product::Ptx, cache)?;
        let ptx = String::from_utf8_lossy(&ptx);
        let may_fault = ptx.contains("exit;");
        if !may_fault && (items == 1 || has_merged_accesses(kernel, &ptx)) {
            return Ok(Some(source));
        }
    }
    Ok(None)
}

/// A kernel without a block cannot tell which thread has which item. But one that asks for the
/// length of its `Items` would get that of a window.
fn items_per_thread(kernel: &LoweredKernel) -> Option<u32> {
    let asks_length =
        (kernel.module.functions.iter()).any(|function| function.name == "Items::len");
    if kernel.descriptor.takes_block || asks_length || count(kernel, ParameterKind::Items) == 0 {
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

fn has_merged_accesses(kernel: &LoweredKernel, ptx: &str) -> bool {
    let uses = |instruction| ptx.matches(instruction).count();
    let items = count(kernel, ParameterKind::Items);
    // The one more load is that of the fault flag.
    let loads = items + count(kernel, ParameterKind::Slice) + 1;
    uses("ld.global") <= loads && (1..=items).contains(&uses("st.global"))
}

fn count(kernel: &LoweredKernel, kind: ParameterKind) -> usize {
    let parameters = kernel.descriptor.parameters.iter();
    parameters
        .filter(|parameter| parameter.kind == kind)
        .count()
}
