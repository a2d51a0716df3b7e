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
use crate::simd::{inlined, vectorized};

const ANCHOR_BASES: usize = 21;
const FLANK_BASES: usize = 63;
/// The first two positions of each codon of an anchor.
const ANCHOR_SITES: u64 = 0o3333333;
/// The same in the flank after it, and in the one before it, which is read backwards.
const FLANK_SITES: [u64; 2] = [0o333333333333333333333, 0o666666666666666666666];
/// Shifts that turn a mask of sense codons into one of 49 in a row: an anchor with its flanks.
const DOUBLINGS: [usize; 6] = [3, 6, 12, 24, 48, 51];
/// A flank is homologous if at most this many of its 42 sites differ. By chance 31 do, give or take 3.
const MOST_FLANK_MISMATCHES: u32 = 17;
const WEIGHT_CAP: f64 = 300.0;
/// A window in which no more of all 128 bases differ is a recent copy, such as a plasmid or a transposon.
const MOST_MISMATCHES_OF_A_COPY: u32 = 8;

/// Of the contigs that lie in `range`.
pub fn sketch_genes(planes: Planes, range: Range<usize>) -> Sketch {
    let first = range.start / 64;
    let blocks = &planes.0[first..range.end.div_ceil(64) + 2];
    let mut anchors = Vec::new();
    vectorized!(_ => for (reverse, starts) in [(false, coding_glycines::<false>(blocks)), (true, coding_glycines::<true>(blocks))] {
        for (number, starts) in starts.into_iter().enumerate() {
            for offset in ones(starts) {
                let start = 64 * (first + number) + offset + FLANK_BASES;
                let anchor = match reverse {
                    false => planes.window(start),
                    true => planes.window(start + ANCHOR_BASES - 64).reverse_complement(),
                };
                let key = (anchor.pyrimidine & ANCHOR_SITES) << ANCHOR_BASES | anchor.keto & ANCHOR_SITES;
                let hash = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
                anchors.push((hash, start, reverse));
            }
        }
    });
    anchors.sort_unstable_by_key(|anchor| anchor.0);
    let mut hashes = Vec::with_capacity(anchors.len());
    let mut flanks = Vec::with_capacity(anchors.len());
    vectorized!(_ => for copies in anchors.chunk_by(|a, b| a.0 == b.0) {
        let &[(hash, start, reverse)] = copies else { continue };
        let after = planes.window(start + ANCHOR_BASES);
        let before = planes.window(start - FLANK_LEN).reverse_complement();
        if let Some(complete) = Flanks::new(if reverse { [before, after] } else { [after, before] }) {
            hashes.push(hash);
            flanks.push(complete);
        }
    });
    Sketch { spacing: Spacing::DENSEST, hashes, flanks }
}

/// For each block, where an anchor with its flanks begins: 49 sense codons of one strand, the middle one a glycine.
#[inline(always)]
fn coding_glycines<const REVERSE: bool>(blocks: &[Block]) -> Vec<u64> {
    let shifted = |low: u64, high: u64, by: usize| low >> by | high << 1 << (63 - by);
    let mut sense = vec![0; blocks.len()];
    let mut anchors = vec![0; blocks.len()];
    for ((pair, sense), anchors) in blocks.windows(2).zip(&mut sense).zip(&mut anchors) {
        // The base at this place in a word of this length, as the strand reads it.
        let base = inlined(
            #[inline(always)]
            |at: usize, len: usize| {
                let (by, complement) = if REVERSE { (len - 1 - at, u64::MAX) } else { (at, 0) };
                Block {
                    pyrimidine: shifted(pair[0].pyrimidine, pair[1].pyrimidine, by) ^ complement,
                    keto: shifted(pair[0].keto, pair[1].keto, by) ^ complement,
                    known: shifted(pair[0].known, pair[1].known, by),
                }
            },
        );
        let [a, b, c] = [base(0, 3), base(1, 3), base(2, 3)];
        // TAA, TAG and TGA.
        let stop = a.pyrimidine & a.keto & !b.pyrimidine & !c.pyrimidine & !(b.keto & c.keto);
        *sense = a.known & b.known & c.known & !stop;
        let [a, b] = [base(9, ANCHOR_BASES), base(10, ANCHOR_BASES)];
        // Two comparisons among the other codons keep a quarter. Two phyla of bacteria then share some 90 windows.
        let is_kept = (base(4, ANCHOR_BASES).pyrimidine ^ base(12, ANCHOR_BASES).keto)
            & (base(6, ANCHOR_BASES).pyrimidine ^ base(16, ANCHOR_BASES).keto);
        *anchors = !a.pyrimidine & a.keto & !b.pyrimidine & b.keto & is_kept;
    }
    let mut longer = vec![0; blocks.len()];
    for by in DOUBLINGS {
        for ((longer, &low), &high) in longer.iter_mut().zip(&sense).zip(&sense[1..]) {
            *longer = low & shifted(low, high, by);
        }
        std::mem::swap(&mut sense, &mut longer);
    }
    for ((sense, &low), &high) in sense.iter_mut().zip(&anchors).zip(&anchors[1..]) {
        *sense &= shifted(low, high, FLANK_BASES);
    }
    sense
}

#[derive(Clone, Copy, Default)]
struct GeneSums {
    counts: SiteCounts,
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
        self.diverged_windows += 1;
        window.times(weight)
    }

    /// `changed_windows` are those that count; the other `windows` are recent copies. The aligned fraction is
    /// only that of the anchors.
    fn similarity(self, ours: &Sketch, theirs: &Sketch) -> Similarity {
        Similarity {
            mismatch_share: self.counts.mismatch_share(),
            aligned_fraction: self.diverged_windows as f64 / most_shared(ours, theirs).max(1.0),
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
