//! The CUDA back end of gpuca.
