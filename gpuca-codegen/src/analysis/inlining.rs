//! Decides which functions are not inlined.

use gpuca_ir::{Module, StmtKind, TypeId, walk};

/// Up to this many statements, a kernel is inlined as a whole.
const MAX_INLINED: u64 = 1 << 15;

/// In a larger kernel, a function is not inlined if it has more statements than this, counting its
/// inlined callees.
const MAX_INLINED_PART: u64 = 1 << 9;

/// A value of up to this many bytes may stay in registers, where a copy is free.
const LARGEST_COPIED: u64 = 256;

/// A function with such a result takes a reference to the destination as its first parameter.
pub fn is_large(module: &Module, ty: TypeId) -> bool {
    module[ty].size > LARGEST_COPIED
}

/// Whether inlining everything would take long, as it does where each function calls the next
/// twice.
fn is_too_large(module: &Module) -> bool {
    module.inlined_sizes().last() > Some(&MAX_INLINED)
}

/// For each function, whether it is kept out of line. One with a single call site never is.
pub fn stays_a_call(module: &Module) -> Vec<bool> {
    let count = module.functions.len();
    let (mut stays, mut sizes, mut calls) = (vec![false; count], vec![0; count], vec![0; count]);
    if !is_too_large(module) {
        return stays;
    }
    let callee = |kind: &StmtKind| match kind {
        StmtKind::Call { function, .. } => Some(function.0 as usize),
        _ => None,
    };
    for function in &module.functions {
        walk::statements(&function.body, &mut |stmt| {
            callee(&stmt.kind)
                .into_iter()
                .for_each(|callee| calls[callee] += 1);
        });
    }
    for (index, function) in module.functions.iter().enumerate() {
        walk::statements(&function.body, &mut |stmt| {
            let inlined = callee(&stmt.kind).filter(|&callee| !stays[callee]);
            sizes[index] += 1 + inlined.map_or(0, |callee| sizes[callee]);
        });
        stays[index] = calls[index] > 1 && sizes[index] > MAX_INLINED_PART;
    }
    stays
}

/// For each function, whether the optimiser itself inlines it. A large value is left to the GPU's
/// compiler, which builds it in its destination and reuses its stack slot.
pub fn may_inline(module: &Module) -> Vec<bool> {
    let functions = module.functions.iter().zip(stays_a_call(module));
    let may = functions.map(|(function, stays)| {
        let mut types = function
            .locals
            .iter()
            .map(|local| local.ty)
            .chain([function.result]);
        !stays && !types.any(|ty| is_large(module, ty))
    });
    may.collect()
}
