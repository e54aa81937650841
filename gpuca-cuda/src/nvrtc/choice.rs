//! Chooses among the installed NVRTCs.

use std::{
    env, fmt,
    path::PathBuf,
    ptr,
    sync::{LazyLock, OnceLock},
};

use super::{Nvrtc, Version, places::HERE};

/// Older versions lack `__builtin_bit_cast`, and 12.0 can abort the process when it sees it.
const OLDEST: Version = (12, 3);

const ADVICE: &str = "install one with the CUDA toolkit, or as the package `cuda-nvrtc` of \
    conda-forge, and set GPUCA_NVRTC to the library's file if it is in an unusual place";

/// A file that is loaded when a search first gets to it, and then stays loaded.
struct Candidate {
    path: PathBuf,
    /// Whether `GPUCA_NVRTC` names it.
    is_named: bool,
    loaded: OnceLock<Result<Nvrtc, libloading::Error>>,
}

static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    let named = variable("GPUCA_NVRTC");
    let is_named = named.is_some();
    let paths = named.map_or_else(|| HERE.candidates(variable), |path| vec![path.into()]);
    let candidate = |path| Candidate {
        path,
        is_named,
        loaded: OnceLock::new(),
    };
    paths.into_iter().map(candidate).collect()
});

/// Each library once, in the order of the search, or why it cannot be used at all.
fn installed() -> impl Iterator<Item = Result<&'static Nvrtc, String>> {
    let mut seen: Vec<&Nvrtc> = Vec::new();
    CANDIDATES.iter().filter_map(move |candidate| {
        let Candidate { path, loaded, .. } = candidate;
        let nvrtc = match loaded.get_or_init(|| Nvrtc::load(path.clone())) {
            Ok(nvrtc) => nvrtc,
            Err(error) if candidate.is_named => {
                return Some(Err(format!("GPUCA_NVRTC does not name NVRTC: {error}")));
            }
            // It is no error if the loader does not find a bare file name.
            Err(error) => {
                let is_file = path.components().count() > 1;
                return is_file.then(|| Err(format!("cannot load {}: {error}", path.display())));
            }
        };
        if (seen.iter()).any(|other| ptr::fn_addr_eq(other.create, nvrtc.create)) {
            return None;
        }
        seen.push(nvrtc);
        Some(match nvrtc.version < OLDEST {
            true => Err(format!("{nvrtc} is too old")),
            false => Ok(nvrtc),
        })
    })
}

/// The first that works, that compiles for an architecture such as `sm_90`, and whose code the
/// driver loads.
pub fn choose(architecture: &str, driver: Option<Version>) -> Result<&'static Nvrtc, String> {
    let mut reasons = Vec::new();
    for nvrtc in installed() {
        match nvrtc.and_then(|nvrtc| nvrtc.suits(architecture, driver).map(|()| nvrtc)) {
            Ok(nvrtc) => return Ok(nvrtc),
            Err(reason) => reasons.push(reason),
        }
    }
    Err(refusal(
        reasons,
        &format!(" that compiles for {architecture}"),
    ))
}

/// What `gpuca doctor` says of the installed NVRTCs.
pub fn survey() -> String {
    let describe = |nvrtc: Result<&Nvrtc, _>| {
        let (nvrtc, release) = nvrtc.and_then(|nvrtc| Ok((nvrtc, nvrtc.release()?)))?;
        Ok(format!("NVRTC {release} from {}", nvrtc.path.display()))
    };
    let verdicts: Vec<Result<_, String>> = installed().map(describe).collect();
    let any_works = verdicts.iter().any(Result::is_ok);
    let lines = verdicts.into_iter().map(|(Ok(line) | Err(line))| line);
    match any_works {
        true => lines.collect::<Vec<_>>().join("\n"),
        false => refusal(lines.collect(), ""),
    }
}

fn refusal(mut reasons: Vec<String>, demand: &str) -> String {
    if reasons.is_empty() {
        let names = HERE.file_names().join(" or ");
        reasons.push(format!("NVRTC ({names}) was not found"));
    }
    let (reasons, (major, minor)) = (reasons.join("; "), OLDEST);
    format!("{reasons}. gpuca needs an NVRTC {major}.{minor} or later{demand}: {ADVICE}")
}

impl Nvrtc {
    fn suits(&self, architecture: &str, driver: Option<Version>) -> Result<(), String> {
        // A driver loads the cubins of every NVRTC of its major version or an earlier one.
        if let Some((major, minor)) = driver.filter(|driver| driver.0 < self.version.0) {
            return Err(format!(
                "{self} is too new for the driver, which runs CUDA {major}.{minor}"
            ));
        }
        // As in `sm_90`, `sm_90a` and `compute_90`.
        let number = architecture.trim_matches(|letter: char| !letter.is_ascii_digit());
        if (number.parse()).is_ok_and(|number| self.architectures.contains(&number)) {
            return self.release().map(drop);
        }
        let known = self.architectures.iter().map(|known| format!("sm_{known}"));
        let known = known.collect::<Vec<_>>().join(", ");
        Err(format!("{self} compiles only for {known}"))
    }
}

impl fmt::Display for Nvrtc {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((major, minor), path) = (self.version, self.path.display());
        write!(formatter, "NVRTC {major}.{minor} from {path}")
    }
}
