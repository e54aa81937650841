//! The pairs whose code and times guided work on the compiler.

pairs!(
    bitonic,
    blur,
    clue_density,
    convolution_3d,
    covariance,
    gemm,
    hotspot,
    lattice_boltzmann,
    layer_norm,
    lud,
    permute,
    rms_norm,
    softmax,
    stream_dot
);
