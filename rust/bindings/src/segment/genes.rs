//! Genes that are held in memory, and their writer.

use std::io::{BufWriter, Write};
use std::ops::Range;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyType};
use rankseq_core::Result;
use rankseq_core::segment::genes::{self, CodonUsage, ContigGenes, GeneFormat, Strand, Transcript};

use super::codons::genetic_code;
use crate::call::{PyWriter, run};

pub type Spans = Vec<(usize, usize)>;

pub fn spans(ranges: &[Range<usize>]) -> Spans {
    ranges.iter().map(|range| (range.start, range.end)).collect()
}

fn text(letters: &[u8]) -> String {
    String::from_utf8_lossy(letters).into_owned()
}

/// Writes nothing before the first record, so that input that cannot be read leaves standard output empty.
pub struct GeneWriter {
    out: BufWriter<PyWriter>,
    format: GeneFormat,
    header: &'static [u8],
}

impl GeneWriter {
    pub fn new(file: Py<PyAny>, format: &str) -> Self {
        let format = match format {
            "flat" => GeneFormat::FlatGff3,
            "gtf" => GeneFormat::Gtf,
            "bed" => GeneFormat::Bed,
            "fna" => GeneFormat::Cds,
            "faa" => GeneFormat::Proteins,
            _ => GeneFormat::Gff3,
        };
        Self { out: BufWriter::with_capacity(1 << 17, PyWriter(file)), format, header: format.header() }
    }

    pub fn write(&mut self, contig: &ContigGenes) -> Result<()> {
        self.out.write_all(std::mem::take(&mut self.header))?;
        self.format.write(contig, &mut self.out)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

/// A transcript in a pickle.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct TranscriptState {
    id: String,
    gene: String,
    is_reverse: bool,
    exons: Spans,
    cds: Spans,
    phase: usize,
    coding: String,
    code: u32,
    has_start: bool,
    recoded: Vec<(usize, u8)>,
    score: Option<f64>,
}

/// The name, the length, whether it is circular, and the transcripts.
type ContigState = (String, usize, bool, Vec<TranscriptState>);

impl TranscriptState {
    fn of(transcript: &Transcript) -> Self {
        Self {
            id: transcript.id.clone(),
            gene: transcript.gene.clone(),
            is_reverse: transcript.strand == Strand::Reverse,
            exons: spans(&transcript.exons),
            cds: spans(&transcript.cds),
            phase: transcript.phase,
            coding: text(&transcript.coding),
            code: transcript.code.number.into(),
            has_start: transcript.has_start,
            recoded: transcript.recoded.clone(),
            score: transcript.score,
        }
    }

    fn restore(self) -> PyResult<Transcript> {
        let Self { id, gene, is_reverse, exons, cds, phase, coding, code, has_start, recoded, score } = self;
        let [exons, cds] = [exons, cds].map(|spans| spans.into_iter().map(|(start, end)| start..end).collect());
        let strand = if is_reverse { Strand::Reverse } else { Strand::Forward };
        let code = genetic_code(code)?;
        Ok(Transcript { id, gene, strand, exons, cds, phase, coding: coding.into(), code, has_start, recoded, score })
    }
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct Genes(pub Arc<[ContigGenes]>);

impl Genes {
    fn transcripts(&self) -> impl Iterator<Item = (&ContigGenes, &Transcript)> {
        self.0.iter().flat_map(|contig| contig.transcripts.iter().map(move |transcript| (contig, transcript)))
    }

    fn column<'a, T>(&'a self, value: impl Fn(&'a Transcript) -> T) -> Vec<T> {
        self.transcripts().map(|(_, transcript)| value(transcript)).collect()
    }
}

#[pymethods]
impl Genes {
    #[new]
    fn new(state: Vec<ContigState>) -> PyResult<Self> {
        let restore = |(name, len, circular, transcripts): ContigState| {
            let transcripts = transcripts.into_iter().map(TranscriptState::restore).collect::<PyResult<_>>()?;
            Ok(ContigGenes { name, len, circular, transcripts })
        };
        Ok(Self(state.into_iter().map(restore).collect::<PyResult<_>>()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<ContigState>,)) {
        let state = |contig: &ContigGenes| {
            (
                contig.name.clone(),
                contig.len,
                contig.circular,
                contig.transcripts.iter().map(TranscriptState::of).collect(),
            )
        };
        (py.get_type::<Self>(), (self.0.iter().map(state).collect(),))
    }

    fn contigs(&self) -> Vec<(&str, usize)> {
        self.0.iter().map(|contig| (&contig.name[..], contig.len)).collect()
    }

    /// The table of transcripts, whose positions count from 1.
    fn table<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = self.names(py)?;
        columns.set_item("start", self.column(|each| each.span().start + 1))?;
        columns.set_item("end", self.column(|each| each.span().end))?;
        columns.set_item("strand", self.column(|each| each.strand.sign()))?;
        columns.set_item("exons", self.column(|each| each.exons.len()))?;
        columns.set_item("complete", self.column(|each| each.has_start && each.has_stop()))?;
        columns.set_item("score", self.column(|each| each.score))?;
        columns.set_item("protein", self.proteins())?;
        Ok(columns)
    }

    /// A column for each field of Python's `Transcript`.
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = self.names(py)?;
        columns.set_item("strand", self.column(|each| each.strand.sign()))?;
        columns.set_item("exons", self.column(|each| spans(&each.exons)))?;
        columns.set_item("cds", self.column(|each| spans(&each.cds)))?;
        columns.set_item("phase", self.column(|each| each.phase))?;
        columns.set_item("has_start", self.column(|each| each.has_start))?;
        columns.set_item("has_stop", self.column(Transcript::has_stop))?;
        columns.set_item("score", self.column(|each| each.score))?;
        columns.set_item("coding", self.column(|each| text(&each.coding)))?;
        columns.set_item("protein", self.proteins())?;
        Ok(columns)
    }

    /// The columns `id`, `gene` and `contig`.
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let columns = PyDict::new(py);
        columns.set_item("id", self.column(|each| &each.id))?;
        columns.set_item("gene", self.column(|each| &each.gene))?;
        columns.set_item("contig", self.transcripts().map(|(contig, _)| &contig.name).collect::<Vec<_>>())?;
        Ok(columns)
    }

    fn proteins(&self) -> Vec<String> {
        self.column(|each| text(&each.protein()))
    }

    fn codon_usage(&self, code: u32) -> PyResult<CodonUsage> {
        Ok(genes::codon_usage(self.transcripts().map(|(_, transcript)| transcript), genetic_code(code)?))
    }

    fn write(&self, py: Python, file: Py<PyAny>, format: &str) -> PyResult<()> {
        let contigs = self.0.clone();
        let mut writer = GeneWriter::new(file, format);
        run(py, 1, move || {
            contigs.iter().try_for_each(|contig| writer.write(contig))?;
            writer.finish()
        })
    }
}
