//! The list of kernels in the program, for listing, look-up by name and compiling ahead.

use crate::{Error, Result};
use gpuca_core::KernelDescriptor;

/// What `#[gpuca_kernel]` submits for each instance.
#[doc(hidden)]
pub struct Registration(pub &'static KernelDescriptor);

inventory::collect!(Registration);

/// Every registered kernel, sorted by name. Of a generic kernel, these are the listed instances.
///
/// The library's own kernels are generic and list none, so they do not appear.
pub fn kernels() -> Vec<&'static KernelDescriptor> {
    let mut kernels: Vec<_> = inventory::iter::<Registration>()
        .map(|entry| entry.0)
        .collect();
    kernels.sort_by_cached_key(|kernel| (kernel.to_string(), kernel.module_path, kernel.id));
    kernels.dedup_by_key(|kernel| kernel.id);
    kernels
}

/// The registered kernel of this name, such as `Saxpy`, `Select::above` or `Sum<f32, 4>`.
///
/// Where two classes have one name, put the kernel's module in front: `app::blas::Saxpy`.
pub fn find_kernel(name: &str) -> Result<&'static KernelDescriptor> {
    let list = |kernels: &[&KernelDescriptor]| {
        let names = kernels.iter().map(|k| format!("`{}::{k}`", k.module_path));
        names.collect::<Vec<_>>().join(", ")
    };
    match matching_kernels(name)?[..] {
        [kernel] => Ok(kernel),
        ref several => Err(Error::Invalid(format!(
            "the name `{name}` fits several kernels: {}",
            list(several)
        ))),
    }
}

/// The kernels that have this name, with or without their module and generic arguments.
#[doc(hidden)]
pub fn matching_kernels(name: &str) -> Result<Vec<&'static KernelDescriptor>> {
    let squeeze = |name: &str| name.replace(' ', "").replace("::default_kernel", "");
    let wanted = squeeze(name);
    let is_wanted = |kernel: &KernelDescriptor, name: &str| {
        let path = format!("::{}::{}", kernel.module_path, squeeze(name));
        path.ends_with(&format!("::{wanted}"))
    };
    let (found, others): (Vec<_>, Vec<_>) = kernels().into_iter().partition(|kernel| {
        is_wanted(kernel, &kernel.to_string()) || is_wanted(kernel, &kernel.family())
    });
    if !found.is_empty() {
        return Ok(found);
    }
    let class = wanted.split([':', '<']).next().unwrap_or_default();
    let relatives: Vec<_> = others
        .iter()
        .filter(|kernel| kernel.class.eq_ignore_ascii_case(class))
        .map(|kernel| format!("`{kernel}`"))
        .collect();
    let hint = if relatives.is_empty() {
        "a generic kernel is registered only for its `instances`, and the kernels of a crate that \
         no code names are not linked (`use that_crate as _;` cures that)"
            .to_owned()
    } else {
        format!("there is {}", relatives.join(", "))
    };
    Err(Error::Invalid(format!(
        "no kernel is called `{name}`; {hint}"
    )))
}
