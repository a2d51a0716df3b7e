//! Which genomes are aligned to which, and the alignment that results.

use std::io::Write;

use rayon::prelude::*;

use super::realign::realigned;
use crate::index::Reference;
use crate::io::{Given, Reader};
use crate::phylo::collection::Collection;
use crate::phylo::distance::CAP;
use crate::phylo::matrix::Matrix;
use crate::phylo::place::Columns;
use crate::seq::Alphabet;
use crate::{Error, Result};

/// In choosing the next genome and its relatives, lacking all of a genome counts as this much distance.
const DISTANCE_OF_A_MISSING_PART: f64 = 0.5;
/// A genome is aligned to this many relatives, and to the one that has most of it.
const RELATIVES: usize = 2;

/// Farther genomes are not aligned to each other. Gaps would make them look closer than they are, and the likelihood
/// would then join their clades at that pair.
const FARTHEST_ALIGNED: f64 = 0.43;

/// Each genome, with the earlier ones to which it is aligned.
pub struct AlignmentPlan {
    steps: Vec<(usize, Vec<usize>)>,
    /// About how many columns the alignment will have.
    pub width: usize,
    /// Whether some genomes have a distance to the others, but are too far from all to be aligned.
    pub has_far_genomes: bool,
}

pub struct MultipleAlignment {
    reference: Reference,
    columns: Columns,
}

impl AlignmentPlan {
    /// The genomes join as in Prim's spanning tree, so that each is aligned to close relatives, and fragments come late.
    /// A pair without a distance is never aligned: all that it shares may be a plasmid.
    pub fn new(collection: &Collection, matrix: &Matrix) -> Self {
        let genomes = &collection.genomes;
        let taxa = genomes.len();
        let distance = |a: usize, b: usize| matrix.values[a * taxa + b];
        let lacking = |ours: usize, theirs: usize| {
            let shorter = genomes[ours].known.min(genomes[theirs].known) as f64;
            1.0 - matrix.aligned_fractions[ours * taxa + theirs] as f64 * shorter / genomes[ours].known.max(1) as f64
        };
        let longest = genomes.iter().map(|genome| genome.known).max().unwrap_or(0).max(1) as f64;
        let shortfall = |genome: usize| DISTANCE_OF_A_MISSING_PART * (1.0 - genomes[genome].known as f64 / longest);
        let mut plan = Self { steps: Vec::new(), width: 0, has_far_genomes: false };
        // The genomes that wait, each with its distance to the nearest that has joined.
        let mut waiting: Vec<(usize, f64)> = (0..taxa).map(|genome| (genome, 2.0 * CAP)).collect();
        waiting.sort_by_key(|&(genome, _)| genomes[genome].order());
        while let Some(next) = least(0..waiting.len(), |at| waiting[at].1 + shortfall(waiting[at].0)) {
            let (genome, _) = waiting.remove(next);
            for (other, nearest) in waiting.iter_mut().filter(|(other, _)| distance(genome, *other) < CAP) {
                *nearest = nearest.min(distance(genome, *other));
            }
            let mut relatives: Vec<usize> =
                plan.steps.iter().map(|step| step.0).filter(|&other| distance(genome, other) < CAP).collect();
            let is_related = !relatives.is_empty();
            relatives.retain(|&other| distance(genome, other) <= FARTHEST_ALIGNED);
            plan.has_far_genomes |= is_related && relatives.is_empty();
            let fullest = least(relatives.iter().copied(), |other| lacking(genome, other));
            let cost = |other: usize| distance(genome, other) + DISTANCE_OF_A_MISSING_PART * lacking(genome, other);
            relatives.sort_by(|&a, &b| cost(a).total_cmp(&cost(b)));
            relatives.truncate(RELATIVES);
            relatives.extend(fullest.filter(|fullest| !relatives.contains(fullest)));
            plan.width += (genomes[genome].len as f64 * fullest.map_or(1.0, |other| lacking(genome, other))) as usize;
            plan.steps.push((genome, relatives));
        }
        plan
    }
}

fn least(items: impl Iterator<Item = usize>, cost: impl Fn(usize) -> f64) -> Option<usize> {
    items.min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}

impl MultipleAlignment {
    /// The collection's own, or else one made by the plan.
    pub fn new(collection: &Collection, plan: &AlignmentPlan) -> Result<Self> {
        let contigs = collection.genomes.iter().enumerate().map(|(number, genome)| {
            let refusal = || Error::in_file(&genome.name, "these are reads, and ml needs assemblies. Use bme");
            let assembly = genome.assembly()?.ok_or_else(refusal)?;
            let contig =
                |contig: usize| Given { name: format!("{number}.{contig}"), letters: assembly.letters(contig) };
            let contigs = (0..assembly.contigs.len()).map(contig).collect();
            Ok((genome.name.clone(), Reader::from_memory(&genome.name, contigs, Alphabet::Dna)))
        });
        let reference = Reference::from_genomes(contigs, &mut Vec::new())?;
        let columns = match &collection.alignment {
            Some(records) => Columns::from_alignment(records, &reference),
            None => realigned(Columns::by_plan(&reference, &plan.steps)?, &reference)?,
        };
        Ok(Self { reference, columns })
    }

    pub fn width(&self) -> usize {
        self.columns.width
    }

    /// Each genome's code in each column.
    pub(super) fn rows(&self) -> Vec<Vec<u8>> {
        (0..self.reference.genomes.len())
            .into_par_iter()
            .map(|genome| self.columns.row(&self.reference, genome))
            .collect()
    }

    /// As FASTA.
    pub fn write(&self, out: &mut impl Write) -> Result<()> {
        self.columns.write(&self.reference, out)
    }
}
