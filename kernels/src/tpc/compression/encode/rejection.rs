//! Decides which clusters are dropped, and which track may store each of the others.

use gpuca::prelude::*;

use crate::Result;
use crate::tpc::compression::settings::NOMINAL_BZ;
use crate::tpc::compression::tracks::{OWNER_MASK, PRIMARY_LEG, STEEP};
use crate::tpc::compression::{CompressSettings, DeviceTracks, Rejection};

/// In place of a track's number, for a cluster that no track may store.
const NO_OWNER: u32 = u32::MAX;

/// What becomes of each cluster.
pub struct Fates {
    /// 1 once the cluster is dropped or stored with a track, else 0.
    pub taken: Buffer<u8>,
    /// The track that may store it. Empty if there are no tracks.
    pub owners: Buffer<u32>,
}

pub fn reject(
    rt: &Runtime,
    n_clusters: usize,
    tracks: Option<&DeviceTracks>,
    settings: &CompressSettings,
) -> Result<Fates> {
    let field = settings.bz.abs();
    let rule = Rule {
        drops_junk: settings.rejection != Rejection::None,
        drops_unclaimed: settings.rejection == Rejection::B,
        q_pt_scale: if field > 0.1 {
            field / NOMINAL_BZ.abs()
        } else {
            1.0
        },
        max_q_pt: settings.reject_q_pt,
    };
    let mut fates = Fates {
        taken: rt.uninitialized(n_clusters)?,
        owners: rt.uninitialized(tracks.map_or(0, |_| n_clusters))?,
    };
    match tracks {
        None => rt.fill(&mut fates.taken, rule.drops_unclaimed.into())?,
        Some(tracks) => RejectClusters::run_kernel_call_interface(
            rt,
            Grid::items(n_clusters),
            rule,
            &tracks.attachment,
            &tracks.table.q_pt,
            &tracks.table.looper,
            &mut fates.taken,
            &mut fates.owners,
        )?,
    }
    Ok(fates)
}

#[derive(Clone, Copy, DeviceType)]
struct Rule {
    drops_junk: bool,
    drops_unclaimed: bool,
    q_pt_scale: f32,
    max_q_pt: f32,
}

struct RejectClusters;

#[gpuca_kernel(RejectClusters, default_kernel)]
fn reject_clusters(
    rule: Rule,
    attachments: &[u32],
    q_pt: &[f32],
    looper: &[u8],
    taken: Items<u8>,
    owners: Items<u32>,
) {
    for ((i, taken), (_, owner)) in taken.zip(owners) {
        let attachment = attachments[i];
        let track = attachment & OWNER_MASK;
        let is_junk = || {
            looper[track as usize] != 0
                || attachment & (PRIMARY_LEG | STEEP) != PRIMARY_LEG
                || (q_pt[track as usize] * rule.q_pt_scale).abs() > rule.max_q_pt
        };
        let is_claimed = attachment != 0;
        let dropped = if is_claimed {
            rule.drops_junk && is_junk()
        } else {
            rule.drops_unclaimed
        };
        *taken = dropped as u8;
        *owner = if is_claimed && !dropped {
            track
        } else {
            NO_OWNER
        };
    }
}
