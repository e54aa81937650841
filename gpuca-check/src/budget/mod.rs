//! Keeps the runs of a launch within the machine's memory.
//!
//! An allocation that fails aborts the process, and one that the system cannot back kills it. So
//! the runs count what they hold, and the launch is refused before either can happen.

mod system;

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

/// A launch that needs less does not ask the system what is free.
const NEGLIGIBLE_BYTES: usize = 8 << 20;

/// With more, the access history's 32-bit links could overflow.
const MAX_BYTES: u64 = 128 << 30;

#[derive(Default)]
pub struct Budget {
    held: Cell<usize>,
    limit: OnceCell<usize>,
    refusal: OnceCell<String>,
}

impl Budget {
    fn limit(&self) -> usize {
        *self.limit.get_or_init(|| {
            // The rest is for what is not counted, such as the allocator's own waste.
            let usable = system::free_bytes(MAX_BYTES) / 8 * 7;
            usize::try_from(usable).unwrap_or(usize::MAX)
        })
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        let needed = self.held.get().saturating_add(bytes);
        needed <= NEGLIGIBLE_BYTES || needed <= self.limit()
    }

    /// Whether the launch may go on. It is refused if it has no room for so much more.
    pub fn admits(&self, bytes: usize) -> bool {
        if !self.has_room_for(bytes) {
            let needed = self.held.get().saturating_add(bytes);
            self.refuse(format!(
                "the checker would need {} MiB of memory or more to follow it, and has {} MiB",
                needed.div_ceil(1 << 20),
                self.limit() >> 20
            ));
        }
        self.refusal().is_none()
    }

    /// Only the first reason is kept.
    pub fn refuse(&self, reason: String) {
        self.refusal
            .get_or_init(|| format!("{reason}; check it on a smaller input"));
    }

    pub fn refusal(&self) -> Option<&str> {
        self.refusal.get().map(String::as_str)
    }
}

/// The memory that one run holds, until its outcome is dropped.
pub struct Reservation {
    budget: Rc<Budget>,
    bytes: usize,
}

impl Reservation {
    pub fn new(budget: &Rc<Budget>) -> Self {
        Self {
            budget: budget.clone(),
            bytes: 0,
        }
    }

    pub fn set(&mut self, bytes: usize) {
        let before = std::mem::replace(&mut self.bytes, bytes);
        self.budget.held.update(|held| held - before + bytes);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// Whether the allocator would give so many bytes now.
pub fn can_allocate(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let outcome = probe.try_reserve_exact(bytes);
    // An allocation that nothing uses may be optimised away.
    std::hint::black_box(&mut probe);
    outcome.is_ok()
}
