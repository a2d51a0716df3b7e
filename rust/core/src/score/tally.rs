//! Adds up the fits of a read set, in bounded memory.

use std::io::Write;

use rustc_hash::FxHashMap;

use crate::align::genomes::{GenomeHit, ceiling, is_close};
use crate::index::Reference;
use crate::io::cell;

/// The leaders are compared on the first pieces that were found, up to this many fits (200 MB)...
const MOST_KEPT: usize = 1 << 24;
/// ...and identity is measured on this many pieces.
const MOST_SAMPLED: usize = 2000;
/// Distinct sets of tied genomes that are counted. Later new ones are left out.
const MOST_TIES: usize = 1 << 18;
/// Breadth is counted in bins of this many bases.
const BIN: usize = 8;

/// What a thread found in a batch of reads, before it is tallied.
#[derive(Default)]
pub struct Fitted {
    pub fits: Vec<GenomeHit>,
    pub pieces: Vec<Piece>,
    /// The names of the reads or pairs, and the bases of the pieces that have fits.
    pub text: Vec<u8>,
    /// For each read or pair, its name in `text` and the end of its pieces.
    pub fragments: Vec<(std::ops::Range<usize>, usize)>,
}

pub struct Piece {
    pub len: usize,
    pub fits: std::ops::Range<usize>,
    /// Where its bases start in `text`.
    pub bases: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// How far the LRDs are below their ceilings, summed.
    pub saving: u64,
    /// Reads that are found here, those that fit no other genome better, and those that fit none as well.
    pub found: u64,
    pub best: u64,
    pub only: u64,
    pub close_pieces: u64,
}

#[derive(Clone, Copy)]
pub struct Kept {
    pub genome: u32,
    /// In the planes, divided by 16.
    pub locus: u32,
    pub lrd: u16,
    /// It lies whole on the genome, and only once, so that it can be compared with a fit elsewhere.
    pub telling: bool,
}

/// The found fits of one piece.
pub struct Evidence<'a> {
    pub fragment: u32,
    pub ceiling: u32,
    pub fits: &'a [Kept],
}

impl Evidence<'_> {
    pub fn of(&self, genome: usize) -> Option<Kept> {
        self.fits.iter().find(|fit| fit.genome as usize == genome).copied()
    }
}

pub struct Tally<'a> {
    reference: &'a Reference,
    pub fragments: u64,
    pub found_fragments: u64,
    pub pieces: u64,
    pub bases: u64,
    pub ceiling: u64,
    pub totals: Vec<Totals>,
    /// How many reads fit exactly this set of genomes best.
    pub ties: FxHashMap<Vec<u32>, u64>,
    pub sample: Vec<(Vec<u8>, Vec<GenomeHit>)>,
    covered: Vec<u64>,
    kept: Vec<Kept>,
    /// The fragment, the ceiling and the end in `kept` of each piece.
    kept_pieces: Vec<[u32; 3]>,
    savings: Vec<u64>,
}

impl<'a> Tally<'a> {
    pub fn new(reference: &'a Reference) -> Self {
        let genomes = reference.genomes.len();
        Self {
            reference,
            fragments: 0,
            found_fragments: 0,
            pieces: 0,
            bases: 0,
            ceiling: 0,
            totals: vec![Totals::default(); genomes],
            ties: FxHashMap::default(),
            sample: Vec::new(),
            covered: vec![0; reference.planes().0.len() / BIN + 1],
            kept: Vec::new(),
            kept_pieces: Vec::new(),
            savings: vec![0; genomes],
        }
    }

    /// Also appends a line for each read or pair to `assignments`, if given.
    pub fn add(&mut self, fitted: &Fitted, mut assignments: Option<&mut Vec<u8>>) -> std::io::Result<()> {
        let (mut first, mut genomes, mut best) = (0, Vec::new(), Vec::new());
        for (name, end) in &fitted.fragments {
            let before = self.ceiling;
            fitted.pieces[first..*end].iter().for_each(|piece| self.add_piece(piece, fitted, &mut genomes));
            let top = genomes.iter().map(|&genome| self.savings[genome as usize]).max().unwrap_or(0);
            let mut runner_up = 0;
            best.clear();
            for genome in genomes.drain(..) {
                let saving = std::mem::take(&mut self.savings[genome as usize]);
                self.totals[genome as usize].found += 1;
                if saving == top { best.push(genome) } else { runner_up = runner_up.max(saving) }
            }
            best.sort_unstable();
            self.count_best(&best);
            if let Some(out) = &mut assignments {
                let names: Vec<&str> =
                    best.iter().map(|&genome| &self.reference.genomes[genome as usize].name[..]).collect();
                let (read, most) = (String::from_utf8_lossy(&fitted.text[name.clone()]), self.ceiling - before);
                writeln!(out, "{}\t{}\t{}\t{}", cell(&read), cell(&names.join(",")), most - top, most - runner_up)?;
            }
            (first, self.fragments) = (*end, self.fragments + 1);
        }
        Ok(())
    }

    fn count_best(&mut self, best: &[u32]) {
        for &genome in best {
            self.totals[genome as usize].best += 1;
            self.totals[genome as usize].only += (best.len() == 1) as u64;
        }
        self.found_fragments += !best.is_empty() as u64;
        if let Some(count) = self.ties.get_mut(best) {
            *count += 1;
        } else if !best.is_empty() && self.ties.len() < MOST_TIES {
            self.ties.insert(best.to_vec(), 1);
        }
    }

    fn add_piece(&mut self, piece: &Piece, fitted: &Fitted, genomes: &mut Vec<u32>) {
        let (fits, ceiling, kept_before) = (&fitted.fits[piece.fits.clone()], ceiling(piece.len), self.kept.len());
        self.pieces += 1;
        self.ceiling += ceiling as u64;
        for &GenomeHit { genome, lrd, place, found, whole, repeated } in fits {
            let (totals, saving) = (&mut self.totals[genome as usize], (ceiling - lrd) as u64);
            totals.saving += saving;
            if !found || saving == 0 {
                continue;
            }
            totals.close_pieces += is_close(lrd, piece.len) as u64;
            if self.savings[genome as usize] == 0 {
                genomes.push(genome);
            }
            self.savings[genome as usize] += saving;
            let contig = &self.reference.contigs[place.contig];
            let [start, end] =
                [0, piece.len as i64].map(|at| contig.offset + (place.start + at).clamp(0, contig.len as i64) as usize);
            self.cover((start + BIN / 2) / BIN, (end + BIN / 2) / BIN);
            if kept_before < MOST_KEPT {
                self.kept.push(Kept {
                    genome,
                    locus: (start / 16) as u32,
                    lrd: lrd.min(u16::MAX as u32) as u16,
                    telling: whole && !repeated,
                });
            }
        }
        if self.kept.len() > kept_before {
            self.kept_pieces.push([self.fragments as u32, ceiling.min(u16::MAX as u32), self.kept.len() as u32]);
            if self.sample.len() < MOST_SAMPLED {
                self.sample.push((fitted.text[piece.bases..][..piece.len].to_vec(), fits.to_vec()));
            }
        }
    }

    fn cover(&mut self, start: usize, end: usize) {
        for word in start / 64..end.div_ceil(64) {
            self.covered[word] |= bits_within(word, start, end);
        }
    }

    /// The share of a genome that reads are found on.
    pub fn breadth(&self, genome: usize) -> f64 {
        let positions = self.reference.positions_of(genome);
        let (start, end) = (positions.start / BIN, positions.end.div_ceil(BIN));
        let bins: u64 = (start / 64..end.div_ceil(64))
            .map(|word| (self.covered[word] & bits_within(word, start, end)).count_ones() as u64)
            .sum();
        ((bins * BIN as u64) as f64 / self.reference.genomes[genome].len as f64).min(1.0)
    }

    pub fn evidence(&self) -> impl Iterator<Item = Evidence<'_>> {
        self.kept_pieces.iter().scan(0, |start, &[fragment, ceiling, end]| {
            Some(Evidence { fragment, ceiling, fits: &self.kept[std::mem::replace(start, end as usize)..end as usize] })
        })
    }
}

/// The bits of a word of a bit set that lie from `start` to `end`.
fn bits_within(word: usize, start: usize, end: usize) -> u64 {
    crate::seq::low_bits(end - 64 * word) & !crate::seq::low_bits(start.saturating_sub(64 * word))
}
