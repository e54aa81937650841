//! ALICE TPC reconstruction kernels on gpuca, and the gpuca command.
