//! What counts as a letter, and how letters are normalised.

use fearless_simd::{prelude::*, u8x32};

use crate::simd::vectorized;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    /// IUPAC nucleotides in upper case. U becomes T, X becomes N, and gaps are dropped.
    Dna,
    /// The same, but gaps stay, as `-`.
    AlignedDna,
    /// Letters in upper case and `*`. Gaps are dropped.
    Protein,
    /// Anything printable, with ASCII letters in upper case. Gaps are dropped.
    Text,
}

const REFUSED: u8 = 0;
const BLANK: u8 = 1;
const DROPPED_GAP: u8 = 2;

const fn letter_table(letters: &[u8], synonyms: &[(u8, u8)]) -> [u8; 256] {
    let mut table = [REFUSED; 256];
    let mut i = 0;
    while i < letters.len() + synonyms.len() {
        let (from, to) = if i < letters.len() { (letters[i], letters[i]) } else { synonyms[i - letters.len()] };
        table[from as usize] = to;
        table[from.to_ascii_lowercase() as usize] = to;
        i += 1;
    }
    table[b' ' as usize] = BLANK;
    table[b'\t' as usize] = BLANK;
    table
}

const IUPAC: &[u8] = b"ACGTRYSWKMBDHVN";

const fn dna_table(gap: u8) -> [u8; 256] {
    letter_table(IUPAC, &[(b'U', b'T'), (b'X', b'N'), (b'?', b'N'), (b'-', gap), (b'.', gap), (b'~', gap)])
}

static DNA: [u8; 256] = dna_table(DROPPED_GAP);
static ALIGNED_DNA: [u8; 256] = dna_table(b'-');
static PROTEIN: [u8; 256] = letter_table(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ*", &[(b'-', DROPPED_GAP), (b'.', DROPPED_GAP)]);

static TEXT: [u8; 256] = {
    let mut table = PROTEIN;
    let mut byte = b'!' as usize;
    while byte < 256 {
        if table[byte] == REFUSED {
            table[byte] = byte as u8;
        }
        byte += 1;
    }
    table
};

impl Alphabet {
    /// Whether letters in upper case are plain bases, nine times in ten or more.
    pub fn is_mostly_dna(letters: &[u8]) -> bool {
        10 * letters.iter().filter(|letter| b"ACGTUN".contains(letter)).count() >= 9 * letters.len()
    }

    /// Appends `text`, normalised, and returns how many gaps it dropped, or why it is refused.
    ///
    /// ```
    /// let mut bases = Vec::new();
    /// assert_eq!(rankseq_core::seq::Alphabet::Dna.append(b"ac-gu n", &mut bases), Ok(1));
    /// assert_eq!(bases, b"ACGTN");
    /// ```
    pub fn append(self, text: &[u8], letters: &mut Vec<u8>) -> Result<usize, String> {
        if append_plain_bases(text, letters) {
            return Ok(0);
        }
        let table = match self {
            Self::Dna => &DNA,
            Self::AlignedDna => &ALIGNED_DNA,
            Self::Protein => &PROTEIN,
            Self::Text => &TEXT,
        };
        let mut gaps = 0;
        for (column, &byte) in text.iter().enumerate() {
            match table[byte as usize] {
                REFUSED => return Err(self.refusal(&text[column..])),
                BLANK => {}
                DROPPED_GAP => gaps += 1,
                letter => letters.push(letter),
            }
        }
        Ok(gaps)
    }

    fn refusal(self, rest: &[u8]) -> String {
        let found = String::from_utf8_lossy(&rest[..rest.len().min(4)]).chars().next().unwrap_or_default();
        match self {
            Self::Protein => format!("{found:?} is not an amino acid"),
            Self::Text => format!("{found:?} is a control character"),
            _ if found.is_ascii_alphabetic() => format!("{found:?} is not a DNA base. Is this protein?"),
            _ => format!("{found:?} is not a DNA base"),
        }
    }
}

/// The common case, a whole vector at a time: nothing but A, C, G, T and N, in either case.
fn append_plain_bases(text: &[u8], letters: &mut Vec<u8>) -> bool {
    let Some(last) = text.len().checked_sub(32) else { return false };
    let before = letters.len();
    letters.extend_from_slice(text);
    let appended = &mut letters[before..];
    let plain = vectorized!(simd => {
        let mut plain = true;
        for chunk in 0..text.len().div_ceil(32) {
            let start = (32 * chunk).min(last);
            let upper = u8x32::from_slice(simd, &text[start..start + 32]) & !0x20;
            let is_base = upper.simd_eq(b'A') | upper.simd_eq(b'C') | upper.simd_eq(b'G') | upper.simd_eq(b'T');
            plain &= (is_base | upper.simd_eq(b'N')).all_true();
            upper.store_slice(&mut appended[start..start + 32]);
        }
        plain
    });
    if !plain {
        letters.truncate(before);
    }
    plain
}

/// Appends the reverse complement of normalised DNA.
pub fn append_reverse_complement(bases: &[u8], out: &mut Vec<u8>) {
    // Indexed by the low five bits of a letter.
    const COMPLEMENT: [u8; 32] = *b"NTVGHNNCDNNMNKNNNNYSANBWNRNNNNNN";
    let Some(last) = bases.len().checked_sub(32) else {
        return out.extend(bases.iter().rev().map(|&base| COMPLEMENT[base as usize & 31]));
    };
    let before = out.len();
    out.extend_from_slice(bases);
    let appended = &mut out[before..];
    vectorized!(simd => {
        for chunk in 0..bases.len().div_ceil(32) {
            let start = (32 * chunk).min(last);
            let letters = u8x32::from_slice(simd, &bases[start..start + 32]).reverse() & 31;
            u8x32::simd_from(simd, COMPLEMENT).swizzle_dyn(letters).store_slice(&mut appended[last - start..][..32]);
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    #[test]
    fn long_lines_are_normalised_like_single_letters() {
        at_every_level(|| {
            for byte in 0..=255 {
                let mut text = b"acgtN".repeat(9);
                text[byte as usize % 45] = byte;
                let (mut whole, mut singly) = (Vec::new(), Vec::new());
                let gaps: Result<usize, _> = text.chunks(1).map(|c| Alphabet::Dna.append(c, &mut singly)).sum();
                assert_eq!(Alphabet::Dna.append(&text, &mut whole), gaps);
                assert_eq!(whole, singly);
            }
        });
    }

    #[test]
    fn reverse_complement_knows_ambiguity_codes() {
        at_every_level(|| {
            for copies in 0..7 {
                let mut out = Vec::new();
                append_reverse_complement(&IUPAC.repeat(copies), &mut out);
                assert_eq!(out, b"NBDHVKMWSRYACGT".repeat(copies));
            }
        });
    }
}
