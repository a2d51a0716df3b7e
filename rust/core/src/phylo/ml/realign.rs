//! Aligns each genome again, to the profile of all.
//!
//! A genome that was aligned to one relative has its gaps wherever they make the two look most alike, and its own
//! relatives inherit them. Between far genomes that is enough to give a wrong edge full support. A profile favours no
//! genome. Only the stretches around gaps are aligned again, and only to the core: the columns that most genomes have.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::index::Reference;
use crate::parallel::checkpoint;
use crate::phylo::place::Columns;
use crate::seq::UNKNOWN;

/// The second round has the profile of the first one's result.
const ROUNDS: usize = 2;
/// A column's bases are blurred by these chances of a transition and of each transversion.
const TRANSITION: f32 = 0.1;
const TRANSVERSION: f32 = 0.04;
/// The chance that a gap opens is this much, plus this part of the share of the genomes that have one there.
const GAP_CHANCE: f32 = 0.001;
const SHARED_GAP_WEIGHT: f32 = 0.05;
/// In bits, as all scores are. Unrelated bases lose more than two of these each, so they stay unaligned.
const GAP_EXTENSION: f32 = 0.3;
/// A stretch without gaps stays as it is if it scores this much, but for this many bases at each end.
const SCORE_OF_A_FIRM_STRETCH: f32 = 40.0;
const MARGIN: usize = 15;
/// A larger gap between firm stretches is left alone, in bases times columns.
const MOST_CELLS: usize = 250_000;
/// The column of a base that needs a new one.
const NEW: u32 = u32::MAX;

/// A base as it lies in the alignment.
#[derive(Clone, Copy)]
struct BaseInColumn {
    column: u32,
    code: u8,
}

/// Bases of one contig whose columns ascend, in that order.
struct CollinearRun {
    positions: Range<usize>,
    reverse: bool,
    bases: Vec<BaseInColumn>,
}

#[derive(Clone, Copy)]
struct CoreColumn {
    column: u32,
    /// For each base, and 0 for an unknown one.
    scores: [f32; 5],
    /// The costs of opening a gap here, and of opening an insertion just before.
    deletion: f32,
    insertion: f32,
}

struct Profile {
    core: Vec<CoreColumn>,
    /// For each column, its place in the core.
    places: Vec<Option<u32>>,
}

pub fn realigned(mut columns: Columns, reference: &Reference) -> Result<Columns> {
    for _ in 0..ROUNDS {
        let contigs = (0..reference.contigs.len()).into_par_iter();
        let mut runs: Vec<CollinearRun> =
            contigs.flat_map_iter(|contig| runs_of(&columns, reference, contig)).collect();
        let profile = Profile::new(&runs, columns.width, reference.genomes.len());
        runs.par_iter_mut().try_for_each(|run| checkpoint().map(|()| profile.realign(&mut run.bases)))?;
        // Numbering the columns afresh drops those that have emptied.
        let mut numbers = vec![NEW; columns.width];
        columns.width = 0;
        for CollinearRun { positions, reverse, mut bases } in runs {
            if reverse {
                bases.reverse();
            }
            for (slot, base) in columns.of_position[positions].iter_mut().zip(bases) {
                let mut own = NEW;
                let number = numbers.get_mut(base.column as usize).unwrap_or(&mut own);
                if *number == NEW {
                    *number = columns.width as u32;
                    columns.width += 1;
                }
                *slot = 2 * *number + reverse as u32;
            }
        }
        columns = columns.in_order(reference);
    }
    Ok(columns)
}

fn runs_of(columns: &Columns, reference: &Reference, contig: usize) -> Vec<CollinearRun> {
    let codes = reference.packed(contig).codes();
    let offset = reference.contigs[contig].offset;
    let mut start = 0;
    let goes_on = |a: &u32, b: &u32| a % 2 == b % 2 && if a % 2 == 1 { b < a } else { a < b };
    let run = |own: &[u32]| {
        let reverse = own[0] % 2 == 1;
        let base = |(&column, &code): (&u32, &u8)| BaseInColumn {
            column: column / 2,
            code: if reverse && code != UNKNOWN { 3 - code } else { code },
        };
        let mut bases: Vec<BaseInColumn> = own.iter().zip(&codes[start..]).map(base).collect();
        if reverse {
            bases.reverse();
        }
        start += own.len();
        CollinearRun { positions: offset + start - own.len()..offset + start, reverse, bases }
    };
    columns.of_position[offset..][..codes.len()].chunk_by(goes_on).map(run).collect()
}

impl Profile {
    fn new(runs: &[CollinearRun], width: usize, genomes: usize) -> Self {
        let mut counts = vec![[0u32; 5]; width];
        // How many more runs span each column than the one before.
        let mut rises = vec![0i32; width + 1];
        for run in runs {
            run.bases.iter().for_each(|base| counts[base.column as usize][base.code as usize] += 1);
            rises[run.bases[0].column as usize] += 1;
            rises[run.bases[run.bases.len() - 1].column as usize + 1] -= 1;
        }
        let totals: [f32; 4] =
            std::array::from_fn(|base| counts.iter().map(|own| own[base] as u64).sum::<u64>() as f32 + 1.0);
        let background = totals.map(|total| total / totals.iter().sum::<f32>());
        let opening = |share: f32| -(GAP_CHANCE + SHARED_GAP_WEIGHT * share.max(0.0)).log2();
        let mut profile = Self { core: Vec::new(), places: vec![None; width] };
        let mut spanning = 0;
        let mut inserted: f32 = 0.0;
        for (column, counts) in counts.iter().enumerate() {
            spanning += rises[column];
            let share = counts.iter().sum::<u32>() as f32 / spanning.min(genomes as i32) as f32;
            if share <= 0.5 {
                inserted = inserted.max(share);
                continue;
            }
            let known = counts[..4].iter().sum::<u32>() as f32;
            let score = |base: usize| {
                let blur = [1.0 - TRANSITION - 2.0 * TRANSVERSION, TRANSVERSION, TRANSITION, TRANSVERSION];
                let seen: f32 = (0..4).map(|other| counts[other] as f32 * blur[other ^ base]).sum();
                ((seen + background[base]) / (known + 1.0) / background[base]).log2()
            };
            profile.places[column] = Some(profile.core.len() as u32);
            profile.core.push(CoreColumn {
                column: column as u32,
                scores: [score(0), score(1), score(2), score(3), 0.0],
                deletion: opening(1.0 - share),
                insertion: opening(std::mem::take(&mut inserted)),
            });
        }
        profile
    }

    fn place(&self, base: &BaseInColumn) -> Option<usize> {
        self.places[base.column as usize].map(|place| place as usize)
    }

    fn realign(&self, bases: &mut [BaseInColumn]) {
        let is_next =
            |a: &BaseInColumn, b: &BaseInColumn| self.place(a).is_some_and(|place| self.place(b) == Some(place + 1));
        // Each firm stretch without its margins: its bases, and the place of the first.
        let mut firm: Vec<(Range<usize>, usize)> = Vec::new();
        let mut start = 0;
        for stretch in bases.chunk_by(is_next) {
            if let Some(place) = self.place(&stretch[0]).filter(|_| stretch.len() > 2 * MARGIN) {
                let score: f32 = stretch
                    .iter()
                    .zip(&self.core[place..])
                    .map(|(base, column)| column.scores[base.code as usize])
                    .sum();
                if score >= SCORE_OF_A_FIRM_STRETCH {
                    firm.push((start + MARGIN..start + stretch.len() - MARGIN, place + MARGIN));
                }
            }
            start += stretch.len();
        }
        for [(before, first_place), (after, last_place)] in firm.windows(2).map(|pair| [&pair[0], &pair[1]]) {
            let places = first_place + before.len()..*last_place;
            let window = &mut bases[before.end..after.start];
            if window.len() * places.len() <= MOST_CELLS {
                self.realign_window(window, places);
            }
        }
    }

    /// An inserted base keeps its column if that is outside the core and still in order.
    fn realign_window(&self, bases: &mut [BaseInColumn], places: Range<usize>) {
        let columns = align_globally(bases, &self.core[places.start..=places.end]);
        let mut before = self.core[places.start - 1].column;
        for (at, base) in bases.iter_mut().enumerate() {
            let after = || columns[at..].iter().find_map(|&column| column).unwrap_or(self.core[places.end].column);
            let is_kept = || self.place(base).is_none() && (before..after()).contains(&base.column);
            base.column = columns[at].unwrap_or_else(|| if is_kept() { base.column } else { NEW });
            before = columns[at].unwrap_or(before);
        }
    }
}

/// The column of each base, by Gotoh's recurrence. The last of `core` only ends the window.
fn align_globally(bases: &[BaseInColumn], core: &[CoreColumn]) -> Vec<Option<u32>> {
    const INSERTS: u8 = 1;
    const DELETES: u8 = 2;
    const EXTENDS_INSERTION: u8 = 4;
    const EXTENDS_DELETION: u8 = 8;
    let width = core.len();
    let mut steps = vec![0u8; (bases.len() + 1) * width];
    let mut best = vec![f32::NEG_INFINITY; width];
    let mut inserting = best.clone();
    for (i, steps) in steps.chunks_mut(width).enumerate() {
        let code = i.checked_sub(1).map_or(UNKNOWN, |i| bases[i].code) as usize;
        let mut matching = if i == 0 { 0.0 } else { f32::NEG_INFINITY };
        let mut deleting = f32::NEG_INFINITY;
        let mut extends_deletion = false;
        for (((step, column), best), inserting) in steps.iter_mut().zip(core).zip(&mut best).zip(&mut inserting) {
            let opened = *best - column.insertion;
            *step = EXTENDS_INSERTION * (*inserting > opened) as u8 + EXTENDS_DELETION * extends_deletion as u8;
            *inserting = inserting.max(opened) - GAP_EXTENSION;
            let here = matching.max(*inserting).max(deleting);
            *step += (here != matching) as u8 * if here == *inserting { INSERTS } else { DELETES };
            matching = *best + column.scores[code];
            *best = here;
            extends_deletion = deleting > here - column.deletion;
            deleting = deleting.max(here - column.deletion) - GAP_EXTENSION;
        }
    }
    let mut columns = vec![None; bases.len()];
    let mut i = bases.len();
    let mut j = width - 1;
    let mut gap = 0;
    while i > 0 && j > 0 {
        let step = steps[i * width + j];
        if gap == 0 {
            gap = step & (INSERTS | DELETES);
        }
        if gap == 0 {
            columns[i - 1] = Some(core[j - 1].column);
        }
        let extends = if gap == INSERTS { EXTENDS_INSERTION } else { EXTENDS_DELETION };
        i -= (gap != DELETES) as usize;
        j -= (gap != INSERTS) as usize;
        gap *= (step & extends != 0) as u8;
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_dna, reference};

    #[test]
    fn misplaced_and_needless_gaps_are_mended() {
        let gene = random_dna(&mut fastrand::Rng::with_seed(10), 400);
        let mut genes = vec![gene; 6];
        genes[4].drain(200..206);
        let reference = reference(&genes);
        let mut of_position = vec![0; reference.positions().end];
        for (number, contig) in reference.contigs.iter().enumerate() {
            let column = |at: u32| match (number, at) {
                (4, 180..) => at + 6,
                (5, 100..120) => at + 300,
                _ => at,
            };
            (0..contig.len).for_each(|at| of_position[contig.offset + at] = 2 * column(at as u32));
        }
        let mended = realigned(Columns { of_position, width: 420 }.in_order(&reference), &reference).unwrap();
        assert_eq!(mended.width, 400);
        let [first, shorter, last] = [0, 4, 5].map(|genome| mended.row(&reference, genome));
        assert_eq!(first, last);
        assert_eq!(first.iter().zip(shorter).filter(|(a, b)| **a != *b).count(), 6);
    }
}
