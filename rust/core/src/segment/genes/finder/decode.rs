//! The best path of genes through the sites, on both strands at once.
//!
//! Read from left to right, a gene on either strand is exons with introns between. An exon opens at a site, after
//! intergenic DNA or an intron, and stays open until an N or a stop in its reading frame. Each site that can close an
//! exon takes the best open one.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::evidence::{ACCEPTOR, DONOR, START, STOP, SignalSite, StretchEvidence};
use super::introns::{IntronPaths, NO_EXON, OpenIntrons, SPLITS, split_of};
use super::lengths::LengthScores;
use super::model::{GeneModel, GeneWeights, SIGNALS};
use super::signal::UNIT;
use crate::segment::genes::Strand;
use crate::simd::vectorized;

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
/// In a repeat without stops, more than this would be open in one reading frame. The worst is then dropped.
const MOST_OPEN_EXONS: usize = 64;

// The tables of lengths.
const SINGLE_EXON: usize = 0;
const FIRST_EXON: usize = 1;
const INNER_EXON: usize = 2;
const LAST_EXON: usize = 3;
const INTRON: usize = 4;

/// The best way to reach a position in some state.
#[derive(Clone, Copy)]
struct BestPath {
    /// Minus the state's running sum there, so that paths from different positions can be compared.
    score: f64,
    at: u32,
    last_exon: u32,
    /// For an exon that is open, whether it begins its gene.
    terminal: bool,
}

const NO_PATH: BestPath = BestPath { score: f64::NEG_INFINITY, at: 0, last_exon: NO_EXON, terminal: false };

#[derive(Clone, Copy)]
struct PathExon {
    start: u32,
    end: u32,
    previous: u32,
    strand: u8,
    frame: u8,
    /// Whether it begins and whether it ends its gene, as seen from the left.
    terminal: [bool; 2],
    /// Of the path up to its end.
    score: f64,
}

pub struct Decoder {
    weights: GeneWeights,
    exon_lengths: [LengthScores; 4],
    intron_lengths: LengthScores,
    /// The lanes of content, summed over all stretches so far.
    sums: [i64; 8],
    intergenic: BestPath,
    open_exons: [[Vec<BestPath>; 3]; 2],
    introns: [OpenIntrons; 2],
    exons: Vec<PathExon>,
    prune_at: usize,
}

impl Decoder {
    pub fn new(model: &GeneModel, weights: GeneWeights) -> Self {
        let constants = [weights.per_single_exon, 0.0, 0.0, 0.0];
        let lengths = &model.tables.lengths;
        let begun = BestPath { score: weights.per_gene as f64 + PARTIAL, ..NO_PATH };
        Self {
            weights,
            exon_lengths: std::array::from_fn(|kind| {
                LengthScores::new(&lengths[kind], weights.exon_length, constants[kind])
            }),
            intron_lengths: LengthScores::new(&lengths[INTRON], weights.intron_length, weights.per_intron),
            sums: [0; 8],
            intergenic: BestPath { score: 0.0, ..NO_PATH },
            open_exons: [(); 2].map(|()| [(); 3].map(|()| vec![begun])),
            introns: [(); 2].map(|()| OpenIntrons::new(begun.score)),
            exons: Vec::new(),
            prune_at: 1 << 16,
        }
    }

    /// The weighted running sums at an edge: coding in each frame, and intron.
    #[inline(always)]
    fn running(&self, strand: usize, edge: u32, since_stretch: [i32; 4]) -> [f64; 4] {
        let GeneWeights { coding, intron, per_coding_base, per_intron_base, .. } = self.weights;
        std::array::from_fn(|lane| {
            let (weight, per_base) = if lane < 3 { (coding, per_coding_base) } else { (intron, per_intron_base) };
            (self.sums[4 * strand + lane] + since_stretch[lane] as i64) as f64 * UNIT * weight as f64
                + per_base as f64 * edge as f64
        })
    }

    pub fn take(&mut self, stretch: &StretchEvidence) {
        vectorized!(_ => {
            for site in &stretch.sites {
                match site.kind {
                    Some(kind) => self.visit(site, kind as usize / SIGNALS, kind as usize % SIGNALS),
                    None => self.open_exons.as_flattened_mut().iter_mut().for_each(Vec::clear),
                }
            }
        });
        self.sums.iter_mut().zip(stretch.totals).for_each(|(sum, total)| *sum += total as i64);
        if self.exons.len() > self.prune_at {
            self.prune_dead_ends();
        }
    }

    #[inline(always)]
    fn visit(&mut self, site: &SignalSite, strand: usize, signal: usize) {
        let edge = if (strand, signal) == (1, STOP) { site.edge - 3 } else { site.edge };
        let frame = site.edge as usize % 3;
        let running = self.running(strand, edge, site.sums);
        let score = site.score as f64 * UNIT * self.weights.signals[signal] as f64;
        if let (0, STOP) | (1, START) = (strand, signal) {
            let path = self.close(strand, frame, edge, true, score + running[frame], self.intergenic.score);
            self.intergenic = path.unwrap_or(self.intergenic);
        }
        if signal == STOP {
            self.open_exons[strand][frame].retain(|path| path.at + 3 > site.edge);
        }
        match (strand, signal) {
            (0, START) | (1, STOP) => {
                let score = self.intergenic.score + self.weights.per_gene as f64 + score - running[frame];
                self.open(strand, frame, BestPath { score, at: edge, terminal: true, ..self.intergenic });
            }
            (0, DONOR) | (1, ACCEPTOR) => {
                let mut paths = IntronPaths::NONE;
                for frame in 0..3 {
                    let gain = score + running[frame];
                    if let Some(path) = self.close(strand, frame, edge, false, gain, f64::NEG_INFINITY) {
                        let split = split_of(strand, (edge + 3 - frame as u32) % 3, site.around >> 4);
                        paths.scores[split] = path.score - running[3];
                        paths.last_exons[split] = path.last_exon;
                    }
                }
                self.introns[strand].open(edge, paths);
            }
            (0, ACCEPTOR) | (1, DONOR) => {
                let paths = self.introns[strand].close(edge, &self.intron_lengths);
                let mut best = [NO_PATH; 3];
                for (split, (count, forbidden)) in SPLITS[strand].into_iter().enumerate() {
                    let frame = (edge + 3 - count) as usize % 3;
                    let makes_stop = forbidden >> (site.around & 15) & 1 == 1;
                    let path = BestPath { score: paths.scores[split], last_exon: paths.last_exons[split], ..NO_PATH };
                    best[frame] =
                        select_unpredictable(!makes_stop & (path.score > best[frame].score), path, best[frame]);
                }
                for (frame, path) in best.into_iter().enumerate().filter(|(_, path)| path.score.is_finite()) {
                    let score = path.score + running[3] + score - running[frame];
                    self.open(strand, frame, BestPath { score, at: edge, ..path });
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn open(&mut self, strand: usize, frame: usize, path: BestPath) {
        let open_exons = &mut self.open_exons[strand][frame];
        if open_exons.len() == MOST_OPEN_EXONS {
            let worst = (0..MOST_OPEN_EXONS).min_by(|&a, &b| open_exons[a].score.total_cmp(&open_exons[b].score));
            open_exons.swap_remove(worst.unwrap_or(0));
        }
        open_exons.push(path);
    }

    /// The best path with an exon of this frame that ends here, if with its `gain` it scores above `to_beat`.
    #[inline(always)]
    fn close(
        &mut self,
        strand: usize,
        frame: usize,
        edge: u32,
        terminal: bool,
        gain: f64,
        to_beat: f64,
    ) -> Option<BestPath> {
        let (mut score, mut best) = (to_beat - gain, None);
        for path in self.open_exons[strand][frame].iter().filter(|path| path.at + SHORTEST_EXON <= edge) {
            let kind = match (path.terminal, terminal) {
                (true, true) => SINGLE_EXON,
                (false, false) => INNER_EXON,
                (left, _) if left == (strand == 0) => FIRST_EXON,
                _ => LAST_EXON,
            };
            let total = path.score + self.exon_lengths[kind].score(edge - path.at);
            (score, best) = select_unpredictable(total > score, (total, Some(path)), (score, best));
        }
        let opened = best?;
        let score = score + gain;
        let BestPath { at: start, last_exon: previous, .. } = *opened;
        let terminal = [opened.terminal, terminal];
        self.exons.push(PathExon {
            start,
            end: edge,
            previous,
            strand: strand as u8,
            frame: frame as u8,
            terminal,
            score,
        });
        Some(BestPath { score, at: edge, last_exon: self.exons.len() as u32 - 1, terminal: false })
    }

    /// Drops the exons that no path leads back to, so that memory follows the genes and not the sites.
    fn prune_dead_ends(&mut self) {
        let paths = self.open_exons.as_flattened_mut().iter_mut().flatten().chain([&mut self.intergenic]);
        let last_exons: Vec<&mut u32> = (paths.map(|path| &mut path.last_exon))
            .chain(self.introns.iter_mut().flat_map(OpenIntrons::last_exons))
            .collect();
        let mut moved_to = vec![NO_EXON; self.exons.len()];
        for mut exon in last_exons.iter().map(|exon| **exon) {
            while let Some(mark @ &mut NO_EXON) = moved_to.get_mut(exon as usize) {
                *mark = 0;
                exon = self.exons[exon as usize].previous;
            }
        }
        let mut kept = 0;
        for at in 0..self.exons.len() {
            if moved_to[at] != NO_EXON {
                let previous = moved_to.get(self.exons[at].previous as usize).copied().unwrap_or(NO_EXON);
                self.exons[kept] = PathExon { previous, ..self.exons[at] };
                moved_to[at] = kept as u32;
                kept += 1;
            }
        }
        self.exons.truncate(kept);
        for exon in last_exons {
            *exon = moved_to.get(*exon as usize).copied().unwrap_or(NO_EXON);
        }
        self.prune_at = 2 * kept + (1 << 16);
    }

    pub fn finish(mut self, len: usize) -> Vec<Prediction> {
        let end = len as u32;
        let mut best = self.intergenic;
        for strand in 0..2 {
            let running = self.running(strand, end, [0; 4]);
            for (frame, sum) in running[..3].iter().enumerate() {
                best = self.close(strand, frame, end, false, sum + PARTIAL, best.score).unwrap_or(best);
            }
            let paths = self.introns[strand].close(end, &self.intron_lengths);
            for (score, last_exon) in paths.scores.into_iter().zip(paths.last_exons) {
                let score = score + running[3] + PARTIAL;
                best = if score > best.score { BestPath { score, last_exon, ..NO_PATH } } else { best };
            }
        }
        let exon = |at: u32| self.exons.get(at as usize).copied();
        let mut exons: Vec<PathExon> =
            std::iter::successors(exon(best.last_exon), |last| exon(last.previous)).collect();
        if let Some(last) = exons.first_mut() {
            last.score = best.score;
        }
        exons.reverse();
        let mut before = 0.0;
        let genes = exons.split_inclusive(|exon| exon.terminal[1]).map(|gene| {
            let (left, right) = (gene[0], gene[gene.len() - 1]);
            let (strand, has_start, phase) = match left.strand {
                0 => (Strand::Forward, left.terminal[0], left.frame as u32 + 2 * (left.start % 3)),
                _ => (Strand::Reverse, right.terminal[1], right.end % 3 + 2 * right.frame as u32),
            };
            let exons = gene.iter().map(|exon| exon.start as usize..exon.end as usize).collect();
            let score = right.score - std::mem::replace(&mut before, right.score);
            Prediction { strand, exons, phase: phase as usize % 3, has_start, score }
        });
        genes.collect()
    }
}
