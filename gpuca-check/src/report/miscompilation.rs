//! Reports a difference from rustc's build.

use super::{Reporter, help, source, value};
use crate::{tolerance::Mismatch, violation::Violation};
use gpuca_runtime::{Action, Error, Fault, Finding, FindingKind, backend::ThreadPosition};

fn finding(message: String, action: Option<Action>) -> Finding {
    let actions = action.into_iter().collect();
    Finding::new(
        FindingKind::Miscompilation,
        message,
        actions,
        help::MISCOMPILATION,
    )
}

impl Reporter<'_> {
    /// `None` if there are none.
    pub fn wrong_values(&self, mismatches: &[Mismatch]) -> Option<Error> {
        let findings = mismatches.iter().map(|mismatch| {
            let name = self.mismatch_name(mismatch);
            let [own, right] = mismatch.values.map(|bits| value(mismatch.scalar, bits));
            let message =
                format!("`{name}` is {own} in gpuca's translation, but {right} in rustc's build");
            let what = format!("writes {own}");
            let action = mismatch.writers[0].map(|writer| self.action(writer, &what));
            let mut finding = finding(message, action);
            finding.memory = Some(name);
            finding.count = mismatch.elements as u64;
            finding
        });
        (!mismatches.is_empty()).then(|| self.report(findings.collect()))
    }

    /// `None` if the run has not panicked.
    pub fn wrong_panic(&self) -> Option<Error> {
        let Violation::Panic { actor, message, .. } = self.run.violations.iter().next()? else {
            return None;
        };
        let text = self.text(message);
        let message = format!("gpuca's translation panics, but rustc's build does not: {text}");
        let action = self.action(*actor, "panics");
        Some(self.report(vec![finding(message, Some(action))]))
    }

    pub fn missed_panic(&self, fault: &Fault) -> Error {
        let text = &fault.message;
        let message = format!("rustc's build panics, but gpuca's translation does not: {text}");
        let position = ThreadPosition {
            run: fault.run,
            block: fault.block,
            thread: fault.thread,
        };
        let mut action = Action::new("panics".to_owned(), (&fault.file, fault.line), position);
        action.source = source::line(&fault.file, fault.line);
        self.report(vec![finding(message, Some(action))])
    }
}
