//! Breadth-first search, one launch a level: atomics, a queue that threads append to, and a loop
//! on the host that waits for the queue's length.

use gpuca::{Result, prelude::*};
use std::collections::VecDeque;

const UNSEEN: u32 = u32::MAX;

struct Queue {
    nodes: Buffer<u32>,
    len: Buffer<u32>,
}

/// What a kernel sees when it is passed a `&mut Queue`.
#[derive(DeviceType)]
#[gpuca(from = &mut Queue)]
struct Appender<'a> {
    nodes: Scatter<'a, u32>,
    len: Scatter<'a, u32>,
}

#[gpuca_fn]
impl Appender<'_> {
    fn push(&self, node: u32) {
        self.nodes.set(self.len.atomic_add(0, 1) as usize, node);
    }
}

struct Expand;

#[gpuca_kernel(Expand, default_kernel, max_threads = 256)]
fn expand(
    block: &Block,
    edges: &[[u32; 2]],
    frontier: &[u32],
    depth: u32,
    depths: Scatter<u32>,
    next: Appender<'_>,
) {
    for i in block.grid_range(0..frontier.len()) {
        for node in edges[frontier[i] as usize] {
            // Of the threads that find a node, only the first sees it unseen.
            if depths.atomic_min(node as usize, depth) == UNSEEN {
                next.push(node);
            }
        }
    }
}

/// The number of edges from node 0 to each node.
fn search(rt: &Runtime, edges: &[[u32; 2]]) -> Result<Vec<u32>> {
    let edges = rt.upload(edges)?;
    let mut depths = rt.filled(edges.len(), UNSEEN)?;
    depths.write_at(0, 0)?;

    let (mut frontier, mut depth) = (rt.upload(&[0])?, 0);
    while !frontier.is_empty() {
        depth += 1;
        let mut next = Queue {
            nodes: rt.uninitialized(2 * frontier.len())?,
            len: rt.zeroed(1)?,
        };
        let grid = Grid::items(frontier.len());
        Expand::run_kernel_call_interface(
            rt,
            grid,
            &edges,
            &frontier,
            depth,
            &mut depths,
            &mut next,
        )?;
        frontier = next.nodes;
        frontier.truncate(next.len.read_at(0)? as usize);
    }
    depths.to_vec()
}

fn search_on_host(edges: &[[u32; 2]]) -> Vec<u32> {
    let (mut depths, mut queue) = (vec![UNSEEN; edges.len()], VecDeque::from([0]));
    depths[0] = 0;
    while let Some(from) = queue.pop_front() {
        for to in edges[from].map(|node| node as usize) {
            if depths[to] == UNSEEN {
                depths[to] = depths[from] + 1;
                queue.push_back(to);
            }
        }
    }
    depths
}

/// Searches a graph with two edges out of each node. Gives the depth of each node that it reaches.
pub(crate) fn run(rt: &Runtime, nodes: u64) -> Result<Vec<u32>> {
    let targets = |n: u64| [n * n + 1, 6 * n + 5].map(|target| (target % nodes) as u32);
    let edges: Vec<_> = (0..nodes).map(targets).collect();
    let mut depths = search(rt, &edges)?;
    assert_eq!(depths, search_on_host(&edges));
    depths.retain(|&depth| depth != UNSEEN);
    Ok(depths)
}

fn main() -> Result<()> {
    let depths = run(&Runtime::from_env()?, 100_003)?;
    let deepest = depths.iter().max().unwrap_or(&0);
    println!(
        "reached {} nodes, the last at depth {deepest}",
        depths.len()
    );
    Ok(())
}
