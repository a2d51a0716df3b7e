//! Adds up each genome's LRDs and counts of reads, and the bases that they cover.

use std::io::Write;
use std::ops::Range;

use super::search::{Mapped, MappedPiece};
use crate::align::genomes::{GenomeHit, ceiling};
use crate::index::Reference;
use crate::io::cell;
use crate::seq::low_bits;

/// Breadth is counted in bins of this many bases.
const BIN: usize = 8;

/// Sums of the fragments' weights. They are whole numbers if every read was aligned.
#[derive(Clone, Copy, Debug, Default)]
pub struct GenomeTotals {
    /// How far the LRDs are below their ceilings.
    pub saving: f64,
    pub found: f64,
    /// The reads that fit no other genome better.
    pub best: f64,
    /// The reads that fit no other genome as well.
    pub only: f64,
}

pub struct Totals<'a> {
    reference: &'a Reference,
    pub genomes: Vec<GenomeTotals>,
    /// The reads that are found anywhere.
    pub found: f64,
    covered: Vec<u64>,
    /// Of the fragment at hand: its saving in each genome, and the genomes in which that is not 0.
    savings: Vec<u64>,
    found_in: Vec<usize>,
}

/// The genomes that fit a fragment best.
#[derive(Default)]
pub struct Assignment {
    genomes: Vec<usize>,
    lrd: u64,
    next_lrd: u64,
}

impl Assignment {
    pub const HEADER: &'static [u8] = b"read\tgenome\tlrd\tnext_lrd\n";

    pub fn write(&self, read: &[u8], reference: &Reference, out: &mut impl Write) -> std::io::Result<()> {
        let names: Vec<&str> = self.genomes.iter().map(|&genome| &reference.genomes[genome].name[..]).collect();
        let read = String::from_utf8_lossy(read);
        writeln!(out, "{}\t{}\t{}\t{}", cell(&read), cell(&names.join(",")), self.lrd, self.next_lrd)
    }
}

impl<'a> Totals<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        Self {
            reference,
            genomes: vec![GenomeTotals::default(); reference.genomes.len()],
            found: 0.0,
            covered: vec![0; reference.planes().0.len() / BIN + 1],
            savings: vec![0; reference.genomes.len()],
            found_in: Vec::new(),
        }
    }

    /// Adds one fragment, and replaces `assignment` with its own.
    pub fn add(&mut self, mapped: &Mapped, pieces: &[MappedPiece], weight: f64, assignment: &mut Assignment) {
        let mut most = 0;
        for piece in pieces {
            most += ceiling(piece.bases.len()) as u64;
            mapped.hits[piece.hits.clone()].iter().for_each(|hit| self.add_hit(hit, piece.bases.len(), weight));
        }
        let top = self.found_in.iter().map(|&genome| self.savings[genome]).max().unwrap_or(0);
        let mut runner_up = 0;
        assignment.genomes.clear();
        for genome in self.found_in.drain(..) {
            let saving = std::mem::take(&mut self.savings[genome]);
            self.genomes[genome].found += weight;
            if saving == top { assignment.genomes.push(genome) } else { runner_up = runner_up.max(saving) }
        }
        assignment.genomes.sort_unstable();
        assignment.lrd = most - top;
        assignment.next_lrd = most - runner_up;
        assignment.genomes.iter().for_each(|&genome| self.genomes[genome].best += weight);
        if let [only] = assignment.genomes[..] {
            self.genomes[only].only += weight;
        }
        if top > 0 {
            self.found += weight;
        }
    }

    fn add_hit(&mut self, hit: &GenomeHit, len: usize, weight: f64) {
        let genome = hit.genome as usize;
        let saving = (ceiling(len) - hit.lrd) as u64;
        self.genomes[genome].saving += weight * saving as f64;
        if !hit.found || saving == 0 {
            return;
        }
        if self.savings[genome] == 0 {
            self.found_in.push(genome);
        }
        self.savings[genome] += saving;
        let contig = &self.reference.contigs[hit.place.contig];
        let nearest_bin = |offset: usize| {
            let position = (hit.place.start + offset as i64).clamp(0, contig.len as i64) as usize;
            (contig.offset + position + BIN / 2) / BIN
        };
        words_of(nearest_bin(0)..nearest_bin(len)).for_each(|(word, bits)| self.covered[word] |= bits);
    }

    /// The share of a genome that reads are found on.
    pub fn breadth(&self, genome: usize) -> f64 {
        let positions = self.reference.positions_of(genome);
        let words = words_of(positions.start / BIN..positions.end.div_ceil(BIN));
        let bins: u64 = words.map(|(word, bits)| (self.covered[word] & bits).count_ones() as u64).sum();
        ((bins * BIN as u64) as f64 / self.reference.genomes[genome].len as f64).min(1.0)
    }
}

/// The words of a bit set that hold a range, each with those of its bits.
fn words_of(bits: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (bits.start / 64..bits.end.div_ceil(64))
        .map(move |word| (word, low_bits(bits.end - 64 * word) & !low_bits(bits.start.saturating_sub(64 * word))))
}
