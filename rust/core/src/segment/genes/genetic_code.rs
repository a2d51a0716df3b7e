//! NCBI's genetic codes, and translation.

use std::sync::OnceLock;

use fearless_simd::{prelude::*, u8x64};

use crate::simd::vectorized;
use crate::{Error, Result};

/// By the number of the codon, whose digits are A, C, G and T.
const STANDARD: [u8; 64] = *b"KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF";

/// Each code's number; the codons that it reads otherwise, each with its letter; its start codons; and the
/// codons that have a letter but may also be stops.
const CODES: [(u8, &str, &str, &str); 27] = [
    (1, "", "TTG CTG ATG", ""),
    (2, "AGA* AGG* ATAM TGAW", "ATT ATC ATA ATG GTG", ""),
    (3, "ATAM CTAT CTCT CTGT CTTT TGAW", "ATA ATG GTG", ""),
    (4, "TGAW", "TTA TTG CTG ATT ATC ATA ATG GTG", ""),
    (5, "AGAS AGGS ATAM TGAW", "TTG ATT ATC ATA ATG GTG", ""),
    (6, "TAAQ TAGQ", "ATG", ""),
    (9, "AAAN AGAS AGGS TGAW", "ATG GTG", ""),
    (10, "TGAC", "ATG", ""),
    (11, "", "TTG CTG ATT ATC ATA ATG GTG", ""),
    (12, "CTGS", "CTG ATG", ""),
    (13, "AGAG AGGG ATAM TGAW", "TTG ATA ATG GTG", ""),
    (14, "AAAN AGAS AGGS TAAY TGAW", "ATG", ""),
    (15, "TAGQ", "ATG", ""),
    (16, "TAGL", "ATG", ""),
    (21, "AAAN AGAS AGGS ATAM TGAW", "ATG GTG", ""),
    (22, "TAGL TCA*", "ATG", ""),
    (23, "TTA*", "ATT ATG GTG", ""),
    (24, "AGAS AGGK TGAW", "TTG CTG ATG GTG", ""),
    (25, "TGAG", "TTG ATG GTG", ""),
    (26, "CTGA", "CTG ATG", ""),
    (27, "TAAQ TAGQ TGAW", "ATG", "TGA"),
    (28, "TAAQ TAGQ TGAW", "ATG", "TAA TAG TGA"),
    (29, "TAAY TAGY", "ATG", ""),
    (30, "TAAE TAGE", "ATG", ""),
    (31, "TAAE TAGE TGAW", "ATG", "TAA TAG"),
    (32, "TAGW", "TTG CTG ATT ATC ATA ATG GTG", ""),
    (33, "AGAS AGGK TAAY TGAW", "TTG CTG ATG GTG", ""),
];

#[derive(Debug)]
pub struct GeneticCode {
    pub number: u8,
    pub letters: [u8; 64],
    /// A bit for each codon.
    pub starts: u64,
    pub stops: u64,
}

/// The bases that an IUPAC letter stands for, as the bits of their digits.
pub(super) fn readings(letter: u8) -> u8 {
    b"-ACMGRSVTWYHKDBN".iter().position(|&known| known == letter).unwrap_or(15) as u8
}

/// The codons that three IUPAC letters stand for, as bits.
pub(super) fn codons_of(letters: &[u8]) -> u64 {
    if let Some(codon) = kmer_number(letters) {
        return 1 << codon;
    }
    let spread = |codons: u64, (&letter, step): (&u8, usize)| {
        crate::seq::ones(readings(letter) as u64).fold(0, |all, digit| all | codons << (digit * step))
    };
    letters.iter().rev().zip([1, 4, 16]).fold(1, spread)
}

/// The number of a codon or other k-mer, if it has only A, C, G and T.
#[inline]
pub(super) fn kmer_number(letters: &[u8]) -> Option<usize> {
    letters.iter().try_fold(0, |kmer, &letter| Some(4 * kmer + crate::seq::code_of(letter)? as usize))
}

/// The number of a k-mer's reverse complement.
#[inline]
pub(super) fn reverse_complement(kmer: usize, k: usize) -> usize {
    (0..k).fold(0, |reversed, base| 4 * reversed + 3 - (kmer >> (2 * base) & 3))
}

pub(super) fn codon_text(codon: usize) -> [u8; 3] {
    [4, 2, 0].map(|shift| b"ACGT"[codon >> shift & 3])
}

/// The numbers of 64 codons, given their first, second and third letters, and a bit for each that is not plain.
#[inline(always)]
pub(super) fn codon_numbers<S: Simd>(simd: S, letters: [&[u8]; 3]) -> (u8x64<S>, u64) {
    let (mut numbers, mut plain) = (u8x64::splat(simd, 0), u64::MAX);
    for letters in letters {
        let letters = u8x64::from_slice(simd, &letters[..64]);
        plain &= (letters.simd_eq(b'A') | letters.simd_eq(b'C') | letters.simd_eq(b'G') | letters.simd_eq(b'T'))
            .to_bitmask();
        numbers = numbers << 2 | (letters >> 1 ^ letters >> 2) & 3;
    }
    (numbers, !plain)
}

impl GeneticCode {
    /// ```
    /// let mut protein = Vec::new();
    /// rankseq_core::segment::genes::GeneticCode::numbered(1).unwrap().translate(b"ATGGCNNNNTARA", &mut protein);
    /// assert_eq!(protein, b"MAX*");
    /// ```
    pub fn numbered(number: u32) -> Result<&'static Self> {
        static ALL: OnceLock<[GeneticCode; 27]> = OnceLock::new();
        let found = ALL.get_or_init(|| CODES.map(Self::new)).iter().find(|code| code.number as u32 == number);
        found
            .ok_or_else(|| Error::Usage(format!("NCBI's genetic codes are 1 to 6, 9 to 16 and 21 to 33, not {number}")))
    }

    fn new((number, changes, starts, hidden_stops): (u8, &str, &str, &str)) -> Self {
        let set = |codons: &str| codons.split_whitespace().fold(0, |set, codon| set | codons_of(codon.as_bytes()));
        let mut letters = STANDARD;
        for change in changes.split_whitespace().map(str::as_bytes) {
            letters[codons_of(&change[..3]).ilog2() as usize] = change[3];
        }
        let stops = (0..64).fold(set(hidden_stops), |stops, codon| stops | ((letters[codon] == b'*') as u64) << codon);
        Self { number, letters, starts: set(starts), stops }
    }

    pub fn is_start(&self, codon: &[u8]) -> bool {
        codons_of(codon) & !self.starts == 0
    }

    /// Whether a CDS that opens with this codon is taken to be whole, if nothing says. The standard code allows CTG
    /// and TTG too, but a nuclear CDS that opens so is nearly always partial.
    pub fn is_usual_start(&self, codon: &[u8]) -> bool {
        codon == b"ATG" || self.number != 1 && self.is_start(codon)
    }

    /// Whether a whole CDS may open with this codon. Files of bacterial genes often name no code, so the standard
    /// code stands for the bacterial one too, which differs only in its starts.
    pub fn may_be_start(&self, codon: &[u8]) -> bool {
        self.is_start(codon) || self.number == 1 && Self::numbered(11).is_ok_and(|code| code.is_start(codon))
    }

    pub fn is_stop(&self, codon: &[u8]) -> bool {
        codons_of(codon) & !self.stops == 0
    }

    /// The letter that all readings of a codon have. Else B, Z or J where IUPAC has one for them, or X.
    pub fn letter(&self, codon: &[u8]) -> u8 {
        if codon == b"NNN" {
            return b'X';
        }
        let letters = crate::seq::ones(codons_of(codon)).map(|codon| self.letters[codon]);
        let join = |a: u8, b: u8| match (a.min(b), a.max(b)) {
            _ if a == b => a,
            (b'D', b'N') | (b'B', b'D' | b'N') => b'B',
            (b'E', b'Q') | (b'E' | b'Q', b'Z') => b'Z',
            (b'I', b'L' | b'J') | (b'J', b'L') => b'J',
            _ => b'X',
        };
        letters.reduce(join).unwrap_or(b'X')
    }

    /// Appends the letter of each whole codon.
    pub fn translate(&self, bases: &[u8], protein: &mut Vec<u8>) {
        let (blocks, rest) = bases.as_chunks::<3>().0.as_chunks::<64>();
        protein.reserve(bases.len() / 3);
        vectorized!(simd => {
            for codons in blocks {
                let mut letters = [[0; 64]; 3];
                for (at, codon) in codons.iter().enumerate() {
                    (letters[0][at], letters[1][at], letters[2][at]) = (codon[0], codon[1], codon[2]);
                }
                let (numbers, ambiguous) = codon_numbers(simd, [&letters[0], &letters[1], &letters[2]]);
                let mut translated = u8x64::simd_from(simd, self.letters).swizzle_dyn(numbers).to_array();
                crate::seq::ones(ambiguous).for_each(|at| translated[at] = self.letter(&codons[at]));
                protein.extend_from_slice(&translated);
            }
        });
        protein.extend(
            rest.iter().map(|codon| kmer_number(codon).map_or_else(|| self.letter(codon), |at| self.letters[at])),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_translate_as_single_codons_do() {
        crate::simd::at_every_level(|| {
            let mut rng = fastrand::Rng::with_seed(3);
            let bases: Vec<u8> = (0..3001).map(|_| *rng.choice(b"ACGTACGTACGTACGTNRYWSKMBDHV").unwrap()).collect();
            let (code, mut protein) = (GeneticCode::numbered(2).unwrap(), Vec::new());
            code.translate(&bases, &mut protein);
            assert_eq!(protein, bases.chunks_exact(3).map(|codon| code.letter(codon)).collect::<Vec<_>>());
        });
    }
}
