//! Compiles a module of the IR to [`Bytecode`].
//!
//! One pass inlines every call and lays the locals out as a stack in the frame. A local that is
//! assigned only once needs no copy: it becomes an alias of its value. A pointer to a local is a
//! constant, so `&mut self` of an iterator ends as plain access to its slots.

mod expr;
mod globals;
mod jumps;
mod message;
mod place;
mod statement;
mod usage;

use crate::{
    bytecode::{Bytecode, Region, Site},
    frame::{ARGUMENTS, Slot, Stored},
    op::{Op, OpKind, Position, SiteId},
    pointer::RegionId,
    race::Stamp,
    steps::{self, Step},
};
use globals::Globals;
use gpuca_cpu::executor::WaitLines;
use gpuca_ir::{
    BinaryOp, Function, FunctionId, Kernel, Label, LocalId, LocationId, Module, Place, TypeId,
    Width, on_deep_stack,
};
use std::collections::HashMap;
use usage::Usage;

/// CUDA's limit on a thread's local memory, times 16 for temporaries that NVRTC optimises away.
const MAX_FRAME_BYTES: u64 = 16 * (512 << 10);

/// Every call is inlined, and a statement takes some hundred bytes of bytecode.
const MAX_INLINED_STATEMENTS: u64 = 1 << 22;

/// Marks a slot as an offset among the constants, which follow a stack of yet unknown height.
const CONSTANT: Slot = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Ieee,
    /// See [`OpKind::Perturbed`].
    Perturbed,
    /// As `Perturbed`, and with each [`OpKind::Choose`].
    Unspecified,
}

/// Gives the reason if the kernel is too large.
pub fn compile(kernel: &Kernel, rounding: Rounding) -> Result<Bytecode, String> {
    let mut bytecode = flatten(kernel, &kernel.module, rounding, &[])?;
    if bytecode.waits() {
        bytecode.timed_waits = WaitLines::of(&kernel.module).timed;
    }
    Ok(bytecode)
}

/// As [`compile`], for a module that was optimised from the kernel's own. The sites of `lowered`
/// keep their numbers.
pub fn compile_variant(
    kernel: &Kernel,
    module: &Module,
    rounding: Rounding,
    lowered: &Bytecode,
) -> Result<Bytecode, String> {
    Ok(Bytecode {
        timed_waits: lowered.timed_waits.clone(),
        ..flatten(kernel, module, rounding, &lowered.sites)?
    })
}

fn flatten(
    kernel: &Kernel,
    module: &Module,
    rounding: Rounding,
    known_sites: &[Site],
) -> Result<Bytecode, String> {
    if module.inlined_sizes().last() > Some(&MAX_INLINED_STATEMENTS) {
        return Err(format!(
            "it has more than {MAX_INLINED_STATEMENTS} statements once each call is replaced by \
             its function, which is too long for the checker"
        ));
    }
    let globals = Globals::of(module);
    let usage: Vec<_> = module.functions.iter().map(Usage::of).collect();
    let arguments_end = u64::from(ARGUMENTS) + kernel.argument_bytes() as u64;
    let mut compiler = Compiler {
        module,
        usage: &usage,
        rounding,
        width: kernel.width,
        ops: Vec::new(),
        labels: Vec::new(),
        calls: Vec::new(),
        stack: arguments_end,
        stack_peak: arguments_end,
        constants: HashMap::new(),
        sites: known_sites.iter().cloned().zip(0..).collect(),
        regions: globals.regions,
        local_regions: HashMap::new(),
    };

    let arguments = kernel.parameters.iter();
    let arguments = arguments.map(|slot| Value::Fixed(ARGUMENTS + slot.offset as Slot));
    let entry = FunctionId(module.functions.len() as u32 - 1);
    on_deep_stack(|| compiler.inline(entry, arguments.collect(), 0, None));
    if compiler.stack_peak > MAX_FRAME_BYTES {
        return Err(format!(
            "its locals take {} bytes in each thread, and the limit is {MAX_FRAME_BYTES}",
            compiler.stack_peak
        ));
    }

    if compiler.sites.len() > Stamp::MAX_SITES {
        return Err("it is too long for the checker once its calls are inlined".into());
    }

    let constants_start = compiler.stack_peak.next_multiple_of(8) as Slot;
    let mut frame = vec![0; constants_start as usize + 8 * compiler.constants.len()];
    for (bits, offset) in compiler.constants {
        bits.write(&mut frame, constants_start + offset);
    }
    let mut ops = compiler.ops;
    for op in &mut ops {
        for input in op.inputs.iter_mut().filter(|input| **input >= CONSTANT) {
            *input = *input - CONSTANT + constants_start;
        }
        for target in op.kind.targets() {
            *target = compiler.labels[*target as usize];
        }
    }
    jumps::shorten(&mut ops, &frame, constants_start);

    let mut sites: Vec<_> = compiler.sites.into_iter().collect();
    sites.sort_by_key(|&(_, id)| id);
    Ok(Bytecode {
        timed_waits: Vec::new(),
        steps: ops.iter().map(Step::new).collect(),
        ops,
        frame,
        sites: sites.into_iter().map(|(site, _)| site).collect(),
        regions: compiler.regions,
        tables: globals.tables,
        static_shared_bytes: globals.static_shared_bytes,
    })
}

/// Where an expression's value is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    /// A scalar, a pointer, or a value of size zero.
    Constant(u64),
    /// In slots that do not change while any local aliases them.
    Fixed(Slot),
    /// In slots that may change after this statement.
    Transient(Slot),
}

const NOTHING: Value = Value::Constant(0);

/// An index into [`Compiler::labels`], which stands in for a position until all are known.
type Target = u32;

struct Compiler<'a> {
    module: &'a Module,
    usage: &'a [Usage],
    rounding: Rounding,
    width: Width,
    ops: Vec<Op>,
    labels: Vec<Position>,
    /// The functions being inlined, innermost last.
    calls: Vec<Call<'a>>,
    stack: u64,
    stack_peak: u64,
    /// The offset of each among the constants.
    constants: HashMap<u64, Slot>,
    sites: HashMap<Site, SiteId>,
    regions: Vec<Region>,
    local_regions: HashMap<(Slot, TypeId, &'a str), RegionId>,
}

/// One inlined call.
struct Call<'a> {
    function: &'a Function,
    usage: &'a Usage,
    /// `None` for the entry point.
    called_at: Option<LocationId>,
    locals: Vec<Value>,
    result: Slot,
    end: Target,
    /// Where `Break` and `Continue` go.
    labels: HashMap<Label, (Target, Target)>,
    /// The temporaries that hold a slice's length, with the slice and its element type.
    lengths: HashMap<LocalId, (&'a Place, TypeId)>,
}

impl<'a> Compiler<'a> {
    fn call(&mut self) -> &mut Call<'a> {
        self.calls.last_mut().expect("code is within a function")
    }

    fn size(&self, ty: TypeId) -> u32 {
        self.module[ty].size as u32
    }

    fn allocate(&mut self, ty: TypeId) -> Slot {
        self.allocate_bytes(self.module[ty].size, self.module[ty].align)
    }

    /// Past the limit all slots are the same, since the kernel will be refused.
    fn allocate_bytes(&mut self, size: u64, align: u64) -> Slot {
        let start = self.stack.next_multiple_of(align.max(1));
        self.stack = start + size;
        self.stack_peak = self.stack_peak.max(self.stack);
        start.min(MAX_FRAME_BYTES) as Slot
    }

    fn slot(&mut self, value: Value) -> Slot {
        match value {
            Value::Fixed(slot) | Value::Transient(slot) => slot,
            Value::Constant(bits) => {
                let next = 8 * self.constants.len() as Slot;
                CONSTANT + *self.constants.entry(bits).or_insert(next)
            }
        }
    }

    /// Unused inputs are slot 0, which holds no value of the kernel.
    fn emit(&mut self, kind: OpKind, output: Slot, operands: &[Value]) {
        let mut inputs = [0; 3];
        for (input, &operand) in inputs.iter_mut().zip(operands) {
            *input = self.slot(operand);
        }
        self.ops.push(Op {
            kind,
            output,
            inputs,
        });
    }

    /// Emits an operation on scalars, or folds it.
    fn compute(&mut self, kind: OpKind, operands: &[Value], into: Option<Slot>) -> Value {
        let constants = operands.iter().map(|operand| match operand {
            Value::Constant(bits) => Some(*bits),
            _ => None,
        });
        let constants: Option<Vec<_>> = constants.collect();
        if let Some(bits) = constants.and_then(|bits| steps::fold(kind, &bits)) {
            return Value::Constant(bits);
        }
        if let OpKind::Binary(operator, scalar) | OpKind::Checked(operator, scalar, _) = kind
            && !scalar.is_float()
        {
            use {
                BinaryOp::{Add, Multiply},
                Value::Constant,
            };
            match (operator, operands[0], operands[1]) {
                (Add, Constant(0), value)
                | (Add, value, Constant(0))
                | (Multiply, Constant(1), value)
                | (Multiply, value, Constant(1))
                | (Multiply, value @ Constant(0), _)
                | (Multiply, _, value @ Constant(0)) => return value,
                _ => {}
            }
        }
        let output = into.unwrap_or_else(|| self.allocate_bytes(8, 8));
        self.emit(kind, output, operands);
        Value::Transient(output)
    }

    fn copy(&mut self, value: Value, to: Slot, size: u32) {
        if size != 0 && value != Value::Fixed(to) && value != Value::Transient(to) {
            self.emit(OpKind::Copy { size }, to, &[value]);
        }
    }

    fn new_target(&mut self) -> Target {
        self.labels.push(0);
        self.labels.len() as Target - 1
    }

    fn place_target(&mut self, target: Target) {
        self.labels[target as usize] = self.ops.len() as Position;
    }

    /// A line of the current function, as reports show it.
    fn site(&mut self, location: LocationId) -> SiteId {
        let mut lines = Vec::new();
        let mut line = Some(location);
        for call in self.calls.iter().rev() {
            if !call.function.tracks_caller || call.called_at.is_none() {
                lines.extend(line);
            }
            line = call.called_at;
        }
        lines.dedup();
        let site = Site {
            location: lines.remove(0),
            callers: lines,
        };
        let next = self.sites.len() as SiteId;
        *self.sites.entry(site).or_insert(next)
    }
}
