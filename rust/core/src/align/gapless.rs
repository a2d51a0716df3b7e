//! Comparisons without gaps, 64 bases at a time.

use std::ops::Range;

use super::Scoring;
use crate::index::Site;
use crate::seq::{Block, Packed, low_bits, ones};
use crate::simd::inlined;

/// How the columns of a gapless stretch divide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub len: u32,
    pub known: u32,
    pub same_ring: u32,
    pub matches: u32,
}

impl Tally {
    #[inline(always)]
    pub fn of(read: &Packed, window: &Packed) -> Self {
        let mut tally = Self::default();
        for (number, (&ours, &theirs)) in read.blocks().iter().zip(window.blocks()).enumerate() {
            tally.add(ours, theirs, read.len() - 64 * number);
        }
        tally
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
    pub fn add_stretch(&mut self, read: &Packed, query: usize, site: &Site, target: i64, len: usize) {
        for offset in (0..len.div_ceil(64)).map(|block| 64 * block) {
            self.add(read.window((query + offset) as isize), site.window(target + offset as i64), len - offset);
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

/// The best-scoring stretch of a read on one diagonal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub query: Range<usize>,
    pub score: i32,
    /// Mismatches lie so close together, or so near an end, that a gap might explain them better.
    pub suggests_gap: bool,
}

/// Kadane's algorithm over the mismatches in `within`, where either end of the read is worth the clip cost.
#[inline(always)]
pub fn best_stretch(read: &Packed, window: &Packed, within: Range<usize>, scoring: &Scoring) -> Stretch {
    let bonus = |at_an_end: bool| if at_an_end { scoring.clip } else { 0 };
    let (mut start, mut reached, mut merit) = (within.start, within.start, bonus(within.start == 0));
    let (mut best, mut best_merit) = (start..start, i32::MIN);
    let (mut count, mut recent, mut suggests_gap) = (0, [isize::MIN / 2; 4], false);
    for (number, (read, window)) in read.blocks().iter().zip(window.blocks()).enumerate() {
        let first = 64 * number;
        let counted = low_bits(within.end.saturating_sub(first)) & !low_bits(within.start.saturating_sub(first));
        let (known, same_ring) = (read.known & window.known, read.same_ring(*window));
        for bit in ones(!read.matches(*window) & counted) {
            let position = first + bit;
            merit += scoring.matched * (position - reached) as i32;
            if merit > best_merit {
                (best, best_merit) = (start..position, merit);
            }
            merit -= match (known >> bit & 1, same_ring >> bit & 1) {
                (0, _) => scoring.unknown,
                (_, 1) => scoring.transition,
                _ => scoring.transversion,
            };
            reached = position + 1;
            if merit < 0 {
                (start, merit) = (reached, 0);
            }
            recent = [position as isize, recent[0], recent[1], recent[2]];
            suggests_gap |= (position as isize - recent[3] < CROWDED) | crowds_an_end(count, position as isize);
            count += 1;
        }
    }
    merit += scoring.matched * (within.end - reached) as i32 + bonus(within.end == read.len());
    if merit >= best_merit {
        (best, best_merit) = (start..within.end, merit);
    }
    suggests_gap |= (1..4).any(|rank| crowds_an_end(rank, read.len() as isize - 1 - recent[rank]));
    let score = best_merit - bonus(best.start == 0) - bonus(best.end == read.len());
    Stretch { query: best, score, suggests_gap }
}

const CROWDED: isize = 14;

/// A gap costs more than one mismatch, so it pays only if it removes a second one, or more.
#[inline(always)]
fn crowds_an_end(nearer_mismatches: usize, distance: isize) -> bool {
    nearer_mismatches < 4 && distance < CROWDED * nearer_mismatches as isize
}

/// Whether a read's `mismatches` are so few, and so far from its ends, that its best stretch is all of it and
/// suggests no gap.
#[inline(always)]
pub fn lie_apart(mismatches: usize, read: &Packed, window: &Packed) -> bool {
    const END: usize = 2 * CROWDED as usize;
    let near = inlined(
        #[inline(always)]
        |start: isize| (!read.window(start).matches(window.window(start)) & low_bits(END)).count_ones(),
    );
    read.len() >= 2 * END && (mismatches <= 3) & (near(0) <= 1) & (near((read.len() - END) as isize) <= 1)
}

/// The length of what [`find_piece`] looks for.
pub const PIECE: usize = 12;

/// Visits the `positions` at which the first [`PIECE`] bases of `piece` match with at most one mismatch.
/// Each bit of a word counts the mismatches of one position.
#[inline(always)]
pub fn find_piece(site: &Site, piece: Block, positions: Range<i64>, mut visit: impl FnMut(i64)) {
    const STRIDE: usize = 65 - PIECE;
    let spread = |i: usize| piece.map(|plane| (plane >> i & 1).wrapping_neg());
    let bases: [Block; PIECE] = std::array::from_fn(spread);
    for start in positions.clone().step_by(STRIDE) {
        let (window, mut once, mut twice) = (site.window(start), 0, 0);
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
    fn best_stretch_beats_every_other() {
        let mut rng = fastrand::Rng::with_seed(9);
        for scoring in [Scoring::SHORT, Scoring::DIVERGED].repeat(40) {
            let len = rng.usize(1..140);
            let [read, window] = [(); 2].map(|()| random_text(&mut rng, b"AAAAAAAAAAAAAAAAAAAAGCN", len));
            let (reference, read) = (reference(&[window]), Packed::new(&read));
            let score = |range: Range<usize>| {
                let mut tally = Tally::default();
                tally.add_stretch(&read, range.start, &reference.site(0, false), range.start as i64, range.len());
                tally.score(&scoring)
            };
            let merit = |r: Range<usize>| scoring.clip * ((r.start == 0) as i32 + (r.end == len) as i32) + score(r);
            let found = best_stretch(&read, &reference.packed(0), 0..len, &scoring);
            assert_eq!(found.score, score(found.query.clone()));
            assert_eq!(Some(merit(found.query)), (0..=len).flat_map(|a| (a..=len).map(move |b| a..b)).map(merit).max());
        }
    }

    #[test]
    fn mismatches_that_lie_apart_leave_the_read_whole() {
        let (mut rng, mut apart) = (fastrand::Rng::with_seed(11), 0);
        for scoring in [Scoring::SHORT, Scoring::DIVERGED].repeat(3000) {
            let len = rng.usize(1..140);
            let mut read = vec![b'A'; len];
            (0..rng.usize(..5)).for_each(|_| read[rng.usize(..len)] = b"CGN"[rng.usize(..3)]);
            let mismatches = read.iter().filter(|&&base| base != b'A').count();
            let (read, window) = (Packed::new(&read), Packed::new(&vec![b'A'; len]));
            if lie_apart(mismatches, &read, &window) {
                let found = best_stretch(&read, &window, 0..len, &scoring);
                assert_eq!((found.query, found.suggests_gap), (0..len, false));
                apart += 1;
            }
        }
        assert!(apart > 1000);
    }

    #[test]
    fn pieces_are_found_wherever_they_nearly_match() {
        let mut rng = fastrand::Rng::with_seed(10);
        for _ in 0..50 {
            let (contig, piece) =
                (random_text(&mut rng, b"AAAAAAAAACN", 400), random_text(&mut rng, b"AAAAAAAC", PIECE));
            let close = |&at: &i64| contig[at as usize..].iter().zip(&piece).filter(|(a, b)| a != b).count() <= 1;
            let mut found = Vec::new();
            let reference = reference(std::slice::from_ref(&contig));
            find_piece(&reference.site(0, false), Packed::new(&piece).window(0), 3..380, |at| found.push(at));
            assert_eq!(found, (3..380).filter(close).collect::<Vec<_>>());
        }
    }
}
