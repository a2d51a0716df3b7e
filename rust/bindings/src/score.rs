use pyo3::prelude::*;
use rankseq_core::align::{Fragments, Mode};
use rankseq_core::score::{self, Call, GenomeScore};

use crate::align::{layout, mode};
use crate::call::{PyWriter, run_with_progress};
use crate::index::PyIndex;
use crate::io::Reader;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct PyOptions {
    mode: String,
    interleaved: Option<bool>,
    assignments: Option<Py<PyAny>>,
    seed: u64,
    threads: usize,
}

#[derive(IntoPyObject)]
struct Row {
    genome: usize,
    call: &'static str,
    score: u64,
    reads_found: u64,
    reads_best: u64,
    reads_only: u64,
    identity: Option<f64>,
    breadth: f64,
    share: Option<f64>,
}

#[derive(IntoPyObject)]
pub struct Scores {
    rows: Vec<Row>,
    support: Option<f64>,
    reads: u64,
    reads_found: u64,
    bases: u64,
    mode: &'static str,
    ties: Vec<(Vec<u32>, u64)>,
    notes: Vec<String>,
}

#[pyfunction]
pub fn score_genomes(
    py: Python,
    index: &PyIndex,
    reads: &mut Reader,
    mates: Option<PyRefMut<Reader>>,
    options: PyOptions,
    progress: Option<Bound<PyAny>>,
) -> PyResult<Scores> {
    let (index, layout) = (index.0.clone(), layout(reads, mates, options.interleaved)?);
    let mode = (options.mode != "auto").then(|| mode(&options.mode)).transpose()?;
    run_with_progress(py, options.threads, progress, move || {
        let mut fragments = Fragments::new(layout)?;
        let scores = score::score_stream(index, mode, &mut fragments, options.assignments.map(PyWriter), options.seed)?;
        let score::Scores { genomes, support, reads, reads_found, bases, mode, ties } = scores;
        let row = |score: GenomeScore| {
            let GenomeScore { genome, call, score, reads_found, reads_best, reads_only, identity, breadth, share } =
                score;
            let call = match call {
                Call::Winner => "winner",
                Call::Present => "present",
                Call::Absent => "",
            };
            Row { genome, call, score, reads_found, reads_best, reads_only, identity, breadth, share }
        };
        let mode = match mode {
            Mode::Fast => "fast",
            Mode::Sensitive => "sensitive",
            Mode::Exact => "exact",
        };
        let rows = genomes.into_iter().map(row).collect();
        Ok(Scores { rows, support, reads, reads_found, bases, mode, ties, notes: fragments.notes() })
    })
}
