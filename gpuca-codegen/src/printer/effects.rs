//! Calls, faults, prints, and operations that involve other threads.

use gpuca_ir::{Expr, ExprKind, FunctionId, Report, Scalar, SyncOp};

use super::{Code, Helper, expr::Expressions};

pub struct Effects<'a> {
    pub expressions: Expressions<'a>,
    /// The expression for the `LocationId` at which to report a fault.
    pub location: String,
}

impl Effects<'_> {
    /// `result` is the destination of a result that is [large](crate::analysis::inlining::is_large).
    pub fn call(&self, function: FunctionId, result: Option<Code>, arguments: &[Expr]) -> Code {
        let unit = self.expressions.unit;
        let arguments = (arguments.iter())
            .filter(|argument| !unit.is_empty(argument.ty))
            .map(|argument| self.expressions.value(argument));
        unit.call(
            function,
            result.into_iter().chain(arguments).collect(),
            &self.location,
        )
    }

    pub fn check(&self, condition: &Expr, report: &Report) -> String {
        let fault = self.report(Helper::Fault, report, &self.location);
        match condition.kind {
            ExprKind::Constant(0) => fault,
            _ => format!("if ({}) {fault}", self.expressions.negated(condition)),
        }
    }

    pub fn print(&self, report: &Report, stderr: bool) -> String {
        self.report(Helper::Print, report, &stderr.to_string())
    }

    fn report(&self, helper: Helper, report: &Report, detail: &str) -> String {
        let unit = self.expressions.unit;
        let message = Code::tight(report.message.0.to_string());
        // The helper widens an integer of 32 bits itself.
        let words = report.words.iter().map(|word| match &word.kind {
            ExprKind::Cast(narrow)
                if matches!(helper, Helper::Fault)
                    && matches!(
                        unit.module[narrow.ty].scalar(),
                        Some(Scalar::I32 | Scalar::U32)
                    ) =>
            {
                self.expressions.value(narrow)
            }
            _ => self.expressions.value(word),
        });
        let arguments = [unit.launch(), message, Code::tight(detail)].into_iter();
        let call = unit
            .dialect
            .helper(helper, arguments.chain(words).collect());
        // The quotes keep a last backslash from continuing the comment.
        format!("{call}; // {:?}", unit.module[report.message].template())
    }

    /// `target` is what takes the result, as in `u32 x = `.
    pub fn sync(&self, target: &str, operation: SyncOp, operands: &[Expr]) -> Vec<String> {
        let unit = self.expressions.unit;
        let accessed = operands
            .first()
            .filter(|_| operation.info().accesses_memory);
        let scalar =
            accessed.and_then(|pointer| unit.module[unit.module.peeled(pointer.ty)].scalar());
        let operands = operands
            .iter()
            .map(|operand| self.expressions.value(operand));
        unit.dialect
            .sync(operation, scalar, target, operands.collect())
    }
}
