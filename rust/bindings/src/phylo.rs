use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rankseq_core::lrd::DnaLrd;
use rankseq_core::phylo::{self, CalibratedLrd, Method, Rooting, TreeOptions, Triangle};

use crate::call::{PyWriter, UsageError, raise, run, run_with_progress};
use crate::index::PyReference;
use crate::matrix_file::MatrixParser;
use crate::tree::Tree;

#[pyclass(frozen, module = "rankseq._core")]
pub struct Matrix(Arc<phylo::Matrix>);

#[pymethods]
impl Matrix {
    /// `values` are row by row.
    #[new]
    fn new(
        rows: Vec<String>,
        columns: Vec<String>,
        values: PyReadonlyArray1<f64>,
        symmetric: bool,
        continues: bool,
    ) -> PyResult<Self> {
        let values = values.as_slice()?.to_vec();
        if values.len() != rows.len() * columns.len() {
            return Err(UsageError::new_err("a matrix needs a value for each row and column"));
        }
        Ok(Self(Arc::new(phylo::Matrix { rows, columns, values, symmetric, continues })))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.rows(), self.columns(), self.values(py), self.0.symmetric, self.0.continues).into_pyobject(py)
    }

    fn rows(&self) -> &[String] {
        &self.0.rows
    }

    fn columns(&self) -> &[String] {
        &self.0.columns
    }

    fn is_symmetric(&self) -> bool {
        self.0.symmetric
    }

    /// Row by row.
    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, &self.0.values)
    }

    /// How many pairs are unrelated, and the first few.
    fn unrelated(&self, most: usize) -> (usize, Vec<(&str, &str)>) {
        let names = |(row, column): (usize, usize)| (&self.0.rows[row][..], &self.0.columns[column][..]);
        (self.0.pairs_at(phylo::CAP).count(), self.0.pairs_at(phylo::CAP).take(most).map(names).collect())
    }

    fn write(&self, py: Python, file: Py<PyAny>, phylip: bool) -> PyResult<()> {
        let matrix = self.0.clone();
        run(py, 1, move || matrix.write(PyWriter(file), phylip))
    }
}

/// p and m, each as given or else chosen for these genomes.
#[pyfunction]
pub fn choose_parameters(genomes: &PyReference, p: Option<usize>, m: Option<usize>) -> (usize, usize) {
    let DnaLrd { p, m } = CalibratedLrd::choose(&genomes.0, p, m);
    (p, m)
}

#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn distances(
    py: Python,
    queries: &PyReference,
    references: Option<&PyReference>,
    p_and_m: (usize, usize),
    raw: bool,
    part: Option<(usize, usize)>,
    threads: usize,
    progress: Option<Bound<PyAny>>,
) -> PyResult<Matrix> {
    let queries = queries.0.clone();
    let references = references.map(|references| references.0.clone());
    let (p, m) = p_and_m;
    let matrix = run_with_progress(py, threads, progress, move || match (raw, part) {
        (true, _) => phylo::raw_distances(&queries, references.as_deref(), DnaLrd { p, m }),
        (_, Some((part, parts))) => {
            phylo::part_of_distances(&queries, part, parts, CalibratedLrd::new(DnaLrd { p, m })?)
        }
        _ => phylo::distances(&queries, references.as_deref(), CalibratedLrd::new(DnaLrd { p, m })?),
    })?;
    Ok(Matrix(Arc::new(matrix)))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct PyTreeOptions {
    method: String,
    outgroup: Vec<String>,
    midpoint: bool,
    replicates: usize,
    seed: u64,
}

impl PyTreeOptions {
    fn convert(self) -> PyResult<TreeOptions> {
        let method = match &self.method[..] {
            "bme" => Method::Balanced,
            "nj" => Method::NeighbourJoining,
            "upgma" => Method::Upgma,
            other => {
                return Err(UsageError::new_err(format!("method must be 'bme', 'nj' or 'upgma', not {other:?}")));
            }
        };
        let rooting = match (self.midpoint, self.outgroup.is_empty()) {
            (false, true) => Rooting::Default,
            (true, true) => Rooting::Midpoint,
            (false, false) => Rooting::Outgroup(self.outgroup),
            (true, false) => {
                return Err(UsageError::new_err("root by an outgroup or at the midpoint, not both"));
            }
        };
        Ok(TreeOptions { method, rooting, replicates: self.replicates, seed: self.seed })
    }
}

#[pyfunction]
pub fn tree_from_genomes(
    py: Python,
    genomes: &PyReference,
    p_and_m: (usize, usize),
    options: PyTreeOptions,
    threads: usize,
    progress: Option<Bound<PyAny>>,
) -> PyResult<(Tree, Matrix)> {
    let genomes = genomes.0.clone();
    let options = options.convert()?;
    let (p, m) = p_and_m;
    let work = move || phylo::tree_from_genomes(&genomes, CalibratedLrd::new(DnaLrd { p, m })?, &options);
    let (tree, matrix) = run_with_progress(py, threads, progress, work)?;
    Ok((Tree(Arc::new(tree)), Matrix(Arc::new(matrix))))
}

#[derive(FromPyObject)]
pub enum Distances<'py> {
    Parsed(Vec<String>, PyRefMut<'py, MatrixParser>),
    Computed(PyRef<'py, Matrix>),
    Single(Vec<String>, PyReadonlyArray2<'py, f32>),
    Double(Vec<String>, PyReadonlyArray2<'py, f64>),
}

/// With `keep`, also returns the distances as a matrix.
#[pyfunction]
pub fn tree_from_distances(
    py: Python,
    distances: Distances,
    options: PyTreeOptions,
    keep: bool,
) -> PyResult<(Tree, Option<Matrix>)> {
    fn from_square<T: Copy + Into<f64> + Sync>(
        py: Python,
        names: Vec<String>,
        values: &[T],
    ) -> PyResult<(Vec<String>, Triangle)> {
        let triangle = py.detach(|| Triangle::from_square(&names, values)).map_err(raise)?;
        Ok((names, triangle))
    }
    let options = options.convert()?;
    let (names, triangle) = match distances {
        Distances::Parsed(names, mut parser) => (names, parser.finish()?),
        Distances::Computed(matrix) => from_square(py, matrix.0.rows.clone(), &matrix.0.values)?,
        Distances::Single(names, values) => from_square(py, names, values.as_slice()?)?,
        Distances::Double(names, values) => from_square(py, names, values.as_slice()?)?,
    };
    run(py, 1, move || {
        let matrix = keep.then(|| Matrix(Arc::new(triangle.to_matrix(&names))));
        Ok((Tree(Arc::new(phylo::tree_from_distances(&names, triangle, &options)?)), matrix))
    })
}
