//! The sketch of a genome from its reads, at any depth, with no assembly.
//!
//! Reads that share an anchor and agree around it are one locus. Where a locus has several reads, their consensus is
//! free of errors, and how often they disagree is the error rate. A locus of one read keeps its errors, which a
//! comparison then subtracts. How many reads the loci have tells the depth, and so which loci are repeats.

use super::anchors::{ANCHOR_LEN, Spacing, scan_anchors};
use super::compare::Sketched;
use super::flanks::flanks_around;
use super::windows::{BLOCK_LEN, SiteCounts, compare_window};
use crate::seq::{Block, Planes, low_bits, ones};
use crate::simd::vectorized;

/// The spacing doubles until no more anchors than this are held, at 56 bytes each.
const MOST_OCCURRENCES: usize = 1 << 20;
/// The same for the finished sketch. Two skims of 0.5-fold then share some 500,000 bases.
const MOST_LOCI: usize = 1 << 17;
/// The reads of one anchor are parted into this many loci at most. Further ones are dropped.
const MOST_LOCI_OF_AN_ANCHOR: usize = 8;
/// The depth is low if this share of the anchors in the reads is seen once, errors aside.
const SINGLE_SHARE_AT_LOW_DEPTH: f64 = 0.1;
/// A locus with fewer reads than this share of the depth is an error or a contaminant.
const LEAST_DEPTH_SHARE: f64 = 0.2;
/// A locus is a repeat if it has more reads than this many times one more than the depth.
const MOST_DEPTH_RATIO: f64 = 3.0;
/// Two reads are of paralogues if they have more mismatches than this many times the usual number, plus this many.
const PARALOGUE_RATIO: f64 = 3.0;
const PARALOGUE_EXCESS: f64 = 2.0;
const TRIMMING_ROUNDS: usize = 3;
/// Reads are short if fewer of their anchors have whole flanks, so that those too tell about where a read ends.
const WHOLE_SHARE_OF_SHORT_READS: f64 = 0.2;
const MOST_READS_TO_DEDUPLICATE: usize = 12;
/// More errors than this, which then include indels, can be voted out but not subtracted.
const MOST_ERRORS_OF_LONE_READS: f64 = 0.02;

#[derive(Clone, Copy)]
struct AnchorInRead {
    hash: u32,
    flanks: [Block; 2],
}

/// Gathers the anchors of reads. Their order does not matter.
pub struct ReadSketcher {
    spacing: Spacing,
    occurrences: Vec<AnchorInRead>,
}

pub struct ReadSketch {
    spacing: Spacing,
    hashes: Vec<u32>,
    flanks: Vec<[Block; 2]>,
    is_single: Vec<bool>,
    genuine_share: f64,
    /// The mean number of reads that have an anchor of the genome without an error.
    anchor_depth: f64,
    /// For each base.
    pub error_rate: f64,
}

impl Default for ReadSketcher {
    fn default() -> Self {
        Self { spacing: Spacing::DENSEST, occurrences: Vec::new() }
    }
}

impl ReadSketcher {
    /// Adds the reads that lie in `range`, parted by unknown bases.
    pub fn add(&mut self, planes: Planes, range: std::ops::Range<usize>) {
        for start in range.clone().step_by(MOST_OCCURRENCES) {
            let piece = start..range.end.min(start + MOST_OCCURRENCES);
            vectorized!(_ => scan_anchors(planes, piece, self.spacing, #[inline(always)] |anchor| {
                let within_read = |flank: Block| flank.masked(low_bits(flank.known.trailing_ones() as usize));
                self.occurrences.push(AnchorInRead { hash: anchor.hash, flanks: flanks_around(planes, anchor).map(within_read) });
            }));
            while self.occurrences.len() > MOST_OCCURRENCES && self.spacing.bases() < 1 << 30 {
                self.spacing = Spacing::new(2 * self.spacing.bases());
                let highest = self.spacing.highest_hash();
                self.occurrences.retain(|occurrence| occurrence.hash <= highest);
            }
        }
    }

    pub fn finish(mut self) -> ReadSketch {
        self.occurrences.sort_unstable_by_key(|read| read.hash);
        let whole = self.occurrences.iter().filter(|read| read.has_whole_flanks()).count();
        let are_short = (whole as f64) < WHOLE_SHARE_OF_SHORT_READS * self.occurrences.len() as f64;
        let mut loci: Vec<&[AnchorInRead]> = Vec::new();
        for mut reads in self.occurrences.chunk_by_mut(|a, b| a.hash == b.hash) {
            // The reads with the longest flanks come first, since a locus is known by its first read.
            reads.sort_unstable_by_key(|read| {
                let unknown = read.extent().map(u64::count_zeros);
                (unknown[0] + unknown[1], unknown[0], bytemuck::cast::<_, [u64; 6]>(read.flanks))
            });
            for _ in 0..MOST_LOCI_OF_AN_ANCHOR {
                let Some(&first) = reads.first() else { break };
                reads[1..].sort_by_key(|read| !is_same_locus(&first, read));
                let count = 1 + reads[1..].partition_point(|read| is_same_locus(&first, read));
                let (locus, others) = reads.split_at_mut(count);
                loci.push(without_duplicates(locus, are_short));
                reads = others;
            }
        }
        let error_rate = error_rate(&loci);
        let (anchor_depth, false_singles) = depth(&loci, error_rate);
        let usual = LEAST_DEPTH_SHARE * anchor_depth..=MOST_DEPTH_RATIO * (anchor_depth + 1.0);
        loci.retain(|reads| usual.contains(&(reads.len() as f64)));
        let genuine_share = if usual.contains(&1.0) { 1.0 - false_singles / loci.len().max(1) as f64 } else { 1.0 };
        let mut spacing = self.spacing;
        while loci.len() > MOST_LOCI {
            spacing = Spacing::new(2 * spacing.bases());
            loci.truncate(loci.partition_point(|reads| reads[0].hash <= spacing.highest_hash()));
        }
        ReadSketch {
            spacing,
            hashes: loci.iter().map(|reads| reads[0].hash).collect(),
            flanks: loci.iter().map(|reads| [0, 1].map(|side| consensus(reads, side))).collect(),
            is_single: loci.iter().map(|reads| reads.len() == 1).collect(),
            genuine_share,
            anchor_depth,
            error_rate,
        }
    }
}

impl AnchorInRead {
    fn has_whole_flanks(&self) -> bool {
        self.extent() == [u64::MAX; 2]
    }

    fn extent(&self) -> [u64; 2] {
        self.flanks.map(|flank| flank.known)
    }
}

/// Reads that end at the same bases are copies of one, with its errors. In a deep locus that happens by chance.
fn without_duplicates(reads: &mut [AnchorInRead], are_short: bool) -> &[AnchorInRead] {
    if reads.len() > MOST_READS_TO_DEDUPLICATE {
        return reads;
    }
    let mut kept = 1;
    for next in 1..reads.len() {
        if reads[next].extent() != reads[kept - 1].extent() || !are_short && reads[next].has_whole_flanks() {
            reads[kept] = reads[next];
            kept += 1;
        }
    }
    &reads[..kept]
}

/// Whether two reads agree next to their anchor on at least one side. In a large genome most 15-mers have several loci.
fn is_same_locus(a: &AnchorInRead, b: &AnchorInRead) -> bool {
    a.flanks.iter().zip(&b.flanks).any(|(a, b)| {
        let known = (a.known & b.known & low_bits(BLOCK_LEN)).count_ones();
        2 * known as usize >= BLOCK_LEN && 3 * (a.matches(*b) & low_bits(BLOCK_LEN)).count_ones() >= 2 * known
    })
}

/// Half of the share of the bases in which two reads of a locus differ. Each locus counts once, so that repeats do not
/// prevail, and reads that differ far more than most are two copies of one.
fn error_rate(loci: &[&[AnchorInRead]]) -> f64 {
    let pairs = loci.iter().filter(|reads| reads.len() > 1);
    let windows: Vec<SiteCounts> =
        pairs.map(|reads| compare_window(reads[0].flanks, reads[reads.len() - 1].flanks)).collect();
    let mut share = 1.0;
    for _ in 0..TRIMMING_ROUNDS {
        let mut sum = SiteCounts::default();
        let is_usual =
            |window: &&SiteCounts| window.mismatches <= PARALOGUE_RATIO * share * window.sites + PARALOGUE_EXCESS;
        windows.iter().filter(is_usual).for_each(|&window| sum.add(window));
        share = sum.mismatch_share();
    }
    share / 2.0
}

/// The mean number of reads at an anchor of the genome, and the number of loci that an error made.
fn depth(loci: &[&[AnchorInRead]], error_rate: f64) -> (f64, f64) {
    let mut counts: Vec<usize> = loci.iter().map(|reads| reads.len()).collect();
    counts.sort_unstable();
    let all: usize = counts.iter().sum();
    let [singles, doubles] = [1, 2].map(|count| counts.iter().filter(|&&other| other == count).count() as f64);
    let false_singles = singles.min(all as f64 * (1.0 - (1.0 - error_rate).powi(ANCHOR_LEN as i32)));
    if singles - false_singles > SINGLE_SHARE_AT_LOW_DEPTH * all as f64 {
        // The ratio of a Poisson distribution's terms.
        return (2.0 * doubles / (singles - false_singles), false_singles);
    }
    // A read's anchor has the depth plus one on average, since the read counts itself.
    let mut reads = false_singles;
    let median = counts.iter().rev().find(|&&count| {
        reads += 2.0 * count as f64;
        reads >= all as f64
    });
    (median.map_or(0.0, |&count| count as f64 - 1.0), false_singles)
}

/// A lone read as it is. Of several, only the bases on which at least two, and most, agree.
fn consensus(reads: &[AnchorInRead], side: usize) -> Block {
    if let [only] = reads {
        return only.flanks[side];
    }
    let mut known_once = 0;
    let mut known_twice = 0;
    let mut merged = Block::default();
    for flank in reads.iter().map(|read| read.flanks[side]) {
        merged = merged.union(flank.masked(!known_once));
        known_twice |= known_once & flank.known;
        known_once |= flank.known;
    }
    let disputed =
        reads.iter().fold(0, |mask, read| mask | read.flanks[side].known & !merged.matches(read.flanks[side]));
    let mut agreed = merged.masked(known_twice & !disputed);
    for position in ones(disputed) {
        let mut votes = [0; 4];
        for base in reads.iter().map(|read| read.flanks[side].map(|plane| plane >> position & 1)) {
            votes[(base.pyrimidine | base.keto << 1) as usize] += base.known;
        }
        if let Some(code) = (0..4u64).find(|&code| 2 * votes[code as usize] > votes.iter().sum()) {
            agreed = agreed.union(Block { pyrimidine: code & 1, keto: code >> 1, known: 1 }.map(|bit| bit << position));
        }
    }
    agreed
}

impl ReadSketch {
    pub fn is_too_noisy(&self) -> bool {
        self.error_rate > MOST_ERRORS_OF_LONE_READS && self.is_single.contains(&true)
    }

    /// The mean number of reads over a base, if they have this mean length.
    pub fn depth(&self, read_len: f64) -> f64 {
        let whole_anchors = (read_len - (ANCHOR_LEN - 1) as f64).max(1.0) / read_len;
        self.anchor_depth / whole_anchors / (1.0 - self.error_rate).powi(ANCHOR_LEN as i32)
    }
}

impl Sketched for ReadSketch {
    fn spacing(&self) -> Spacing {
        self.spacing
    }

    fn hashes(&self) -> &[u32] {
        &self.hashes
    }

    #[inline(always)]
    fn flanks(&self, anchor: usize) -> ([Block; 2], f32) {
        (self.flanks[anchor], if self.is_single[anchor] { self.error_rate as f32 } else { 0.0 })
    }

    /// Records that never overlap are no random sample, but the short contigs of a whole genome.
    fn breadth(&self) -> f64 {
        if self.anchor_depth > 0.0 { -(-self.anchor_depth).exp_m1() } else { 1.0 }
    }

    fn genuine_share(&self) -> f64 {
        self.genuine_share
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_dna, reference, reverse_complement, substitute};
    use crate::sketch::compare;

    #[test]
    fn depth_and_errors_are_found_and_leave_the_distance_as_it_is() {
        let mut rng = fastrand::Rng::with_seed(6);
        for (depth, len) in [(0.6, 1_000_000), (3.0, 200_000), (25.0, 50_000)] {
            let genome = random_dna(&mut rng, len);
            let [ours, theirs] = [substitute(&mut rng, &genome, 0.02), genome].map(|bases| {
                let read = |_| {
                    let start = rng.usize(..len - 150);
                    let read = substitute(&mut rng, &bases[start..start + 150], 0.01);
                    if rng.bool() { reverse_complement(&read) } else { read }
                };
                let reads = reference(&(0..(depth * len as f64) as usize / 150).map(read).collect::<Vec<_>>());
                let mut sketcher = ReadSketcher::default();
                sketcher.add(reads.planes(), reads.positions());
                sketcher.finish()
            });
            assert!((ours.depth(150.0) / depth - 1.0).abs() < 0.2, "{} for {depth}", ours.depth(150.0));
            assert!((ours.error_rate / 0.01 - 1.0).abs() < 0.15, "{} at {depth}", ours.error_rate);
            let found = compare(&ours, &theirs);
            assert!((found.mismatch_share / 0.02 - 1.0).abs() < 0.1, "{found:?} at {depth}");
            assert!(found.aligned_fraction > 0.8, "{found:?} at {depth}");
        }
    }
}
