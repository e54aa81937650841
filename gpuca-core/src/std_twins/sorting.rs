//! Sorting and searching slices.

use super::{Integer, raw::SliceIndex};
use crate::intrinsics::{check_short_sort, duplicate, has_effects};
use gpuca_macros::gpuca_fn;
use std::cmp::Ordering;

/// Up to this length std sorts by insertion, as its twin does.
pub const SHORT_SORT: usize = 20;

/// By insertion, for the few elements that one thread holds. std sorts more than `SHORT_SORT` in another
/// way, which gives the same only if the order is total and comparing has no effects.
#[gpuca_fn(twin)]
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], is_total: bool, mut is_less: F) {
    if on_host!(size_of::<T>() == 0) {
        return;
    }
    if has_effects(|| {
        is_less(&slice[0], &slice[0]);
    }) {
        check_short_sort(slice.len());
    }
    for unsorted in 1..slice.len() {
        let (element, mut hole) = (duplicate(&slice[unsorted]), unsorted);
        while hole > 0 && is_less(&element, &slice[hole - 1]) {
            slice[hole] = duplicate(&slice[hole - 1]);
            hole -= 1;
        }
        slice[hole] = element;
    }
    if !is_total && slice.len() > SHORT_SORT {
        assert!(
            is_totally_ordered(slice, is_less),
            "a kernel sorts at most 20 elements by an order that is not total: compare floats by `total_cmp`"
        );
    }
}

/// Whether the slice falls into runs of equal elements, each less than all of the later runs.
#[gpuca_fn(twin)]
fn is_totally_ordered<T, F: FnMut(&T, &T) -> bool>(slice: &[T], mut is_less: F) -> bool {
    let mut is_less_at = |left: usize, right: usize| is_less(left.pick(slice), right.pick(slice));
    let mut run_end = 0_usize;
    for earlier in 0..slice.len() {
        if run_end == earlier {
            run_end += 1;
            while run_end < slice.len() && !is_less_at(earlier, run_end) {
                run_end += 1;
            }
        }
        for later in earlier + 1..slice.len() {
            if is_less_at(later, earlier) || is_less_at(earlier, later) != (later >= run_end) {
                return false;
            }
        }
    }
    true
}

#[gpuca_fn(extend = SortMethods)]
impl<T> [T] {
    /// It compares the same elements as std, which decides the result if the slice is unsorted or
    /// has equal elements.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(
        &'a self,
        mut compare: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        let (mut low, mut count) = (0_usize, self.len());
        while count > 1 {
            let middle = low + count / 2;
            if compare(middle.pick(self)).is_le() {
                low = middle;
            }
            count -= count / 2;
        }
        match compare(low.pick(self)) {
            Ordering::Equal => Ok(low),
            order => Err(low + order.is_lt() as usize),
        }
    }

    fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| Ord::cmp(element, value))
    }

    fn binary_search_by_key<'a, K: Ord, F: FnMut(&'a T) -> K>(
        &'a self,
        wanted: &K,
        mut key: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|element| Ord::cmp(&key(element), wanted))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut test: P) -> usize {
        let side = |element: &T| {
            if test(element) {
                Ordering::Less
            } else {
                Ordering::Greater
            }
        };
        let (Ok(point) | Err(point)) = self.binary_search_by(side);
        point
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        insertion_sort(self, on_host!(T::IS_BUILTIN), |left, right| *left < *right)
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, false, |left, right| compare(left, right).is_lt())
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, on_host!(K::IS_BUILTIN), |left, right| {
            key(left) < key(right)
        })
    }

    /// Only for integers: the host's order of other equal elements could not be matched.
    fn sort_unstable(&mut self)
    where
        T: Integer,
    {
        self.sort()
    }
}
