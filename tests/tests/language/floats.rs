//! `x.sin()` and its kind are gpuca's own on the host too, and only where `x` is a float.

use gpuca::{math, prelude::*};
use gpuca_tests::on_backends;

/// Has methods of those names that take `self` in each way, and is not `Copy`.
#[derive(DeviceType)]
struct Tally(u32);

#[gpuca_fn]
impl Tally {
    fn exp(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }

    fn log(&self, into: &mut u32) -> &u32 {
        *into += self.0;
        &self.0
    }

    fn powi(self, exponent: u8) -> u32 {
        self.0.pow(exponent.into())
    }

    fn hypot(&self, others: &[u32]) -> u32 {
        self.0 + others.len() as u32
    }

    fn sin(&self) -> u32 {
        self.0
    }
}

#[gpuca_fn]
trait Real: Copy {
    fn exp(self) -> Self;
}

#[gpuca_fn]
impl Real for f32 {
    fn exp(self) -> f32 {
        Self::exp(self).min(self.exp())
    }
}

#[gpuca_fn]
fn generic<T: Real>(x: T) -> T {
    x.exp()
}

#[gpuca_fn]
fn counted(calls: &mut usize) -> usize {
    *calls += 1;
    0
}

const FORMS: usize = 10;

/// `exp(x)`, in each way that it can be written.
#[gpuca_fn]
fn every_form(x: f32) -> [f32; FORMS] {
    let (array, mut calls) = ([x], 0);
    let mut in_macros = 0.0;
    assert!({
        in_macros += x.exp();
        matches!(x, y if y.exp() == in_macros)
    });
    let indexed = array[counted(&mut calls)].exp();
    [
        x.exp(),
        (x * 1.0).exp(),
        (&&x).exp(),
        array[0].exp(),
        indexed * calls as f32,
        f32::exp(x),
        Some(x).map(<f32>::exp).unwrap(),
        generic(x),
        in_macros,
        array.iter().map(|x| x.exp()).sum(),
    ]
}

struct Forms;

#[gpuca_kernel(Forms, default_kernel)]
fn forms(x: &[f32], out: Items<([f32; FORMS], [f64; 3])>) {
    for (i, out) in out {
        let wide = f64::from(x[i]);
        *out = (
            every_form(x[i]),
            [wide.sin(), wide.abs().powf(wide), wide.powi(-7)],
        );
    }
}

fn each_form_gives_the_bits_of_math(rt: &Runtime) -> gpuca::Result<()> {
    let x: Vec<_> = (1..2000).map(|n| n as f32 * 0.011 - 10.0).collect();
    assert!(
        x.iter().any(|&x| math::exp(x) != x.exp()),
        "std's would pass too"
    );
    let mut out = rt.uninitialized(x.len())?;
    Forms::run_kernel_call_interface(rt, Grid::items(x.len()), &rt.upload(&x)?, &mut out)?;
    for (&x, got) in x.iter().zip(out.to_vec()?) {
        let wide = f64::from(x);
        let others = [
            math::sin(wide),
            math::powf(wide.abs(), wide),
            math::powi(wide, -7),
        ];
        assert_eq!(got, ([math::exp(x); FORMS], others));
        assert_eq!(every_form(x), got.0);
    }
    Ok(())
}

on_backends!(each_form_gives_the_bits_of_math);

#[test]
#[should_panic = "assertion failed: x.sin() > 2.0"]
fn an_assertion_keeps_the_authors_text() {
    #[gpuca_fn]
    fn fail(x: f32) {
        assert!(x.sin() > 2.0);
    }
    fail(0.0);
}

cases! {
    fn other_types_keep_their_methods(x: u32) -> [u32; 6] {
        let (mut tallies, mut total, mut calls) = ([Tally(x)], 0, 0);
        let into = &mut total;
        let logged = *tallies[0].log(into) + *tallies[0].log(into);
        let stepped = tallies[0].exp() + Tally(x).exp();
        let read = tallies[counted(&mut calls)].sin();
        let [tally] = tallies;
        [logged, total, stepped, read, calls as u32, tally.powi(2_u8.into())]
    }
    on (3) => [6, 6, 8, 4, 1, 16];

    fn other_types_keep_their_order_of_evaluation(x: u32) -> [u32; 3] {
        let (mut tallies, mut calls) = ([Tally(x), Tally(0)], 0);
        let stepped = tallies[counted(&mut calls)].exp();
        let picked = tallies[calls - 1].hypot(if counted(&mut calls) == 0 { &[1, 2] } else { &[3] });
        [stepped, picked, (Tally(x), 0).0.powi(1)]
    }
    on (3) => [4, 6, 3];
}

struct InSharedMemory;

#[rustfmt::skip]
#[gpuca_kernel(InSharedMemory, default_kernel, threads = 1)]
fn in_shared_memory(block: &mut Block<f64>, values: Items<[f64; 3]>) {
    for (_, value) in values {
        let x = value[0];
        *block.shared = x;
        *value = [block.shared.sinh(), x.r#sinh(), x.sinh::<>()];
    }
}

fn every_form_of_a_call_is_gpucas_own(rt: &Runtime) -> gpuca::Result<()> {
    let inputs = Vec::from_iter((0..200).map(|step| [f64::from(step) / 7.0; 3]));
    let mut values = rt.upload(&inputs)?;
    InSharedMemory::run_kernel_call_interface(rt, Grid::items(200), &mut values)?;
    let expected = inputs.iter().map(|input| input.map(gpuca::math::sinh));
    assert_eq!(values.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

gpuca_tests::on_backends!(every_form_of_a_call_is_gpucas_own);
