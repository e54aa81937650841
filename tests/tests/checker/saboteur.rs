//! The checker behind another compiler: one with known bugs.

use gpuca::{Error, Result, Runtime, gpuca_fn};
use gpuca_ir::{ExprKind, StmtKind, walk::mutable};
use gpuca_runtime::__private::inventory;
use gpuca_runtime::backend::{
    Allocation, BackendEntry, Capabilities, Command, Device, DeviceSettings, Launch, LoweredKernel,
    MemoryKind, Program, StreamHandle,
};
use std::sync::Arc;

/// One bug turns this into `true`.
#[gpuca_fn]
pub fn is_miscompiled() -> bool {
    false
}

/// Another drops this bounds check.
#[gpuca_fn]
pub fn read_with_wrong_proof(values: &[u32], index: usize) -> u32 {
    values[index]
}

pub fn sabotaged() -> Runtime {
    Runtime::new("sabotaged").expect("the checker works everywhere")
}

inventory::submit! {
    BackendEntry {
        name: "sabotaged",
        rank: None,
        open,
        diagnose: || Ok(String::new()),
    }
}

fn open(settings: &DeviceSettings) -> Result<Box<dyn Device>> {
    let mut entries = inventory::iter::<BackendEntry>();
    let check = entries.find(|entry| entry.name == "check");
    let checker = (check.expect("it is linked").open)(settings)?;
    Ok(Box::new(Saboteur(checker)))
}

struct Saboteur(Box<dyn Device>);

struct Altered(Arc<LoweredKernel>, Box<dyn Program>);

impl Program for Altered {}

// SAFETY: the checker does all the work, and the altered kernel has the same parameters.
unsafe impl Device for Saboteur {
    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn Program>> {
        let mut kernel = LoweredKernel::new(kernel.descriptor)?;
        for function in &mut kernel.ir.module.functions {
            let name = &*function.name;
            mutable::statements(&mut function.body, &mut |statement| match (
                name,
                &mut statement.kind,
            ) {
                ("is_miscompiled", StmtKind::Return(value)) => value.kind = ExprKind::Constant(1),
                ("read_with_wrong_proof", StmtKind::Check { condition, .. }) => {
                    condition.kind = ExprKind::Constant(1)
                }
                _ => {}
            });
        }
        let kernel = Arc::new(kernel);
        let program = self.0.compile(&kernel)?;
        Ok(Box::new(Altered(kernel, program)))
    }

    unsafe fn submit(&self, stream: StreamHandle, command: &Command<'_>) -> Result<()> {
        let altered;
        let command = match command {
            Command::Launch(launch) => {
                let Altered(kernel, program) = launch.program();
                altered = Command::Launch(Launch {
                    kernel,
                    program: &**program,
                    runs: launch.runs.clone(),
                    ..*launch
                });
                &altered
            }
            other => other,
        };
        // SAFETY: the caller's promise.
        unsafe { self.0.submit(stream, command) }
    }

    fn capabilities(&self) -> &Capabilities {
        self.0.capabilities()
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        self.0.allocate(bytes, kind)
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: the caller's promise.
        unsafe { self.0.free(allocation) }
    }

    fn recycle(&self, allocation: &Allocation) {
        self.0.recycle(allocation);
    }

    unsafe fn upload(
        &self,
        on: StreamHandle,
        from: *const u8,
        to: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.upload(on, from, to, bytes) }
    }

    unsafe fn download(
        &self,
        on: StreamHandle,
        from: u64,
        to: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.0.download(on, from, to, bytes) }
    }

    fn has_fault(&self) -> bool {
        self.0.has_fault()
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        self.0.take_fault()
    }
}
