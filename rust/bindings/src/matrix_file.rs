//! The numbers of a matrix file, a row at a time.

use pyo3::prelude::*;
use rankseq_core::phylo::{self, Triangle};

use crate::call::{UsageError, raise};

/// Whatever takes it uses it up.
#[pyclass(module = "rankseq._core")]
pub struct MatrixParser {
    parser: Option<phylo::MatrixParser>,
    #[pyo3(set)]
    are_percent_identities: bool,
}

#[pymethods]
impl MatrixParser {
    #[new]
    fn new(taxa: usize) -> PyResult<Self> {
        Ok(Self { parser: Some(phylo::MatrixParser::new(taxa).map_err(raise)?), are_percent_identities: false })
    }

    fn add(&mut self, row: usize, column: usize, cells: &str) -> PyResult<usize> {
        self.parser()?.add(row, column, cells).map_err(UsageError::new_err)
    }

    #[getter]
    fn diagonal(&mut self) -> PyResult<Option<f64>> {
        Ok(self.parser()?.diagonal)
    }

    #[getter]
    fn range(&mut self) -> PyResult<(f64, f64)> {
        Ok(self.parser()?.range)
    }

    #[getter]
    fn has_decimals(&mut self) -> PyResult<bool> {
        Ok(self.parser()?.has_decimals)
    }
}

fn used_up() -> PyErr {
    UsageError::new_err("this matrix has been used already")
}

impl MatrixParser {
    fn parser(&mut self) -> PyResult<&mut phylo::MatrixParser> {
        self.parser.as_mut().ok_or_else(used_up)
    }

    pub fn finish(&mut self) -> PyResult<Triangle> {
        Ok(self.parser.take().ok_or_else(used_up)?.finish(self.are_percent_identities))
    }
}
