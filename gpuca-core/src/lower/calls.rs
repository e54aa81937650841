//! Calls of functions and methods.

use super::{
    Flow, Stop,
    builder::Builder,
    internal,
    outline::Outline,
    places::{Target, own_deref},
    types::Flavor,
};
use crate::{
    describe::{Callee, Fact, Shape, TypeRef},
    std_twins::functions::OF_A_CLOSURE,
};
use gpuca_ir::*;
use gpuca_outline::{Head, Node};

impl Builder<'_> {
    /// The type of a parameter of `outline`. A closure's is known once it has been passed.
    pub fn parameter_type(&mut self, outline: &Outline, parameter: &Node) -> Flow<TypeId> {
        let types = &mut self.lowering.types;
        match parameter.children[0].parts() {
            (Head::Callable, [depth, slot]) => {
                let closure = types.described(outline.type_ref(slot)?)?;
                Ok((0..depth.text.parse().unwrap_or(0))
                    .fold(closure, |ty, _: u32| types.pointer(ty)))
            }
            _ => types.described(outline.type_ref(&parameter.children[0])?),
        }
    }

    pub fn call_node(&mut self, slot: &Node, arguments: &[Node], is_method: bool) -> Flow<Expr> {
        if let Some(Fact::Constructor(..)) = self.outline.fact(slot) {
            let names: Vec<_> = (0..arguments.len())
                .map(|position| position.to_string())
                .collect();
            let fields: Vec<_> = names.iter().map(String::as_str).zip(arguments).collect();
            return self.construct(slot, slot, &fields);
        }
        let callee = self.outline.callee(slot)?;
        self.call_nodes(callee, &arguments.iter().collect::<Vec<_>>(), is_method)
    }

    /// For a method, the first argument is borrowed or dereferenced as needed.
    pub fn call_nodes(
        &mut self,
        callee: Callee,
        arguments: &[&Node],
        is_method: bool,
    ) -> Flow<Expr> {
        let (_, outline) = self.lowering.outline(callee)?;
        let pairs = arguments.iter().zip(&outline.parameters).enumerate();
        let values =
            self.in_order(
                pairs,
                |this, (position, (argument, parameter))| match &parameter.children[0] {
                    ty if ty.head == Head::Callable => {
                        let closure = this.value(argument)?;
                        this.pass_closure(&outline, parameter, closure)
                    }
                    ty if is_method && position == 0 => {
                        this.receiver(argument, outline.type_ref(ty)?)
                    }
                    ty => this.coerced_to(argument, outline.type_ref(ty)?),
                },
            )?;
        arguments.iter().for_each(|node| self.note_bound(node));
        self.call_values(callee, values)
    }

    fn pass_closure(&mut self, outline: &Outline, parameter: &Node, closure: Expr) -> Flow<Expr> {
        if let (Head::Callable, [depth, slot]) = parameter.children[0].parts() {
            let types = &mut self.lowering.types;
            let ty = (0..depth.text.parse().unwrap_or(0))
                .try_fold(closure.ty, |ty, _: u32| types.pointee(ty));
            types.bind_closure(
                outline.type_ref(slot)?,
                ty.ok_or_else(|| internal("a closure that is not borrowed"))?,
            );
        }
        Ok(closure)
    }

    /// rustc chose the method, so it took the first auto-dereferencing step that fits `self`.
    fn receiver(&mut self, node: &Node, ty: TypeRef) -> Flow<Expr> {
        let mutable = matches!(ty.0().shape, Shape::Pointer { mutable: true, .. });
        let mut target = if node.is_place() {
            self.target(node, mutable)?
        } else {
            let value = self.value(node)?;
            if self.lowering.types.described(ty)? == value.ty {
                return Ok(value);
            }
            Target::Sized(if mutable {
                self.changeable(value)
            } else {
                self.promote(value)
            })
        };
        let ty = self.lowering.types.described(ty)?;
        loop {
            if let Target::Sized(place) = &target
                && place.ty == ty
            {
                return Ok(self.take(place.clone()));
            }
            self.moves.borrowing.insert(node);
            if let Some(reference) = self.borrow_as(&target, ty)? {
                return Ok(reference);
            }
            target = self.autoderef(&target).ok_or_else(own_deref)?;
        }
    }

    /// Calls with arguments that have been evaluated in order.
    pub fn call_values(&mut self, callee: Callee, values: Vec<Expr>) -> Flow<Expr> {
        let (key, outline) = self.lowering.outline(callee)?;
        let mut arguments = Vec::new();
        for (value, parameter) in values.into_iter().zip(&outline.parameters) {
            let value = self.pass_closure(&outline, parameter, value)?;
            let ty = self.parameter_type(&outline, parameter)?;
            arguments.push(self.coerce(value, ty)?);
        }
        if let Some(intrinsic) = outline.intrinsic {
            let result = self
                .lowering
                .types
                .described(outline.type_ref(&outline.result)?)?;
            return self.intrinsic(intrinsic, arguments, result);
        }
        // rustc promotes `size_of::<T>()` as it does a constant.
        if let (Head::Block, [value]) = outline.body.parts()
            && let (Head::Item, [slot]) = value.parts()
            && outline.tracks_caller
            && arguments.is_empty()
            && let fact @ Some(Fact::Constant(..)) = outline.fact(slot)
        {
            let value = self.named_constant(fact)?;
            if value.kind == ExprKind::Constant(OF_A_CLOSURE as u64)
                && outline.role == Some(Role::Layout)
            {
                return Err(Stop::Error(format!(
                    "a closure has another layout in a kernel, so `{}` cannot measure one, or \
                     what holds one",
                    outline.name
                )));
            }
            let result = self
                .lowering
                .types
                .described(outline.type_ref(&outline.result)?)?;
            return self.coerce(value, result);
        }
        let function = self.lowering.function(key, &outline)?;
        self.emit_call(function, arguments)
    }

    pub fn emit_call(&mut self, function: FunctionId, arguments: Vec<Expr>) -> Flow<Expr> {
        let ty = self.lowering.module[function].result;
        let result = self.new_local(ty);
        self.emit(StmtKind::Call {
            result,
            function,
            arguments,
        });
        match self.lowering.types.flavor(ty) {
            Flavor::Never => Err(Stop::Diverged),
            _ => Ok(self.load(Place {
                kind: PlaceKind::Local(result),
                ty,
            })),
        }
    }
}
