use pyo3::prelude::*;
use rankseq_core::align::{Fragments, Mode};
use rankseq_core::score::{self, GenomeScore, SampleSource, ScoreOptions, Scores, SourceCall};
use rankseq_core::taxonomy::Taxonomy;

use crate::align::{layout, mode};
use crate::call::{PyWriter, run_with_progress};
use crate::index::PyDatabase;
use crate::io::Reader;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct PyScoreOptions {
    mode: String,
    interleaved: Option<bool>,
    ranks: Option<Vec<String>>,
    lineages: Vec<Vec<Option<String>>>,
    assignments: Option<Py<PyAny>>,
    seed: u64,
    threads: usize,
}

/// In the order of the genomes.
#[derive(IntoPyObject)]
struct GenomeColumns {
    score: Vec<u64>,
    reads_found: Vec<u64>,
    reads_best: Vec<u64>,
    reads_only: Vec<u64>,
    identity: Vec<Option<f64>>,
    breadth: Vec<f64>,
}

#[derive(IntoPyObject)]
struct SourceFields {
    genome: usize,
    call: &'static str,
    of_all_reads: f64,
    share: f64,
    abundance: f64,
    depth: f64,
    ani: f64,
    support: f64,
    indistinguishable: Vec<usize>,
    rank: Option<String>,
    taxon: Option<String>,
    new_rank: Option<String>,
}

#[derive(IntoPyObject)]
pub struct ScoreFields {
    genomes: GenomeColumns,
    sources: Vec<SourceFields>,
    reads: u64,
    reads_found: u64,
    sampled: Option<usize>,
    bases: u64,
    searched: usize,
    mode: &'static str,
    notes: Vec<String>,
}

#[pyfunction]
pub fn score_genomes(
    py: Python,
    genomes: &PyDatabase,
    reads: &mut Reader,
    mates: Option<PyRefMut<Reader>>,
    options: PyScoreOptions,
    progress: Option<Bound<PyAny>>,
) -> PyResult<ScoreFields> {
    let genomes = genomes.0.clone();
    let layout = layout(reads, mates, options.interleaved)?;
    let mode = (options.mode != "auto").then(|| mode(&options.mode)).transpose()?;
    run_with_progress(py, options.threads, progress, move || {
        let mut fragments = Fragments::new(layout)?;
        let taxonomy = options.ranks.map(|ranks| Taxonomy::new(ranks, &options.lineages));
        let taxonomy = taxonomy.as_ref();
        let options =
            ScoreOptions { mode, taxonomy, assignments: options.assignments.map(PyWriter), seed: options.seed };
        let Scores { genomes, sources, reads, reads_found, sampled, bases, searched, mode } =
            score::score_stream(&genomes, &mut fragments, options)?;
        let mode = match mode {
            Mode::Fast => "fast",
            Mode::Sensitive => "sensitive",
            Mode::Exact => "exact",
        };
        let genomes = genome_columns(&genomes);
        let sources = sources.into_iter().map(|source| source_fields(source, taxonomy)).collect();
        Ok(ScoreFields {
            genomes,
            sources,
            reads,
            reads_found,
            sampled,
            bases,
            searched,
            mode,
            notes: fragments.notes(),
        })
    })
}

fn genome_columns(genomes: &[GenomeScore]) -> GenomeColumns {
    GenomeColumns {
        score: genomes.iter().map(|genome| genome.score).collect(),
        reads_found: genomes.iter().map(|genome| genome.reads_found).collect(),
        reads_best: genomes.iter().map(|genome| genome.reads_best).collect(),
        reads_only: genomes.iter().map(|genome| genome.reads_only).collect(),
        identity: genomes.iter().map(|genome| genome.identity).collect(),
        breadth: genomes.iter().map(|genome| genome.breadth).collect(),
    }
}

fn source_fields(source: SampleSource, taxonomy: Option<&Taxonomy>) -> SourceFields {
    let SampleSource {
        genome,
        call,
        of_all_reads,
        share,
        abundance,
        depth,
        ani,
        support,
        indistinguishable,
        naming,
        ..
    } = source;
    let rank_name = |rank: usize| Some(taxonomy?.ranks[rank].clone());
    SourceFields {
        genome,
        call: match call {
            SourceCall::Winner => "winner",
            SourceCall::Present => "present",
            SourceCall::Relative => "relative",
        },
        of_all_reads,
        share,
        abundance,
        depth,
        ani,
        support,
        indistinguishable,
        rank: naming.named.and_then(|named| rank_name(named.rank)),
        taxon: naming.named.and_then(|named| Some(taxonomy?.names[named.taxon as usize].clone())),
        new_rank: naming.new_at.and_then(rank_name),
    }
}
