//! Sets of strings: their duplicates, and their other strand if they are DNA or RNA.

use rustc_hash::FxHashMap;

use crate::seq::{Ragged, append_reverse_complement};

/// A row of code points for each string.
pub type Strings = Ragged<u32>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strands {
    Given,
    /// The least distance between either strand of one string and either strand of the other.
    Both,
}

/// Whether nine letters in ten, gaps aside, are A, C, G, T, U or N, in either case.
pub fn are_nucleotides(strings: &Strings) -> bool {
    let count = |letters: &[u8], case_bit: u32| {
        let is_one = |code: &&u32| letters.iter().any(|&letter| **code | case_bit == letter as u32);
        strings.items.iter().filter(is_one).count()
    };
    let bases = count(b"acgtun", 0x20);
    bases > 0 && 10 * bases >= 9 * (strings.items.len() - count(b"-", 0))
}

/// Each set, followed by the reverse complements of its strings. Case is kept, and so is whatever is no base.
pub fn with_reverse_complements(sets: [&Strings; 2]) -> [Strings; 2] {
    let complements = complement_table(sets[1]);
    let complement = |&code: &u32| complements.get(code as usize).copied().unwrap_or(code);
    sets.map(|strings| {
        let mut both = strings.clone();
        strings.iter().for_each(|string| both.push(string.iter().rev().map(complement)));
        both
    })
}

/// For ASCII. A pairs with U if the collection has more of that than of T.
fn complement_table(collection: &Strings) -> [u32; 128] {
    let count = |letter: u8| collection.items.iter().filter(|&&code| code | 0x20 == letter as u32).count();
    let partner_of_a = if count(b'u') > count(b't') { b'U' } else { b'T' };
    let mut pairs = vec![(b'A', partner_of_a), (partner_of_a, b'A')];
    let (others, mut reversed) = (b"CGRYKMBDHV", Vec::new());
    append_reverse_complement(others, &mut reversed);
    pairs.extend(others.iter().copied().zip(reversed.into_iter().rev()));
    let mut table = std::array::from_fn(|code| code as u32);
    for (base, partner) in pairs {
        table[base as usize] = partner as u32;
        table[base.to_ascii_lowercase() as usize] = partner.to_ascii_lowercase() as u32;
    }
    table
}

/// The distinct strings in the order of their first copies, and for each string which of them it is.
pub fn distinct(strings: &Strings) -> (Strings, Vec<usize>) {
    let mut unique = Strings::default();
    let mut numbers = FxHashMap::default();
    let inverse = strings.iter().map(|string| {
        *numbers.entry(string).or_insert_with(|| {
            unique.push(string.iter().copied());
            unique.len() - 1
        })
    });
    let inverse = inverse.collect();
    (unique, inverse)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(texts: &[&str]) -> Strings {
        texts.iter().map(|text| text.chars().map(u32::from)).collect()
    }

    #[test]
    fn reverse_complements_keep_case_gaps_and_the_u_of_rna() {
        for (given, expected) in [("AAcgRN-é", "é-NYcgTT"), ("AAUGu", "aCAUU")] {
            let [_, both] = with_reverse_complements([&Strings::default(), &strings(&[given, "N"])]);
            assert_eq!(both.get(2), strings(&[expected]).get(0));
        }
    }

    #[test]
    fn words_and_proteins_are_not_nucleotides() {
        assert!(are_nucleotides(&strings(&["acgu--------", "ACGTNNACGR"])));
        assert!(!are_nucleotides(&strings(&["cat", "tag", "oat", "goat"])));
        assert!(!are_nucleotides(&strings(&["MGACTAGGKTAGC"])));
        assert!(!are_nucleotides(&strings(&[""])));
    }
}
