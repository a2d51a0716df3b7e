use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rankseq_core::lrd::{Halves, lrd};

use crate::call::run_by_size;

/// For each half, the sum of the offsets below m and the count of p-mers that cost m.
/// If `wide`, the strings are UTF-32 in little-endian order.
#[pyfunction]
pub fn lrd_halves(
    py: Python,
    x: PyBackedBytes,
    y: PyBackedBytes,
    wide: bool,
    p: usize,
    m: u64,
) -> PyResult<[(u64, u64); 2]> {
    let code_points =
        |bytes: &[u8]| bytes.as_chunks().0.iter().map(|&point| u32::from_le_bytes(point)).collect::<Vec<_>>();
    let Halves { left, right } = run_by_size(py, x.len() + y.len(), move || {
        if wide { lrd(&code_points(&x), &code_points(&y), p, m) } else { lrd(&x, &y, p, m) }
    })?;
    Ok([left, right].map(|half| (half.offsets, half.capped)))
}
