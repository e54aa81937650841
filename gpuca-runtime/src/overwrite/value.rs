//! What the analysis knows of a value.

use std::array;

/// A linear combination of 1, `THREAD`, `STRIDE` and `RUN`, modulo 2^64. Each coefficient may grow
/// linearly with the *iteration*: how many of its elements the thread has written.
#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    fixed: [u64; 4],
    per_iteration: [u64; 4],
}

impl Number {
    /// The thread's index in the grid.
    pub const THREAD: Self = Self::of([0, 1, 0, 0]);
    /// How many threads the grid has.
    pub const STRIDE: Self = Self::of([0, 0, 1, 0]);
    /// The run, counted from the launch's first.
    pub const RUN: Self = Self::of([0, 0, 0, 1]);
    /// `THREAD + iteration * STRIDE`: the next index of a grid-stride loop.
    pub const NEXT: Self = Self {
        per_iteration: Self::STRIDE.fixed,
        ..Self::THREAD
    };

    const fn of(fixed: [u64; 4]) -> Self {
        let per_iteration = [0; 4];
        Self {
            fixed,
            per_iteration,
        }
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
            per_iteration: sum(self.per_iteration, other.per_iteration),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other, u64::MAX)
    }

    /// The product, if `other` depends only on the iteration and the product is still linear.
    pub fn times(self, other: Self) -> Option<Self> {
        let ([constant, 0, 0, 0], [per_iteration, 0, 0, 0]) = (other.fixed, other.per_iteration)
        else {
            return None;
        };
        let product = Self::constant(0).plus(self, constant);
        (per_iteration == 0 || self.per_iteration == [0; 4])
            .then(|| product.plus(self.times_iteration(), per_iteration))
    }

    /// Multiplies by the iteration. The number must not depend on it yet.
    fn times_iteration(self) -> Self {
        Self {
            fixed: [0; 4],
            per_iteration: self.fixed,
        }
    }

    /// Substitutes the iteration, if it is known.
    pub fn at(self, iteration: Option<u64>) -> Self {
        iteration.map_or(self, |iteration| {
            Self::of(self.fixed).plus(Self::of(self.per_iteration), iteration)
        })
    }

    /// Substitutes `iteration - 1`, which preserves the value when the iteration is incremented.
    pub fn earlier(self) -> Self {
        self.minus(Self::of(self.per_iteration))
    }

    /// A number that equals each of the two at its own iteration. This finds a loop's induction
    /// variables.
    fn join(self, other: Self, iterations: [Option<u64>; 2]) -> Option<Self> {
        let guess = match iterations {
            [None, _] => self,
            [_, None] => other,
            [Some(own), Some(others)] => {
                let step = if own < others {
                    other.minus(self)
                } else {
                    self.minus(other)
                };
                self.plus(step, own.wrapping_neg())
                    .plus(step.times_iteration(), 1)
            }
        };
        (iterations.map(|iteration| guess.at(iteration)) == [self, other]).then_some(guess)
    }
}

/// A field of a struct, or of the variant that an enum holds.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    pub variant: u32,
    pub field: usize,
    pub field_count: usize,
}

/// An abstract value. Pointers to the buffer and to locals are *tracked*. The analysis gives up if
/// one is stored in an array or outside the locals, so it need not model that memory.
#[derive(Clone, PartialEq)]
pub enum Value {
    /// Not assigned yet.
    Unset,
    /// Anything without a tracked pointer.
    Unknown,
    /// Anything.
    Any,
    /// The bits of an integer or a `bool`.
    Number(Number),
    /// A pointer to a part of the local in this slot of the stack.
    Local(usize, Vec<Step>),
    /// A pointer to an element of the buffer, or to a part of one.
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
            Self::Any | Self::Local(..) | Self::Element { .. } => true,
            Self::Parts(_, parts) => parts.iter().any(Self::is_tracked),
            Self::Unset | Self::Unknown | Self::Number(_) => false,
        }
    }

    /// The most that is known of any value that is computed from this one.
    pub fn widened(&self) -> Self {
        if self.is_tracked() {
            Self::Any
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
            _ => self.widened(),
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
                *self = Self::Parts(step.variant, vec![self.widened(); step.field_count]);
                self.set_part(path, value);
            }
        }
    }

    /// Rewrites the value so that it stays the same when the iteration is incremented.
    pub fn advance_iteration(&mut self) {
        match self {
            Self::Number(number) | Self::Element { index: number, .. } => {
                *number = number.earlier();
            }
            Self::Parts(_, parts) => parts.iter_mut().for_each(Self::advance_iteration),
            Self::Unset | Self::Unknown | Self::Any | Self::Local(..) => {}
        }
    }

    /// The join of two values, each at its own iteration.
    pub fn join(&self, other: &Self, iterations: [Option<u64>; 2]) -> Self {
        let joined = match (self, other) {
            (Self::Unset, value) | (value, Self::Unset) => Some(value.clone()),
            (Self::Number(one), Self::Number(other)) => {
                one.join(*other, iterations).map(Self::Number)
            }
            (
                &Self::Element { index, is_whole },
                &Self::Element {
                    index: other_index,
                    is_whole: other_is_whole,
                },
            ) => index
                .join(other_index, iterations)
                .map(|index| Self::Element {
                    index,
                    is_whole: is_whole && other_is_whole,
                }),
            (Self::Parts(variant, parts), Self::Parts(other_variant, others))
                if variant == other_variant && parts.len() == others.len() =>
            {
                let parts = parts.iter().zip(others);
                let parts = parts.map(|(one, other)| one.join(other, iterations));
                Some(Self::Parts(*variant, parts.collect()))
            }
            (Self::Local(..), _) if self == other => Some(self.clone()),
            _ => None,
        };
        joined.unwrap_or_else(|| match other.is_tracked() {
            true => Self::Any,
            false => self.widened(),
        })
    }
}
