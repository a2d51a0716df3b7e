//! The best path of genes through the sites, on both strands at once.
//!
//! Read from left to right, a gene on either strand is exons with introns between. An exon opens at a site, after
//! DNA between genes or after an intron, and waits in its frame until a stop or an N ends the wait. Each site that
//! can close an exon takes the best that is waiting. An intron remembers the bases of the codon that it splits, so
//! that no stop forms across it.

use std::collections::VecDeque;
use std::ops::Range;

use super::evidence::{ACCEPTOR, DONOR, START, STOP, Site, Stretch};
use super::model::{Model, SIGNALS, UNIT, Weights};
use crate::segment::genes::Strand;

#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub strand: Strand,
    pub exons: Vec<Range<usize>>,
    pub phase: usize,
    pub has_start: bool,
    pub score: f64,
}

/// What a gene pays for running off the end of its record.
const PARTIAL: f64 = -3.0;
const SHORTEST_EXON: u32 = 3;
/// In a repeat without stops, more than this would wait in a frame. The worst then gives way.
const MOST_WAITING: usize = 64;
const NO_EXON: u32 = u32::MAX;

/// The codons that an intron can split: how many of their bases come before it, and a bit for each next pair of
/// bases that would complete a stop.
const SPLITS: [[(u32, u16); 6]; 2] = [
    // Nothing; T; another base; TA; TG; another pair.
    [(0, 0), (1, 0b1_0000_0101), (1, 0), (2, 0x0F0F), (2, 0x000F), (2, 0)],
    // Nothing; T; C; another base; TT, CT or TC; another pair.
    [(0, 0), (1, 1 << 12 | 1 << 4), (1, 1 << 12), (1, 0), (2, 0x000F), (2, 0)],
];

/// Which of `SPLITS` it is when `count` of the `last` two bases of an exon begin a codon.
fn split_of(strand: usize, count: u32, last: u8) -> usize {
    match (strand, count, last & 3, last) {
        (_, 0, ..) => 0,
        (_, 1, 3, _) => 1,
        (0, 1, ..) | (1, 1, 1, _) => 2,
        (1, 1, ..) | (0, _, _, 12) => 3,
        (0, _, _, 14) | (1, _, _, 15 | 7 | 13) => 4,
        _ => 5,
    }
}

/// The best way to reach a position in some state.
#[derive(Clone, Copy)]
struct Path {
    /// Less the state's running sum there, so that paths from different positions can be compared.
    score: f64,
    at: u32,
    last_exon: u32,
    /// For an exon that is open, whether it begins its gene.
    outer: bool,
}

const NO_PATH: Path = Path { score: f64::NEG_INFINITY, at: 0, last_exon: NO_EXON, outer: false };

#[derive(Clone, Copy)]
struct Exon {
    start: u32,
    end: u32,
    previous: u32,
    strand: u8,
    frame: u8,
    /// Whether it begins and whether it ends its gene, as seen from the left.
    outer: [bool; 2],
    /// Of the path up to its end.
    score: f64,
}

struct Introns {
    /// Those that are still within the table of lengths.
    recent: VecDeque<Path>,
    older: Path,
}

/// Weighted log-chances of lengths. Beyond the table they fall by `step`, which the running sums carry instead.
struct Lengths {
    table: Vec<f64>,
    step: f64,
}

impl Lengths {
    fn new(stored: &[f32], weight: f32, constant: f32) -> Self {
        let weighted = |&score: &f32| (weight * score) as f64;
        let (table, step) = (&stored[..stored.len() - 1], weighted(&stored[stored.len() - 1]));
        // A length that is ruled out stays so, whatever the weight.
        let score = |score: &f32| if score.is_finite() { weighted(score) + constant as f64 } else { f64::NEG_INFINITY };
        Self { table: table.iter().map(score).collect(), step }
    }

    #[inline]
    fn score(&self, len: u32) -> f64 {
        let within = (len as usize).min(self.table.len() - 1);
        self.table[within] + self.step * (len as usize - within) as f64
    }
}

pub struct Decoder {
    weights: Weights,
    exon_lengths: [Lengths; 4],
    intron_lengths: Lengths,
    /// The lanes of content, summed over all stretches so far.
    sums: [i64; 8],
    between: Path,
    waiting: [[Vec<Path>; 3]; 2],
    introns: [[Introns; 6]; 2],
    exons: Vec<Exon>,
    tidy_at: usize,
}

impl Decoder {
    pub fn new(model: &Model, weights: Weights) -> Self {
        let constants = [weights.per_single_exon, 0.0, 0.0, 0.0];
        let lengths = &model.tables.lengths;
        let begun = Path { score: weights.per_gene as f64 + PARTIAL, ..NO_PATH };
        Self {
            weights,
            exon_lengths: std::array::from_fn(|kind| {
                Lengths::new(&lengths[kind], weights.exon_length, constants[kind])
            }),
            intron_lengths: Lengths::new(&lengths[4], weights.intron_length, weights.per_intron),
            sums: [0; 8],
            between: Path { score: 0.0, ..NO_PATH },
            waiting: [(); 2].map(|()| [(); 3].map(|()| vec![begun])),
            introns: [(); 2].map(|()| [(); 6].map(|()| Introns { recent: [begun].into(), older: NO_PATH })),
            exons: Vec::new(),
            tidy_at: 1 << 16,
        }
    }

    /// The weighted running sums at an edge: coding in each frame, and intron.
    #[inline]
    fn running(&self, strand: usize, edge: u32, since_stretch: [i32; 4]) -> [f64; 4] {
        let Weights { coding, intron, per_coding_base, per_intron_base, .. } = self.weights;
        std::array::from_fn(|lane| {
            let (weight, per_base) = if lane < 3 { (coding, per_coding_base) } else { (intron, per_intron_base) };
            (self.sums[4 * strand + lane] + since_stretch[lane] as i64) as f64 * UNIT * weight as f64
                + per_base as f64 * edge as f64
        })
    }

    pub fn take(&mut self, stretch: &Stretch) {
        for site in &stretch.sites {
            match site.kind {
                Some(kind) => self.visit(site, kind as usize / SIGNALS, kind as usize % SIGNALS),
                None => self.waiting.as_flattened_mut().iter_mut().for_each(Vec::clear),
            }
        }
        self.sums.iter_mut().zip(stretch.totals).for_each(|(sum, total)| *sum += total as i64);
        if self.exons.len() > self.tidy_at {
            self.forget_dead_ends();
        }
    }

    #[inline]
    fn visit(&mut self, site: &Site, strand: usize, signal: usize) {
        let (edge, frame) =
            (if (strand, signal) == (1, STOP) { site.edge - 3 } else { site.edge }, site.edge as usize % 3);
        let running = self.running(strand, edge, site.sums);
        let score = site.score as f64 * UNIT * self.weights.signals[signal] as f64;
        if let (0, STOP) | (1, START) = (strand, signal) {
            let path = self.close(strand, frame, edge, true, score + running[frame], self.between.score);
            self.between = path.unwrap_or(self.between);
        }
        if signal == STOP {
            self.waiting[strand][frame].retain(|path| path.at + 3 > site.edge);
        }
        match (strand, signal) {
            (0, START) | (1, STOP) => {
                let score = self.between.score + self.weights.per_gene as f64 + score - running[frame];
                self.open(strand, frame, Path { score, at: edge, outer: true, ..self.between });
            }
            (0, DONOR) | (1, ACCEPTOR) => {
                for frame in 0..3 {
                    if let Some(path) =
                        self.close(strand, frame, edge, false, score + running[frame], f64::NEG_INFINITY)
                    {
                        let split = split_of(strand, (edge + 3 - frame as u32) % 3, site.around >> 4);
                        self.introns[strand][split].recent.push_back(Path { score: path.score - running[3], ..path });
                    }
                }
            }
            (0, ACCEPTOR) | (1, DONOR) => {
                let mut best = [NO_PATH; 3];
                for (split, (count, forbidden)) in SPLITS[strand].into_iter().enumerate() {
                    let (path, frame) = (self.leave_intron(strand, split, edge), (edge + 3 - count) as usize % 3);
                    if forbidden >> (site.around & 15) & 1 == 0 && path.score > best[frame].score {
                        best[frame] = path;
                    }
                }
                for (frame, path) in best.into_iter().enumerate().filter(|(_, path)| path.score.is_finite()) {
                    let score = path.score + running[3] + score - running[frame];
                    self.open(strand, frame, Path { score, at: edge, ..path });
                }
            }
            _ => {}
        }
    }

    fn open(&mut self, strand: usize, frame: usize, path: Path) {
        let waiting = &mut self.waiting[strand][frame];
        if waiting.len() == MOST_WAITING {
            let worst = (0..MOST_WAITING).min_by(|&a, &b| waiting[a].score.total_cmp(&waiting[b].score));
            waiting.swap_remove(worst.unwrap_or(0));
        }
        waiting.push(path);
    }

    /// The best path with an exon of this frame that ends here, if with its `gain` it scores above `bar`.
    #[inline]
    fn close(&mut self, strand: usize, frame: usize, edge: u32, outer: bool, gain: f64, bar: f64) -> Option<Path> {
        let (mut score, mut best) = (bar - gain, None);
        for path in self.waiting[strand][frame].iter().filter(|path| path.at + SHORTEST_EXON <= edge) {
            let kind = match (path.outer, outer) {
                (true, true) => 0,
                (false, false) => 2,
                (left, _) => {
                    if left == (strand == 0) {
                        1
                    } else {
                        3
                    }
                }
            };
            let total = path.score + self.exon_lengths[kind].score(edge - path.at);
            if total > score {
                (score, best) = (total, Some(path));
            }
        }
        let (opened, score) = (best?, score + gain);
        let (start, previous, outer) = (opened.at, opened.last_exon, [opened.outer, outer]);
        self.exons.push(Exon { start, end: edge, previous, strand: strand as u8, frame: frame as u8, outer, score });
        Some(Path { score, at: edge, last_exon: self.exons.len() as u32 - 1, outer: false })
    }

    /// The best path whose intron ends here, with the score of its length.
    #[inline]
    fn leave_intron(&mut self, strand: usize, split: usize, edge: u32) -> Path {
        let (Introns { recent, older }, lengths) = (&mut self.introns[strand][split], &self.intron_lengths);
        let total = |path: &Path| path.score + lengths.score(edge - path.at);
        while let Some(path) = recent.front().copied().filter(|path| (edge - path.at) as usize >= lengths.table.len()) {
            recent.pop_front();
            if total(&path) > total(older) {
                *older = path;
            }
        }
        let (mut score, mut best) = (total(older), &*older);
        for path in recent.iter() {
            let total = path.score + lengths.table[(edge - path.at) as usize];
            if total > score {
                (score, best) = (total, path);
            }
        }
        Path { score, ..*best }
    }

    /// Drops the exons that no path leads back to, so that memory follows the genes and not the sites.
    fn forget_dead_ends(&mut self) {
        let introns = self.introns.as_flattened_mut().iter_mut();
        let mut paths: Vec<&mut Path> = (self.waiting.as_flattened_mut().iter_mut().flatten())
            .chain(introns.flat_map(|introns| introns.recent.iter_mut().chain([&mut introns.older])))
            .chain([&mut self.between])
            .collect();
        let mut moved_to = vec![NO_EXON; self.exons.len()];
        for mut exon in paths.iter().map(|path| path.last_exon) {
            while let Some(mark @ &mut NO_EXON) = moved_to.get_mut(exon as usize) {
                (*mark, exon) = (0, self.exons[exon as usize].previous);
            }
        }
        let mut kept = 0;
        for at in 0..self.exons.len() {
            if moved_to[at] != NO_EXON {
                let previous = moved_to.get(self.exons[at].previous as usize).copied().unwrap_or(NO_EXON);
                (self.exons[kept], moved_to[at]) = (Exon { previous, ..self.exons[at] }, kept as u32);
                kept += 1;
            }
        }
        self.exons.truncate(kept);
        paths
            .iter_mut()
            .for_each(|path| path.last_exon = moved_to.get(path.last_exon as usize).copied().unwrap_or(NO_EXON));
        self.tidy_at = 2 * kept + (1 << 16);
    }

    pub fn finish(mut self, len: usize) -> Vec<Prediction> {
        let (end, mut best) = (len as u32, self.between);
        for strand in 0..2 {
            let running = self.running(strand, end, [0; 4]);
            for (frame, sum) in running[..3].iter().enumerate() {
                best = self.close(strand, frame, end, false, sum + PARTIAL, best.score).unwrap_or(best);
            }
            for split in 0..6 {
                let path = self.leave_intron(strand, split, end);
                let score = path.score + running[3] + PARTIAL;
                best = if score > best.score { Path { score, ..path } } else { best };
            }
        }
        let exon = |at: u32| self.exons.get(at as usize).copied();
        let mut exons: Vec<Exon> = std::iter::successors(exon(best.last_exon), |last| exon(last.previous)).collect();
        if let Some(last) = exons.first_mut() {
            last.score = best.score;
        }
        exons.reverse();
        let mut before = 0.0;
        let genes = exons.split_inclusive(|exon| exon.outer[1]).map(|gene| {
            let (left, right) = (gene[0], gene[gene.len() - 1]);
            let (strand, has_start, phase) = match left.strand {
                0 => (Strand::Forward, left.outer[0], left.frame as u32 + 2 * (left.start % 3)),
                _ => (Strand::Reverse, right.outer[1], right.end % 3 + 2 * right.frame as u32),
            };
            let exons = gene.iter().map(|exon| exon.start as usize..exon.end as usize).collect();
            let score = right.score - std::mem::replace(&mut before, right.score);
            Prediction { strand, exons, phase: phase as usize % 3, has_start, score }
        });
        genes.collect()
    }
}
