//! From the order of clusters in a file, which is free, to the order on a device: row by row.

use super::geometry::{ALL_ROWS, ROWS, SECTORS};
use super::table::{check_below, check_lengths};
use crate::Result;

/// The stable order by (sector, row) of a file's clusters.
#[derive(Clone, Debug)]
pub struct RowOrder {
    offsets: Vec<u32>,
    /// For each place in row order, the place in the file. `None` if the two orders are one.
    file_indices: Option<Vec<u32>>,
}

impl RowOrder {
    /// Checks the columns `cluster_sector` and `cluster_row`, and finds their order.
    pub fn new(sector: &[u8], row: &[u8]) -> Result<Self> {
        check_lengths(
            &["cluster_sector", "cluster_row"],
            &[sector.len(), row.len()],
        )?;
        check_below("cluster_sector", sector, |_| SECTORS as u64)?;
        check_below("cluster_row", row, |_| ROWS as u64)?;
        let keys = || {
            let key = |(&sector, &row)| ROWS * usize::from(sector) + usize::from(row);
            sector.iter().zip(row).map(key)
        };
        let mut offsets = vec![0; ALL_ROWS + 1];
        for key in keys() {
            offsets[key + 1] += 1;
        }
        for key in 0..ALL_ROWS {
            offsets[key + 1] += offsets[key];
        }
        let file_indices = (!keys().is_sorted()).then(|| {
            let mut next = offsets.clone();
            let mut file_indices = vec![0; row.len()];
            for (file_index, key) in (0..).zip(keys()) {
                file_indices[next[key] as usize] = file_index;
                next[key] += 1;
            }
            file_indices
        });
        Ok(Self {
            offsets,
            file_indices,
        })
    }

    /// Where each of the detector's rows starts in row order, and then the number of clusters.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The number of clusters.
    pub(crate) fn len(&self) -> usize {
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
    pub fn to_rows<T: Copy>(&self, column: Vec<T>) -> Vec<T> {
        match &self.file_indices {
            Some(indices) => indices.iter().map(|&i| column[i as usize]).collect(),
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
