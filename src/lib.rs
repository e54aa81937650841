//! Write a GPU kernel once, in plain stable Rust, and run it on CUDA or on the CPU.
