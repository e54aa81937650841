//! How much stack rustc's build of a kernel needs at most.

use gpuca_ir::{ExprKind, Function, Module, PlaceKind, Storage, walk};

/// A debug build copies a value at each move, and std's adapters move theirs more often than their
/// device versions in the IR do.
const COPIES: u64 = 8;

/// For a call's return address and saved registers, and for std's inner calls, which the IR lacks.
const CALL_BYTES: u64 = 512;

/// Counts each function once, since none recurses.
pub fn stack_bytes(module: &Module) -> usize {
    let frames = (module.functions.iter()).map(|function| frame_bytes(module, function));
    // For the uses of a `const` that the lowering has folded away.
    let tables = module.globals.iter().map(|global| match global.storage {
        Storage::Constant(_) => COPIES * module[global.ty].size,
        _ => 0,
    });
    frames.chain(tables).sum::<u64>() as usize
}

/// Without optimisation, each local and each intermediate value has a slot of its own.
fn frame_bytes(module: &Module, function: &Function) -> u64 {
    let locals = function.locals.iter();
    let mut values: u64 = locals.map(|local| module[local.ty].size).sum();
    let mut tables = 0;
    walk::statements(&function.body, &mut |stmt| {
        walk::expressions(stmt, &mut |expr| {
            if module[expr.ty].scalar().is_none() {
                values += module[expr.ty].size;
            }
            // A `const` is copied wherever it is named. The IR cannot tell it from a `static`.
            if let ExprKind::Load(place, _) | ExprKind::Tag(place, _) | ExprKind::AddressOf(place) =
                &expr.kind
                && let PlaceKind::Global(global) = walk::root(place).kind
                && let Storage::Constant(_) = module[global].storage
            {
                tables += module[module[global].ty].size;
            }
        });
    });
    CALL_BYTES + COPIES * values + tables
}
