//! Text as editors and shells save it: UTF-8 or, with a byte order mark, UTF-16, and with any line
//! ending.

enum Encoding {
    Utf8,
    Utf16 { to_bytes: fn(u16) -> [u8; 2] },
}

pub(super) struct Text {
    encoding: Encoding,
    line_ending: &'static str,
    /// With `\n` for each line ending. Invalid bytes affect only their own line.
    text: String,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Self {
        let utf16 = |from_bytes: fn([u8; 2]) -> u16, to_bytes| {
            let (pairs, _) = bytes.as_chunks();
            let units: Vec<_> = pairs.iter().copied().map(from_bytes).collect();
            (
                Encoding::Utf16 { to_bytes },
                String::from_utf16_lossy(&units),
            )
        };
        let (encoding, text) = match bytes {
            [0xFF, 0xFE, ..] => utf16(u16::from_le_bytes, u16::to_le_bytes),
            [0xFE, 0xFF, ..] => utf16(u16::from_be_bytes, u16::to_be_bytes),
            _ => (Encoding::Utf8, String::from_utf8_lossy(bytes).into_owned()),
        };
        let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        // Concatenated files contain byte order marks, and pasted text may contain zero-width
        // spaces.
        let text = text.replace(['\u{FEFF}', '\u{200B}'], "");
        Self {
            encoding,
            line_ending,
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines()
    }

    pub fn is_binary(&self) -> bool {
        self.text.contains('\0')
    }

    /// The bytes that add these lines to the end of the text, in its own style.
    pub fn continuation<'a>(&self, lines: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let is_open = !self.text.is_empty() && !self.text.ends_with('\n');
        let lines = is_open.then_some("").into_iter().chain(lines);
        let more: String = lines.flat_map(|line| [line, self.line_ending]).collect();
        match self.encoding {
            Encoding::Utf8 => more.into_bytes(),
            Encoding::Utf16 { to_bytes } => more.encode_utf16().flat_map(to_bytes).collect(),
        }
    }
}
