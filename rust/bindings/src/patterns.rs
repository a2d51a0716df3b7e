use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rankseq_core::segment::proteins;

use crate::call::run;

#[pyclass(frozen, module = "rankseq._core")]
pub struct Patterns(Arc<proteins::Patterns>);

/// Sequence, start, end, pattern, and the matches expected by chance.
type HitFields = (usize, usize, usize, usize, f64);

#[pymethods]
impl Patterns {
    /// Raises a ValueError of the number of a faulty expression and the cause.
    #[new]
    fn new(py: Python, expressions: Vec<String>) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| proteins::Patterns::new(&expressions)).map_err(PyValueError::new_err)?)))
    }

    fn find(&self, py: Python, sequences: Vec<PyBackedBytes>, threads: usize) -> PyResult<Vec<HitFields>> {
        let patterns = self.0.clone();
        let hits = run(py, threads, move || {
            patterns.find(&sequences.iter().map(|letters| letters.iter().copied()).collect())
        })?;
        Ok(hits.iter().map(|hit| (hit.sequence, hit.start, hit.end, hit.pattern, hit.expected)).collect())
    }
}
