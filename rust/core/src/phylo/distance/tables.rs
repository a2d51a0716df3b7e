//! Gathers the distances of many pairs into a matrix or a list.

use super::estimate::{CAP, Estimate};
use super::measure::{Grid, each_pair};
use super::pairs::{Pair, Pairs};
use crate::error::with_commas;
use crate::lrd::DnaLrd;
use crate::phylo::collection::Collection;
use crate::phylo::matrix::Matrix;
use crate::store::zeroed_vec;
use crate::{Error, Result};

/// 8 GiB of them.
const MOST_LISTED_PAIRS: usize = 1 << 29;

/// Which pairs to measure.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    /// These, each against all.
    Queries(&'a Collection),
    /// One of so many runs of rows, counted from 0.
    Part {
        part: usize,
        parts: usize,
    },
}

pub fn distance_matrix(genomes: &Collection, selection: Selection, lrd: DnaLrd) -> Result<Matrix> {
    let all = &genomes.genomes[..];
    match selection {
        Selection::All => square_matrix(genomes, lrd, |_, _, _| {}),
        Selection::Queries(queries) => {
            let matrix = Matrix::filled(queries.names(), Some(genomes.names()), CAP)?;
            measured(matrix, Grid { rows: &queries.genomes, columns: Some(all) }, lrd, |_, _, _| {})
        }
        Selection::Part { part, parts } => {
            let rows = all.len() * part / parts..all.len() * (part + 1) / parts;
            let mut matrix = Matrix::filled(genomes.names()[rows.clone()].to_vec(), Some(genomes.names()), CAP)?;
            matrix.continues = part > 0;
            matrix.first_row = Some(rows.start);
            measured(matrix, Grid { rows: &all[rows], columns: Some(all) }, lrd, |_, _, _| {})
        }
    }
}

/// All against all. `observe` sees each pair once.
pub fn square_matrix(
    genomes: &Collection,
    lrd: DnaLrd,
    observe: impl FnMut(usize, usize, Estimate) + Send,
) -> Result<Matrix> {
    measured(Matrix::filled(genomes.names(), None, CAP)?, Grid { rows: &genomes.genomes, columns: None }, lrd, observe)
}

fn measured(
    mut matrix: Matrix,
    grid: Grid,
    lrd: DnaLrd,
    mut observe: impl FnMut(usize, usize, Estimate) + Send,
) -> Result<Matrix> {
    matrix.aligned_fractions = zeroed_vec(matrix.values.len())?;
    each_pair(grid, lrd, CAP, |row, column, estimate| {
        matrix.set_measured(row, column, estimate.distance, estimate.aligned_fraction);
        observe(row, column, estimate);
    })?;
    if let Some(first) = matrix.first_row {
        (0..matrix.rows.len()).for_each(|row| matrix.set_measured(row, first + row, 0.0, 1.0));
    }
    Ok(matrix)
}

/// Each pair once, or only those within `max_distance`. Parts have about equally many pairs.
pub fn distance_pairs(
    genomes: &Collection,
    selection: Selection,
    lrd: DnaLrd,
    max_distance: Option<f64>,
) -> Result<Pairs> {
    let all = &genomes.genomes[..];
    let mut listed = Vec::new();
    let mut measure = |grid: Grid, cell: &(dyn Fn(usize, usize) -> (usize, usize) + Sync)| {
        each_pair(grid, lrd, max_distance.unwrap_or(CAP), |row, column, estimate| {
            let (row, column) = cell(row, column);
            let [distance, aligned_fraction] = [estimate.distance as f32, estimate.aligned_fraction as f32];
            let pair = Pair { row: row as u32, column: column as u32, distance, aligned_fraction };
            if pair.is_listed(max_distance) && listed.len() < MOST_LISTED_PAIRS {
                listed.push(pair);
            }
        })
    };
    let (rows, first_row) = if let Selection::Queries(queries) = selection {
        measure(Grid { rows: &queries.genomes, columns: Some(all) }, &|row, column| (row, column))?;
        (queries.names(), None)
    } else {
        let (part, parts) = if let Selection::Part { part, parts } = selection { (part, parts) } else { (0, 1) };
        // The pairs among the last k genomes are a share (k / n)^2 of all.
        let [start, end] = [part, part + 1]
            .map(|part| all.len() - (all.len() as f64 * (1.0 - part as f64 / parts as f64).sqrt()) as usize);
        let rows = &all[start..end];
        measure(Grid { rows, columns: None }, &|i, j| (i.min(j), start + i.max(j)))?;
        if end < all.len() {
            measure(Grid { rows, columns: Some(&all[end..]) }, &|row, column| (row, end + column))?;
        }
        (genomes.names()[start..end].to_vec(), Some(start))
    };
    if listed.len() == MOST_LISTED_PAIRS {
        let most = with_commas(MOST_LISTED_PAIRS as u64);
        return Err(Error::in_file(
            "the genomes",
            format!("{most} related pairs can be listed. Limit the distance, or compute parts"),
        ));
    }
    listed.sort_unstable_by_key(|pair| (pair.row, pair.column));
    let continues = matches!(selection, Selection::Part { part: 1.., .. });
    Ok(Pairs { rows, columns: genomes.names(), first_row, listed, is_complete: max_distance.is_none(), continues })
}
