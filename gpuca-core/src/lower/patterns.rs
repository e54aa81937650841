//! Patterns: the tests, which break out of a label on failure, and the bindings.

use super::{
    Flow,
    alternatives::{self, choices},
    builder::Builder,
    internal,
    places::{Elements, Target},
    types::Flavor,
};
use gpuca_ir::*;
use gpuca_outline::{Head, Node, keyword, variable_name};
use std::mem::{replace, take};

/// How a pattern is matched.
#[derive(Clone, Copy)]
struct Mode<'a> {
    /// The label to break out of if it does not match. Without one it is known to match.
    failure: Option<Label>,
    /// Rust's default binding mode: a reference was looked through.
    by_reference: bool,
    /// Or-patterns of which only this one alternative is tried.
    chosen: &'a [(&'a Node, &'a Node)],
}

fn is_rest(pattern: &Node) -> bool {
    match pattern.parts() {
        (Head::Bind | Head::BindRef | Head::BindValue, [_, inner]) => is_rest(inner),
        _ => pattern.is(keyword::REST),
    }
}

fn is_mere_test(statement: &Stmt) -> bool {
    match &statement.kind {
        StmtKind::If {
            then, otherwise, ..
        } => then.iter().chain(otherwise).all(is_mere_test),
        kind => matches!(kind, StmtKind::Break(_)),
    }
}

impl Builder<'_> {
    /// The scrutinee, as a place that may be evaluated many times.
    pub fn subject(&mut self, node: &Node) -> Flow<Target> {
        if !node.is_place() {
            // A temporary may be changed through a binding, so it is not promoted.
            let value = self.value(node)?;
            return Ok(Target::Sized(self.at(node, |this| Ok(this.spill(value)))?));
        }
        Ok(match self.target(node, false)? {
            Target::Sized(place) => Target::Sized(self.pin_whole(place)),
            Target::Slice(reference) => Target::Slice(self.reusable(reference)),
        })
    }

    pub fn bind(&mut self, pattern: &Node, value: Expr) -> Flow<()> {
        let place = self.spill(value);
        self.bind_temporary(pattern, place)
    }

    /// Matches a temporary that nothing else uses, so that a plain binding can take it over.
    pub fn bind_temporary(&mut self, pattern: &Node, place: Place) -> Flow<()> {
        if let (Head::Bind, [variable]) = pattern.parts() {
            self.refuse_only_value(variable, place.ty)?;
            self.name(variable.text, place);
            return Ok(());
        }
        self.bind_target(pattern, Target::Sized(place))
    }

    pub fn bind_target(&mut self, pattern: &Node, subject: Target) -> Flow<()> {
        self.test(pattern, subject, None)
    }

    pub fn test(&mut self, pattern: &Node, subject: Target, failure: Option<Label>) -> Flow<()> {
        self.pattern(
            pattern,
            subject,
            Mode {
                failure,
                by_reference: false,
                chosen: &[],
            },
        )
    }

    /// A guard that fails is tried again with the next alternative that matches.
    pub fn guarded_test(
        &mut self,
        pattern: &Node,
        subject: &Target,
        guard: &Node,
        failure: Label,
    ) -> Flow<()> {
        if !alternatives::has_known_order(pattern, guard, self.outline) {
            return Err(super::Stop::Error(
                "Rust leaves open in which order this guard tries two `|` patterns that overlap: give each alternative of one an arm".into(),
            ));
        }
        self.first_of(&choices(pattern), Some(failure), |this, chosen, failure| {
            this.bound_by_value.clear();
            this.pattern(
                pattern,
                subject.clone(),
                Mode {
                    failure,
                    by_reference: false,
                    chosen,
                },
            )?;
            let (bound, start) = (take(&mut this.bound_by_value), this.statements.len());
            // In the guard a variable is the matched place itself. Rust copies it afterwards.
            let mut own = Vec::new();
            for (name, variable) in &mut this.variables {
                if let Some((_, value)) = bound.iter().find(|(bound, _)| bound == variable)
                    && let ExprKind::Load(source, _) = &value.kind
                {
                    own.push((*name, replace(variable, source.clone())));
                }
            }
            let failure = failure.ok_or_else(|| internal("a guard that cannot fail"))?;
            let guarded = this.condition(guard, failure);
            this.variables.extend(own);
            guarded?;
            if !this.statements[start..].iter().all(is_mere_test) {
                for (variable, value) in bound {
                    this.assign(variable, value);
                }
            }
            Ok(())
        })
    }

    fn first_of<T>(
        &mut self,
        cases: &[T],
        failure: Option<Label>,
        mut test: impl FnMut(&mut Self, &T, Option<Label>) -> Flow<()>,
    ) -> Flow<()> {
        let Some((last, others)) = cases.split_last() else {
            return Ok(());
        };
        self.labelled(|this, matched| {
            for case in others {
                this.labelled(|this, next| {
                    test(this, case, Some(next))?;
                    this.leave(matched)
                })?;
            }
            test(this, last, failure)
        })
    }

    fn require(&mut self, condition: Expr, mode: Mode) -> Flow<()> {
        mode.failure
            .map_or(Ok(()), |failure| self.leave_unless(condition, failure))
    }

    pub fn is_variant(&mut self, place: Place, variant: u32) -> Flow<Expr> {
        let (tag, variants) = match self.kind(place.ty) {
            TypeKind::Enum { tag, variants } if variants.len() > 1 => (tag, variants),
            _ => return Ok(self.constant(Scalar::Bool, 1)),
        };
        let discriminant = self.constant(*tag, variants[variant as usize].discriminant);
        let tag = self.tag(place)?;
        Ok(self.binary(BinaryOp::Equal, tag, discriminant))
    }

    /// In a pattern that cannot fail, a capitalised name may be that of the type's only value.
    /// Taking it for a variable does no harm, unless that is a reference.
    fn refuse_only_value(&self, variable: &Node, ty: TypeId) -> Flow<()> {
        let types = &self.lowering.types;
        let varies = |ty: TypeId| match &types[ty].kind {
            TypeKind::Enum { variants, .. } => {
                variants.iter().filter(|one| one.fields.is_empty()).count() > 1
            }
            TypeKind::Scalar(_) | TypeKind::Pointer(_) => true,
            _ => matches!(
                types.flavor(ty),
                Flavor::Closure(_) | Flavor::FunctionItem(_)
            ),
        };
        let name = variable_name(variable.text);
        let target = types.peeled(ty);
        if name.trim_start_matches('_').starts_with(char::is_uppercase)
            && target != ty
            && !types.holds(target, &varies)
        {
            return Err(super::Stop::Error(format!(
                "a kernel cannot tell whether `{name}` is a variable or the only value of its type: write `_`, or a name in lower case"
            )));
        }
        Ok(())
    }

    fn pattern(&mut self, pattern: &Node, subject: Target, mode: Mode) -> Flow<()> {
        match pattern.parts() {
            _ if pattern.is_atom() => Ok(()),
            (head @ (Head::Bind | Head::BindRef | Head::BindValue), [variable, inner @ ..]) => {
                if let [inner] = inner {
                    self.pattern(inner, subject.clone(), mode)?;
                }
                let by_value =
                    head == Head::BindValue || (head == Head::Bind && !mode.by_reference);
                if !by_value {
                    self.moves.borrowing.insert(pattern);
                } else if matches!(&subject, Target::Sized(place) if self.lowering.types[place.ty].scalar().is_some())
                {
                    self.moves.numbers.insert(pattern);
                }
                let value = match subject {
                    Target::Sized(place) if by_value => self.take(place),
                    subject => self.borrow(subject),
                };
                self.refuse_only_value(variable, value.ty)?;
                // The alternatives of an or-pattern share their variables.
                let place = self
                    .variables
                    .get(variable.text)
                    .cloned()
                    .unwrap_or_else(|| self.temporary(value.ty));
                self.name(variable.text, place.clone());
                if by_value {
                    self.bound_by_value.push((place.clone(), value.clone()));
                }
                self.assign(place, value);
                Ok(())
            }
            (Head::Store, [place]) => {
                let Target::Sized(source) = subject else {
                    return Err(internal("a slice by value"));
                };
                let value = self.load(source);
                let part = self.copy(value);
                self.unpacked.push((place, part));
                Ok(())
            }
            (Head::Deref, [inner]) => {
                let subject = self
                    .autoderef(&subject)
                    .ok_or_else(|| internal("a `&` pattern on a value"))?;
                self.pattern(
                    inner,
                    subject,
                    Mode {
                        by_reference: false,
                        ..mode
                    },
                )
            }
            (Head::Or, cases) => {
                if let Some((_, case)) = mode
                    .chosen
                    .iter()
                    .find(|(or, _)| std::ptr::eq(*or, pattern))
                {
                    return self.pattern(case, subject, mode);
                }
                if let Some(condition) = self.scalar_test(pattern, &subject)? {
                    return self.require(condition, mode);
                }
                self.first_of(cases, mode.failure, |this, case, failure| {
                    this.pattern(case, subject.clone(), Mode { failure, ..mode })
                })
            }
            _ if let Some(condition) = self.scalar_test(pattern, &subject)? => {
                self.require(condition, mode)
            }
            _ => {
                let by_reference = mode.by_reference || self.autoderef(&subject).is_some();
                let subject = self.peel(subject);
                self.structure(
                    pattern,
                    subject,
                    Mode {
                        by_reference,
                        ..mode
                    },
                )
            }
        }
    }

    /// The condition for a pattern that only compares a number, if it is one.
    fn scalar_test(&mut self, pattern: &Node, subject: &Target) -> Flow<Option<Expr>> {
        let Target::Sized(place) = self.peel(subject.clone()) else {
            return Ok(None);
        };
        if self.lowering.types[place.ty].scalar().is_none() {
            return Ok(None);
        }
        let value = self.load(place);
        let compare = |this: &mut Self, operator, bound: &Node| {
            let bound = match bound.parts() {
                _ if bound.is_absent() => return Ok(this.constant(Scalar::Bool, 1)),
                (Head::Number, [text, _]) => this.number(text.text, value.ty)?,
                _ => this
                    .value(bound)
                    .map(|constant| this.number_behind(constant))?,
            };
            Ok(this.binary(operator, value.clone(), bound))
        };
        Ok(match pattern.parts() {
            (Head::Equal, [constant]) => Some(compare(self, BinaryOp::Equal, constant)?),
            (head @ (Head::UpTo | Head::Until), [low, high]) => {
                let above = compare(self, BinaryOp::GreaterEqual, low)?;
                let below = compare(
                    self,
                    if head == Head::UpTo {
                        BinaryOp::LessEqual
                    } else {
                        BinaryOp::Less
                    },
                    high,
                )?;
                Some(self.binary(BinaryOp::And, above, below))
            }
            (Head::Or, cases) => {
                let tests = cases
                    .iter()
                    .map(|case| self.scalar_test(case, subject))
                    .collect::<Flow<Option<Vec<_>>>>()?;
                tests.and_then(|tests| {
                    tests
                        .into_iter()
                        .reduce(|either, or| self.binary(BinaryOp::Or, either, or))
                })
            }
            _ => None,
        })
    }

    fn structure(&mut self, pattern: &Node, subject: Target, mode: Mode) -> Flow<()> {
        let (head, name, fields, place) = match (pattern.parts(), &subject) {
            ((Head::Elements, patterns), _) => {
                return self.element_patterns(patterns, subject, mode);
            }
            ((Head::Equal, [constant]), _) => {
                return self
                    .value(constant)
                    .and_then(|constant| self.equals_constant(constant, subject, mode));
            }
            ((head, [name, fields @ ..]), Target::Sized(place)) => {
                (head, name, fields, place.clone())
            }
            _ => return Err(internal("a pattern of another type")),
        };
        let variant = self.variant(place.ty, name)?;
        let is_variant = self.is_variant(place.clone(), variant)?;
        self.require(is_variant, mode)?;
        let (count, rest) = (
            self.lowering.types[place.ty].fields(variant).len(),
            fields.iter().position(is_rest),
        );
        for (position, field) in fields.iter().enumerate() {
            let (number, pattern) = match rest {
                _ if head == Head::Fields => (
                    self.field_number(place.ty, variant, field.text)?,
                    &field.children[0],
                ),
                Some(rest) if position == rest => continue,
                Some(rest) if position > rest => ((count + position - fields.len()) as u32, field),
                _ => (position as u32, field),
            };
            let part = self.field(place.clone(), variant, number);
            self.pattern(pattern, Target::Sized(part), mode)?;
        }
        Ok(())
    }

    fn element_patterns(&mut self, patterns: &[Node], subject: Target, mode: Mode) -> Flow<()> {
        let rest = patterns.iter().position(is_rest);
        let fixed = patterns.len() as u64 - u64::from(rest.is_some());
        let length = self.require_length(&subject, fixed, rest.is_some(), mode)?;
        for (position, pattern) in patterns.iter().enumerate() {
            let from_start = self.constant(Scalar::U64, position as u64);
            let remaining = self.constant(
                Scalar::U64,
                (patterns.len() - position - usize::from(rest == Some(position))) as u64,
            );
            let from_end = self.binary(BinaryOp::Subtract, length.clone(), remaining);
            let part = match rest {
                Some(rest) if position == rest && pattern.is_atom() => continue,
                Some(rest) if position == rest => {
                    self.middle(subject.clone(), from_start, from_end)?
                }
                Some(rest) if position > rest => {
                    Target::Sized(self.element(subject.clone(), from_end)?.0)
                }
                _ => Target::Sized(self.element(subject.clone(), from_start)?.0),
            };
            self.pattern(pattern, part, mode)?;
        }
        Ok(())
    }

    fn require_length(
        &mut self,
        subject: &Target,
        count: u64,
        or_more: bool,
        mode: Mode,
    ) -> Flow<Expr> {
        let count = self.constant(Scalar::U64, count);
        let (_, length) = self.element(subject.clone(), count.clone())?;
        let fits = self.binary(
            if or_more {
                BinaryOp::GreaterEqual
            } else {
                BinaryOp::Equal
            },
            length.clone(),
            count,
        );
        self.require(fits, mode).map(|()| length)
    }

    /// What `..` covers: a slice of a slice, and an array of an array.
    fn middle(&mut self, subject: Target, first: Expr, end: Expr) -> Flow<Target> {
        let is_array = matches!(subject, Target::Sized(_));
        let elements: Elements = self
            .elements(subject)
            .ok_or_else(|| internal("a slice pattern of another type"))?;
        let slice = self.subslice(elements, first, end)?;
        let (true, Target::Slice(reference)) = (is_array, slice.clone()) else {
            return Ok(slice);
        };
        let (Flavor::Slice(element), ExprKind::Constant(length)) = (
            self.lowering.types.flavor(reference.ty),
            self.part(reference.clone(), 1).kind,
        ) else {
            return Err(internal("an array of unknown length"));
        };
        let array = self.lowering.types.array(element, length);
        let pointer = self.lowering.types.pointer(array);
        Ok(Target::Sized(Place {
            kind: PlaceKind::Deref(self.cast(reference, pointer)?.into()),
            ty: array,
        }))
    }

    /// A constant in a pattern is compared part by part, as Rust does.
    fn equals_constant(&mut self, constant: Expr, subject: Target, mode: Mode) -> Flow<()> {
        let subject = self.peel(subject);
        let is_slice = matches!(self.lowering.types.flavor(constant.ty), Flavor::Slice(_));
        match (constant.kind.clone(), subject) {
            (ExprKind::Load(table, _) | ExprKind::AddressOf(table), subject)
                if let Some(value) = self.table_value(&table) =>
            {
                self.equals_constant(value.clone(), subject, mode)
            }
            (ExprKind::Cast(pointer), subject) => self.equals_constant(*pointer, subject, mode),
            (ExprKind::Aggregate { mut parts, .. }, subject) if is_slice => {
                self.equals_constant(parts.swap_remove(0), subject, mode)
            }
            (ExprKind::Aggregate { parts, .. }, subject)
                if matches!(self.kind(constant.ty), TypeKind::Array(..)) =>
            {
                self.require_length(&subject, parts.len() as u64, false, mode)?;
                (0..).zip(parts).try_for_each(|(position, part)| {
                    let position = self.constant(Scalar::U64, position);
                    let (element, _) = self.element(subject.clone(), position)?;
                    self.equals_constant(part, Target::Sized(element), mode)
                })
            }
            (ExprKind::Aggregate { variant, parts }, Target::Sized(place)) => {
                let is_variant = self.is_variant(place.clone(), variant)?;
                self.require(is_variant, mode)?;
                (0..).zip(parts).try_for_each(|(number, part)| {
                    self.equals_constant(
                        part,
                        Target::Sized(self.field(place.clone(), variant, number)),
                        mode,
                    )
                })
            }
            (ExprKind::Constant(_), Target::Sized(place)) => {
                let value = self.load(place);
                let is_equal = self.binary(BinaryOp::Equal, value, constant);
                self.require(is_equal, mode)
            }
            _ => Err(internal("a constant pattern of another type")),
        }
    }
}
