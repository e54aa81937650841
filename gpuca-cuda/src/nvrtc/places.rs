//! Where NVRTC may be installed, and what its files are called.

use std::{env, ffi::OsString, fs, path::PathBuf};

use super::Version;

/// The variables that may hold the root of a CUDA installation.
const ROOT_VARIABLES: [&str; 4] = [
    "CUDA_PATH",
    "CUDA_HOME",
    "CUDA_LIBRARY_PATH",
    "CONDA_PREFIX",
];

#[derive(Clone, Copy)]
pub enum System {
    Linux,
    Windows,
}

pub const HERE: System = if cfg!(windows) {
    System::Windows
} else {
    System::Linux
};

impl System {
    pub fn file_names(self) -> [&'static str; 2] {
        match self {
            Self::Linux => ["libnvrtc.so.13", "libnvrtc.so.12"],
            Self::Windows => ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"],
        }
    }

    /// The library that NVRTC needs beside it.
    pub fn builtins(self, (major, minor): Version) -> String {
        match self {
            Self::Linux => format!("libnvrtc-builtins.so.{major}.{minor}"),
            Self::Windows => format!("nvrtc-builtins64_{major}{minor}.dll"),
        }
    }

    /// The files to try, in order. The first are bare names, which let the system's loader search.
    pub fn candidates(self, variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
        let (search_path, below_root, toolkits): (_, &[_], _) = match self {
            Self::Linux => {
                let mut toolkits = vec!["/usr/local/cuda".into(), "/opt/cuda".into()];
                toolkits.extend(versions_in("/usr/local".into(), "cuda-"));
                ("LD_LIBRARY_PATH", &["lib64", "lib"], toolkits)
            }
            // The layouts of toolkit 12, toolkit 13, its pip wheel, and conda's packages of both.
            Self::Windows => (
                "PATH",
                &[
                    "bin",
                    "bin/x64",
                    "bin/x86_64",
                    "Library/bin",
                    "Library/bin/x64",
                ],
                variable("ProgramFiles").map_or_else(Vec::new, |programs| {
                    let parent = PathBuf::from(programs).join("NVIDIA GPU Computing Toolkit/CUDA");
                    versions_in(parent, "v")
                }),
            ),
        };
        let roots = ROOT_VARIABLES.into_iter().filter_map(&variable);
        let roots = roots.map(PathBuf::from).chain(toolkits);
        // The loader stops at the first file of a name, which may not be the one that suits.
        let search_path = variable(search_path).unwrap_or_default();
        let folders = env::split_paths(&search_path)
            .filter(|folder| folder.is_absolute())
            .chain(roots.flat_map(|root| below_root.iter().map(move |below| root.join(below))));
        let files = folders.flat_map(|folder| self.file_names().map(|name| folder.join(name)));
        let bare_names = self.file_names().into_iter().map(PathBuf::from);
        bare_names
            .chain(files.filter(|file| file.exists()))
            .collect()
    }
}

/// The folders whose names are the prefix and a version, newest first.
fn versions_in(parent: PathBuf, prefix: &str) -> Vec<PathBuf> {
    let versions = fs::read_dir(parent)
        .into_iter()
        .flatten()
        .filter_map(|entry| {
            let path = entry.ok()?.path();
            let numbers = path.file_name()?.to_str()?.strip_prefix(prefix)?.split('.');
            let version: Option<Vec<u32>> = numbers.map(|number| number.parse().ok()).collect();
            Some((version?, path))
        });
    let mut versions: Vec<_> = versions.collect();
    versions.sort_unstable();
    versions.into_iter().rev().map(|(_, path)| path).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::System;

    #[test]
    fn on_windows_nvrtc_lies_under_bin() {
        let disk = tempfile::tempdir().unwrap();
        let files = [
            "toolkit/bin/nvrtc64_120_0.dll",
            "conda/Library/bin/nvrtc64_120_0.dll",
            "programs/NVIDIA GPU Computing Toolkit/CUDA/v13.0/bin/x64/nvrtc64_130_0.dll",
            "programs/NVIDIA GPU Computing Toolkit/CUDA/v12.10/bin/nvrtc64_120_0.dll",
            "programs/NVIDIA GPU Computing Toolkit/CUDA/v12.9/bin/nvrtc64_120_0.dll",
        ]
        .map(|file| disk.path().join(file));
        for file in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let found = System::Windows.candidates(|variable| {
            let folder = match variable {
                "CUDA_PATH" => "toolkit",
                "CONDA_PREFIX" => "conda",
                "ProgramFiles" => "programs",
                _ => return None,
            };
            Some(disk.path().join(folder).into())
        });
        assert_eq!(found[2..], files);
        let builtins = System::Windows.builtins((12, 8));
        assert_eq!(builtins, "nvrtc-builtins64_128.dll");
    }
}
