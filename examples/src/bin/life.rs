//! Conway's Game of Life on a torus: a stencil between two buffers that swap places.

use gpuca::{Result, prelude::*};

#[derive(Clone, Copy, DeviceType)]
struct Torus {
    width: usize,
    height: usize,
}

struct Life;

#[gpuca_kernel(Life, default_kernel)]
fn generation(torus: Torus, cells: &[bool], next: Items<bool>) {
    let Torus { width, height } = torus;
    for (i, next) in next {
        let (x, y) = (i % width, i / width);
        let mut alive = 0;
        for row in [y + height - 1, y, y + 1] {
            for column in [x + width - 1, x, x + 1] {
                alive += u8::from(cells[row % height * width + column % width]);
            }
        }
        // The count includes the cell itself.
        *next = matches!((cells[i], alive), (_, 3) | (true, 4));
    }
}

/// The same rule another way: each living cell tells its neighbours.
fn generation_on_host(Torus { width, height }: Torus, cells: &[bool]) -> Vec<bool> {
    let mut neighbours = vec![0; cells.len()];
    for i in (0..cells.len()).filter(|&i| cells[i]) {
        for (dx, dy) in (0..9).filter(|&n| n != 4).map(|n| (n % 3, n / 3)) {
            let (x, y) = (i % width + width + dx - 1, i / width + height + dy - 1);
            neighbours[y % height * width + x % width] += 1;
        }
    }
    let lives = |(&alive, count)| count == 3 || (alive && count == 2);
    cells.iter().zip(neighbours).map(lives).collect()
}

/// Lets an R-pentomino grow from a corner, across the edges, and draws what has become of it.
pub(crate) fn run(rt: &Runtime, [width, height]: [usize; 2], generations: usize) -> Result<String> {
    let torus = Torus { width, height };
    let mut expected = vec![false; width * height];
    for (x, y) in [(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)] {
        expected[y * width + x] = true;
    }

    let mut cells = rt.upload(&expected)?;
    let mut next = cells.try_clone()?;
    for _ in 0..generations {
        Life::run_kernel_call_interface(rt, Grid::items(cells.len()), torus, &cells, &mut next)?;
        std::mem::swap(&mut cells, &mut next);
        expected = generation_on_host(torus, &expected);
    }
    let cells = cells.to_vec()?;
    assert_eq!(cells, expected);

    let draw = |row: &[bool]| {
        row.iter()
            .map(|&alive| if alive { '#' } else { '.' })
            .collect()
    };
    Ok(cells
        .chunks(width)
        .map(draw)
        .collect::<Vec<String>>()
        .join("\n"))
}

fn main() -> Result<()> {
    println!("{}", run(&Runtime::from_env()?, [72, 24], 100)?);
    Ok(())
}
