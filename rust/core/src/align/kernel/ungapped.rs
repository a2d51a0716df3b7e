//! Comparisons without gaps, 64 bases at a time.

use std::ops::Range;

use super::parameters::KERNELS;
use crate::align::alignment::{Alignment, Op};
use crate::align::scoring::Scoring;
use crate::index::ContigView;
use crate::seq::{Block, Packed, low_bits, ones};
use crate::simd::inlined;

/// The columns of an ungapped alignment, counted by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatchCounts {
    pub len: u32,
    /// Neither base is N.
    pub known: u32,
    /// Matches and transitions.
    pub same_ring: u32,
    pub matches: u32,
}

impl MatchCounts {
    #[inline(always)]
    pub fn of(read: &Packed, window: &Packed) -> Self {
        let mut counts = Self::default();
        for (number, (&ours, &theirs)) in read.blocks().iter().zip(window.blocks()).enumerate() {
            counts.add(ours, theirs, read.len() - 64 * number);
        }
        counts
    }

    /// Adds the first `len` columns of two blocks.
    #[inline(always)]
    pub fn add(&mut self, read: Block, reference: Block, len: usize) {
        let read = read.masked(low_bits(len));
        self.len += len.min(64) as u32;
        self.known += (read.known & reference.known).count_ones();
        self.same_ring += read.same_ring(reference).count_ones();
        self.matches += read.matches(reference).count_ones();
    }

    /// Adds `len` columns from `query` in the read and `target` on the contig.
    #[inline(always)]
    pub fn add_run(&mut self, read: &Packed, query: usize, contig: &ContigView, target: i64, len: usize) {
        for offset in (0..len.div_ceil(64)).map(|block| 64 * block) {
            self.add(read.window((query + offset) as isize), contig.window(target + offset as i64), len - offset);
        }
    }

    #[inline(always)]
    pub fn mismatches(&self) -> u32 {
        self.len - self.matches
    }

    #[inline(always)]
    pub fn score(&self, scoring: &Scoring) -> i32 {
        scoring.matched * self.matches as i32
            - scoring.transition * (self.same_ring - self.matches) as i32
            - scoring.transversion * (self.known - self.same_ring) as i32
            - scoring.unknown * (self.len - self.known) as i32
    }
}

/// An alignment's edits, and its score.
#[inline(always)]
pub fn edits_and_score(hit: &Alignment, read: &Packed, contig: &ContigView, scoring: &Scoring) -> (u32, i32) {
    let mut counts = MatchCounts::default();
    let mut gap_bases = 0;
    let mut gap_cost = 0;
    for (step, query, target) in hit.steps() {
        if step.op == Op::Match {
            counts.add_run(read, query, contig, target, step.len as usize);
        } else {
            gap_bases += step.len;
            gap_cost += scoring.gap(step.len as usize);
        }
    }
    (counts.mismatches() + gap_bases, counts.score(scoring) - gap_cost)
}

/// A local alignment of a read on one diagonal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ungapped {
    pub query: Range<usize>,
    pub score: i32,
    /// Mismatches lie so close together, or so near an end, that a gap might explain them better.
    pub suggests_gap: bool,
}

/// The best local alignment `within` a part of the read, by Kadane's algorithm over the mismatches. Reaching either
/// end of the read earns the clip cost.
#[inline(always)]
pub fn best_ungapped(read: &Packed, window: &Packed, within: Range<usize>, scoring: &Scoring) -> Ungapped {
    let bonus = |at_an_end: bool| if at_an_end { scoring.clip } else { 0 };
    let mut start = within.start;
    let mut reached = within.start;
    let mut running = bonus(within.start == 0);
    let (mut best, mut highest) = (start..start, i32::MIN);
    let mut count = 0;
    // The positions of the last four mismatches, latest first.
    let mut recent = [isize::MIN / 2; 4];
    let mut suggests_gap = false;
    for (number, (read, window)) in read.blocks().iter().zip(window.blocks()).enumerate() {
        let first = 64 * number;
        let counted = low_bits(within.end.saturating_sub(first)) & !low_bits(within.start.saturating_sub(first));
        let known = read.known & window.known;
        let same_ring = read.same_ring(*window);
        for bit in ones(!read.matches(*window) & counted) {
            let position = first + bit;
            running += scoring.matched * (position - reached) as i32;
            if running > highest {
                (best, highest) = (start..position, running);
            }
            running -= match (known >> bit & 1, same_ring >> bit & 1) {
                (0, _) => scoring.unknown,
                (_, 1) => scoring.transition,
                _ => scoring.transversion,
            };
            reached = position + 1;
            if running < 0 {
                (start, running) = (reached, 0);
            }
            recent = [position as isize, recent[0], recent[1], recent[2]];
            suggests_gap |= (position as isize - recent[3] < CROWDED) | crowds_an_end(count, position as isize);
            count += 1;
        }
    }
    running += scoring.matched * (within.end - reached) as i32 + bonus(within.end == read.len());
    if running >= highest {
        (best, highest) = (start..within.end, running);
    }
    suggests_gap |= (1..4).any(|rank| crowds_an_end(rank, read.len() as isize - 1 - recent[rank]));
    let score = highest - bonus(best.start == 0) - bonus(best.end == read.len());
    Ungapped { query: best, score, suggests_gap }
}

const CROWDED: isize = KERNELS.crowded_span as isize;

/// A gap costs more than one mismatch, so it pays only if it removes a second one, or more.
#[inline(always)]
fn crowds_an_end(nearer_mismatches: usize, distance: isize) -> bool {
    nearer_mismatches < 4 && distance < CROWDED * nearer_mismatches as isize
}

/// Whether a read's `mismatches` are so few, and so far from its ends, that [`best_ungapped`] would align all of
/// it and suggest no gap. This is much quicker to tell.
#[inline(always)]
pub fn mismatches_are_isolated(mismatches: usize, read: &Packed, window: &Packed) -> bool {
    const END: usize = 2 * CROWDED as usize;
    let near = inlined(
        #[inline(always)]
        |start: isize| (!read.window(start).matches(window.window(start)) & low_bits(END)).count_ones(),
    );
    read.len() >= 2 * END && (mismatches <= 3) & (near(0) <= 1) & (near((read.len() - END) as isize) <= 1)
}

/// The length of what [`find_probe`] looks for.
pub const PROBE_LEN: usize = KERNELS.probe_len;

/// Visits the `positions` at which the first [`PROBE_LEN`] bases of `probe` match with at most one mismatch.
/// Each bit of a word counts the mismatches of one position.
#[inline(always)]
pub fn find_probe(contig: &ContigView, probe: Block, positions: Range<i64>, mut visit: impl FnMut(i64)) {
    const STRIDE: usize = 65 - PROBE_LEN;
    let spread = |i: usize| probe.map(|plane| (plane >> i & 1).wrapping_neg());
    let bases: [Block; PROBE_LEN] = std::array::from_fn(spread);
    for start in positions.clone().step_by(STRIDE) {
        let window = contig.window(start);
        let (mut once, mut twice) = (0, 0);
        for (i, base) in bases.iter().enumerate() {
            let differs = !base.matches(window) >> i;
            twice |= once & differs;
            once |= differs;
        }
        for offset in ones(!twice & low_bits(STRIDE.min((positions.end - start) as usize))) {
            visit(start + offset as i64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_text, reference};

    #[test]
    fn the_best_ungapped_alignment_beats_every_other() {
        let mut rng = fastrand::Rng::with_seed(9);
        for scoring in [Scoring::SHORT, Scoring::DIVERGED].repeat(40) {
            let len = rng.usize(1..140);
            let [read, window] = [(); 2].map(|()| random_text(&mut rng, b"AAAAAAAAAAAAAAAAAAAAGCN", len));
            let reference = reference(&[window]);
            let read = Packed::new(&read);
            let score = |range: Range<usize>| {
                let mut counts = MatchCounts::default();
                counts.add_run(&read, range.start, &reference.view(0, false), range.start as i64, range.len());
                counts.score(&scoring)
            };
            let clipped = |r: Range<usize>| scoring.clip * ((r.start == 0) as i32 + (r.end == len) as i32) + score(r);
            let found = best_ungapped(&read, &reference.packed(0), 0..len, &scoring);
            assert_eq!(found.score, score(found.query.clone()));
            assert_eq!(
                Some(clipped(found.query)),
                (0..=len).flat_map(|a| (a..=len).map(move |b| a..b)).map(clipped).max()
            );
        }
    }

    #[test]
    fn mismatches_that_lie_apart_leave_the_read_whole() {
        let mut rng = fastrand::Rng::with_seed(11);
        let mut apart = 0;
        for scoring in [Scoring::SHORT, Scoring::DIVERGED].repeat(3000) {
            let len = rng.usize(1..140);
            let mut read = vec![b'A'; len];
            (0..rng.usize(..5)).for_each(|_| read[rng.usize(..len)] = b"CGN"[rng.usize(..3)]);
            let mismatches = read.iter().filter(|&&base| base != b'A').count();
            let (read, window) = (Packed::new(&read), Packed::new(&vec![b'A'; len]));
            if mismatches_are_isolated(mismatches, &read, &window) {
                let found = best_ungapped(&read, &window, 0..len, &scoring);
                assert_eq!((found.query, found.suggests_gap), (0..len, false));
                apart += 1;
            }
        }
        assert!(apart > 1000);
    }

    #[test]
    fn probes_are_found_wherever_they_nearly_match() {
        let mut rng = fastrand::Rng::with_seed(10);
        for _ in 0..50 {
            let contig = random_text(&mut rng, b"AAAAAAAAACN", 400);
            let probe = random_text(&mut rng, b"AAAAAAAC", PROBE_LEN);
            let close = |&at: &i64| contig[at as usize..].iter().zip(&probe).filter(|(a, b)| a != b).count() <= 1;
            let mut found = Vec::new();
            let reference = reference(std::slice::from_ref(&contig));
            find_probe(&reference.view(0, false), Packed::new(&probe).window(0), 3..380, |at| found.push(at));
            assert_eq!(found, (3..380).filter(close).collect::<Vec<_>>());
        }
    }
}
