//! Seeded random sequences for the tests.

use fastrand::Rng;

use crate::index::Reference;
use crate::io::{Given, Reader};
use crate::seq::{Alphabet, append_reverse_complement};

pub fn random_text(rng: &mut Rng, letters: &[u8], len: usize) -> Vec<u8> {
    (0..len).map(|_| letters[rng.usize(..letters.len())]).collect()
}

pub fn random_dna(rng: &mut Rng, len: usize) -> Vec<u8> {
    random_text(rng, b"ACGT", len)
}

/// A copy in which each base has the chance `rate` of a substitution, an insertion or a deletion.
pub fn mutate(rng: &mut Rng, bases: &[u8], rate: f64) -> Vec<u8> {
    let mut copy = Vec::new();
    for &base in bases {
        match (rng.f64() < rate).then(|| rng.u8(..10)) {
            None => copy.push(base),
            Some(0) => {}
            Some(1) => copy.extend([base, b"ACGT"[rng.usize(..4)]]),
            Some(_) => copy.push(b"ACGT"[rng.usize(..4)]),
        }
    }
    copy
}

/// A copy in which each base has the chance `rate` of becoming another.
pub fn substitute(rng: &mut Rng, bases: &[u8], rate: f64) -> Vec<u8> {
    let change = |code: u8| b"ACGT"[(code ^ if rng.f64() < rate { rng.u8(1..4) } else { 0 }) as usize];
    codes(bases).into_iter().map(change).collect()
}

pub fn reverse_complement(bases: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    append_reverse_complement(bases, &mut out);
    out
}

pub fn codes(bases: &[u8]) -> Vec<u8> {
    bases.iter().map(|base| b"ACGT".iter().position(|known| known == base).unwrap_or(4) as u8).collect()
}

pub fn reference(contigs: &[Vec<u8>]) -> Reference {
    let given = |(i, bases): (usize, &Vec<u8>)| Given { name: format!("c{i}"), letters: bases.clone() };
    let mut reader = Reader::from_memory("test", contigs.iter().enumerate().map(given).collect(), Alphabet::Dna);
    Reference::from_records(&mut reader).unwrap()
}
