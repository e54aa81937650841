//! Kernels that are deep, long or large, from a test's thread with its small stack.

mod arrays;
mod bodies;
mod stacks;

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_body_compiles() {
    let mut kernels = gpuca::registry::kernels();
    kernels.retain(|kernel| kernel.class() == "Body");
    gpuca_tests::assert_kernels_compile(&kernels, &["Body::too_deep"]);
}
