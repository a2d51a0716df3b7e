//! What training a gene model needs of the core.

use std::sync::Arc;

use numpy::PyArray1;
use pyo3::prelude::*;
use rankseq_core::segment::genes::Strand;
use rankseq_core::segment::genes::finder::{self, GeneModel, GeneTables, GeneWeights};

use crate::call::{PyWriter, raise, run};

/// Content, signals and lengths.
type TableFields = (Vec<f32>, [Vec<f32>; 4], [Vec<f32>; 5]);

fn model((content, signals, lengths): TableFields, weights: [f32; GeneWeights::COUNT]) -> PyResult<GeneModel> {
    GeneModel::new(GeneTables { content, signals, lengths }, weights.into()).map_err(raise)
}

#[pyfunction]
pub fn save_gene_model(
    py: Python,
    file: Py<PyAny>,
    tables: TableFields,
    weights: [f32; GeneWeights::COUNT],
) -> PyResult<()> {
    let model = model(tables, weights)?;
    run(py, 1, move || model.save(PyWriter(file)))
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct CachedEvidence(Arc<finder::CachedEvidence>);

#[pymethods]
impl CachedEvidence {
    #[new]
    fn new(py: Python, tables: TableFields, records: Vec<Vec<u8>>, threads: usize) -> PyResult<Self> {
        let model = model(tables, [0.0; GeneWeights::COUNT])?;
        run(py, threads, move || Ok(Self(Arc::new(finder::CachedEvidence::new(model, &records)))))
    }

    /// For each exon, five numbers: its record, its gene, 1 if it is on the reverse strand, its start and its end.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        weights: [f32; GeneWeights::COUNT],
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let trial = self.0.clone();
        let records = run(py, threads, move || Ok(trial.predict(weights.into())))?;
        let genes = records.iter().enumerate().flat_map(|(record, genes)| genes.iter().map(move |gene| (record, gene)));
        let exons = genes.enumerate().flat_map(|(number, (record, gene))| {
            let reverse = (gene.strand == Strand::Reverse) as usize;
            gene.exons.iter().flat_map(move |exon| [record, number, reverse, exon.start, exon.end])
        });
        Ok(PyArray1::from_iter(py, exons.map(|number| number as i64)))
    }
}
