//! Gives a thread consecutive elements. It loads those of each buffer as one vector, works on that
//! copy, and stores it at its end.

use std::collections::{BTreeMap, HashMap};

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, Field, Kernel, LocalId, Module, ParameterKind, Place,
    PlaceKind, Scalar, Stmt, StmtKind, Type, TypeId, TypeKind,
    walk::{self, Use, mutable},
};

use super::{
    Copier, Position,
    survey::{Survey, pointer_of},
};
use crate::{
    build::{self, binary, cast},
    prove::Prover,
};

/// The widest access, and the alignment that buffers need for it.
const VECTOR_BYTES: u64 = 16;
pub const MAX_FACTOR: u32 = VECTOR_BYTES as u32;

pub struct Vectors {
    pub factor: u32,
    /// The locals that point to the thread's own element, with that buffer's parameter.
    pointers: HashMap<LocalId, usize>,
    /// Those parameters, and whether each is written.
    buffers: BTreeMap<usize, bool>,
}

/// `None` unless every store is to the thread's own element, and most loads are.
pub fn plan(
    kernel: &Kernel,
    survey: &Survey,
    threads: [u32; 3],
    prover: &mut Prover,
) -> Option<Vectors> {
    let (module, mut body) = (&kernel.module, survey.body.clone());
    let mut pointers = HashMap::new();
    walk::statements(&body, &mut |stmt| {
        if let (StmtKind::Assign(_, value), Some(local)) = (&stmt.kind, walk::assigned_local(stmt))
            && let ExprKind::Offset(start, index) = &value.kind
            && let ExprKind::Load(
                Place {
                    kind: PlaceKind::Field { base, field: 0, .. },
                    ..
                },
                _,
            ) = &start.kind
            && let (PlaceKind::Local(_), Some(buffer)) = (&base.kind, survey.parameter(base))
            && kernel.parameters[buffer].kind != ParameterKind::Value
            && survey.reads_index(index)
            && survey.is_assigned_once(local)
        {
            pointers.insert(local, buffer);
        }
    });
    let own = |pointer: &Expr| pointers.get(&build::loaded_local(pointer)?).copied();
    let (mut buffers, mut others) = (BTreeMap::new(), Vec::new());
    let (mut suits, mut reads, mut accesses) = (threads[1] * threads[2] == 1, 0, 0);
    mutable::statements(&mut body, &mut |stmt| {
        if let StmtKind::Call { arguments, .. } = &stmt.kind {
            suits &= arguments
                .iter()
                .all(|one| module[one.ty].scalar().is_some());
        }
        walk::expressions(stmt, &mut |expr| reads += usize::from(own(expr).is_some()));
        mutable::places(stmt, &mut |place, how| {
            let Some(pointer) = pointer_of(place) else {
                return;
            };
            if let Some(buffer) = own(pointer) {
                *buffers.entry(buffer).or_default() |= how == Use::Write;
                accesses += usize::from(how != Use::Borrow && has_constant_indices(place));
            } else {
                others.push(survey.buffer(pointer));
                suits &= how == Use::Read;
            }
        });
    });
    let sizes = buffers
        .keys()
        .map(|&buffer| module[element(module, kernel.parameters[buffer].ty)].size);
    let sizes: Vec<_> = sizes.collect();
    let is_apart = |other: &Option<usize>| other.is_some_and(|other| !buffers.contains_key(&other));
    let is_dense = |(&buffer, &is_written): (&usize, &bool)| {
        !is_written
            || always_stores(&survey.body, &|place| {
                pointer_of(place).and_then(own) == Some(buffer)
            })
    };
    let suits = suits
        && reads == accesses
        && others.len() <= accesses
        && others.iter().all(is_apart)
        && sizes
            .iter()
            .all(|&size| size.is_power_of_two() && size < VECTOR_BYTES)
        && buffers.iter().all(is_dense)
        && (buffers.keys())
            .all(|&buffer| prover.expect_alignment(kernel.parameters[buffer].offset));
    let factor = (VECTOR_BYTES / sizes.iter().max().filter(|_| suits)?) as u32;
    pointers.retain(|_, buffer| buffers.contains_key(buffer));
    Some(Vectors {
        factor,
        pointers,
        buffers,
    })
}

fn element(module: &Module, view: TypeId) -> TypeId {
    match module[module[view].fields(0)[0].ty].kind {
        TypeKind::Pointer(element) => element,
        _ => unreachable!("a view starts with its pointer"),
    }
}

/// Otherwise the vector would lie in local memory.
fn has_constant_indices(place: &Place) -> bool {
    match &place.kind {
        PlaceKind::Element(array, index) => {
            matches!(index.kind, ExprKind::Constant(_)) && has_constant_indices(array)
        }
        PlaceKind::Field { base, .. } => has_constant_indices(base),
        _ => true,
    }
}

/// Storing whole vectors would multiply the traffic of a kernel that writes only some elements.
fn always_stores(list: &[Stmt], is_element: &impl Fn(&Place) -> bool) -> bool {
    let mut jumps = Vec::new();
    !can_skip(list, &mut jumps, is_element) && jumps.is_empty()
}

/// Whether the list's end can be reached without a store. Collects the jumps that can.
fn can_skip(
    list: &[Stmt],
    jumps: &mut Vec<StmtKind>,
    is_element: &impl Fn(&Place) -> bool,
) -> bool {
    list.iter().all(|stmt| match &stmt.kind {
        StmtKind::Assign(place, _) => !is_element(place),
        StmtKind::If {
            then, otherwise, ..
        } => can_skip(then, jumps, is_element) | can_skip(otherwise, jumps, is_element),
        StmtKind::Block { label, body } => {
            let at_end = can_skip(body, jumps, is_element);
            let landing = jumps.extract_if(.., |jump| *jump == StmtKind::Break(*label));
            landing.count() > 0 || at_end
        }
        StmtKind::Break(_) | StmtKind::Return(_) => {
            jumps.push(stmt.kind.clone());
            false
        }
        _ => true,
    })
}

impl Copier<'_> {
    /// Adds the buffers' lengths to the limits.
    pub(super) fn with_vectors(&mut self, vectors: &Vectors, limits: &mut Vec<Expr>) -> Vec<Stmt> {
        let (at, wide) = (self.location, self.scalars.id(Scalar::U64));
        let [block, thread] =
            [Builtin::BlockIndex(0), Builtin::ThreadIndex(0)].map(|one| self.builtin(one));
        let new_index = self.times_plus(block, self.width, thread);
        let (mut list, mut stores, mut copies) = (Vec::new(), Vec::new(), HashMap::new());
        for (&buffer, &is_written) in &vectors.buffers {
            let view = build::local(
                LocalId(buffer as u32),
                self.module.entry().locals[buffer].ty,
            );
            let [start, length] = [0, 1]
                .map(|field| build::load(build::field(self.module, view.clone(), 0, field), at));
            limits.push(length);
            let (vector, pointer) = self.vector_of(element(self.module, view.ty));
            let kind = ExprKind::Offset(
                cast(start, pointer).into(),
                cast(new_index.clone(), wide).into(),
            );
            let home = Place {
                kind: PlaceKind::Deref(Expr { kind, ty: pointer }.into()),
                ty: vector,
            };
            let (_, copy) = build::new_local(&mut self.module.entry_mut().locals, "vector", vector);
            list.push(build::assign(
                copy.clone(),
                build::load(home.clone(), at),
                at,
            ));
            stores
                .extend(is_written.then(|| build::assign(home, build::load(copy.clone(), at), at)));
            copies.insert(buffer, build::field(self.module, copy, 0, 0));
        }
        for number in 0..self.factor {
            let index = self.times_plus(new_index.clone(), self.factor, self.number(number));
            let [block, thread] = [BinaryOp::Divide, BinaryOp::Remainder]
                .map(|operator| binary(index.clone(), operator, self.number(self.width)));
            let mut copy = [self.copy(
                &self.survey.body,
                &Position {
                    block,
                    thread,
                    index,
                },
            )];
            mutable::statements(&mut copy, &mut |stmt| {
                if let Some(buffer) =
                    walk::assigned_local(stmt).and_then(|one| vectors.pointers.get(&one))
                    && let StmtKind::Assign(_, value) = &mut stmt.kind
                {
                    let number = build::constant(number.into(), wide);
                    value.kind = ExprKind::AddressOf(build::element(
                        self.module,
                        copies[buffer].clone(),
                        number,
                    ));
                }
            });
            list.extend(copy);
        }
        [list, stores].concat()
    }

    /// Adds a struct of a thread's elements that is aligned to its size, and a pointer to that.
    fn vector_of(&mut self, element: TypeId) -> (TypeId, TypeId) {
        let Type {
            name, size, align, ..
        } = self.module[element].clone();
        let (count, types) = (u64::from(self.factor), &mut self.module.types);
        let mut add = |name, kind, size, align| {
            types.push(Type {
                name,
                kind,
                size,
                align,
                host_layout: false,
            });
            TypeId(types.len() as u32 - 1)
        };
        let (bytes, vector) = (size * count, format!("Vector<{name}, {count}>"));
        let fields = vec![Field {
            name: "items".into(),
            ty: add(
                format!("[{name}; {count}]"),
                TypeKind::Array(element, count),
                bytes,
                align,
            ),
            offset: 0,
        }];
        let ty = add(vector.clone(), TypeKind::Struct(fields), bytes, bytes);
        (ty, add(format!("&{vector}"), TypeKind::Pointer(ty), 8, 8))
    }
}
