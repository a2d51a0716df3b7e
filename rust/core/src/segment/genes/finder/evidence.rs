//! The sites at which an exon could begin or end, with their scores and the running sums of content.
//!
//! Every second base is a candidate site of some kind, and its window has about a hundred trimers. So the candidates
//! are found 64 positions at a time, scored one kind at a time, and only then put back in order.

use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{prelude::*, u8x64};

use super::model::{GeneModel, HEXAMERS, SIGNALS};
use super::signal::{REACH, UNKNOWN, WindowLetters};
use crate::segment::genes::genetic_code::readings;
use crate::seq::ones;
use crate::simd::vectorized;

pub const START: usize = 0;
pub const STOP: usize = 1;
pub const DONOR: usize = 2;
pub const ACCEPTOR: usize = 3;
/// Is added to a signal's number on the reverse strand.
const REVERSE: usize = SIGNALS;
/// The order of the kinds of site on one edge. A stop comes first, since it closes its reading frame to the others.
const KINDS: [usize; 8] =
    [STOP, REVERSE + STOP, START, DONOR, ACCEPTOR, REVERSE + START, REVERSE + DONOR, REVERSE + ACCEPTOR];
/// The bases on either side of a stretch that its windows may read.
const MARGIN: usize = REACH + 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignalSite {
    /// Between two bases. For a stop on the reverse strand it is the right edge of the codon, since that is where
    /// the codon closes its reading frame.
    pub edge: u32,
    /// The signal, plus 4 on the reverse strand; or none at the end of a run of N.
    pub kind: Option<u8>,
    /// The two bases before the edge and the two after it.
    pub around: u8,
    pub score: i32,
    /// Its strand's content scores, summed from the start of the stretch to the edge of the exon.
    pub sums: [i32; 4],
}

/// The evidence in a stretch of DNA.
pub struct StretchEvidence {
    pub sites: Vec<SignalSite>,
    pub totals: [i32; 8],
}

/// The digit of each letter. An ambiguous base counts as the first that it could be, and N as `UNKNOWN`.
static DIGITS: LazyLock<[u8; 256]> = LazyLock::new(|| {
    std::array::from_fn(
        |letter| if letter as u8 == b'N' { UNKNOWN } else { readings(letter as u8).trailing_zeros() as u8 },
    )
});

/// Memory that one thread uses for stretch after stretch.
#[derive(Default)]
pub struct EvidenceScratch {
    /// From `MARGIN` before the first edge. Beyond the record all is unknown.
    letters: WindowLetters,
    /// At `i`, the content scores of the hexamers that end more than 3 bases before edge `i`.
    sums: Vec<[i32; 8]>,
    /// For each 64 edges and each of `KINDS`, a bit for each candidate.
    candidates: Vec<[u64; 8]>,
    /// Of the candidates of one kind, as positions in `letters`.
    exon_edges: Vec<u32>,
    /// For each edge, a bit for each of `KINDS` that scores well enough there.
    kept: Vec<u8>,
    /// Of the kept sites of each of `KINDS`.
    scores: [Vec<i32>; 8],
}

/// The number of a trimer or a shorter word.
#[inline(always)]
const fn word(letters: &[u8]) -> u8 {
    let mut number = 0;
    let mut at = 0;
    while at < letters.len() {
        number = number << 2 | (letters[at] >> 1 ^ letters[at] >> 2) & 3;
        at += 1;
    }
    number
}

/// For each of `KINDS`, which of 64 edges are candidates, given the trimers that end and that start at them.
#[inline(always)]
fn candidates<S: Simd>(simd: S, before: &[u8], after: &[u8]) -> [u64; 8] {
    let before = u8x64::from_slice(simd, &before[..64]);
    let after = u8x64::from_slice(simd, &after[..64]);
    let last_two = before & 15;
    let first_two = after >> 2;
    // A codon needs only its own bases to be known, and a splice site those on both sides.
    let both_known = ((before | after) & UNKNOWN).simd_eq(0);
    [
        (before.simd_eq(word(b"TAA")) | before.simd_eq(word(b"TAG")) | before.simd_eq(word(b"TGA"))).to_bitmask(),
        (before.simd_eq(word(b"TTA")) | before.simd_eq(word(b"CTA")) | before.simd_eq(word(b"TCA"))).to_bitmask(),
        after.simd_eq(word(b"ATG")).to_bitmask(),
        (both_known & (first_two.simd_eq(word(b"GT")) | first_two.simd_eq(word(b"GC")))).to_bitmask(),
        (both_known & last_two.simd_eq(word(b"AG"))).to_bitmask(),
        before.simd_eq(word(b"CAT")).to_bitmask(),
        (both_known & (last_two.simd_eq(word(b"AC")) | last_two.simd_eq(word(b"GC")))).to_bitmask(),
        (both_known & first_two.simd_eq(word(b"CT"))).to_bitmask(),
    ]
}

/// How far the edge of the exon lies before the site's.
fn exon_edge_offset(kind: usize) -> usize {
    if kind == REVERSE + STOP { 3 } else { 0 }
}

impl EvidenceScratch {
    /// The evidence on these `edges` of a record.
    pub fn stretch(&mut self, model: &GeneModel, bases: &[u8], edges: Range<usize>) -> StretchEvidence {
        let digits = &mut self.letters.digits;
        digits.clear();
        digits.resize(edges.len() + 2 * MARGIN, UNKNOWN);
        let first = edges.start.saturating_sub(MARGIN);
        let digit_of = &*DIGITS;
        for (digit, &letter) in digits[first + MARGIN - edges.start..].iter_mut().zip(&bases[first..]) {
            *digit = digit_of[letter as usize];
        }
        vectorized!(simd => {
            self.letters.number_words();
            self.sum_content(model, &edges);
            self.candidates.clear();
            for local in (0..edges.len()).step_by(64) {
                let trimers = &self.letters.trimers[MARGIN + local - 3..];
                let within = u64::MAX >> (local + 64).saturating_sub(edges.len());
                self.candidates.push(candidates(simd, trimers, &trimers[3..]).map(|bits| bits & within));
            }
        });
        self.score_candidates(model, edges.len());
        let mut sites = self.sites_in_order(edges.start);
        if self.letters.digits[MARGIN - 1..][..edges.len()].contains(&UNKNOWN) {
            let ends_run_of_n = |&edge: &usize| edge > 0 && bases[edge - 1] == b'N' && bases.get(edge) != Some(&b'N');
            let site = |edge| SignalSite { edge: edge as u32, kind: None, around: 0, score: 0, sums: [0; 4] };
            sites.extend(edges.clone().filter(ends_run_of_n).map(site));
            sites.sort_by_key(|site| (site.edge, site.kind.is_some()));
        }
        StretchEvidence {
            sites,
            totals: bytemuck::cast([0, 1].map(|strand| self.content_since_start(edges.len(), strand))),
        }
    }

    #[inline(always)]
    fn sum_content(&mut self, model: &GeneModel, edges: &Range<usize>) {
        let trimers = &self.letters.trimers[MARGIN - 8..][..edges.len() + 16];
        let content = &model.content[..3 * HEXAMERS];
        let mut sum = [0; 8];
        let mut table = edges.start % 3 * HEXAMERS;
        self.sums.resize(trimers.len() - 2, sum);
        for ((slot, &first), &second) in self.sums[1..].iter_mut().zip(trimers).zip(&trimers[3..]) {
            if first | second < UNKNOWN {
                let odds = &content[table + ((first as usize) << 6 | second as usize)];
                sum = std::array::from_fn(|lane| sum[lane] + odds[lane] as i32);
            }
            table = if table == 2 * HEXAMERS { 0 } else { table + HEXAMERS };
            *slot = sum;
        }
    }

    /// One strand's content scores, from the first edge to this one. It may be up to 3 before the first.
    #[inline(always)]
    fn content_since_start(&self, edge: usize, strand: usize) -> [i32; 4] {
        // A hexamer scores its last base, which on the reverse strand is its leftmost.
        let lanes = |edge: usize| self.sums[edge.wrapping_add(3 + 5 * strand)].as_chunks::<4>().0[strand];
        let (sums, start) = (lanes(edge), lanes(0));
        std::array::from_fn(|lane| sums[lane] - start[lane])
    }

    /// Fills `exon_edges` with the candidates of one of `KINDS`, each moved by `shift`.
    fn list_candidates(&mut self, rank: usize, shift: usize) {
        // A loop of the exact length would be mispredicted in every block, so it writes past the end instead.
        const AT_ONCE: usize = 12;
        let total: usize = vectorized!(_ => self.candidates.iter().map(|bits| bits[rank].count_ones() as usize).sum());
        self.exon_edges.resize(total + AT_ONCE, 0);
        vectorized!(_ => {
            let mut count = 0;
            for (block, bits) in self.candidates.iter().enumerate() {
                let mut bits = bits[rank];
                while bits != 0 {
                    let slots = &mut self.exon_edges[count..count + AT_ONCE];
                    count += AT_ONCE.min(bits.count_ones() as usize);
                    for slot in slots {
                        *slot = (64 * block + shift) as u32 + bits.trailing_zeros();
                        bits &= bits.wrapping_sub(1);
                    }
                }
            }
        });
        self.exon_edges.truncate(total);
    }

    fn score_candidates(&mut self, model: &GeneModel, edge_count: usize) {
        self.kept.clear();
        self.kept.resize(edge_count.next_multiple_of(8), 0);
        for (rank, kind) in KINDS.into_iter().enumerate() {
            let signal = &model.signals[kind];
            // Even a poor stop ends the exons in its reading frame.
            let floor = if kind % SIGNALS == STOP { i32::MIN } else { signal.floor };
            let to_exon_edge = MARGIN - exon_edge_offset(kind);
            self.list_candidates(rank, to_exon_edge);
            let scores = &mut self.scores[rank];
            signal.score_all(&self.letters, &self.exon_edges, scores);
            let mut count = 0;
            for (at, &edge) in self.exon_edges.iter().enumerate() {
                let is_kept = scores[at] >= floor;
                scores[count] = scores[at];
                self.kept[edge as usize - to_exon_edge] |= u8::from(is_kept) << rank;
                count += usize::from(is_kept);
            }
        }
    }

    fn sites_in_order(&self, first_edge: usize) -> Vec<SignalSite> {
        let words = self.kept.as_chunks::<8>().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
        let mut sites = Vec::with_capacity(self.kept.len() / 4);
        let mut taken = [0; 8];
        for (word, bits) in words.enumerate() {
            for bit in ones(bits) {
                let (local, rank) = (8 * word + bit / 8, bit % 8);
                let kind = KINDS[rank];
                let trimers = &self.letters.trimers[MARGIN + local - 3..];
                sites.push(SignalSite {
                    edge: (first_edge + local) as u32,
                    kind: Some(kind as u8),
                    around: trimers[0] << 4 | trimers[3] >> 2 & 15,
                    score: self.scores[rank][taken[rank]],
                    sums: self.content_since_start(local.wrapping_sub(exon_edge_offset(kind)), kind / SIGNALS),
                });
                taken[rank] += 1;
            }
        }
        sites
    }
}
