//! The checker misses each barrier of the TPC kernels when it is taken out.

use gpuca_kernels::tpc::clusters::ClustersStep;
use gpuca_kernels::tpc::compression::CompressStep;
use gpuca_kernels::tpc::links::LinksStep;
use gpuca_tests::assert_each_barrier_is_needed;

use crate::cases;

#[test]
fn each_barrier_of_the_link_finder_is_needed() {
    assert_each_barrier_is_needed(&["kernels/src/tpc/links"], |rt| {
        cases::check::<LinksStep>(rt, "links-collisions", &[]);
        Ok(())
    });
}

#[test]
fn each_barrier_of_the_cluster_finder_is_needed() {
    assert_each_barrier_is_needed(&["kernels/src/tpc/clusters"], |rt| {
        cases::check::<ClustersStep>(rt, "clusters-hip-tails", &[]);
        Ok(())
    });
}

#[test]
fn each_barrier_of_the_compression_is_needed() {
    assert_each_barrier_is_needed(&["kernels/src/tpc/compression"], |rt| {
        cases::check::<CompressStep>(rt, "compress-unattached", &["gather=buffered32"]);
        Ok(())
    });
}
