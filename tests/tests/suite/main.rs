//! The suite that every back end must pass. It is one binary, so that it links once.

mod chains;
mod compile_errors;
mod compilers;
mod emitted_code;
mod empty_types;
mod gpu_hazards;
mod idioms;
mod launches;
mod library;
mod passes;
mod programs;
mod proofs;
mod safety;
mod streaming;
