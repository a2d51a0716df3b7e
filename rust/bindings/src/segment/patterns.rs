use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use rankseq_core::Error;
use rankseq_core::segment::proteins::{self, PatternMatch};

use crate::call::{raise, run};

#[pyclass(frozen, module = "rankseq._core")]
pub struct Patterns(Arc<proteins::Patterns>);

/// A list for each of: the sequence, the start, the end, the pattern, and the matches that chance would give.
type MatchColumns = (Vec<usize>, Vec<usize>, Vec<usize>, Vec<usize>, Vec<f64>);

#[pymethods]
impl Patterns {
    /// The file and the names are for the message about a faulty expression.
    #[new]
    fn new(py: Python, expressions: Vec<String>, file: &str, names: Vec<String>) -> PyResult<Self> {
        let refuse =
            |(at, cause): (usize, String)| raise(Error::in_record(file, format!("pattern {}", names[at]), cause));
        Ok(Self(Arc::new(py.detach(|| proteins::Patterns::new(&expressions)).map_err(refuse)?)))
    }

    fn find(&self, py: Python, sequences: Vec<PyBackedBytes>, threads: usize) -> PyResult<MatchColumns> {
        let patterns = self.0.clone();
        let matches = run(py, threads, move || {
            patterns.find(&sequences.iter().map(|letters| letters.iter().copied()).collect())
        })?;
        let fields =
            |PatternMatch { sequence, start, end, pattern, expected }| (sequence, start, end, pattern, expected);
        Ok(matches.into_iter().map(fields).collect())
    }
}
