//! What a kernel calls when it is split at its barriers into loops over its threads.
//!
//! `kernel/split` in `gpuca-macros` generates that variant of the kernel, and says how it works.

#![allow(unsafe_code)]

use super::{
    instructions::with_best_instructions,
    run::{shared_memory, threads_of},
};
use crate::{
    describe::DeviceType,
    device::{Block, Tiles},
    host::{BoundArgument, HostBlock, KernelThread, Part},
};
use gpuca_ir::{Function, Kernel, Local, Origin, ParameterKind, Width};
use std::{
    alloc::Layout, convert::Infallible, marker::PhantomData, mem::MaybeUninit, ops::Range, ptr,
};

pub use crate::host::Step;

/// Copying more than this for a thread at each barrier costs more than a switch of fibers.
const MAX_KEPT_BYTES: usize = 1024;

/// A kernel that is split into loops.
pub trait Loops: Send + Sync {
    /// Runs all threads of a block.
    ///
    /// # Safety
    /// As [`HostEntry`](super::HostEntry) says.
    unsafe fn run(&self, block: &HostBlock<'_>, arguments: &[BoundArgument<'_>]);

    /// Whether the macro has assumed the meaning of a method of this function's name.
    fn knows(&self, function: &Function) -> bool;

    /// Whether the macro may have taken a method of the author's for one of gpuca's.
    fn mistakes_a_method(&self, kernel: &Kernel) -> bool;
}

/// A kernel's loops, or why it has none, as a clause.
pub type Split = Result<Box<dyn Loops>, &'static str>;

/// For a kernel without `threads` that seemed to be of any width.
pub fn of_open_width() -> Split {
    Err("it would need `threads = N` to be split at its barriers")
}

/// For any other, under debug assertions.
pub fn in_debug_build() -> Split {
    Err("a debug build splits no kernel at its barriers")
}

/// The loops of a kernel with the shared struct `S`, if `V` says that they are eligible. `methods`
/// are the names of the methods of `Block` and `Scatter` whose meaning the macro has assumed.
pub fn of<S: 'static, V: Eligibility>(
    methods: &'static [&'static str],
    width: impl Fn() -> Width + Send + Sync + 'static,
    body: impl Fn(&mut Threads<S>, &[BoundArgument<'_>], PhantomData<V>) + Send + Sync + 'static,
) -> Split {
    if !V::IS_ELIGIBLE {
        return Err("what lives across a barrier is no `DeviceType`, or takes over 1 KiB");
    }
    let kind = PhantomData;
    Ok(Box::new(Body {
        methods,
        width,
        body,
        kind,
    }))
}

struct Body<W, B, S, V> {
    methods: &'static [&'static str],
    width: W,
    body: B,
    kind: PhantomData<fn(S, V)>,
}

impl<W, B, S, V> Loops for Body<W, B, S, V>
where
    W: Fn() -> Width + Send + Sync,
    B: Fn(&mut Threads<S>, &[BoundArgument<'_>], PhantomData<V>) + Send + Sync,
{
    unsafe fn run(&self, block: &HostBlock<'_>, arguments: &[BoundArgument<'_>]) {
        // SAFETY: the caller's promise, and no thread runs outside this call.
        let shared = unsafe { shared_memory::<S>(block) };
        with_best_instructions(
            block,
            arguments,
            shared,
            #[inline(always)]
            |block, arguments, shared| {
                let mut threads = Threads {
                    shared: shared.as_mut_ptr(),
                    // SAFETY: no thread outlives this call, which borrows the block.
                    running: unsafe {
                        KernelThread::first(block, Some(threads_of(block, (self.width)())))
                    },
                };
                (self.body)(&mut threads, arguments, PhantomData);
            },
        );
    }

    fn knows(&self, function: &Function) -> bool {
        // The macro had only the spelling to go by.
        (function.name.rsplit("::").next()).is_some_and(|name| self.methods.contains(&name))
    }

    fn mistakes_a_method(&self, kernel: &Kernel) -> bool {
        has_namesake(kernel, self)
    }
}

/// A trait's method wins over gpuca's of the same name if its `self` fits at an earlier step.
fn has_namesake(kernel: &Kernel, loops: &dyn Loops) -> bool {
    let module = &kernel.module;
    let parameters = kernel.parameters.iter();
    let scatters = parameters.filter(|parameter| parameter.kind == ParameterKind::Scatter);
    let ours: Vec<_> = scatters
        .map(|scatter| scatter.ty)
        .chain(kernel.block)
        .collect();
    let is_ours = |receiver: &Local| ours.contains(&module.peeled(receiver.ty));
    module.functions.iter().any(|function| {
        loops.knows(function)
            && function.locals.first().is_some_and(is_ours)
            && function.origin != Origin::Device
    })
}

/// The threads of a block, of which one is running.
pub struct Threads<S> {
    shared: *mut S,
    running: KernelThread,
}

impl<S> Threads<S> {
    /// The values of `y` and `z` together, as `z * size_y + y`.
    #[inline(always)]
    pub fn rows(&self) -> Range<u32> {
        let [_, rows, layers] = self.running.block_size();
        0..rows * layers
    }

    /// The values of `x`.
    #[inline(always)]
    pub fn columns(&self) -> Range<u32> {
        0..self.running.block_size()[0]
    }

    /// The thread that was entered last.
    #[inline(always)]
    pub fn running(&self) -> KernelThread {
        self.running
    }

    /// Makes a thread the running one, and gives its handle.
    ///
    /// # Safety
    /// The block has that thread, and the handle is not used while memory is borrowed from another.
    #[inline(always)]
    pub unsafe fn enter(&mut self, row: u32, column: u32) -> Block<S> {
        self.running = self.running.sibling(row, column);
        // SAFETY: the caller's promise.
        unsafe { Block::new(self.shared, self.running) }
    }
}

/// Records the running thread for a fault's report. A write for each thread would keep the loops
/// from vectorising.
impl<S> Drop for Threads<S> {
    #[inline(always)]
    fn drop(&mut self) {
        self.running.block().running.set(self.running.index);
    }
}

/// Passes on the closure that makes a parameter for each thread. It exists because a closure can
/// take `#[inline]` only as an argument.
#[inline(always)]
pub fn maker<T, F: Fn(KernelThread) -> T>(make: F) -> F {
    make
}

/// `Tiles` for the running thread, without looking up the block's tile again.
///
/// # Safety
/// The original is never used, and no two copies are used together.
#[inline(always)]
pub unsafe fn copy_tiles<'a, T>(tiles: &Tiles<'a, T>) -> Tiles<'a, T> {
    // SAFETY: it has no `Drop`, and is the same for all threads of a block.
    unsafe { ptr::read(tiles) }
}

/// Keeps a variable of each thread from one loop to the next.
// On the heap, since the number of threads cannot be an array's length in a generic kernel.
pub struct PerThread<T>(Box<[MaybeUninit<T>]>);

impl<T> PerThread<T> {
    /// Without values.
    #[inline(always)]
    pub fn new<S>(threads: &Threads<S>) -> Self {
        Self(Box::new_uninit_slice(threads.running.block_threads()))
    }

    /// Keeps the running thread's value.
    #[inline(always)]
    pub fn set<S>(&mut self, threads: &Threads<S>, value: T) {
        self.0[threads.running.index as usize].write(value);
    }

    /// # Safety
    /// The running thread has set its value, and `T` is `Copy`.
    #[inline(always)]
    pub unsafe fn get<S>(&self, threads: &Threads<S>) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.0[threads.running.index as usize].assume_init_read() }
    }

    /// Its type, for [`Kept::and`].
    #[inline(always)]
    pub fn kind(&self) -> PhantomData<T> {
        PhantomData
    }
}

/// Keeps a variable that has the same value in all threads. Its methods are those of [`PerThread`].
pub struct Uniform<T>(MaybeUninit<T>);

#[allow(missing_docs, clippy::missing_safety_doc)]
impl<T> Uniform<T> {
    #[inline(always)]
    pub fn new<S>(_: &Threads<S>) -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub fn set<S>(&mut self, _: &Threads<S>, value: T) {
        self.0.write(value);
    }

    #[inline(always)]
    pub unsafe fn get<S>(&self, _: &Threads<S>) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.0.assume_init_read() }
    }

    #[inline(always)]
    pub fn kind(&self) -> PhantomData<T> {
        PhantomData
    }
}

/// The values that the threads bring to one call of a collective whose first argument is an `A`.
/// No collective brings more than two of those, or a word.
pub struct Exchange<A>(Box<[MaybeUninit<(A, A, usize)>]>);

impl<A> Exchange<A> {
    /// Without values.
    #[inline(always)]
    pub fn new<S>(threads: &Threads<S>) -> Self {
        Self(Box::new_uninit_slice(threads.running.block_threads()))
    }

    /// A handle on which a collective takes only that step.
    ///
    /// # Safety
    /// It is used at once, for one call of a method that is one rendezvous. Every thread has taken
    /// the step before, in a call of the same instance of that method.
    #[inline(always)]
    pub unsafe fn step<S>(&mut self, step: Step, block: &Block<S>, _: &A) -> Block<S> {
        let mut thread = block.thread;
        thread.part = Some(Part {
            step,
            values: self.0.as_mut_ptr().cast(),
            room: Layout::new::<(A, A, usize)>(),
        });
        // SAFETY: the caller's promise. A collective does not touch shared memory on the host.
        unsafe { Block::new(thread.block().shared.cast(), thread) }
    }
}

/// Passes on what a thread's index is compared with, and tells whether that is a `usize` too.
#[inline(always)]
pub fn limit<'a, T: ?Sized>(limit: &'a T, is_number: &mut bool) -> &'a T {
    *is_number = typeid::of::<T>() == typeid::of::<usize>();
    limit
}

/// Gives all copies of a `let` one type, as inference would otherwise type each by its own uses.
pub fn same_type<T>(_: PhantomData<T>, _: &T) {}

/// Whether the loops can keep the variables that live across a barrier.
///
/// It is inferred as `Kept` of their types if those are `DeviceType`s, and as `Infallible` if not.
pub trait Eligibility: Sized + 'static {
    /// Whether they can.
    const IS_ELIGIBLE: bool;

    /// For `Infallible`, rustc sees that this never returns, and does not borrow-check what follows.
    fn proceed() -> Self;
}

impl<T: DeviceType> Eligibility for Kept<T> {
    const IS_ELIGIBLE: bool = size_of::<T>() <= MAX_KEPT_BYTES;

    #[inline(always)]
    fn proceed() -> Self {
        Self(PhantomData)
    }
}

impl Eligibility for Infallible {
    const IS_ELIGIBLE: bool = false;

    fn proceed() -> Self {
        unreachable!("loops that are unfit never run")
    }
}

/// [`Eligibility::proceed`], for a `V` that is not inferred yet.
#[inline(always)]
pub fn proceed<V: Eligibility>(_: PhantomData<V>) -> V {
    V::proceed()
}

/// The types of the variables that the loops keep.
pub struct Kept<T>(pub PhantomData<T>);

impl<T> Kept<T> {
    /// With one more.
    #[inline(always)]
    pub fn and<U>(self, _: PhantomData<U>) -> Kept<(T, U)> {
        Kept(PhantomData)
    }
}

impl<T: DeviceType> Kept<T> {
    /// Infers the eligibility as `Self`: values that are `Copy` and borrow nothing can be kept.
    #[inline(always)]
    pub fn judge(self, _: PhantomData<Self>) {}
}

/// Method resolution comes here for all other types.
pub trait Unfit: Sized {
    /// Infers the eligibility as `Infallible`.
    fn judge(self, _: PhantomData<Infallible>) {}
}

impl<T> Unfit for Kept<T> {}
