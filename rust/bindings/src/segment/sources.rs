//! The three sources of genes: open reading frames, a model and an annotation.

use std::io::Write;
use std::path::PathBuf;

use pyo3::prelude::*;
use rankseq_core::Error;
use rankseq_core::segment::genes::annotation::{
    Annotation, CdsPart, Feature, ParsedAnnotation, StartEvidence, read_gff,
};
use rankseq_core::segment::genes::finder::{GeneFinder, GeneModel};
use rankseq_core::segment::genes::{self, GeneticCode, OrfFinder, Strand, transl_except};

use super::codons::genetic_code;
use super::genes::{GeneWriter, Genes, Spans};
use crate::call::{PyWriter, UsageError, raise, run, run_with_progress};
use crate::io::{Reader, Source};

/// Each write to Python is a copy, so DNA goes there in pieces that stay in the cache.
const DNA_PIECE: usize = 1 << 18;

enum AnySource {
    Orfs(OrfFinder),
    Finder(GeneFinder),
    Annotation(Annotation),
}

/// Scanning uses it up.
#[pyclass(module = "rankseq._core")]
pub struct GeneSource(Option<AnySource>);

#[pyclass(frozen, get_all, module = "rankseq._core")]
pub struct GeneScan {
    /// Without those that were written.
    genes: Py<Genes>,
    /// Records, bases, genes and transcripts.
    counts: [usize; 4],
    notes: Vec<String>,
    /// How well each model fits.
    fits: Vec<f64>,
}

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
        let starts = starts.map_or(Ok(code.starts), |starts| OrfFinder::start_set(&starts)).map_err(raise)?;
        Ok(Self(Some(AnySource::Orfs(OrfFinder { code, starts, min_len, nested, partial, circular }))))
    }

    #[staticmethod]
    fn models(py: Python, paths: Vec<PathBuf>) -> PyResult<Self> {
        let models = run(py, 1, move || paths.iter().map(|path| GeneModel::open(path)).collect())?;
        Ok(Self(Some(AnySource::Finder(GeneFinder::new(models)))))
    }

    #[staticmethod]
    fn gff(py: Python, source: &mut Source, code: u32) -> PyResult<Self> {
        let source = source.take()?;
        let file = source.name().to_owned();
        let code = genetic_code(code)?;
        Ok(Self(Some(AnySource::Annotation(run(py, 1, move || Annotation::new(&file, read_gff(source)?, code))?))))
    }

    #[staticmethod]
    fn features(file: &str, cdss: Vec<FlatFileCds>, circular_contigs: Vec<String>, code: u32) -> PyResult<Self> {
        let transcripts = cdss.into_iter().map(|cds| cds.into_feature(file).map_err(raise)).collect::<PyResult<_>>()?;
        let features = ParsedAnnotation { transcripts, circular_contigs, recoded_stops: Vec::new() };
        let annotation = Annotation::new(file, features, genetic_code(code)?).map_err(raise)?;
        Ok(Self(Some(AnySource::Annotation(annotation))))
    }

    /// With `output`, a file and a format, each record's genes are written and then dropped.
    /// `dna_file` gets the records back to back.
    #[allow(clippy::too_many_arguments)]
    fn scan(
        &mut self,
        py: Python,
        reader: &mut Reader,
        only: Option<Vec<String>>,
        output: Option<(Py<PyAny>, String)>,
        dna_file: Option<Py<PyAny>>,
        threads: usize,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<GeneScan> {
        let reader = reader.take()?;
        let mut any_source = self.0.take().ok_or_else(|| UsageError::new_err("this source of genes is used up"))?;
        let mut writer = output.map(|(file, format)| GeneWriter::new(file, &format));
        let (contigs, counts, notes, fits) = run_with_progress(py, threads, progress, move || {
            let source: &mut dyn genes::GeneSource = match &mut any_source {
                AnySource::Orfs(orfs) => orfs,
                AnySource::Finder(finder) => finder,
                AnySource::Annotation(annotation) => annotation,
            };
            let mut contigs = Vec::new();
            let mut dna = dna_file.map(PyWriter);
            let mut counts = [0; 4];
            let notes = genes::scan(reader, source, only.as_deref(), |mut contig, bases| {
                let more = [1, contig.len, contig.genes().count(), contig.transcripts.len()];
                counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
                if let Some(dna) = &mut dna {
                    bases.chunks(DNA_PIECE).try_for_each(|piece| dna.write_all(piece))?;
                }
                if let Some(writer) = &mut writer {
                    writer.write(&contig)?;
                    contig.transcripts = Vec::new();
                }
                if writer.is_none() || dna.is_some() {
                    contigs.push(contig);
                }
                Ok(())
            })?;
            writer.map_or(Ok(()), GeneWriter::finish)?;
            let fits = if let AnySource::Finder(finder) = any_source { finder.fits } else { Vec::new() };
            Ok((contigs, counts, notes, fits))
        })?;
        let genes = Py::new(py, Genes(contigs.into()))?;
        Ok(GeneScan { genes, counts, notes, fits })
    }
}
