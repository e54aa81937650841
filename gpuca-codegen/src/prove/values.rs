//! Evaluates expressions and places to cells.

use std::ptr;

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, MathOp, Place, PlaceKind, Scalar, TypeId, TypeKind, UnaryOp,
};

use super::{
    Claim, Input,
    graph::{Id, Node},
    interval::{Interval, number},
    state::{Cell, Target},
    trace::Tracer,
};

impl Tracer<'_> {
    /// One cell for each slot of its type.
    pub fn value(&mut self, expr: &Expr) -> Vec<Cell> {
        match &expr.kind {
            ExprKind::Load(place, _) => match self.place(place) {
                Some(target) if self.is_tracked(target) => {
                    let cells = target.cell..target.cell + self.layouts.of(target.ty).len();
                    let mut cells: Vec<_> = cells.map(|cell| self.state.read(cell)).collect();
                    if let [Cell::Integer(value)] = &mut cells[..] {
                        *value = self.state.facts.revised(*value);
                    }
                    cells
                }
                _ => self.unknown(expr.ty),
            },
            ExprKind::Tag(place, _) => match self.place(place) {
                Some(target) if self.is_tracked(target) => vec![self.state.read(target.cell)],
                _ => self.unknown(expr.ty),
            },
            ExprKind::AddressOf(place) => vec![Cell::Pointer(self.place(place))],
            ExprKind::MustNotOverflow(operation, _) => self.value(operation),
            ExprKind::Aggregate { variant, parts } => {
                let parts = parts.iter().flat_map(|part| self.value(part)).collect();
                self.aggregate(expr.ty, *variant, parts)
            }
            ExprKind::Repeat(element) => {
                let element = self.value(element);
                let times = self.layouts.of(expr.ty).len() / element.len().max(1);
                self.aggregate(expr.ty, 0, element.repeat(times.max(1)))
            }
            _ => match self
                .integer_type(expr)
                .and_then(|ty| self.computed(expr, ty))
            {
                Some(value) => vec![Cell::Integer(value)],
                None => self.opaque(expr),
            },
        }
    }

    /// The value of an integer or a `bool`, with all that is known of it here.
    pub fn integer(&mut self, expr: &Expr, scalar: Scalar) -> Id {
        match self.value(expr)[..] {
            [Cell::Integer(value)] => self.state.facts.current(value),
            _ => self.state.facts.graph.unknown(scalar),
        }
    }

    pub fn unknown(&mut self, ty: TypeId) -> Vec<Cell> {
        let slots = self.layouts.of(ty).iter();
        slots.map(|slot| self.state.unknown(slot.scalar)).collect()
    }

    pub fn store(&mut self, target: Option<Target>, value: &[Cell]) {
        match target {
            Some(target) if self.is_tracked(target) => {
                for (index, &cell) in (target.cell..).zip(value) {
                    self.state.write(index, cell);
                }
            }
            _ => self.state.escape_all(value),
        }
    }

    /// `None` for memory. A local escapes if it is accessed in a way that cannot be tracked.
    pub fn place(&mut self, place: &Place) -> Option<Target> {
        let (base, cells_before) = match &place.kind {
            PlaceKind::Local(local) => (self.local(*local), Some(0)),
            PlaceKind::Global(_) => return None,
            PlaceKind::Deref(pointer) => match self.value(pointer)[..] {
                [Cell::Pointer(Some(target))] => (target, (target.ty == place.ty).then_some(0)),
                _ => return None,
            },
            PlaceKind::Field {
                base,
                variant,
                field,
            } => {
                let (kind, base) = (&self.module[base.ty].kind, self.place(base)?);
                let before = self.layouts.before_field(kind, *variant, *field);
                (base, self.is_tracked(base).then_some(before))
            }
            PlaceKind::Element(array, index) => {
                let (array, index) = (self.place(array), self.integer(index, Scalar::U64));
                let (array, each) = (array?, self.layouts.of(place.ty).len());
                let index = self.state.facts.graph.as_constant(index);
                let before = index.and_then(|index| each.checked_mul(index as usize));
                let all = self.layouts.of(array.ty).len();
                (array, before.filter(|&before| before < all))
            }
        };
        if cells_before.is_none() && !self.layouts.of(place.ty).is_empty() {
            self.state.escape(base.variable);
            return None;
        }
        Some(Target {
            cell: base.cell + cells_before.unwrap_or(0),
            ty: place.ty,
            ..base
        })
    }

    fn is_tracked(&self, target: Target) -> bool {
        !self.layouts.of(target.ty).is_empty() && self.state.is_tracked(target)
    }

    fn aggregate(&mut self, ty: TypeId, variant: u32, parts: Vec<Cell>) -> Vec<Cell> {
        let (kind, count) = (&self.module[ty].kind, self.layouts.of(ty).len());
        match kind {
            _ if count == 0 => {
                self.state.escape_all(&parts);
                Vec::new()
            }
            TypeKind::Enum { tag, variants } => {
                let tag = number(*tag, variants[variant as usize].discriminant);
                let mut cells = vec![Cell::Absent; count];
                cells[0] = Cell::Integer(self.state.facts.graph.constant(tag));
                let first = self.layouts.before_field(kind, variant, 0);
                cells[first..][..parts.len()].copy_from_slice(&parts);
                cells
            }
            _ => parts,
        }
    }

    /// Evaluates an expression whose result is unknown. The pointers among its operands escape.
    fn opaque(&mut self, expr: &Expr) -> Vec<Cell> {
        let operands = match &expr.kind {
            ExprKind::Offset(left, right) | ExprKind::Binary(_, left, right) => {
                vec![&**left, right]
            }
            ExprKind::Unary(_, one) | ExprKind::Cast(one) | ExprKind::Reinterpret(one) => {
                vec![&**one]
            }
            ExprKind::Math(_, operands) => operands.iter().collect(),
            _ => Vec::new(),
        };
        for operand in operands {
            let value = self.value(operand);
            self.state.escape_all(&value);
        }
        self.unknown(expr.ty)
    }

    fn integer_type(&self, expr: &Expr) -> Option<Scalar> {
        (self.module[expr.ty].scalar()).filter(|scalar| !scalar.is_float())
    }

    /// `None`, before any operand has been evaluated, if it is not made of integers.
    fn computed(&mut self, expr: &Expr, scalar: Scalar) -> Option<Id> {
        Some(match &expr.kind {
            ExprKind::Constant(bits) => self.state.facts.graph.constant(number(scalar, *bits)),
            ExprKind::Builtin(builtin) => self.builtin(*builtin),
            ExprKind::Unary(operator, operand) => {
                let operand = self.integer(operand, scalar);
                let graph = &mut self.state.facts.graph;
                let from = match operator {
                    UnaryOp::Not if scalar == Scalar::Bool => return Some(graph.not(operand)),
                    UnaryOp::Not => graph.constant(number(scalar, u64::MAX)),
                    UnaryOp::Negate => graph.constant(0),
                };
                graph.binary(BinaryOp::Subtract, scalar, from, operand)
            }
            ExprKind::Binary(operator, left, right) => self.binary(expr, *operator, left, right)?,
            ExprKind::Cast(operand) | ExprKind::Reinterpret(operand) if scalar != Scalar::Bool => {
                let from = self.integer_type(operand)?;
                let operand = self.integer(operand, from);
                match Interval::of(scalar).covers(Interval::of(from)) {
                    true => operand,
                    false => self.state.facts.graph.shared(Node::Cast(scalar, operand)),
                }
            }
            ExprKind::Math(
                MathOp::CountOnes | MathOp::LeadingZeros | MathOp::TrailingZeros,
                operands,
            ) => {
                let bits = 8 * self.module[operands[0].ty].size;
                let count = Node::Unknown(Interval::between(0, bits.into()));
                self.state.facts.graph.fresh(count)
            }
            _ => return None,
        })
    }

    fn builtin(&mut self, builtin: Builtin) -> Id {
        let graph = &mut self.state.facts.graph;
        match builtin {
            Builtin::ThreadIndex(axis) => self.axes[axis as usize].0,
            Builtin::BlockSize(axis) => graph.constant(self.axes[axis as usize].1.into()),
            _ => graph.shared(Node::Input(Input::Builtin(builtin))),
        }
    }

    fn binary(
        &mut self,
        whole: &Expr,
        operator: BinaryOp,
        left: &Expr,
        right: &Expr,
    ) -> Option<Id> {
        let (scalar, right_type) = (self.integer_type(left)?, self.integer_type(right)?);
        let (a, b) = (self.integer(left, scalar), self.integer(right, right_type));
        let (basic, [first, second], is_opposite) = match operator {
            BinaryOp::NotEqual => (BinaryOp::Equal, [a, b], true),
            BinaryOp::LessEqual => (BinaryOp::Less, [b, a], true),
            BinaryOp::Greater => (BinaryOp::Less, [b, a], false),
            BinaryOp::GreaterEqual => (BinaryOp::Less, [a, b], true),
            _ => (operator, [a, b], false),
        };
        let graph = &mut self.state.facts.graph;
        let result = graph.binary(basic, scalar, first, second);
        let result = if is_opposite {
            graph.not(result)
        } else {
            result
        };
        if super::gains_by_32_bits(self.module, whole) {
            let (reached, values) = (self.state.reached, [a, b, result]);
            let claim = self.claim(Claim::Fits { reached, values });
            self.frame.operations.insert(ptr::from_ref(whole), claim);
        }
        if let Some(&counted) = self.frame.strides.get(&ptr::from_ref(whole)) {
            let claim = self.claim(Claim::Advances {
                reached: self.state.reached,
                counter: a,
                stride: b,
                scalar,
                ascends: operator == BinaryOp::Add,
            });
            self.frame.loops.insert(counted, claim);
        }
        Some(result)
    }
}
