//! What a pair sees of whoever runs it.

use std::{cell::RefCell, marker::PhantomData};

use bytemuck::Pod;
use gpuca::Runtime;

/// The result of a pair, or of one of its steps.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs both sides of a pair.
pub trait Judge {
    /// Whether to use the sizes that fill a GPU.
    fn is_full_size(&self) -> bool;

    /// Makes the next buffer of the twin.
    fn upload(&mut self, bytes: &[u8]) -> Result;

    /// Runs `ours` and the twin's launches equally often.
    fn time(&mut self, ours: &mut dyn FnMut() -> gpuca::Result<()>, twin: &[Launch]) -> Result;

    /// Compares a result of ours with a buffer of the twin.
    fn compare(&mut self, ours: &[u8], buffer: usize, tolerance: Tolerance) -> Result;
}

/// How far the twin's result may be from ours.
#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    /// The same bits.
    Exact,
    /// Each `f32` within this fraction of its size, or of 1 if that is more.
    Relative(f32),
}

/// A pair's runtime, data and twin.
pub struct Bench<'a> {
    /// Where gpuca's side runs.
    pub rt: &'a Runtime,
    judge: RefCell<&'a mut dyn Judge>,
    buffers: RefCell<usize>,
    rng: RefCell<fastrand::Rng>,
}

impl<'a> Bench<'a> {
    /// For one run of one pair.
    pub fn new(rt: &'a Runtime, judge: &'a mut dyn Judge) -> Self {
        Self {
            rt,
            judge: RefCell::new(judge),
            buffers: RefCell::new(0),
            rng: RefCell::new(fastrand::Rng::with_seed(1)),
        }
    }

    /// `full` in a benchmark, and `small` in a test.
    pub fn size(&self, full: usize, small: usize) -> usize {
        if self.judge.borrow().is_full_size() {
            full
        } else {
            small
        }
    }

    /// Uniform in `low..high`.
    pub fn floats(&self, len: usize, low: f32, high: f32) -> Vec<f32> {
        let mut rng = self.rng.borrow_mut();
        (0..len).map(|_| low + rng.f32() * (high - low)).collect()
    }

    /// Uniform in `0..limit`.
    pub fn words(&self, len: usize, limit: u32) -> Vec<u32> {
        let mut rng = self.rng.borrow_mut();
        (0..len).map(|_| rng.u32(..limit)).collect()
    }

    /// A buffer for the twin.
    pub fn twin<T: Pod>(&self, values: &[T]) -> Result<Twin<T>> {
        (self.judge.borrow_mut()).upload(bytemuck::cast_slice(values))?;
        Ok(Twin(self.buffers.replace_with(|n| *n + 1), PhantomData))
    }

    /// Times one repetition of each side. Both are repeated equally often.
    pub fn time(&self, mut ours: impl FnMut() -> gpuca::Result<()>, twin: &[Launch]) -> Result {
        self.judge.borrow_mut().time(&mut ours, twin)
    }

    /// Fails unless the twin's buffer holds the same bits.
    pub fn same_bits<T: Pod>(&self, ours: &[T], twin: Twin<T>) -> Result {
        (self.judge.borrow_mut()).compare(bytemuck::cast_slice(ours), twin.0, Tolerance::Exact)
    }

    /// For sums in another order, and for another math library.
    pub fn close(&self, ours: &[f32], twin: Twin<f32>, tolerance: f32) -> Result {
        let tolerance = Tolerance::Relative(tolerance);
        (self.judge.borrow_mut()).compare(bytemuck::cast_slice(ours), twin.0, tolerance)
    }
}

/// A buffer of the twin.
#[derive(Clone, Copy)]
pub struct Twin<T>(usize, PhantomData<T>);

/// An argument of the twin's kernel.
pub enum Argument {
    /// A pointer to the buffer of this number.
    Buffer(usize),
    /// A number, in the low bytes.
    Bits(u64),
}

impl<T> From<Twin<T>> for Argument {
    fn from(twin: Twin<T>) -> Self {
        Self::Buffer(twin.0)
    }
}

macro_rules! numbers {
    ($($ty:ty => $bits:expr),*) => {$(
        impl From<$ty> for Argument {
            fn from(value: $ty) -> Self {
                Self::Bits($bits(value).into())
            }
        }
    )*};
}

numbers!(i32 => i32::cast_unsigned, u32 => u32::from, u64 => u64::from, f32 => f32::to_bits, f64 => f64::to_bits);

/// A launch of an `extern "C"` kernel of the twin.
pub struct Launch {
    /// The kernel's name.
    pub kernel: &'static str,
    /// The grid.
    pub blocks: [usize; 3],
    /// The block.
    pub threads: [u32; 3],
    /// In the kernel's order.
    pub arguments: Vec<Argument>,
}

/// `launch!(name, [blocks…], [threads…], arguments…)`, with one to three axes.
#[macro_export]
macro_rules! launch {
    ($kernel:ident, [$($blocks:expr),+], [$($threads:expr),+] $(, $argument:expr)* $(,)?) => {
        $crate::Launch {
            kernel: stringify!($kernel),
            blocks: *[$($blocks,)+ 1, 1].first_chunk().expect("there are three"),
            threads: *[$($threads,)+ 1, 1].first_chunk().expect("there are three"),
            arguments: vec![$($argument.into()),*],
        }
    };
}
