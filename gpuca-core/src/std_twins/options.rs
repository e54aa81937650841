//! `Option`, `Result`, `?` and the methods of `bool`.

use super::{Conversion, From, iterators::sources::only};
use crate::describe::{Builtin, Fact, Knows, Typed};
use gpuca_macros::gpuca_fn;
use std::{marker::PhantomData, mem::replace, option};

/// What `?` takes in a function that returns `R`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot apply `?` to `{Self}` where it returns `{R}`"
)]
pub trait Try<R> {
    type Success;
    type Known: Knows;
}

/// Carries, as a fact, what `?` calls.
pub struct Attempt<T, R>(PhantomData<(T, R)>);

impl<T: Try<R>, R> Knows for Attempt<T, R> {
    const FACT: Fact = T::Known::FACT;
}

impl<T, U> Try<Option<U>> for Option<T> {
    type Success = T;
    type Known = Builtin;
}

impl<T, U, E: Typed, F: From<E>> Try<Result<U, F>> for Result<T, E> {
    type Success = T;
    type Known = Conversion<E, F>;
}

#[gpuca_fn(extend = BoolMethods)]
impl bool {
    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }
}

#[gpuca_fn(extend = OptionMethods)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }
    fn is_none(&self) -> bool {
        matches!(self, None)
    }
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }
    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self {
            Some(value)
        } else {
            None
        }
    }
    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn iter(&self) -> option::Iter<'_, T> {
        only(self.as_ref())
    }

    fn unwrap(self) -> T {
        if let Some(value) = self {
            value
        } else {
            panic!("called `Option::unwrap()` on a `None` value")
        }
    }
    fn expect(self, message: &str) -> T {
        if let Some(value) = self {
            value
        } else {
            panic!("{message}")
        }
    }
    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self {
            value
        } else {
            default
        }
    }
    fn unwrap_or_else<F: FnOnce() -> T>(self, make: F) -> T {
        if let Some(value) = self {
            value
        } else {
            make()
        }
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        if let Some(value) = self {
            value
        } else {
            Default::default()
        }
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Option<U> {
        if let Some(value) = self {
            Some(change(value))
        } else {
            None
        }
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        if let Some(value) = self {
            change(value)
        } else {
            default
        }
    }
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, make: D, change: F) -> U {
        if let Some(value) = self {
            change(value)
        } else {
            make()
        }
    }
    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self {
            Ok(value)
        } else {
            Err(error)
        }
    }
    fn ok_or_else<E, F: FnOnce() -> E>(self, make: F) -> Result<T, E> {
        if let Some(value) = self {
            Ok(value)
        } else {
            Err(make())
        }
    }
    fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        next(self?)
    }
    fn filter<P: FnOnce(&T) -> bool>(self, test: P) -> Option<T> {
        if let Some(value) = &self
            && test(value)
        {
            self
        } else {
            None
        }
    }
    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }
    fn or_else<F: FnOnce() -> Option<T>>(self, make: F) -> Option<T> {
        if self.is_some() { self } else { make() }
    }
    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() && other.is_some() {
            None
        } else {
            self.or(other)
        }
    }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn take(&mut self) -> Option<T> {
        replace(self, None)
    }
    fn replace(&mut self, value: T) -> Option<T> {
        replace(self, Some(value))
    }

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        if self.is_none() {
            *self = Some(make());
        }
        self.as_mut().unwrap()
    }
}

#[gpuca_fn(extend = OptionOfRefMethods)]
impl<T> Option<&T> {
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        Some(*self?)
    }
    fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        Some(Clone::clone(self?))
    }
}

#[gpuca_fn(extend = OptionOfMutMethods)]
impl<T> Option<&mut T> {
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        Some(*self?)
    }
}

#[gpuca_fn(extend = OptionOfOptionMethods)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[gpuca_fn(extend = ResultMethods)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }
    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }
    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.ok().is_some_and(test)
    }
    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().is_some_and(test)
    }
    fn ok(self) -> Option<T> {
        if let Ok(value) = self {
            Some(value)
        } else {
            None
        }
    }
    fn err(self) -> Option<E> {
        if let Err(error) = self {
            Some(error)
        } else {
            None
        }
    }
    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }
    fn expect(self, message: &str) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{message}: {error:?}"),
        }
    }
    fn unwrap_err(self) -> E {
        self.expect_err("called `Result::unwrap_err()` on an `Ok` value")
    }
    fn expect_err(self, message: &str) -> E {
        match self {
            Ok(value) => panic!("{message}: {value:?}"),
            Err(error) => error,
        }
    }
    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, recover: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => recover(error),
        }
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(change(value)),
            Err(error) => Err(error),
        }
    }
    fn map_err<G, F: FnOnce(E) -> G>(self, change: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(change(error)),
        }
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        self.ok().map_or(default, change)
    }
    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, recover: D, change: F) -> U {
        self.map(change).unwrap_or_else(recover)
    }
    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        match self {
            Ok(_) => other,
            Err(error) => Err(error),
        }
    }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, next: F) -> Result<U, E> {
        match self {
            Ok(value) => next(value),
            Err(error) => Err(error),
        }
    }
    fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(_) => other,
        }
    }
    fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, recover: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => recover(error),
        }
    }
}
