//! A list of pairs of genomes, with their distances and aligned fractions.

use std::io::{BufWriter, Write};

use super::estimate::{CAP, identity_at};
use crate::Result;
use crate::io::cell;
use crate::parallel::checkpoint;
use crate::phylo::matrix::{Matrix, write_number};

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Pair {
    pub row: u32,
    pub column: u32,
    /// `CAP` if there is none.
    pub distance: f32,
    pub aligned_fraction: f32,
}

pub struct Pairs {
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// If the rows are a run of the columns, where that starts. A row is then paired only with the columns after it.
    pub first_row: Option<usize>,
    /// In order.
    pub listed: Vec<Pair>,
    /// The pairs that are not listed share nothing, and are to be shown. Otherwise they are left out.
    pub is_complete: bool,
    /// These pairs follow others, so they are written without a header.
    pub continues: bool,
}

impl Pair {
    pub fn distance(self) -> Option<f64> {
        Some(self.distance as f64).filter(|&distance| distance < CAP)
    }

    /// Whether a list needs it, given the farthest distance that is wanted.
    pub(super) fn is_listed(&self, max_distance: Option<f64>) -> bool {
        match max_distance {
            Some(most) => self.distance < CAP as f32 && self.distance <= most as f32,
            None => self.aligned_fraction > 0.0,
        }
    }
}

impl Pairs {
    /// None if the matrix was not measured here, and so has no aligned fractions.
    pub fn of_matrix(matrix: &Matrix, max_distance: Option<f64>) -> Option<Self> {
        let width = matrix.columns.len();
        let pair = |(cell, (&distance, &aligned_fraction)): (usize, (&f64, &f32))| Pair {
            row: (cell / width) as u32,
            column: (cell % width) as u32,
            distance: distance as f32,
            aligned_fraction,
        };
        let is_later = |pair: &Pair| matrix.first_row.is_none_or(|first| pair.column > first as u32 + pair.row);
        let all = matrix.values.iter().zip(&matrix.aligned_fractions).enumerate().map(pair);
        (matrix.aligned_fractions.len() == matrix.values.len()).then(|| Self {
            rows: matrix.rows.clone(),
            columns: matrix.columns.clone(),
            first_row: matrix.first_row,
            listed: all.filter(|pair| is_later(pair) && pair.is_listed(max_distance)).collect(),
            is_complete: max_distance.is_none(),
            continues: matrix.continues,
        })
    }

    pub fn count(&self) -> usize {
        let partners = |row: usize| self.columns.len() - self.first_row.map_or(0, |first| first + row + 1);
        if self.is_complete { (0..self.rows.len()).map(partners).sum() } else { self.listed.len() }
    }

    /// All that are to be shown, in order.
    pub fn iter(&self) -> Box<dyn Iterator<Item = Pair> + '_> {
        let mut listed = self.listed.iter().copied().peekable();
        if !self.is_complete {
            return Box::new(listed);
        }
        let cells = (0..self.rows.len() as u32).flat_map(|row| {
            (self.first_row.map_or(0, |first| first as u32 + row + 1)..self.columns.len() as u32)
                .map(move |column| (row, column))
        });
        Box::new(cells.map(move |(row, column)| {
            let unrelated = Pair { row, column, distance: CAP as f32, aligned_fraction: 0.0 };
            listed.next_if(|pair| (pair.row, pair.column) == (row, column)).unwrap_or(unrelated)
        }))
    }

    /// As TSV.
    pub fn write(&self, out: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, out);
        if !self.continues {
            out.write_all(b"genome1\tgenome2\tdistance\tani\taligned_fraction\n")?;
        }
        let [rows, columns] =
            [&self.rows, &self.columns].map(|names| names.iter().map(|name| cell(name) + "\t").collect::<Vec<_>>());
        for pair in self.iter() {
            checkpoint()?;
            out.write_all(rows[pair.row as usize].as_bytes())?;
            out.write_all(columns[pair.column as usize].as_bytes())?;
            for value in [pair.distance(), pair.distance().map(identity_at)] {
                if let Some(value) = value {
                    write_number(&mut out, value)?
                } else {
                    out.write_all(b"NA")?
                }
                out.write_all(b"\t")?;
            }
            write_number(&mut out, (pair.aligned_fraction as f64 * 1e4).round() / 1e4)?;
            out.write_all(b"\n")?;
        }
        Ok(out.flush()?)
    }
}
