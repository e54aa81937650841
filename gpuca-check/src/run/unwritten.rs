//! Reads of uninitialised memory.
//!
//! Padding never counts. A wholly unwritten value is reported where it is read. A partly written
//! one may be copied: its unwritten bytes are tracked through the frame, stay unwritten wherever
//! they are stored, and are reported on any other use.

use super::{
    Run,
    access::{Target, overlay},
    thread::Thread,
};
use crate::{
    bytecode::Space,
    layout,
    memory::bits,
    op::{Access, Op, OpKind, Rendezvous, SiteId},
    steps,
    violation::{Span, Violation},
};
use std::{collections::BTreeMap, ops::Range};

/// The bytes of a frame that are copies of unwritten memory, with where they were read.
#[derive(Default)]
pub struct UnwrittenParts(BTreeMap<usize, (Span, SiteId)>);

impl UnwrittenParts {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn clear(&mut self, bytes: Range<usize>) {
        self.0.extract_if(bytes, |_, _| true).for_each(drop);
    }

    #[inline(always)]
    pub fn copy(&mut self, from: usize, to: usize, size: usize) {
        if !self.is_empty() {
            self.copy_some(from, to, size);
        }
    }

    #[cold]
    fn copy_some(&mut self, from: usize, to: usize, size: usize) {
        let copied = self.0.range(from..from + size);
        let copied: Vec<_> = copied
            .map(|(byte, origin)| (byte - from + to, *origin))
            .collect();
        self.clear(to..to + size);
        self.0.extend(copied);
    }
}

impl Run<'_, '_> {
    fn is_written(&mut self, space: Space, bytes: Range<usize>) -> bool {
        match (overlay!(self, space), space) {
            (Some(memory), _) => bytes.into_iter().all(|byte| memory.byte(byte).is_some()),
            (None, Space::Buffer(index)) => bits::all(self.job.buffers[index].view.written, bytes),
            (None, _) => true,
        }
    }

    /// Deals with a load into `output` of which some byte was unwritten.
    #[cold]
    pub(super) fn load_unwritten(
        &mut self,
        thread: &mut Thread,
        output: usize,
        target: Target,
        access: Access,
    ) {
        let scalars = layout::scalars(self.job.module(), access.ty);
        let mut unwritten = scalars.clone();
        unwritten.retain(|&(offset, scalar)| {
            let start = target.offset + offset;
            !self.is_written(target.space, start..start + scalar.size() as usize)
        });
        if unwritten.len() == scalars.len() {
            return self.report(Violation::Unwritten {
                span: target.span,
                reader: self.actor(thread.index, access.site),
                is_part: false,
            });
        }
        for (offset, scalar) in unwritten {
            let span = Span {
                pointer: target.span.pointer.moved(offset as u64),
                size: scalar.size(),
            };
            let bytes = (output + offset..).take(scalar.size() as usize);
            thread
                .unwritten
                .0
                .extend(bytes.map(|byte| (byte, (span, access.site))));
        }
    }

    #[cold]
    pub(super) fn store_unwritten(
        &mut self,
        thread: &Thread,
        source: Range<usize>,
        target: Target,
    ) {
        if let Some(memory) = overlay!(self, target.space) {
            for (&byte, _) in thread.unwritten.0.range(source.clone()) {
                let offset = target.offset + byte - source.start;
                memory.overwrite(offset, &[thread.frame[byte]], false);
                self.events.stored_unwritten = true;
            }
        }
    }
}

impl Thread {
    /// As [`steps::run`], but tracks unwritten bytes through each operation.
    #[cold]
    pub(super) fn run_with_unwritten_parts(&mut self, run: &mut Run<'_, '_>) -> usize {
        let mut position = self.position;
        loop {
            self.follow(&run.bytecode.ops[position], run);
            match steps::run_one(&run.bytecode.steps[position], &mut self.frame, position) {
                Some(next) => position = next,
                None => return position,
            }
        }
    }

    fn follow(&mut self, op: &Op, run: &mut Run<'_, '_>) {
        let (output, size) = (op.output as usize, op.kind.output_size() as usize);
        let used = match op.kind {
            OpKind::Copy { .. } => return self.unwritten.copy(op.inputs[0] as usize, output, size),
            // A store only copies its value. A shuffle does too, but the tracking does not cross
            // lanes.
            OpKind::Store(_) => &op.inputs[..1],
            OpKind::Rendezvous(
                Rendezvous {
                    operation: gpuca_ir::SyncOp::Shuffle,
                    ..
                },
                _,
            ) => {
                let value = op.inputs[0] as usize..op.inputs[0] as usize + size;
                run.events.shuffled_unwritten |= self.unwritten.0.range(value).next().is_some();
                &op.inputs[1..]
            }
            _ => &op.inputs[..],
        };
        for &input in used {
            if let Some(&(span, site)) = self.unwritten.0.get(&(input as usize)) {
                run.report(Violation::Unwritten {
                    span,
                    reader: run.actor(self.index, site),
                    is_part: true,
                });
            }
        }
        self.unwritten.clear(output..output + size);
    }
}
