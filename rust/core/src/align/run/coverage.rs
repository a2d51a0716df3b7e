//! Where on the reference the reads lie, and how well they match: what a report draws.

use super::parameters::RUN;
use crate::align::alignment::Alignment;
use crate::index::Reference;

/// The contigs end to end, cut into bins of equal width.
pub struct Bins {
    origins: Vec<u64>,
    width: u64,
    count: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The reference bases that alignments span in each bin.
    pub bases: Vec<u64>,
    /// The width of a bin, or 0 before the first alignment.
    pub width: u64,
    /// The alignments at each whole percent of identity.
    pub identities: Vec<u64>,
}

impl Bins {
    pub fn new(reference: &Reference) -> Self {
        let origins =
            reference.contigs.iter().scan(0, |end, contig| Some(std::mem::replace(end, *end + contig.len as u64)));
        let len: u64 = reference.genomes.iter().map(|genome| genome.len).sum();
        let width = len.div_ceil(RUN.coverage_bins).max(1);
        Self { origins: origins.collect(), width, count: len.div_ceil(width) as usize }
    }

    pub fn count(&self, alignment: &Alignment, coverage: &mut Coverage) {
        coverage.width = self.width;
        coverage.bases.resize(self.count, 0);
        coverage.identities.resize(101, 0);
        let [start, end] = [alignment.start, alignment.end].map(|at| self.origins[alignment.contig] + at as u64);
        for bin in start / self.width..end.div_ceil(self.width).min(self.count as u64) {
            coverage.bases[bin as usize] += end.min((bin + 1) * self.width) - start.max(bin * self.width);
        }
        let columns = alignment.columns().max(1);
        coverage.identities[(100 * columns.saturating_sub(alignment.edits as u64) / columns) as usize] += 1;
    }
}

impl Coverage {
    pub fn add(&mut self, other: &Self) {
        self.width = self.width.max(other.width);
        for (sums, more) in [(&mut self.bases, &other.bases), (&mut self.identities, &other.identities)] {
            sums.resize(sums.len().max(more.len()), 0);
            sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        }
    }
}
