//! The device's iterator adapters. `size_hint` is exact where there is a `len`, and otherwise says
//! nothing.

use gpuca_macros::{DeviceType, gpuca_fn};
use std::{marker::PhantomData, mem::replace};

/// The hint of an iterator with exactly that many items.
#[gpuca_fn]
pub fn exactly(length: usize) -> (usize, Option<usize>) {
    (length, Some(length))
}

#[derive(DeviceType)]
pub struct Rev<I> {
    pub(super) inner: I,
}

#[gpuca_fn]
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }
    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        self.inner.nth_back(skipped)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.next()
    }
    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        self.inner.nth(skipped)
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {}

#[derive(DeviceType)]
pub struct StepBy<I> {
    pub(super) inner: I,
    pub(super) gap: usize,
    /// How many items come before the next one: none at first.
    pub(super) pending: usize,
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.nth(replace(&mut self.pending, self.gap))
    }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.next_of_steps(&mut self.pending, self.gap)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(
            self.inner
                .size_hint()
                .0
                .saturating_sub(self.pending)
                .div_ceil(self.gap + 1),
        )
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let after_next = self.inner.len().checked_sub(self.pending + 1)?;
        self.inner.nth_back(after_next % (self.gap + 1))
    }
}

#[gpuca_fn]
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}

#[derive(DeviceType)]
pub struct Enumerate<I> {
    pub(super) inner: I,
    pub(super) index: usize,
}

#[gpuca_fn]
impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    fn next(&mut self) -> Option<(usize, I::Item)> {
        let item = self.inner.next()?;
        self.index += 1;
        Some((self.index - 1, item))
    }

    fn nth(&mut self, skipped: usize) -> Option<(usize, I::Item)> {
        let item = self.inner.nth(skipped)?;
        self.index += skipped + 1;
        Some((self.index - 1, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.inner.next_back()?;
        Some((self.index + self.inner.len(), item))
    }
}

#[gpuca_fn]
impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {}

#[derive(DeviceType)]
pub struct Take<I> {
    pub(super) inner: I,
    pub(super) count: usize,
}

#[gpuca_fn]
impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.count = self.count.checked_sub(1)?;
        self.inner.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.inner.size_hint().0.min(self.count))
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let beyond = self.inner.len().saturating_sub(self.count);
        self.count = self.count.checked_sub(1)?;
        self.inner.nth_back(beyond)
    }
}

#[gpuca_fn]
impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {}

#[derive(DeviceType)]
pub struct Skip<I> {
    pub(super) inner: I,
    pub(super) count: usize,
}

#[gpuca_fn]
impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.inner.nth(std::mem::take(&mut self.count))
    }
    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        self.inner
            .nth(std::mem::take(&mut self.count).saturating_add(skipped))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.inner.size_hint().0.saturating_sub(self.count))
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.inner.len() > self.count {
            self.inner.next_back()
        } else {
            None
        }
    }
}

#[gpuca_fn]
impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}

#[derive(DeviceType)]
pub struct Zip<A, B> {
    pub(super) left: A,
    pub(super) right: B,
}

#[gpuca_fn]
impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        Some((self.left.next()?, self.right.next()?))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.left.size_hint().0.min(self.right.size_hint().0))
    }
}

#[gpuca_fn]
impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator>
    DoubleEndedIterator for Zip<A, B>
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let (left, right) = (self.left.len(), self.right.len());
        self.left
            .nth_back(left.saturating_sub(right))
            .zip(self.right.nth_back(right.saturating_sub(left)))
    }
}

#[gpuca_fn]
impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

#[derive(DeviceType)]
pub struct Chain<A, B> {
    pub(super) first: Option<A>,
    pub(super) second: B,
}

#[gpuca_fn]
impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        if let Some(first) = &mut self.first
            && let item @ Some(_) = first.next()
        {
            return item;
        }
        self.first = None;
        self.second.next()
    }
}

#[gpuca_fn]
impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        self.second
            .next_back()
            .or_else(|| self.first.as_mut()?.next_back())
    }
}

#[derive(DeviceType)]
pub struct Map<I: Iterator, F: FnMut(I::Item) -> B, B> {
    pub(super) inner: I,
    pub(super) change: F,
    pub(super) item: PhantomData<B>,
}

#[gpuca_fn]
impl<I: Iterator, F: FnMut(I::Item) -> B, B> Iterator for Map<I, F, B> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        Some((self.change)(self.inner.next()?))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.inner.size_hint()
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator, F: FnMut(I::Item) -> B, B> DoubleEndedIterator for Map<I, F, B> {
    fn next_back(&mut self) -> Option<B> {
        Some((self.change)(self.inner.next_back()?))
    }
}

#[gpuca_fn]
impl<I: ExactSizeIterator, F: FnMut(I::Item) -> B, B> ExactSizeIterator for Map<I, F, B> {}

#[derive(DeviceType)]
pub struct Filter<I: Iterator, P: FnMut(&I::Item) -> bool> {
    pub(super) inner: I,
    pub(super) test: P,
}

#[gpuca_fn]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.inner.find(&mut self.test)
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator, P: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.rfind(&mut self.test)
    }
}

#[derive(DeviceType)]
pub struct FilterMap<I: Iterator, F: FnMut(I::Item) -> Option<B>, B> {
    pub(super) inner: I,
    pub(super) change: F,
    pub(super) item: PhantomData<B>,
}

#[gpuca_fn]
impl<I: Iterator, F: FnMut(I::Item) -> Option<B>, B> Iterator for FilterMap<I, F, B> {
    type Item = B;
    fn next(&mut self) -> Option<B> {
        self.inner.find_map(&mut self.change)
    }
}

#[gpuca_fn]
impl<I: DoubleEndedIterator, F: FnMut(I::Item) -> Option<B>, B> DoubleEndedIterator
    for FilterMap<I, F, B>
{
    fn next_back(&mut self) -> Option<B> {
        self.inner.by_ref().rev().find_map(&mut self.change)
    }
}

#[derive(DeviceType)]
pub struct TakeWhile<I: Iterator, P: FnMut(&I::Item) -> bool> {
    pub(super) inner: I,
    pub(super) test: P,
    pub(super) is_over: bool,
}

#[gpuca_fn]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = if self.is_over {
            None
        } else {
            self.inner.next()
        }?;
        self.is_over = !(self.test)(&item);
        (!self.is_over).then_some(item)
    }
}

#[derive(DeviceType)]
pub struct SkipWhile<I: Iterator, P: FnMut(&I::Item) -> bool> {
    pub(super) inner: I,
    pub(super) test: P,
    pub(super) is_over: bool,
}

#[gpuca_fn]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        loop {
            let item = self.inner.next()?;
            self.is_over = self.is_over || !(self.test)(&item);
            if self.is_over {
                return Some(item);
            }
        }
    }
}

#[derive(DeviceType)]
pub struct Flatten<I, J> {
    pub(super) outer: I,
    pub(super) current: Option<J>,
}

impl<I: Iterator, J: Iterator> Iterator for Flatten<I, J> {
    type Item = J::Item;

    fn next(&mut self) -> Option<J::Item> {
        intrinsic!()
    }
}

#[gpuca_fn(twin)]
impl<I: Iterator<Item: super::IntoIterator<Twin = J>>, J: Iterator> Iterator for Flatten<I, J> {
    fn next(&mut self) -> Option<J::Item> {
        loop {
            if let Some(current) = &mut self.current
                && let item @ Some(_) = current.next()
            {
                return item;
            }
            self.current = Some(self.outer.next()?.into_iter());
        }
    }
}

macro_rules! dereferencing {
    ($($name:ident $bound:ident |$item:ident| $value:expr;)*) => {$(
        #[derive(DeviceType)]
        pub struct $name<I> {
            pub(super) inner: I,
        }

        #[gpuca_fn]
        impl<'a, T: $bound + 'a, I: Iterator<Item = &'a T>> Iterator for $name<I> {
            type Item = T;
            fn next(&mut self) -> Option<T> { let $item = self.inner.next()?; Some($value) }
            fn nth(&mut self, skipped: usize) -> Option<T> { let $item = self.inner.nth(skipped)?; Some($value) }
            fn size_hint(&self) -> (usize, Option<usize>) { self.inner.size_hint() }
        }

        #[gpuca_fn]
        impl<'a, T: $bound + 'a, I: DoubleEndedIterator<Item = &'a T>> DoubleEndedIterator for $name<I> {
            fn next_back(&mut self) -> Option<T> { let $item = self.inner.next_back()?; Some($value) }
        }

        #[gpuca_fn]
        impl<'a, T: $bound + 'a, I: ExactSizeIterator<Item = &'a T>> ExactSizeIterator for $name<I> {}
    )*};
}

dereferencing! {
    Copied Copy |item| *item;
    Cloned Clone |item| Clone::clone(item);
}
