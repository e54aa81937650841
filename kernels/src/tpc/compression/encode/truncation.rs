//! Rounds charges and widths to their significant bits.

use gpuca::prelude::*;

use crate::tpc::columns::Cluster;
use crate::tpc::compression::CompressSettings;

const MAX_Q_MAX: u32 = 1023;
const MAX_Q_TOT: u32 = 25599;
const MAX_SIGMA: u32 = 255;

/// How many significant bits are kept.
#[derive(Clone, Copy, DeviceType)]
pub struct Truncation {
    charge_bits: u32,
    width_bits: u32,
}

impl Truncation {
    pub fn of(settings: &CompressSettings) -> Self {
        let kept = |bits: u8| {
            if settings.truncate && bits != 0 {
                bits.into()
            } else {
                u16::BITS
            }
        };
        Self {
            charge_bits: kept(settings.charge_bits),
            width_bits: kept(settings.width_bits),
        }
    }
}

#[gpuca_fn]
impl Truncation {
    pub fn apply(self, cluster: Cluster) -> Cluster {
        Cluster {
            sigma_time: round(cluster.sigma_time as u32, self.width_bits, MAX_SIGMA) as u8,
            sigma_pad: round(cluster.sigma_pad as u32, self.width_bits, MAX_SIGMA) as u8,
            q_max: round(cluster.q_max as u32, self.charge_bits, MAX_Q_MAX) as u16,
            q_tot: round(cluster.q_tot as u32, self.charge_bits, MAX_Q_TOT) as u16,
            ..cluster
        }
    }
}

/// Rounds to `bits` significant bits, halves up. The ceiling limits only what had more.
#[gpuca_fn]
fn round(value: u32, bits: u32, ceiling: u32) -> u32 {
    let excess = (u32::BITS - value.leading_zeros()).saturating_sub(bits);
    let step = 1 << excess;
    let rounded = ((value + step / 2) & !(step - 1)).min(ceiling);
    if excess == 0 { value } else { rounded }
}
