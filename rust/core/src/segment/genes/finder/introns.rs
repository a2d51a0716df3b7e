//! The introns that are open on one strand, and the codons that they split.
//!
//! An intron remembers the bases of the codon that it splits, so that no stop forms across it. That makes six states,
//! which are the lanes of one vector here.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use super::lengths::LengthScores;

/// Six states, and two lanes that stay empty.
const LANES: usize = 8;
pub const NO_EXON: u32 = u32::MAX;

/// For each strand, the codons that an intron can split: how many of their bases come before it, and a bit for each
/// next pair of bases that would complete a stop.
pub const SPLITS: [[(u32, u16); 6]; 2] = [
    // Nothing; T; another base; TA; TG; another pair.
    [(0, 0), (1, 0b1_0000_0101), (1, 0), (2, 0x0F0F), (2, 0x000F), (2, 0)],
    // Nothing; T; C; another base; TT, CT or TC; another pair.
    [(0, 0), (1, 1 << 12 | 1 << 4), (1, 1 << 12), (1, 0), (2, 0x000F), (2, 0)],
];

/// Which of `SPLITS` it is when `count` of the `last` two bases of an exon begin a codon.
#[inline(always)]
pub fn split_of(strand: usize, count: u32, last: u8) -> usize {
    match (strand, count, last & 3, last) {
        (_, 0, ..) => 0,
        (_, 1, 3, _) => 1,
        (0, 1, ..) | (1, 1, 1, _) => 2,
        (1, 1, ..) | (0, _, _, 12) => 3,
        (0, _, _, 14) | (1, _, _, 15 | 7 | 13) => 4,
        _ => 5,
    }
}

/// The best path in each state: its score, and its last exon.
#[derive(Clone, Copy)]
pub struct IntronPaths {
    pub scores: [f64; LANES],
    pub last_exons: [u32; LANES],
}

impl IntronPaths {
    pub const NONE: Self = Self { scores: [f64::NEG_INFINITY; LANES], last_exons: [NO_EXON; LANES] };
}

pub struct OpenIntrons {
    /// By where they start, those that are still within the table of lengths.
    recent: VecDeque<(u32, IntronPaths)>,
    /// Beyond the table all lengths cost alike, so only the best in each state is kept.
    older: IntronPaths,
    older_starts: [u32; LANES],
}

impl OpenIntrons {
    /// With an intron in each state that began before the record did.
    pub fn new(score: f64) -> Self {
        let begun = IntronPaths { scores: [score; LANES], ..IntronPaths::NONE };
        Self { recent: [(0, begun)].into(), older: IntronPaths::NONE, older_starts: [0; LANES] }
    }

    #[inline(always)]
    pub fn open(&mut self, start: u32, paths: IntronPaths) {
        self.recent.push_back((start, paths));
    }

    #[inline(always)]
    fn older_scores(&self, end: u32, lengths: &LengthScores) -> [f64; LANES] {
        let mut scores = self.older.scores;
        for (score, start) in scores.iter_mut().zip(self.older_starts) {
            *score += lengths.tail_score(end - start);
        }
        scores
    }

    /// The best paths whose introns end here, with the scores of their lengths.
    #[inline(always)]
    pub fn close(&mut self, end: u32, lengths: &LengthScores) -> IntronPaths {
        let mut best = IntronPaths { scores: self.older_scores(end, lengths), ..self.older };
        while let Some(&(start, paths)) = self.recent.front().filter(|(start, _)| lengths.is_in_tail(end - start)) {
            self.recent.pop_front();
            let is_better = keep_better(&mut best, &paths, lengths.tail_score(end - start));
            for (lane, is_better) in is_better.into_iter().enumerate() {
                self.older.scores[lane] = select_unpredictable(is_better, paths.scores[lane], self.older.scores[lane]);
                self.older_starts[lane] = select_unpredictable(is_better, start, self.older_starts[lane]);
            }
            self.older.last_exons = best.last_exons;
        }
        for (start, paths) in &self.recent {
            keep_better(&mut best, paths, lengths.table_score(end - start));
        }
        best
    }

    pub fn last_exons(&mut self) -> impl Iterator<Item = &mut u32> {
        self.recent.iter_mut().map(|(_, paths)| paths).chain([&mut self.older]).flat_map(|paths| &mut paths.last_exons)
    }
}

/// Takes each of `paths` that is better with `added` to its score, and says which those were.
#[inline(always)]
fn keep_better(best: &mut IntronPaths, paths: &IntronPaths, added: f64) -> [bool; LANES] {
    let mut is_better = [false; LANES];
    for (lane, is_better) in is_better.iter_mut().enumerate() {
        let score = paths.scores[lane] + added;
        *is_better = score > best.scores[lane];
        best.scores[lane] = select_unpredictable(*is_better, score, best.scores[lane]);
        best.last_exons[lane] = select_unpredictable(*is_better, paths.last_exons[lane], best.last_exons[lane]);
    }
    is_better
}
