//! Draws one sector's clusters and links as an SVG picture.

use std::fmt::{self, Display, Formatter};

use crate::tpc::Cluster;
use crate::tpc::geometry::{PAD_WIDTH, ROW_PADS, ROW_X, ROWS};
use crate::tpc::links::{Links, NO_LINK};

/// More would hide one another, so only the sector's earliest are drawn.
const MAX_CLUSTERS: usize = 4000;
/// Drawing units per cm. Coordinates are whole numbers, which keeps the file small.
const SCALE: f32 = 12.0;
const PANEL_WIDTH: f32 = 170.0 * SCALE;
const PANEL_HEIGHT: f32 = 96.0 * SCALE;
const LEFT_EDGE_X: f32 = 80.0;
const MARGIN: f32 = 150.0;
/// From early to late.
const COLOURS: [&str; 8] = [
    "#b78cff", "#6ea8ff", "#3fd0e0", "#4fdc8f", "#b8e04a", "#ffd043", "#ff9a47", "#ff6b81",
];

/// Two views of a sector: from the end cap, and from the side. `Display` gives the SVG.
pub struct Picture<'a> {
    sector: u8,
    clusters: &'a [Cluster],
    links: &'a Links,
    /// The indices of the clusters that are drawn, ascending.
    shown: Vec<usize>,
    /// The first and last time bin of the side view.
    times: (f32, f32),
}

#[derive(Clone, Copy)]
enum View {
    EndCap,
    Side,
}

impl<'a> Picture<'a> {
    pub fn new(sector: u8, clusters: &'a [Cluster], links: &'a Links) -> Self {
        let mut shown: Vec<_> = (0..clusters.len())
            .filter(|&i| clusters[i].sector == sector)
            .collect();
        shown.sort_by_key(|&i| clusters[i].time);
        shown.truncate(MAX_CLUSTERS);
        let bin = |i: Option<&usize>| i.map_or(0.0, |&i| (clusters[i].time / 64) as f32);
        let times = (bin(shown.first()), bin(shown.last()) + 1.0);
        shown.sort_unstable();
        Self {
            sector,
            clusters,
            links,
            shown,
            times,
        }
    }

    /// From 0 at the first time bin shown to 1 after the last.
    fn lateness(&self, time: f32) -> f32 {
        (time - self.times.0) / (self.times.1 - self.times.0)
    }

    fn time(&self, cluster: usize) -> f32 {
        self.clusters[cluster].time as f32 / 64.0
    }

    fn point(&self, view: View, cluster: usize) -> (i32, i32) {
        let row = usize::from(self.clusters[cluster].row);
        let (x, y) = pad_point(row, f32::from(self.clusters[cluster].pad) / 64.0);
        match view {
            View::EndCap => (x, y),
            View::Side => (x, (PANEL_HEIGHT * self.lateness(self.time(cluster))) as i32),
        }
    }

    /// The drawn cluster that `cluster` is linked to, further out.
    fn linked(&self, cluster: usize) -> Option<usize> {
        let up = self.links.up[cluster];
        (up != NO_LINK && self.shown.binary_search(&(up as usize)).is_ok()).then_some(up as usize)
    }

    fn panel(&self, f: &mut Formatter, view: View) -> fmt::Result {
        write!(f, r##"<path stroke="#8b98ab" stroke-width="8" d=""##)?;
        for &cluster in &self.shown {
            let (x, y) = self.point(view, cluster);
            write!(f, "M{x} {y}h0")?;
        }
        writeln!(f, r#""/>"#)?;
        for (shade, colour) in COLOURS.iter().enumerate() {
            write!(f, r#"<path stroke="{colour}" stroke-width="4" d=""#)?;
            let has_shade = |&&i: &&usize| {
                (self.lateness(self.time(i)) * COLOURS.len() as f32) as usize == shade
            };
            for &cluster in self.shown.iter().filter(has_shade) {
                if let Some(up) = self.linked(cluster) {
                    let (from, to) = (self.point(view, cluster), self.point(view, up));
                    write!(
                        f,
                        "M{} {}l{} {}",
                        from.0,
                        from.1,
                        to.0 - from.0,
                        to.1 - from.1
                    )?;
                }
            }
            writeln!(f, r#""/>"#)?;
        }
        for x in [100, 150, 200, 250] {
            let place = (x as f32 - LEFT_EDGE_X) * SCALE;
            label(
                f,
                (place, PANEL_HEIGHT + 60.0),
                "middle",
                format_args!("{x} cm"),
            )?;
        }
        Ok(())
    }

    fn end_cap_view(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, r##"<polygon fill="#18202c" points=""##)?;
        let one_edge = (0..ROWS).map(|row| pad_point(row, -0.5));
        let other_edge = (0..ROWS)
            .rev()
            .map(|row| pad_point(row, f32::from(ROW_PADS[row]) - 0.5));
        for (x, y) in one_edge.chain(other_edge) {
            write!(f, "{x},{y} ")?;
        }
        writeln!(f, r#""/>"#)?;
        let title = format_args!(
            "Sector {}: {} clusters (grey) and their links (coloured by time)",
            self.sector,
            self.shown.len()
        );
        label(f, (0.0, -50.0), "start", title)?;
        self.panel(f, View::EndCap)
    }

    fn side_view(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(
            f,
            r##"<rect fill="#18202c" width="{PANEL_WIDTH}" height="{PANEL_HEIGHT}"/>"##
        )?;
        label(
            f,
            (0.0, -50.0),
            "start",
            "The same from the side: time bin against distance from the beam",
        )?;
        label(f, (-20.0, 30.0), "end", self.times.0)?;
        label(f, (-20.0, PANEL_HEIGHT), "end", self.times.1)?;
        self.panel(f, View::Side)
    }
}

impl Display for Picture<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (width, height) = (
            2.0 * PANEL_WIDTH + 3.0 * MARGIN,
            PANEL_HEIGHT + 2.0 * MARGIN,
        );
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{}" stroke-linecap="round" font-family="sans-serif" font-size="56">"#,
            width / 3.0
        )?;
        writeln!(
            f,
            r##"<rect fill="#0d1117" width="{width}" height="{height}"/>"##
        )?;
        writeln!(f, r#"<g transform="translate({} {MARGIN})">"#, 0.5 * MARGIN)?;
        self.end_cap_view(f)?;
        writeln!(
            f,
            r#"</g><g transform="translate({} {MARGIN})">"#,
            PANEL_WIDTH + 2.0 * MARGIN
        )?;
        self.side_view(f)?;
        writeln!(f, "</g></svg>")
    }
}

/// Where a pad lies in the view from the end cap.
fn pad_point(row: usize, pad: f32) -> (i32, i32) {
    let y = (pad - 0.5 * f32::from(ROW_PADS[row] - 1)) * PAD_WIDTH[row];
    (
        ((ROW_X[row] - LEFT_EDGE_X) * SCALE) as i32,
        (0.5 * PANEL_HEIGHT - y * SCALE) as i32,
    )
}

fn label(f: &mut Formatter, (x, y): (f32, f32), anchor: &str, text: impl Display) -> fmt::Result {
    writeln!(
        f,
        r##"<text x="{x}" y="{y}" fill="#c9d1d9" text-anchor="{anchor}">{text}</text>"##
    )
}
