//! Calls, faults, prints, and operations that involve other threads.

use gpuca_ir::{
    AtomicOp, Expr, ExprKind, FunctionId, MAX_FAULT_WORDS, MemoryOrdering, Report, Scalar, SyncOp,
};

use super::{code::Code, expr::Expressions, prelude::Part};

pub struct Effects<'a> {
    pub expressions: Expressions<'a>,
    /// The C++ for the number of the location at which to report a fault.
    pub location: String,
}

impl Effects<'_> {
    /// `result` is the place for one that is [large](super::in_place::is_large).
    pub fn call(&self, function: FunctionId, result: Option<Code>, arguments: &[Expr]) -> Code {
        let unit = self.expressions.unit;
        let needs = unit.needs[function.0 as usize];
        let arguments = (arguments.iter())
            .filter(|argument| !unit.is_empty(argument.ty))
            .map(|argument| self.expressions.value(argument))
            .chain(needs.launch.then(launch))
            .chain(needs.caller.then(|| Code::tight(&self.location)));
        Code::call(
            &unit.functions[function.0 as usize],
            result.into_iter().chain(arguments),
        )
    }

    pub fn check(&self, condition: &Expr, report: &Report) -> String {
        self.expressions.unit.include(Part::Fault);
        let words = &report.words[..report.words.len().min(MAX_FAULT_WORDS)];
        let fault = self.report("gpuca::fault", report, &self.location, words);
        match condition.kind {
            ExprKind::Constant(0) => fault,
            _ => format!("if ({}) {fault}", self.expressions.negated(condition)),
        }
    }

    pub fn print(&self, report: &Report, stderr: bool) -> String {
        self.expressions.unit.include(Part::Print);
        self.report("gpuca::print", report, &stderr.to_string(), &report.words)
    }

    fn report(&self, function: &str, report: &Report, detail: &str, words: &[Expr]) -> String {
        let unit = self.expressions.unit;
        unit.include(Part::Mailbox);
        let message = Code::tight(report.message.0.to_string());
        let words = words.iter().map(|word| self.expressions.value(word));
        let arguments = [launch(), message, Code::tight(detail)].into_iter();
        let call = Code::call(function, arguments.chain(words));
        // The quotes keep a last backslash from continuing the comment.
        format!("{call}; // {:?}", unit.module[report.message].template())
    }

    /// `target` is what takes the result, as in `u32 x = `.
    pub fn sync(&self, target: &str, operation: SyncOp, operands: &[Expr]) -> Vec<String> {
        let values = || {
            operands
                .iter()
                .map(|expr| self.expressions.value(expr))
                .collect()
        };
        let (part, name, arguments) = match operation {
            SyncOp::Barrier => return vec!["__syncthreads();".to_owned()],
            SyncOp::BarrierCount => {
                return vec![format!(
                    "{target}{};",
                    Code::call("__syncthreads_count", values())
                )];
            }
            SyncOp::WarpBarrier => (Part::Warp, "warp_barrier", vec![launch()]),
            SyncOp::Shuffle => (Part::Warp, "shuffle", values()),
            SyncOp::Ballot => (Part::Warp, "ballot", values()),
            SyncOp::Pause | SyncOp::ExitIfFaulted => {
                return vec!["gpuca::stop_if_faulted(launch);".to_owned()];
            }
            SyncOp::KeepLoop => (Part::Base, "keep_loop", values()),
            SyncOp::Prefetch => (Part::Prefetch, "prefetch", values()),
            SyncOp::Atomic(operator, ordering) => {
                return self.atomic(target, operator, ordering, &operands[0], &operands[1..]);
            }
        };
        self.expressions.unit.include(part);
        let call = Code::call(&format!("gpuca::{name}"), arguments);
        vec![format!("{target}{call};")]
    }

    fn atomic(
        &self,
        target: &str,
        operator: AtomicOp,
        ordering: MemoryOrdering,
        pointer: &Expr,
        operands: &[Expr],
    ) -> Vec<String> {
        use MemoryOrdering::{Acquire, AcquireRelease, Release};

        let unit = self.expressions.unit;
        unit.include(Part::Atomic);
        let on_floats = (operands.first())
            .and_then(|operand| unit.module[operand.ty].scalar())
            .is_some_and(Scalar::is_float);
        let releases = matches!(ordering, Release | AcquireRelease);
        let acquires = matches!(ordering, Acquire | AcquireRelease);
        let name = match operator {
            AtomicOp::Load if acquires => "load_acquire",
            AtomicOp::Load => "load",
            AtomicOp::Store => "store",
            AtomicOp::Swap => "swap",
            AtomicOp::CompareExchange => "compare_exchange",
            AtomicOp::Add => "add",
            AtomicOp::Min if on_floats => "float_min",
            AtomicOp::Max if on_floats => "float_max",
            AtomicOp::Min => "min",
            AtomicOp::Max => "max",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
        };
        let arguments = std::iter::once(pointer).chain(operands);
        let arguments = arguments.map(|argument| self.expressions.value(argument));
        let call = Code::call(&format!("gpuca::atomic_{name}"), arguments);
        let fence = || "gpuca::fence();".to_owned();
        let lines = [
            releases.then(fence),
            Some(format!("{target}{call};")),
            (acquires && operator != AtomicOp::Load).then(fence),
        ];
        lines.into_iter().flatten().collect()
    }
}

fn launch() -> Code {
    Code::tight("launch")
}
