//! Counts the mismatches between two genomes along the diagonals that `diagonals` finds.
//!
//! Only runs of tiles that are collinear, give or take indels, are counted, so what either genome lacks does not enter.
//! Each base counts alike, so fast and slow regions do not bias the sum. A tile with far more mismatches than the pair
//! usually has may hide short indels. There LRD decides: a base matches if it lies in a p-mer that has a twin within m
//! of the diagonal.

use std::ops::Range;

use super::diagonals::{Diagonal, DiagonalSegment, LONGEST_UNALIGNED_RUN, SegmentFinder, Subject};
use crate::lrd::DnaLrd;
use crate::phylo::assembly::Assembly;
use crate::seq::{low_bits, ones, run_starts};
use crate::simd::vectorized;
use crate::sketch::{SiteCounts, homologous_runs};

/// A tile is suspect with more mismatches than this many times the pair's usual number, plus this many...
const SUSPECT_RATIO: f64 = 2.0;
const SUSPECT_EXCESS: u32 = 3;
/// ...and always above this share of its bases, which is nearer to unrelated DNA than to any that can be aligned.
const UNRELATED_SHARE: f64 = 0.56;
/// Unrelated DNA within a suspect tile is left out in blocks of this many bases.
const BLOCK_LEN: usize = 16;
/// So is that which lies this near to an indel, in any tile.
const NEAR_AN_INDEL: i64 = 64;
/// A run ends where a mismatch that costs this many matches leaves the best score.
const MISMATCH_COST: i32 = 2;
/// A lone tile is more likely a short repeat than a homologue, unless x has no more tiles than this.
const MOST_TILES_OF_A_SHORT_GENOME: usize = 4;

/// Up to 64 bases of x on one diagonal.
#[derive(Clone, Copy)]
struct AlignedTile {
    position: i64,
    facing: i64,
    /// The bases that are aligned, those of them that are counted, and the mismatches among those.
    aligned: u32,
    sites: u32,
    mismatches: u32,
}

#[derive(Default)]
pub struct Walker {
    finder: SegmentFinder,
    pieces: Vec<AlignedTile>,
    runs: Vec<SiteCounts>,
    /// For each run, the number of pieces up to its end.
    run_ends: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Facing<'a> {
    x: &'a Assembly,
    y: &'a Assembly,
    lrd: DnaLrd,
    /// The mismatches of a suspect piece, in 64 bases.
    suspect: u32,
}

impl Walker {
    /// The counts of x against y, and how many of its bases are aligned.
    pub fn walk(&mut self, x: &Assembly, y: &Subject, lrd: DnaLrd) -> (SiteCounts, u64) {
        self.pieces.clear();
        self.runs.clear();
        self.run_ends.clear();
        vectorized!(simd => {
            self.finder.find(simd, x, y);
            let suspect = (64.0 * SUSPECT_RATIO * self.finder.agreeing.mismatch_share()) as u32 + SUSPECT_EXCESS;
            let pair = Facing { x, y: y.assembly, lrd, suspect: suspect.min((64.0 * UNRELATED_SHARE) as u32) };
            let is_collinear = |a: &DiagonalSegment, b: &DiagonalSegment| {
                b.first - a.last <= LONGEST_UNALIGNED_RUN + 1 && a.diagonal.insertion_before(b.diagonal).is_some()
            };
            for run in self.finder.segments.chunk_by(is_collinear) {
                if run[0].first < run[run.len() - 1].last || x.positions().len() <= 64 * MOST_TILES_OF_A_SHORT_GENOME {
                    pair.count_run(run, &mut self.pieces);
                    close_runs(x, &self.pieces, &mut self.runs, &mut self.run_ends);
                }
            }
        });
        let mut total = SiteCounts::default();
        for (&run, _) in self.runs.iter().zip(homologous_runs(&self.runs)).filter(|(_, homologous)| *homologous) {
            total.add(run);
        }
        (total, self.pieces.iter().map(|piece| piece.aligned as u64).sum())
    }

    /// Visits the pieces of the last walk: a position in x, the one that it faces in y, and the counts from there on.
    pub fn each_piece(&self, mut visit: impl FnMut(usize, usize, SiteCounts)) {
        let mut start = 0;
        for (&end, homologous) in self.run_ends.iter().zip(homologous_runs(&self.runs)) {
            for piece in self.pieces[start..end].iter().filter(|_| homologous) {
                let counts = SiteCounts { sites: piece.sites as f64, mismatches: piece.mismatches as f64 };
                visit(piece.position as usize, piece.facing.max(0) as usize, counts);
            }
            start = end;
        }
    }
}

/// Sums the pieces since the last run into one run for each contig of x. Contigs are collinear only by chance.
#[inline(always)]
fn close_runs(x: &Assembly, pieces: &[AlignedTile], runs: &mut Vec<SiteCounts>, run_ends: &mut Vec<usize>) {
    let mut rest = &pieces[run_ends.last().copied().unwrap_or(0)..];
    while let Some(first) = rest.first() {
        let contig = x.contigs.partition_point(|contig| contig.end as i64 <= first.position);
        let end = x.contigs.get(contig).map_or(i64::MAX, |contig| contig.end as i64);
        let (run, later) = rest.split_at(rest.partition_point(|piece| piece.position < end));
        let sum = |field: fn(&AlignedTile) -> u32| run.iter().map(|piece| field(piece) as u64).sum::<u64>() as f64;
        runs.push(SiteCounts { sites: sum(|piece| piece.sites), mismatches: sum(|piece| piece.mismatches) });
        run_ends.push(pieces.len() - later.len());
        rest = later;
    }
}

impl Facing<'_> {
    /// From `position` on, the bases that both know, and those of them that differ.
    #[inline(always)]
    fn compare(&self, diagonal: Diagonal, position: i64) -> (u64, u64) {
        let ours = self.x.window(position);
        let theirs = diagonal.window(self.y, position);
        let known = ours.known & theirs.known;
        (known, known & !ours.matches(theirs))
    }

    #[inline(always)]
    fn count_run(&self, run: &[DiagonalSegment], pieces: &mut Vec<AlignedTile>) {
        // Each end lies somewhere in the outermost tile that agrees, or in the one beyond it.
        let inner_end = 64 * (run[0].first as i64 + 1);
        let outwards = [1, 2].map(|tile| self.compare(run[0].diagonal, inner_end - 64 * tile));
        let mut start = inner_end
            - best_extension(outwards.map(|(known, differing)| (known.reverse_bits(), differing.reverse_bits())));
        let mut sure_from = start;
        for pair in run.windows(2) {
            let inserted = pair[0].diagonal.insertion_before(pair[1].diagonal).unwrap_or(0).max(0);
            let possible = start.max(64 * pair[0].last as i64)..64 * (pair[1].first as i64 + 1) - inserted;
            let indel = self.best_indel([pair[0].diagonal, pair[1].diagonal], possible, inserted);
            self.count(pair[0].diagonal, start..indel, sure_from..indel - NEAR_AN_INDEL, pieces);
            start = indel + inserted;
            sure_from = start + NEAR_AN_INDEL;
        }
        let last = run[run.len() - 1];
        let inner_start = start.max(64 * last.last as i64);
        let end = inner_start + best_extension([0, 1].map(|tile| self.compare(last.diagonal, inner_start + 64 * tile)));
        self.count(last.diagonal, start..end, sure_from..i64::MAX, pieces);
    }

    /// Where changing from one diagonal to the next, past so many inserted bases, leaves the fewest mismatches.
    #[inline(always)]
    fn best_indel(&self, [before, after]: [Diagonal; 2], possible: Range<i64>, inserted: i64) -> i64 {
        // The mismatches of staying over those of changing, in the high half; the position in the low one.
        let mut best = 0;
        let mut excess = 0;
        for position in possible.clone().step_by(64) {
            let (_, staying) = self.compare(before, position);
            let (_, changing) = self.compare(after, position + inserted);
            for offset in ones((staying ^ changing) & low_bits((possible.end - position) as usize)) {
                excess += 2 * (staying >> offset & 1) as i64 - 1;
                best = best.min(excess << 32 | (position - possible.start + offset as i64 + 1));
            }
        }
        possible.start + (best & 0xFFFF_FFFF)
    }

    /// Outside `sure`, a second indel may have gone unnoticed, with the bases between the two on another diagonal.
    #[inline(always)]
    fn count(&self, diagonal: Diagonal, bases: Range<i64>, sure: Range<i64>, pieces: &mut Vec<AlignedTile>) {
        for position in bases.clone().step_by(64) {
            let inside = low_bits((bases.end - position) as usize);
            let (known, differing) = self.compare(diagonal, position);
            let (mut known, mut differing) = (known & inside, differing & inside);
            let is_suspect = differing.count_ones() > self.suspect;
            let is_near_indel = position < sure.start || position + 64 > sure.end;
            let mut aligned = known.count_ones();
            if is_suspect {
                differing &= !self.in_twins(diagonal, position);
            }
            if is_suspect || is_near_indel {
                known &= !unrelated_blocks(known, differing);
            }
            if !is_near_indel {
                aligned = known.count_ones();
            }
            let [sites, mismatches] = [known.count_ones(), (known & differing).count_ones()];
            pieces.push(AlignedTile { position, facing: diagonal.facing(position), aligned, sites, mismatches });
        }
    }

    /// The bases from `position` on that lie in a p-mer with a twin beside the diagonal.
    #[inline(always)]
    fn in_twins(&self, diagonal: Diagonal, position: i64) -> u64 {
        let ours = self.x.window(position);
        let mut twins = 0;
        for offset in 1..self.lrd.m as i64 {
            for offset in [-offset, offset] {
                twins |= run_starts(ours.matches(diagonal.window(self.y, position + offset)), self.lrd.p);
            }
        }
        (0..self.lrd.p).fold(0, |covered, shift| covered | twins << shift)
    }
}

/// How many of 128 bases, as `compare` gives them, make the best score.
#[inline(always)]
fn best_extension(tiles: [(u64, u64); 2]) -> i64 {
    let mut score = 0;
    let mut best = (0, 0);
    for (tile, (known, differing)) in (0..).zip(tiles) {
        let mut from = 0;
        for stop in ones(differing).chain([64]) {
            score += (known & low_bits(stop) & !low_bits(from)).count_ones() as i32;
            best = if score > best.0 { (score, 64 * tile + stop as i64) } else { best };
            score -= MISMATCH_COST * (stop < 64) as i32;
            from = stop + 1;
        }
    }
    best.1
}

/// The blocks in which most bases differ, with half a block on either side, in which that DNA begins and ends.
#[inline(always)]
fn unrelated_blocks(known: u64, differing: u64) -> u64 {
    let mut unrelated = 0;
    for block in (0..=64 - BLOCK_LEN).step_by(BLOCK_LEN / 2).map(|start| low_bits(BLOCK_LEN) << start) {
        unrelated |= block * (2 * (differing & block).count_ones() > (known & block).count_ones() + 1) as u64;
    }
    unrelated | unrelated << (BLOCK_LEN / 2) | unrelated >> (BLOCK_LEN / 2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;
    use crate::simulate::{random_dna, reverse_complement, substitute};

    #[test]
    fn counts_the_substitutions_between_indels_on_either_strand() {
        at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(7);
            for rate in [0.0, 0.002, 0.05, 0.3] {
                let genome = random_dna(&mut rng, 20_000);
                let mut other = substitute(&mut rng, &genome, rate);
                let truth = genome.iter().zip(&other).filter(|(a, b)| a != b).count() as f64;
                for at in (500..19_500).step_by(700).rev() {
                    other.splice(at..at + at % 3 * (at % 11), random_dna(&mut rng, (at % 3 == 0) as usize * (at % 23)));
                }
                other.rotate_left(7000);
                let [mut x, mut y] = [Assembly::default(), Assembly::default()];
                x.push(&genome);
                y.push(&reverse_complement(&other[..9000]));
                y.push(&other[9000..]);
                let (found, aligned) = Walker::default().walk(&x, &Subject::new(&y).unwrap(), DnaLrd { p: 10, m: 4 });
                assert!(aligned > 19_000, "{found:?} at {rate}");
                assert!((found.mismatch_share() * 20_000.0 - truth).abs() <= 0.04 * truth + 2.0, "{found:?}, {truth}");
            }
        });
    }
}
