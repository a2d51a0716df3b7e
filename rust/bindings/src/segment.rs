//! Codons, and the three sources of genes: open reading frames, a model and an annotation.

use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rankseq_core::Error;
use rankseq_core::segment::genes::annotation::{Annotation, CdsPart, Feature, Features, StartEvidence, read_gff};
use rankseq_core::segment::genes::finder::{Finder, Model};
use rankseq_core::segment::genes::{
    self, CodonView, Contig, Frame, GeneFormat, GeneticCode, Orfs, Strand, Transcript, transl_except,
};

use crate::call::{PyWriter, UsageError, raise, run, run_with_progress};
use crate::io::{Reader, Source};

fn genetic_code(number: u32) -> PyResult<&'static GeneticCode> {
    GeneticCode::numbered(number).map_err(raise)
}

/// The number of codons; each codon, its letter and its count; and notes.
type UsageFields = (usize, genes::Usage, Vec<String>);

#[pyfunction]
pub fn write_codons(
    py: Python,
    reader: &mut Reader,
    frames: Vec<i32>,
    code: u32,
    view: &str,
    file: Py<PyAny>,
    progress: Option<Bound<PyAny>>,
) -> PyResult<UsageFields> {
    let frame = |frame: &i32| Frame {
        strand: if *frame > 0 { Strand::Forward } else { Strand::Reverse },
        skipped: frame.unsigned_abs() as usize - 1,
    };
    let (frames, code, mut reader): (Vec<_>, _, _) =
        (frames.iter().map(frame).collect(), genetic_code(code)?, reader.take()?);
    let view = match view {
        "rows" => CodonView::Rows,
        "proteins" => CodonView::Proteins,
        _ => CodonView::Usage,
    };
    run_with_progress(py, 1, progress, move || {
        let (total, usage) = genes::write_codons(&mut reader, &frames, code, view, PyWriter(file))?;
        Ok((total, usage, reader.notes()))
    })
}

enum Origin {
    Orfs(Orfs),
    Finder(Finder),
    Annotation(Annotation),
}

/// Scanning uses it up.
#[pyclass(module = "rankseq._core")]
pub struct GeneSource(Option<Origin>);

type Spans = Vec<(usize, usize)>;

/// A GenBank or EMBL CDS, as Python has read it.
#[derive(FromPyObject)]
struct FlatFileCds {
    id: String,
    gene: String,
    contig: String,
    is_reverse: bool,
    exons: Spans,
    cds: Spans,
    phase: usize,
    lacks_start: bool,
    code: Option<u32>,
    transl_except: Vec<String>,
    is_trans_spliced: bool,
    has_exception: bool,
    translation: Option<String>,
}

impl FlatFileCds {
    fn into_feature(self, file: &str) -> rankseq_core::Result<Feature> {
        let refuse = |cause: String| Error::in_record(file, format!("CDS {}", self.id), cause);
        let code = self.code.map(GeneticCode::numbered).transpose().map_err(|error| refuse(error.to_string()))?;
        let recodings = self.transl_except.iter().map(|value| transl_except::parse(value).map_err(refuse));
        let recodings = recodings.collect::<rankseq_core::Result<Vec<_>>>()?.concat();
        let part = CdsPart {
            phase: Some(self.phase),
            start: if self.lacks_start { StartEvidence::Partial } else { StartEvidence::Whole },
            ..CdsPart::default()
        };
        Ok(Feature {
            id: self.id,
            gene: self.gene,
            contig: self.contig,
            strand: Some(if self.is_reverse { Strand::Reverse } else { Strand::Forward }),
            exons: self.exons.into_iter().map(|(start, end)| start..end).collect(),
            cds: self.cds.into_iter().map(|(start, end)| CdsPart { span: start..end, ..part.clone() }).collect(),
            recodings,
            code,
            is_one_cds: true,
            is_trans_spliced: self.is_trans_spliced,
            has_exception: self.has_exception,
            translation: self.translation.map(String::into_bytes),
            ..Feature::default()
        })
    }
}

#[pymethods]
impl GeneSource {
    #[staticmethod]
    fn orfs(
        code: u32,
        starts: Option<Vec<String>>,
        min_len: usize,
        nested: bool,
        partial: bool,
        circular: bool,
    ) -> PyResult<Self> {
        let code = genetic_code(code)?;
        let starts = starts.map_or(Ok(code.starts), |starts| Orfs::start_set(&starts)).map_err(raise)?;
        Ok(Self(Some(Origin::Orfs(Orfs { code, starts, min_len, nested, partial, circular }))))
    }

    #[staticmethod]
    fn models(py: Python, paths: Vec<PathBuf>) -> PyResult<Self> {
        let models = run(py, 1, move || paths.iter().map(|path| Model::open(path)).collect())?;
        Ok(Self(Some(Origin::Finder(Finder::new(models)))))
    }

    #[staticmethod]
    fn gff(py: Python, source: &mut Source, code: u32) -> PyResult<Self> {
        let source = source.take()?;
        let file = source.name().to_owned();
        let code = genetic_code(code)?;
        Ok(Self(Some(Origin::Annotation(run(py, 1, move || Annotation::new(&file, read_gff(source)?, code))?))))
    }

    #[staticmethod]
    fn features(file: &str, cdss: Vec<FlatFileCds>, circular_contigs: Vec<String>, code: u32) -> PyResult<Self> {
        let transcripts = cdss.into_iter().map(|cds| cds.into_feature(file).map_err(raise)).collect::<PyResult<_>>()?;
        let features = Features { transcripts, circular_contigs, recoded_stops: Vec::new() };
        let annotation = Annotation::new(file, features, genetic_code(code)?).map_err(raise)?;
        Ok(Self(Some(Origin::Annotation(annotation))))
    }

    /// With `output`, a file and a format, each record's genes are written and then dropped.
    #[allow(clippy::too_many_arguments)]
    fn scan(
        &mut self,
        py: Python,
        reader: &mut Reader,
        only: Option<Vec<String>>,
        output: Option<(Py<PyAny>, String)>,
        keep_dna: bool,
        threads: usize,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<Genes> {
        let (reader, mut origin) = (reader.take()?, self.0.take().ok_or_else(|| UsageError::new_err("it is used up"))?);
        let mut output =
            output.map(|(file, format)| (BufWriter::with_capacity(1 << 17, PyWriter(file)), gene_format(&format)));
        let (contigs, dna, counts, notes, fits) = run_with_progress(py, threads, progress, move || {
            let source: &mut dyn genes::GeneSource = match &mut origin {
                Origin::Orfs(orfs) => orfs,
                Origin::Finder(finder) => finder,
                Origin::Annotation(annotation) => annotation,
            };
            let (mut contigs, mut dna, mut counts) = (Vec::new(), Vec::new(), [0; 4]);
            let notes = genes::scan(reader, source, only.as_deref(), |contig, bases| {
                let genes = contig.transcripts.chunk_by(|a, b| a.gene == b.gene).count();
                counts
                    .iter_mut()
                    .zip([1, contig.len, genes, contig.transcripts.len()])
                    .for_each(|(count, more)| *count += more);
                dna.extend_from_slice(if keep_dna { bases } else { &[] });
                let Some((out, format)) = &mut output else {
                    contigs.push(contig);
                    return Ok(());
                };
                out.write_all(if counts[0] == 1 { format.header() } else { b"" })?;
                format.write(&contig, out)
            })?;
            output.map_or(Ok(()), |(mut out, _)| out.flush())?;
            let fits = if let Origin::Finder(finder) = origin { finder.fits } else { Vec::new() };
            Ok((contigs, dna, counts, notes, fits))
        })?;
        Ok(Genes { contigs: Arc::new(contigs), dna: PyBytes::new(py, &dna).unbind(), counts, notes, fits })
    }
}

fn gene_format(name: &str) -> GeneFormat {
    match name {
        "flat" => GeneFormat::FlatGff3,
        "gtf" => GeneFormat::Gtf,
        "bed" => GeneFormat::Bed,
        "fna" => GeneFormat::Cds,
        "faa" => GeneFormat::Proteins,
        _ => GeneFormat::Gff3,
    }
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct Genes {
    contigs: Arc<Vec<Contig>>,
    /// All records, back to back.
    #[pyo3(get)]
    dna: Py<PyBytes>,
    /// Records, bases, genes and transcripts.
    #[pyo3(get)]
    counts: [usize; 4],
    #[pyo3(get)]
    notes: Vec<String>,
    #[pyo3(get)]
    fits: Vec<f64>,
}

type TranscriptFields<'a> =
    (&'a str, &'a str, &'a str, char, Spans, Spans, usize, bool, bool, Option<f64>, String, String);

#[pymethods]
impl Genes {
    fn contigs(&self) -> Vec<(&str, usize)> {
        self.contigs.iter().map(|contig| (&contig.name[..], contig.len)).collect()
    }

    fn transcripts(&self) -> Vec<TranscriptFields<'_>> {
        let spans = |spans: &[Range<usize>]| spans.iter().map(|span| (span.start, span.end)).collect();
        let text = |letters: &[u8]| String::from_utf8_lossy(letters).into_owned();
        let each = self.contigs.iter().flat_map(|contig| contig.transcripts.iter().map(move |found| (contig, found)));
        each.map(|(contig, found): (&Contig, &Transcript)| {
            let Transcript { id, gene, strand, exons, cds, phase, coding, has_start, score, .. } = found;
            let (coding, protein) = (text(coding), text(&found.protein()));
            (
                &id[..],
                &gene[..],
                &contig.name[..],
                strand.sign(),
                spans(exons),
                spans(cds),
                *phase,
                *has_start,
                found.has_stop(),
                *score,
                coding,
                protein,
            )
        })
        .collect()
    }

    fn write(&self, py: Python, file: Py<PyAny>, format: &str) -> PyResult<()> {
        let (contigs, format) = (self.contigs.clone(), gene_format(format));
        run(py, 1, move || {
            let mut out = BufWriter::with_capacity(1 << 17, PyWriter(file));
            out.write_all(format.header())?;
            contigs.iter().try_for_each(|contig| format.write(contig, &mut out))?;
            Ok(out.flush()?)
        })
    }
}
