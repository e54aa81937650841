//! What C++ leaves undefined and Rust does not. `scripts/nvrtc-matrix.sh` runs the tests called
//! `needs_nvrtc_…` with each compiler.

#![allow(clippy::swap_with_temporary, clippy::while_immutable_condition)]

use gpuca::{Result, prelude::*, registry::find_kernel};
use gpuca_codegen::{Kind, Variant};
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{architecture, on_backends};

on_backends!(
    casts_of_known_values_saturate,
    loops_with_a_side_effect_added_give_the_same
);

fn lower(name: &str) -> LoweredKernel {
    LoweredKernel::new(find_kernel(name).unwrap()).unwrap()
}

/// The PTX of the kernel's own function.
fn ptx(name: &str, architecture: &str) -> String {
    let ptx = gpuca_cuda::ptx(&lower(name), architecture).unwrap();
    ptx.split_once(".entry").unwrap().1.to_owned()
}

struct Saturating;

#[gpuca_kernel(Saturating, known)]
fn known(out: Items<[u64; 10]>) {
    for (_, out) in out {
        let (big, negative, nan, huge) = (3e10_f32, -5.0_f32, f32::NAN, 1e300_f64);
        *out = [
            big as i32 as u64,
            negative as u32 as u64,
            (big * big) as i64 as u64,
            nan as u64,
            huge as i32 as u64,
            huge as u32 as u64,
            -huge as i64 as u64,
            -huge as u64,
            big as u8 as u64,
            (huge as f32).to_bits() as u64,
        ];
    }
}

#[gpuca_kernel(Saturating, through_a_float)]
fn through_a_float(values: &[i16], out: Items<u32>) {
    for (i, out) in out {
        *out = values[i] as f32 as u32;
    }
}

fn casts_of_known_values_saturate(rt: &Runtime) -> Result<()> {
    let mut out = rt.zeroed(1)?;
    Saturating::KNOWN.run_kernel_call_interface(rt, Grid::items(1), &mut out)?;
    let (int, long) = (i32::MAX as u64, i64::MAX as u64);
    let (word, infinity) = (u32::MAX.into(), 0x7f80_0000);
    let expected = [int, 0, long, 0, int, word, 1 << 63, 0, 255, infinity];
    assert_eq!(out.read_at(0)?, expected);

    let (values, mut out) = (rt.upload(&[-1, 7])?, rt.zeroed(2)?);
    Saturating::THROUGH_A_FLOAT.run_kernel_call_interface(rt, Grid::items(2), &values, &mut out)?;
    assert_eq!(out.to_vec()?, [0, 7]);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_casts_from_floats_stay_the_instruction_that_saturates() {
    let known = ptx("Saturating::known", &architecture());
    assert!(known.contains("st.global"), "{known}");
    let through = ptx("Saturating::through_a_float", &architecture());
    assert!(through.contains("cvt.rzi.u32.f32"), "{through}");
}

#[derive(DeviceType)]
struct Cycle(usize);

#[gpuca_fn]
impl Iterator for Cycle {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        (self.0 >= 4).then_some(self.0)
    }
}

#[gpuca_fn]
#[track_caller]
fn halt() -> ! {
    #[allow(clippy::empty_loop)]
    loop {}
}

#[gpuca_fn]
fn work() {}

/// Kernels that read `table[k]` after some code, and the list of their names.
macro_rules! before_a_read {
    ($list:ident: $class:ident, $k:ident; $($name:ident $code:block)*) => {
        struct $class;

        $(
            #[gpuca_kernel($class, $name, threads = 1)]
            fn $name($k: usize, table: &[u32; 4], out: Scatter<u32>) {
                let () = $code;
                out.set(0, table[$k]);
            }
        )*

        const $list: &[&str] = &[$(concat!(stringify!($class), "::", stringify!($name))),*];
    };
}

before_a_read! {
    ENDLESS: Unending, k;
    in_a_helper { if k >= 4 { halt() } }
    unrelated_counter { let mut _turns = 0_u32; while k >= 4 { _turns += 1 } }
    orbit { let mut j = k; while j > 3 { j = j.wrapping_mul(j) | 4 } }
    steps_over_its_end { let mut j = 0_usize; while j != k { j = j.wrapping_add(2) } }
    overflows { let mut j = 0_u8; while j < k as u8 { j += 2 } }
    overflows_at_work { let mut j = k as u32; while j < u32::MAX - 1 { work(); j += 4 } }
    underflows_at_work { let mut j = k as i32; while j > i32::MIN + 1 { work(); j -= 4 } }
    stride_of_zero { let mut j = 0; while j < 9 { work(); j += k % 4 } }
    inclusive_end { let mut j = 0_usize; while j <= k { j = j.wrapping_add(1) } }
    narrow_counter { let mut j = 0_u8; while (j as usize) < k { j = j.wrapping_add(1) } }
    skips_its_step { let mut j = 0; while j < k { if k >= 4 { continue } j += 1 } }
    undoes_its_step { let mut j = 0; while j < k { j += 1; if k >= 4 { j -= 1 } } }
    borrowed_counter { let mut j = 0; while j < k { j += 1; std::mem::swap(&mut j, &mut (k & 3)) } }
    signed_shift { let mut j = k as i32; while j > -9 { j >>= 1 } }
    open_range { for _ in 0_u32.. { if k < 4 { break } } }
    search_of_an_open_range { let _ = (0_u32..).map(|n| n & 3).find(|&n| n as usize == k); }
    own_iterator { for _ in Cycle(k) {} }
    count_of_an_own_iterator { let _ = Cycle(k).skip(1).count(); }
}

before_a_read! {
    FINITE: Finite, k;
    range { for _ in (0..k).step_by(3).rev() {} }
    library { let _ = 3_usize.pow(k as u32) + (0..k).filter(|j| j % 3 == 0).count(); }
    counts_up { let mut j = 0; while j < k && j % 7 != 6 { j += 1 } }
    counts_down { let mut j = k; loop { if j == 0 { break } j -= 1 } }
    strides_up { let mut j = k as u32; while j < u32::MAX - 3 { work(); j += 4 } }
    strides_down { let mut j = k as i32; while j > i32::MIN + 3 { work(); j -= 4 } }
    varying_stride { let mut j = 0; while j < 9 { j += k % 4 + 1 } }
    halves { let mut j = k; while j > 0 { j /= 2 } }
    clears_bits { let mut j = k; while j != 0 { j &= j - 1 } }
}

struct Strides;

#[gpuca_kernel(Strides, default_kernel, threads = 1)]
fn strides(stride: usize, links: &[u32], out: Scatter<u32>) {
    let (mut i, mut sum) = (0, 0);
    while i < links.len() {
        let mut at = links[i];
        while at != 0 {
            sum += at;
            at = links[at as usize];
        }
        i += stride;
    }
    out.set(0, sum);
}

fn loops_with_a_side_effect_added_give_the_same(rt: &Runtime) -> Result<()> {
    let (links, mut out) = (rt.upload(&[3, 0, 1, 2])?, rt.zeroed(1)?);
    Strides::run_kernel_call_interface(rt, Grid::blocks(1), 2, &links, &mut out)?;
    assert_eq!(out.read_at(0)?, (3 + 2 + 1) + 1);
    Ok(())
}

#[test]
fn only_loops_that_might_not_end_get_a_side_effect() {
    // Guards may rule out the launches in which a loop does not end.
    let source = |name| gpuca_cuda::print(&Variant::of(&lower(name), Kind::General).unwrap()).text;
    for (names, expected) in [(ENDLESS, true), (FINITE, false)] {
        for name in names {
            let source = source(name);
            assert_eq!(source.contains("gpuca::keep_loop();"), expected, "{source}");
        }
    }
    let strides = source("compilers::Strides");
    assert_eq!(strides.matches("gpuca::keep_loop();").count(), 2);
}

/// It takes an instruction, since the assembler drops a loop that has only an empty `asm`.
#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_an_endless_loop_stays() {
    for name in ENDLESS {
        let general = Variant::of(&lower(name), Kind::General).unwrap();
        let ptx = gpuca_cuda::variant_ptx(&general, &architecture()).unwrap();
        assert!(ptx.contains("pmevent 1;"), "{ptx}");
    }
}

struct Unwritten;

#[gpuca_kernel(Unwritten, default_kernel, threads = 1)]
fn unwritten(block: &mut Block<[u32; 2]>, table: &[u32; 4], out: Scatter<u32>) {
    out.set(0, table[block.shared[1] as usize]);
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_an_index_from_unwritten_shared_memory_is_read_and_checked() {
    let ptx = ptx("compilers::Unwritten", &architecture());
    assert!(ptx.contains("ld.shared"), "{ptx}");
}

/// The assembler lifts a read-only load above the wait, unless a branch on what the wait has read
/// lies between them.
#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_access_hangs_on_the_wait_for_earlier_launches() {
    let number: u32 = architecture()["sm_".len()..].parse().unwrap();
    for name in ["programs::Saxpy", "Emitted::gather", "Emitted::data"] {
        let ptx = ptx(name, &format!("sm_{}", number.max(90)));
        let (before, after) = ptx
            .split_once("griddepcontrol.wait; ld.global.u32 ")
            .unwrap();
        let (answer, after) = after.split_once(',').unwrap();
        let (test, _) = after.split_once("bra").unwrap();
        let is_tested = |line: &str| line.contains("setp") && line.contains(&format!("{answer},"));
        assert!(test.lines().any(is_tested), "{ptx}");
        for access in ["ld.global", "st.global"] {
            assert!(!before.contains(access) && !test.contains(access), "{ptx}");
        }
    }
}

/// Kernels cast pointers and read unions freely, and NVRTC has no option that turns strict
/// aliasing off.
#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_pointers_of_different_types_may_alias() {
    let options = [format!("--gpu-architecture={}", architecture())];
    let compile = |last_value| {
        let source = format!(
            "extern \"C\" __global__ void k(int* a, float* b, int* c) \
             {{ *a = 1; *b = 2; *c = {last_value}; }}"
        );
        gpuca_cuda::compile_by_hand(&source, &options).unwrap()
    };
    assert!(compile("1") == compile("2 - 1"));
    assert!(compile("*a") != compile("1"));
}
