// These are plain functions, since the borrows of a kernel's body are rustc's own business.
use gpuca::prelude::*;

fn shared_across_a_barrier(block: &mut Block<u32>) {
    let mine = &mut *block.shared;
    block.sync();
    *mine = 1;
}

fn dynamic_shared_across_a_wait(block: &mut Block) {
    let mine = block.dynamic_shared::<u32>();
    block.wait_until(|| true);
    mine[0] = 1;
}

fn tile_across_a_barrier(block: &mut Block, mut tiles: Tiles<u32>) {
    let mine = tiles.of_mut(block);
    block.sync();
    mine[0] = 1;
}

fn one_tile_twice(block: &mut Block, tiles: Tiles<u32>) {
    let first = tiles.of(block);
    tiles.of(block)[0] = 2;
    first[0] = 1;
}

fn one_row_twice(block: &mut Block, mut tiles: Tiles<u32>) {
    let first = tiles.row_mut(block, 0);
    tiles.row_mut(block, 0)[0] = 2;
    first[0] = 1;
}

fn items_twice(items: Items<u32>) {
    let _ = items.zip(items);
}

fn block_on_another_thread(block: &mut Block) {
    std::thread::scope(|scope| drop(scope.spawn(|| block.sync())));
}

fn main() {}
