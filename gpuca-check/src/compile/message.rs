//! Failed checks and prints, with the values that their messages show.

use super::{Compiler, NOTHING, Value, statement::whole_local};
use crate::op::{MessageSink, OpKind};
use gpuca_ir::{
    Expr, ExprKind, LocationId, MessageKind, Place, PlaceKind, Report, TypeId, TypeKind,
};

impl<'a> Compiler<'a> {
    pub(super) fn emit_message(
        &mut self,
        sink: MessageSink,
        report: &'a Report,
        location: LocationId,
    ) {
        let first = self.allocate_bytes(8 * report.words.len() as u64, 8);
        for (word, slot) in report.words.iter().zip((first..).step_by(8)) {
            self.expr_into(word, slot);
        }
        let (start, stride) = self.indexed_slice(report).unzip();
        let kind = OpKind::Message {
            stride,
            sink,
            message: report.message,
            words: report.words.len() as u32,
            site: self.site(location),
        };
        self.emit(
            kind,
            0,
            &[Value::Transient(first), start.unwrap_or(NOTHING)],
        );
    }

    /// For a failed bounds check, the start and the stride of the slice or view that was indexed.
    fn indexed_slice(&mut self, report: &'a Report) -> Option<(Value, u32)> {
        if self.module[report.message].kind != MessageKind::BadIndex {
            return None;
        }
        let length = report.words.first()?;
        let copied = whole_local(length).and_then(|local| self.call().lengths.get(&local).copied());
        let (slice, element) = copied.or_else(|| self.length_of(length))?;
        let start = self.module[slice.ty].fields(0)[0].ty;
        let location = self.call().function.location;
        Some((self.load(slice, start, location, None), self.size(element)))
    }

    /// If the expression reads the length of a slice or a view: that place, and its element type.
    pub(super) fn length_of(&self, expr: &'a Expr) -> Option<(&'a Place, TypeId)> {
        let ExprKind::Load(
            Place {
                kind: PlaceKind::Field { base, field: 1, .. },
                ..
            },
            _,
        ) = &expr.kind
        else {
            return None;
        };
        let TypeKind::Struct(fields) = &self.module[base.ty].kind else {
            return None;
        };
        match self.module[fields[0].ty].kind {
            TypeKind::Pointer(element) if fields[0].offset == 0 => Some((base, element)),
            _ => None,
        }
    }
}
