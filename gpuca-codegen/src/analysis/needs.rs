//! What a piece of code requires of its surroundings, including through its callees.

use gpuca_ir::{Builtin, ExprKind, Module, Scope, Stmt, StmtKind, walk};

#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// The hidden `launch` argument.
    pub launch: bool,
    /// The hidden `caller` argument: the location at which to report a fault.
    pub caller: bool,
    /// It reads values from other lanes of its warp, or from any thread, without noticing if they
    /// have faulted. So a loop around it might spin for ever.
    watches_lanes: bool,
    watches_threads: bool,
    /// It has a check.
    pub faults: bool,
    /// It prints, or has an effect that involves other threads.
    pub effects: bool,
    /// It has a barrier or a warp operation, which all threads must reach at the same place.
    pub convergence: bool,
    /// It has a loop.
    pub loops: bool,
}

impl Needs {
    /// Whether a loop around it must poll the fault flag. A warp starts as a whole or not at all,
    /// so only a fault of its own kernel can take lanes from it.
    pub fn polls(self, kernel_may_fault: bool) -> bool {
        self.watches_threads || (self.watches_lanes && kernel_may_fault)
    }

    pub fn of_functions(module: &Module) -> Vec<Self> {
        let mut all = Vec::new();
        for function in &module.functions {
            let mut needs = Self::of(&function.body, &all);
            needs.caller &= function.tracks_caller;
            all.push(needs);
        }
        all
    }

    pub fn of(list: &[Stmt], functions: &[Self]) -> Self {
        let mut needs = Self::default();
        walk::statements(list, &mut |stmt| {
            match &stmt.kind {
                StmtKind::Call { function, .. } => {
                    let callee = functions[function.0 as usize];
                    needs.launch |= callee.launch;
                    needs.caller |= callee.caller;
                    needs.watches_lanes |= callee.watches_lanes;
                    needs.watches_threads |= callee.watches_threads;
                    needs.faults |= callee.faults;
                    needs.effects |= callee.effects;
                    needs.convergence |= callee.convergence;
                    needs.loops |= callee.loops;
                }
                StmtKind::Loop { .. } => needs.loops = true,
                StmtKind::Check { .. } => {
                    needs.launch = true;
                    needs.caller = true;
                    needs.faults = true;
                }
                StmtKind::Print { .. } => (needs.launch, needs.effects) = (true, true),
                StmtKind::Sync { operation, .. } => {
                    let info = operation.info();
                    needs.launch |= info.can_spin || info.may_exit;
                    needs.watches_lanes |= info.can_spin && info.scope != Scope::Thread;
                    needs.watches_threads |= info.can_spin && info.scope == Scope::Thread;
                    needs.effects = true;
                    needs.convergence |= info.scope != Scope::Thread;
                }
                _ => {}
            }
            walk::expressions(stmt, &mut |expr| {
                needs.launch |= matches!(
                    expr.kind,
                    ExprKind::Builtin(
                        Builtin::BlockIndex(2)
                            | Builtin::GridSize(2)
                            | Builtin::RunIndex
                            | Builtin::DynamicSharedBytes
                    )
                );
            });
        });
        needs
    }
}
