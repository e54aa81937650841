//! Turns Rust names into C++ identifiers that collide with nothing.

use std::collections::{HashMap, HashSet};

use gpuca_ir::Scalar;

use super::Dialect;

/// C++'s keywords, lower-case macros, and what generated code names without a qualifier.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class compl concept const consteval constexpr constinit \
    const_cast continue co_await co_return co_yield decltype default delete do double \
    dynamic_cast else enum explicit export extern false final float for friend goto if import \
    inline int long module mutable namespace new noexcept not not_eq nullptr operator or or_eq \
    override private protected public register reinterpret_cast requires restrict return short \
    signed sizeof static static_assert static_cast struct switch template this thread_local throw \
    true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t \
    while xor xor_eq \
    assert errno linux offsetof stderr stdin stdout unix va_arg va_copy va_end va_list va_start \
    Array caller";

/// Hands out the names of one scope, none of which hides a name of an outer one.
pub struct Namer<'outer> {
    dialect: &'outer dyn Dialect,
    outer: Option<&'outer Namer<'outer>>,
    taken: HashSet<String>,
    /// The last number tried after each stem.
    numbers: HashMap<String, u32>,
}

impl<'outer> Namer<'outer> {
    /// For the names outside functions.
    pub fn global(dialect: &'outer dyn Dialect) -> Self {
        let scalars = Scalar::ALL.iter().map(|scalar| scalar.name());
        Self {
            dialect,
            outer: None,
            taken: RESERVED
                .split(' ')
                .chain(scalars)
                .map(str::to_owned)
                .collect(),
            numbers: HashMap::new(),
        }
    }

    /// For a function or a struct within this scope.
    pub fn inner(&self) -> Namer<'_> {
        Namer {
            dialect: self.dialect,
            outer: Some(self),
            taken: HashSet::new(),
            numbers: HashMap::new(),
        }
    }

    /// A new identifier that resembles the name.
    pub fn name(&mut self, rust_name: &str) -> String {
        let stem = identifier(rust_name, self.dialect);
        let mut name = stem.clone();
        while self.is_taken(&name) || self.dialect.is_reserved(&name) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        self.taken.insert(name.clone());
        name
    }

    fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name) || self.outer.is_some_and(|outer| outer.is_taken(name))
    }
}

/// Joins the name's words with single underscores, and keeps clear of what macros look like.
fn identifier(rust_name: &str, dialect: &dyn Dialect) -> String {
    let words = rust_name
        .trim_start_matches("r#")
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut name = String::new();
    for word in words {
        if !name.is_empty() {
            name.push('_');
        }
        for letter in word.chars() {
            if letter.is_ascii() {
                name.push(letter);
            } else {
                name += &format!("u{:04x}", u32::from(letter));
            }
        }
    }
    let is_upper_case = name.len() > 1 && !name.contains(|letter: char| letter.is_lowercase());
    if name.is_empty() {
        "t".to_owned()
    } else if name.starts_with(|letter: char| letter.is_ascii_digit()) {
        format!("_{name}")
    } else if is_upper_case || dialect.has_reserved_prefix(&name) {
        format!("k_{name}")
    } else {
        name
    }
}
