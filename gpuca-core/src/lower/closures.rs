//! A closure is a struct of its captures, and a function that takes a pointer to that struct.

use super::{Flow, builder::Builder, internal, outline::Node, places::Target, types::Flavor};
use crate::{describe::TypeRef, ir::*};

impl Builder<'_> {
    /// Without `move`, every variable is captured by reference: locals live to the function's
    /// end, and no function returns a closure of its own.
    pub fn closure(&mut self, node: &Node) -> Flow<Expr> {
        let [mode, result, parameters, body, captures] = &node.children[..] else {
            return Err(internal("a malformed closure"));
        };
        let by_value = mode.head == "move";
        let mut parts = Vec::new();
        for capture in &captures.children {
            let place = self.place(capture, false)?;
            parts.push(if by_value {
                self.load(place)
            } else {
                self.address(place)
            });
        }
        if let Some(&ty) = self.closures.get(&(node as *const Node)) {
            return Ok(Expr {
                kind: ExprKind::Aggregate { variant: 0, parts },
                ty,
            });
        }

        let names = captures
            .children
            .iter()
            .map(|capture| capture.head.replace('.', "_"));
        let ty = self
            .program
            .types
            .closure(names.zip(parts.iter().map(|part| part.ty)).collect());
        let (result, pointer) = (
            self.outline.type_ref(result)?,
            self.program.types.pointer(ty),
        );
        let mut inner = Builder::new(self.program, self.outline, result, node.line);
        let this = inner.temporary(pointer);
        inner.name("captures", this.clone());
        let this = Place {
            kind: PlaceKind::Deref(inner.load(this).into()),
            ty,
        };
        for (field, capture) in (0..).zip(&captures.children) {
            let mut place = Target::Sized(inner.field(this.clone(), 0, field));
            if !by_value {
                place = inner.autoderef(&place).unwrap_or(place);
            }
            if let Target::Sized(place) = place {
                inner.variables.insert(capture.head, place);
            }
        }
        let parameters = inner.parameters(&parameters.children)?;
        let function = inner.finish(format!("{}::closure", self.outline.name), parameters, body)?;

        self.program
            .types
            .set_flavor(ty, Flavor::Closure(Some(function)));
        self.closures.insert(node, ty);
        Ok(Expr {
            kind: ExprKind::Aggregate { variant: 0, parts },
            ty,
        })
    }

    pub fn function_item(&mut self, slot: &Node) -> Flow<Expr> {
        let [callee] = self.outline.callees(slot) else {
            return Err(internal("a function without a body"));
        };
        Ok(Expr {
            kind: ExprKind::Aggregate {
                variant: 0,
                parts: Vec::new(),
            },
            ty: self.program.types.function_item(*callee),
        })
    }

    pub fn constructor_item(&mut self, ty: TypeRef, name: &str) -> Flow<Expr> {
        let ty = self.program.types.described(ty)?;
        let variant = self.variant_number(ty, name)?;
        Ok(Expr {
            ty: self.program.types.constructor(ty, variant),
            ..self.unit()
        })
    }

    pub fn invoke(&mut self, callee: &Node, arguments: &[Node]) -> Flow<Expr> {
        let target = self.target(callee, true)?;
        let Target::Sized(place) = self.peel(target) else {
            return Err(internal("a call of a slice"));
        };
        match self.program.types.flavor(place.ty) {
            Flavor::FunctionItem(callee) => {
                self.call_nodes(callee, &arguments.iter().collect::<Vec<_>>(), false)
            }
            Flavor::Constructor(ty, variant) => {
                let fields = self.program.types[ty].fields(variant).to_vec();
                let parts = self
                    .in_order(arguments.iter().zip(fields), |this, (argument, field)| {
                        this.coerced(argument, field.ty)
                    })?;
                Ok(Expr {
                    kind: ExprKind::Aggregate { variant, parts },
                    ty,
                })
            }
            Flavor::Closure(Some(function)) => {
                let types: Vec<_> = self.program.module[function]
                    .locals
                    .iter()
                    .skip(1)
                    .map(|local| local.ty)
                    .collect();
                let arguments = std::iter::once(None).chain(arguments.iter().zip(types).map(Some));
                let values = self.in_order(arguments, |this, argument| match argument {
                    None => Ok(this.address(place.clone())),
                    Some((argument, ty)) => this.coerced(argument, ty),
                })?;
                self.emit_call(function, values)
            }
            _ => Err(internal("a call of what is no closure")),
        }
    }
}
