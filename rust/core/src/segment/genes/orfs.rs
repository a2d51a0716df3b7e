//! Open reading frames: in each frame of each strand, `START (not STOP)* STOP`.
//!
//! Stops are found 64 positions at a time. Only the few stretches between them that are long enough are then
//! read codon by codon. An N ends a stretch as the end of the record does.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};
use rayon::prelude::*;

use super::genetic_code::{codon_numbers, codons_of, reverse_complement};
use super::{ContigGenes, GeneSource, GeneticCode, Strand, Transcript};
use crate::io::Record;
use crate::parallel::{advance, checkpoint};
use crate::seq::ones;
use crate::simd::vectorized;
use crate::{Error, Result};

pub struct OrfFinder {
    pub code: &'static GeneticCode,
    /// A bit for each codon.
    pub starts: u64,
    /// In bases, with the stop.
    pub min_len: usize,
    /// From every start, and not only the first.
    pub nested: bool,
    /// Also those that an N or the end of the record leaves without a start or a stop.
    pub partial: bool,
    pub circular: bool,
}

const STRANDS: [Strand; 2] = [Strand::Forward, Strand::Reverse];
const EVERY_THIRD_BIT: u64 = 0x9249_2492_4924_9249;
/// Nested ORFs repeat their bases, so a long repeat of ATG could fill any memory.
const MOST_NESTED: usize = 1 << 30;

/// The codon at `at`, as this strand reads it.
#[inline]
fn codon(bases: &[u8], at: usize, strand: Strand) -> u64 {
    let forward = codons_of(&bases[at..at + 3]);
    if strand == Strand::Forward {
        forward
    } else {
        ones(forward).fold(0, |set, codon| set | 1 << reverse_complement(codon, 3))
    }
}

impl OrfFinder {
    /// The set of these codons, which may have IUPAC letters.
    pub fn start_set(codons: &[String]) -> Result<u64> {
        codons.iter().try_fold(0, |set, codon| {
            let mut bases = Vec::new();
            match crate::seq::Alphabet::Dna.append(codon.as_bytes(), &mut bases) {
                Ok(0) if bases.len() == 3 => Ok(set | codons_of(&bases)),
                _ => Err(Error::Usage(format!("{codon:?} is not a codon"))),
            }
        })
    }

    fn is_stop(&self, bases: &[u8], at: usize, strand: Strand) -> bool {
        !bases[at..at + 3].contains(&b'N') && codon(bases, at, strand) & !self.code.stops == 0
    }

    /// The runs of codons without a stop or an N that could hold a long enough ORF.
    fn stretches(&self, bases: &[u8]) -> Result<Vec<(Strand, Range<usize>)>> {
        let mut stop_bits = [0u8; 64];
        for stop in ones(self.code.stops) {
            stop_bits[stop] |= 1;
            stop_bits[reverse_complement(stop, 3)] |= 2;
        }
        let shortest = self.min_len.saturating_sub(3).max(3);
        let mut found = Vec::new();
        // For each strand and reading frame, where the present stretch began.
        let mut open_from = [[0, 1, 2]; 2];
        vectorized!(simd => {
            // The padding at the end closes every stretch.
            for block in (0..bases.len() + 3).step_by(64) {
                if block % (1 << 22) == 0 {
                    checkpoint()?;
                }
                let mut padded = [b'N'; 66];
                let letters = bases.get(block..block + 66).unwrap_or_else(|| {
                    let rest = bases.get(block..).unwrap_or_default();
                    padded[..rest.len()].copy_from_slice(rest);
                    &padded
                });
                let (numbers, ambiguous) = codon_numbers(simd, [letters, &letters[1..], &letters[2..]]);
                let bits = u8x64::simd_from(simd, stop_bits).swizzle_dyn(numbers);
                for (side, strand) in STRANDS.into_iter().enumerate() {
                    let mut ends = (bits & 1 << side).simd_ne(0).to_bitmask() & !ambiguous;
                    for at in ones(ambiguous) {
                        ends |= ((letters[at..at + 3].contains(&b'N') || self.is_stop(letters, at, strand)) as u64) << at;
                    }
                    for offset in 0..3 {
                        let mut ends = ends & EVERY_THIRD_BIT << offset;
                        let from = &mut open_from[side][(block + offset) % 3];
                        // Within a block, only the stretch before the first end can be long.
                        loop {
                            let end = block + ends.trailing_zeros() as usize;
                            if (end >= *from + shortest) & (ends != 0) {
                                found.push((strand, *from..end));
                            }
                            if shortest >= 64 || ends & ends.wrapping_sub(1) == 0 {
                                *from = std::hint::select_unpredictable(ends == 0, *from, block + 66 - ends.leading_zeros() as usize);
                                break;
                            }
                            *from = end + 3;
                            ends &= ends - 1;
                        }
                    }
                }
            }
            Ok(found)
        })
    }

    /// The ORFs in a stretch, each with whether it has a start.
    fn orfs(&self, bases: &[u8], strand: Strand, Range { start, end }: Range<usize>) -> Vec<(Range<usize>, bool)> {
        let mut stops = [
            start >= 3 && self.is_stop(bases, start - 3, strand),
            end + 3 <= bases.len() && self.is_stop(bases, end, strand),
        ];
        if strand == Strand::Reverse {
            stops.reverse();
        }
        let [after_stop, has_stop] = stops;
        let mut orfs = Vec::new();
        let stop_len = 3 * has_stop as usize;
        for skipped in (0..end - start).step_by(3).take_while(|_| has_stop || self.partial) {
            let (first, span) = match strand {
                Strand::Forward => (start + skipped, start + skipped..end + stop_len),
                Strand::Reverse => (end - skipped - 3, start - stop_len..end - skipped),
            };
            if span.len() < self.min_len {
                break;
            }
            let has_start = codon(bases, first, strand) & !self.starts == 0;
            if has_start || self.partial && skipped == 0 && !after_stop {
                orfs.push((span, has_start));
                if !self.nested {
                    break;
                }
            }
        }
        orfs
    }
}

impl GeneSource for OrfFinder {
    fn contig(&self, record: Record) -> Result<ContigGenes> {
        let name = record.name_text();
        let len = record.letters.len();
        // A circle is searched as three copies in a row, and the ORFs that start in the middle one are kept.
        let laps = if self.circular { record.letters.repeat(3) } else { Vec::new() };
        let (bases, lap) = if self.circular { (&laps[..], len) } else { (record.letters, 0) };
        let mut orfs: Vec<(Range<usize>, Strand, bool)> = (self.stretches(bases)?.into_par_iter())
            .flat_map_iter(|(strand, stretch)| {
                self.orfs(bases, strand, stretch).into_iter().map(move |(span, started)| (span, strand, started))
            })
            .filter(|(span, ..)| (lap..lap + len).contains(&span.start) && span.len() <= len)
            .collect();
        if orfs.iter().map(|(span, ..)| span.len()).sum::<usize>() > MOST_NESTED + 20 * len {
            return Err(Error::in_record(
                "the DNA",
                format!("record {name}"),
                "a repeat has too many nested open reading frames",
            ));
        }
        orfs.sort_unstable_by_key(|(span, strand, _)| (span.start, span.end, *strand as u8));
        let transcribe = |(number, (span, strand, has_start)): (usize, (Range<usize>, Strand, bool))| {
            let id = format!("{name}_orf{}", number + 1);
            let cds = std::iter::once(span.start - lap..span.end - lap).collect();
            Transcript {
                gene: id.clone(),
                id,
                has_start,
                ..Transcript::from_cds(record.letters, strand, cds, self.code)
            }
        };
        let transcripts = orfs.into_par_iter().enumerate().map(transcribe).collect();
        advance(len);
        Ok(ContigGenes { name, len, circular: self.circular, transcripts })
    }
}
