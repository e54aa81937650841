//! The TPC steps, on the back end that `GPUCA_BACKEND` names.

mod cases;
mod checked;
mod clusters;
mod clusters_reference;
mod command;
mod compression;
mod demo;
mod files;
mod input;
mod links;
mod mutations;
#[cfg(target_os = "linux")]
mod outputs;
mod reconstruction;
mod staging;

use gpuca_kernels::tpc::{Cluster, Clusters};

fn runtime() -> gpuca::Runtime {
    gpuca::Runtime::from_env().unwrap()
}

fn columns_of(clusters: &[Cluster]) -> Clusters {
    Clusters {
        sector: clusters.iter().map(|cluster| cluster.sector).collect(),
        row: clusters.iter().map(|cluster| cluster.row).collect(),
        time: clusters.iter().map(|cluster| cluster.time).collect(),
        pad: clusters.iter().map(|cluster| cluster.pad).collect(),
        sigma_time: clusters.iter().map(|cluster| cluster.sigma_time).collect(),
        sigma_pad: clusters.iter().map(|cluster| cluster.sigma_pad).collect(),
        q_max: clusters.iter().map(|cluster| cluster.q_max).collect(),
        q_tot: clusters.iter().map(|cluster| cluster.q_tot).collect(),
        flags: clusters.iter().map(|cluster| cluster.flags).collect(),
    }
}
