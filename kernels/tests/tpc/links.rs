//! Neighbour links: O2's cases, and random and crowded input against a search of all pairs.

use fastrand::Rng;
use gpuca::{Chain, Steps};
use gpuca_kernels::__private::{
    LinksChain, LinksStep, PAD_WIDTH, Positions, ROW_PADS, ROW_X, Settings,
};
use gpuca_kernels::tpc::{Cluster, LinkSettings, Links};

use crate::{cases, columns_of, runtime};

#[test]
fn case_collisions() {
    cases::check::<LinksStep>(&runtime(), "links-collisions", &[]);
}

#[test]
fn case_crowded_with_each_tuned_instance() {
    let instances = gpuca::registry::kernels()
        .into_iter()
        .filter(|kernel| kernel.class() == "NeighboursFinder");
    let names: Vec<_> = instances.map(|instance| instance.to_string()).collect();
    assert!(names.len() > 1);
    for name in names {
        let rt = runtime();
        rt.prefer_instance(&name).unwrap();
        cases::check::<LinksStep>(&rt, "links-crowded", &[]);
    }
}

#[test]
fn case_vertex() {
    cases::check::<LinksStep>(&runtime(), "links-vertex", &[]);
}

fn find(clusters: &[Cluster], settings: &LinkSettings) -> Links {
    let columns = columns_of(clusters);
    let positions = Positions {
        sector: columns.sector,
        row: columns.row,
        time: columns.time,
        pad: columns.pad,
    };
    let (mut chain, steps) = (LinksChain::new(*settings), Steps::new(&runtime()));
    chain.prepare_event(&steps, &positions).unwrap();
    let links = chain.run(&steps).unwrap();
    chain.download(&links).unwrap()
}

/// One axis of a row's grid, as (low end, cells, size of a cell).
#[derive(Clone, Copy)]
struct Axis(f32, u32, f32);

impl Axis {
    fn cell(self, value: f32) -> u32 {
        (((value - self.0) * (1.0 / self.2)) as u32).min(self.1 - 1)
    }

    /// The cell, the code and the rounded value.
    fn round(self, value: f32) -> (u32, u32, f32) {
        let step = (self.0 + self.1 as f32 * self.2 - self.0) * (1.0 / 16_777_213.0);
        let code = ((value - self.0) * (1.0 / step) + 0.5) as u32;
        (self.cell(value), code, self.0 + code as f32 * step)
    }
}

/// A cluster's index, and `Axis::round` of its y and z.
type Hit = (usize, [(u32, u32, f32); 2]);

fn hits(
    clusters: &[Cluster],
    sector: u8,
    row: u8,
    settings: &LinkSettings,
) -> ([Axis; 2], Vec<Hit>) {
    let side = if sector < 18 { 1.0 } else { -1.0 };
    let (pads, width) = (
        f32::from(ROW_PADS[usize::from(row)]),
        PAD_WIDTH[usize::from(row)],
    );
    let position = |cluster: &Cluster| {
        let bins = cluster.time as f32 / 64.0 - settings.time_offset - settings.max_time_bin as f32;
        let y = (f32::from(cluster.pad) / 64.0 - 0.5 * (pads - 1.0)) * width;
        [
            side * y,
            side * (250.0 - (bins * settings.drift_velocity + 250.0)),
        ]
    };
    let members = clusters
        .iter()
        .enumerate()
        .filter(|(_, c)| (c.sector, c.row) == (sector, row));
    let points: Vec<_> = members.map(|(i, cluster)| (i, position(cluster))).collect();
    let low = [0, 1].map(|axis| {
        points
            .iter()
            .map(|point| point.1[axis])
            .fold(f32::MAX, f32::min)
    });
    let high = [0, 1].map(|axis| {
        points
            .iter()
            .map(|point| point.1[axis])
            .fold(f32::MIN, f32::max)
    });
    let (span, stretch) = match high[1] - low[1] {
        span if span > 249.725 + 20.0 => (249.725, span / 249.725),
        span => (span, 1.0),
    };
    let density = 1.0 / (points.len() as f32 / stretch).sqrt();
    let axes = [(0, high[0] - low[0]), (1, span)].map(|(axis, span)| {
        let cells = ((high[axis] - low[axis]) / (span * density).clamp(2.0, 1000.0) + 1.0) as u32;
        Axis(
            low[axis],
            cells.max(1),
            ((high[axis] + 0.1 - low[axis]) / cells as f32).max(2.0),
        )
    });
    let mut hits: Vec<_> = points
        .iter()
        .map(|(i, [y, z])| (*i, [axes[0].round(*y), axes[1].round(*z)]))
        .collect();
    hits.sort_by_key(|&(i, [y, z])| (z.0, y.0, y.1, z.1, i));
    (axes, hits)
}

fn search_all_pairs(clusters: &[Cluster], settings: &LinkSettings) -> Links {
    let n = clusters.len();
    let (mut up_raw, mut down_raw) = (vec![-1; n], vec![-1; n]);
    let rows: std::collections::BTreeSet<_> = clusters
        .iter()
        .map(|cluster| (cluster.sector, cluster.row))
        .collect();
    for (sector, row) in rows.into_iter().filter(|(_, row)| (2..150).contains(row)) {
        let [(x_down, down), (x, this), (x_up, up)] = [row - 2, row, row + 2].map(|row| {
            (
                ROW_X[usize::from(row)],
                hits(clusters, sector, row, settings),
            )
        });
        let (dx_up, dx_down) = (x_up - x, x_down - x);
        for (i, [(.., y), (.., z)]) in this.1 {
            let candidates = |other_x: f32, (axes, hits): &([Axis; 2], Vec<Hit>)| -> Vec<Hit> {
                let (ratio, area) = (other_x / x, settings.search_area);
                let z_window = match settings.search_dz_dr {
                    0.0 => (z * ratio, area),
                    slope => (z, (other_x - x).abs() * slope),
                };
                let inside =
                    |axis: Axis, (middle, reach): (f32, f32), (cell, _, value): (u32, u32, f32)| {
                        let (low, high) = (middle - reach, middle + reach);
                        (low..=high).contains(&value)
                            && (axis.cell(low)..=axis.cell(high)).contains(&cell)
                    };
                let fits = |(_, hit): &Hit| {
                    inside(axes[0], (y * ratio, area), hit[0]) && inside(axes[1], z_window, hit[1])
                };
                hits.iter().copied().filter(fits).collect()
            };
            let (ups, mut best) = (
                candidates(x_up, &up),
                36.0 * (dx_up * dx_up + dx_down * dx_down),
            );
            for (d, [(.., y_d), (.., z_d)]) in candidates(x_down, &down) {
                for &(u, [(.., y_u), (.., z_u)]) in ups.iter().take(40) {
                    let (ey, ez) = (
                        dx_up * (y_d - y) - dx_down * (y_u - y),
                        dx_up * (z_d - z) - dx_down * (z_u - z),
                    );
                    if ey * ey + ez * ez < best {
                        (best, up_raw[i], down_raw[i]) = (ey * ey + ez * ez, u as i32, d as i32);
                    }
                }
            }
        }
    }
    let clean = |there: &[i32], back: &[i32]| -> Vec<i32> {
        (0..n)
            .map(|i| {
                if back.get(there[i] as usize) == Some(&(i as i32)) {
                    there[i]
                } else {
                    -1
                }
            })
            .collect()
    };
    let (up, down) = (clean(&up_raw, &down_raw), clean(&down_raw, &up_raw));
    let starts =
        (0..n).filter(|&i| down[i] < 0 && up.get(up[i] as usize).is_some_and(|&next| next >= 0));
    Links {
        starts: starts.map(|i| i as u32).collect(),
        up_raw,
        down_raw,
        up,
        down,
    }
}

#[test]
fn random_clusters_in_any_order_match_a_search_of_all_pairs() {
    let mut starts = 0;
    for seed in 0..16 {
        let mut rng = Rng::with_seed(seed);
        let (sector, first_row) = (rng.u8(0..35), rng.choice([0, 57, 140]).unwrap());
        let (times, pads) = rng
            .choice([(64, 2), (2_000, 600), (40_000, 4_000), (7_000_000, 100)])
            .unwrap();
        let cluster = |_| Cluster {
            sector: sector + rng.u8(0..2),
            row: first_row + rng.u8(0..12),
            time: rng.u32(0..times) / 32 * 32,
            pad: rng.u16(0..pads),
            ..Cluster::default()
        };
        let clusters: Vec<_> = (0..600).map(cluster).collect();
        let settings = LinkSettings::parse([
            format!("search_area={}", rng.choice([0.5, 3.0, 30.0]).unwrap()),
            format!("search_dz_dr={}", rng.choice([0.0, 2.5, 40.0]).unwrap()),
            format!(
                "drift_velocity={}",
                rng.choice([0.001, 0.514979, 4.0]).unwrap()
            ),
        ])
        .unwrap();
        let links = find(&clusters, &settings);
        assert_eq!(links, search_all_pairs(&clusters, &settings), "seed {seed}");
        starts += links.starts.len();
    }
    assert!(starts > 50, "{starts}");
}

#[test]
fn rows_of_equal_clusters_link_the_first_of_each() {
    let cluster = |i: u32| Cluster {
        row: 10 + 2 * (i % 5) as u8,
        time: 640,
        pad: 2300,
        ..Cluster::default()
    };
    let clusters: Vec<_> = (0..500).map(cluster).collect();
    let links = find(&clusters, &LinkSettings::default());
    assert_eq!(links, search_all_pairs(&clusters, &LinkSettings::default()));
    assert_eq!(links.starts, [1]);
}

#[test]
fn no_clusters_give_empty_columns() {
    assert_eq!(find(&[], &LinkSettings::default()), Links::default());
}
