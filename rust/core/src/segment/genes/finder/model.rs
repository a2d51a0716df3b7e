//! A gene model: what training counts and fits, how it is stored, and the tables that scanning needs.

use std::io::Write;
use std::path::Path;

use bytemuck::{Pod, Zeroable};

use super::signal::{Signal, in_units};
use crate::segment::genes::genetic_code::{kmer_number, reverse_complement};
use crate::store::{self, Kind, Stored};
use crate::{Error, Result};

const KIND: Kind = Kind { tag: b"GENEMODL", version: 1, description: "a rankseq gene model" };
pub(super) const HEXAMERS: usize = 4096;

/// Start codon, stop codon, donor and acceptor.
pub(super) const SIGNALS: usize = 4;

/// How much each kind of evidence counts, and what each part of a gene costs.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct GeneWeights {
    pub coding: f32,
    pub intron: f32,
    pub signals: [f32; SIGNALS],
    pub exon_length: f32,
    pub intron_length: f32,
    pub per_gene: f32,
    pub per_single_exon: f32,
    pub per_intron: f32,
    pub per_coding_base: f32,
    pub per_intron_base: f32,
}

impl GeneWeights {
    pub const COUNT: usize = size_of::<Self>() / size_of::<f32>();
}

impl From<[f32; Self::COUNT]> for GeneWeights {
    fn from(in_order: [f32; Self::COUNT]) -> Self {
        bytemuck::cast(in_order)
    }
}

/// A model as it is stored. Numbers of k-mers have the digits A, C, G and T, and logarithms are natural.
#[derive(Clone, Debug)]
pub struct GeneTables {
    /// For each hexamer, the log-probability of its last base after the other five: between genes, in introns, and at
    /// the first, second and third position of a codon.
    pub content: Vec<f32>,
    /// For each signal: where its window starts, relative to the edge of the exon; the least score that is kept; a
    /// constant; and then 64 scores for the trimer at each position.
    pub signals: [Vec<f32>; SIGNALS],
    /// The log-probability of each length, of single, first, inner and last exons, and of introns. The last value is the
    /// step for each further base.
    pub lengths: [Vec<f32>; 5],
}

pub struct GeneModel {
    pub(super) tables: GeneTables,
    pub(super) weights: GeneWeights,
    /// By position modulo 3 and by the hexamer that ends there: for each strand, the log-odds of coding in the
    /// three reading frames, and of an intron. The reverse strand's are those of the hexamer's first base.
    pub(super) content: Vec<[i16; 8]>,
    /// The forward strand's, then the reverse strand's.
    pub(super) signals: Vec<Signal>,
}

impl GeneModel {
    pub fn new(tables: GeneTables, weights: GeneWeights) -> Result<Self> {
        let signals = [false, true]
            .into_iter()
            .flat_map(|reverse| tables.signals.iter().map(move |table| Signal::new(table, reverse)));
        let well_formed =
            tables.content.len() == 5 * HEXAMERS && tables.lengths.iter().all(|lengths| lengths.len() > 1);
        let signals = signals.collect::<Option<_>>().filter(|_| well_formed);
        let signals =
            signals.ok_or_else(|| Error::Usage("the tables of the gene model have the wrong sizes".into()))?;
        let odds =
            |kind: usize, hexamer: usize| in_units(tables.content[kind * HEXAMERS + hexamer] - tables.content[hexamer]);
        let row = |at: usize| {
            let (position, hexamer) = (at / HEXAMERS, at % HEXAMERS);
            let reversed = reverse_complement(hexamer, 6);
            // A reading frame is where its codons begin, modulo 3. The first base of the hexamer is at position + 1.
            std::array::from_fn(|lane| match lane {
                0..3 => odds(2 + (position + 3 - lane) % 3, hexamer),
                3 => odds(1, hexamer),
                4..7 => odds(4 - (position + 8 - lane) % 3, reversed),
                _ => odds(1, reversed),
            })
        };
        let content = (0..3 * HEXAMERS).map(row).collect();
        Ok(Self { tables, weights, content, signals })
    }

    pub fn open(path: &Path) -> Result<Self> {
        let mut stored = Stored::open(path, &KIND)?;
        let [weights] = stored.fixed()?;
        let mut tables = GeneTables { content: Vec::new(), signals: Default::default(), lengths: Default::default() };
        for table in [&mut tables.content].into_iter().chain(&mut tables.signals).chain(&mut tables.lengths) {
            *table = stored.array()?.to_vec();
        }
        Self::new(tables, weights).map_err(|_| stored.damaged())
    }

    pub fn save(&self, out: impl Write) -> Result<()> {
        let tables = [&self.tables.content].into_iter().chain(&self.tables.signals).chain(&self.tables.lengths);
        let sections =
            [bytemuck::bytes_of(&self.weights)].into_iter().chain(tables.map(|table| bytemuck::cast_slice(table)));
        store::write(out, &KIND, &sections.collect::<Vec<_>>())
    }

    /// How much better the model explains a sample than a first-order Markov chain of the sample itself, in nats a
    /// base. `gene_scores` is the sum of the scores of the genes that it finds there.
    pub(super) fn fit(&self, sample: &[&[u8]], gene_scores: f64) -> f64 {
        let mut pairs = [[0.0f64; 4]; 4];
        let mut background = 0.0;
        for hexamer in sample.iter().flat_map(|bases| bases.windows(6)).filter_map(kmer_number) {
            pairs[hexamer >> 2 & 3][hexamer & 3] += 1.0;
            background += self.tables.content[hexamer] as f64;
        }
        let own = |row: &[f64; 4]| row.map(|count| count * (count.max(1.0) / row.iter().sum::<f64>().max(1.0)).ln());
        let count: f64 = pairs.as_flattened().iter().sum();
        (background + gene_scores / self.weights.coding as f64 - pairs.iter().flat_map(own).sum::<f64>())
            / count.max(1.0)
    }
}
