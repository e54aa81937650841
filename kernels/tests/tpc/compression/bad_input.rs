//! Each kind of bad input gets one message that names its cause.

use fastrand::Rng;
use gpuca_kernels::__private::{CompressStep, DecompressStep, Settings, Step};
use gpuca_kernels::tpc::{
    Cluster, ClusterSettings, CompressSettings, Gains, Tracks, compress, decompress, find_clusters,
};

use super::made_up::Frame;
use crate::clusters::digits_of;
use crate::files::{Column, named, read_columns, write_columns};
use crate::{cases, runtime};

enum Damage {
    /// Entry 0 gets this value.
    Set(f64),
    Shorten,
    Remove,
}
use Damage::{Remove, Set, Shorten};

/// Damages one column of a case's input at a time, and looks for the text in the error.
fn assert_refused<S: Step>(case: &str, table: &[(&str, Damage, &str)]) {
    let (rt, folder) = (runtime(), tempfile::tempdir().unwrap());
    let clean: Vec<Column> = read_columns(&cases::folder(case).join("input.npz"));
    let path = folder.path().join("damaged.npz");
    for (name, damage, text) in table {
        let mut columns = clean.clone();
        let column = named(&mut columns, name);
        match damage {
            Set(value) => column.values[0] = *value,
            Shorten => drop(column.values.pop()),
            Remove => columns.retain(|column| column.name != *name),
        }
        write_columns(&path, &columns);
        let Err(error) = S::open(&rt, &path, &S::Settings::default()) else {
            panic!("accepted, instead of `{text}`");
        };
        let message = error.to_string();
        assert!(
            message.contains("damaged.npz: ") && message.contains(text),
            "`{message}` lacks `{text}`"
        );
    }
}

#[test]
fn compress_names_what_is_wrong() {
    assert_refused::<CompressStep>(
        "compress-stock-ties",
        &[
            (
                "cluster_sector",
                Set(36.0),
                "cluster_sector[0] is 36, expected a value below 36",
            ),
            ("cluster_row", Set(152.0), "cluster_row[0] is 152"),
            (
                "cluster_time",
                Set(16_777_216.0),
                "cluster_time[0] is 16777216",
            ),
            (
                "cluster_time",
                Set(7_299_200.0),
                "cluster_time[0] is 7299200, expected a value below 7299200, since max_time_bin",
            ),
            (
                "cluster_pad",
                Set(8832.0),
                "cluster_pad[0] is 8832, expected a value below",
            ),
            ("cluster_flags", Remove, "cluster_flags is missing"),
            (
                "cluster_q_tot",
                Shorten,
                "cluster_q_tot has 3238 entries, expected 3239",
            ),
            (
                "cluster_attachment",
                Shorten,
                "cluster_attachment has 3238 entries, expected 3239",
            ),
            (
                "cluster_attachment",
                Set(40.0),
                "cluster_attachment[0] is 40 (track 40)",
            ),
            (
                "cluster_attachment",
                Remove,
                "cluster_attachment is missing",
            ),
            ("track_q_pt", Set(f64::NAN), "track_q_pt[0] is NaN"),
            ("track_looper", Set(2.0), "track_looper[0] is 2"),
            (
                "track_looper",
                Shorten,
                "track_looper has 39 entries, expected 40",
            ),
            (
                "track_n_clusters",
                Set(65536.0),
                "track_n_clusters[0] is 65536",
            ),
            (
                "track_n_clusters",
                Set(65535.0),
                "the sum of track_n_clusters",
            ),
            (
                "track_cluster_index",
                Set(3239.0),
                "track_cluster_index[0] is 3239",
            ),
            ("track_cluster_leg", Shorten, "column track_cluster_leg has"),
            ("track_cluster_leg", Remove, "track_cluster_leg is missing"),
        ],
    );
}

#[test]
fn decompress_names_what_is_wrong() {
    assert_refused::<DecompressStep>(
        "decompress-damaged",
        &[
            ("format_modes", Set(8.0), "format_modes[0] is 8"),
            ("format_bz", Set(f64::INFINITY), "format_bz[0] is inf"),
            ("format_bz", Shorten, "format_bz has 0 entries, expected 1"),
            (
                "format_max_time_bin",
                Set(0.0),
                "format_max_time_bin[0] is 0",
            ),
            (
                "format_max_time_bin",
                Set(-1.0),
                "format_max_time_bin[0] is -1",
            ),
            (
                "format_max_time_bin",
                Set(114_050.0),
                "format_max_time_bin[0] is 114050",
            ),
            (
                "model_n_clusters",
                Set(0.0),
                "model_n_clusters[0] is 0, expected at least 1",
            ),
            (
                "model_n_clusters",
                Set(999.0),
                "the sum of model_n_clusters",
            ),
            ("model_sector", Set(36.0), "model_sector[0] is 36"),
            ("model_row", Set(152.0), "model_row[0] is 152"),
            ("model_time", Set(16_777_216.0), "model_time[0] is 16777216"),
            (
                "model_pad",
                Shorten,
                "model_pad has 261 entries, expected 262",
            ),
            (
                "attached_flags",
                Shorten,
                "attached_flags has 2332 entries, expected 2333",
            ),
            ("residual_row", Set(152.0), "residual_row[0] is 152"),
            (
                "residual_sector_leg",
                Set(72.0),
                "residual_sector_leg[0] is 72",
            ),
            ("residual_time", Remove, "residual_time is missing"),
            (
                "row_n_unattached",
                Shorten,
                "row_n_unattached has 5471 entries, expected 5472",
            ),
            (
                "row_n_unattached",
                Set(4_294_967_295.0),
                "the sum of row_n_unattached",
            ),
            (
                "unattached_time",
                Set(16_777_216.0),
                "unattached_time[0] is 16777216",
            ),
        ],
    );
}

#[test]
fn settings_out_of_range_are_refused() {
    for assignment in [
        "sort_order=z",
        "rejection=c",
        "gather=buffered16",
        "charge_bits=17",
        "reject_q_pt=-1",
        "bz=nan",
        "max_time_bin=0",
    ] {
        let message = CompressSettings::parse([assignment])
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(assignment.split('=').next().unwrap()),
            "{message}"
        );
    }
}

/// The library's device types hold only what has been checked.
#[test]
fn bad_columns_do_not_reach_the_device() {
    let (rt, settings) = (runtime(), CompressSettings::default());
    let frame = Frame::random(&mut Rng::with_seed(1));
    let error = frame.columns().upload(&rt).unwrap_err();
    assert!(error.to_string().contains("do not ascend"));

    let frame = frame.in_row_order();
    let clusters = frame.columns().upload(&rt).unwrap();
    let compress_with = |damage: fn(&mut Tracks)| {
        let mut tracks = frame.tracks.clone();
        damage(&mut tracks);
        compress(&rt, &clusters, Some(&tracks.upload(&rt)?), &settings)?.download()
    };
    let message = |damage| compress_with(damage).unwrap_err().to_string();
    assert!(message(|tracks| tracks.attachment.push(0)).contains("column cluster_attachment has"));
    assert!(message(|tracks| tracks.table.n_clusters[0] += 1).contains("sum of track_n_clusters"));
    assert!(message(|tracks| tracks.attachment[0] = 999).contains("(track 999)"));
    assert!(message(|tracks| tracks.entries.index.fill(u32::MAX)).contains("index[0] is"));

    let mut compressed = compress_with(|_| {}).unwrap();
    compressed.row_n_unattached[0] += 1;
    let error = compressed.upload(&rt).unwrap_err();
    assert!(error.to_string().contains("sum of row_n_unattached"));
}

#[test]
fn two_tracks_may_list_a_cluster_but_one_may_not_list_it_twice() {
    let (rt, mut frame) = (runtime(), Frame::default());
    let attachment = frame.start_track(0.5, false);
    let [first, second] = [0; 2].map(|_| frame.add(Cluster::default(), attachment));
    frame.list(second, 0);
    frame.start_track(0.5, false);
    frame.list(second, 0);
    frame.list(first, 0);
    frame.tracks.upload(&rt).unwrap();
    frame.list(second, 1);
    assert_eq!(
        frame.tracks.upload(&rt).unwrap_err().to_string(),
        "track_cluster_index[3] is 1, expected another cluster, since track 1 already lists this \
         one at track_cluster_index[1] and may not list it twice"
    );
}

/// The host has seen none of these clusters.
#[test]
fn clusters_that_another_step_made_are_checked_too() {
    let rt = runtime();
    let digits = digits_of(&[((5, 11, 0, 9), 50.0)].into())
        .upload(&rt)
        .unwrap();
    let gains = Gains::default().upload(&rt).unwrap();
    let found = find_clusters(&rt, &digits, &gains, &ClusterSettings::default()).unwrap();
    let until = |clusters, bin: u32| {
        let settings = CompressSettings::parse([format!("max_time_bin={bin}")])?;
        compress(&rt, clusters, None, &settings)?.download()
    };
    assert_eq!(
        until(found.clusters(), 10).unwrap_err().to_string(),
        "a cluster in sector 5, row 0 has the time 704, expected a value below 704, since \
         max_time_bin is 10"
    );

    let mut compressed = until(found.clusters(), 11).unwrap();
    compressed.unattached.pad[0] = 66 * 64;
    let recovered = decompress(&rt, &compressed.upload(&rt).unwrap()).unwrap();
    assert_eq!(
        until(&recovered, 11).unwrap_err().to_string(),
        "a cluster in sector 5, row 0 has the pad 4224, expected a value below 4224"
    );
}
