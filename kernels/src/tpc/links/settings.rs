//! The settings of the link finder.

use crate::settings::{Rule, settings};
use crate::tpc::geometry::MAX_TIME_BIN;

settings! {
    /// The settings of `gpuca tpc links`.
    pub struct LinkSettings {
        /// Last time bin of the frame
        max_time_bin: u32 = MAX_TIME_BIN, 1..=MAX_TIME_BIN;
        /// Drift velocity, in cm per time bin
        drift_velocity: f32 = 0.514979, Rule("a number above 0, up to 1000", |v| v > 0.0 && v <= 1e3);
        /// Time bin of zero drift length
        time_offset: f32 = 0.977, -1e7..=1e7;
        /// Half width of the search window in y, in cm
        search_area: f32 = 3.0, Rule("a number of 0 or more", |v| v >= 0.0);
        /// Largest slope dz/dx searched; 0 searches towards z = 0 instead
        search_dz_dr: f32 = 2.5, Rule("a number of 0 or more", |v| v >= 0.0);
    }
}
