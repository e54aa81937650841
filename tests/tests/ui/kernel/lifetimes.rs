use gpuca::prelude::*;

struct K;

#[gpuca_kernel(K, default_kernel)]
fn keeps_its_input<'a: 'static>(_input: &'a [u32]) {}

mod alias {
    type Items<T> = gpuca::Items<'static, T>;

    #[gpuca::gpuca_kernel(super::K, aliased)]
    fn keeps_its_output(_output: Items<u32>) {}
}

fn main() {}
