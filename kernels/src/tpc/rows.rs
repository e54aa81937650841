//! From the order of clusters in a file, which is free, to the order on a device: row by row.

use super::geometry::{ALL_ROWS, ROWS, SECTORS};
use super::offsets::starts_of;
use super::table::select;
use super::validate::{ascends, check_below};
use crate::Result;

/// The stable order by (sector, row) of a file's clusters.
pub(crate) struct RowOrder {
    offsets: Vec<u32>,
    /// For each place in row order, the place in the file. `None` if the two orders are one.
    file_indices: Option<Vec<u32>>,
}

impl RowOrder {
    /// Checks the columns `cluster_sector` and `cluster_row`, of one length, and finds their order.
    pub fn new(sector: &[u8], row: &[u8]) -> Result<Self> {
        check_below("cluster_sector", sector, |_| SECTORS as u64)?;
        check_below("cluster_row", row, |_| ROWS as u64)?;
        let (len, key) = (row.len(), |i: usize| {
            ROWS * usize::from(sector[i]) + usize::from(row[i])
        });
        let mut counts = vec![0; ALL_ROWS];
        (0..len).for_each(|i| counts[key(i)] += 1);
        let offsets = starts_of(&counts);
        let file_indices = (!ascends(len, key)).then(|| {
            let (mut next, mut file_indices) = (offsets.clone(), vec![0; len]);
            for i in 0..len {
                file_indices[next[key(i)] as usize] = i as u32;
                next[key(i)] += 1;
            }
            file_indices
        });
        Ok(Self {
            offsets,
            file_indices,
        })
    }

    /// Whether the file is in row order.
    pub fn is_the_files(&self) -> bool {
        self.file_indices.is_none()
    }

    /// Where each of the detector's rows starts in row order, and then the number of clusters.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The number of clusters.
    pub fn len(&self) -> usize {
        self.offsets[ALL_ROWS] as usize
    }

    /// The index in the file of the cluster at `position` in row order.
    pub fn file_index(&self, position: usize) -> usize {
        self.file_indices
            .as_ref()
            .map_or(position, |indices| indices[position] as usize)
    }

    /// For each cluster of the file, its position in row order. `None` if the file is in row order.
    pub fn positions(&self) -> Option<Vec<u32>> {
        self.file_indices.as_ref()?;
        Some(self.to_file((0..self.len() as u32).collect()))
    }

    /// Takes a column of one entry per cluster from the file's order to row order.
    pub fn to_rows<T: Copy + Send + Sync>(&self, column: Vec<T>) -> Vec<T> {
        match &self.file_indices {
            Some(indices) => select(&column, indices),
            None => column,
        }
    }

    /// Takes a column of one entry per cluster from row order to the file's order.
    pub fn to_file<T: Copy>(&self, column: Vec<T>) -> Vec<T> {
        let Some(indices) = &self.file_indices else {
            return column;
        };
        let mut restored = column.clone();
        for (&i, value) in indices.iter().zip(column) {
            restored[i as usize] = value;
        }
        restored
    }
}
