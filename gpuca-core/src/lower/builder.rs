//! The state of one function while it is lowered: its locals, its statements, and their order.

use super::{
    Flow, Lowering, Stop,
    captures::Moves,
    closures::Closure,
    control::Jump,
    internal,
    outline::Outline,
    reborrows::Reborrows,
    stability::{is_local, is_temporary, may_write},
    tidy::tidy,
};
use crate::{
    describe::TypeRef,
    descriptor::{KernelDescriptor, signature::Form},
};
use gpuca_ir::*;
use gpuca_outline::{Node, variable_name};
use std::collections::{HashMap, HashSet};

pub struct Builder<'a> {
    pub lowering: &'a mut Lowering,
    pub outline: &'a Outline,
    pub locals: Vec<Local>,
    parameter_count: usize,
    /// The statements of the innermost open block.
    pub statements: Vec<Stmt>,
    /// By the outline's unique names.
    pub variables: HashMap<&'static str, Place>,
    pub result: TypeRef,
    pub jumps: Vec<Jump>,
    pub labels: u32,
    pub used_labels: HashSet<Label>,
    /// The author's hint for the next loop.
    pub unroll: Option<u32>,
    /// By the address of their node, since a guard is lowered once per alternative.
    pub closures: HashMap<*const Node, Closure>,
    pub moves: Moves,
    /// The variables that patterns have copied into, with the values.
    pub bound_by_value: Vec<(Place, Expr)>,
    /// The places of a destructuring assignment, with the parts that go there.
    pub unpacked: Vec<(*const Node, Place)>,
    /// The temporaries that may be used again, so that `spill` must not reuse them.
    held: HashSet<LocalId>,
    /// The temporaries that the author borrows mutably or assigns to, and where.
    pub changed: Vec<(LocalId, LocationId)>,
    /// The type of each closure that borrows a place, with that place.
    pub loans: Vec<(TypeId, Place)>,
    pub reborrows: Reborrows,
    /// The nodes whose value was a reference that rustc can dereference to another.
    pub coercible: HashSet<*const Node>,
    /// The current place comes from an author's `Index` whose elements hold a `&mut`.
    pub lends_from_index: bool,
    pub line: u32,
}

impl<'a> Builder<'a> {
    pub fn new(
        lowering: &'a mut Lowering,
        outline: &'a Outline,
        result: TypeRef,
        line: u32,
    ) -> Self {
        Self {
            lowering,
            outline,
            locals: Vec::new(),
            parameter_count: 0,
            statements: Vec::new(),
            variables: HashMap::new(),
            result,
            jumps: Vec::new(),
            labels: 0,
            used_labels: HashSet::new(),
            unroll: None,
            closures: HashMap::new(),
            moves: Moves::default(),
            bound_by_value: Vec::new(),
            held: HashSet::new(),
            changed: Vec::new(),
            loans: Vec::new(),
            unpacked: Vec::new(),
            reborrows: Default::default(),
            coercible: HashSet::new(),
            lends_from_index: false,
            line,
        }
    }

    /// Lowers a function. A kernel's block is no parameter in the IR: the function makes it.
    pub fn function(
        lowering: &mut Lowering,
        outline: &Outline,
        kernel: Option<&KernelDescriptor>,
    ) -> Flow<FunctionId> {
        let result = outline.type_ref(&outline.result)?;
        let mut builder = Builder::new(lowering, outline, result, outline.start.line);
        let takes_block = kernel.is_some_and(|kernel| kernel.takes_block);
        let (block, parameters) = outline.parameters.split_at(takes_block.into());
        let patterns = match kernel.map_or(&[][..], |kernel| kernel.forms) {
            [] => builder.parameters(parameters)?,
            forms => builder.spread_parameters(parameters, forms)?,
        };
        for parameter in block {
            let ty = builder.parameter_type(outline, parameter)?;
            builder.lowering.block = builder.lowering.types.pointee(ty);
            let block = builder.block_argument(ty)?;
            builder.bind(&parameter.children[1], block)?;
        }
        builder.body(patterns, &outline.body)?;
        builder.finish(outline.name.into(), outline.role)
    }

    /// Makes a local for each parameter.
    pub fn parameters<'n>(&mut self, parameters: &'n [Node]) -> Flow<Vec<(&'n Node, Place)>> {
        let local = |parameter: &'n Node| {
            let ty = self.parameter_type(self.outline, parameter)?;
            Ok((&parameter.children[1], self.temporary(ty)))
        };
        let places = parameters.iter().map(local).collect();
        self.parameter_count = self.locals.len();
        places
    }

    /// Makes a local for each argument of a launch, and puts the structs of buffers together.
    fn spread_parameters<'n>(
        &mut self,
        parameters: &'n [Node],
        forms: &[(&str, Form)],
    ) -> Flow<Vec<(&'n Node, Place)>> {
        let mut values = Vec::new();
        for (parameter, (_, form)) in parameters.iter().zip(forms) {
            let ty = self.parameter_type(self.outline, parameter)?;
            values.push((&parameter.children[1], self.assembled(ty, form)));
        }
        self.parameter_count = self.locals.len();
        let place = |(pattern, value)| (pattern, self.spill(value));
        Ok(values.into_iter().map(place).collect())
    }

    fn assembled(&mut self, ty: TypeId, form: &Form) -> Expr {
        let Form::Struct(forms) = form else {
            let argument = self.temporary(ty);
            return self.load(argument);
        };
        let fields = self.lowering.types[ty].fields(0).iter();
        let fields: Vec<_> = fields.map(|field| field.ty).zip(*forms).collect();
        let parts = fields
            .into_iter()
            .map(|(ty, (_, form))| self.assembled(ty, form));
        Expr {
            kind: ExprKind::Aggregate {
                variant: 0,
                parts: parts.collect(),
            },
            ty,
        }
    }

    /// Binds the parameters, and lowers the body.
    pub fn body(&mut self, parameters: Vec<(&Node, Place)>, body: &Node) -> Flow<()> {
        for (pattern, place) in parameters {
            self.bind_temporary(pattern, place)?;
        }
        match self.coerced_to(body, self.result) {
            Ok(value) if self.lowering.types[value.ty].size > 0 => {
                self.emit(StmtKind::Return(value))
            }
            Ok(_) | Err(Stop::Diverged) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Adds the function to the module.
    pub fn finish(mut self, name: String, role: Option<Role>) -> Flow<FunctionId> {
        let location = self.here();
        let result = self.lowering.types.described(self.result)?;
        let functions = &mut self.lowering.module.functions;
        functions.push(Function {
            name,
            parameter_count: self.parameter_count,
            locals: self.locals,
            result,
            body: tidy(self.statements, &self.lowering.types),
            location,
            tracks_caller: self.outline.tracks_caller,
            origin: self.outline.origin,
            role,
        });
        let id = FunctionId(functions.len() as u32 - 1);
        let changed = self.changed.iter().map(|&(local, at)| (id, local, at));
        self.lowering.changed_temporaries.extend(changed);
        Ok(id)
    }

    /// A `&mut Block<S>`, whose one field on the device points to the block's `S`.
    fn block_argument(&mut self, reference: TypeId) -> Flow<Expr> {
        let types = &self.lowering.types;
        let block = types
            .pointee(reference)
            .ok_or_else(|| internal("a block by value"))?;
        let fields: Vec<_> = types[block]
            .fields(0)
            .iter()
            .map(|field| (field.ty, types.pointee(field.ty)))
            .collect();
        let parts = fields.into_iter().map(|field| match field {
            (_, Some(ty)) => {
                let global = self.lowering.global("shared", ty, Storage::Shared);
                self.address(Place {
                    kind: PlaceKind::Global(global),
                    ty,
                })
            }
            (ty, None) => self.unspecified(ty),
        });
        let block = Expr {
            kind: ExprKind::Aggregate {
                variant: 0,
                parts: parts.collect(),
            },
            ty: block,
        };
        let block = self.spill(block);
        Ok(self.address(block))
    }

    /// Lowers something on the line of `node`, and names that line in an error.
    pub fn at<T>(&mut self, node: &Node, lower: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = std::mem::replace(&mut self.line, node.line);
        let result = lower(self);
        self.line = outer;
        match result {
            // As with a panic, the line of a function that tracks its caller is the caller's.
            Err(Stop::Error(message)) if !self.outline.tracks_caller => {
                let Location { file, line } = self.outline.location(node.line);
                Err(Stop::Located(format!("{file}:{line}: {message}")))
            }
            result => result,
        }
    }

    pub fn here(&mut self) -> LocationId {
        self.lowering.location(self.outline.location(self.line))
    }

    pub fn emit(&mut self, kind: StmtKind) {
        let location = self.here();
        self.statements.push(Stmt { kind, location });
    }

    pub fn ty(&mut self, node: &Node) -> Flow<TypeId> {
        self.lowering.types.described(self.outline.type_ref(node)?)
    }

    pub fn kind(&self, ty: TypeId) -> &TypeKind {
        &self.lowering.types[ty].kind
    }

    pub fn scalar_of(&self, ty: TypeId) -> Flow<Scalar> {
        let ty = &self.lowering.types[ty];
        ty.scalar()
            .ok_or_else(|| internal(format_args!("`{}` is no number", ty.name)))
    }

    pub fn new_local(&mut self, ty: TypeId) -> LocalId {
        self.locals.push(Local {
            name: String::new(),
            ty,
        });
        LocalId(self.locals.len() as u32 - 1)
    }

    pub fn temporary(&mut self, ty: TypeId) -> Place {
        Place {
            kind: PlaceKind::Local(self.new_local(ty)),
            ty,
        }
    }

    /// Makes a temporary the variable of this unique name, such as `x.2`.
    pub fn name(&mut self, variable: &'static str, place: Place) {
        if let PlaceKind::Local(local) = place.kind {
            self.locals[local.0 as usize].name = variable_name(variable).into();
        }
        self.variables.insert(variable, place);
    }

    pub fn is_temporary(&self, place: &Place) -> bool {
        is_temporary(place, &self.locals)
    }

    pub fn load(&mut self, place: Place) -> Expr {
        Expr {
            ty: place.ty,
            kind: ExprKind::Load(place, self.here()),
        }
    }

    pub fn assign(&mut self, place: Place, value: Expr) {
        if self.lowering.types[place.ty].size > 0 {
            self.emit(StmtKind::Assign(place, value));
        }
    }

    /// A temporary that holds the value and that only the caller uses. It reuses a free one.
    pub fn spill(&mut self, value: Expr) -> Place {
        match value.kind {
            ExprKind::Load(place, _) if self.is_temporary(&place) && self.hold(&place) => place,
            _ => self.copy(value),
        }
    }

    /// The same for a temporary that the author's code may change.
    pub fn changeable(&mut self, value: Expr) -> Place {
        // `{ x }` makes a copy on purpose.
        let is_variable = matches!(&value.kind, ExprKind::Load(place, _)
            if walk::root_local(place).is_some() && !self.is_temporary(walk::root(place)));
        let (place, here) = (self.spill(value), self.here());
        let local = walk::root_local(&place).filter(|_| !is_variable);
        self.changed.extend(local.map(|local| (local, here)));
        place
    }

    /// A new temporary that holds the value.
    pub fn copy(&mut self, value: Expr) -> Place {
        let place = self.temporary(value.ty);
        self.hold(&place);
        self.assign(place.clone(), value);
        place
    }

    /// Keeps [`spill`](Self::spill) from reusing the local. Gives whether it was still free.
    fn hold(&mut self, place: &Place) -> bool {
        walk::root_local(place).is_some_and(|local| self.held.insert(local))
    }

    /// Loads a temporary for the last time, and frees it for reuse.
    pub fn release(&mut self, place: Place) -> Expr {
        if let PlaceKind::Local(local) = place.kind {
            self.held.remove(&local);
        }
        self.load(place)
    }

    /// An expression for the value that may be duplicated: it reads no memory and does no work.
    pub fn reusable(&mut self, value: Expr) -> Expr {
        match &value.kind {
            ExprKind::Constant(_) | ExprKind::Builtin(_) => value,
            ExprKind::Load(place, _) if is_local(place) => {
                self.hold(place);
                value
            }
            _ => {
                let place = self.copy(value);
                self.load(place)
            }
        }
    }

    pub fn unspecified(&mut self, ty: TypeId) -> Expr {
        let place = self.temporary(ty);
        self.load(place)
    }

    pub fn unit(&mut self) -> Expr {
        Expr {
            kind: ExprKind::Aggregate {
                variant: 0,
                parts: Vec::new(),
            },
            ty: self.lowering.types.unit(),
        }
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Expr {
        Expr {
            kind: ExprKind::Constant(scalar.truncate(bits)),
            ty: self.lowering.types.scalar(scalar),
        }
    }

    pub fn is_overwritten_since(&self, position: usize) -> bool {
        may_write(&self.statements[position..], &self.locals)
    }

    /// The value that the expression had before statement `position`. It inserts a copy there if
    /// needed.
    pub fn preserve(&mut self, value: Expr, position: usize) -> Expr {
        let is_fixed = match &value.kind {
            ExprKind::Load(place, _) => self.is_temporary(place),
            ExprKind::AddressOf(place) => is_local(place),
            _ => self.constant_tree(&value).is_some(),
        };
        if is_fixed || !self.is_overwritten_since(position) {
            return value;
        }
        let later = self.statements.split_off(position);
        let place = self.copy(value);
        self.statements.extend(later);
        self.release(place)
    }

    /// Evaluates from left to right.
    pub fn in_order<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut lower: impl FnMut(&mut Self, T) -> Flow<Expr>,
    ) -> Flow<Vec<Expr>> {
        let mut values = Vec::new();
        for item in items {
            values.push((lower(self, item)?, self.statements.len()));
        }
        // From the right, so that an inserted copy shifts no position that is still needed.
        let mut values: Vec<_> = values
            .into_iter()
            .rev()
            .map(|(value, position)| self.preserve(value, position))
            .collect();
        values.reverse();
        Ok(values)
    }

    /// The statements that `lower` emits, and its result unless control never reaches their end.
    pub fn nested<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Vec<Stmt>, Option<T>)> {
        let outer = std::mem::take(&mut self.statements);
        let result = lower(self);
        let inner = std::mem::replace(&mut self.statements, outer);
        match result {
            Ok(value) => Ok((inner, Some(value))),
            Err(Stop::Diverged) => Ok((inner, None)),
            Err(error) => Err(error),
        }
    }

    /// Runs what `lower` emits if the condition holds.
    pub fn when(&mut self, condition: Expr, lower: impl FnOnce(&mut Self) -> Flow<()>) -> Flow<()> {
        match condition.kind {
            ExprKind::Constant(0) => Ok(()),
            ExprKind::Constant(_) => lower(self),
            _ => {
                let (then, _) = self.nested(lower)?;
                self.emit(StmtKind::If {
                    condition,
                    then,
                    otherwise: Vec::new(),
                });
                Ok(())
            }
        }
    }
}
