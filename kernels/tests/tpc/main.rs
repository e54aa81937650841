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
mod reconstruction;

fn runtime() -> gpuca::Runtime {
    gpuca::Runtime::from_env().unwrap()
}
