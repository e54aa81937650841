//! Runs rustc on a crate that depends on gpuca, and tells which files its errors point into.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;

use crate::Result;

/// The arguments that make gpuca a dependency.
pub struct Rustc(Vec<String>);

pub struct Diagnostic {
    pub message: String,
    /// The files that it points into, the likeliest first, and then its whole text.
    pub places: Vec<String>,
    /// It is about an impl that breaks the orphan or overlap rules.
    pub is_incoherent: bool,
}

fn json_lines(output: &[u8]) -> Vec<Value> {
    let text = String::from_utf8_lossy(output);
    text.lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Rustc {
    /// Has cargo build gpuca.
    pub fn new(with_cuda: bool) -> Result<Self> {
        let output = Command::new(env!("CARGO"))
            .args([
                "build",
                "--quiet",
                "--package=gpuca",
                "--message-format=json-render-diagnostics",
            ])
            .args(with_cuda.then_some("--features=cuda"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err("cargo cannot build gpuca".into());
        }
        let mut arguments = Vec::new();
        for message in json_lines(&output.stdout) {
            let strings = |key: &str| list(&message[key]).iter().filter_map(Value::as_str);
            arguments.extend(strings("linked_paths").map(|path| format!("-L{path}")));
            for file in strings("filenames").filter(|file| file.ends_with(".rlib")) {
                let folder = Path::new(file).parent().ok_or("a library has a folder")?;
                arguments.push(match message["target"]["name"] == "gpuca" {
                    true => format!("--extern=gpuca={file}"),
                    false => format!("-Ldependency={}", folder.display()),
                });
            }
        }
        arguments.sort();
        arguments.dedup();
        Ok(Self(arguments))
    }

    /// Compiles `main.rs` in the folder. Gives no errors only if that succeeds.
    pub fn compile(&self, folder: &Path, emit: &str) -> Result<Vec<Diagnostic>> {
        // Lints that deny stay on, since gpuca may refuse a program by one.
        let output = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"))
            .args([
                "main.rs",
                "--edition=2024",
                "--error-format=json",
                "-Awarnings",
                "--emit",
                emit,
            ])
            .args(&self.0)
            .current_dir(folder)
            .output()?;
        let mut errors: Vec<Diagnostic> = Vec::new();
        for diagnostic in json_lines(&output.stderr) {
            let message = diagnostic["message"]
                .as_str()
                .unwrap_or_default()
                .to_owned();
            let mut places = files(&diagnostic);
            places.extend(diagnostic["rendered"].as_str().map(String::from));
            match (diagnostic["level"].as_str(), errors.last_mut()) {
                (Some("error"), _) if !message.starts_with("aborting due to") => {
                    let code = diagnostic["code"]["code"].as_str();
                    let is_incoherent = matches!(code, Some("E0117" | "E0119" | "E0210"));
                    errors.push(Diagnostic {
                        message,
                        places,
                        is_incoherent,
                    });
                }
                // Such a note tells which instantiation an error came from.
                (Some("note"), Some(error)) => error.places.extend(places),
                _ => {}
            }
        }
        if errors.is_empty() && !output.status.success() {
            return Err(
                format!("rustc failed: {}", String::from_utf8_lossy(&output.stderr)).into(),
            );
        }
        Ok(errors)
    }
}

fn files(diagnostic: &Value) -> Vec<String> {
    let mut spans: Vec<_> = list(&diagnostic["spans"]).iter().collect();
    spans.sort_by_key(|span| span["is_primary"] != true);
    let mut files = Vec::new();
    for mut span in spans {
        while let Some(file) = span["file_name"].as_str() {
            files.push(file.to_owned());
            span = &span["expansion"]["span"];
        }
    }
    files.extend(list(&diagnostic["children"]).iter().flat_map(self::files));
    files
}
