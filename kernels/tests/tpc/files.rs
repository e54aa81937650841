//! `.npz` files made and read without the code under test, in any form that a test asks for.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// An array. Every type of the steps' files fits an `f64` exactly.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// numpy's name of the type, such as `<u4`.
    pub descr: String,
    pub values: Vec<f64>,
}

impl Column {
    pub fn new(name: &str, descr: &str, values: impl IntoIterator<Item: Into<f64>>) -> Self {
        Self {
            name: name.to_owned(),
            descr: descr.to_owned(),
            values: values.into_iter().map(Into::into).collect(),
        }
    }

    /// The name and bytes of an archive's member that holds this column and claims `shape`.
    pub fn member_of_shape(&self, shape: &str) -> (String, Vec<u8>) {
        let header = format!(
            "{{'descr': '{}', 'fortran_order': False, 'shape': {shape}, }}\n",
            self.descr
        );
        let mut bytes = [
            b"\x93NUMPY\x01\x00",
            &(header.len() as u16).to_le_bytes()[..],
            header.as_bytes(),
        ]
        .concat();
        let size: usize = self.descr[2..].parse().unwrap();
        for &value in &self.values {
            let bits = match &self.descr[1..] {
                "f8" => value.to_bits(),
                "f4" => (value as f32).to_bits().into(),
                _ => value as i64 as u64,
            };
            match &self.descr[..1] {
                ">" => bytes.extend(&bits.to_be_bytes()[8 - size..]),
                _ => bytes.extend(&bits.to_le_bytes()[..size]),
            }
        }
        (format!("{}.npy", self.name), bytes)
    }

    pub fn member(&self) -> (String, Vec<u8>) {
        self.member_of_shape(&format!("({},)", self.values.len()))
    }
}

/// The column called `name`.
pub fn named<'a>(columns: &'a mut [Column], name: &str) -> &'a mut Column {
    columns
        .iter_mut()
        .find(|column| column.name == name)
        .unwrap()
}

pub fn write_members(
    path: &Path,
    method: CompressionMethod,
    members: impl IntoIterator<Item = (String, Vec<u8>)>,
) {
    let mut archive = ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in members {
        let options = SimpleFileOptions::DEFAULT
            .compression_method(method)
            .large_file(true);
        archive.start_file(name, options).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap();
}

pub fn write_columns(path: &Path, columns: &[Column]) {
    write_members(
        path,
        CompressionMethod::Stored,
        columns.iter().map(Column::member),
    );
}

/// Reads a file of one-dimensional columns in the steps' own types.
pub fn read_columns(path: &Path) -> Vec<Column> {
    let mut archive = ZipArchive::new(File::open(path).unwrap()).unwrap();
    let members = archive.len();
    let read = |position| {
        let mut member = archive.by_index(position).unwrap();
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes).unwrap();
        let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
        let header = str::from_utf8(header).unwrap();
        let descr = header.split('\'').nth(3).unwrap();
        let values = data.chunks(descr[2..].parse().unwrap()).map(|bytes| {
            let bits = bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            match descr {
                "<f4" => f64::from(f32::from_bits(bits)),
                "<i4" => f64::from(bits as i32),
                _ => f64::from(bits),
            }
        });
        assert!(header.contains(&format!("({},)", values.len())), "{header}");
        Column::new(
            member.name().unwrap().trim_end_matches(".npy"),
            descr,
            values,
        )
    };
    (0..members).map(read).collect()
}
