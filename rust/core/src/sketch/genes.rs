//! A sketch of protein-coding DNA, for genomes that are too far apart to share 15-mers.
//!
//! Third codon positions change first and say nothing at such distances, so they are left out everywhere. An anchor is
//! seven codons around a glycine, the most conserved of the common amino acids, in the middle of an open reading
//! frame. Its flanks are 21 codons on either side, and are weighed as in `windows`.

use std::ops::Range;

use super::anchors::Spacing;
use super::compare::{each_shared, most_shared};
use super::flanks::{FLANK_LEN, Flanks};
use super::genome::Sketch;
use super::panel::Panel;
use super::windows::{PSEUDO_MATCHES, Similarity, SiteCounts};
use crate::seq::{Block, Planes, ones};
use crate::simd::vectorized;

const ANCHOR_BASES: usize = 21;
const FLANK_BASES: usize = 63;
/// Where the glycine's codon begins, in an anchor with its flanks.
const GLYCINE_AT: usize = FLANK_BASES + ANCHOR_BASES / 2 - 1;
/// The first two positions of each codon of an anchor.
const ANCHOR_SITES: u64 = 0o3333333;
/// The same in the flank after it, and in the one before it, which is read backwards.
const FLANK_SITES: [u64; 2] = [0o333333333333333333333, 0o666666666666666666666];
/// Shifts that turn a mask of sense codons into one of 49 in a row: an anchor with its flanks.
const DOUBLINGS: [u32; 6] = [3, 6, 12, 24, 48, 51];
/// A quarter of the candidates is kept. Two phyla of bacteria then share some 90 windows.
const SPACING: u32 = 64;
/// A flank is homologous if at most this many of its 42 sites differ. By chance 31 do, give or take 3.
const MOST_FLANK_MISMATCHES: u32 = 17;
const WEIGHT_CAP: f64 = 300.0;
/// A window in which no more of all 128 bases differ is a recent copy, such as a plasmid or a transposon.
const MOST_MISMATCHES_OF_A_COPY: u32 = 8;

/// Of the contigs that lie in `range`.
pub fn sketch_genes(planes: Planes, range: Range<usize>) -> Sketch {
    let spacing = Spacing::new(SPACING);
    let first = range.start / 64;
    let blocks = &planes.0[first..range.end.div_ceil(64) + 2];
    let mut anchors = Vec::new();
    vectorized!(_ => for reverse in [false, true] {
        for (number, starts) in coding_glycines(blocks, reverse).into_iter().enumerate() {
            for offset in ones(starts) {
                let start = 64 * (first + number) + offset + FLANK_BASES;
                let anchor = match reverse {
                    false => planes.window(start),
                    true => planes.window(start + ANCHOR_BASES - 64).reverse_complement(),
                };
                let key = (anchor.pyrimidine & ANCHOR_SITES) << ANCHOR_BASES | anchor.keto & ANCHOR_SITES;
                let hash = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
                if hash <= spacing.highest_hash() {
                    anchors.push((hash, start, reverse));
                }
            }
        }
    });
    anchors.sort_unstable_by_key(|anchor| anchor.0);
    let with_flanks = |&(hash, start, reverse): &(u32, usize, bool)| {
        let after = planes.window(start + ANCHOR_BASES);
        let before = planes.window(start - FLANK_LEN).reverse_complement();
        Some((hash, Flanks::new(if reverse { [before, after] } else { [after, before] })?))
    };
    let unique = anchors.chunk_by(|a, b| a.0 == b.0).filter(|copies| copies.len() == 1).flatten();
    let (hashes, flanks) = vectorized!(_ => unique.filter_map(with_flanks).unzip());
    Sketch { spacing, hashes, flanks }
}

/// For each block, where 49 sense codons of one strand begin whose middle one is a glycine.
#[inline(always)]
fn coding_glycines(blocks: &[Block], reverse: bool) -> Vec<u64> {
    let shifted = |low: u64, high: u64, by: u32| low >> by | high << (64 - by);
    let mut sense = vec![0; blocks.len()];
    let mut glycines = vec![0; blocks.len() + 1];
    for ((pair, sense), glycines) in blocks.windows(2).zip(&mut sense).zip(&mut glycines) {
        let base = |by: u32| Block {
            pyrimidine: shifted(pair[0].pyrimidine, pair[1].pyrimidine, by),
            keto: shifted(pair[0].keto, pair[1].keto, by),
            known: shifted(pair[0].known, pair[1].known, by),
        };
        let complement = |bases: Block| Block { pyrimidine: !bases.pyrimidine, keto: !bases.keto, ..bases };
        let [a, b, c] = if reverse {
            [complement(base(2)), complement(base(1)), complement(pair[0])]
        } else {
            [pair[0], base(1), base(2)]
        };
        // TAA, TAG and TGA.
        let stop = a.pyrimidine & a.keto & !b.pyrimidine & !c.pyrimidine & !(b.keto & c.keto);
        *sense = a.known & b.known & c.known & !stop;
        *glycines = !a.pyrimidine & a.keto & !b.pyrimidine & b.keto;
    }
    for by in DOUBLINGS {
        for at in 0..sense.len() - 1 {
            sense[at] &= shifted(sense[at], sense[at + 1], by);
        }
    }
    for (sense, pair) in sense.iter_mut().zip(glycines[GLYCINE_AT / 64..].windows(2)) {
        *sense &= shifted(pair[0], pair[1], GLYCINE_AT as u32 % 64);
    }
    sense
}

#[derive(Clone, Copy, Default)]
struct GeneSums {
    counts: SiteCounts,
    weights: f64,
    diverged_windows: usize,
    copies: usize,
}

impl GeneSums {
    /// Returns the window's weighted counts.
    #[inline(always)]
    fn add(&mut self, ours: &Flanks, theirs: &Flanks) -> SiteCounts {
        let differing = ours.mismatches(theirs.sides());
        let mut window = SiteCounts::default();
        if differing[0].count_ones() + differing[1].count_ones() <= MOST_MISMATCHES_OF_A_COPY {
            self.copies += 1;
            return window;
        }
        for (differing, sites) in differing.into_iter().zip(FLANK_SITES) {
            let mismatches = (differing & sites).count_ones();
            if mismatches <= MOST_FLANK_MISMATCHES {
                window.add(SiteCounts { sites: sites.count_ones() as f64, mismatches: mismatches as f64 });
            }
        }
        if window.sites == 0.0 {
            return window;
        }
        let matching = 1.0 - window.mismatches / (window.sites + PSEUDO_MATCHES as f64);
        let weight = matching.powi(-(ANCHOR_SITES.count_ones() as i32)).min(WEIGHT_CAP);
        self.counts.add(window.times(weight));
        self.weights += weight;
        self.diverged_windows += 1;
        window.times(weight)
    }

    /// `changed_windows` are those that count; the other `windows` are recent copies.
    fn similarity(self, ours: &Sketch, theirs: &Sketch) -> Similarity {
        Similarity {
            mismatch_share: self.counts.mismatch_share(),
            aligned_fraction: (self.weights / most_shared(ours, theirs).max(1.0)).min(1.0),
            windows: self.diverged_windows + self.copies,
            changed_windows: self.diverged_windows,
        }
    }
}

/// Compares two results of `sketch_genes`, and visits the hash and the counts of each window.
pub fn compare_genes(ours: &Sketch, theirs: &Sketch, mut visit: impl FnMut(u32, SiteCounts)) -> Similarity {
    let mut sums = GeneSums::default();
    vectorized!(_ => each_shared(&ours.hashes, &theirs.hashes, #[inline(always)] |i, j| {
        visit(ours.hashes[i], sums.add(&ours.flanks[i], &theirs.flanks[j]))
    }));
    sums.similarity(ours, theirs)
}

impl Panel<'_> {
    /// What `compare_genes` gives for each of these pairs of a member and one of `columns`.
    pub fn compare_genes(&self, columns: &Self, pairs: &[(usize, usize)]) -> Vec<Similarity> {
        let width = columns.members.len();
        let mut wanted = vec![0u128; self.members.len()];
        pairs.iter().for_each(|&(row, column)| wanted[row] |= 1 << column);
        let mut sums = vec![GeneSums::default(); self.members.len() * width];
        vectorized!(_ => self.each_shared(columns, #[inline(always)] |rows, shared| {
            let present = shared.iter().fold(0u128, |present, entry| present | 1 << entry.member());
            for &row in rows {
                let mut left = wanted[row.member()] & present;
                while left != 0 {
                    let column = left.trailing_zeros();
                    left &= left - 1;
                    let entry = shared[(present & ((1 << column) - 1)).count_ones() as usize];
                    sums[row.member() * width + column as usize].add(self.flanks(row), columns.flanks(entry));
                }
            }
        }));
        let similarity = |&(row, column): &(usize, usize)| {
            sums[row * width + column].similarity(self.members[row], columns.members[column])
        };
        pairs.iter().map(similarity).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulate::{random_text, reference, reverse_complement, substitute};

    #[test]
    fn third_positions_and_the_strand_do_not_matter() {
        let mut rng = fastrand::Rng::with_seed(5);
        // Without a T in the first position there is no stop codon.
        let codon = |_| [&b"ACG"[..], b"ACGT", b"ACGT"].map(|letters| letters[rng.usize(..letters.len())]);
        let gene: Vec<u8> = (0..100_000).flat_map(codon).collect();
        let mut homologue = substitute(&mut rng, &gene, 0.05);
        homologue.iter_mut().skip(2).step_by(3).for_each(|base| *base = random_text(&mut rng, b"ACGT", 1)[0]);
        let [ours, theirs, turned] = [gene, reverse_complement(&homologue), homologue].map(|bases| {
            let reference = reference(&[bases]);
            sketch_genes(reference.planes(), reference.positions())
        });
        assert_eq!(theirs, turned);
        let found = compare_genes(&ours, &theirs, |_, _| {});
        assert!(found.changed_windows > 500 && (0.045..0.07).contains(&found.mismatch_share), "{found:?}");
        let panel = Panel::new(vec![&turned, &ours, &theirs]);
        assert_eq!(panel.compare_genes(&panel, &[(1, 2)]), [found]);
    }
}
