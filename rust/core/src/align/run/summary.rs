//! What a run of the aligner counts.

use super::coverage::Coverage;
use super::parameters::RUN;
use crate::align::alignment::Alignment;
use crate::align::pair::InsertSizes;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Mates count singly, here and below.
    pub reads: u64,
    pub bases: u64,
    pub mapped: u64,
    /// Mapped with a MAPQ of 30 or more.
    pub confident: u64,
    pub properly_paired: u64,
    pub supplementary: u64,
    pub aligned_bases: u64,
    pub columns: u64,
    pub edits: u64,
    /// Empty unless it was asked for.
    pub coverage: Coverage,
    /// For pairs.
    pub inserts: Option<InsertSizes>,
    /// The share of a sample of the unmapped reads that sensitive mode maps, if that was tried.
    pub sensitive_gain: Option<f64>,
}

impl Summary {
    #[inline]
    pub fn count(&mut self, read_len: usize, alignments: &[Alignment], proper: bool) {
        self.reads += 1;
        self.bases += read_len as u64;
        let Some(primary) = alignments.first() else { return };
        self.mapped += 1;
        self.confident += (primary.mapq >= RUN.confident_mapq) as u64;
        self.properly_paired += proper as u64;
        self.supplementary += alignments.len() as u64 - 1;
        for alignment in alignments {
            self.aligned_bases += alignment.query.len() as u64;
            self.columns += alignment.columns();
            self.edits += alignment.edits as u64;
        }
    }

    /// The share of all alignment columns that match.
    pub fn identity(&self) -> Option<f64> {
        (self.columns > 0).then(|| 1.0 - self.edits as f64 / self.columns as f64)
    }

    pub fn add(&mut self, other: &Self) {
        self.reads += other.reads;
        self.bases += other.bases;
        self.mapped += other.mapped;
        self.confident += other.confident;
        self.properly_paired += other.properly_paired;
        self.supplementary += other.supplementary;
        self.aligned_bases += other.aligned_bases;
        self.columns += other.columns;
        self.edits += other.edits;
        self.coverage.add(&other.coverage);
    }
}
