//! Large arrays are built where they are to lie.

use gpuca::{Result, prelude::*, registry::find_kernel};
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{architecture, on_backends};
use std::array::from_fn;

on_backends!(an_array_may_be_made_from_its_old_value);

const WORDS: usize = 4096;

#[derive(DeviceType)]
struct Stack {
    top: usize,
    words: [[u32; WORDS / 2]; 2],
}

#[gpuca_fn]
impl Stack {
    fn new(top: usize) -> Self {
        Self {
            top,
            words: [[7; WORDS / 2]; 2],
        }
    }
}

#[gpuca_fn]
fn reversed(words: &[u32; WORDS]) -> [u32; WORDS] {
    from_fn(|i| words[WORDS - 1 - i])
}

struct Array;

#[gpuca_kernel(Array, repeated, threads = 1)]
fn repeated(values: Items<u32>) {
    for (i, value) in values {
        let mut words = [1; WORDS];
        words[i] = 3;
        *value = words[*value as usize];
    }
}

#[gpuca_kernel(Array, computed, threads = 1)]
fn computed(input: &[u32], values: Items<u32>) {
    for (i, value) in values {
        let mut words: [u32; WORDS] = from_fn(|j| input[j] + i as u32);
        words.swap(i, 3);
        *value = words[*value as usize];
    }
}

#[gpuca_kernel(Array, constructed, threads = 1)]
fn constructed(values: Items<u32>) {
    for (i, value) in values {
        let mut stack = Stack::new(i);
        stack.words[i % 2][stack.top] = 3;
        *value = stack.words[i / 2][*value as usize];
    }
}

#[gpuca_kernel(Array, replaced, threads = 1)]
fn replaced(values: Items<u32>) {
    for (_, value) in values {
        let mut words = from_fn(|i| i as u32);
        let old = &words;
        words = reversed(old);
        *value = words[*value as usize];
    }
}

fn an_array_may_be_made_from_its_old_value(rt: &Runtime) -> Result<()> {
    let mut values = rt.upload(&[0, 4095])?;
    Array::REPLACED.run_kernel_call_interface(rt, Grid::items(2), &mut values)?;
    assert_eq!(values.to_vec()?, [4095, 0]);
    Ok(())
}

/// How many arrays a thread's frame holds.
fn arrays_in_frame(name: &str) -> usize {
    let kernel = LoweredKernel::new(find_kernel(name).unwrap()).unwrap();
    let ptx = gpuca_cuda::ptx(&kernel, &architecture()).unwrap();
    let frames = ptx.lines().filter(|line| line.contains(".local .align"));
    let bytes = frames.map(|line| line.split(['[', ']']).nth(1).unwrap().parse::<usize>());
    bytes.map(Result::unwrap).max().unwrap() / size_of::<[u32; WORDS]>()
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_an_array_takes_its_room_once() {
    let names = ["Array::repeated", "Array::computed", "Array::constructed"];
    assert_eq!(names.map(arrays_in_frame), [1; 3]);
}

#[test]
fn a_result_is_copied_where_the_call_may_read_its_place() {
    let kernel = LoweredKernel::new(find_kernel("Array::replaced").unwrap()).unwrap();
    let source = gpuca_cuda::source(&kernel);
    assert!(
        source.contains(", old") && !source.contains("(words, old"),
        "{source}"
    );
}
