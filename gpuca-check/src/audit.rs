//! Shows that barriers are needed, by running launches again without each.

use crate::{
    executable::Executable,
    job::Job,
    run::{Outcome, run},
};
use gpuca_ir::Location;
use std::{cell::RefCell, collections::BTreeMap};

/// For the line of each barrier that a thread has passed, whether the checker has found a violation
/// in a launch without it.
pub type BarrierAudit = BTreeMap<Location, bool>;

thread_local!(static AUDIT: RefCell<Option<BarrierAudit>> = const { RefCell::new(None) });

/// Audits the launches that `work` makes on the `check` back end from this thread. Their results
/// do not change.
pub fn audit_barriers(work: impl FnOnce()) -> BarrierAudit {
    AUDIT.set(Some(BarrierAudit::new()));
    work();
    AUDIT.take().unwrap_or_default()
}

/// Repeats a clean run without each barrier that is not yet known to be needed.
pub(super) fn drop_each_barrier<'a>(job: &Job<'a>, executable: &Executable, clean: &Outcome<'a>) {
    AUDIT.with_borrow_mut(|audit| {
        let Some(audit) = audit else { return };
        for &barrier in &clean.barriers {
            let is_needed = audit.entry(barrier).or_default();
            if !*is_needed {
                let mut plan = clean.variation();
                plan.dropped_barrier = Some(barrier);
                *is_needed = !run(job, executable, plan).violations.is_empty();
            }
        }
    });
}
