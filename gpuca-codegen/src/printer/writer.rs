//! Indented text with `#line` directives.

use gpuca_ir::Location;

/// Collects the lines of a source.
#[derive(Default)]
pub struct Writer {
    text: String,
    depth: usize,
    /// The source line that the compiler will attribute the next line to.
    presumed: Option<Location>,
}

impl Writer {
    /// Writes one line at the current depth.
    pub fn line(&mut self, line: &str) {
        if !line.is_empty() {
            self.text.extend(std::iter::repeat_n("    ", self.depth));
        }
        self.text += line;
        self.text.push('\n');
        if let Some(presumed) = &mut self.presumed {
            presumed.line += 1;
        }
    }

    /// Writes `head {` and indents what follows.
    pub fn open(&mut self, head: &str) {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
    }

    /// Writes `} head {`.
    pub fn reopen(&mut self, head: &str) {
        self.depth -= 1;
        self.open(&format!("}} {head}"));
    }

    /// Writes `}` and the tail.
    pub fn close(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(&format!("}}{tail}"));
    }

    /// Makes the next line come from `location`.
    pub fn locate(&mut self, location: Location) {
        let number = location.line.max(1);
        match self.presumed {
            Some(presumed) if presumed == location => return,
            Some(presumed) if presumed.file == location.file => {
                self.text += &format!("#line {number}\n");
            }
            _ => {
                let file = location.file.replace(['\\', '"', '\n'], "/");
                self.text += &format!("#line {number} \"{file}\"\n");
            }
        }
        self.presumed = Some(location);
    }

    pub(super) fn finish(self) -> String {
        self.text
    }
}
