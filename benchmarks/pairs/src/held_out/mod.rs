//! The pairs that give the headline figures. Whoever works on the compiler does not read them; one
//! that has been studied moves to `tuned_on`.

pairs!(
    adamw,
    atax,
    backprop,
    black_scholes,
    cross_entropy,
    encoder,
    fdtd_2d,
    lava_md,
    lennard_jones,
    path_tracer,
    pathfinder,
    sobel,
    srad,
    stream_triad
);
