//! The cluster and link finders on the checker, whatever the back end of the other tests.

use gpuca::Runtime;
use gpuca_core::lower::Threads;
use gpuca_kernels::__private::{ClustersStep, LinksStep, Settings};
use gpuca_kernels::tpc::{
    Cluster, ClusterSettings, Gains, LinkSettings, find_clusters, find_links,
};
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::assert_each_barrier_is_needed;

use crate::clusters::{Cells, digits_of};
use crate::{cases, columns_of};

#[test]
fn cases_are_clean_at_every_width() {
    let rt = Runtime::new("check").unwrap();
    cases::check::<ClustersStep>(&rt, "clusters-edges", &[]);
    cases::check::<LinksStep>(&rt, "links-vertex", &[]);
}

#[test]
fn each_barrier_of_the_cluster_finder_is_needed() {
    // Peaks in two windows, and triggers up to the last chunk of a fragment.
    let mut cells = Cells::new();
    for time in 0..130 {
        for pad in (time % 5..24).step_by(5) {
            cells.insert((0, time, 0, pad as u8), (10 + time * pad % 37) as f32);
        }
        if time % 50 < 9 {
            cells.extend((50..53).map(|pad| ((0, time, 0, pad), 1023.0)));
        }
    }
    let settings = ClusterSettings::parse(["hip_tail_filter=1", "fragment_length=128"]).unwrap();
    assert_each_barrier_is_needed(&["kernels/src/tpc/clusters"], |rt| {
        let (digits, gains) = (
            digits_of(&cells).upload(rt).unwrap(),
            Gains::default().upload(rt).unwrap(),
        );
        find_clusters(rt, &digits, &gains, &settings).unwrap();
        Ok(())
    });
}

#[test]
fn each_barrier_of_the_link_finder_is_needed() {
    // The first row is one crowded cell, which takes the block's sort.
    let rows: Vec<_> = (0..210).map(|i| 2 * (i / 70)).collect();
    let cluster = |i: usize| Cluster {
        row: rows[i],
        time: (i * 37 % 70) as u32 * u32::from(1 + 20 * rows[i]),
        pad: 2000,
        ..Cluster::default()
    };
    let clusters = columns_of(&(0..rows.len()).map(cluster).collect::<Vec<_>>());
    assert_each_barrier_is_needed(&["kernels/src/tpc/links"], |rt| {
        let clusters = clusters.upload(rt).unwrap();
        find_links(rt, &clusters, &LinkSettings::default()).unwrap();
        Ok(())
    });
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_kernel_compiles() {
    gpuca_tests::assert_kernels_compile(&gpuca::registry::kernels(), &[]);
}

#[test]
fn the_cpu_runs_one_thread_for_each_block_of_every_kernel() -> gpuca::Result<()> {
    let mut slow = Vec::new();
    for kernel in gpuca::registry::kernels() {
        if LoweredKernel::new(kernel)?.sharing.threads != Threads::Any {
            slow.push(kernel.to_string());
        }
    }
    assert_eq!(slow, [""; 0]);
    Ok(())
}
