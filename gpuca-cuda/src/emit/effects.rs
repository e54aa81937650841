//! Calls, faults, prints, and operations that involve other threads.

use gpuca_core::ir::{
    AtomicOp, Expr, ExprKind, FunctionId, MAX_FAULT_WORDS, MemoryOrdering, Report, Scalar, SyncOp,
};

use super::{
    code::{Code, comma_separated},
    expr::Expressions,
    prelude::Part,
};

pub struct Effects<'a> {
    pub expressions: Expressions<'a>,
    /// The C++ for the number of the location at which to report a fault.
    pub location: String,
}

impl Effects<'_> {
    pub fn call(&self, function: FunctionId, arguments: &[Expr]) -> Code {
        let unit = self.expressions.unit;
        let needs = unit.needs[function.0 as usize];
        let arguments = (arguments.iter())
            .filter(|argument| !unit.is_empty(argument.ty))
            .map(|argument| self.expressions.value(argument))
            .chain(needs.launch.then(launch))
            .chain(needs.caller.then(|| Code::tight(&self.location)));
        Code::call(&unit.functions[function.0 as usize], arguments)
    }

    pub fn check(&self, condition: &Expr, report: &Report) -> String {
        let fault = self.fault(&[(condition, report, self.location.clone())]);
        match condition.kind {
            ExprKind::Constant(0) => fault,
            _ => format!("if ({}) {fault}", self.expressions.negated(condition)),
        }
    }

    /// Reports the first of these checks that fails, given that one does. Each has its location.
    ///
    /// It selects values and does not branch. After a branch, the assembler no longer sees that
    /// the path only leads out, and stops bringing the lanes of a warp together in loops around it.
    pub fn fault(&self, checks: &[(&Expr, &Report, String)]) -> String {
        let (expressions, last) = (self.expressions, checks[checks.len() - 1].1);
        expressions.unit.include(Part::Fault);
        let first_failing = |part: &dyn Fn(&Report, &str) -> String| {
            let parts = checks
                .iter()
                .rev()
                .map(|(holds, report, location)| (holds, part(report, location)));
            let chosen = parts.reduce(|(_, later), (holds, own)| match own == later {
                true => (holds, own),
                false => {
                    let arguments = [
                        expressions.value(holds),
                        Code::tight(later),
                        Code::tight(own),
                    ];
                    (holds, Code::call("gpuca::select", arguments).to_string())
                }
            });
            chosen.map(|(_, code)| code).unwrap_or_default()
        };
        let count = checks.iter().map(|check| check.1.words.len()).max();
        let words = (0..count.unwrap_or(0).min(MAX_FAULT_WORDS)).map(|index| {
            first_failing(&|report, _| match report.words.get(index) {
                Some(word) => expressions.value(word).to_string(),
                None => "0ull".to_owned(),
            })
        });
        let message = first_failing(&|report, _| report.message.0.to_string());
        let location = first_failing(&|_, location| location.to_owned());
        self.report(
            "gpuca::fault",
            last,
            [message, location].into_iter().chain(words),
        )
    }

    pub fn print(&self, report: &Report, stderr: bool) -> String {
        self.expressions.unit.include(Part::Print);
        let words = (report.words.iter()).map(|word| self.expressions.value(word).to_string());
        let head = [report.message.0.to_string(), stderr.to_string()];
        self.report("gpuca::print", report, head.into_iter().chain(words))
    }

    fn report(
        &self,
        function: &str,
        report: &Report,
        arguments: impl Iterator<Item = String>,
    ) -> String {
        let unit = self.expressions.unit;
        unit.include(Part::Mailbox);
        let (arguments, template) = (
            comma_separated(arguments),
            unit.module[report.message].template(),
        );
        // The quotes keep a last backslash from continuing the comment.
        format!("{function}(launch, {arguments}); // {template:?}")
    }

    /// `target` is what takes the result, as in `u32 x = `.
    pub fn sync(&self, target: &str, operation: &SyncOp) -> Vec<String> {
        let value = |expr| self.expressions.value(expr);
        let (part, name, arguments) = match operation {
            SyncOp::Barrier => return vec!["__syncthreads();".to_owned()],
            SyncOp::BarrierCount(vote) => {
                return vec![format!("{target}__syncthreads_count({});", value(vote))];
            }
            SyncOp::WarpBarrier => (Part::Warp, "warp_barrier", vec![launch()]),
            SyncOp::Shuffle { value: own, lane } => {
                (Part::Warp, "shuffle", vec![value(own), value(lane)])
            }
            SyncOp::Ballot(condition) => (Part::Warp, "ballot", vec![value(condition)]),
            SyncOp::Pause => return vec!["gpuca::stop_if_faulted(launch);".to_owned()],
            SyncOp::Prefetch(pointer) => (Part::Prefetch, "prefetch", vec![value(pointer)]),
            SyncOp::Atomic {
                operator,
                ordering,
                pointer,
                operands,
            } => return self.atomic(target, *operator, *ordering, pointer, operands),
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
