//! What the analysis knows of a value.

use std::array;

/// A sum of multiples of four quantities that are fixed for a thread, modulo 2^64. Each factor may
/// grow with the *turn*: how many of its elements the thread has written.
#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    fixed: [u64; 4],
    per_turn: [u64; 4],
}

impl Number {
    /// The thread's place in the grid.
    pub const THREAD: Self = Self::of([0, 1, 0, 0]);
    /// How many threads the grid has.
    pub const STRIDE: Self = Self::of([0, 0, 1, 0]);
    /// The run, counted from the launch's first.
    pub const RUN: Self = Self::of([0, 0, 0, 1]);
    /// The thread's next index among those that the grid shares.
    pub const NEXT: Self = Self {
        per_turn: Self::STRIDE.fixed,
        ..Self::THREAD
    };

    const fn of(fixed: [u64; 4]) -> Self {
        let per_turn = [0; 4];
        Self { fixed, per_turn }
    }

    pub const fn constant(value: u64) -> Self {
        Self::of([value, 0, 0, 0])
    }

    pub fn as_constant(self) -> Option<u64> {
        (self == Self::constant(self.fixed[0])).then_some(self.fixed[0])
    }

    /// `self + other * factor`.
    pub fn plus(self, other: Self, factor: u64) -> Self {
        let sum = |a: [u64; 4], b: [u64; 4]| {
            array::from_fn(|term| a[term].wrapping_add(b[term].wrapping_mul(factor)))
        };
        Self {
            fixed: sum(self.fixed, other.fixed),
            per_turn: sum(self.per_turn, other.per_turn),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other, u64::MAX)
    }

    /// The product, if `other` depends on nothing but the turn and the product is such a sum.
    pub fn times(self, other: Self) -> Option<Self> {
        let ([constant, 0, 0, 0], [per_turn, 0, 0, 0]) = (other.fixed, other.per_turn) else {
            return None;
        };
        let product = Self::constant(0).plus(self, constant);
        (per_turn == 0 || self.per_turn == [0; 4]).then(|| product.plus(self.by_turns(), per_turn))
    }

    /// Times the turn, of a number that does not depend on it.
    fn by_turns(self) -> Self {
        Self {
            fixed: [0; 4],
            per_turn: self.fixed,
        }
    }

    /// With the turn put in, if it is known.
    pub fn at(self, turn: Option<u64>) -> Self {
        turn.map_or(self, |turn| {
            Self::of(self.fixed).plus(Self::of(self.per_turn), turn)
        })
    }

    /// What it came to one turn earlier, which also keeps its value when the turn goes up.
    pub fn earlier(self) -> Self {
        self.minus(Self::of(self.per_turn))
    }

    /// A number that is each of the two at its turn. This is how a loop's counters are found.
    fn join(self, other: Self, turns: [Option<u64>; 2]) -> Option<Self> {
        let guess = match turns {
            [None, _] => self,
            [_, None] => other,
            [Some(own), Some(others)] => {
                let step = if own < others {
                    other.minus(self)
                } else {
                    self.minus(other)
                };
                self.plus(step, own.wrapping_neg()).plus(step.by_turns(), 1)
            }
        };
        (turns.map(|turn| guess.at(turn)) == [self, other]).then_some(guess)
    }
}

/// A field of a struct, or of the variant that an enum holds.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    pub variant: u32,
    pub field: usize,
    pub field_count: usize,
}

/// Pointers to the buffer and to locals are *tracked*. No array holds one, nor any memory but the
/// locals, so arrays and that memory need no values.
#[derive(Clone, PartialEq)]
pub enum Value {
    /// Not assigned yet.
    Unset,
    /// Anything without a tracked pointer.
    Unknown,
    /// Anything.
    Wild,
    /// The bits of an integer or a `bool`.
    Number(Number),
    /// A pointer to a part of the local in this slot of the stack.
    Local(usize, Vec<Step>),
    /// A pointer to an element of the buffer, or only into it.
    Element { index: Number, is_whole: bool },
    /// A variant and its fields.
    Parts(u32, Vec<Value>),
}

impl Value {
    pub fn constant(bits: u64) -> Self {
        Self::Number(Number::constant(bits))
    }

    pub fn as_constant(&self) -> Option<u64> {
        match self {
            Self::Number(number) => number.as_constant(),
            _ => None,
        }
    }

    pub fn is_tracked(&self) -> bool {
        match self {
            Self::Wild | Self::Local(..) | Self::Element { .. } => true,
            Self::Parts(_, parts) => parts.iter().any(Self::is_tracked),
            Self::Unset | Self::Unknown | Self::Number(_) => false,
        }
    }

    /// What may be said of anything that is made of it.
    pub fn blurred(&self) -> Self {
        if self.is_tracked() {
            Self::Wild
        } else {
            Self::Unknown
        }
    }

    pub fn part(&self, path: &[Step]) -> Self {
        match (self, path) {
            (_, []) | (Self::Unset, _) => self.clone(),
            (Self::Parts(variant, parts), [step, rest @ ..]) if *variant == step.variant => {
                parts[step.field].part(rest)
            }
            _ => self.blurred(),
        }
    }

    pub fn set_part(&mut self, path: &[Step], value: Self) {
        let [step, rest @ ..] = path else {
            *self = value;
            return;
        };
        match self {
            Self::Parts(variant, parts) if *variant == step.variant => {
                parts[step.field].set_part(rest, value);
            }
            _ => {
                *self = Self::Parts(step.variant, vec![self.blurred(); step.field_count]);
                self.set_part(path, value);
            }
        }
    }

    /// Keeps its meaning as the turn goes up.
    pub fn pass_turn(&mut self) {
        match self {
            Self::Number(number) | Self::Element { index: number, .. } => {
                *number = number.earlier();
            }
            Self::Parts(_, parts) => parts.iter_mut().for_each(Self::pass_turn),
            Self::Unset | Self::Unknown | Self::Wild | Self::Local(..) => {}
        }
    }

    /// What holds of both, each at its turn.
    pub fn join(&self, other: &Self, turns: [Option<u64>; 2]) -> Self {
        let joined = match (self, other) {
            (Self::Unset, value) | (value, Self::Unset) => Some(value.clone()),
            (Self::Number(one), Self::Number(other)) => one.join(*other, turns).map(Self::Number),
            (
                &Self::Element { index, is_whole },
                &Self::Element {
                    index: other_index,
                    is_whole: other_is_whole,
                },
            ) => index.join(other_index, turns).map(|index| Self::Element {
                index,
                is_whole: is_whole && other_is_whole,
            }),
            (Self::Parts(variant, parts), Self::Parts(other_variant, others))
                if variant == other_variant && parts.len() == others.len() =>
            {
                let parts = parts.iter().zip(others);
                let parts = parts.map(|(one, other)| one.join(other, turns));
                Some(Self::Parts(*variant, parts.collect()))
            }
            (Self::Local(..), _) if self == other => Some(self.clone()),
            _ => None,
        };
        joined.unwrap_or_else(|| match other.is_tracked() {
            true => Self::Wild,
            false => self.blurred(),
        })
    }
}
