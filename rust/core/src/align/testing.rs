//! Small references and reads for the stages' tests.

use std::sync::Arc;

use super::aligner::Aligner;
use super::alignment::{Alignment, Candidate, Cigar};
use super::options::{Mode, Options};
use super::query::Query;
use crate::index::Index;
use crate::simulate::reference;

pub fn aligner(contigs: &[Vec<u8>], mode: Mode) -> Aligner {
    Aligner::new(Arc::new(Index::build(reference(contigs)).unwrap()), Options::preset(mode)).unwrap()
}

pub fn query(bases: &[u8]) -> Query {
    let mut query = Query::default();
    query.load(bases);
    query
}

/// A copy with a transition at each of the `positions`.
pub fn substituted(bases: &[u8], positions: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let mut copy = bases.to_vec();
    for position in positions {
        copy[position] = b"GTAC"[b"ACGT".iter().position(|&base| base == copy[position]).unwrap()];
    }
    copy
}

pub fn forward(contig: usize, start: i64) -> Candidate {
    Candidate { reverse: false, contig, start }
}

/// A whole read of `len` bases on the first contig, without gaps.
pub fn ungapped(start: i64, len: usize, score: i32) -> Alignment {
    let cigar = Cigar::ungapped(len);
    Alignment {
        start,
        end: start + len as i64,
        query: 0..len,
        cigar,
        score,
        clipped_score: score,
        ..Default::default()
    }
}

pub fn cigar_text(cigar: &Cigar) -> String {
    let mut text = Vec::new();
    cigar.0.iter().for_each(|step| step.write(&mut text));
    String::from_utf8(text).unwrap()
}
