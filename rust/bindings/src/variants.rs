//! Genotypes from VCF and BCF, and the cells of tables of genotypes.

use std::sync::Once;

use numpy::PyArray1;
use pyo3::prelude::*;
use rankseq_core::io::{self, Codes};
use rankseq_core::variants::{self, Dosages, Marker};

use crate::call::{raise, run};
use crate::io::Source;

#[pyclass(module = "rankseq._core", get_all)]
pub struct VcfColumns {
    samples: Py<PyAny>,
    ids: Py<PyAny>,
    contigs: Py<PyAny>,
    positions: Py<PyAny>,
    references: Py<PyAny>,
    alternatives: Py<PyAny>,
    dosages: Py<PyAny>,
    ploidy: usize,
    omissions: Py<PyAny>,
}

/// The core turns them into an error that says that the file is damaged, so users need not see their backtraces.
fn silence_panics_of_noodles() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !panic.location().is_some_and(|location| location.file().contains("noodles-bcf")) {
                report(panic);
            }
        }));
    });
}

#[pyfunction]
pub fn read_vcf(py: Python, source: &mut Source, threads: usize) -> PyResult<VcfColumns> {
    silence_panics_of_noodles();
    let source = source.take()?;
    let genotypes = run(py, threads, move || variants::read_vcf(source))?;
    let column = |field: fn(&Marker) -> &str| {
        PyResult::Ok(pyo3::types::PyList::new(py, genotypes.markers.iter().map(field))?.into_any().unbind())
    };
    let positions = genotypes.markers.iter().map(|marker| marker.position as i64);
    let omissions = &genotypes.omissions;
    let omissions = [
        ("failed_records", omissions.failed_records),
        ("spanning_deletions", omissions.spanning_deletions),
        ("records_without_calls", omissions.records_without_calls),
        ("failed_calls", omissions.failed_calls),
        ("uncounted_calls", omissions.uncounted_calls),
        ("calls_of_lower_ploidy", omissions.calls_of_lower_ploidy),
    ];
    Ok(VcfColumns {
        samples: genotypes.samples.into_pyobject(py)?.unbind(),
        ids: column(|marker| &marker.id)?,
        contigs: column(|marker| &marker.contig)?,
        positions: PyArray1::from_iter(py, positions).into_any().unbind(),
        references: column(|marker| &marker.reference)?,
        alternatives: column(|marker| &marker.alternatives)?,
        dosages: match genotypes.dosages {
            Dosages::Whole(copies) => PyArray1::from_vec(py, copies).into_any().unbind(),
            Dosages::Fractional(copies) => PyArray1::from_vec(py, copies).into_any().unbind(),
        },
        ploidy: genotypes.ploidy,
        omissions: omissions.into_pyobject(py)?.unbind(),
    })
}

#[pyclass(module = "rankseq._core")]
#[derive(Default)]
pub struct CodedCells(io::CodedCells);

#[pymethods]
impl CodedCells {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add_row(&mut self, row: &str) -> PyResult<()> {
        self.0.add_row(row).map_err(raise)
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> (Bound<'py, PyAny>, Vec<String>) {
        match std::mem::take(&mut self.0).finish() {
            (Codes::Narrow(codes), words) => (PyArray1::from_vec(py, codes).into_any(), words),
            (Codes::Wide(codes), words) => (PyArray1::from_vec(py, codes).into_any(), words),
        }
    }
}
