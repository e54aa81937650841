//! Seeded frames with tracks, and what must be left of them after a round trip.

use fastrand::Rng;
use gpuca_kernels::__private::{MAX_TIME_BIN, ROW_PADS, Settings};
use gpuca_kernels::tpc::{Cluster, Clusters, CompressSettings, Rejection, Tracks};

const STEEP: u32 = 1 << 26;
const PRIMARY_LEG: u32 = 1 << 28;
const ATTACHED: u32 = 1 << 30;
const TIME_END: u32 = 64 * (MAX_TIME_BIN + 1);

/// Clusters in no order of rows, and tracks through them.
#[derive(Clone, Default)]
pub struct Frame {
    pub clusters: Vec<Cluster>,
    pub tracks: Tracks,
}

impl Frame {
    /// Tracks of all kinds, stray clusters, and one row of more than a chunk with many equal keys.
    pub fn random(rng: &mut Rng) -> Self {
        let mut frame = Self::default();
        for _ in 0..rng.usize(1..40) {
            frame.add_track(rng);
        }
        for _ in 0..rng.usize(..200) {
            let (sector, row) = (rng.u8(..36), rng.u8(..152));
            frame.add(random_cluster(rng, sector, row), 0);
        }
        let (sector, row) = (rng.u8(..36), rng.u8(..152));
        for _ in 0..rng.usize(1000..2500) {
            let (pad, time) = (rng.u16(..40), rng.u32(..40));
            frame.add(
                Cluster {
                    pad,
                    time,
                    ..random_cluster(rng, sector, row)
                },
                0,
            );
        }
        frame
    }

    pub fn add(&mut self, cluster: Cluster, attachment: u32) -> u32 {
        self.clusters.push(cluster);
        self.tracks.attachment.push(attachment);
        self.clusters.len() as u32 - 1
    }

    /// Appends a cluster to the list of the last track.
    pub fn list(&mut self, index: u32, leg: u8) {
        *self.tracks.table.n_clusters.last_mut().unwrap() += 1;
        self.tracks.entries.index.push(index);
        self.tracks.entries.leg.push(leg);
    }

    /// Gives the attachment of a good cluster of the new track.
    pub fn start_track(&mut self, q_pt: f32, looper: bool) -> u32 {
        self.tracks.table.q_pt.push(q_pt);
        self.tracks.table.looper.push(looper.into());
        self.tracks.table.n_clusters.push(0);
        (self.tracks.table.len() as u32 - 1) | PRIMARY_LEG | ATTACHED
    }

    /// A fairly smooth track that now and then turns, changes sector or lists another's cluster.
    fn add_track(&mut self, rng: &mut Rng) {
        let q_pt = (rng.f32() - 0.5) * rng.choice([0.0, 2.0, 2.0, 10.0, 60.0]).unwrap();
        let good = self.start_track(q_pt, rng.u8(..10) == 0);
        let mut earlier_clusters = self.clusters.len() as u32;
        let (sector, row) = (rng.u8(..36), rng.u8(..152));
        let (mut last, mut leg) = (random_cluster(rng, sector, row), 0);
        for _ in 0..rng.usize(..60) {
            match rng.u8(..40) {
                0 => leg += 1,
                1 => last.sector = (last.sector + rng.choice([1, 35, 18, 7]).unwrap()) % 36,
                2 if earlier_clusters > 0 => {
                    earlier_clusters = rng.u32(..earlier_clusters);
                    self.list(earlier_clusters, leg);
                }
                _ => {}
            }
            let step = rng.i8(0..3) * if leg % 2 == 0 { 1 } else { -1 };
            let row = last.row.saturating_add_signed(step).min(151);
            last = Cluster {
                pad: last
                    .pad
                    .saturating_add_signed(rng.i16(-20..20))
                    .min(pad_end(row) - 1),
                time: (last.time + rng.u32(..50)).min(TIME_END - 1),
                ..random_cluster(rng, last.sector, row)
            };
            let attachment = match rng.u8(..30) {
                0 => 0,
                1 => good | STEEP,
                2 => good & !PRIMARY_LEG,
                _ => good,
            };
            let index = self.add(last, attachment);
            if rng.u8(..30) != 0 {
                self.list(index, leg);
            }
        }
    }

    /// The same frame with its rows one after another.
    pub fn in_row_order(&self) -> Self {
        let mut order: Vec<_> = (0..self.clusters.len()).collect();
        order.sort_by_key(|&i| (self.clusters[i].sector, self.clusters[i].row));
        let mut sorted = self.clone();
        let mut places = vec![0; order.len()];
        for (place, &i) in order.iter().enumerate() {
            sorted.clusters[place] = self.clusters[i];
            sorted.tracks.attachment[place] = self.tracks.attachment[i];
            places[i] = place as u32;
        }
        for index in &mut sorted.tracks.entries.index {
            *index = places[*index as usize];
        }
        sorted
    }

    pub fn columns(&self) -> Clusters {
        crate::columns_of(&self.clusters)
    }

    /// The clusters that are not dropped, rounded and in canonical order.
    pub fn survivors(&self, settings: &CompressSettings) -> Vec<Cluster> {
        let scale = if settings.bz.abs() > 0.1 {
            settings.bz.abs() / 5.00668
        } else {
            1.0
        };
        let is_dropped = |attachment: u32| {
            if attachment == 0 {
                return settings.rejection == Rejection::B;
            }
            let (table, owner) = (&self.tracks.table, (attachment % STEEP) as usize);
            let is_junk = attachment & PRIMARY_LEG == 0
                || attachment & STEEP != 0
                || table.looper[owner] == 1
                || (table.q_pt[owner] * scale).abs() > settings.reject_q_pt;
            is_junk && settings.rejection != Rejection::None
        };
        let round = |value: u16, bits: u8, ceiling: f64| {
            let excess = value
                .checked_ilog2()
                .map_or(0, |log| log as i32 + 1 - i32::from(bits));
            if !settings.truncate || bits == 0 || excess <= 0 {
                return value;
            }
            let step = 2_f64.powi(excess);
            ((f64::from(value) / step).round() * step).min(ceiling) as u16
        };
        let kept = self
            .clusters
            .iter()
            .zip(&self.tracks.attachment)
            .filter(|&(_, &word)| !is_dropped(word));
        let mut survivors: Vec<_> = kept
            .map(|(&cluster, _)| Cluster {
                sigma_time: round(cluster.sigma_time.into(), settings.width_bits, 255.0) as u8,
                sigma_pad: round(cluster.sigma_pad.into(), settings.width_bits, 255.0) as u8,
                q_max: round(cluster.q_max, settings.charge_bits, 1023.0),
                q_tot: round(cluster.q_tot, settings.charge_bits, 25599.0),
                ..cluster
            })
            .collect();
        survivors.sort_by_key(|c| {
            (
                c.sector,
                c.row,
                c.time,
                c.pad,
                c.sigma_time,
                c.sigma_pad,
                c.q_max,
                c.q_tot,
                c.flags,
            )
        });
        survivors
    }
}

pub fn pad_end(row: u8) -> u16 {
    64 * u16::from(ROW_PADS[usize::from(row)])
}

pub fn random_cluster(rng: &mut Rng, sector: u8, row: u8) -> Cluster {
    Cluster {
        sector,
        row,
        time: rng.u32(..TIME_END) >> rng.choice([0, 8]).unwrap(),
        pad: rng.u16(..pad_end(row)),
        sigma_time: rng.u8(..),
        sigma_pad: rng.u8(..),
        q_max: rng.u16(..) >> rng.u8(..16),
        q_tot: rng.u16(..) >> rng.u8(..16),
        flags: rng.u8(..),
        ..Cluster::default()
    }
}

pub fn random_settings(rng: &mut Rng) -> CompressSettings {
    let choices: [(&str, &[&str]); 10] = [
        ("truncate", &["0", "1"]),
        ("differences", &["0", "1", "1"]),
        ("track_model", &["0", "1", "1", "1"]),
        (
            "sort_order",
            &["time", "pad", "z_time_pad", "z_pad_time", "none"],
        ),
        ("rejection", &["none", "a", "a", "b"]),
        ("reject_q_pt", &["20", "3"]),
        ("charge_bits", &["0", "1", "4", "10", "16"]),
        ("width_bits", &["0", "1", "3", "8"]),
        ("bz", &["-5.00668", "2", "0.05", "0"]),
        (
            "gather",
            &[
                "unbuffered",
                "buffered32",
                "buffered64",
                "buffered128",
                "multi_block",
            ],
        ),
    ];
    CompressSettings::parse(
        choices.map(|(name, values)| format!("{name}={}", rng.choice(values).unwrap())),
    )
    .unwrap()
}
