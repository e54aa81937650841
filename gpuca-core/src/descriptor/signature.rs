//! Spreads a kernel's structs of buffers into a flat list of parameters, at compile time.

use super::{ElementType, Parameter};
use gpuca_ir::ParameterKind;

// Stable Rust cannot size an array by a generic constant.
const MAX_PARAMETERS: usize = 64;
const MAX_NAME_BYTES: usize = 64 * MAX_PARAMETERS;

/// What one parameter of a kernel's function is made of.
#[derive(Debug)]
pub enum Form {
    /// One argument. Its name is the path of fields that leads to it.
    Single(Parameter),
    /// The fields in the order of their declaration, with their names.
    Struct(&'static [(&'static str, Form)]),
}

impl Form {
    /// A field or an alias of that kind.
    pub const fn single<T: 'static>(kind: ParameterKind) -> Self {
        Self::Single(unnamed::<T>(kind))
    }
}

const fn unnamed<T: 'static>(kind: ParameterKind) -> Parameter {
    Parameter {
        name: "",
        kind,
        element: ElementType::of::<T>(),
        specialized: false,
        mutable: true,
    }
}

/// A kernel that takes a struct of buffers. Each constant is a stage, since the next one
/// needs `'static` references into it.
pub trait Signature {
    /// The function's parameters but the block, with their names.
    const FORMS: &'static [(&'static str, Form)];
    /// `Spread::new(Self::FORMS)`, written at the kernel so that an error points there.
    const SPREAD: &'static Spread;
    /// The parameters, padded to a fixed length.
    const NAMED: &'static [Parameter; MAX_PARAMETERS] = &Self::SPREAD.named();
    /// The parameters, with names such as `matrix.values`.
    const PARAMETERS: &'static [Parameter] = Self::NAMED.split_at(Self::SPREAD.len).0;
}

/// A flat list of parameters.
#[derive(Debug)]
pub struct Spread {
    parameters: [Parameter; MAX_PARAMETERS],
    len: usize,
    names: [u8; MAX_NAME_BYTES],
    /// Name `i` is `bounds[i]..bounds[i + 1]` of `names`.
    bounds: [usize; MAX_PARAMETERS + 1],
}

/// The names that lead to a field, last first.
struct Path<'a>(&'a str, Option<&'a Path<'a>>);

impl Spread {
    /// Too many parameters stop the compilation.
    #[track_caller]
    pub const fn new(forms: &[(&str, Form)]) -> Self {
        let mut spread = Self {
            parameters: [unnamed::<()>(ParameterKind::Value); MAX_PARAMETERS],
            len: 0,
            names: [0; MAX_NAME_BYTES],
            bounds: [0; MAX_PARAMETERS + 1],
        };
        spread.add(forms, None);
        spread
    }

    #[track_caller]
    const fn add(&mut self, mut forms: &[(&str, Form)], owner: Option<&Path<'_>>) {
        while let [(name, form), rest @ ..] = forms {
            let path = Path(name, owner);
            match form {
                Form::Struct(fields) => self.add(fields, Some(&path)),
                Form::Single(parameter) => {
                    assert!(
                        self.len < MAX_PARAMETERS,
                        "a kernel that takes a struct of buffers has at most 64 parameters, counting each field"
                    );
                    self.parameters[self.len] = *parameter;
                    self.bounds[self.len + 1] = self.write_path(self.bounds[self.len], &path);
                    self.len += 1;
                }
            }
            forms = rest;
        }
    }

    /// Gives the end of what it wrote, as `write` does.
    #[track_caller]
    const fn write_path(&mut self, mut at: usize, path: &Path<'_>) -> usize {
        if let Some(owner) = path.1 {
            at = self.write_path(at, owner);
            at = self.write(at, ".");
        }
        self.write(at, path.0)
    }

    #[track_caller]
    const fn write(&mut self, at: usize, text: &str) -> usize {
        let end = at + text.len();
        assert!(
            end <= MAX_NAME_BYTES,
            "the names of this kernel's parameters and their fields take over 4096 bytes"
        );
        let destination = self.names.split_at_mut(end).0.split_at_mut(at).1;
        destination.copy_from_slice(text.as_bytes());
        end
    }

    const fn named(&'static self) -> [Parameter; MAX_PARAMETERS] {
        let (mut parameters, mut i) = (self.parameters, 0);
        while i < self.len {
            let to_its_end = self.names.split_at(self.bounds[i + 1]).0;
            if let Ok(name) = str::from_utf8(to_its_end.split_at(self.bounds[i]).1) {
                parameters[i].name = name;
            }
            i += 1;
        }
        parameters
    }
}
