//! Reads a kernel's parameters.

use crate::{
    errors::Errors,
    parameter_kind::{Kind, classify, may_be_block, shared_struct},
};
use syn::{FnArg, Pat, Signature, Type};

/// The parameters of a kernel.
#[derive(Default)]
pub struct Parameters {
    /// The shared struct, if the kernel takes its block.
    pub block: Option<Type>,
    pub arguments: Vec<Parameter>,
}

impl Parameters {
    /// Whether only rustc knows how many arguments a launch has.
    pub fn have_views(&self) -> bool {
        self.arguments.iter().any(|one| one.kind == Kind::View)
    }
}

pub struct Parameter {
    pub pattern: Pat,
    pub kind: Kind,
    /// The value's type, the `T` of a buffer, or a `View`'s type with `'static` lifetimes.
    pub element: Type,
    pub specialized: bool,
}

/// Also takes `#[specialize]` off the parameters, as rustc does not know it.
pub fn parse(signature: &mut Signature, errors: &mut Errors) -> Parameters {
    let mut parameters = Parameters::default();
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else {
            errors.add(
                input,
                "a kernel is a free function; pass the value as a parameter",
            );
            continue;
        };
        let is_marker = |attribute: &mut syn::Attribute| attribute.path().is_ident("specialize");
        let marker = input.attrs.extract_if(.., is_marker).last();
        if let Some(condition) = input
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("cfg"))
        {
            errors.add(
                condition,
                "put `#[cfg]` on the whole kernel, not on a parameter",
            );
        }
        let class = match (position, shared_struct(&input.ty)) {
            (0, Some(shared)) => shared.map(|shared| (None, shared)),
            _ => classify(&input.ty).map(|(kind, element)| (Some(kind), element)),
        };
        if let (Some(marker), Ok((kind, _))) = (&marker, &class)
            && *kind != Some(Kind::Value)
        {
            errors.add(
                marker,
                "only a parameter that is passed by value can be specialised",
            );
        }
        match class {
            Ok((None, shared)) => parameters.block = Some(shared),
            Ok((Some(kind), element)) => parameters.arguments.push(Parameter {
                pattern: (*input.pat).clone(),
                kind,
                element,
                specialized: marker.is_some(),
            }),
            Err(reason) if position == 0 && may_be_block(&input.ty) => errors.add(
                &input.ty,
                format!("{reason}. If it is the block, write `Block` itself and no alias"),
            ),
            Err(reason) => errors.add(&input.ty, reason),
        }
    }
    parameters
}
