//! Checks a launch against its kernel, and works out the lengths and tiles that the kernel sees.

use super::setup::LaunchSetup;
use crate::{
    Argument,
    argument::Content,
    backend::{Extent, Limits, LoweredKernel},
    grid::GridKind,
    operation::Shape,
    region::{FOREIGN_BUFFER, Region, Tiling},
};
use gpuca_core::{
    KernelDescriptor,
    descriptor::Parameter,
    host::{TileShape, ViewShape},
    lower::Threads,
};
use gpuca_ir::{ParameterKind, Width};

/// The most blocks over all axes and runs, on any device. Beyond it, a thread's number in the grid
/// could overflow.
const MAX_TOTAL_BLOCKS: usize = 1 << 40;

/// Gives the reason if the launch is wrong. Sets the arguments' shapes.
pub(super) fn validate(
    runtime: u64,
    limits: &Limits,
    kernel: &KernelDescriptor,
    setup: &LaunchSetup<'_>,
    arguments: &mut [Argument<'_>],
) -> Result<Shape, String> {
    let shape = shape(limits, kernel, setup)?;
    if arguments.len() != kernel.parameters.len() {
        let (takes, given) = (kernel.parameters.len(), arguments.len());
        return Err(format!("it takes {takes} arguments, but got {given}"));
    }
    for (parameter, argument) in kernel.parameters.iter().zip(arguments) {
        resolve(runtime, setup.grid, &shape, parameter, argument)
            .map_err(|reason| format!("the argument `{}` {reason}", parameter.name))?;
    }
    Ok(shape)
}

pub(super) fn shape(
    limits: &Limits,
    kernel: &KernelDescriptor,
    setup: &LaunchSetup<'_>,
) -> Result<Shape, String> {
    let (start, end) = (setup.runs.start, setup.runs.end);
    let [max_x, _, max_runs] = limits.grid_blocks.map(|count| count as usize);
    if start > end || end > u32::MAX as usize || end - start > max_runs {
        return Err(format!(
            "the run range {start}..{end} must ascend, end below 2^32, and hold at most {max_runs} runs"
        ));
    }
    let max_threads = kernel.width.max_threads() as usize;
    let is_exact = matches!(kernel.width, Width::Exact(_));
    match setup.threads {
        Some(threads) if is_exact && threads != max_threads => {
            return Err(format!(
                "it has exactly {max_threads} threads, but the launch asks for {threads}"
            ));
        }
        Some(threads) if !(1..=max_threads).contains(&threads) => {
            return Err(format!(
                "it takes 1 to {max_threads} threads, but the launch asks for {threads}"
            ));
        }
        _ => {}
    }
    let extent = match setup.grid {
        GridKind::Auto => Extent::Fill,
        GridKind::Items(items) if !is_exact && items <= max_x * max_threads => {
            Extent::Items(items as u64)
        }
        GridKind::Items(items) => blocks(limits, [items.div_ceil(max_threads), 1, 1], end - start)?,
        GridKind::Blocks(counts) => blocks(limits, counts, end - start)?,
    };
    let bytes = setup.dynamic_shared_bytes;
    Ok(Shape {
        extent,
        threads: setup
            .threads
            .filter(|_| !is_exact)
            .map(|threads| threads as u32),
        runs: start as u32..end as u32,
        old_contents: setup.old_contents,
        dynamic_shared_bytes: u32::try_from(bytes)
            .map_err(|_| format!("no device has {bytes} bytes of shared memory"))?,
    })
}

/// Checks that `Grid::items` or `Grid::auto` suits the way the kernel indexes its work, and fixes
/// the number of blocks where the result could depend on it.
pub(super) fn fit_grid(
    limits: &Limits,
    kernel: &LoweredKernel,
    grid: GridKind,
    shape: &mut Shape,
) -> Result<(), String> {
    let (sharing, [width, rows, layers]) = (kernel.sharing, kernel.block_size(shape.threads));
    let name = match grid {
        GridKind::Blocks(_) => return Ok(()),
        GridKind::Items(_) => "Grid::items",
        GridKind::Auto => "Grid::auto",
    };
    if sharing.takes_by_row || sharing.takes_by_axis && rows * layers > 1 {
        return Err(format!(
            "it takes its work by its position on several axes, but `{name}` lays all blocks \
                 along `x`: use `Grid::blocks([x, y, z])`"
        ));
    }
    if sharing.takes_by_place && grid == GridKind::Auto {
        return Err(
            "it takes its work by its place in the grid, so what it covers would \
                depend on the blocks that `Grid::auto` picks: use `Grid::items` or \
                `Grid::blocks`, or loop over `Items` or `block.grid_range(…)`"
                .into(),
        );
    }
    if let Extent::Items(items) = shape.extent
        && (sharing.threads != Threads::Any || sharing.sees_blocks || !sharing.strides)
    {
        let count = items.div_ceil(width.into()) as usize;
        shape.extent = blocks(limits, [count, 1, 1], shape.runs.len())?;
    }
    Ok(())
}

fn blocks(limits: &Limits, counts: [usize; 3], runs: usize) -> Result<Extent, String> {
    let [x, y, z] = counts;
    let max = limits.grid_blocks.map(|count| count as usize);
    if x > max[0] || y > max[1] || z.saturating_mul(runs.max(1)) > max[2] {
        let runs = if runs > 1 {
            format!(" for each of {runs} runs")
        } else {
            String::new()
        };
        return Err(format!(
            "the grid of {counts:?} blocks{runs} is too large: the limits are {max:?}, \
             where the last is for `z` times the number of runs"
        ));
    }
    if (x * y).saturating_mul(z * runs) > MAX_TOTAL_BLOCKS {
        return Err(format!(
            "the grid of {counts:?} blocks is too large: a launch has at most 2^40"
        ));
    }
    Ok(Extent::Blocks(counts.map(|count| count as u32)))
}

/// Checks an argument against its parameter, and sets its shape.
fn resolve(
    runtime: u64,
    grid: GridKind,
    shape: &Shape,
    parameter: &Parameter,
    argument: &mut Argument<'_>,
) -> Result<(), String> {
    use ParameterKind::{Items, Reference, Scatter, Slice, Tiles, Value};
    let (region, tiling) = match (parameter.kind, &argument.content) {
        _ if parameter.element.id != argument.element.id => {
            return Err(mismatch(parameter, argument));
        }
        (Value, Content::Value(_)) => return Ok(()),
        (Reference | Slice, Content::Read(region)) => (region, &Tiling::Equal),
        (Items | Scatter, Content::Write(region, tiling @ Tiling::Equal))
        | (Tiles, Content::Write(region, tiling)) => (region, tiling),
        _ => return Err(mismatch(parameter, argument)),
    };
    if region.runtime != runtime {
        return Err(FOREIGN_BUFFER.into());
    }
    let len = region.len;
    argument.shape = match parameter.kind {
        Reference if len != 1 => {
            return Err(format!(
                "is a reference, which takes a buffer of 1 element, not {len}"
            ));
        }
        Value | Reference => ViewShape::Reference,
        Slice | Scatter => ViewShape::Slice { len },
        Items => ViewShape::Items {
            len: items_per_run(grid, len, shape.runs.len())?,
            first_run: shape.runs.start as usize,
        },
        Tiles => ViewShape::Tiles(tile_shape(*region, *tiling, shape)?),
    };
    Ok(())
}

fn items_per_run(grid: GridKind, len: usize, runs: usize) -> Result<usize, String> {
    let GridKind::Items(items) = grid else {
        return equal_share(len, runs, "runs");
    };
    if items.checked_mul(runs) == Some(len) {
        return Ok(items);
    }
    let reason = format!("has {len} elements, but the grid is `Grid::items({items})`");
    Err(if runs == 1 {
        reason
    } else {
        format!("{reason} for each of {runs} runs")
    })
}

fn tile_shape(region: Region, tiling: Tiling, shape: &Shape) -> Result<TileShape, String> {
    let Extent::Blocks(blocks) = shape.extent else {
        return Err("is divided among the blocks, so the grid must be `Grid::blocks(…)`".into());
    };
    let tiles = blocks
        .iter()
        .map(|&count| count as usize)
        .product::<usize>()
        * shape.runs.len();
    let len = region.len;
    let (table, width, height, row_len) = match tiling {
        Tiling::Equal => {
            let among = "blocks; for a short last tile use `buffer.tiles(len)`";
            (None, equal_share(len, tiles, among)?, 0, 0)
        }
        Tiling::Length(width) => (None, width.min(len), 0, 0),
        Tiling::Offsets(table) if table.runtime != region.runtime => {
            return Err(format!("has an offset table that {FOREIGN_BUFFER}"));
        }
        Tiling::Offsets(table) if table.len != tiles + 1 => {
            return Err(format!(
                "has a table of {} offsets, but {tiles} blocks need {}",
                table.len,
                tiles + 1
            ));
        }
        Tiling::Offsets(table) => (Some(table), 0, 0, 0),
        // An empty matrix has empty tiles, whatever its shape.
        Tiling::Rectangles { .. } if len == 0 => (None, 0, 1, 1),
        Tiling::Rectangles { row_len, .. } if !len.is_multiple_of(row_len) => {
            return Err(format!(
                "has {len} elements, which are no whole rows of {row_len}"
            ));
        }
        Tiling::Rectangles { width, height, .. } if width == 0 || height == 0 => {
            return Err(format!("has tiles of {width} by {height} elements"));
        }
        Tiling::Rectangles {
            row_len,
            width,
            height,
        } => (None, width.min(row_len), height.min(len / row_len), row_len),
    };
    // A tile's start must not overflow, or two blocks could get the same elements.
    if tiles.checked_mul(width.max(height)).is_none() {
        return Err(format!("cannot be divided among {tiles} blocks"));
    }
    Ok(TileShape {
        len,
        offsets: table.map_or((0, 0), |table| (table.address, table.len)),
        first_run: shape.runs.start as usize,
        width,
        height,
        row_len,
    })
}

fn equal_share(len: usize, parts: usize, what: &str) -> Result<usize, String> {
    match parts {
        0 => Ok(0),
        1 => Ok(len),
        _ if len.is_multiple_of(parts) => Ok(len / parts),
        _ => Err(format!(
            "has {len} elements, which do not divide equally among {parts} {what}"
        )),
    }
}

#[cold]
fn mismatch(parameter: &Parameter, argument: &Argument<'_>) -> String {
    let given = match argument.content {
        Content::Value(_) => "a value of",
        Content::Read(_) => "a read-only buffer of",
        Content::Write(_, Tiling::Equal) => "a writable buffer of",
        Content::Write(..) => "tiles of",
    };
    let expected = parameter.kind.spell(&parameter.element.name());
    format!(
        "must be `{expected}`, but is {given} `{}`",
        argument.element.name()
    )
}
