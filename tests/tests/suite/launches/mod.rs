//! What a kernel sees, how it is launched, and how a launch fails.

mod atomics;
mod blocks;
mod faults;
mod global_indices;
mod items;
mod limits;
mod misuse;
mod names;
mod sharing;
mod spins;
mod structs;
mod views;
mod widths;
