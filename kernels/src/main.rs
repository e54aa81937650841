//! The `gpuca` command.

fn main() -> std::process::ExitCode {
    gpuca_kernels::__private::main()
}
