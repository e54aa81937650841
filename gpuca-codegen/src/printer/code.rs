//! Expressions as text.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Infix,
    Prefix,
    Tight,
}

/// An expression that knows when it needs parentheses.
#[derive(Clone)]
pub struct Code {
    text: String,
    binding: Binding,
}

impl Code {
    /// An expression that never needs parentheses: a name, a literal, a call, a member or an
    /// element.
    pub fn tight(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            binding: Binding::Tight,
        }
    }

    /// `function(arguments…)`
    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::tight(format!("{function}({})", comma_separated(arguments)))
    }

    /// Applies a prefix operator or a cast.
    pub fn prefixed(self, prefix: &str) -> Self {
        // Two minus signs in a row are another operator.
        let fuses = prefix == "-" && self.text.starts_with('-');
        let needed = if fuses {
            Binding::Tight
        } else {
            Binding::Prefix
        };
        Self {
            text: format!("{prefix}{}", self.at_least(needed)),
            binding: Binding::Prefix,
        }
    }

    /// Appends a member access or an index.
    pub fn suffixed(self, suffix: &str) -> Self {
        Self::tight(self.at_least(Binding::Tight) + suffix)
    }

    /// Never relies on the precedence between two infix operators, where C++ and Rust differ.
    pub fn infix(self, operator: &str, right: Self) -> Self {
        let [left, right] = [self, right].map(|side| side.at_least(Binding::Prefix));
        Self {
            text: format!("{left} {operator} {right}"),
            binding: Binding::Infix,
        }
    }

    /// A conversion to a scalar type.
    pub fn converted(self, type_name: &str) -> Self {
        Self::call(type_name, [self])
    }

    fn at_least(self, binding: Binding) -> String {
        if self.binding < binding {
            format!("({})", self.text)
        } else {
            self.text
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// `a, b, c`
pub fn comma_separated(parts: impl IntoIterator<Item = impl ToString>) -> String {
    let parts: Vec<_> = parts.into_iter().map(|part| part.to_string()).collect();
    parts.join(", ")
}
