//! The `gpuca` command.

#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: gpuca_kernels::__private::Allocator = gpuca_kernels::__private::Allocator;

fn main() -> std::process::ExitCode {
    gpuca_kernels::__private::main()
}
