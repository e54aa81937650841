//! Decides whether a kernel can be vectorised, and by how many items.

use gpuca_ir::{
    Expr, ExprKind, Function, ItemsField, Kernel, LocalId, Module, ParameterKind, Place, PlaceKind,
    Role, Stmt, StmtKind, TypeId, TypeKind, walk,
};

use super::{VECTOR_BYTES, density::writes_every_item};

/// In statements, with all calls inlined. A longer kernel is not memory-bound, and unrolling it
/// would only cost compile time.
const MAX_UNROLLED: u64 = 1 << 10;

/// How many consecutive items each thread should take. `None` if the kernel could observe which
/// thread has which item, or its parameters do not suit.
pub fn items_per_thread(kernel: &Kernel) -> Option<u32> {
    let module = &kernel.module;
    // In the vectorised variant, `Items::len` would give the length of one thread's vector.
    let asks_length = module
        .functions
        .iter()
        .any(|one| one.role == Some(Role::ItemsLen));
    if kernel.block.is_some() || asks_length || items_types(kernel).is_empty() {
        return None;
    }
    let mut largest = 1;
    for parameter in &kernel.parameters {
        match parameter.kind {
            ParameterKind::Value => {}
            ParameterKind::Slice | ParameterKind::Items
                if let size = module[element(module, parameter.ty)].size as usize
                    && size.is_power_of_two()
                    && size < VECTOR_BYTES =>
            {
                largest = largest.max(size);
            }
            _ => return None,
        }
    }
    let gains = module.inlined_sizes().last() <= Some(&MAX_UNROLLED)
        && stays_in_registers(kernel)
        && writes_every_item(kernel);
    Some(if gains && can_work_on_copies(kernel) {
        (VECTOR_BYTES / largest) as u32
    } else {
        1
    })
}

pub(super) fn items_types(kernel: &Kernel) -> Vec<TypeId> {
    let items = kernel
        .parameters
        .iter()
        .filter(|one| one.kind == ParameterKind::Items);
    items.map(|one| one.ty).collect()
}

pub(super) fn element(module: &Module, view: TypeId) -> TypeId {
    match module[module[view].fields(0)[0].ty].kind {
        TypeKind::Pointer(element) => element,
        _ => unreachable!("a view starts with its pointer"),
    }
}

/// Whether the expression loads the data pointer of an `Items`.
pub(super) fn is_data(value: &Expr, items_types: &[TypeId]) -> bool {
    matches!(&value.kind, ExprKind::Load(Place { kind: PlaceKind::Field { base, field, .. }, .. }, _)
        if items_types.contains(&base.ty) && *field == ItemsField::Data as u32)
}

/// Whether a local or the result is an `Items`, or points to one, and gets a value in two places.
fn chooses(module: &Module, function: &Function, views: &[TypeId]) -> bool {
    let mut assigned =
        Vec::from_iter((0..function.parameter_count as u32).map(|local| Some(LocalId(local))));
    let mut chooses = false;
    walk::statements(&function.body, &mut |stmt| {
        let (target, ty) = match (walk::assigned_local(stmt), &stmt.kind) {
            (Some(local), _) => (Some(local), function.locals[local.0 as usize].ty),
            (None, StmtKind::Return(value)) => (None, value.ty),
            _ => return,
        };
        if views.contains(&module.peeled(ty)) {
            chooses |= assigned.contains(&target);
            assigned.push(target);
        }
    });
    chooses
}

/// Whether unrolling makes each index into the thread's vector a constant. Otherwise the vector
/// would lie in local memory.
fn stays_in_registers(kernel: &Kernel) -> bool {
    let module = &kernel.module;
    let views = items_types(kernel);
    let elements: Vec<_> = views.iter().map(|&ty| element(module, ty)).collect();
    let is_indexed = |mut place: &Place| {
        let mut by_variable = false;
        loop {
            place = match &place.kind {
                PlaceKind::Element(array, index) => {
                    by_variable |= !matches!(index.kind, ExprKind::Constant(_));
                    array
                }
                PlaceKind::Field { base, .. } => base,
                PlaceKind::Deref(_) => return by_variable && elements.contains(&place.ty),
                PlaceKind::Local(_) | PlaceKind::Global(_) => return false,
            }
        }
    };
    let mut spills = loops_around_items(kernel) > 1;
    for function in &module.functions {
        // These choose between two vectors as the kernel runs.
        spills |= function.role == Some(Role::Chain)
            || views.len() > 1 && chooses(module, function, &views);
        walk::statements(&function.body, &mut |stmt| {
            spills |= matches!(&stmt.kind, StmtKind::Assign(place, _) if is_indexed(place));
            walk::expressions(stmt, &mut |expr| {
                spills |= matches!(&expr.kind, ExprKind::Load(place, _) | ExprKind::AddressOf(place) if is_indexed(place));
            });
        });
    }
    !spills
}

/// The deepest nesting of loops around an access to an item. With two, as under `filter`, unrolling
/// cannot make the index a constant, and the vector would go to local memory.
fn loops_around_items(kernel: &Kernel) -> u32 {
    fn depth(list: &[Stmt], types: &[TypeId], callees: &[Option<u32>]) -> Option<u32> {
        let of_statement = |stmt: &Stmt| {
            let mut own = match stmt.kind {
                StmtKind::Call { function, .. } => callees[function.0 as usize],
                _ => None,
            };
            walk::expressions(stmt, &mut |expr| {
                own = own.max(is_data(expr, types).then_some(0))
            });
            let inner = walk::inner_lists(stmt)
                .filter_map(|inner| depth(inner, types, callees))
                .max();
            own.max(
                inner.map(|inner| inner + u32::from(matches!(stmt.kind, StmtKind::Loop { .. }))),
            )
        };
        list.iter().filter_map(of_statement).max()
    }
    let (types, mut depths) = (items_types(kernel), Vec::new());
    for function in &kernel.module.functions {
        depths.push(depth(&function.body, &types, &depths));
    }
    depths.pop().flatten().unwrap_or(0)
}

/// Whether a thread can work on a copy of its items: the pointer of an `Items` is only ever
/// indexed, and no address is cast to an integer.
fn can_work_on_copies(kernel: &Kernel) -> bool {
    let (module, types) = (&kernel.module, items_types(kernel));
    let (mut read, mut indexed, mut shows_address) = (0, 0, false);
    for function in &module.functions {
        walk::statements(&function.body, &mut |stmt| {
            walk::expressions(stmt, &mut |expr| match &expr.kind {
                ExprKind::Offset(pointer, _) => indexed += u32::from(is_data(pointer, &types)),
                ExprKind::Cast(operand) => {
                    shows_address |=
                        module[operand.ty].scalar().is_none() && module[expr.ty].scalar().is_some();
                }
                _ => read += u32::from(is_data(expr, &types)),
            });
        });
    }
    read == indexed && !shows_address
}
