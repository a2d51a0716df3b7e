use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use rankseq_core::align::output::{Format, Output, ReadGroup};
use rankseq_core::align::{self, Alignment, Circular, Fragments, InsertSizes, Layout, Mode, Op, Options, Summary};
use rankseq_core::io::Batch;
use rankseq_core::lrd::DnaLrd;

use crate::call::{PyWriter, UsageError, raise, run, run_by_size, run_with_progress};
use crate::index::Index;
use crate::io::Reader;

#[derive(FromPyObject)]
enum CircularContigs {
    AllOrNone(bool),
    Named(Vec<String>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PyOptions {
    mode: String,
    circular: CircularContigs,
    p: usize,
    m: usize,
    max_lrd: Option<u64>,
    max_divergence: f64,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PyOutput {
    format: String,
    gzip: bool,
    coverage: bool,
    read_group: Option<String>,
    mapped_only: bool,
    command_line: Option<String>,
}

pub fn mode(name: &str) -> PyResult<Mode> {
    match name {
        "fast" => Ok(Mode::Fast),
        "sensitive" => Ok(Mode::Sensitive),
        "exact" => Ok(Mode::Exact),
        _ => Err(UsageError::new_err(format!("mode must be 'fast', 'sensitive' or 'exact', not {name:?}"))),
    }
}

pub fn layout(reads: &mut Reader, mates: Option<PyRefMut<Reader>>, interleaved: Option<bool>) -> PyResult<Layout> {
    Ok(Layout { reads: reads.take()?, mates: mates.map(|mut mates| mates.take()).transpose()?, interleaved })
}

/// The fields of `rankseq.Alignment`, in order.
type Fields<'a> = (&'a str, i64, i64, char, usize, usize, String, u8, i32, u32, u64, bool);

#[pyclass(frozen, module = "rankseq._core")]
pub struct Aligner {
    aligner: Arc<align::Aligner>,
    threads: usize,
}

#[pymethods]
impl Aligner {
    #[new]
    fn new(py: Python, index: &Index, options: PyOptions, threads: usize) -> PyResult<Self> {
        let PyOptions { p, m, max_lrd, max_divergence, .. } = options;
        let circular = match options.circular {
            CircularContigs::AllOrNone(all) => {
                if all {
                    Circular::All
                } else {
                    Circular::None
                }
            }
            CircularContigs::Named(names) => Circular::Named(names),
        };
        let options = Options { mode: mode(&options.mode)?, circular, lrd: DnaLrd { p, m }, max_lrd, max_divergence };
        let index = index.0.clone();
        Ok(Self { aligner: Arc::new(run(py, threads, move || align::Aligner::new(index, options))?), threads })
    }

    fn align_one(&self, py: Python, read: PyBackedBytes) -> PyResult<Vec<Fields<'_>>> {
        let aligner = self.aligner.clone();
        let scanned = if aligner.options.mode == Mode::Exact { aligner.index.reference.bases() as usize } else { 0 };
        let (found, len) = run_by_size(py, read.len() + scanned, move || {
            let (bases, mut found) = (align::normalise_read(&read)?, Vec::new());
            aligner.mapper()?.map(&bases, &mut found);
            Ok((found, bases.len()))
        })?;
        Ok(self.fields(&found, len, false))
    }

    /// With `paired`, neighbours are mates, and insert sizes are learned from these reads.
    fn align_all(&self, py: Python, reads: &mut Reader, paired: bool) -> PyResult<Vec<Vec<Fields<'_>>>> {
        let (aligner, mut reader) = (self.aligner.clone(), reads.take()?);
        let (batch, results) = run(py, self.threads, move || {
            let mut batch = Batch::default();
            while reader.append(&mut batch)? {}
            let inserts = paired.then(|| align::insert_sizes(&aligner, &batch).map(InsertSizes::learn)).transpose()?;
            let results = align::align_batch(&aligner, &batch, inserts.as_ref())?;
            Ok((batch, results))
        })?;
        Ok(batch
            .iter()
            .zip(results)
            .map(|(read, (found, proper))| self.fields(&found, read.letters.len(), proper))
            .collect())
    }

    fn align_stream<'py>(
        &self,
        reads: &mut Reader,
        mates: Option<PyRefMut<Reader>>,
        interleaved: Option<bool>,
        output: PyOutput,
        file: Bound<'py, PyAny>,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<(Bound<'py, PyDict>, Vec<String>)> {
        let PyOutput { coverage, gzip, mapped_only, command_line, .. } = output;
        let format = match &output.format[..] {
            "sam" => Format::Sam,
            "bam" => Format::Bam,
            "paf" => Format::Paf,
            other => {
                return Err(UsageError::new_err(format!("format must be 'sam', 'bam' or 'paf', not {other:?}")));
            }
        };
        let read_group = output.read_group.as_deref().map(ReadGroup::parse).transpose().map_err(raise)?;
        let output = Output { format, gzip, read_group, mapped_only, command_line };
        let (py, aligner, layout) = (file.py(), self.aligner.clone(), layout(reads, mates, interleaved)?);
        let out = PyWriter(file.unbind());
        let (summary, notes) = run_with_progress(py, self.threads, progress, move || {
            let mut fragments = Fragments::new(layout)?;
            let bins = coverage.then(|| align::Bins::new(&aligner.index.reference));
            Ok((align::align_stream(&aligner, &mut fragments, &output, bins.as_ref(), out)?, fragments.notes()))
        })?;
        Ok((SummaryFields::from(summary).into_pyobject(py)?, notes))
    }
}

impl Aligner {
    fn fields(&self, found: &[Alignment], len: usize, proper: bool) -> Vec<Fields<'_>> {
        let fields = |found: &Alignment| {
            let Alignment { start, end, mapq, score, edits, lrd, .. } = *found;
            let (contig, range) = (&self.aligner.index.reference.contigs[found.contig].name[..], found.read_range(len));
            let mut cigar = Vec::new();
            found.clipped_steps(len, Op::SoftClip).for_each(|step| step.write(&mut cigar));
            let (strand, cigar) = (if found.reverse { '-' } else { '+' }, String::from_utf8_lossy(&cigar).into());
            (contig, start, end, strand, range.start, range.end, cigar, mapq, score, edits, lrd, proper)
        };
        found.iter().map(fields).collect()
    }
}

#[derive(IntoPyObject)]
struct SummaryFields {
    reads: u64,
    bases: u64,
    mapped: u64,
    confident: u64,
    properly_paired: u64,
    supplementary: u64,
    aligned_bases: u64,
    identity: Option<f64>,
    paired: bool,
    insert_size: Option<i64>,
    insert_deviation: Option<f32>,
    sensitive_gain: Option<f64>,
    coverage: (Vec<u64>, Vec<u64>, u64),
}

impl From<Summary> for SummaryFields {
    fn from(summary: Summary) -> Self {
        let Summary { reads, bases, mapped, confident, properly_paired, supplementary, aligned_bases, .. } = summary;
        let learned = summary.inserts.as_ref().filter(|inserts| inserts.pairs > 0);
        Self {
            reads,
            bases,
            mapped,
            confident,
            properly_paired,
            supplementary,
            aligned_bases,
            identity: summary.identity(),
            paired: summary.inserts.is_some(),
            insert_size: learned.map(|inserts| inserts.median),
            insert_deviation: learned.map(|inserts| inserts.deviation),
            sensitive_gain: summary.sensitive_gain,
            coverage: (summary.coverage.bases, summary.coverage.identities, summary.coverage.width),
        }
    }
}
