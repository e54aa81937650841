//! Sobel edge detection in an 8-bit grey image, modelled on the CUDA samples.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const SIDE: usize = 16;

struct Sobel;

#[gpuca_kernel(Sobel, default_kernel, threads = (SIDE, SIDE))]
fn sobel(block: &mut Block, width: usize, height: usize, image: &[u8], edges: Tiles<u8>) {
    let [x, y, _] = block.global_index_3d();
    if x >= width || y >= height {
        return;
    }
    let strength = if x == 0 || y == 0 || x == width - 1 || y == height - 1 {
        0
    } else {
        let at = |x: usize, y: usize| i32::from(image[y * width + x]);
        let column = |x: usize| at(x, y - 1) + 2 * at(x, y) + at(x, y + 1);
        let row = |y: usize| at(x - 1, y) + 2 * at(x, y) + at(x + 1, y);
        let (gx, gy) = (column(x + 1) - column(x - 1), row(y + 1) - row(y - 1));
        (gx.abs() + gy.abs()).min(255) as u8
    };
    let [tx, ty, _] = block.thread_index_3d();
    edges.row(block, ty)[tx] = strength;
}

pub fn run(bench: &Bench) -> Result {
    let (rt, width, height) = (bench.rt, bench.size(8192, 50), bench.size(8192, 37));
    let n = width * height;
    // Faint noise on a chequerboard, so that only the squares' edges saturate.
    let image: Vec<u8> = (bench.words(n, 32).into_iter().enumerate())
        .map(|(i, noise)| noise as u8 + 160 * ((i % width / 20 + i / width / 20) % 2) as u8)
        .collect();
    let (our_image, mut edges) = (rt.upload(&image)?, rt.zeroed(n)?);
    let (image, twin) = (bench.twin(&image)?, bench.twin(&vec![0_u8; n])?);
    let (across, down) = (width.div_ceil(SIDE), height.div_ceil(SIDE));
    bench.time(
        || {
            let tiles = edges.tiles_2d(width, [SIDE, SIDE]);
            Sobel::run_kernel_call_interface(
                rt,
                Grid::blocks([across, down]),
                width,
                height,
                &our_image,
                tiles,
            )
        },
        &[launch!(
            sobel,
            [across, down],
            [SIDE as u32, SIDE as u32],
            width as i32,
            height as i32,
            image,
            twin
        )],
    )?;
    bench.same_bits(&edges.to_vec()?, twin)
}
