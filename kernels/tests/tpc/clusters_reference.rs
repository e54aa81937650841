//! Cluster finding as plain loops over a dense map, sharing nothing with the kernels.

use std::collections::BTreeMap;

use gpuca_kernels::__private::ROW_PADS;
use gpuca_kernels::tpc::{ClusterSettings, Digits, Found};

type Spot = (i32, i32);
/// The columns of a cluster after its sector and row.
type Cluster = (u32, u16, u8, u8, u16, u16, u8);
/// Pad, start, end, total and largest charge.
type Tail = (i32, i32, i32, f32, f32);

/// The result for digits whose pads all have gain 1.
pub fn find(digits: &Digits, settings: &ClusterSettings) -> Found {
    let length = settings.fragment_length as i32;
    let bins = digits
        .time
        .iter()
        .map(|&time| time as i32)
        .fold(length, i32::max)
        + 1;
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for i in 0..digits.len() {
        rows.entry((digits.sector[i], digits.row[i]))
            .or_default()
            .push(i);
    }
    let mut found = Found::default();
    for ((sector, row), members) in rows {
        let pads = i32::from(ROW_PADS[usize::from(row)]);
        let (mut noisy, mut clusters) = (BTreeMap::new(), Vec::new());
        for index in 0_u16.. {
            let start = i32::from(index) * (length - 16);
            let (length, last) = (length.min(bins - start), start + length >= bins);
            let owned = if index == 0 { 0 } else { 8 }..if last { length } else { length - 8 };
            let mut map = Map {
                pads,
                length,
                settings,
                cells: vec![None; (pads * length) as usize],
            };
            for &i in &members {
                let charge = (digits.charge[i] * 16.0).floor().min(16383.0) / 16.0;
                if let Some(place) =
                    map.place((digits.pad[i].into(), digits.time[i] as i32 - start))
                {
                    map.cells[place] = Some(charge);
                }
            }
            if index == 0 || !settings.noisy_pad_quick_check || settings.hip_tail_filter {
                for pad in (0..pads).filter(|&pad| map.is_noisy(pad, owned.len())) {
                    noisy.entry(pad).or_insert(index);
                }
            }
            if settings.hip_tail_filter {
                let tails = map.erase_tails();
                clusters.extend(hip_clusters(&tails, start, settings));
                for (pad, first, end, q_tot, q_max) in tails {
                    let table = &mut found.tails;
                    table.sector.push(sector);
                    table.row.push(row);
                    table.fragment.push(index);
                    table.pad.push(pad as u8);
                    table.start.push((start + first) as u32);
                    table.end.push((start + end) as u32);
                    table.q_tot.push(q_tot);
                    table.q_max.push(q_max);
                }
            }
            let peaks = map.peaks(&noisy);
            let owned_peaks = peaks.iter().filter(|(_, time)| owned.contains(time));
            clusters
                .extend(owned_peaks.filter_map(|&peak| map.cluster(peak, &peaks, &noisy, start)));
            if last {
                break;
            }
        }
        for (pad, fragment) in noisy {
            let table = &mut found.noisy_pads;
            table.sector.push(sector);
            table.row.push(row);
            table.pad.push(pad as u8);
            table.fragment.push(fragment);
        }
        clusters.sort_unstable();
        for (time, pad, sigma_time, sigma_pad, q_max, q_tot, flags) in clusters {
            let table = &mut found.clusters;
            table.sector.push(sector);
            table.row.push(row);
            table.time.push(time);
            table.pad.push(pad);
            table.sigma_time.push(sigma_time);
            table.sigma_pad.push(sigma_pad);
            table.q_max.push(q_max);
            table.q_tot.push(q_tot);
            table.flags.push(flags);
        }
    }
    found
}

fn round(value: f32) -> u32 {
    (f64::from(value) + 0.5).floor() as u32
}

fn square(pads: i32, bins: i32) -> impl Iterator<Item = Spot> {
    (-pads..=pads).flat_map(move |pad| (-bins..=bins).map(move |bin| (pad, bin)))
}

fn is_outer((pads, bins): Spot) -> bool {
    pads.abs() == 2 || bins.abs() == 2
}

struct Map<'a> {
    pads: i32,
    length: i32,
    settings: &'a ClusterSettings,
    cells: Vec<Option<f32>>,
}

impl Map<'_> {
    fn place(&self, (pad, time): Spot) -> Option<usize> {
        let inside = (0..self.pads).contains(&pad) && (0..self.length).contains(&time);
        inside.then(|| (pad * self.length + time) as usize)
    }

    fn digit(&self, spot: Spot) -> Option<f32> {
        self.cells[self.place(spot)?]
    }

    fn q(&self, pad: i32, time: i32) -> f32 {
        self.digit((pad, time)).unwrap_or(0.0)
    }

    fn is_noisy(&self, pad: i32, owned: usize) -> bool {
        let charges: Vec<_> = (0..self.length).map(|time| self.q(pad, time)).collect();
        let runs = || charges.split(|&q| q == 0.0).map(<[f32]>::len);
        let limit = usize::from(self.settings.noisy_pad_bins_per_1000) * owned / 1000;
        let saturation = f32::from(self.settings.noisy_pad_saturation);
        ((1..=runs().sum()).contains(&limit)
            || (1..=runs().max().unwrap())
                .contains(&self.settings.noisy_pad_consecutive_bins.into()))
            && (saturation == 0.0 || charges.iter().all(|&q| q < saturation))
    }

    fn erase_tails(&mut self) -> Vec<Tail> {
        let threshold = f32::from(self.settings.hip_tail_threshold);
        let mut held: Vec<Option<(i32, Option<i32>, f32)>> = vec![None; self.pads as usize];
        let mut retired = Vec::new();
        for chunk in (0..self.length).step_by(32) {
            let own_trigger = |pad: i32| {
                let saturated = (chunk..chunk + 32).find(|&time| self.q(pad, time) >= 1023.0)?;
                (0..=saturated)
                    .rev()
                    .take_while(|&time| self.q(pad, time) >= threshold)
                    .last()
            };
            let own: Vec<_> = (0..self.pads).map(own_trigger).collect();
            for (pad, held) in (0..).zip(&mut held) {
                if let Some((_, end @ None, level)) = held {
                    *end = (chunk..chunk + 32).find(|&time| {
                        *level += self.settings.hip_tail_alpha * (self.q(pad, time) - *level);
                        *level < threshold
                    });
                }
                let spread = (pad - 5..=pad + 5)
                    .filter_map(|other| *own.get(other as usize)?)
                    .max();
                if let Some(trigger) = own[pad as usize].or(spread)
                    && let Some((start, end, _)) = held.replace((trigger, None, 1023.0))
                {
                    retired.push((pad, start, end.unwrap_or(trigger)));
                }
            }
        }
        let still_held = (0..).zip(held).filter_map(|(pad, held)| Some((pad, held?)));
        retired.extend(
            still_held.map(|(pad, (start, end, _))| (pad, start, end.unwrap_or(self.length))),
        );
        let mut tails = Vec::new();
        for (pad, start, end) in retired.into_iter().filter(|(_, start, end)| start < end) {
            let (mut total, mut top) = (0.0, 0.0_f32);
            for time in start..end {
                if let Some(Some(q)) = self.place((pad, time)).map(|place| &mut self.cells[place]) {
                    (total, top) = (total + f64::from(*q), top.max(*q));
                    *q = 0.0;
                }
            }
            tails.push((pad, start, end, total as f32, top));
        }
        tails.sort_by(|a, b| a.partial_cmp(b).unwrap());
        tails
    }

    /// Ascending.
    fn peaks(&self, noisy: &BTreeMap<i32, u16>) -> Vec<Spot> {
        let settings = self.settings;
        let is_candidate = |&(p, t): &Spot| {
            let q = self.q(p, t);
            q.floor() > settings.q_max_cutoff.into()
                && !noisy.contains_key(&p)
                && square(1, 1).all(|d| {
                    if d <= (0, 0) {
                        self.q(p + d.0, t + d.1) <= q
                    } else {
                        self.q(p + d.0, t + d.1) < q
                    }
                })
        };
        let survives = |&(p, t): &Spot| {
            let q = self.q(p, t);
            let valley = |dp: i32, dt: i32| {
                let depth = q - self.q(p + dp, t + dt);
                depth > settings.noise_epsilon.into()
                    && depth / q > f32::from(settings.noise_epsilon_relative) / 255.0
            };
            square(2, 3)
                .filter(|&(dp, dt)| self.q(p + dp, t + dt) > q && is_candidate(&(p + dp, t + dt)))
                .all(|(dp, dt)| {
                    valley(dp.signum(), dt.signum())
                        || (dt.abs() == 3 && valley(dp.signum(), 2 * dt.signum()))
                })
        };
        let spots = (0..self.pads).flat_map(|pad| (0..self.length).map(move |time| (pad, time)));
        spots.filter(is_candidate).filter(survives).collect()
    }

    /// A cell's charge after deconvolution, and whether it is near and split.
    fn shared(
        &self,
        (p, t): Spot,
        peaks: &[Spot],
        noisy: &BTreeMap<i32, u16>,
    ) -> (f32, bool, bool) {
        let Some(q) = self.digit((p, t)) else {
            return (0.0, false, false);
        };
        let is_peak = |&(dp, dt): &Spot| peaks.binary_search(&(p + dp, t + dt)).is_ok();
        let is_live = |p: i32, t: i32| {
            !noisy.contains_key(&p) && self.q(p, t) > self.settings.inner_threshold.into()
        };
        let inner = square(1, 1).filter(is_peak).count();
        let outer = square(2, 2).filter(|&d| is_outer(d)).filter(is_peak);
        let outer = outer.filter(|(dp, dt)| is_live(p + dp - dp.signum(), t + dt - dt.signum()));
        let n = if inner > 0 { inner } else { outer.count() };
        (
            (16.0 * q / n.max(1) as f32).floor() / 16.0,
            inner > 0,
            n > 1,
        )
    }

    fn cluster(
        &self,
        (p, t): Spot,
        peaks: &[Spot],
        noisy: &BTreeMap<i32, u16>,
        start: i32,
    ) -> Option<Cluster> {
        let settings = self.settings;
        let at = |dp: i32, dt: i32| self.shared((p + dp, t + dt), peaks, noisy);
        let mut sums = [0.0_f32; 5];
        let (mut split_in_pad, mut split_in_time) = (0, 0);
        for (dp, dt) in square(2, 2) {
            let (c, near, split) = at(dp, dt);
            if !is_outer((dp, dt))
                || (!near && at(dp.signum(), dt.signum()).0 > settings.inner_threshold.into())
            {
                for (sum, weight) in sums.iter_mut().zip([1, dp, dp * dp, dt, dt * dt]) {
                    *sum += c * weight as f32;
                }
                split_in_pad += u8::from(split && dp != 0);
                split_in_time += u8::from(split && dt != 0);
            }
        }
        let (q, total) = (self.q(p, t), sums[0]);
        let [_, pad, pad_squares, time, time_squares] = sums.map(|sum| sum / total);
        let (sigma_pad, sigma_time) = (
            (pad_squares - pad * pad).sqrt(),
            (time_squares - time * time).sqrt(),
        );
        let (mut pad, time) = (pad + p as f32, time + (start + t) as f32);
        let mut edge = false;
        for end in [0, self.pads - 1] {
            if p == end
                || (settings.edge_two_pads && (p - end).abs() == 1 && at(end - p, 0).0 >= 1.0)
            {
                edge = true;
                let further = if end == 0 {
                    pad > p as f32
                } else {
                    pad < p as f32
                };
                if settings.edge_two_pads && further {
                    pad = p as f32;
                }
            }
        }
        let dropped = round(total) <= settings.q_tot_cutoff.into()
            || time < settings.time_shift
            || (sigma_time == 0.0 && q <= settings.q_max_cutoff_single_time.into())
            || (sigma_pad == 0.0 && q <= settings.q_max_cutoff_single_pad.into());
        let flags = u8::from(split_in_pad >= settings.min_split_num)
            + 2 * u8::from(split_in_time >= settings.min_split_num)
            + 4 * u8::from(edge)
            + 8 * u8::from(sigma_pad == 0.0 || sigma_time == 0.0);
        (!dropped).then_some((
            round((time - settings.time_shift) * 64.0),
            round(pad * 64.0) as u16,
            round(sigma_time * 32.0) as u8,
            round(sigma_pad * 32.0) as u8,
            q as u16,
            round(total) as u16,
            flags,
        ))
    }
}

fn hip_clusters(tails: &[Tail], origin: i32, settings: &ClusterSettings) -> Vec<Cluster> {
    let mut successors = Vec::new();
    for (i, a) in tails.iter().enumerate() {
        let fits = |&j: &usize| tails[j].0 - a.0 <= 5 && (a.1 - 5..a.1 + 5).contains(&tails[j].1);
        let successor = (i + 1..tails.len())
            .filter(fits)
            .find(|&j| !successors.contains(&Some(j)));
        successors.push(successor);
    }
    let heads = (0..tails.len()).filter(|&i| !successors.contains(&Some(i)));
    let chains =
        heads.map(|head| std::iter::successors(Some(head), |&i| successors[i]).map(|i| tails[i]));
    let cluster = |chain: Vec<Tail>| {
        let sum = |term: fn(&Tail) -> f32| chain.iter().map(term).sum::<f32>();
        let total = sum(|tail| tail.3);
        let pad = sum(|tail| tail.3 * tail.0 as f32) / total.max(1.0);
        let squares = sum(|tail| tail.3 * tail.0 as f32 * tail.0 as f32) / total.max(1.0);
        let time = sum(|tail| tail.3 * ((tail.1 + tail.2 - 1) as f32 / 2.0)) / total.max(1.0);
        let length =
            chain.iter().map(|tail| tail.2).max()? - chain.iter().map(|tail| tail.1).min()?;
        chain.iter().any(|tail| tail.4 >= 1023.0).then_some((
            round((origin as f32 + time - settings.time_shift) * 64.0),
            round(pad * 64.0) as u16,
            length.min(255) as u8,
            round((squares - pad * pad).max(0.0).sqrt() * 32.0).min(255) as u8,
            1023,
            (25600 + (total as u32 + 4) / 8).min(65535) as u16,
            0,
        ))
    };
    chains
        .filter_map(|chain| cluster(chain.collect()))
        .collect()
}
