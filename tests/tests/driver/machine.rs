//! A made-up machine, on which a test runs itself again.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use tempfile::TempDir;

const MARK: &str = "GPUCA_TEST_MACHINE";

pub struct Machine {
    disk: TempDir,
    variables: Vec<(String, String)>,
    /// The folders with an NVRTC, in the order of the loader's search.
    search_path: Vec<PathBuf>,
}

/// In a test that a machine has started, runs the program and gives `true`.
pub fn is_guest(program: impl FnOnce() -> gpuca::Result<()>) -> bool {
    let is_guest = env::var_os(MARK).is_some();
    if is_guest && let Err(error) = program() {
        eprintln!("failed: {error}");
    }
    is_guest
}

fn build(source: &str, library: &Path, options: &[String]) {
    let file = library.with_extension("c");
    fs::write(&file, source).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-w"]).args(options);
    let status = compiler.arg(file).arg("-o").arg(library).status();
    assert!(status.expect("cc is installed").success());
}

impl Machine {
    /// `driver` and `gpus` are as `mock_driver.c` takes them.
    pub fn new(driver: &str, gpus: &str) -> Self {
        let disk = tempfile::tempdir().unwrap();
        let library = disk.path().join("driver.so");
        build(include_str!("mock_driver.c"), &library, &[]);
        let cache = disk.path().join("cache");
        let machine = Self {
            disk,
            variables: Vec::new(),
            search_path: Vec::new(),
        };
        (machine.with("MOCK_DRIVER", driver).with("MOCK_GPUS", gpus))
            .with("LD_PRELOAD", library.to_str().unwrap())
            .with("GPUCA_CACHE_DIR", cache.to_str().unwrap())
    }

    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.variables.push((variable.into(), value.into()));
        self
    }

    /// Installs one, or replaces that of the same minor version.
    pub fn with_nvrtc(mut self, [major, minor, patch]: [u32; 3], architectures: &str) -> Self {
        let folder = self.disk.path().join(format!("{major}.{minor}"));
        fs::create_dir_all(&folder).unwrap();
        let options = [
            format!("-DMAJOR={major}"),
            format!("-DMINOR={minor}"),
            format!("-DPATCH={patch}"),
            format!("-DARCHITECTURES={architectures}"),
        ];
        let library = folder.join(format!("libnvrtc.so.{major}"));
        build(include_str!("mock_nvrtc.c"), &library, &options);
        self.search_path.push(folder);
        self
    }

    /// Hides every NVRTC but the first, those of the real machine too.
    pub fn and_no_other(self) -> Self {
        let library = self.search_path[0].join("libnvrtc.so.12");
        self.with("GPUCA_NVRTC", library.to_str().unwrap())
    }

    /// What the calling test writes to standard error there.
    pub fn run(&self) -> String {
        let thread = thread::current();
        let test = thread.name().expect("a test's thread has its name");
        // The program is linked to the real driver or its stub, which may lie there.
        let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let search_path = (self.search_path.iter().cloned()).chain(env::split_paths(&inherited));
        let output = Command::new(env::current_exe().unwrap())
            .args([test, "--exact", "--nocapture"])
            .env_clear()
            .env(MARK, "1")
            .env("LD_LIBRARY_PATH", env::join_paths(search_path).unwrap())
            .envs(self.variables.clone())
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{}: {errors}", output.status);
        errors
    }

    #[track_caller]
    pub fn says(&self, phrases: &[&str]) {
        let errors = self.run();
        for phrase in phrases {
            assert!(errors.contains(phrase), "no `{phrase}` in: {errors}");
        }
    }
}
