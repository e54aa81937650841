//! The device's iterator adapters that keep a state of the author's, or look ahead.

use super::adapters::exactly;
use gpuca_macros::{DeviceType, gpuca_fn};
use std::marker::PhantomData;

#[derive(DeviceType)]
pub struct Scan<I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>, B> {
    pub(super) inner: I,
    pub(super) state: S,
    pub(super) step: F,
    pub(super) item: PhantomData<B>,
}

#[gpuca_fn]
impl<I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>, B> Iterator for Scan<I, S, F, B> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        let item = self.inner.next()?;
        (self.step)(&mut self.state, item)
    }
}

#[derive(DeviceType)]
pub struct MapWhile<I: Iterator, F: FnMut(I::Item) -> Option<B>, B> {
    pub(super) inner: I,
    pub(super) change: F,
    pub(super) item: PhantomData<B>,
}

#[gpuca_fn]
impl<I: Iterator, F: FnMut(I::Item) -> Option<B>, B> Iterator for MapWhile<I, F, B> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        (self.change)(self.inner.next()?)
    }
}

#[derive(DeviceType)]
pub struct Inspect<I: Iterator, F: FnMut(&I::Item)> {
    pub(super) inner: I,
    pub(super) visit: F,
}

#[gpuca_fn]
impl<I: Iterator, F: FnMut(&I::Item)> Iterator for Inspect<I, F> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        let item = self.inner.next()?;
        (self.visit)(&item);
        Some(item)
    }
}

#[derive(DeviceType)]
pub struct Peekable<I, T> {
    pub(super) inner: I,
    /// What `next` gave, if it has been called ahead.
    pub(super) peeked: Option<Option<T>>,
}

#[gpuca_fn]
impl<I: Iterator<Item = T>, T> Peekable<I, T> {
    pub fn peek_mut(&mut self) -> Option<&mut T> {
        self.peeked = Some(self.next());
        self.peeked.as_mut()?.as_mut()
    }

    pub fn peek(&mut self) -> Option<&T> {
        Some(&*self.peek_mut()?)
    }

    pub fn next_if(&mut self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        if test(self.peek()?) {
            self.next()
        } else {
            None
        }
    }
}

#[gpuca_fn]
impl<I: Iterator<Item = T>, T> Iterator for Peekable<I, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        match std::mem::take(&mut self.peeked) {
            Some(item) => item,
            None => self.inner.next(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ahead = matches!(self.peeked, Some(Some(_)));
        exactly(self.inner.size_hint().0.saturating_add(usize::from(ahead)))
    }
}

#[gpuca_fn]
impl<I: ExactSizeIterator<Item = T>, T> ExactSizeIterator for Peekable<I, T> {}
