//! Runs each example on every back end, at a size that suits the checker. Each example compares
//! its own result with the host's.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

macro_rules! examples {
    ($($name:ident $path:literal)*) => {$(
        #[expect(dead_code, reason = "nothing calls `main`")]
        #[path = $path]
        mod $name;
    )*};
}

examples! {
    breadth_first "../src/bin/breadth_first.rs"
    conjugate_gradients "../src/bin/conjugate_gradients.rs"
    life "../src/bin/life.rs"
    monte_carlo "../src/bin/monte_carlo.rs"
}

on_backends!(
    the_search_reaches_its_nodes,
    the_solver_converges,
    life_wraps_around_the_edges,
    the_volume_is_estimated,
    philox_gives_its_known_answers,
);

fn the_search_reaches_its_nodes(rt: &Runtime) -> Result<()> {
    let depths = breadth_first::run(rt, 3000)?;
    assert_eq!((depths.len(), depths.iter().max()), (270, Some(&14)));
    Ok(())
}

fn the_solver_converges(rt: &Runtime) -> Result<()> {
    // One step for each of the matrix's different eigenvalues.
    assert_eq!(conjugate_gradients::run(rt, 4)?, 9);
    Ok(())
}

fn life_wraps_around_the_edges(rt: &Runtime) -> Result<()> {
    let picture = life::run(rt, [9, 6], 4)?;
    let expected = [
        "..#.....#",
        "..#.....#",
        "##.......",
        ".........",
        ".........",
        "#.#......",
    ];
    assert_eq!(picture, expected.join("\n"));
    Ok(())
}

fn the_volume_is_estimated(rt: &Runtime) -> Result<()> {
    let (volume, error) = monte_carlo::run(rt, 40)?;
    assert!(error < volume / 20.0);
    Ok(())
}

struct Philox;

#[gpuca_kernel(Philox, default_kernel, max_threads = 32)]
fn encipher(keys: &[[u32; 2]], counters: Items<[u32; 4]>) {
    for (i, counter) in counters {
        *counter = philox::philox(*counter, keys[i]);
    }
}

/// The answers are those of the generator's authors, from `kat_vectors` of Random123.
fn philox_gives_its_known_answers(rt: &Runtime) -> Result<()> {
    let pi = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
    let mut counters = rt.upload(&[[0; 4], [u32::MAX; 4], pi])?;
    let keys = rt.upload(&[[0; 2], [u32::MAX; 2], [0xa409_3822, 0x299f_31d0]])?;
    Philox::run_kernel_call_interface(rt, Grid::items(3), &keys, &mut counters)?;
    let answers = [
        [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
        [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ];
    assert_eq!(counters.to_vec()?, answers);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_kernel_compiles() {
    gpuca_tests::assert_kernels_compile(&gpuca::registry::kernels(), &[]);
}
