//! Compression and decompression against ALICE O2's results.

mod bad_input;
mod made_up;
mod properties;

use gpuca_kernels::__private::{CompressStep, DecompressStep};

use crate::{cases, runtime};

macro_rules! cases {
    ($step:ty: $($test:ident = $case:literal,)*) => {$(
        #[test]
        fn $test() {
            cases::check::<$step>(&runtime(), $case, &[]);
        }
    )*};
}

cases! {
    CompressStep:
    compress_absolute = "compress-absolute",
    compress_loopers = "compress-loopers",
    compress_lossless = "compress-lossless",
    compress_no_model = "compress-no-model",
    compress_stock_ties = "compress-stock-ties",
    compress_tracks = "compress-tracks",
    compress_unattached = "compress-unattached",
    compress_weak_field = "compress-weak-field",
}

cases! {
    DecompressStep:
    decompress_damaged = "decompress-damaged",
    decompress_loopers = "decompress-loopers",
}

/// The cases above use the fifth variant.
#[test]
fn every_gather_variant_matches() {
    let rt = runtime();
    for variant in ["unbuffered", "buffered32", "buffered64", "buffered128"] {
        for case in ["compress-loopers", "compress-tracks", "compress-unattached"] {
            cases::check::<CompressStep>(&rt, case, &[&format!("gather={variant}")]);
        }
    }
}
