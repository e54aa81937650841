//! The device library, against `std`.

mod algorithms;
mod atomics;
mod block_sort;
mod collectives;
mod math;
mod memory;
mod samples;
mod sorts;
