//! The index of segments. Its rows cross as the bytes of a NumPy array.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use rankseq_core::io::Record;
use rankseq_core::parallel::checkpoint;
use rankseq_core::segment::genes::{GeneSource, OrfFinder, Strand};
use rankseq_core::segment::index::{self, Domain, IndexBuilder, KINDS, Segment};

use super::codons::genetic_code;
use super::genes::{GeneWriter, Genes, Spans, spans};
use crate::call::{UsageError, raise, run};

/// A list for each of: the transcript's number, the first residue, the residue after the last, the class's number,
/// and the matches that chance would give.
type DomainColumns = (Vec<usize>, Vec<usize>, Vec<usize>, Vec<u32>, Vec<f64>);

/// The rows, and the labels of their kinds, genes, transcripts and names.
type IndexFields<'py> = (Bound<'py, PyBytes>, [&'static str; KINDS.len()], Vec<String>, Vec<String>, Vec<String>);

/// The open reading frames are found on the way, and written to `orfs_file` if there is one.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn index_segments<'py>(
    py: Python<'py>,
    genes: &Genes,
    dna: PyBackedBytes,
    classes: Vec<String>,
    domains: DomainColumns,
    promoter_len: usize,
    shortest_orf: usize,
    code: u32,
    orfs_file: Option<Py<PyAny>>,
    threads: usize,
) -> PyResult<IndexFields<'py>> {
    let (transcripts, firsts, lasts, class_numbers, expected) = domains;
    let domain = |at: usize| Domain {
        transcript: transcripts[at],
        residues: firsts[at]..lasts[at],
        class: class_numbers[at],
        expected: expected[at],
    };
    let domains: Vec<Domain> = (0..transcripts.len()).map(domain).collect();
    let orf_finder = OrfFinder {
        code: genetic_code(code)?,
        starts: OrfFinder::start_set(&["ATG".into()]).map_err(raise)?,
        min_len: shortest_orf,
        nested: false,
        partial: false,
        circular: false,
    };
    let contigs = genes.0.clone();
    let mut writer = orfs_file.map(|file| GeneWriter::new(file, "flat"));
    let table = run(py, threads, move || {
        let mut builder = IndexBuilder::new(classes, &domains, promoter_len);
        let mut start = 0;
        for contig in contigs.iter() {
            checkpoint()?;
            let name = contig.name.as_bytes();
            let letters = &dna[start..start + contig.len];
            let orfs = orf_finder.contig(Record { name, title: name, letters, qualities: &[] })?;
            writer.as_mut().map_or(Ok(()), |writer| writer.write(&orfs))?;
            builder.add_contig(contig, &orfs.transcripts);
            start += contig.len;
        }
        writer.map_or(Ok(()), GeneWriter::finish)?;
        Ok(builder.finish())
    })?;
    Ok((PyBytes::new(py, Segment::as_bytes(&table.segments)), KINDS, table.genes, table.transcripts, table.names))
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct Splicing(index::Splicing);

#[pymethods]
impl Splicing {
    #[new]
    fn new(exons: &[u8], cds: &[u8]) -> Self {
        Self(index::Splicing::new(Segment::from_bytes(exons), Segment::from_bytes(cds)))
    }

    /// For each row, from 5' to 3'.
    fn pieces(&self, rows: &[u8]) -> Vec<Spans> {
        let pieces = |row: Segment| {
            let mut pieces = spans(&self.0.pieces(&row));
            if row.strand() == Strand::Reverse {
                pieces.reverse();
            }
            pieces
        };
        Segment::from_bytes(rows).map(pieces).collect()
    }

    /// Contig `i` is `dna[bounds[i]:bounds[i + 1]]`.
    fn bases<'py>(
        &self,
        py: Python<'py>,
        rows: &[u8],
        dna: PyReadonlyArray1<u8>,
        bounds: Vec<usize>,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let dna = dna.as_slice()?;
        let bases = |row: Segment| {
            let contig = row.contig as usize;
            let contig = bounds.get(contig..contig + 2).and_then(|ends| dna.get(ends[0]..ends[1]));
            let contig = contig.ok_or_else(|| UsageError::new_err("a segment lies on no contig of this index"))?;
            Ok(PyBytes::new(py, &self.0.bases(&row, contig)))
        };
        Segment::from_bytes(rows).map(bases).collect()
    }

    /// For each row, the segment that its letters from `firsts` to before `lasts` are.
    fn parts<'py>(
        &self,
        py: Python<'py>,
        rows: &[u8],
        firsts: PyReadonlyArray1<u32>,
        lasts: PyReadonlyArray1<u32>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let letters = firsts.as_slice()?.iter().zip(lasts.as_slice()?);
        let wholes = Segment::from_bytes(rows).zip(letters);
        let parts: Vec<Segment> =
            py.detach(|| wholes.map(|(row, (&first, &last))| self.0.part(&row, first..last)).collect());
        Ok(PyBytes::new(py, Segment::as_bytes(&parts)))
    }
}
