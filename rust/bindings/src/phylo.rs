//! Trees from genomes or from distances.

use std::sync::Arc;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rankseq_core::lrd::DnaLrd;
use rankseq_core::phylo::{self, Rooting, TreeOptions, Triangle};

use crate::call::{UsageError, raise, run, run_with_progress};
use crate::distances::{METHODS, PyCollection, PyMatrix, method_named};
use crate::matrix_file::MatrixParser;
use crate::tree::Tree;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct PyTreeOptions {
    method: Option<String>,
    outgroup: Vec<String>,
    midpoint: bool,
    replicates: Option<usize>,
    seed: u64,
}

impl PyTreeOptions {
    fn convert(self) -> PyResult<TreeOptions> {
        let method = self.method.as_deref().map(method_named).transpose()?;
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

/// The alignment, if there is one, is FASTA.
#[pyfunction]
pub fn tree_from_genomes<'py>(
    py: Python<'py>,
    genomes: &PyCollection,
    p_and_m: (usize, usize),
    options: PyTreeOptions,
    threads: usize,
    progress: Option<Bound<PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let genomes = genomes.0.clone();
    let options = options.convert()?;
    let (p, m) = p_and_m;
    let (built, fasta) = run_with_progress(py, threads, progress, move || {
        let built = phylo::tree_from_genomes(&genomes, phylo::check_lrd(DnaLrd { p, m })?, &options)?;
        let mut fasta = Vec::new();
        built.alignment.iter().try_for_each(|alignment| alignment.write(&mut fasta))?;
        Ok((built, fasta))
    })?;
    let result = PyDict::new(py);
    result.set_item("tree", Tree(Arc::new(built.tree)))?;
    result.set_item("matrix", PyMatrix(Arc::new(built.matrix)))?;
    result.set_item("method", METHODS.into_iter().find(|method| method.1 == built.method).map(|method| method.0))?;
    result.set_item("replicates", built.replicates)?;
    result.set_item("columns", built.alignment.map_or(0, |alignment| alignment.width()))?;
    result.set_item("alignment", fasta)?;
    Ok(result)
}

#[derive(FromPyObject)]
pub enum Distances<'py> {
    Parsed(Vec<String>, PyRefMut<'py, MatrixParser>),
    Computed(PyRef<'py, PyMatrix>),
    Single(Vec<String>, PyReadonlyArray2<'py, f32>),
    Double(Vec<String>, PyReadonlyArray2<'py, f64>),
}

/// Also returns how many pairs were taken as missing and, with `keep`, the distances as a matrix.
#[pyfunction]
pub fn tree_from_distances(
    py: Python,
    distances: Distances,
    options: PyTreeOptions,
    has_cap: bool,
    keep: bool,
) -> PyResult<(Tree, usize, Option<PyMatrix>)> {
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
        let matrix = keep.then(|| PyMatrix(Arc::new(triangle.to_matrix(&names))));
        let (tree, missing) = phylo::tree_from_distances(&names, triangle, has_cap, &options)?;
        Ok((Tree(Arc::new(tree)), missing, matrix))
    })
}
