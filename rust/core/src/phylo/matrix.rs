//! Distance matrices: whole ones to report, and one triangle of 32-bit floats to build trees from.

use std::io::{BufWriter, Write};

use rustc_hash::FxHashSet;

use crate::error::with_commas;
use crate::io::cell;
use crate::parallel::checkpoint;
use crate::store::{ArrayMut, zeroed_vec};
use crate::tree::newick::rounded;
use crate::{Error, Result};

/// 12 GiB: 32,768 genomes against themselves. Larger matrices are computed in blocks.
const MOST_CELLS: usize = 1 << 30;
/// A triangle of 20 GB.
const MOST_TAXA: usize = 100_000;
/// A cell and its mirror may differ by this share, as when a file has three digits.
const ASYMMETRY_ALLOWED: f64 = 1e-3;

pub struct Matrix {
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// Row by row.
    pub values: Vec<f64>,
    /// Likewise, or empty if the distances were not measured here.
    pub aligned_fractions: Vec<f32>,
    pub symmetric: bool,
    /// If the rows are a run of the columns, where that starts.
    pub first_row: Option<usize>,
    /// These rows follow others, so they are written without a header.
    pub continues: bool,
}

/// Seven significant digits, or a whole number as it is.
pub(super) fn write_number(out: &mut impl Write, value: f64) -> std::io::Result<()> {
    if value.fract() == 0.0 {
        return write!(out, "{value}");
    }
    // Nearly all distances lie here, and the general way takes ten times as long.
    let Some(zeros) = [0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6]
        .iter()
        .position(|&least| (least..0.9999999 * 10.0 * least).contains(&value))
    else {
        return write!(out, "{}", rounded(value));
    };
    out.write_all(&b"0.00000"[..2 + zeros])?;
    let digits = (value * 10u64.pow(7 + zeros as u32) as f64 + 0.5) as u32;
    out.write_all(itoa::Buffer::new().format(digits).trim_end_matches('0').as_bytes())
}

impl Matrix {
    /// With this value in every cell. Without `columns` it is all against all, and 0 on the diagonal.
    pub(super) fn filled(rows: Vec<String>, columns: Option<Vec<String>>, value: f64) -> Result<Self> {
        let symmetric = columns.is_none();
        let columns = columns.unwrap_or_else(|| rows.clone());
        if rows.len() * columns.len() > MOST_CELLS {
            let most = with_commas(MOST_CELLS as u64);
            let cause = format!("a matrix may have {most} cells. Compute it in parts, or ask for pairs");
            return Err(Error::in_file("the genomes", cause));
        }
        let mut values = zeroed_vec(rows.len() * columns.len())?;
        values.fill(value);
        values.iter_mut().step_by(columns.len() + 1).filter(|_| symmetric).for_each(|cell| *cell = 0.0);
        let first_row = symmetric.then_some(0);
        Ok(Self { rows, columns, values, aligned_fractions: Vec::new(), symmetric, first_row, continues: false })
    }

    pub(super) fn set_measured(&mut self, row: usize, column: usize, distance: f64, aligned_fraction: f64) {
        self.set(row, column, distance);
        self.aligned_fractions[row * self.columns.len() + column] = aligned_fraction as f32;
        if self.symmetric {
            self.aligned_fractions[column * self.columns.len() + row] = aligned_fraction as f32;
        }
    }

    pub(super) fn set(&mut self, row: usize, column: usize, value: f64) {
        self.values[row * self.columns.len() + column] = value;
        if self.symmetric {
            self.values[column * self.columns.len() + row] = value;
        }
    }

    /// Each pair of distinct genomes at exactly this distance, once.
    pub fn pairs_at(&self, distance: f64) -> impl Iterator<Item = (usize, usize)> {
        let cells = self.values.iter().enumerate().filter(move |&(_, &value)| value == distance);
        let width = self.columns.len();
        cells
            .map(move |(cell, _)| (cell / width, cell % width))
            .filter(|&(row, column)| !self.symmetric || row < column)
    }

    /// Square TSV, or relaxed PHYLIP, in which a blank in a name becomes an underscore.
    pub fn write(&self, out: impl Write, phylip: bool) -> Result<()> {
        if phylip && !self.symmetric {
            return Err(Error::Usage("PHYLIP holds only a matrix of all against all".into()));
        }
        let mut out = BufWriter::with_capacity(1 << 18, out);
        if phylip {
            writeln!(out, "{}", self.rows.len())?
        } else if !self.continues {
            writeln!(out, "genome\t{}", self.columns.iter().map(|name| cell(name)).collect::<Vec<_>>().join("\t"))?
        }
        for (name, row) in self.rows.iter().zip(self.values.chunks(self.columns.len().max(1))) {
            checkpoint()?;
            if phylip {
                write!(out, "{:9}", name.replace(char::is_whitespace, "_"))?
            } else {
                out.write_all(cell(name).as_bytes())?
            }
            for &value in row {
                out.write_all(if phylip { b" " } else { b"\t" })?;
                write_number(&mut out, value)?;
            }
            out.write_all(b"\n")?;
        }
        Ok(out.flush()?)
    }
}

/// Row i holds the distances to the taxa before i.
pub struct Triangle {
    pub(super) taxa: usize,
    pub(super) values: ArrayMut<f32>,
}

#[inline(always)]
pub(super) fn row_start(row: usize) -> usize {
    row * row.saturating_sub(1) / 2
}

impl Triangle {
    pub fn zeroed(taxa: usize) -> Result<Self> {
        if taxa > MOST_TAXA {
            return Err(Error::in_file(
                "the input",
                format!("a tree is built of {} taxa at most", with_commas(MOST_TAXA as u64)),
            ));
        }
        Ok(Self { taxa, values: ArrayMut::zeroed(row_start(taxa))? })
    }

    /// From a square array, row by row, which must be symmetric.
    pub fn from_square<T: Copy + Into<f64>>(names: &[String], values: &[T]) -> Result<Self> {
        const TILE: usize = 64;
        let taxa = names.len();
        let mut triangle = Self::zeroed(names.len())?;
        check_names("the matrix", names)?;
        if values.len() != taxa * taxa || values.iter().step_by(taxa + 1).any(|&value| value.into().abs() > 1e-6) {
            return Err(Error::in_file(
                "the matrix",
                "it must be square, with a name for each row and 0 on the diagonal",
            ));
        }
        // In tiles, since the mirror of a row is a column.
        for (rows, columns) in
            (0..taxa).step_by(TILE).flat_map(|rows| (0..=rows).step_by(TILE).map(move |columns| (rows, columns)))
        {
            for (i, j) in
                (rows..taxa.min(rows + TILE)).flat_map(|i| (columns..i.min(columns + TILE)).map(move |j| (i, j)))
            {
                let value = agreed(values[i * taxa + j].into(), values[j * taxa + i].into());
                let refuse =
                    |cause| Error::in_record("the matrix", format!("row {}, column {}", names[i], names[j]), cause);
                triangle.values[row_start(i) + j] = value.map_err(refuse)?;
            }
        }
        Ok(triangle)
    }

    pub fn to_matrix(&self, names: &[String]) -> Matrix {
        let values =
            (0..self.taxa * self.taxa).map(|cell| self.get(cell / self.taxa, cell % self.taxa) as f64).collect();
        Matrix {
            rows: names.to_vec(),
            columns: names.to_vec(),
            values,
            aligned_fractions: Vec::new(),
            symmetric: true,
            first_row: Some(0),
            continues: false,
        }
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { taxa: self.taxa, values: ArrayMut::copy_of(&self.values)? })
    }

    #[inline(always)]
    pub fn get(&self, a: usize, b: usize) -> f32 {
        if a == b { 0.0 } else { self.values[row_start(a.max(b)) + a.min(b)] }
    }

    pub fn set(&mut self, a: usize, b: usize, value: f32) {
        self.values[row_start(a.max(b)) + a.min(b)] = value;
    }
}

pub fn check_names(file: &str, names: &[String]) -> Result<()> {
    let mut seen = FxHashSet::default();
    match names.iter().find(|name| name.is_empty() || !seen.insert(*name)) {
        Some(name) => Err(Error::in_record(file, format!("row {name:?}"), "each row needs a name of its own")),
        None => Ok(()),
    }
}

/// One value for a cell and its mirror, which may differ by rounding.
#[inline(always)]
pub fn agreed(a: f64, b: f64) -> std::result::Result<f32, String> {
    if !(0.0..1e30).contains(&a) || !(0.0..1e30).contains(&b) {
        Err(format!("{} is not a distance", if (0.0..1e30).contains(&a) { b } else { a }))
    } else if (a - b).abs() > ASYMMETRY_ALLOWED * a.max(b) + 1e-6 {
        Err(format!("the matrix is not symmetric: {a} faces {b}"))
    } else {
        Ok(((a + b) / 2.0) as f32)
    }
}
