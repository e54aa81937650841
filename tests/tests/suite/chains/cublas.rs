//! Another library working on our buffers and streams.

use super::kernels::mix_in;
use gpuca::{Argument, Result, prelude::*};
use gpuca_tests::on_backends;
use libloading::Library;
use std::{ffi::c_void, ptr, thread};

on_backends!(cublas_works_between_two_kernels; cuda);

type Handle = *mut c_void;

/// Calls a function of cuBLAS, which must succeed.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr => $ty:ty),*)) => {{
        let name = stringify!($name);
        let function = $library.get::<unsafe extern "C" fn($($ty),*) -> i32>(name.as_bytes());
        assert_eq!(function.expect(name)($($argument),*), 0, "{name}");
    }};
}

fn cublas_works_between_two_kernels(rt: &Runtime) -> Result<()> {
    const LEN: usize = 1 << 22;
    let cublas = ["libcublas.so.13", "libcublas.so.12"]
        .into_iter()
        // SAFETY: loading cuBLAS runs nothing but its own set-up.
        .find_map(|name| unsafe { Library::new(name) }.ok())
        .expect("cuBLAS is on the loader's search path");
    let (mut source, mut copy) = (rt.zeroed::<u32>(LEN)?, rt.zeroed::<u32>(LEN)?);
    let mut expected = rt.zeroed::<u32>(LEN)?;
    (1..=3).try_for_each(|step| mix_in(rt, step, &mut expected))?;

    let (stream, mut handle) = (rt.stream()?, 0_usize);
    (1..=2).try_for_each(|step| mix_in(rt, step, &mut source))?;
    let buffers = [Argument::read(&source), Argument::write(&mut copy)];
    let lend = || {
        // SAFETY: these are cuBLAS's signatures, and both buffers hold `LEN` words.
        stream.with_raw(&buffers, |raw| unsafe {
            let mut created = ptr::null_mut();
            call!(cublas.cublasCreate_v2(&raw mut created => *mut Handle));
            call!(cublas.cublasSetStream_v2(created => Handle, raw.stream => u64));
            call!(cublas.cublasScopy_v2(
                created => Handle, LEN as i32 => i32,
                raw.addresses[0] => u64, 1 => i32, raw.addresses[1] => u64, 1 => i32
            ));
            handle = created as usize;
        })
    };
    // A new thread has no current context.
    thread::scope(|scope| scope.spawn(lend).join()).expect("cuBLAS succeeds")?;
    mix_in(rt, 3, &mut copy)?;
    assert!(copy.to_vec()? == expected.to_vec()?);
    // SAFETY: as above, and its work has finished.
    unsafe { call!(cublas.cublasDestroy_v2(handle as Handle => Handle)) };
    Ok(())
}
