//! What launches and copies cost, and saxpy.

use cust::{
    function::Function,
    memory::{CopyDestination, DeviceBuffer, LockedBuffer},
};
use gpuca::prelude::*;

use super::raw::{Raw, address, argument};
use crate::{
    Result,
    measure::{Comparison, seconds_each},
    random_floats, require_same_bits, saxpy,
};

const QUEUED_LAUNCHES: u32 = 2000;
const LAUNCHES_IN_GRAPH: u32 = 100;

/// Saxpy on 16 bytes a thread.
struct RawSaxpy<'a> {
    raw: &'a Raw,
    starts_early: bool,
    function: Function<'a>,
    x: DeviceBuffer<f32>,
    y: DeviceBuffer<f32>,
}

impl<'a> RawSaxpy<'a> {
    fn new(raw: &'a Raw, values: &[f32], starts_early: bool) -> Result<Self> {
        let saxpy = Self {
            raw,
            starts_early,
            function: raw.function(if starts_early { "early_saxpy" } else { "saxpy" })?,
            x: DeviceBuffer::from_slice(values)?,
            y: DeviceBuffer::from_slice(values)?,
        };
        cust::context::CurrentContext::synchronize()?;
        Ok(saxpy)
    }

    fn launch(&self) -> Result<()> {
        let vectors = self.x.len() as u32 / 4;
        let (a, x, y) = (saxpy::FACTOR, address(&self.x), address(&self.y));
        let arguments = [argument(&a), argument(&x), argument(&y), argument(&vectors)];
        let shape = (vectors.div_ceil(256), 256);
        // SAFETY: these are the kernel's parameters, it guards its index, and the early one waits.
        unsafe {
            match self.starts_early {
                true => self.raw.launch_early(&self.function, shape, &arguments),
                false => self.raw.launch(&self.function, shape, &arguments),
            }
        }
    }
}

pub fn launches() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    let raw = Raw::beside(&rt)?;
    let [queued, waited, replayed] = small_saxpy(&rt, &raw, false)?;
    let mut all = vec![queued.with_target(1.05), waited.with_target(1.05), replayed];
    let function = raw.function("nothing")?;
    all.push(in_graph(
        ("an empty one in a graph", "the driver"),
        (&rt, || {
            Nothing::run_kernel_call_interface(&rt, Grid::blocks(1))
        }),
        // SAFETY: the kernel has no parameters.
        (&raw, || unsafe { raw.launch(&function, (1, 256), &[]) }),
    )?);
    all.extend(small_saxpy(&rt, &raw, true)?);
    Ok(all)
}

/// Against the driver's plain launch, or against one that lets the kernel start early, as ours do.
fn small_saxpy(rt: &Runtime, raw: &Raw, starts_early: bool) -> Result<[Comparison; 3]> {
    let against = match starts_early {
        true => "the driver, starting early",
        false => "the driver",
    };
    let values = random_floats(256);
    let by_hand = RawSaxpy::new(raw, &values, starts_early)?;
    let (x, mut y) = (rt.upload(&values)?, rt.upload(&values)?);
    let mut launch = || saxpy::launch(rt, &x, &mut y);

    let queued = Comparison::measure(
        "a queued launch",
        against,
        || seconds_each(QUEUED_LAUNCHES, &mut launch, || rt.synchronize()),
        || seconds_each(QUEUED_LAUNCHES, || by_hand.launch(), || raw.wait()),
    )?;
    let waited = Comparison::measure(
        "a launch and a wait",
        against,
        || seconds_each(200, || launch().and_then(|()| rt.synchronize()), || Ok(())),
        || {
            seconds_each(
                200,
                || by_hand.launch().and_then(|()| raw.wait()),
                || Ok(()),
            )
        },
    )?;
    let replayed = in_graph(
        ("a launch in a graph", against),
        (rt, launch),
        (raw, || by_hand.launch()),
    )?;
    require_same_bits(&y.to_vec()?, &by_hand.y.as_host_vec()?)?;
    Ok([queued, waited, replayed])
}

struct Nothing;

#[gpuca_kernel(Nothing, default_kernel)]
fn nothing() {}

fn in_graph(
    (work, against): (&'static str, &'static str),
    (rt, mut ours): (&Runtime, impl FnMut() -> gpuca::Result<()>),
    (raw, by_hand): (&Raw, impl Fn() -> Result<()>),
) -> Result<Comparison> {
    let graph = rt.record_graph(|| (0..LAUNCHES_IN_GRAPH).try_for_each(|_| ours()))?;
    let replay = raw.graph(|| (0..LAUNCHES_IN_GRAPH).try_for_each(|_| by_hand()))?;
    let each = |seconds| seconds / f64::from(LAUNCHES_IN_GRAPH);
    Comparison::measure(
        work,
        against,
        || seconds_each(20, || rt.replay(&graph), || rt.synchronize()).map(each),
        || seconds_each(20, &replay, || raw.wait()).map(each),
    )
}

pub fn pinned_copies() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    let raw = Raw::beside(&rt)?;
    let values = random_floats(1 << 24);
    let (mut our_host, mut our_device) = (rt.pinned(&values)?, rt.zeroed::<f32>(values.len())?);
    let mut host = LockedBuffer::from_slice(&values)?;
    let device = DeviceBuffer::<f32>::zeroed(values.len())?;
    cust::context::CurrentContext::synchronize()?;
    let (host_address, bytes) = (host.as_mut_ptr() as u64, size_of_val(values.as_slice()));
    // SAFETY: both buffers have this size, and each sample ends in a wait.
    let copy = |from, to| seconds_each(4, || unsafe { raw.copy(from, to, bytes) }, || raw.wait());

    let to_device = Comparison::measure(
        "pinned upload, 64 MiB",
        "the driver",
        || {
            seconds_each(
                4,
                || rt.copy(&our_host, &mut our_device),
                || rt.synchronize(),
            )
        },
        || copy(host_address, address(&device)),
    )?;
    our_host.write()?.fill(0.0);
    let to_host = Comparison::measure(
        "pinned download, 64 MiB",
        "the driver",
        || {
            seconds_each(
                4,
                || rt.copy(&our_device, &mut our_host),
                || rt.synchronize(),
            )
        },
        || copy(address(&device), host_address),
    )?;
    require_same_bits(&our_host.read()?, &host)?;
    Ok(vec![to_device.with_target(1.05), to_host.with_target(1.05)])
}

pub fn large_saxpy() -> Result<Vec<Comparison>> {
    const LEN: usize = 1 << 28;
    let rt = Runtime::new("cuda")?;
    let raw = Raw::beside(&rt)?;
    let mut values = random_floats(LEN);
    let by_hand = RawSaxpy::new(&raw, &values, false)?;
    let (x, mut y) = (rt.upload(&values)?, rt.upload(&values)?);
    let ours = |y: &mut _| seconds_each(10, || saxpy::launch(&rt, &x, y), || rt.synchronize());

    let against_kernel = Comparison::measure(
        "saxpy, 2^28",
        "CUDA C++, 16 bytes a thread",
        || ours(&mut y),
        || seconds_each(10, || by_hand.launch(), || raw.wait()),
    )?;
    by_hand.y.copy_to(&mut values)?;
    require_same_bits(&y.to_vec()?, &values)?;

    // Saxpy moves 12 bytes an item, and so does a copy of 6.
    let (from, to) = (address(&by_hand.x), DeviceBuffer::<u16>::zeroed(3 * LEN)?);
    let source = DeviceBuffer::<u16>::zeroed(3 * LEN)?;
    cust::context::CurrentContext::synchronize()?;
    // SAFETY: each range lies within its buffer, and a wait follows.
    let against_copy = unsafe {
        raw.copy(from, address(&source), 4 * LEN)?;
        raw.copy(from, address(&source) + 4 * LEN as u64, 2 * LEN)?;
        Comparison::measure(
            "saxpy, 2^28",
            "a copy with the same traffic",
            || ours(&mut y),
            || {
                seconds_each(
                    10,
                    || raw.copy(address(&source), address(&to), 6 * LEN),
                    || raw.wait(),
                )
            },
        )?
    };
    Ok(vec![
        against_kernel.with_target(1.03),
        against_copy.with_target(1.02),
    ])
}
