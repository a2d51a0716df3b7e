//! Genomes that are read for comparing, and their distances as a matrix or as pairs.

use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rankseq_core::lrd::DnaLrd;
use rankseq_core::phylo::{self, CAP, Collection, Matrix, Method, Pair, Pairs, Selection};

use crate::call::{PyWriter, UsageError, run, run_with_progress};
use crate::index::{GenomeFile, PyReference};
use crate::io::Reader;

pub const METHODS: [(&str, Method); 4] = [
    ("ml", Method::MaximumLikelihood),
    ("bme", Method::Balanced),
    ("nj", Method::NeighbourJoining),
    ("upgma", Method::Upgma),
];

pub fn method_named(name: &str) -> PyResult<Method> {
    let found = METHODS.into_iter().find(|method| method.0 == name).map(|method| method.1);
    found.ok_or_else(|| UsageError::new_err(format!("method must be 'ml', 'bme', 'nj' or 'upgma', not {name:?}")))
}

#[pyclass(frozen, name = "Collection", module = "rankseq._core")]
pub struct PyCollection(pub Arc<Collection>);

#[pymethods]
impl PyCollection {
    #[staticmethod]
    fn from_reference(py: Python, reference: &PyReference, threads: usize) -> PyResult<Self> {
        let reference = reference.0.clone();
        run(py, threads, move || Ok(Self(Arc::new(Collection::from_reference(&reference)))))
    }

    /// An alignment is kept if the tree's `method` may use it.
    #[staticmethod]
    fn from_records(py: Python, reader: &mut Reader, method: Option<&str>, threads: usize) -> PyResult<Self> {
        let mut reader = reader.take()?;
        let most_cells = phylo::most_alignment_cells(method.map(method_named).transpose()?);
        run(py, threads, move || Ok(Self(Arc::new(Collection::from_records(&mut reader, most_cells)?))))
    }

    #[staticmethod]
    fn from_files(
        py: Python,
        genomes: Vec<(String, Vec<GenomeFile>)>,
        max_distance: Option<f64>,
        threads: usize,
    ) -> PyResult<Self> {
        let convert = |file: GenomeFile| match file {
            GenomeFile::Path(path) => Ok(phylo::GenomeFile::Path(path)),
            GenomeFile::Opened(mut reader) => reader.take().map(|reader| phylo::GenomeFile::Opened(Box::new(reader))),
        };
        let named = |(name, files): (String, Vec<GenomeFile>)| {
            Ok((name, files.into_iter().map(convert).collect::<PyResult<_>>()?))
        };
        let genomes = genomes.into_iter().map(named).collect::<PyResult<_>>()?;
        let expect_far_pairs = max_distance.is_none_or(phylo::reaches_genes);
        run(py, threads, move || Ok(Self(Arc::new(Collection::from_files(genomes, expect_far_pairs)?))))
    }

    /// For each its name, records and letters; and for reads, the depth and the error rate.
    #[allow(clippy::type_complexity)]
    fn genomes(&self) -> Vec<(&str, u64, u64, Option<(f64, f64)>)> {
        self.0
            .genomes
            .iter()
            .map(|genome| (&genome.name[..], genome.records, genome.len, genome.depth_and_errors()))
            .collect()
    }

    fn notes(&self) -> &[String] {
        &self.0.notes
    }

    fn gap_note(&self) -> Option<&String> {
        self.0.gap_note.as_ref()
    }

    fn has_alignment(&self) -> bool {
        self.0.has_alignment()
    }

    fn share_of_at(&self) -> f64 {
        self.0.share_of_at()
    }
}

#[pyclass(frozen, name = "Matrix", module = "rankseq._core")]
pub struct PyMatrix(pub Arc<Matrix>);

#[pymethods]
impl PyMatrix {
    /// `values` and `aligned_fractions` are row by row.
    #[new]
    fn new(
        rows: Vec<String>,
        columns: Vec<String>,
        values: PyReadonlyArray1<f64>,
        aligned_fractions: PyReadonlyArray1<f32>,
        symmetric: bool,
        first_row: Option<usize>,
        continues: bool,
    ) -> PyResult<Self> {
        let values = values.as_slice()?.to_vec();
        if values.len() != rows.len() * columns.len() {
            return Err(UsageError::new_err("a matrix needs a value for each row and column"));
        }
        let aligned_fractions = aligned_fractions.as_slice()?.to_vec();
        Ok(Self(Arc::new(Matrix { rows, columns, values, aligned_fractions, symmetric, first_row, continues })))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let fractions = PyArray1::from_slice(py, &self.0.aligned_fractions);
        (self.rows(), self.columns(), self.values(py), fractions, self.0.symmetric, self.0.first_row, self.0.continues)
            .into_pyobject(py)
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
        (self.0.pairs_at(CAP).count(), self.0.pairs_at(CAP).take(most).map(names).collect())
    }

    /// None if the distances were given, or are raw.
    fn pairs(&self, py: Python, max_distance: Option<f64>) -> Option<PyPairs> {
        py.detach(|| Pairs::of_matrix(&self.0, max_distance).map(|pairs| PyPairs(Arc::new(pairs))))
    }

    fn write(&self, py: Python, file: Py<PyAny>, phylip: bool) -> PyResult<()> {
        let matrix = self.0.clone();
        run(py, 1, move || matrix.write(PyWriter(file), phylip))
    }
}

#[pyclass(frozen, name = "Pairs", module = "rankseq._core")]
pub struct PyPairs(Arc<Pairs>);

#[pymethods]
impl PyPairs {
    #[new]
    fn new(
        rows: Vec<String>,
        columns: Vec<String>,
        listed: &[u8],
        first_row: Option<usize>,
        is_complete: bool,
        continues: bool,
    ) -> Self {
        let listed = bytemuck::pod_collect_to_vec(listed);
        Self(Arc::new(Pairs { rows, columns, first_row, listed, is_complete, continues }))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let Pairs { rows, columns, first_row, listed, is_complete, continues } = &*self.0;
        (rows, columns, bytemuck::cast_slice::<_, u8>(listed), first_row, is_complete, continues).into_pyobject(py)
    }

    /// Of the first members, and of the second.
    fn names(&self) -> (&[String], &[String]) {
        (&self.0.rows, &self.0.columns)
    }

    /// How many pairs there are, and how many of them have a distance.
    fn counts(&self) -> (usize, usize) {
        (self.0.count(), self.0.listed.iter().filter(|pair| pair.distance().is_some()).count())
    }

    /// The numbers of the two members, the distance, the ANI and the aligned fraction.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let numbers = |field: fn(Pair) -> u32| PyArray1::from_iter(py, self.0.iter().map(field));
        let values = |field: fn(Pair) -> Option<f64>| {
            PyArray1::from_iter(py, self.0.iter().map(|pair| field(pair).unwrap_or(f64::NAN)))
        };
        (
            numbers(|pair| pair.row),
            numbers(|pair| pair.column),
            values(Pair::distance),
            values(|pair| pair.distance().map(phylo::identity_at)),
            values(|pair| Some(pair.aligned_fraction as f64)),
        )
            .into_pyobject(py)
    }

    fn write(&self, py: Python, file: Py<PyAny>) -> PyResult<()> {
        let pairs = self.0.clone();
        run(py, 1, move || pairs.write(PyWriter(file)))
    }
}

/// p and m, each as given or else chosen for genomes with this share of A and T.
#[pyfunction]
pub fn choose_parameters(share_of_at: f64, p: Option<usize>, m: Option<usize>) -> (usize, usize) {
    let DnaLrd { p, m } = phylo::choose_lrd(share_of_at, p, m);
    (p, m)
}

/// The genomes, the queries, the part counted from 0 with the number of parts, and p and m.
#[derive(FromPyObject)]
pub struct Request<'py>(
    PyRef<'py, PyCollection>,
    Option<PyRef<'py, PyCollection>>,
    Option<(usize, usize)>,
    (usize, usize),
);

impl Request<'_> {
    fn run<T: Send + 'static>(
        self,
        threads: usize,
        progress: Option<Bound<PyAny>>,
        work: impl FnOnce(&Collection, Selection, DnaLrd) -> rankseq_core::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let Self(genomes, queries, part, (p, m)) = self;
        let py = genomes.py();
        let genomes = genomes.0.clone();
        let queries = queries.map(|queries| queries.0.clone());
        run_with_progress(py, threads, progress, move || {
            let selection = match (&queries, part) {
                (Some(queries), _) => Selection::Queries(queries),
                (None, Some((part, parts))) => Selection::Part { part, parts },
                (None, None) => Selection::All,
            };
            work(&genomes, selection, phylo::check_lrd(DnaLrd { p, m })?)
        })
    }
}

#[pyfunction]
pub fn distance_matrix(request: Request, threads: usize, progress: Option<Bound<PyAny>>) -> PyResult<PyMatrix> {
    Ok(PyMatrix(Arc::new(request.run(threads, progress, phylo::distance_matrix)?)))
}

#[pyfunction]
pub fn distance_pairs(
    request: Request,
    max_distance: Option<f64>,
    threads: usize,
    progress: Option<Bound<PyAny>>,
) -> PyResult<PyPairs> {
    let pairs = request.run(threads, progress, move |genomes, selection, lrd| {
        phylo::distance_pairs(genomes, selection, lrd, max_distance)
    })?;
    Ok(PyPairs(Arc::new(pairs)))
}

/// Also returns p, which is chosen for the columns unless it is given.
#[pyfunction]
pub fn raw_distances(
    py: Python,
    rows: &PyReference,
    columns: Option<&PyReference>,
    p: Option<usize>,
    m: usize,
    threads: usize,
    progress: Option<Bound<PyAny>>,
) -> PyResult<(PyMatrix, usize)> {
    let genomes = &columns.unwrap_or(rows).0;
    let at = (genomes.composition[0] + genomes.composition[3]) as f64 / genomes.bases().max(1) as f64;
    let lrd = phylo::choose_lrd(at, p, Some(m));
    let rows = rows.0.clone();
    let columns = columns.map(|columns| columns.0.clone());
    let matrix =
        run_with_progress(py, threads, progress, move || phylo::raw_distances(&rows, columns.as_deref(), lrd))?;
    Ok((PyMatrix(Arc::new(matrix)), lrd.p))
}
