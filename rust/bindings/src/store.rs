//! Stored files whose sections Python lays out.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rankseq_core::store::{self, Kind, Stored};

use crate::call::{PyWriter, run};

/// Tag, version and description.
type KindFields = ([u8; 8], u64, String);

fn kind((tag, version, description): &KindFields) -> Kind<'_> {
    Kind { tag, version: *version, description }
}

#[pyfunction]
pub fn write_sections(py: Python, file: Py<PyAny>, fields: KindFields, sections: Vec<PyBackedBytes>) -> PyResult<()> {
    run(py, 1, move || {
        store::write(PyWriter(file), &kind(&fields), &sections.iter().map(|section| &section[..]).collect::<Vec<_>>())
    })
}

#[pyfunction]
pub fn read_sections(py: Python<'_>, path: PathBuf, fields: KindFields) -> PyResult<Vec<Bound<'_, PyArray1<u8>>>> {
    let sections: Vec<Vec<u8>> = run(py, 1, move || {
        let mut stored = Stored::open(&path, &kind(&fields))?;
        (0..stored.sections_left()).map(|_| stored.section()?.to_vec()).collect()
    })?;
    Ok(sections.into_iter().map(|section| PyArray1::from_vec(py, section)).collect())
}
