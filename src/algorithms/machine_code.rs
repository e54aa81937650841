//! What NVRTC makes of the kernels: their speed rests on wide loads and on staying in registers.

use super::{
    Ascending, ByValue, Predicate, Sum,
    histogram::Histogram,
    radix::{count::CountDigits, pass::Distribute},
    reduce::Reduce,
    scan::Scan,
    select::Select,
};
use crate::{DeviceType, gpuca_fn, registry::KernelDescriptor};
use gpuca_runtime::backend::LoweredKernel;

#[derive(Clone, Copy, DeviceType)]
struct IsOdd;

#[gpuca_fn]
impl Predicate<u32> for IsOdd {
    fn test(&self, item: &u32) -> bool {
        *item & 1 == 1
    }
}

fn ptx(kernel: &'static KernelDescriptor) -> String {
    let lowered = LoweredKernel::new(kernel).unwrap();
    gpuca_cuda::ptx(&lowered, "sm_90").unwrap()
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_streaming_kernels_load_16_bytes_at_once() {
    for kernel in [
        Reduce::DEFAULT_KERNEL.instance::<u32, Sum>().descriptor(),
        Reduce::DEFAULT_KERNEL.instance::<f64, Sum>().descriptor(),
        Scan::DEFAULT_KERNEL.instance::<u32, Sum>().descriptor(),
        Scan::DEFAULT_KERNEL.instance::<f64, Sum>().descriptor(),
        Histogram::DEFAULT_KERNEL
            .instance::<u32, ByValue>()
            .descriptor(),
        Histogram::DEFAULT_KERNEL
            .instance::<u8, ByValue>()
            .descriptor(),
        CountDigits::DEFAULT_KERNEL
            .instance::<u32, Ascending>()
            .descriptor(),
    ] {
        let ptx = ptx(kernel);
        let is_wide = |load: &str| {
            load.starts_with("ld.global")
                && [".v4.u32", ".v2.f64", ".v2.u64"]
                    .iter()
                    .any(|kind| load.ends_with(kind))
        };
        assert!(ptx.split_whitespace().any(is_wide), "{kernel}");
        // Local memory and generic addressing are slower.
        for unwanted in ["st.local", "ld.v4", "st.v4"] {
            assert!(!ptx.contains(unwanted), "{kernel} has {unwanted}");
        }
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_batches_stay_in_registers() {
    for kernel in [
        Select::DEFAULT_KERNEL.instance::<u32, IsOdd>().descriptor(),
        Distribute::DEFAULT_KERNEL
            .instance::<u32, (), Ascending>()
            .descriptor(),
        Distribute::DEFAULT_KERNEL
            .instance::<u32, u32, Ascending>()
            .descriptor(),
    ] {
        assert!(!ptx(kernel).contains("st.local"), "{kernel}");
    }
}

#[test]
fn the_loops_of_select_are_known_to_end() {
    let kernel = Select::DEFAULT_KERNEL.instance::<u32, IsOdd>().descriptor();
    let source = gpuca_cuda::source(&LoweredKernel::new(kernel).unwrap());
    assert!(!source.contains("gpuca::keep_loop();"), "{source}");
}

/// These are generic, and so in no registry. `scripts/nvrtc-matrix.sh` sets the variable.
#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_kernel_compiles() {
    let architecture = std::env::var("GPUCA_TEST_ARCH").unwrap_or_else(|_| "sm_90".to_owned());
    for kernel in [
        Reduce::DEFAULT_KERNEL.instance::<f64, Sum>().descriptor(),
        Scan::DEFAULT_KERNEL.instance::<u32, Sum>().descriptor(),
        Select::DEFAULT_KERNEL.instance::<u32, IsOdd>().descriptor(),
        Histogram::DEFAULT_KERNEL
            .instance::<u8, ByValue>()
            .descriptor(),
        CountDigits::DEFAULT_KERNEL
            .instance::<u32, Ascending>()
            .descriptor(),
        Distribute::DEFAULT_KERNEL
            .instance::<u32, u32, Ascending>()
            .descriptor(),
    ] {
        gpuca_cuda::cubin(&LoweredKernel::new(kernel).unwrap(), &architecture).unwrap();
    }
}
