//! The header of one `.npy` array.

use std::io::Read;

use super::element::Stored;

const MAGIC: &[u8] = b"\x93NUMPY";
/// Far more than the header of any numeric array takes.
const MAX_TEXT: u32 = 1 << 16;

/// What a header says about a column.
pub(super) struct Header {
    pub stored: Stored,
    pub entries: u64,
}

impl Header {
    /// Reads a header and returns it with its bytes. An error completes "column X …".
    pub fn read(source: &mut impl Read) -> Result<(Self, Vec<u8>), String> {
        let mut fill = |bytes: &mut [u8]| {
            source
                .read_exact(bytes)
                .map_err(|error| format!("has a damaged header: {error}"))
        };
        let mut start = [0; 8];
        fill(&mut start)?;
        let length_size = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err("is not a numpy array".to_owned()),
        };
        let mut length = [0; 4];
        fill(&mut length[..length_size])?;
        let mut bytes = [&start, &length[..length_size]].concat();
        let length = u32::from_le_bytes(length);
        if length > MAX_TEXT {
            return Err(format!("has a damaged header, which claims {length} bytes"));
        }
        let mut text = vec![0; length as usize];
        fill(&mut text)?;
        bytes.extend(&text);
        Ok((Self::parse(&String::from_utf8_lossy(&text))?, bytes))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let text = text.replace('"', "'");
        let damaged = || format!("has a damaged header: {:.80?}", text.trim());
        let value_of = |key: &str| {
            let (_, rest) = text.split_once(key)?;
            Some(rest.trim_start().strip_prefix(':')?.trim_start())
        };
        let descr = value_of("'descr'").ok_or_else(damaged)?;
        let descr = between(descr, '\'', '\'').unwrap_or("record");
        let stored = Stored::parse(descr).ok_or_else(|| {
            format!(
                "has the type {descr:?}, expected booleans, integers or floats of up to 64 bits"
            )
        })?;
        let shape = value_of("'shape'").and_then(|shape| between(shape, '(', ')'));
        let shape = shape.ok_or_else(damaged)?;
        let sizes: Result<Vec<u64>, _> = shape
            .split(',')
            .map(|size| size.trim().trim_end_matches('L'))
            .filter(|size| !size.is_empty())
            .map(str::parse)
            .collect();
        match sizes.map_err(|_| damaged())?[..] {
            [] => Ok(Self { stored, entries: 1 }),
            [entries] | [entries, 1] => Ok(Self { stored, entries }),
            _ => Err(format!("has the shape ({shape}), expected (n,) or (n, 1)")),
        }
    }

    /// The header as numpy writes it, padded so that the data starts on a multiple of 64 bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        const TEXT: usize = 128 - 10;
        let Self { stored, entries } = self;
        let text =
            format!("{{'descr': '{stored}', 'fortran_order': False, 'shape': ({entries},), }}");
        let text = format!("{text:width$}\n", width = TEXT - 1);
        [MAGIC, &[1, 0, TEXT as u8, 0], text.as_bytes()].concat()
    }
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.strip_prefix(open)?.split_once(close)?.0)
}
