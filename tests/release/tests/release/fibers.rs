//! Kernels that loops would get wrong, or that would not compile as loops.

use super::Words;
use gpuca::prelude::*;

struct Fibers;

#[gpuca_fn]
fn place(block: &Block<Words>) -> usize {
    block.index() * 64 + block.thread_index()
}

#[gpuca_fn]
fn mirror(block: &mut Block<Words>, word: u32) -> u32 {
    let t = block.thread_index();
    block.shared[t] = word;
    block.sync();
    block.shared[63 - t]
}

#[gpuca_kernel(Fibers, barrier_in_a_helper, threads = 64)]
fn barrier_in_a_helper(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    block.sync();
    let word = mirror(block, input[place(block)]);
    output.set(place(block), word);
}

#[gpuca_kernel(Fibers, one_warp_sums, threads = 64)]
fn one_warp_sums(block: &mut Block<Words>, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let mut word = input[place(block)];
    if block.warp_index() == 1 {
        word = block.warp_sum(word);
    }
    output.set(place(block), word);
}

#[gpuca_kernel(Fibers, sum_by_another_name, threads = 64)]
fn sum_by_another_name(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let first = block.sum(input[place(block)]);
    let second = Block::sum(block, first);
    output.set(place(block), second);
}

#[gpuca_kernel(Fibers, scan_of_two_steps, threads = 64)]
fn scan_of_two_steps(block: &mut Block<Words>, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let total = block.sum(input[place(block)]);
    let (before, _) = block.warp_exclusive_sum(total);
    output.set(place(block), before);
}

#[gpuca_kernel(Fibers, read_before_a_sum, threads = 64)]
fn read_before_a_sum(block: &mut Block<Words>, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let t = block.thread_index();
    block.shared[t] = input[t];
    block.sync();
    let word = block.shared[63 - t] + block.sum(1);
    block.shared[t] = 0;
    output.set(place(block), word);
}

#[gpuca_kernel(Fibers, operand_changes_a_read, threads = 64)]
fn operand_changes_a_read(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut word = input[place(block)];
    let total = word + block.sum(std::mem::replace(&mut word, 1));
    output.set(place(block), total + word);
}

#[gpuca_kernel(Fibers, vote_behind_a_test, threads = 64)]
fn vote_behind_a_test(
    block: &mut Block<Words>,
    n: usize,
    _input: &[u32],
    output: Scatter<'_, u32>,
) {
    let is_any = n > 0 && block.any(block.lane() == n);
    output.set(place(block), u32::from(is_any));
}

#[gpuca_kernel(Fibers, tickets_of_warps, threads = 64)]
fn tickets_of_warps(block: &mut Block<Words>, _n: usize, _input: &[u32], output: Scatter<'_, u32>) {
    for _ in 0..2 {
        let ticket = output.atomic_add(block.index() * 64, 1);
        let first = block.warp_shuffle(ticket, 0);
        output.atomic_add(block.index() * 64 + 1 + block.warp_index(), first);
    }
}

#[gpuca_kernel(Fibers, barrier_by_another_name, threads = 64)]
fn barrier_by_another_name(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let t = block.thread_index();
    let same = &mut *block;
    same.shared[t] = input[t];
    same.sync();
    output.set(place(block), block.shared[63 - t]);
}

#[gpuca_kernel(Fibers, barrier_in_a_closure, threads = 64)]
fn barrier_in_a_closure(
    block: &mut Block<Words>,
    n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let t = block.thread_index();
    block.shared[t] = input[t];
    (0..n).for_each(|_| block.sync());
    output.set(place(block), block.shared[63 - t]);
}

#[gpuca_kernel(Fibers, condition_of_a_thread, threads = 64)]
fn condition_of_a_thread(
    block: &mut Block<Words>,
    _n: usize,
    _input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut left = block.thread_index() + 128;
    let mut rounds = 0;
    while left >= 64 {
        block.sync();
        left -= 64;
        rounds += 1;
    }
    output.set(place(block), rounds);
}

#[gpuca_kernel(Fibers, counter_that_a_thread_changes, threads = 64)]
fn counter_that_a_thread_changes(
    block: &mut Block<Words>,
    n: usize,
    _input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut left = n;
    while left > 0 {
        block.sync();
        if block.thread_index() < 64 {
            left -= 1;
        }
    }
    output.set(place(block), left as u32 + 1);
}

#[gpuca_kernel(Fibers, counter_behind_a_reference, threads = 64)]
fn counter_behind_a_reference(
    block: &mut Block<Words>,
    n: usize,
    _input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut left = n;
    while left > 0 {
        block.sync();
        let lent = &mut left;
        *lent -= block.thread_index() / 64 + 1;
    }
    output.set(place(block), left as u32 + 1);
}

#[gpuca_kernel(Fibers, borrow_of_a_local, threads = 64)]
fn borrow_of_a_local(block: &mut Block<Words>, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let mut own = [0; 2];
    let first = &mut own[0];
    block.sync();
    *first = input[place(block)];
    block.sync();
    output.set(place(block), own[0]);
}

#[gpuca_kernel(Fibers, moved_and_set_again, threads = 64)]
fn moved_and_set_again(
    block: &mut Block<Words>,
    n: usize,
    _input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut range = block.thread_index()..70;
    block.sync();
    let count = range.count();
    block.sync();
    range = 0..n;
    output.set(place(block), (count + range.count()) as u32);
}

#[gpuca_kernel(Fibers, closure_across_a_barrier, threads = 64)]
fn closure_across_a_barrier(
    block: &mut Block<Words>,
    n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let t = block.thread_index();
    let word = |i: usize| input[t + i];
    block.sync();
    output.set(place(block), word(n));
}

#[gpuca_kernel(Fibers, set_after_its_barrier, threads = 64)]
fn set_after_its_barrier(
    block: &mut Block<Words>,
    n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let word;
    block.sync();
    if n > 1 {
        word = input[place(block)];
        block.sync();
    } else {
        word = 1;
    }
    output.set(place(block), word);
}

#[gpuca_kernel(Fibers, items_across_a_barrier, threads = 64)]
fn items_across_a_barrier(
    block: &mut Block<Words>,
    _n: usize,
    input: &[u32],
    mut output: Items<'_, u32>,
) {
    if let Some((i, word)) = output.next() {
        *word = input[i];
    }
    block.sync();
    for (_, word) in output {
        *word = 0;
    }
}

#[gpuca_kernel(Fibers, changed_and_shadowed, threads = 64)]
fn changed_and_shadowed(
    block: &mut Block<Words>,
    n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let mut word = input[place(block)];
    for _ in 0..n {
        word += 1;
        let word = word / 2;
        output.set(place(block), word);
        block.sync();
    }
    output.set(place(block), word);
}

#[gpuca_kernel(Fibers, inner_constant, threads = 64)]
fn inner_constant(block: &mut Block<Words>, n: usize, _input: &[u32], output: Scatter<'_, u32>) {
    const STEP: u32 = 1;
    let outer = STEP;
    for _ in 0..n {
        const STEP: u32 = 10;
        block.sync();
        output.set(place(block), outer + STEP);
    }
}

#[gpuca_kernel(Fibers, prints, threads = 64)]
fn prints(block: &mut Block<Words>, n: usize, _input: &[u32], output: Scatter<'_, u32>) {
    if n == 0 {
        println!("once for each thread");
    }
    block.sync();
    output.set(place(block), 1);
}

#[gpuca_kernel(Fibers, large_array, threads = 64)]
fn large_array(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let mut own = [0; 300];
    own[n] = input[place(block)];
    block.sync();
    output.set(place(block), own[5]);
}

macro_rules! with_its_own_word {
    ($word:ident) => {
        #[gpuca_kernel(Fibers, two_of_one_name, threads = 64)]
        fn two_of_one_name(
            block: &mut Block<Words>,
            _n: usize,
            input: &[u32],
            output: Scatter<'_, u32>,
        ) {
            let word = input[place(block)];
            let $word = input[place(block) + 1];
            block.sync();
            output.set(place(block), word * 1024 + $word);
        }
    };
}

with_its_own_word!(word);

mod hiding {
    use super::*;

    #[gpuca_fn]
    trait Mirrored {
        fn warp_count(&mut self) -> usize;
    }

    #[gpuca_fn]
    impl Mirrored for Block<Words> {
        fn warp_count(&mut self) -> usize {
            63 - self.thread_index()
        }
    }

    #[gpuca_kernel(Fibers, a_trait_hides_a_method, threads = 64)]
    fn a_trait_hides_a_method(
        block: &mut Block<Words>,
        _n: usize,
        input: &[u32],
        output: Scatter<'_, u32>,
    ) {
        let mut own = block.warp_count();
        while own > 63 {
            block.sync();
            own -= 1;
        }
        output.set(block.global_index(), input[own]);
    }
}

mod flushing {
    use super::*;

    #[gpuca_fn]
    trait Flush {
        fn sync(&self, output: Scatter<'_, u32>);
    }

    #[gpuca_fn]
    impl Flush for Block {
        fn sync(&self, output: Scatter<'_, u32>) {
            output.set(self.global_index(), 7);
        }
    }

    #[gpuca_kernel(Fibers, an_own_sync, threads = 64)]
    fn an_own_sync(block: &Block, _n: usize, _input: &[u32], output: Scatter<'_, u32>) {
        block.sync(output);
    }
}

#[gpuca_fn]
fn reach() -> usize {
    2
}

#[gpuca_kernel(Fibers, a_variable_hides_a_function, threads = 64)]
fn a_variable_hides_a_function(
    block: &mut Block,
    _n: usize,
    input: &[u32],
    output: Scatter<'_, u32>,
) {
    let offset = reach;
    let reach = offset() + 1;
    for i in 0..reach {
        block.sync();
        output.set(block.global_index(), input[offset() + i]);
    }
}

#[gpuca_kernel(Fibers, an_address_is_kept, threads = 64)]
fn an_address_is_kept(block: &mut Block, _n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let words = [input[0]; 4];
    let start = words.as_ptr() as usize;
    block.sync();
    let offset = (&raw const words[2] as usize).wrapping_sub(start);
    output.set(block.global_index(), offset as u32);
}
