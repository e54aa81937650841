//! Writes random well-typed expressions by the rules in `rules.txt`.

use std::collections::HashMap;

use fastrand::Rng;

use crate::types;

pub struct Rules(HashMap<&'static str, Vec<&'static str>>);

impl Rules {
    pub fn load() -> Self {
        let mut rules: HashMap<_, Vec<_>> = HashMap::new();
        let mut kind = "";
        let mut previous = "";
        for line in include_str!("rules.txt").lines() {
            match line {
                _ if line.starts_with("//") => continue,
                "" => {}
                _ if previous.is_empty() => kind = line.trim_matches(['[', ']']),
                _ => rules.entry(kind).or_default().push(line),
            }
            previous = line;
        }
        Self(rules)
    }

    fn of(&self, kinds: &[&str]) -> Vec<&'static str> {
        let lists = kinds.iter().filter_map(|kind| self.0.get(kind));
        lists.flatten().copied().collect()
    }
}

/// The types that a rule's capital letters stand for.
type Letters = HashMap<char, String>;

/// What an expression may use, and how large it may be.
#[derive(Clone)]
pub struct Context {
    /// Names and types, the innermost last.
    pub variables: Vec<(String, String)>,
    /// How many rules it may apply.
    pub size: usize,
    pub depth: usize,
    pub in_closure: bool,
}

pub struct Writer<'a> {
    pub rules: &'a Rules,
    pub rng: Rng,
    /// The type of `m`.
    pub mutable: String,
}

impl Writer<'_> {
    /// The result needs no parentheses around it.
    pub fn expression(&mut self, ty: &str, context: &Context) -> String {
        let (kinds, parts) = types::analyse(ty);
        let rule = if context.size > 0 {
            let general: &[&str] = match self.rng.u8(..16) {
                0 if !context.in_closure => &["any, with effects"],
                0..5 => &["any"],
                _ => &kinds,
            };
            types::pick(&mut self.rng, &self.rules.of(general))
        } else if let Some(leaf) = self.leaf(ty, context) {
            return leaf;
        } else {
            self.rules.of(&kinds)[0].to_owned()
        };
        let letters = self.draw_letters(ty, &parts);
        format!("({})", self.expand(&rule, &letters, context))
    }

    fn leaf(&mut self, ty: &str, context: &Context) -> Option<String> {
        let mut variables = context.variables.iter().rev();
        let variable = variables.find(|variable| variable.1 == ty && self.rng.u8(..4) > 0);
        match variable {
            Some((name, _)) => Some(name.clone()),
            None if !types::is_scalar(ty) => None,
            // Otherwise most variables would go unused, for want of the right type.
            None if ty != "bool"
                && let [_m, .., (name, own)] = context.variables.as_slice()
                && own != "bool"
                && types::is_scalar(own)
                && self.rng.u8(..3) == 0 =>
            {
                Some(format!("({name} as {ty})"))
            }
            None if self.rng.u8(..6) == 0 => Some(types::literal(&mut self.rng, ty)),
            None => Some(format!("v.{ty}.{}", self.rng.u8(..3))),
        }
    }

    fn draw_letters(&mut self, ty: &str, parts: &[&str]) -> Letters {
        let rng = &mut self.rng;
        let mut letters = Letters::from([
            ('T', ty.to_owned()),
            ('M', self.mutable.clone()),
            ('A', types::any(rng)),
            ('B', types::any(rng)),
            ('S', types::scalar(rng)),
            ('I', types::integer(rng)),
            ('N', types::pick(rng, types::SIGNED)),
            ('U', types::pick(rng, types::UNSIGNED)),
            ('F', types::pick(rng, types::FLOATS)),
        ]);
        letters.extend("EG".chars().zip(parts.iter().map(|&part| part.to_owned())));
        letters
    }

    fn expand(&mut self, rule: &str, letters: &Letters, context: &Context) -> String {
        let mut sizes = vec![0; rule.matches('$').count()];
        for _ in 1..context.size {
            if let Some(hole) = self.rng.choice(0..sizes.len()) {
                sizes[hole] += 1;
            }
        }
        let has_closure = ["|@", "|&", "(||"].iter().any(|start| rule.contains(start));
        let variable = |name: &str| format!("{name}{}", context.depth);

        let mut text = String::new();
        let mut rest = rule;
        while let Some(at) = rest.find(['$', '#', '@']) {
            let (sigil, operand, after) = split_operand(&rest[at..]);
            text += &rest[..at];
            rest = after;
            text += &match sigil {
                "@" if operand.is_empty() => sigil.to_owned(),
                "@" => variable(operand),
                "#" => substitute(operand, letters),
                _ => {
                    let mut pieces = operand.split(" @");
                    let ty = substitute(pieces.next().unwrap_or_default(), letters);
                    let bound = pieces.filter_map(|binding| binding.split_once('='));
                    let bound = bound.map(|(name, ty)| (variable(name), substitute(ty, letters)));
                    let inner = Context {
                        variables: context.variables.iter().cloned().chain(bound).collect(),
                        size: sizes.pop().unwrap_or_default(),
                        depth: context.depth + 1,
                        in_closure: context.in_closure || has_closure,
                    };
                    self.expression(&ty, &inner)
                }
            };
        }
        text + rest
    }
}

/// Splits text into its first character, the word or the braces after that, and the rest.
fn split_operand(text: &str) -> (&str, &str, &str) {
    let (sigil, rest) = text.split_at(1);
    let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
    let word_end = rest.find(|letter: char| !letter.is_alphanumeric());
    let (operand, after) = braced.unwrap_or(rest.split_at(word_end.unwrap_or(rest.len())));
    (sigil, operand, after)
}

/// Replaces each capital letter that is a word by itself.
fn substitute(ty: &str, letters: &Letters) -> String {
    let mut text = String::new();
    let mut rest = ty.chars().peekable();
    while let Some(letter) = rest.next() {
        match letters.get(&letter) {
            Some(drawn) if !rest.peek().is_some_and(char::is_ascii_lowercase) => text += drawn,
            _ => text.push(letter),
        }
    }
    text
}
