//! Loads and stores through pointers.

use super::{Run, Stopped, monitor::GROWTH_BETWEEN_COUNTS, thread::Thread};
use crate::{
    bytecode::Space,
    frame::{self, Stored},
    memory::{Overlay, bits},
    op::{Access, Op, SiteId},
    pointer::Pointer,
    race::Kind,
    violation::{Actor, Problem, Span, Violation},
};

/// An access that is within its region.
#[derive(Clone, Copy)]
pub struct Target {
    pub span: Span,
    pub space: Space,
    pub offset: usize,
}

/// The overlay of `space`, if that is writable memory outside the frame.
macro_rules! overlay {
    ($run:expr, $space:expr) => {
        match $space {
            Space::Shared => Some(&mut $run.shared),
            Space::Buffer(index) => $run.buffers[index].as_mut(),
            Space::Frame | Space::Tables => None,
        }
    };
}
pub(super) use overlay;

impl<'a> Run<'a, '_> {
    #[inline(always)]
    pub(super) fn load(
        &mut self,
        thread: &mut Thread,
        op: &Op,
        access: Access,
    ) -> Result<(), Stopped> {
        let target = self.target(thread, op, access, Kind::Read)?;
        let (output, size) = (op.output as usize, access.size as usize);
        if target.space == Space::Frame {
            thread
                .frame
                .copy_within(target.offset..target.offset + size, output);
            thread.unwritten.copy(target.offset, output, size);
            return Ok(());
        }
        let value = &mut thread.frame[output..output + size];
        if !self.transfer(target, value, Kind::Read, thread.index, access.site) {
            self.load_unwritten(thread, output, target, access);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        thread: &mut Thread,
        op: &Op,
        access: Access,
    ) -> Result<(), Stopped> {
        let target = self.target(thread, op, access, Kind::Write)?;
        let source = op.inputs[1] as usize..(op.inputs[1] + access.size) as usize;
        if target.space == Space::Frame {
            thread.frame.copy_within(source.clone(), target.offset);
            thread
                .unwritten
                .copy(source.start, target.offset, source.len());
            return Ok(());
        }
        let value = &mut thread.frame[source.clone()];
        self.transfer(target, value, Kind::Write, thread.index, access.site);
        self.changes += 1;
        if !thread.unwritten.is_empty() {
            self.store_unwritten(thread, source, target);
        }
        Ok(())
    }

    /// Follows the pointer that is an operation's first input.
    #[inline(always)]
    pub(super) fn target(
        &mut self,
        thread: &Thread,
        op: &Op,
        access: Access,
        kind: Kind,
    ) -> Result<Target, Stopped> {
        let pointer = Pointer(u64::read(&thread.frame, op.inputs[0]));
        let span = Span {
            pointer: pointer.moved(access.displacement.into()),
            size: access.size.into(),
        };
        let offset = span.pointer.offset();
        let problem = match self.regions.get(span.pointer.region()) {
            _ if self.monitor.is_refused => return Err(Stopped),
            None => Problem::Dangling,
            Some(region)
                if offset < region.bytes.start as i64
                    || offset + span.size as i64 > region.bytes.end as i64 =>
            {
                Problem::OutOfBounds
            }
            Some(_) if offset as u32 & (access.align - 1) != 0 => Problem::Misaligned(access.align),
            Some(region) => {
                let space = region.space;
                if !kind.writes() || space == Space::Frame || overlay!(self, space).is_some() {
                    return Ok(Target {
                        span,
                        space,
                        offset: offset as usize,
                    });
                }
                Problem::ReadOnly
            }
        };
        Err(self.stop(Violation::BadAccess {
            span,
            actor: (kind, self.actor(thread.index, access.site)),
            problem,
        }))
    }

    /// Writes `value` for a plain write and reads it otherwise, outside the frame. Reports the
    /// races, and tells whether all that was read had been written.
    #[inline(always)]
    pub(super) fn transfer(
        &mut self,
        target: Target,
        value: &mut [u8],
        kind: Kind,
        thread: usize,
        site: SiteId,
    ) -> bool {
        let range = target.offset..target.offset + value.len();
        let Some(overlay): Option<&mut Overlay<'a>> = overlay!(self, target.space) else {
            let Space::Buffer(index) = target.space else {
                frame::copy(value, &self.bytecode.tables[range]);
                return true;
            };
            // Nothing writes it during the launch, so it has no races.
            let view = &self.job.buffers[index].view;
            frame::copy(
                value,
                &view.bytes[range.start - view.start..range.end - view.start],
            );
            return bits::all(view.written, range);
        };
        let access = (kind, self.order.stamp(thread, site));
        let was_written =
            overlay.access(range.start, value, access, &self.order, &mut self.conflicts);
        if overlay.history.growth >= GROWTH_BETWEEN_COUNTS {
            self.count_memory();
        }
        if !self.conflicts.is_empty() {
            self.report_races(target, (kind, self.actor(thread, site)));
        }
        was_written
    }

    #[cold]
    fn report_races(&mut self, target: Target, later: (Kind, Actor)) {
        for conflict in std::mem::take(&mut self.conflicts) {
            let skipped = (conflict.offset - target.offset) as u64;
            self.report(Violation::Race {
                span: Span {
                    pointer: target.span.pointer.moved(skipped),
                    size: target.span.size,
                },
                earlier: (conflict.kind, conflict.stamp.into()),
                later,
            });
        }
    }
}
