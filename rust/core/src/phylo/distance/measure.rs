//! Measures each pair of genomes in the way that suits its two members.
//!
//! | The pair | How |
//! |---|---|
//! | Has a small assembly, and no reads | Whole, along its diagonals |
//! | Is two large assemblies | By their sketches; whole if they are strains; by their genes if they are far apart |
//! | Has reads | By their sketches |

use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

use super::diagonals::{Subject, chance_of_a_match};
use super::estimate::{Estimate, NEAREST_BY_GENES};
use super::walk::Walker;
use crate::lrd::DnaLrd;
use crate::parallel::{advance, checkpoint};
use crate::phylo::genome::{LargeGenome, PreparedGenome};
use crate::sketch::{PANEL_SIZE, Panel, compare};
use crate::{Error, Result};

/// The default m, which spans the commonest indels.
const DEFAULT_M: usize = 4;
/// The default p is the shortest whose chance of a twin in unrelated DNA is below this.
const MOST_CHANCE_TWINS: f64 = 1.2e-5;
/// The most that `p + 2m` may be, so that a tile of 64 bases holds enough p-mers.
const WIDEST_WINDOW: usize = 40;
/// A thread takes at least this many pairs of small genomes at a time.
const PAIRS_PER_TASK: usize = 32;

/// p and m, each as given or else chosen for genomes with this share of A and T.
pub fn choose_lrd(at: f64, p: Option<usize>, m: Option<usize>) -> DnaLrd {
    let m = m.unwrap_or(DEFAULT_M);
    let chance_twins = |p: usize| 1.0 - (1.0 - chance_of_a_match(at).powi(p as i32)).powf(2.0 * (m as f64 - 1.0));
    DnaLrd { p: p.unwrap_or_else(|| (4..16).find(|&p| chance_twins(p) < MOST_CHANCE_TWINS).unwrap_or(16)), m }
}

pub fn check_lrd(lrd: DnaLrd) -> Result<DnaLrd> {
    if lrd.p == 0 || lrd.m == 0 || lrd.p.saturating_add(lrd.m.saturating_mul(2)) > WIDEST_WINDOW {
        return Err(Error::Usage("for calibrated distances p and m must be at least 1, and p + 2m at most 40".into()));
    }
    Ok(lrd)
}

/// Whether distances up to this one may rest on genes.
pub fn reaches_genes(max_distance: f64) -> bool {
    max_distance >= NEAREST_BY_GENES
}

/// Each row with each column or, without columns, each pair of rows once.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub rows: &'a [PreparedGenome],
    pub columns: Option<&'a [PreparedGenome]>,
}

/// A row, a column, and what was found for them.
type Cell<T> = (usize, usize, T);
type Deliver<'a, T> = &'a (dyn Fn(Vec<Cell<T>>) + Sync);

/// Calls `record(row, column, estimate)` for each pair, in any order. Beyond `max_distance` it may give up early.
pub fn each_pair(
    grid: Grid,
    lrd: DnaLrd,
    max_distance: f64,
    record: impl FnMut(usize, usize, Estimate) + Send,
) -> Result<()> {
    let record = Mutex::new(record);
    let deliver = |cells: Vec<Cell<Estimate>>| {
        advance(cells.len());
        let mut record = record.lock().unwrap_or_else(PoisonError::into_inner);
        cells.into_iter().for_each(|(row, column, estimate)| record(row, column, estimate));
    };
    let walk = |walker: &mut Walker, _, shorter: &PreparedGenome, subject: &Subject| {
        shorter.small().map(|assembly| Estimate::from_walk(walker.walk(assembly, subject, lrd), shorter))
    };
    each_walked_pair(grid, walk, &deliver)?;
    each_pair_with_reads(grid, &deliver)?;
    each_large_pair(grid, reaches_genes(max_distance), &deliver)
}

/// Calls `measure(walker, number of the shorter, shorter, longer)` for each pair of assemblies of which the shorter is
/// small. Each genome is indexed once.
pub fn each_walked_pair<T: Send>(
    grid: Grid,
    measure: impl Fn(&mut Walker, usize, &PreparedGenome, &Subject) -> Option<T> + Sync,
    deliver: Deliver<T>,
) -> Result<()> {
    let pass = |shorter: &[PreparedGenome], longer: &[PreparedGenome], transposed: bool| {
        let small: Vec<usize> = (0..shorter.len()).filter(|&i| shorter[i].small().is_some()).collect();
        longer.par_iter().enumerate().with_max_len(1).try_for_each(|(j, y)| {
            let is_shorter =
                |i: &usize| shorter[*i].order() < y.order() || transposed && shorter[*i].order() == y.order();
            let partners: Vec<usize> = small.iter().copied().filter(is_shorter).collect();
            if !partners.is_empty()
                && let Some(assembly) = y.assembly()?
            {
                let subject = Subject::new(&assembly)?;
                let cell = |walker: &mut Walker, i: usize| {
                    let found = checkpoint().ok().and_then(|()| measure(walker, i, &shorter[i], &subject))?;
                    Some(if transposed { (j, i, found) } else { (i, j, found) })
                };
                let cells = partners.into_par_iter().with_min_len(PAIRS_PER_TASK).map_init(Walker::default, cell);
                deliver(cells.flatten_iter().collect());
            }
            checkpoint()
        })
    };
    pass(grid.rows, grid.columns.unwrap_or(grid.rows), false)?;
    grid.columns.map_or(Ok(()), |columns| pass(columns, grid.rows, true))
}

fn each_pair_with_reads(grid: Grid, deliver: Deliver<Estimate>) -> Result<()> {
    let columns = grid.columns.unwrap_or(grid.rows);
    if !grid.rows.iter().chain(columns).any(PreparedGenome::is_reads) {
        return Ok(());
    }
    grid.rows.par_iter().enumerate().with_max_len(1).try_for_each(|(row, x)| {
        let partners = columns[..grid.columns.map_or(row, <[_]>::len)].par_iter().enumerate();
        let cell = |(column, y): (usize, &PreparedGenome)| {
            let [first, second] = if x.order() < y.order() { [x, y] } else { [y, x] };
            checkpoint().map(|()| (row, column, Estimate::from_flanks(compare(first.sketch(), second.sketch()))))
        };
        partners.filter(|(_, y)| x.is_reads() || y.is_reads()).map(cell).collect::<Result<_>>().map(deliver)
    })
}

/// Some large assemblies, with their numbers.
struct Group<'a> {
    members: Vec<(usize, &'a PreparedGenome, &'a LargeGenome)>,
    sketches: Panel<'a>,
    genes: OnceLock<Panel<'a>>,
}

impl<'a> Group<'a> {
    fn all(genomes: &'a [PreparedGenome]) -> Vec<Self> {
        let large: Vec<_> =
            (0..).zip(genomes).filter_map(|(number, genome)| Some((number, genome, genome.large()?))).collect();
        let group = |members: &[(usize, &'a PreparedGenome, &'a LargeGenome)]| Self {
            members: members.to_vec(),
            sketches: Panel::new(members.iter().map(|(.., large)| &large.sketch).collect()),
            genes: OnceLock::new(),
        };
        large.par_chunks(PANEL_SIZE).map(group).collect()
    }

    fn genes(&self) -> Result<&Panel<'a>> {
        if let Some(panel) = self.genes.get() {
            return Ok(panel);
        }
        let sketches = self.members.par_iter().map(|(.., large)| large.genes()).collect::<Result<_>>()?;
        Ok(self.genes.get_or_init(|| Panel::new(sketches)))
    }

    fn compare(&self, columns: &Self, by_genes: bool) -> Result<Vec<Cell<Estimate>>> {
        checkpoint()?;
        let width = columns.members.len();
        let is_square = std::ptr::eq(self, columns);
        let pairs: Vec<(usize, usize)> = (0..self.members.len())
            .flat_map(|row| (0..if is_square { row } else { width }).map(move |column| (row, column)))
            .collect();
        let found = self.sketches.compare(&columns.sketches);
        let estimate = |&(row, column): &(usize, usize)| {
            let [x, y] = [self.members[row], columns.members[column]];
            let [shorter, longer] = if x.1.order() < y.1.order() { [x.2, y.2] } else { [y.2, x.2] };
            (x.0, y.0, Estimate::from_sketches(found[row * width + column], shorter, longer))
        };
        let mut cells: Vec<Cell<Estimate>> = pairs.par_iter().map(estimate).collect();
        let (far_cells, far_pairs): (Vec<_>, Vec<_>) =
            cells.iter_mut().zip(pairs).filter(|(cell, _)| by_genes && cell.2.needs_genes()).unzip();
        if !far_pairs.is_empty() {
            let found = self.genes()?.compare_genes(columns.genes()?, &far_pairs);
            for ((cell, (row, column)), found) in far_cells.into_iter().zip(far_pairs).zip(found) {
                cell.2 = cell.2.or_from_genes(found, [self.members[row].1, columns.members[column].1]);
            }
        }
        Ok(cells)
    }
}

fn each_large_pair(grid: Grid, by_genes: bool, deliver: Deliver<Estimate>) -> Result<()> {
    let rows = Group::all(grid.rows);
    let columns = grid.columns.map(Group::all);
    rows.par_iter().enumerate().with_max_len(1).try_for_each(|(number, row)| {
        let partners = columns.as_deref().unwrap_or(&rows[..=number]);
        partners.par_iter().with_max_len(1).try_for_each(|column| row.compare(column, by_genes).map(deliver))
    })
}
