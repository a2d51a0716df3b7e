use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use rankseq_core::metrics::{self, Linkage};
use rankseq_core::store::zeroed_vec;

use crate::call::{UsageError, raise, run_by_size};

#[pyfunction]
pub fn merges(
    py: Python,
    distances: PyReadonlyArray1<f64>,
    copies: Vec<usize>,
    linkage: &str,
) -> PyResult<Vec<(usize, usize, f64)>> {
    let linkage = match linkage {
        "average" => Linkage::Average,
        "complete" => Linkage::Complete,
        "single" => Linkage::Single,
        "ward" => Linkage::Ward,
        _ => return Err(UsageError::new_err(format!("there is no linkage {linkage:?}"))),
    };
    let mut own = zeroed_vec(distances.as_slice()?.len()).map_err(raise)?;
    own.copy_from_slice(distances.as_slice()?);
    run_by_size(py, own.len(), move || linkage.merges(&mut own, &copies))
}

#[pyfunction]
pub fn components(py: Python, count: usize, firsts: Vec<usize>, seconds: Vec<usize>) -> Vec<usize> {
    py.detach(|| metrics::components(count, firsts.into_iter().zip(seconds)))
}
