use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rankseq_core::io;
use rankseq_core::metrics::{self, Metric, Profile, Wanted, telling_length};

use crate::call::{UsageError, run, run_by_size, run_with_progress};
use crate::io::{Reader, Source};

#[pyclass(frozen, module = "rankseq._core")]
pub struct Texts(Arc<io::Texts>);

impl From<io::Texts> for Texts {
    fn from(texts: io::Texts) -> Self {
        Self(Arc::new(texts))
    }
}

#[pymethods]
impl Texts {
    #[new]
    fn new(strings: Vec<PyBackedStr>, names: Option<Vec<String>>) -> Self {
        io::Texts { letters: strings.iter().map(|string| string.chars().map(u32::from)).collect(), names }.into()
    }

    #[staticmethod]
    fn read(py: Python, source: &mut Source, distinct: bool) -> PyResult<(Self, Vec<String>)> {
        let source = source.take()?;
        run(py, 1, move || io::Texts::read(source, distinct)).map(|(texts, notes)| (texts.into(), notes))
    }

    #[staticmethod]
    fn from_records(py: Python, reader: &mut Reader, distinct: bool) -> PyResult<(Self, Vec<String>)> {
        let reader = reader.take()?;
        run(py, 1, move || io::Texts::from_records(reader, distinct)).map(|(texts, notes)| (texts.into(), notes))
    }

    fn __len__(&self) -> usize {
        self.0.letters.len()
    }

    fn letter_count(&self) -> usize {
        self.0.letters.items.len()
    }

    fn has_names(&self) -> bool {
        self.0.names.is_some()
    }

    fn names(&self, indices: Vec<usize>) -> Vec<String> {
        indices.into_iter().map(|index| self.0.name(index)).collect()
    }

    fn strings(&self) -> Vec<String> {
        (0..self.__len__()).map(|index| self.0.string(index)).collect()
    }

    fn take(&self, indices: Vec<usize>) -> Self {
        self.0.take(&indices).into()
    }

    fn telling_length(&self, rarity: f64) -> usize {
        telling_length(&self.0.letters, rarity)
    }
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct Comparison {
    comparison: Arc<metrics::Comparison>,
    threads: usize,
}

/// For each match, its query, its item and their distance.
type MatchFields = (Vec<usize>, Vec<u32>, Vec<f64>);

#[pymethods]
impl Comparison {
    #[new]
    fn new(
        py: Python,
        metric: (String, usize, u64),
        queries: &Texts,
        collection: &Texts,
        threads: usize,
    ) -> PyResult<Self> {
        let (name, n, m) = metric;
        let metric = match &name[..] {
            "levenshtein" => Metric::Levenshtein,
            "hamming" => Metric::Hamming,
            "rank" => Metric::Rank,
            "lrd" => Metric::Lrd { p: n, m },
            "jensen-shannon" => Metric::Profile { profile: Profile::JensenShannon, n },
            "cosine" => Metric::Profile { profile: Profile::Cosine, n },
            "spectrum" => Metric::Profile { profile: Profile::Spectrum, n },
            "presence" => Metric::Profile { profile: Profile::Presence, n },
            "intersection" => Metric::Profile { profile: Profile::Intersection, n },
            _ => return Err(UsageError::new_err(format!("there is no metric {name:?}"))),
        };
        let size = queries.letter_count() + collection.letter_count();
        let (queries, collection) = (queries.0.clone(), collection.0.clone());
        let prepare = move || metrics::Comparison::new(metric, &queries.letters, &collection.letters);
        Ok(Self { comparison: Arc::new(run_by_size(py, size, prepare)?), threads })
    }

    /// Row by row.
    fn matrix<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let comparison = self.comparison.clone();
        Ok(PyArray1::from_vec(py, run(py, self.threads, move || comparison.matrix())?))
    }

    fn condensed<'py>(&self, py: Python<'py>, items: PyReadonlyArray1<i64>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let comparison = self.comparison.clone();
        let items: Vec<u32> = items.as_array().iter().map(|&item| item as u32).collect();
        Ok(PyArray1::from_vec(py, run(py, self.threads, move || comparison.condensed(&items))?))
    }

    #[pyo3(signature = (count, within, candidates=None, progress=None))]
    fn nearest(
        &self,
        py: Python,
        count: usize,
        within: f64,
        candidates: Option<PyReadonlyArray2<i64>>,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<MatchFields> {
        let comparison = self.comparison.clone();
        let candidates: Option<metrics::Strings> = candidates
            .map(|rows| rows.as_array().outer_iter().map(|row| row.into_iter().map(|&item| item as u32)).collect());
        let search = move || comparison.nearest(Wanted { count, within }, candidates.as_ref());
        let found = run_with_progress(py, self.threads, progress, search)?.into_iter().enumerate();
        Ok(found.flat_map(|(query, row)| row.into_iter().map(move |near| (query, near.item, near.distance))).collect())
    }
}

/// For each related pair of proteins, its query, its item and its bits.
#[pyfunction]
pub fn homologues(
    py: Python,
    queries: &Texts,
    collection: &Texts,
    least_bits: f64,
    threads: usize,
) -> PyResult<MatchFields> {
    let (queries, collection) = (queries.0.clone(), collection.0.clone());
    let pairs = run(py, threads, move || metrics::homologues(&queries.letters, &collection.letters, least_bits))?;
    Ok(pairs.iter().map(|pair| (pair.query, pair.item as u32, pair.bits)).collect())
}
