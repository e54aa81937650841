//! The settings of the link finder.

use crate::Error;
use crate::settings::{Rule, settings};
use crate::tpc::Cluster;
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

impl LinkSettings {
    /// What a cluster's time must be.
    pub(super) fn expected_time(&self) -> String {
        let (last, end) = (self.max_time_bin, 64 * (u64::from(self.max_time_bin) + 1));
        format!("a value below {end}, since max_time_bin is {last}")
    }

    /// The error for a cluster after the frame's last bin. It is in no file, so it has no index.
    pub(super) fn cluster_too_late(&self, cluster: Cluster) -> Error {
        Error::Input(format!(
            "a cluster in sector {}, row {} has the time {}, expected {}",
            cluster.sector,
            cluster.row,
            cluster.time,
            self.expected_time()
        ))
    }
}
