//! Places, pointers and operators, with their algebra.

use std::iter;

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, Place, PlaceKind, Scalar, TypeId, TypeKind, UnaryOp,
    evaluate,
};

use super::{
    Simplifier,
    objects::{NodeId, NodeKind, Site, Tree},
    values::{Id, OPAQUE, Operation, UNDEFINED, Value},
};
use crate::{build, prove::Range};

impl Simplifier<'_> {
    /// The value as an operand in the output.
    pub(super) fn expr(&mut self, id: Id, ty: TypeId) -> Expr {
        if let Some(expr) = self.values.leaf_expr(id) {
            return expr.clone();
        }
        // A pointer may reach its object's other parts by arithmetic.
        let roots = (self.values.pointees(id).iter()).map(|&node| self.nodes[node].root);
        self.addressed
            .extend(roots.map(|root| self.nodes[root].key));
        build::zero(self.module, ty)
    }

    pub(super) fn place(&mut self, place: &Place) -> Site {
        match &place.kind {
            PlaceKind::Local(local) => self.site(self.local(*local)),
            PlaceKind::Global(global) => self.global(place, *global),
            PlaceKind::Deref(pointer) => {
                let id = self.scalar(pointer);
                self.target(id, pointer.ty, place.ty)
            }
            PlaceKind::Field {
                base,
                variant,
                field,
            } => match self.place(base) {
                Site::Memory(base) => {
                    Site::Memory(build::field(self.module, base, *variant, *field))
                }
                Site::Node(node) => {
                    let first = self.variant_parts(base.ty, *variant).start;
                    self.site(self.parts(node)[first + *field as usize])
                }
            },
            PlaceKind::Element(array, index) => {
                let (array, id) = (self.place(array), self.scalar(index));
                match array {
                    Site::Node(node) => self.element(node, id, place.ty),
                    Site::Memory(array) => {
                        let index = self.expr(id, index.ty);
                        Site::Memory(build::element(self.module, array, index))
                    }
                }
            }
        }
    }

    fn parts(&self, node: NodeId) -> &[NodeId] {
        match &self.nodes[node].kind {
            NodeKind::Parts(parts) => parts,
            _ => unreachable!("a scalar has no parts"),
        }
    }

    fn target(&mut self, pointer: Id, pointer_type: TypeId, ty: TypeId) -> Site {
        match *self.values.get(pointer) {
            Value::Pointer(node, None) => self.site(node),
            Value::Pointer(array, Some(index)) => self.element(array, index, ty),
            _ => {
                let kind = PlaceKind::Deref(self.expr(pointer, pointer_type).into());
                Site::Memory(Place { kind, ty })
            }
        }
    }

    /// A variable index either has its loops unrolled, or sends the array to memory.
    fn element(&mut self, array: NodeId, index: Id, ty: TypeId) -> Site {
        let position = self.values.bits(index);
        if let Some(&part) = position.and_then(|at| self.parts(array).get(at as usize)) {
            return self.site(part);
        }
        if self.ask_to_unroll(self.values.sources(index)) {
            // Any element will do, since this walk through the loop is discarded.
            return self.site(self.parts(array)[0]);
        }
        // A pointer may run on into the next row of an array of arrays.
        let outermost = iter::successors(Some(array), |&row| self.nodes[row].in_array).last();
        self.addressed
            .extend(outermost.map(|node| self.nodes[node].key));
        Site::Memory(build::new_local(&mut self.locals, "", ty).1)
    }

    /// Of a number or a pointer.
    pub(super) fn scalar(&mut self, expr: &Expr) -> Id {
        let (threads, ty) = (self.setting.threads, expr.ty);
        match &expr.kind {
            ExprKind::Constant(bits) => self.values.constant(*bits, ty),
            ExprKind::Builtin(Builtin::BlockSize(axis)) => {
                self.values.constant(threads[*axis as usize].into(), ty)
            }
            ExprKind::Builtin(Builtin::ThreadIndex(axis)) if threads[*axis as usize] == 1 => {
                self.values.constant(0, ty)
            }
            ExprKind::Builtin(builtin) => self.values.builtin(*builtin, expr),
            ExprKind::Load(..) => match self.tree(expr) {
                Tree::Leaf(id) => id,
                _ => unreachable!("a scalar is a leaf"),
            },
            ExprKind::Tag(place, location) => match self.place(place) {
                Site::Node(node) => match self.read(Site::Node(self.parts(node)[0]), *location) {
                    Tree::Leaf(tag) => tag,
                    _ => unreachable!("a tag is a leaf"),
                },
                Site::Memory(place) => {
                    let kind = ExprKind::Tag(place, self.locate(*location));
                    self.opaque(Expr { kind, ty })
                }
            },
            ExprKind::AddressOf(place) => self.address(place, ty),
            ExprKind::Offset(pointer, count) => {
                let (pointer, count) = (self.scalar(pointer), self.scalar(count));
                self.offset(pointer, count, ty)
            }
            ExprKind::Unary(operator, operand) => {
                let operand = self.scalar(operand);
                self.unary(*operator, operand, ty)
            }
            ExprKind::Binary(..) | ExprKind::MustNotOverflow(..) => {
                let ExprKind::Binary(operator, left, right) = &build::bare(expr).kind else {
                    return self.scalar(build::bare(expr));
                };
                let is_marked = matches!(expr.kind, ExprKind::MustNotOverflow(..));
                let operands = [self.scalar(left), self.scalar(right)];
                self.binary(*operator, operands, left.ty, is_marked)
            }
            ExprKind::Cast(operand) => {
                let id = self.scalar(operand);
                self.cast(id, operand.ty, ty)
            }
            ExprKind::Reinterpret(operand) => {
                let id = self.scalar(operand);
                match self.values.bits(id) {
                    Some(bits) => self.values.constant(bits, ty),
                    None => {
                        let kind = ExprKind::Reinterpret(self.expr(id, operand.ty).into());
                        self.opaque(Expr { kind, ty })
                    }
                }
            }
            ExprKind::Math(operator, operands) => {
                let emitted = self.operands(operands);
                if let (Some(scalar), [Expr { kind, .. }]) =
                    (self.integer(operands[0].ty), &*emitted)
                    && let ExprKind::Constant(bits) = *kind
                {
                    let bits = evaluate::math(*operator, scalar, [bits, 0, 0]);
                    return self.values.constant(bits, ty);
                }
                let kind = ExprKind::Math(*operator, emitted);
                self.opaque(Expr { kind, ty })
            }
            ExprKind::Aggregate { .. } | ExprKind::Repeat(_) => unreachable!("it is no scalar"),
        }
    }

    /// Also a `bool`. Floats are not folded, since `fast_math` changes what their operators give.
    fn integer(&self, ty: TypeId) -> Option<Scalar> {
        self.module[ty].scalar().filter(|one| !one.is_float())
    }

    fn address(&mut self, place: &Place, ty: TypeId) -> Id {
        if let PlaceKind::Deref(pointer) = &place.kind {
            let id = self.scalar(pointer);
            return self.cast(id, pointer.ty, ty);
        }
        let site = match &place.kind {
            PlaceKind::Element(array, index) => match (self.place(array), self.scalar(index)) {
                (Site::Node(array), id) => return self.values.pointer(array, Some(id)),
                (Site::Memory(array), id) => {
                    let index = self.expr(id, index.ty);
                    Site::Memory(build::element(self.module, array, index))
                }
            },
            _ => self.place(place),
        };
        match site {
            Site::Node(node) => self.values.pointer(node, None),
            Site::Memory(place) => {
                let kind = ExprKind::AddressOf(place);
                self.opaque(Expr { kind, ty })
            }
        }
    }

    fn word(&mut self, value: u64) -> Id {
        (self.values).constant(value, self.setting.scalars.id(Scalar::U64))
    }

    fn offset(&mut self, pointer: Id, count: Id, ty: TypeId) -> Id {
        let word = self.setting.scalars.id(Scalar::U64);
        match *self.values.get(pointer) {
            _ if self.values.bits(count) == Some(0) => pointer,
            Value::Pointer(array, Some(index)) => {
                let index = self.binary(BinaryOp::Add, [index, count], word, false);
                self.values.pointer(array, Some(index))
            }
            _ => self.numbered(Operation::Offset(pointer, count), &[], |this| Expr {
                kind: ExprKind::Offset(
                    this.expr(pointer, ty).into(),
                    this.expr(count, word).into(),
                ),
                ty,
            }),
        }
    }

    /// Emits the operation, unless its value is available.
    fn numbered(
        &mut self,
        operation: Operation,
        operands: &[Id],
        build: impl FnOnce(&mut Self) -> Expr,
    ) -> Id {
        if let Some(known) = self.values.find(operation) {
            return known;
        }
        let sources = operands.iter().map(|&id| self.values.sources(id));
        let sources = sources.reduce(|all, one| all | one).unwrap_or(OPAQUE);
        let value = build(self);
        let read = build::load(self.temporary(value), self.location);
        self.values.leaf(read, Some(operation), sources)
    }

    fn unary(&mut self, operator: UnaryOp, operand: Id, ty: TypeId) -> Id {
        let operand = self.values.decided(operand);
        if let Some((scalar, bits)) = self.integer(ty).zip(self.values.bits(operand)) {
            return (self.values).constant(evaluate::unary(operator, scalar, bits), ty);
        }
        match self.values.operation(operand) {
            Some(Operation::Unary(inner, twice)) if inner == operator => twice,
            _ => self.numbered(Operation::Unary(operator, operand), &[operand], |this| {
                let kind = ExprKind::Unary(operator, this.expr(operand, ty).into());
                Expr { kind, ty }
            }),
        }
    }

    /// `ty` is that of the left operand.
    pub(super) fn binary(
        &mut self,
        operator: BinaryOp,
        operands @ [left, right]: [Id; 2],
        ty: TypeId,
        is_marked: bool,
    ) -> Id {
        let result = match evaluate::is_comparison(operator) {
            true => self.setting.scalars.id(Scalar::Bool),
            false => ty,
        };
        if let Some(scalar) = self.integer(ty)
            && let Some(folded) = self.fold(operator, operands, scalar, result)
        {
            return folded;
        }
        self.numbered(
            Operation::Binary(operator, left, right),
            &operands,
            |this| {
                let (left, right) = (this.expr(left, ty), this.expr(right, ty));
                let mut kind = ExprKind::Binary(operator, left.into(), right.into());
                if is_marked {
                    kind = ExprKind::MustNotOverflow(Expr { kind, ty }.into(), this.location);
                }
                Expr { kind, ty: result }
            },
        )
    }

    fn fold(&mut self, op: BinaryOp, [a, b]: [Id; 2], scalar: Scalar, ty: TypeId) -> Option<Id> {
        use BinaryOp::*;
        let is_unsigned = !scalar.is_signed();
        let bits = match (op, self.values.bits(a), self.values.bits(b)) {
            (_, Some(a), Some(b)) => evaluate::binary(op, scalar, a, b),
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight, _, Some(0))
            | (Multiply | Divide, _, Some(1)) => return Some(a),
            (Add | Or | Xor, Some(0), _) | (Multiply, Some(1), _) => return Some(b),
            (NotEqual, _, Some(0)) | (Equal, _, Some(1)) if scalar == Scalar::Bool => {
                return Some(a);
            }
            (And, _, Some(1)) if scalar == Scalar::Bool => return Some(a),
            (And, Some(1), _) if scalar == Scalar::Bool => return Some(b),
            (Multiply | And, Some(0), _)
            | (Multiply | And, _, Some(0))
            | (Remainder, _, Some(1)) => 0,
            (Less, _, Some(0)) | (Greater, Some(0), _) if is_unsigned => 0,
            (GreaterEqual, _, Some(0)) | (LessEqual, Some(0), _) if is_unsigned => 1,
            (Equal | LessEqual | GreaterEqual, ..) if a == b => 1,
            (NotEqual | Less | Greater | Subtract, ..) if a == b => 0,
            // The length of `a[i..i + n]`.
            (Subtract, ..) => match self.values.operation(a)? {
                Operation::Binary(Add, base, rest) | Operation::Binary(Add, rest, base)
                    if base == b =>
                {
                    return Some(rest);
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(self.values.constant(bits, ty))
    }

    fn cast(&mut self, id: Id, from: TypeId, to: TypeId) -> Id {
        let module = self.module;
        if id == UNDEFINED || self.is_same(from, to) {
            return id;
        }
        if let (&TypeKind::Pointer(old), &TypeKind::Pointer(new), Value::Pointer(..)) =
            (&module[from].kind, &module[to].kind, self.values.get(id))
        {
            if self.is_same(old, new) {
                return id;
            }
            if matches!(module[old].kind, TypeKind::Array(element, _) if self.is_same(element, new))
                && let Site::Node(array) = self.target(id, from, old)
            {
                let first = self.word(0);
                return self.values.pointer(array, Some(first));
            }
        }
        if let Some((middle, outer)) = self.integer(from).zip(self.integer(to)) {
            if let Some(bits) = self.values.bits(id) {
                return (self.values).constant(evaluate::cast(middle, outer, bits), to);
            }
            if let Some(Operation::Cast(_, first)) = self.values.operation(id)
                && let Some(first_type) = self.values.leaf_expr(first).map(|expr| expr.ty)
                && let Some(inner) = self.integer(first_type)
                && (outer.size() <= middle.size() || Range::of(middle).covers(Range::of(inner)))
            {
                return self.cast(first, first_type, to);
            }
        }
        self.numbered(Operation::Cast(to, id), &[id], |this| {
            build::cast(this.expr(id, from), to)
        })
    }

    fn is_same(&self, one: TypeId, other: TypeId) -> bool {
        let scalar = self.module[one].scalar();
        one == other || (scalar.is_some() && scalar == self.module[other].scalar())
    }

    /// Records that a condition is known from here on.
    pub(super) fn decide(&mut self, condition: Id, holds: bool) {
        let ty = self.setting.scalars.id(Scalar::Bool);
        let truth = self.values.constant(holds.into(), ty);
        if condition != UNDEFINED && self.values.bits(condition).is_none() {
            self.values.remember(Operation::Truth(condition), truth);
        }
        if let Some(Operation::Unary(UnaryOp::Not, opposite)) = self.values.operation(condition) {
            self.decide(opposite, !holds);
        }
    }
}
