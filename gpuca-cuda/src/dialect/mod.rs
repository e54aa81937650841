//! CUDA C++ as a dialect of the printer.
//!
//! A source is the parts of the prelude that it uses, in `namespace gpuca`, and then the printed
//! code, in `namespace kernel`.

mod entry;
mod prelude;

use std::{cell::RefCell, collections::BTreeSet};

use gpuca_codegen::{
    Variant,
    printer::{self, Code, Declaration, Dialect, Helper, Source, Unit, Writer},
};
use gpuca_ir::{
    AtomicOp, BinaryOp, Builtin, MAX_FAULT_WORDS, MathOp, MemoryOrdering, Scalar, SyncOp,
};

use self::prelude::Part;

/// The capacity of the ring buffer for what kernels print between two waits of the host.
pub const PRINT_RING_WORDS: usize = 1 << 19;

/// The variant as CUDA C++ that needs no header.
pub fn print(variant: &Variant) -> Source {
    printer::print(variant, &Cuda::default())
}

#[derive(Default)]
struct Cuda {
    prelude: RefCell<BTreeSet<Part>>,
}

impl Cuda {
    fn call(&self, part: Part, name: &str, arguments: Vec<Code>) -> Code {
        self.prelude.borrow_mut().insert(part);
        Code::call(&format!("gpuca::{name}"), arguments)
    }

    fn atomic(
        &self,
        operator: AtomicOp,
        ordering: MemoryOrdering,
        on_floats: bool,
        target: &str,
        operands: Vec<Code>,
    ) -> Vec<String> {
        let name = match operator {
            AtomicOp::Load if ordering.acquires() => "atomic_load_acquire",
            AtomicOp::Min if on_floats => "atomic_float_min",
            AtomicOp::Max if on_floats => "atomic_float_max",
            _ => SyncOp::Atomic(operator, ordering).info().name,
        };
        let fence = || "gpuca::fence();".to_owned();
        let lines = [
            ordering.releases().then(fence),
            Some(format!(
                "{target}{};",
                self.call(Part::Atomic, name, operands)
            )),
            (ordering.acquires() && operator != AtomicOp::Load).then(fence),
        ];
        lines.into_iter().flatten().collect()
    }
}

impl Dialect for Cuda {
    fn is_reserved(&self, name: &str) -> bool {
        matches!(
            name,
            "threadIdx"
                | "blockIdx"
                | "blockDim"
                | "gridDim"
                | "gpuca"
                | "kernel"
                | "Launch"
                | "launch"
        )
    }

    fn has_reserved_prefix(&self, name: &str) -> bool {
        name.starts_with("cuda")
    }

    fn max_static_shared_bytes(&self) -> u64 {
        48 << 10
    }

    fn function_qualifiers(&self, is_inlined: bool) -> &'static str {
        match is_inlined {
            true => "GPUCA_FN",
            false => "__device__ __attribute__((noinline))",
        }
    }

    fn launch_parameter(&self) -> (&'static str, &'static str) {
        ("const Launch& launch", "launch")
    }

    fn declare(&self, global: Declaration<'_>) -> String {
        match global {
            // Not `__constant__`, where a warp's reads of different addresses are serialised.
            Declaration::Constant { ty, name, value } => {
                format!("__device__ {ty} const {name} = {value};")
            }
            Declaration::Shared { ty, name } => format!("__shared__ {ty} {name};"),
            Declaration::DynamicShared { name, align } => {
                format!("extern __shared__ __align__({align}) u8 {name}[];")
            }
        }
    }

    fn offset_of(&self, ty: &str, member: &str) -> String {
        format!("GPUCA_OFFSET({ty}, {member})")
    }

    fn builtin(&self, builtin: Builtin) -> Code {
        let along = |name: &str, axis: u8| format!("{name}.{}", ["x", "y", "z"][axis as usize]);
        // A run range stacks its grids along `z`.
        Code::tight(match builtin {
            Builtin::ThreadIndex(axis) => along("threadIdx", axis),
            Builtin::BlockSize(axis) => along("blockDim", axis),
            Builtin::BlockIndex(2) => "launch.block_z()".to_owned(),
            Builtin::BlockIndex(axis) => along("blockIdx", axis),
            Builtin::GridSize(2) => "launch.depth".to_owned(),
            Builtin::GridSize(axis) => along("gridDim", axis),
            Builtin::RunIndex => "launch.run()".to_owned(),
            Builtin::DynamicSharedBytes => "launch.dynamic_shared_bytes".to_owned(),
        })
    }

    fn math(&self, operator: MathOp, scalar: Scalar, operands: Vec<Code>) -> Code {
        let suffix = if scalar.size() == 8 { "ll" } else { "" };
        let call =
            |name: &str, operands: Vec<Code>| Code::call(&format!("{name}{suffix}"), operands);
        match operator {
            MathOp::CountOnes => call("__popc", operands).converted("u32"),
            MathOp::LeadingZeros => call("__clz", operands).converted("u32"),
            MathOp::TrailingZeros => call("__clz", vec![call("__brev", operands)]).converted("u32"),
            MathOp::ReverseBits => call("__brev", operands),
            MathOp::MultiplyHigh => Code::call("__umul64hi", operands),
            // A test prints every operation of the table.
            _ => unreachable!(
                "`{}` has no name in C and none in CUDA",
                operator.info().name
            ),
        }
    }

    fn sync(
        &self,
        operation: SyncOp,
        scalar: Option<Scalar>,
        target: &str,
        operands: Vec<Code>,
    ) -> Vec<String> {
        let launch = || vec![Code::tight("launch")];
        let call = match operation {
            SyncOp::Barrier => Code::call("__syncthreads", operands),
            SyncOp::BarrierCount => Code::call("__syncthreads_count", operands),
            SyncOp::WarpBarrier => self.call(Part::Warp, "warp_barrier", launch()),
            SyncOp::Shuffle => self.call(Part::Warp, "shuffle", operands),
            SyncOp::Ballot => self.call(Part::Warp, "ballot", operands),
            SyncOp::Pause | SyncOp::ExitIfFaulted => {
                self.call(Part::Base, "stop_if_faulted", launch())
            }
            SyncOp::KeepLoop => self.call(Part::Base, "keep_loop", operands),
            SyncOp::Prefetch => self.call(Part::Prefetch, "prefetch", operands),
            SyncOp::Atomic(operator, ordering) => {
                return self.atomic(
                    operator,
                    ordering,
                    scalar.is_some_and(Scalar::is_float),
                    target,
                    operands,
                );
            }
        };
        vec![format!("{target}{call};")]
    }

    fn helper(&self, helper: Helper, arguments: Vec<Code>) -> Code {
        let (part, name) = match helper {
            Helper::Fault => (Part::Fault, "fault".to_owned()),
            Helper::Print => (Part::Print, "print".to_owned()),
            Helper::LoadWide => (Part::Wide, "load_wide".to_owned()),
            Helper::StoreWide => (Part::Wide, "store_wide".to_owned()),
            Helper::Repeat(len) => (Part::Repeat, format!("repeat<{len}>")),
            Helper::Fill(depth) => (Part::Repeat, format!("fill<{depth}>")),
            Helper::KeepApart => (Part::Base, "keep_apart".to_owned()),
            Helper::Saturate(to) => (Part::Saturate, format!("to_{}", to.name())),
        };
        if matches!(part, Part::Fault | Part::Print) {
            self.prelude.borrow_mut().insert(Part::Mailbox);
        }
        self.call(part, &name, arguments)
    }

    // `prelude/base.cuh` describes the two bugs of ptxas that the next three methods avoid.

    fn convert(&self, to: Scalar, value: Code) -> Code {
        value.converted(if to == Scalar::I16 {
            "gpuca::wrap_i16"
        } else {
            to.name()
        })
    }

    fn hides_values_of(&self, scalar: Scalar) -> bool {
        scalar == Scalar::I16
    }

    fn operator_workaround(&self, operator: BinaryOp, scalar: Scalar) -> Option<&'static str> {
        ((operator, scalar) == (BinaryOp::Remainder, Scalar::I32)).then_some("gpuca::remainder_i32")
    }

    fn entry(&self, unit: &Unit<'_>, name: &str, out: &mut Writer) -> Vec<usize> {
        entry::define(
            unit,
            name,
            self.prelude.borrow().contains(&Part::Fault),
            out,
        )
    }

    fn finish(&self, unit: &Unit<'_>, code: &str) -> String {
        let mut parts = self.prelude.take();
        parts.insert(Part::Base);
        let prelude: Vec<_> = parts.into_iter().map(Part::text).collect();
        let block_threads: u32 = unit.threads.iter().product();
        format!(
            "// {name}, from gpuca.\n\n\
             namespace gpuca {{\n\n\
             constexpr unsigned BLOCK_THREADS = {block_threads};\n\
             constexpr unsigned MAX_FAULT_WORDS = {MAX_FAULT_WORDS};\n\
             constexpr unsigned PRINT_RING_WORDS = {PRINT_RING_WORDS};\n\n\
             {prelude}\n\
             }} // namespace gpuca\n\n\
             namespace kernel {{\n\n\
             using gpuca::u8, gpuca::u16, gpuca::u32, gpuca::u64, gpuca::f32, gpuca::f64;\n\
             using gpuca::i8, gpuca::i16, gpuca::i32, gpuca::i64, gpuca::Array, gpuca::Launch;\n\n\
             {code}\n\
             }} // namespace kernel\n",
            name = unit.kernel.name,
            prelude = prelude.join("\n"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gpuca_codegen::printer::Namer;

    #[test]
    fn every_math_operation_has_a_spelling() {
        for &operator in MathOp::ALL
            .iter()
            .filter(|operator| operator.info().c_name.is_none())
        {
            let code = Cuda::default().math(operator, Scalar::U64, vec![Code::tight("x")]);
            assert!(code.to_string().contains("(x)"), "{operator:?} is `{code}`");
        }
    }

    #[test]
    fn awkward_names_become_distinct_identifiers() {
        let cuda = Cuda::default();
        let mut global = Namer::global(&cuda);
        assert_eq!(global.name("Option<&[u32; 4]>"), "Option_u32_4");
        let mut local = global.inner();
        let names = [
            ("Option_u32_4", "Option_u32_4_2"),
            ("int", "int_2"),
            ("int_2", "int_2_2"),
            ("threadIdx", "threadIdx_2"),
            ("r#type", "type"),
            ("größe", "gru00f6u00dfe"),
            ("__device__", "device"),
            ("NULL", "k_NULL"),
            ("0", "_0"),
            ("", "t"),
            ("", "t_2"),
        ];
        for (rust_name, expected) in names {
            assert_eq!(local.name(rust_name), expected);
        }
    }
}
