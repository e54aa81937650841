//! Checks a kernel's shared and local memory against the device, and against any lower limits in
//! the settings.

use super::Context;
use crate::{
    Error, Result,
    backend::{Limits, LoweredKernel},
};
use gpuca_ir::{Module, StmtKind, walk};

impl Context {
    pub fn max_shared_bytes(&self, limits: &Limits) -> usize {
        let device = limits.shared_bytes;
        device.min(self.settings.shared_limit.unwrap_or(device))
    }

    pub fn check_shared_memory(
        &self,
        limits: &Limits,
        kernel: &LoweredKernel,
        dynamic: usize,
    ) -> Result<()> {
        let (fixed, limit) = (kernel.shared_bytes, self.max_shared_bytes(limits));
        if fixed + dynamic <= limit {
            return Ok(());
        }
        let source = match self.settings.shared_limit == Some(limit) {
            true => "`GPUCA_SHARED_LIMIT` allows",
            false => "the device has",
        };
        let reason = format!(
            "a block needs {} bytes of shared memory ({fixed} static and {dynamic} dynamic), \
             and {source} {limit}",
            fixed + dynamic
        );
        Err(Error::launch(&kernel.name, reason))
    }

    pub fn check_locals(&self, kernel: &LoweredKernel) -> Result<()> {
        let Some(limit) = self.settings.local_limit else {
            return Ok(());
        };
        match local_bytes(&kernel.module) {
            bytes if bytes <= limit as u64 => Ok(()),
            bytes => {
                let reason = format!(
                    "a thread's variables take {bytes} bytes, and `GPUCA_LOCAL_LIMIT` allows \
                     {limit}; keep the large ones in a buffer"
                );
                Err(Error::launch(&kernel.name, reason))
            }
        }
    }
}

/// The size of the named variables along the call chain that needs the most. Temporaries do not
/// count, since a GPU's compiler removes most of them.
fn local_bytes(module: &Module) -> u64 {
    let mut heaviest: Vec<u64> = Vec::new();
    for function in &module.functions {
        let mut callees = 0;
        walk::statements(&function.body, &mut |statement| {
            if let StmtKind::Call { function, .. } = statement.kind {
                callees = heaviest[function.0 as usize].max(callees);
            }
        });
        let locals = function.locals[function.parameter_count..].iter();
        let variables = locals.filter(|local| !local.name.is_empty());
        heaviest.push(callees + variables.map(|local| module[local.ty].size).sum::<u64>());
    }
    heaviest.pop().unwrap_or(0)
}
