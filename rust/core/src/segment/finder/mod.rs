//! Genes from DNA alone: patterns propose, and a generalised hidden Markov model decides.
//!
//! [`evidence`] scores the sites that ATG, a stop, GT or GC, and AG mark on both strands, and sums how much the
//! DNA between them looks like coding sequence or like an intron. That is most of the work, and any thread can do
//! any stretch. [`decode`] then takes the sites from left to right in one Viterbi pass, so the genes do not depend
//! on where the stretches were cut. Scores are log-odds against DNA between genes.

mod decode;
mod evidence;
mod model;

use std::ops::Range;

use rayon::prelude::*;

pub use model::{Model, Tables, Weights};

use super::{Contig, GeneSource, GeneticCode, Strand, Transcript};
use crate::Result;
use crate::io::{Batch, Record};
use crate::parallel::{advance, checkpoint};
use decode::Decoder;
use evidence::{Stretch, stretch};

/// Its running sums stay in the second cache.
const STRETCH: usize = 1 << 13;
const SAMPLES: usize = 12;
const SAMPLE_LEN: usize = 25_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    pub strand: Strand,
    pub exons: Vec<Range<usize>>,
    pub phase: usize,
    pub has_start: bool,
    pub score: f64,
}

fn cuts(len: usize, step: usize) -> Vec<Range<usize>> {
    // The end of the last base is a site too.
    (0..=len).step_by(step).map(|start| start..(start + step).min(len + 1)).collect()
}

fn predict(model: &Model, bases: &[u8], step: usize) -> Result<Vec<Prediction>> {
    let (mut decoder, mut ready) = (Decoder::new(model, model.weights), Vec::new());
    for wave in cuts(bases.len(), step).chunks(32 * rayon::current_num_threads()).chain([&[][..]]) {
        checkpoint()?;
        let gather =
            || wave.par_iter().map_init(Vec::new, |sums, edges| stretch(model, bases, edges.clone(), sums)).collect();
        ready = rayon::join(|| ready.iter().for_each(|stretch| decoder.take(stretch)), gather).1;
    }
    Ok(decoder.finish(bases.len()))
}

/// The evidence in some records, kept so that many weights can be tried on it.
pub struct Trial {
    model: Model,
    records: Vec<(usize, Vec<Stretch>)>,
}

impl Trial {
    pub fn new(model: Model, records: &[Vec<u8>]) -> Self {
        let gather = |bases: &Vec<u8>| {
            let stretches = cuts(bases.len(), STRETCH).into_par_iter();
            (bases.len(), stretches.map_init(Vec::new, |sums, edges| stretch(&model, bases, edges, sums)).collect())
        };
        Self { records: records.iter().map(gather).collect(), model }
    }

    /// The genes of each record.
    pub fn predict(&self, weights: Weights) -> Vec<Vec<Prediction>> {
        let decode = |(len, stretches): &(usize, Vec<Stretch>)| {
            let mut decoder = Decoder::new(&self.model, weights);
            stretches.iter().for_each(|stretch| decoder.take(stretch));
            decoder.finish(*len)
        };
        self.records.par_iter().map(decode).collect()
    }
}

/// Uses whichever of its models fits the first records best.
pub struct Finder {
    models: Vec<Model>,
    pub chosen: usize,
    /// For each model, in nats a base, how much better it explains a sample than the sample's own pairs of bases.
    pub fits: Vec<f64>,
}

impl Finder {
    pub fn new(models: Vec<Model>) -> Self {
        Self { models, chosen: 0, fits: Vec::new() }
    }
}

impl GeneSource for Finder {
    fn prepare(&mut self, first: &Batch) -> Result<()> {
        let pieces: Vec<&[u8]> = first.iter().flat_map(|record| record.letters.chunks(SAMPLE_LEN)).collect();
        let step = first.letter_count().div_ceil(SAMPLES * SAMPLE_LEN);
        let sample: Vec<&[u8]> = pieces.into_iter().step_by(step).collect();
        let fit = |model: &Model| {
            let genes = sample.par_iter().map(|bases| predict(model, bases, STRETCH)).collect::<Result<Vec<_>>>()?;
            Ok(model.fit(&sample, genes.iter().flatten().map(|gene| gene.score).sum()))
        };
        self.fits = self.models.iter().map(fit).collect::<Result<_>>()?;
        self.chosen = (0..self.fits.len()).min_by(|&a, &b| self.fits[b].total_cmp(&self.fits[a])).unwrap_or(0);
        Ok(())
    }

    fn contig(&self, record: Record) -> Result<Contig> {
        let (name, code) = (record.name_text(), GeneticCode::numbered(1)?);
        let transcribe = |(Prediction { strand, exons, phase, has_start, score }, number)| {
            let (gene, coded) =
                (format!("{name}_g{number}"), Transcript::coded_by(record.letters, strand, exons, code));
            Transcript { id: format!("{gene}.t1"), gene, phase, has_start, score: Some(score), ..coded }
        };
        let genes = predict(&self.models[self.chosen], record.letters, STRETCH)?;
        let transcripts = genes.into_iter().zip(1usize..).map(transcribe).collect();
        advance(record.letters.len());
        Ok(Contig { name, len: record.letters.len(), circular: false, transcripts })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn genes_do_not_depend_on_the_cuts_or_the_instructions() {
        let model =
            Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../python/rankseq/data/rice.rsg").as_ref()).unwrap();
        let mut rng = fastrand::Rng::with_seed(9);
        let mut bases: Vec<u8> = (0..60_000).map(|_| *rng.choice(b"AACCCGGGTT").unwrap()).collect();
        bases[20_000..20_040].fill(b'N');
        let whole = predict(&model, &bases, 1 << 16).unwrap();
        assert!(whole.len() > 5);
        crate::simd::at_every_level(|| {
            [7, 1000].into_iter().for_each(|step| assert_eq!(predict(&model, &bases, step).unwrap(), whole))
        });
    }
}
