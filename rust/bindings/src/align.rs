use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rankseq_core::align::output::{Output, OutputFormat, ReadGroup};
use rankseq_core::align::{
    self, Aligner, Alignment, Circular, Coverage, Fragments, InsertSizes, Layout, Mode, Op, Options, SeedMode, Summary,
    TraceLine,
};
use rankseq_core::io::Batch;
use rankseq_core::lrd::DnaLrd;

use crate::call::{PyWriter, UsageError, raise, run, run_by_size, run_with_progress};
use crate::index::PyIndex;
use crate::io::Reader;

#[derive(FromPyObject)]
enum CircularContigs {
    AllOrNone(bool),
    Named(Vec<String>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct AlignerSettings {
    mode: String,
    circular: CircularContigs,
    p: usize,
    m: usize,
    max_lrd: Option<u64>,
    max_divergence: f64,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct OutputSettings {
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
type AlignmentFields<'a> = (&'a str, i64, i64, char, usize, usize, String, u8, i32, u32, u64, bool);

#[pyclass(frozen, name = "Aligner", module = "rankseq._core")]
pub struct PyAligner {
    aligner: Arc<Aligner>,
    threads: usize,
}

#[pymethods]
impl PyAligner {
    #[new]
    fn new(py: Python, index: &PyIndex, options: AlignerSettings, threads: usize) -> PyResult<Self> {
        let AlignerSettings { p, m, max_lrd, max_divergence, .. } = options;
        let circular = match options.circular {
            CircularContigs::AllOrNone(true) => Circular::All,
            CircularContigs::AllOrNone(false) => Circular::None,
            CircularContigs::Named(names) => Circular::Named(names),
        };
        let preset = Options::preset(mode(&options.mode)?);
        let options = Options { circular, lrd: DnaLrd { p, m }, max_lrd, max_divergence, ..preset };
        let index = index.0.clone();
        Ok(Self { aligner: Arc::new(run(py, threads, move || Aligner::new(index, options))?), threads })
    }

    fn align_one(&self, py: Python, read: PyBackedBytes) -> PyResult<Vec<AlignmentFields<'_>>> {
        let aligner = self.aligner.clone();
        let scanned =
            if aligner.options.seeding == SeedMode::Exhaustive { aligner.index.reference.bases() as usize } else { 0 };
        let (found, len) = run_by_size(py, read.len() + scanned, move || {
            let bases = align::normalise_read(&read)?;
            let mut found = Vec::new();
            aligner.mapper()?.map(&bases, &mut found);
            Ok((found, bases.len()))
        })?;
        Ok(self.fields(&found, len, false))
    }

    /// With `paired`, neighbours are mates, and insert sizes are learned from these reads.
    fn align_all(&self, py: Python, reads: &mut Reader, paired: bool) -> PyResult<Vec<Vec<AlignmentFields<'_>>>> {
        let aligner = self.aligner.clone();
        let mut reader = reads.take()?;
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

    /// Traces one read, or two mates with the default insert sizes.
    fn trace_reads(&self, py: Python, reads: &mut Reader) -> PyResult<TraceColumns<'_>> {
        let aligner = self.aligner.clone();
        let mut reader = reads.take()?;
        let lines = run(py, 1, move || {
            let mut batch = Batch::default();
            while reader.append(&mut batch)? {}
            let inserts = (batch.len() == 2).then(InsertSizes::default);
            align::trace_reads(&aligner, &batch, 0..batch.len(), inserts.as_ref())
        })?;
        Ok(self.trace_columns(lines))
    }

    fn trace_named(
        &self,
        py: Python,
        name: PyBackedBytes,
        reads: &mut Reader,
        mates: Option<PyRefMut<Reader>>,
        interleaved: Option<bool>,
    ) -> PyResult<Option<TraceColumns<'_>>> {
        let aligner = self.aligner.clone();
        let layout = layout(reads, mates, interleaved)?;
        let lines = run(py, self.threads, move || align::trace_named(&aligner, &mut Fragments::new(layout)?, &name))?;
        Ok(lines.map(|lines| self.trace_columns(lines)))
    }

    fn align_stream(
        &self,
        reads: &mut Reader,
        mates: Option<PyRefMut<Reader>>,
        interleaved: Option<bool>,
        output: OutputSettings,
        file: Bound<PyAny>,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<(SummaryFields, CoverageFields, Vec<String>)> {
        let OutputSettings { coverage, gzip, mapped_only, command_line, .. } = output;
        let format = match &output.format[..] {
            "sam" => OutputFormat::Sam,
            "bam" => OutputFormat::Bam,
            "paf" => OutputFormat::Paf,
            other => {
                return Err(UsageError::new_err(format!("format must be 'sam', 'bam' or 'paf', not {other:?}")));
            }
        };
        let read_group = output.read_group.as_deref().map(ReadGroup::parse).transpose().map_err(raise)?;
        let output = Output { format, gzip, read_group, mapped_only, command_line };
        let py = file.py();
        let aligner = self.aligner.clone();
        let layout = layout(reads, mates, interleaved)?;
        let out = PyWriter(file.unbind());
        let (summary, notes) = run_with_progress(py, self.threads, progress, move || {
            let mut fragments = Fragments::new(layout)?;
            let bins = coverage.then(|| align::Bins::new(&aligner.index.reference));
            Ok((align::align_stream(&aligner, &mut fragments, &output, bins.as_ref(), out)?, fragments.notes()))
        })?;
        let fields = SummaryFields::from(&summary);
        let Coverage { bases, identities, width } = summary.coverage;
        Ok((fields, (bases, identities, width), notes))
    }
}

impl PyAligner {
    fn fields(&self, found: &[Alignment], len: usize, proper: bool) -> Vec<AlignmentFields<'_>> {
        let fields = |found: &Alignment| {
            let Alignment { start, end, mapq, score, edits, lrd, .. } = *found;
            let contig = &self.aligner.index.reference.contigs[found.contig].name[..];
            let range = found.read_range(len);
            let mut cigar = Vec::new();
            found.clipped_steps(len, Op::SoftClip).for_each(|step| step.write(&mut cigar));
            let cigar = String::from_utf8_lossy(&cigar).into();
            (contig, start, end, strand(found.reverse), range.start, range.end, cigar, mapq, score, edits, lrd, proper)
        };
        found.iter().map(fields).collect()
    }

    fn trace_columns(&self, lines: Vec<TraceLine>) -> TraceColumns<'_> {
        let contigs = &self.aligner.index.reference.contigs;
        let places = || lines.iter().map(|line| line.place);
        TraceColumns {
            mate: lines.iter().map(|line| line.mate + 1).collect(),
            stage: lines.iter().map(|line| line.stage.name()).collect(),
            contig: places().map(|place| Some(&contigs[place?.contig].name[..])).collect(),
            position: places().map(|place| Some(place?.start + 1)).collect(),
            strand: places().map(|place| Some(strand(place?.reverse))).collect(),
            text: lines.into_iter().map(|line| line.text).collect(),
        }
    }
}

fn strand(reverse: bool) -> char {
    if reverse { '-' } else { '+' }
}

/// The fields of `rankseq.AlignTrace`.
#[derive(IntoPyObject)]
struct TraceColumns<'a> {
    mate: Vec<usize>,
    stage: Vec<&'static str>,
    contig: Vec<Option<&'a str>>,
    /// From 1, as in SAM.
    position: Vec<Option<i64>>,
    strand: Vec<Option<char>>,
    text: Vec<String>,
}

/// The fields of `rankseq.align.summary.Coverage` after the first, in order.
type CoverageFields = (Vec<u64>, Vec<u64>, u64);

/// The counts of `rankseq.AlignSummary`.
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
}

impl From<&Summary> for SummaryFields {
    fn from(summary: &Summary) -> Self {
        let Summary { reads, bases, mapped, confident, properly_paired, supplementary, aligned_bases, .. } = *summary;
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
        }
    }
}
