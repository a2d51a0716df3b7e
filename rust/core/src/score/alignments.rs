//! Gapped alignments of some pieces: their identity, and the reads' error rate.
//!
//! Where two reads overlap, a difference from the genome that only one of them has is an error. That tells
//! sequencing errors from real divergence without trusting the qualities.

use super::evidence::{Hit, ReadEvidence};
use super::parameters::ALIGNMENTS;
use super::reads::{PackedReads, write_letters};
use crate::align::genomes::{GenomeMapper, Scope};
use crate::align::{MapContext, Op};
use crate::seq::{Packed, UNKNOWN};

/// A base of a piece that faces a base of the genome, away from any gap.
#[derive(Clone, Copy)]
pub struct FacingBase {
    /// In the planes of the reference.
    pub position: usize,
    /// In the piece as it is stored.
    pub offset: usize,
    /// The piece's, on the genome's strand.
    pub base: u8,
    pub matches: bool,
}

#[derive(Default)]
pub struct AlignedPiece {
    /// By position.
    pub columns: Vec<FacingBase>,
    /// Where its gaps open.
    gaps: Vec<usize>,
    edits: u32,
    length: u64,
}

impl AlignedPiece {
    pub fn at(&self, position: usize) -> Option<&FacingBase> {
        Some(&self.columns[self.columns.binary_search_by_key(&position, |column| column.position).ok()?])
    }
}

/// Per base.
#[derive(Clone, Copy, Debug, Default)]
pub struct ErrorRates {
    pub substitutions: f64,
    pub indels: f64,
}

#[derive(Clone, Copy)]
pub struct Identity {
    /// One less the edits per column.
    pub of_reads: f64,
    /// Per base that faces one.
    pub substitutions: f64,
}

/// One thread's scratch memory.
pub struct PieceAligner<'a> {
    pub evidence: &'a ReadEvidence<'a>,
    reads: &'a PackedReads,
    context: MapContext<'a>,
    mapper: GenomeMapper<'a>,
    packed: Packed,
    letters: Vec<u8>,
    read_codes: Vec<u8>,
    genome_codes: Vec<u8>,
}

impl<'a> PieceAligner<'a> {
    pub fn new(evidence: &'a ReadEvidence<'a>, reads: &'a PackedReads, context: MapContext<'a>) -> Self {
        Self {
            evidence,
            reads,
            context,
            mapper: GenomeMapper::new(context, Scope::EveryGenome),
            packed: Packed::default(),
            letters: Vec::new(),
            read_codes: Vec::new(),
            genome_codes: Vec::new(),
        }
    }

    /// It has no columns if the piece does not align.
    pub fn align(&mut self, hit: &Hit) -> AlignedPiece {
        self.reads.fetch(self.evidence.piece(hit).bases(), &mut self.packed);
        self.packed.write_codes(&mut self.read_codes);
        write_letters(&self.packed, &mut self.letters);
        let Some(alignment) = self.mapper.realign(&self.letters, hit.place()) else { return AlignedPiece::default() };
        let span = (alignment.end - alignment.start) as usize;
        self.context.contig(alignment.contig).fetch(alignment.start, span, &mut self.packed);
        self.packed.write_codes(&mut self.genome_codes);

        let origin = self.evidence.reference.contigs[alignment.contig].offset;
        let last_step = alignment.cigar.0.len() - 1;
        let mut aligned = AlignedPiece {
            columns: Vec::with_capacity(span),
            gaps: Vec::new(),
            edits: alignment.edits,
            length: alignment.columns(),
        };
        for (number, (step, query, target)) in alignment.steps().enumerate() {
            if step.op != Op::Match {
                aligned.gaps.push(origin + target as usize);
                continue;
            }
            let margin = |has_gap: bool| if has_gap { ALIGNMENTS.gap_margin } else { 0 };
            for along in margin(number > 0)..(step.len as usize).saturating_sub(margin(number < last_step)) {
                let offset = if alignment.reverse { self.letters.len() - 1 - query - along } else { query + along };
                let ours = self.read_codes[offset];
                let theirs = self.genome_codes[(target - alignment.start) as usize + along];
                if ours != UNKNOWN && theirs != UNKNOWN {
                    let base = if alignment.reverse { 3 - ours } else { ours };
                    let position = origin + target as usize + along;
                    aligned.columns.push(FacingBase { position, offset, base, matches: base == theirs });
                }
            }
        }
        aligned
    }

    /// From about `count` of the hits, which are drawn at equal steps of their weights.
    pub fn identity(&mut self, hits: &[(Hit, f64)], count: usize) -> Option<Identity> {
        let step = hits.iter().map(|(_, weight)| weight).sum::<f64>() / count as f64;
        let [mut edits, mut length, mut mismatches, mut columns, mut passed] = [0.0; 5];
        for (hit, weight) in hits {
            let draws = ((passed + weight) / step).round() - (passed / step).round();
            let times = if hits.len() <= count { *weight } else { draws };
            passed += weight;
            if times > 0.0 {
                let aligned = self.align(hit);
                edits += times * aligned.edits as f64;
                length += times * aligned.length as f64;
                mismatches += times * aligned.columns.iter().filter(|column| !column.matches).count() as f64;
                columns += times * aligned.columns.len() as f64;
            }
        }
        (columns > 0.0).then(|| Identity { of_reads: 1.0 - edits / length, substitutions: mismatches / columns })
    }

    /// From pieces that overlap on the genome that fits both best. They are 0 if too few do.
    pub fn error_rates(&mut self) -> ErrorRates {
        let pairs = self.overlapping_pairs();
        let step = pairs.len().div_ceil(ALIGNMENTS.error_pairs).max(1);
        let mut overlaps: Vec<Overlap> = Vec::new();
        for pair in pairs.iter().step_by(step) {
            let aligned = pair.each_ref().map(|hit| self.align(hit));
            let weights = pair.each_ref().map(|hit| self.evidence.weight_of(hit));
            overlaps.extend([0, 1].map(|ours| Overlap::new(&aligned[ours], &aligned[1 - ours], weights[ours])));
        }
        let rate = |overlaps: &[Overlap], errors: fn(&Overlap) -> f64| {
            let bases: f64 = overlaps.iter().map(|it| it.weight * it.bases).sum();
            overlaps.iter().map(|it| it.weight * errors(it)).sum::<f64>() / bases
        };
        if overlaps.iter().map(|it| it.bases).sum::<f64>() < ALIGNMENTS.least_overlap {
            return ErrorRates::default();
        }
        let mean = rate(&overlaps, |it| it.substitutions);
        overlaps.retain(|it| it.substitutions <= ALIGNMENTS.outlier_factor * (mean * it.bases + 1.0));
        ErrorRates { substitutions: rate(&overlaps, |it| it.substitutions), indels: rate(&overlaps, |it| it.indels) }
    }

    fn overlapping_pairs(&self) -> Vec<[Hit; 2]> {
        let evidence = self.evidence;
        let mut least = evidence.least_lrds(0..evidence.hits.len());
        let mut by_name: Vec<usize> = (0..evidence.hits.len()).collect();
        by_name.sort_by_key(|&genome| evidence.name(genome));
        let mut pairs = Vec::new();
        for genome in by_name {
            let mut best: Vec<(usize, &Hit)> = Vec::new();
            for hit in &evidence.hits[genome] {
                if hit.is_comparable && hit.lrd == least[hit.piece as usize] {
                    // A piece that fits several genomes equally counts for the first.
                    least[hit.piece as usize] = u32::MAX;
                    best.push((evidence.position(hit), hit));
                }
            }
            best.sort_unstable_by_key(|&(position, hit)| (position, hit.piece));
            for (&(start, first), &(next, second)) in best.iter().zip(best.iter().skip(1)) {
                let is_overlap = next - start < evidence.piece(first).len as usize * 3 / 4;
                if is_overlap && evidence.fragment_number(first) != evidence.fragment_number(second) {
                    pairs.push([*first, *second]);
                }
            }
        }
        pairs
    }
}

/// The differences from the genome that one piece has, and another that overlaps it has not.
struct Overlap {
    bases: f64,
    substitutions: f64,
    indels: f64,
    weight: f64,
}

impl Overlap {
    fn new(ours: &AlignedPiece, theirs: &AlignedPiece, weight: f64) -> Self {
        let mut overlap = Self { bases: 0.0, substitutions: 0.0, indels: 0.0, weight };
        let mut others = theirs.columns.iter().peekable();
        for column in &ours.columns {
            while others.next_if(|other| other.position < column.position).is_some() {}
            if let Some(other) = others.next_if(|other| other.position == column.position) {
                overlap.bases += 1.0;
                overlap.substitutions += f64::from(!column.matches && column.base != other.base);
            }
        }
        overlap.indels = ours.gaps.iter().filter(|&&gap| theirs.at(gap).is_some()).count() as f64;
        overlap
    }
}
