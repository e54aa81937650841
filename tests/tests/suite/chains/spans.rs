//! The `tracing` spans.

use super::kernels::mix_in;
use gpuca::{Result, prelude::*};
use std::{
    fmt::Debug,
    sync::{Arc, Mutex},
};
use tracing::{Event, Metadata, Subscriber, field::Field, span};

/// Writes down each span with its fields.
#[derive(Clone, Default)]
struct Notebook(Arc<Mutex<Vec<String>>>);

impl Subscriber for Notebook {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &span::Attributes<'_>) -> span::Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |field: &Field, value: &dyn Debug| text += &format!(" {field}={value:?}"));
        self.0.lock().unwrap().push(text);
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn steps_launches_copies_and_compilations_are_spans() -> Result<()> {
    let (rt, notebook) = (Runtime::new(Backend::Cpu)?, Notebook::default());
    // With a single subscriber, `tracing` lets other tests' threads switch spans off for good.
    let _second = tracing::Dispatch::new(Notebook::default());
    tracing::subscriber::with_default(notebook.clone(), || {
        let (mut buffer, mut copy) = (rt.upload(&[1, 2])?, rt.uninitialized(2)?);
        rt.step("mixing", || mix_in(&rt, 1, &mut buffer))?;
        rt.copy(&buffer, &mut copy)?;
        copy.to_vec()
    })?;
    let expected = [
        "upload bytes=8",
        "step name=\"mixing\"",
        "launch kernel=Mix::constant",
        "compile kernel=Mix::constant",
        "copy bytes=8",
        "download bytes=8",
    ];
    assert_eq!(*notebook.0.lock().unwrap(), expected);
    Ok(())
}
