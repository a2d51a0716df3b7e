//! Genes from DNA alone, by a generalised hidden Markov model.
//!
//! [`evidence`] scores the sites that ATG, a stop, GT or GC, and AG mark on both strands, and sums how much the
//! DNA between them looks like coding sequence or like an intron. That is most of the work, and any thread can do
//! any stretch. [`decode`] then takes the sites from left to right in one Viterbi pass, so the genes do not depend
//! on where the stretches were cut. Scores are log-odds against DNA between genes.

mod decode;
mod evidence;
mod introns;
mod lengths;
mod model;
mod signal;

use std::ops::Range;

use rayon::prelude::*;

pub use decode::Prediction;
pub use model::{GeneModel, GeneTables, GeneWeights};

use super::{ContigGenes, GeneSource, GeneticCode, Transcript};
use crate::Result;
use crate::io::{Batch, Record};
use crate::parallel::{advance, checkpoint};
use decode::Decoder;
use evidence::{EvidenceScratch, StretchEvidence};

/// The edges that are scored at a time. Their running sums stay in the L2 cache.
const STRETCH: usize = 1 << 13;
/// Models are compared on so many pieces of DNA of this length, which take a fiftieth of a second for each.
const SAMPLES: usize = 12;
const SAMPLE_LEN: usize = 25_000;

fn stretches_of(len: usize, step: usize) -> Vec<Range<usize>> {
    // The end of the last base is a site too.
    (0..=len).step_by(step).map(|start| start..(start + step).min(len + 1)).collect()
}

fn predict(model: &GeneModel, bases: &[u8], step: usize) -> Result<Vec<Prediction>> {
    let mut decoder = Decoder::new(model, model.weights);
    let mut ready = Vec::new();
    // Each round decodes the last round's evidence while it gathers the next. An empty round finishes.
    for round in stretches_of(bases.len(), step).chunks(32 * rayon::current_num_threads()).chain([&[][..]]) {
        checkpoint()?;
        let gather = || {
            round
                .par_iter()
                .map_init(EvidenceScratch::default, |scratch, edges| scratch.stretch(model, bases, edges.clone()))
                .collect()
        };
        ready = rayon::join(|| ready.iter().for_each(|stretch| decoder.take(stretch)), gather).1;
    }
    Ok(decoder.finish(bases.len()))
}

/// The evidence in some records, kept so that many weights can be tried on it.
pub struct CachedEvidence {
    model: GeneModel,
    records: Vec<(usize, Vec<StretchEvidence>)>,
}

impl CachedEvidence {
    pub fn new(model: GeneModel, records: &[Vec<u8>]) -> Self {
        let gather = |bases: &Vec<u8>| {
            let stretches = stretches_of(bases.len(), STRETCH).into_par_iter();
            (
                bases.len(),
                stretches
                    .map_init(EvidenceScratch::default, |scratch, edges| scratch.stretch(&model, bases, edges))
                    .collect(),
            )
        };
        Self { records: records.iter().map(gather).collect(), model }
    }

    /// The genes of each record.
    pub fn predict(&self, weights: GeneWeights) -> Vec<Vec<Prediction>> {
        let decode = |(len, stretches): &(usize, Vec<StretchEvidence>)| {
            let mut decoder = Decoder::new(&self.model, weights);
            stretches.iter().for_each(|stretch| decoder.take(stretch));
            decoder.finish(*len)
        };
        self.records.par_iter().map(decode).collect()
    }
}

/// Uses whichever of its models fits the first records best.
pub struct GeneFinder {
    models: Vec<GeneModel>,
    pub chosen: usize,
    /// For each model, in nats a base, how much better it explains a sample than the sample's own pairs of bases.
    pub fits: Vec<f64>,
}

impl GeneFinder {
    pub fn new(models: Vec<GeneModel>) -> Self {
        Self { models, chosen: 0, fits: Vec::new() }
    }
}

impl GeneSource for GeneFinder {
    fn prepare(&mut self, first: &Batch) -> Result<()> {
        let pieces: Vec<&[u8]> = first.iter().flat_map(|record| record.letters.chunks(SAMPLE_LEN)).collect();
        let step = first.letter_count().div_ceil(SAMPLES * SAMPLE_LEN);
        let sample: Vec<&[u8]> = pieces.into_iter().step_by(step).collect();
        let fit = |model: &GeneModel| {
            let genes = sample.par_iter().map(|bases| predict(model, bases, STRETCH)).collect::<Result<Vec<_>>>()?;
            Ok(model.fit(&sample, genes.iter().flatten().map(|gene| gene.score).sum()))
        };
        self.fits = self.models.iter().map(fit).collect::<Result<_>>()?;
        self.chosen = (0..self.fits.len()).min_by(|&a, &b| self.fits[b].total_cmp(&self.fits[a])).unwrap_or(0);
        Ok(())
    }

    fn contig(&self, record: Record) -> Result<ContigGenes> {
        let name = record.name_text();
        let code = GeneticCode::numbered(1)?;
        let transcribe = |(Prediction { strand, exons, phase, has_start, score }, number)| {
            let gene = format!("{name}_g{number}");
            let coded = Transcript::from_cds(record.letters, strand, exons, code);
            Transcript { id: format!("{gene}.t1"), gene, phase, has_start, score: Some(score), ..coded }
        };
        let genes = predict(&self.models[self.chosen], record.letters, STRETCH)?;
        let transcripts = genes.into_iter().zip(1usize..).map(transcribe).collect();
        advance(record.letters.len());
        Ok(ContigGenes { name, len: record.letters.len(), circular: false, transcripts })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::segment::genes::Strand;
    use crate::segment::genes::genetic_code::kmer_number;

    fn model_and_dna() -> (GeneModel, Vec<u8>) {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../python/rankseq/data/rice.rsg");
        let mut rng = fastrand::Rng::with_seed(9);
        // With these, even random DNA has genes.
        let mut model = GeneModel::open(path.as_ref()).unwrap();
        (model.weights.per_gene, model.weights.per_intron) = (10.0, 8.0);
        (model, (0..150_000).map(|_| *rng.choice(b"AAACCCCGGGGTT").unwrap()).collect())
    }

    /// The score of a whole gene on the forward strand, from the stored tables.
    fn naive_score(GeneModel { tables, weights, .. }: &GeneModel, bases: &[u8], exons: &[Range<usize>]) -> f32 {
        let kmer = |start: usize, k: usize| kmer_number(&bases[start..start + k]).unwrap();
        let odds =
            |kind: usize, at: usize| tables.content[4096 * kind + kmer(at - 5, 6)] - tables.content[kmer(at - 5, 6)];
        let signal = |kind: usize, edge: usize| {
            let (table, start) = (&tables.signals[kind], edge.wrapping_add_signed(tables.signals[kind][0] as isize));
            weights.signals[kind]
                * (table[2] + table[3..].chunks(64).zip(start..).map(|(row, at)| row[kmer(at, 3)]).sum::<f32>())
        };
        let length = |kind: usize, len: usize| {
            let (step, table) = tables.lengths[kind].split_last().unwrap();
            table[len.min(table.len() - 1)] + step * len.saturating_sub(table.len() - 1) as f32
        };
        let last = exons.len() - 1;
        let mut score = weights.per_gene + signal(0, exons[0].start) + signal(1, exons[last].end);
        for (at, offset) in exons.iter().cloned().flatten().zip(0..) {
            score += weights.coding * odds(2 + offset % 3, at) + weights.per_coding_base;
        }
        for (number, exon) in exons.iter().enumerate() {
            let kind = [[2, 3], [1, 0]][(number == 0) as usize][(number == last) as usize];
            score +=
                weights.exon_length * length(kind, exon.len()) + if kind == 0 { weights.per_single_exon } else { 0.0 };
        }
        for intron in exons.windows(2).map(|pair| pair[0].end..pair[1].start) {
            score += signal(2, intron.start)
                + signal(3, intron.end)
                + weights.per_intron
                + weights.intron_length * length(4, intron.len());
            score += intron.map(|at| weights.intron * odds(1, at) + weights.per_intron_base).sum::<f32>();
        }
        score
    }

    #[test]
    fn a_genes_score_is_that_of_its_definition() {
        let (model, bases) = model_and_dna();
        let mut mirrored = Vec::new();
        crate::seq::append_reverse_complement(&bases, &mut mirrored);
        let genes = predict(&model, &bases, STRETCH).unwrap();
        assert!(genes.len() > 8 && genes.iter().any(|gene| gene.exons.len() > 2));
        for gene in &genes[1..genes.len() - 1] {
            let flipped: Vec<_> =
                gene.exons.iter().rev().map(|exon| bases.len() - exon.end..bases.len() - exon.start).collect();
            let (bases, exons) =
                if gene.strand == Strand::Forward { (&bases, &gene.exons) } else { (&mirrored, &flipped) };
            assert!((naive_score(&model, bases, exons) as f64 - gene.score).abs() < 0.05, "{gene:?}");
        }
    }

    #[test]
    fn genes_do_not_depend_on_the_cuts_or_the_instructions() {
        let (model, mut bases) = model_and_dna();
        bases[20_000..20_040].fill(b'N');
        let whole = predict(&model, &bases, 1 << 18).unwrap();
        crate::simd::at_every_level(|| {
            [37, 1000].into_iter().for_each(|step| assert_eq!(predict(&model, &bases, step).unwrap(), whole))
        });
    }
}
