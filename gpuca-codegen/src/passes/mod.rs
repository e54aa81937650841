//! Rewrites a kernel's IR into what the printer prints. Results and faults stay the same.

mod batch_loops;
mod coarsen;
mod count_arrivals;
mod dead_code;
mod gather_checks;
mod guard_loops;
mod make_tables;
mod narrow_locals;
mod nest;
mod simplify;
mod thread_jumps;

use gpuca_ir::{
    Function, Kernel, LocalId, Module, Parameter, ParameterKind, Scalar, passes::after,
    walk::mutable,
};

pub use self::coarsen::uses_shared_memory;
use self::dead_code::{remove_dead_code, rewrite_reachable};
use crate::{
    analysis::inlining::may_inline,
    build::Scalars,
    prove::{self, Expectations, Prover},
};

/// Each round of jump threading can uncover a flag for the next, as in `Option<Option<T>>`.
const THREADING_ROUNDS: usize = 3;

/// The passes that no launch has a say in.
pub fn prepare(module: &mut Module, threads: [u32; 3]) {
    simplify_and_thread(module, threads, &may_inline(module));
}

fn simplify_and_thread(module: &mut Module, threads: [u32; 3], may_inline: &[bool]) {
    simplify(module, threads, may_inline);
    for _ in 0..THREADING_ROUNDS {
        let mut functions = module.functions.clone();
        let threaded =
            (functions.iter_mut()).map(|one| thread_jumps::thread_jumps(module, &mut one.body));
        if !threaded.fold(false, |any, one| any | one) {
            break;
        }
        module.functions = functions;
        after("thread_jumps", module);
        simplify(module, threads, &[]);
    }
}

/// The passes of one variant, on a prepared kernel. Gives by what factor it was coarsened.
pub fn optimise(
    kernel: &mut Kernel,
    threads: [u32; 3],
    expectations: Expectations,
    prover: &mut Prover,
    may_coarsen: bool,
) -> u32 {
    let derived = prove::rewrite(kernel, threads, expectations, prover);
    add_parameters(kernel, &derived);
    after("prove", &kernel.module);
    rewrite_reachable(&mut kernel.module, |module, id| {
        narrow_locals::narrow_locals(module, &module[id])
    });
    after("narrow_locals", &kernel.module);
    // The second walk sees through the phis that the first has found to be constant.
    simplify(&mut kernel.module, threads, &[]);
    simplify_and_thread(&mut kernel.module, threads, &[]);

    let coarsened = may_coarsen
        .then(|| coarsen::coarsen(kernel, threads, prover))
        .flatten();
    if let Some((_, blocks)) = coarsened {
        add_parameters(kernel, &[blocks]);
        after("coarsen", &kernel.module);
        simplify(&mut kernel.module, threads, &[]);
    }

    let module = &mut kernel.module;
    let scalars = Scalars::of(module);
    let before = module.functions.clone();
    rewrite_reachable(module, |module, id| {
        batch_loops::batch_loops(module, scalars, &module[id])
    });
    if module.functions != before {
        after("batch_loops", module);
        simplify(module, threads, &[]);
    }
    let word = scalars.id(Scalar::U32);
    make_tables::make_tables(module);
    module.functions.iter_mut().for_each(remove_dead_code);
    after("make_tables", module);
    count_arrivals::count_arrivals(module, threads.iter().product());
    after("count_arrivals", module);
    for function in &mut module.functions {
        gather_checks::gather_checks(function, &module.types, word);
    }
    after("gather_checks", module);
    for function in &mut module.functions {
        nest::nest(function, &module.types);
    }
    after("nest", module);
    guard_loops::guard_loops(module);
    after("guard_loops", module);
    coarsened.map_or(1, |(factor, _)| factor)
}

fn simplify(module: &mut Module, threads: [u32; 3], may_inline: &[bool]) {
    let scalars = Scalars::of(module);
    rewrite_reachable(module, |module, id| {
        let setting = simplify::Setting {
            module,
            scalars,
            threads,
            may_inline,
        };
        let mut function = simplify::simplify(&setting, id);
        remove_dead_code(&mut function);
        function
    });
    after("simplify", module);
}

/// Makes these `u32` locals of the entry its last parameters.
fn add_parameters(kernel: &mut Kernel, new: &[LocalId]) {
    let (start, entry) = (
        kernel.argument_bytes().next_multiple_of(4),
        kernel.module.entry_mut(),
    );
    let Function {
        locals,
        body,
        parameter_count,
        ..
    } = entry;
    let is_old_parameter = |local: &LocalId| (local.0 as usize) < *parameter_count;
    let all = (0..locals.len() as u32).map(LocalId);
    let (old, rest): (Vec<_>, Vec<_>) = all
        .filter(|one| !new.contains(one))
        .partition(is_old_parameter);
    let order = [&old, new, &rest].concat();
    let mut new_ids = order.clone();
    for (position, local) in (0..).zip(&order) {
        new_ids[local.0 as usize] = LocalId(position);
    }
    mutable::statements(body, &mut |stmt| {
        mutable::locals(stmt, &mut |local| *local = new_ids[local.0 as usize]);
    });
    kernel
        .parameters
        .extend(new.iter().enumerate().map(|(index, local)| Parameter {
            name: "derived",
            kind: ParameterKind::Value,
            mutable: false,
            ty: locals[local.0 as usize].ty,
            offset: start + 4 * index,
            size: 4,
        }));
    *locals = order
        .iter()
        .map(|local| locals[local.0 as usize].clone())
        .collect();
    *parameter_count += new.len();
}
