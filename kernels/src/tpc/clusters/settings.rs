//! The settings of the cluster finder.

use gpuca::prelude::*;

use crate::settings::{Rule, settings};

settings! {
    /// The settings of `gpuca tpc clusters`. Charges are in ADC counts.
    #[derive(DeviceType)]
    pub struct ClusterSettings {
        /// Time bins in a fragment; fragments overlap by 16
        fragment_length: u32 = 4000, Rule("a multiple of 32 from 64 to 4000", |v: u32| {
            (64..=4000).contains(&v) && v.is_multiple_of(32)
        });
        /// A pad with charge in this many of 1000 time bins is noisy; 0 turns the test off
        noisy_pad_bins_per_1000: u16 = 500, ..;
        /// A pad with charge in this many consecutive time bins is noisy; 0 turns the test off
        noisy_pad_consecutive_bins: u16 = 200, ..;
        /// A pad that reaches this charge is not noisy; 0 turns the exemption off
        noisy_pad_saturation: u16 = 700, ..;
        /// Look for noisy pads in the first fragment only, unless hip_tail_filter is on
        noisy_pad_quick_check: bool = true, ..;
        /// Replace the tail of each highly ionising particle by one cluster
        hip_tail_filter: bool = false, ..;
        /// A tail ends where its filtered charge falls below this
        hip_tail_threshold: u16 = 100, 0..=1023;
        /// Weight of each new time bin in a tail's filtered charge
        hip_tail_alpha: f32 = 0.5, 0.0..=1.0;
        /// The whole part of a peak's charge must be above this
        q_max_cutoff: u8 = 3, ..;
        /// The valley between a peak and a higher one must be deeper than this
        noise_epsilon: u8 = 10, ..;
        /// That valley must also be deeper than this many 255ths of the peak
        noise_epsilon_relative: u8 = 76, ..;
        /// A cluster reaches past a cell only if the cell's charge is above this
        inner_threshold: u8 = 0, ..;
        /// A cluster's rounded charge must be above this
        q_tot_cutoff: u8 = 5, ..;
        /// The peak of a cluster in a single time bin must be above this
        q_max_cutoff_single_time: u8 = 0, ..;
        /// The peak of a cluster on a single pad must be above this
        q_max_cutoff_single_pad: u8 = 0, ..;
        /// How many shared cells flag a cluster as split
        min_split_num: u8 = 1, ..;
        /// Count the second pad from a row's end as its edge too, and correct edge clusters
        edge_two_pads: bool = true, ..;
        /// Time bins to subtract from each cluster's time
        time_shift: f32 = 0.0, -1000.0..=1000.0;
    }
}
