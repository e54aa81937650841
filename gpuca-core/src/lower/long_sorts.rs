//! Refuses a sort whose comparison has effects if the slice is so long that std would not sort by
//! insertion, since the device would then compare other pairs than the host.
//!
//! The twin checks the slice's length when it runs. Where that length is a constant, this makes
//! the fault an error of the lowering, which every back end reports.

use super::{Flow, builder::Builder};
use crate::std_twins::SHORT_SORT;
use gpuca_ir::{
    BinaryOp, Expr, ExprKind, FunctionId, LocalId, Location, MessageKind, Module, PlaceKind,
    Scalar, StmtKind, walk,
};

const TOO_LONG: &str = "a kernel sorts at most 20 elements by a comparison that has effects, not {}: \
    move the effects out of the comparison";

impl Builder<'_> {
    pub fn check_short_sort(&mut self, length: Expr) -> Flow<Expr> {
        let (length, limit) = (
            self.reusable(length),
            self.constant(Scalar::U64, SHORT_SORT as u64),
        );
        let is_short = self.binary(BinaryOp::LessEqual, length.clone(), limit);
        self.check(is_short, (MessageKind::LongSort, TOO_LONG), [length], false)?;
        Ok(self.unit())
    }
}

pub fn refuse_long_sorts(module: &Module) -> Result<(), String> {
    let mut refusal = None;
    for function in &module.functions {
        walk::statements(&function.body, &mut |statement| {
            if let StmtKind::Call {
                function,
                arguments,
                ..
            } = &statement.kind
                && let Some(length) = arguments.first().and_then(constant_length)
                && length > SHORT_SORT as u64
                && sorts_short_slices(module, *function)
            {
                refusal.get_or_insert((module[statement.location], length));
            }
        });
    }
    refusal.map_or(Ok(()), |(Location { file, line }, length)| {
        let reason = TOO_LONG.replace("{}", &length.to_string());
        Err(format!("{file}:{line}: {reason}"))
    })
}

fn constant_length(slice: &Expr) -> Option<u64> {
    match &slice.kind {
        ExprKind::Aggregate { parts, .. }
            if let [_, length] = &parts[..]
                && let ExprKind::Constant(length) = length.kind =>
        {
            Some(length)
        }
        _ => None,
    }
}

/// Whether it is a twin that has the check, or hands its first argument to one that has.
fn sorts_short_slices(module: &Module, function: FunctionId) -> bool {
    let is_first_parameter = |value: &Expr| matches!(&value.kind, ExprKind::Load(place, _) if place.kind == PlaceKind::Local(LocalId(0)));
    module[function].tracks_caller
        && module[function]
            .body
            .iter()
            .any(|statement| match &statement.kind {
                StmtKind::Check { report, .. } => {
                    module[report.message].kind == MessageKind::LongSort
                }
                StmtKind::Call {
                    function,
                    arguments,
                    ..
                } => {
                    arguments.first().is_some_and(is_first_parameter)
                        && sorts_short_slices(module, *function)
                }
                _ => false,
            })
}
