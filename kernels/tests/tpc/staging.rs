//! Copies in stages lose nothing at the ends of their pieces.

use gpuca_kernels::__private::{STAGE_BYTES, download_staged, upload_staged};

use crate::runtime;

#[test]
fn every_length_makes_the_round_trip() {
    let (rt, piece) = (runtime(), STAGE_BYTES as u32 / 4);
    for len in [0, 1, piece, piece + 1, 3 * piece - 1] {
        let values: Vec<_> = (len..2 * len).collect();
        let buffer = upload_staged(&rt, &values).unwrap();
        assert!(buffer.to_vec().unwrap() == values, "{len} up");
        assert!(download_staged(&rt, &buffer).unwrap() == values, "{len}");
    }
}
