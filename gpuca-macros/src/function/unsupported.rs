//! The attributes, types and signatures that the device cannot have.

use crate::{errors::Errors, syntax::last_name};
use quote::ToTokens;
use syn::{Attribute, ReturnType, Signature, Type, visit::Visit};

/// An attribute macro that runs after ours would change the host's function, and not the device's.
pub fn refuse_attribute_macros(attributes: &[Attribute], errors: &mut Errors) {
    const INERT: &[&str] = &[
        "allow",
        "expect",
        "warn",
        "deny",
        "forbid",
        "doc",
        "deprecated",
        "must_use",
        "inline",
        "cold",
        "track_caller",
        "target_feature",
        "instruction_set",
        "unsafe",
        "no_mangle",
        "export_name",
        "link_section",
        "test",
        "ignore",
        "should_panic",
        "cfg",
        "cfg_attr",
        "rustfmt",
        "clippy",
        "diagnostic",
        "rust_analyzer",
    ];
    for attribute in attributes {
        let path = attribute.path();
        let is_ours = last_name(path).starts_with("gpuca_");
        if !is_ours && !INERT.iter().any(|name| path.segments[0].ident == name) {
            errors.add(
                path,
                "this attribute could change the function for the host alone: put it above gpuca's",
            );
        }
    }
}

#[derive(Default)]
pub struct Unsupported {
    pub errors: Vec<syn::Error>,
}

impl Unsupported {
    fn add(&mut self, culprit: impl ToTokens, message: &str) {
        self.errors.push(syn::Error::new_spanned(culprit, message));
    }
}

impl Visit<'_> for Unsupported {
    // An item inside a body is host code, unless it has an attribute of its own.
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_attribute(&mut self, attribute: &Attribute) {
        self.errors.extend(crate::cfg::leftover(attribute));
    }

    fn visit_signature(&mut self, signature: &Signature) {
        if signature.asyncness.is_some() {
            self.add(signature.asyncness, "kernels have no `async`");
        }
        if let ReturnType::Type(_, ty) = &signature.output
            && let Type::ImplTrait(_) = **ty
        {
            self.add(ty, "a device function must name its result type: return a struct with a `#[gpuca_fn]` impl of the trait");
        }
        syn::visit::visit_signature(self, signature);
    }

    fn visit_type(&mut self, ty: &Type) {
        match ty {
            Type::TraitObject(_) => self.add(
                ty,
                "kernels have no `dyn`: use a generic parameter or an enum",
            ),
            Type::BareFn(_) if !crate::paths::in_core() => self.add(
                ty,
                "kernels have no function pointers: use `impl Fn` or an enum",
            ),
            Type::Path(path) if path.path.is_ident("u128") || path.path.is_ident("i128") => {
                self.add(ty, "kernels have no 128-bit integers: use two `u64`");
            }
            _ => syn::visit::visit_type(self, ty),
        }
    }
}
