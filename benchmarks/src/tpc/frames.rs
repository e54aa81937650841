//! O2's frames. The scripts of `kernels/` make them once, and they are kept beside this program.

use std::{env, fs, path::PathBuf, process::Command, thread};

use gpuca_kernels::{
    __private::{Frame, NpzReader, Table},
    tpc::{Clusters, Digits, TrackEntries, TrackTable, Tracks},
};

use crate::Result;

// Built in, since the program may run on a machine that has no checkout.
const SIMULATE: &str = include_str!("../../../kernels/scripts/simulate.py");
const TILE: &str = include_str!("../../../kernels/scripts/tile.py");
const TRACKS_CASE: &[u8] = include_bytes!("../../../kernels/tests/cases/compress-tracks/input.npz");

/// 213 million digits: seven copies of the small frame, one after another in time.
pub const PB_PB: &str = "pb-pb.npz";
const SMALL_FRAME_BINS: u32 = 500;
/// 20.4 million clusters, most of them on tracks.
pub const TRACKS: &str = "tracks.npz";
/// A seventh of that, as the small frame is of the Pb-Pb frame.
pub const SMALL_TRACKS: &str = "small-tracks.npz";

const RECIPES: [(&str, &str, &str); 3] = [
    (PB_PB, SIMULATE, "--time-bins 500 --occupancy 200 --tile 7"),
    (TRACKS, TILE, "--input case.npz --repeats 28"),
    (SMALL_TRACKS, TILE, "--input case.npz --repeats 4"),
];

pub struct Frames {
    pub folder: PathBuf,
}

impl Frames {
    /// Makes the frames that are missing, side by side.
    pub fn open() -> Result<Self> {
        let folder = env::current_exe()?.with_file_name("tpc-frames");
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("case.npz"), TRACKS_CASE)?;
        let frames = Self { folder };
        thread::scope(|scope| {
            let frames = &frames;
            let makers = RECIPES.map(|recipe| scope.spawn(move || frames.make(recipe)));
            let mut results = makers.into_iter().map(|maker| maker.join());
            results.try_for_each(|result| result.expect("making a frame does not panic"))
        })?;
        Ok(frames)
    }

    fn make(&self, (name, script, arguments): (&str, &str, &str)) -> Result<(), String> {
        let (path, partial) = (self.folder.join(name), format!("partial-{name}"));
        if path.exists() {
            return Ok(());
        }
        let failed = |reason| format!("cannot make {name} with python3 and numpy: {reason}");
        let output = Command::new("python3")
            .args(["-c", script, "--output", &partial])
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .output()
            .map_err(|error| failed(error.to_string()))?;
        if !output.status.success() {
            return Err(failed(String::from_utf8_lossy(&output.stderr).into()));
        }
        fs::rename(self.folder.join(partial), path).map_err(|error| failed(error.to_string()))
    }

    pub fn pb_pb(&self) -> Result<Frame> {
        Ok(Frame {
            digits: Digits::read(&NpzReader::open(self.folder.join(PB_PB))?)?,
            ..Frame::default()
        })
    }

    /// 30 million digits.
    pub fn small(&self) -> Result<Frame> {
        let mut frame = self.pb_pb()?;
        let times = (0..).zip(&frame.digits.time);
        let early = times.filter_map(|(i, &time)| (time < SMALL_FRAME_BINS).then_some(i));
        frame.digits = frame.digits.select(&early.collect::<Vec<_>>());
        Ok(frame)
    }

    pub fn with_tracks(&self, name: &str) -> Result<(Clusters, Tracks)> {
        let file = NpzReader::open(self.folder.join(name))?;
        let tracks = Tracks {
            attachment: file.column("cluster_attachment")?,
            table: TrackTable::read(&file)?,
            entries: TrackEntries::read(&file)?,
        };
        Ok((Clusters::read(&file)?, tracks))
    }
}
