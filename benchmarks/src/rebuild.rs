//! How long a crate of kernels takes to rebuild after one edit, in debug.

use std::{fmt::Write, fs, path::Path, process::Command, time::Instant};

use crate::{Benchmark, Result, measure::Comparison};

pub const BENCHMARKS: &[Benchmark] = &[("rebuild", rebuild)];

const KERNELS: usize = 100;

/// Fifty lines, no two kernels alike. `edit` is a statement of its own.
fn kernel(number: usize, edit: &str, with_macro: bool) -> String {
    let attribute = format!("#[gpuca_kernel(Kernel{number}, default_kernel)]");
    let mut text = format!(
        "pub struct Kernel{number};\n{}\npub fn kernel{number}(scale: f32, x: &[f32], keys: &[u32], out: Items<f32>) {{
    for (i, out) in out {{
        let (mut sum, mut bits) = (x[i] * scale, keys[i]);\n{edit}",
        if with_macro { &attribute } else { "" }
    );
    for step in 0..5 {
        let salt = 5 * number + step;
        let _ = write!(
            text,
            "        let v{step} = x[(i + {salt}) % x.len()] * {salt}.5 + sum;
        bits = (bits ^ (bits >> {step})).wrapping_mul({salt} | 1);
        if bits & 3 == 1 && v{step} > 0.25 {{
            sum += v{step}.abs().sqrt();
        }} else {{
            for j in 0..bits as usize % 4 {{
                sum -= x[j].min(v{step}) / 3.0;
            }}
        }}\n"
        );
    }
    text + "        *out = sum;\n    }\n}\n"
}

/// A program in a folder of its own, which links every kernel.
struct Project<'a> {
    folder: &'a Path,
    with_macro: bool,
    edits: usize,
}

impl Project<'_> {
    /// Changes a kernel near the top, and builds. rustc checks again each function that moved.
    fn edit_and_build(&mut self, moves_lines: bool) -> Result<f64> {
        self.edits += 1;
        let edit = format!("        sum += {}.0;\n", 100 + self.edits).repeat(if moves_lines {
            self.edits
        } else {
            1
        });
        let mut source = String::from("use gpuca::prelude::*;\n");
        let mut main = String::from("fn main() {\n");
        for number in 0..KERNELS {
            source += &kernel(
                number,
                if number == 1 { &edit } else { "" },
                self.with_macro,
            );
            writeln!(
                main,
                "    std::hint::black_box((Kernel{number}, kernel{number} as fn(_, _, _, _)));"
            )?;
        }
        let name = if self.with_macro { "kernels" } else { "plain" };
        fs::write(
            self.folder.join(format!("src/bin/{name}.rs")),
            source + &main + "}\n",
        )?;

        let start = Instant::now();
        let output = Command::new("cargo")
            .args(["build", "--bin", name])
            .current_dir(self.folder)
            .output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(start.elapsed().as_secs_f64())
    }
}

fn rebuild() -> Result<Vec<Comparison>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .canonicalize()?;
    // Outside the workspace, so that cargo's default profile applies.
    let folder = std::env::temp_dir().join("gpuca-rebuild-benchmark");
    fs::create_dir_all(folder.join("src/bin"))?;
    let manifest = format!(
        "[package]\nname = \"rebuild\"\nedition = \"2024\"\n[dependencies]\ngpuca.path = {root:?}\n"
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let [mut ours, mut plain] = [true, false].map(|with_macro| Project {
        folder: &folder,
        with_macro,
        edits: 0,
    });
    let measure = |(work, moves_lines)| {
        Comparison::measure(
            work,
            "without the macro",
            || ours.edit_and_build(moves_lines),
            || plain.edit_and_build(moves_lines),
        )
        .map(|comparison| comparison.with_target_seconds(5.0))
    };
    [
        ("rebuild, a line changed", false),
        ("rebuild, a line added", true),
    ]
    .into_iter()
    .map(measure)
    .collect()
}
