//! Parses the numbers of a distance matrix straight into a triangle. The table reader has found its rows and names.

use super::matrix::{Triangle, agreed};
use crate::Result;

/// Values that differ by less are the same diagonal.
const ROUNDING: f64 = 1e-6;

pub struct MatrixParser {
    triangle: Triangle,
    is_read: Vec<bool>,
    /// None until a row has had a cell there.
    pub diagonal: Option<f64>,
    /// The least and the greatest value off the diagonal.
    pub range: (f64, f64),
    pub has_decimals: bool,
}

impl MatrixParser {
    pub fn new(taxa: usize) -> Result<Self> {
        let triangle = Triangle::zeroed(taxa)?;
        let range = (f64::INFINITY, 0.0);
        Ok(Self { triangle, is_read: vec![false; taxa], diagonal: None, range, has_decimals: false })
    }

    /// Stores cells of `row` from `column` on, and returns the column after them. The error is the cause.
    pub fn add(&mut self, row: usize, mut column: usize, cells: &str) -> std::result::Result<usize, String> {
        self.has_decimals |= cells.contains(['.', ',']);
        for cell in cells.split_ascii_whitespace() {
            let value = cell.parse().or_else(|_| cell.replace(',', ".").parse());
            let value: f64 = value.map_err(|_| format!("{cell:?} is not a number"))?;
            if column == row {
                if (*self.diagonal.get_or_insert(value) - value).abs() > ROUNDING {
                    return Err("the diagonal is not 0. Are these similarities?".into());
                }
            } else if column < self.is_read.len() {
                // A row of a lower triangle stops before the diagonal, and has no mirror.
                let has_mirror = self.is_read[column] && (column > row || self.diagonal.is_some());
                let mirror = if has_mirror { self.triangle.get(row, column) as f64 } else { value };
                self.triangle.set(row, column, agreed(value, mirror)?);
                self.range = (self.range.0.min(value), self.range.1.max(value));
            }
            column += 1;
        }
        self.is_read[row] = true;
        Ok(column)
    }

    /// With `are_percent_identities`, each value becomes the share of sites that differ.
    pub fn finish(mut self, are_percent_identities: bool) -> Triangle {
        if are_percent_identities {
            self.triangle.values.iter_mut().for_each(|value| *value = (100.0 - *value) / 100.0);
        }
        self.triangle
    }
}
