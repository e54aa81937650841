//! The CUDA back end on mocks of the driver and of NVRTC. It needs `cc`, and no GPU.

#![cfg(target_os = "linux")]

mod faults;
mod machine;

use gpuca::{Argument, Error, Result, prelude::*};
use machine::{Machine, is_guest};

const UP_TO_HOPPER: &str = "70,75,90";
const FROM_TURING: &str = "75,90,120";

struct Double;

#[gpuca_kernel(Double, default_kernel)]
fn double(values: Items<u32>) {
    for (_, value) in values {
        *value *= 2;
    }
}

fn launch_on(rt: Runtime) -> Result<()> {
    Double::run_kernel_call_interface(&rt, Grid::items(1), &mut rt.zeroed(1)?)?;
    eprintln!("ran on {}", rt.backend());
    Ok(())
}

fn launch_anywhere() -> Result<()> {
    launch_on(Runtime::from_env()?)
}

fn launch_on_cuda() -> Result<()> {
    let opened = Runtime::new("cuda");
    assert!(matches!(opened, Ok(_) | Err(Error::Unavailable(_))));
    launch_on(opened?)
}

fn hopper() -> Machine {
    Machine::new("12080", "90").with_nvrtc([12, 8, 61], UP_TO_HOPPER)
}

#[test]
fn the_nvrtc_suits_the_driver_and_the_gpu() {
    if is_guest(launch_on_cuda) {
        return;
    }
    let machine = Machine::new("", "")
        .with_nvrtc([12, 2, 140], UP_TO_HOPPER)
        .with_nvrtc([12, 4, 99], UP_TO_HOPPER)
        .with_nvrtc([12, 8, 93], "70,75,90,120")
        .with_nvrtc([13, 0, 88], FROM_TURING);
    let cases = [
        ("13000", "90", "V13.0.88"),
        ("13000", "70", "V12.4.99"),
        ("12040", "90", "V12.4.99"),
        ("12080", "120", "V12.8.93"),
    ];
    (cases.into_iter()).fold(machine, |machine, (driver, gpu, chosen)| {
        let machine = machine.with("MOCK_DRIVER", driver).with("MOCK_GPUS", gpu);
        machine.says(&[chosen, "ran on cuda"]);
        machine
    });
}

#[test]
fn an_nvrtc_before_12_3_is_refused_unused() {
    if is_guest(launch_on_cuda) {
        return;
    }
    let machine = Machine::new("12020", "90").with_nvrtc([12, 2, 140], UP_TO_HOPPER);
    (machine.and_no_other()).says(&["NVRTC 12.2", "too old", "12.3 or later"]);
}

#[test]
fn a_broken_nvrtc_does_not_hide_one_that_works() {
    if is_guest(launch_on_cuda) {
        return;
    }
    let machine = hopper().with("MOCK_DRIVER", "13000");
    (machine.with_nvrtc([13, 0, 0], FROM_TURING)).says(&["V12.8.61", "ran on cuda"]);
}

#[test]
fn a_patch_of_nvrtc_does_not_get_the_cached_code_of_another() {
    if is_guest(launch_on_cuda) {
        return;
    }
    let machine = hopper().and_no_other();
    machine.says(&["V12.8.61"]);
    (machine.with_nvrtc([12, 8, 93], UP_TO_HOPPER)).says(&["V12.8.93"]);
}

#[test]
fn a_gpu_that_cannot_be_used_is_not_passed_over_in_silence() {
    if is_guest(launch_anywhere) {
        return;
    }
    let cases = [
        ("MOCK_GPUS", "61", "compute capability is 6.1"),
        ("MOCK_GPUS", "120", "compiles only for sm_70, sm_75, sm_90"),
        ("MOCK_DRIVER", "11080", "too new for the driver"),
        ("GPUCA_NVRTC", "missing.so", "does not name NVRTC"),
        ("MOCK_FAIL_cuInit", "803", "CUDA error 803"),
        ("MOCK_FAIL_cuDevicePrimaryCtxRetain", "46", "CUDA error 46"),
        ("MOCK_FAIL_cuMemAlloc_v2", "2", "no memory left"),
    ];
    for (variable, value, reason) in cases {
        let machine = hopper().and_no_other().with(variable, value);
        machine.says(&["not on `cuda`", reason, "ran on cpu"]);
    }
}

#[test]
fn the_cpu_is_taken_in_silence_if_it_is_asked_for_or_no_gpu_is_visible() {
    if is_guest(launch_anywhere) {
        return;
    }
    let asked = hopper()
        .with("MOCK_GPUS", "61")
        .with("GPUCA_BACKEND", "cpu");
    assert_eq!(asked.run(), "ran on cpu\n");
    let seeing =
        |gpus| (hopper().with("CUDA_VISIBLE_DEVICES", gpus)).with("MOCK_FAIL_cuInit", "100");
    assert_eq!([seeing("").run(), seeing("-1").run()], ["ran on cpu\n"; 2]);
    seeing("0").says(&["not on `cuda`", "CUDA error 100", "ran on cpu"]);
}

#[test]
fn doctor_judges_each_gpu_by_itself() {
    let doctor = || {
        eprint!("{}", gpuca::commands::doctor());
        Ok(())
    };
    if is_guest(doctor) {
        return;
    }
    let machine = hopper().and_no_other().with("MOCK_GPUS", "61 90 120");
    machine.says(&[
        "cuda: works",
        "GPU 0 cannot be used: Mock 61: its compute capability",
        "GPU 1: Mock 90 (sm_90), with NVRTC 12.8.61",
        "GPU 2 cannot be used: Mock 120: NVRTC 12.8",
        "GPUCA_DEVICE=1",
    ]);
    (machine.with("MOCK_GPUS", "61 120")).says(&["cuda: does not work", "GPU 1 cannot be used"]);
}

#[test]
fn a_code_that_no_driver_has_yet_is_an_error_with_its_number() {
    if is_guest(launch_on_cuda) {
        return;
    }
    let calls = [
        "cuDeviceGetCount",
        "cuDeviceGet",
        "cuDeviceGetName",
        "cuCtxPushCurrent_v2",
        "cuModuleLoadData",
        "cuModuleGetFunction",
        "cuLaunchKernelEx",
    ];
    for call in calls {
        let machine = hopper().with(&format!("MOCK_FAIL_{call}"), "4321");
        machine.says(&["failed: ", "CUDA error 4321"]);
    }
    (hopper().with("MOCK_FAIL_cuModuleUnload", "4321")).says(&["ran on cuda"]);
}

unsafe extern "C" {
    safe fn cuCtxGetCurrent(context: &mut usize) -> i32;
    safe fn cuCtxSetCurrent(context: usize) -> i32;
}

fn current_context() -> usize {
    let mut context = 0;
    assert_eq!(cuCtxGetCurrent(&mut context), 0);
    context
}

#[test]
fn a_thread_keeps_its_own_context_or_its_lack_of_one() {
    const PRIMARY: usize = 1000;
    let with_context = |own| {
        assert_eq!(cuCtxSetCurrent(own), 0);
        let is_kept = || assert_eq!(current_context(), own);
        let rt = Runtime::new("cuda")?;
        is_kept();
        let (mut values, pinned) = (rt.upload(&[1, 2])?, rt.pinned(&[3_u32])?);
        is_kept();
        let stream = rt.stream()?;
        Double::run_kernel_call_interface(&stream, Grid::items(2), &mut values)?;
        is_kept();
        let lent = rt.with_raw(&[Argument::read(&values)], |_| current_context())?;
        assert_eq!((lent, values.to_vec()?), (PRIMARY, vec![1, 2]));
        is_kept();
        let graph = rt
            .record_graph(|| Double::run_kernel_call_interface(&rt, Grid::items(2), &mut values))?;
        rt.replay(&graph)?;
        rt.synchronize()?;
        is_kept();
        drop((graph, values, pinned, stream, rt));
        is_kept();
        eprintln!("kept {own}");
        Ok(())
    };
    if is_guest(|| [0, 77, PRIMARY].into_iter().try_for_each(with_context)) {
        return;
    }
    hopper().says(&["kept 0", "kept 77", "kept 1000"]);
}
