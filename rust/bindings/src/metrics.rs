use std::sync::Arc;

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use rankseq_core::io;
use rankseq_core::metrics::{self, GramMetric, Metric, SearchLimits, Strands, rare_gram_length};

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

    /// For pickle.
    fn __getnewargs__(&self) -> (Vec<String>, Option<Vec<String>>) {
        (self.strings(), self.0.names.clone())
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

    fn are_nucleotides(&self) -> bool {
        metrics::are_nucleotides(&self.0.letters)
    }

    fn rare_gram_length(&self, rarity: f64, both_strands: bool) -> usize {
        rare_gram_length(&self.0.letters, rarity, strands(both_strands))
    }
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct StringComparison {
    comparison: Arc<metrics::Comparison>,
    metric: Metric,
    strands: Strands,
    collection: Arc<io::Texts>,
    threads: usize,
}

fn strands(both: bool) -> Strands {
    if both { Strands::Both } else { Strands::Given }
}

/// For each match, its query, its item and their distance.
type MatchFields = (Vec<usize>, Vec<u32>, Vec<f64>);

#[pymethods]
impl StringComparison {
    #[new]
    fn new(
        py: Python,
        metric: (String, usize, u64, bool),
        queries: &Texts,
        collection: &Texts,
        threads: usize,
    ) -> PyResult<Self> {
        let (name, n, m, both_strands) = metric;
        let strands = strands(both_strands);
        let metric = match &name[..] {
            "levenshtein" => Metric::Levenshtein,
            "hamming" => Metric::Hamming,
            "rank" => Metric::Rank,
            "lrd" => Metric::Lrd { p: n, m },
            "jensen-shannon" => Metric::Grams { metric: GramMetric::JensenShannon, n },
            "cosine" => Metric::Grams { metric: GramMetric::Cosine, n },
            "spectrum" => Metric::Grams { metric: GramMetric::Spectrum, n },
            "presence" => Metric::Grams { metric: GramMetric::Presence, n },
            "intersection" => Metric::Grams { metric: GramMetric::Intersection, n },
            _ => return Err(UsageError::new_err(format!("there is no metric {name:?}"))),
        };
        let size = queries.letter_count() + collection.letter_count();
        let sets = [queries.0.clone(), collection.0.clone()];
        let prepare = move || metrics::Comparison::new(metric, strands, &sets[0].letters, &sets[1].letters);
        let comparison = Arc::new(run_by_size(py, size, prepare)?);
        Ok(Self { comparison, metric, strands, collection: collection.0.clone(), threads })
    }

    /// The collection's distinct strings against themselves, and for each item which of them it is.
    fn without_copies<'py>(&self, py: Python<'py>) -> PyResult<(Self, Bound<'py, PyArray1<i64>>)> {
        let Self { metric, strands, threads, .. } = *self;
        let collection = self.collection.clone();
        let (smaller, inverse) = run(py, 1, move || {
            let (letters, inverse) = metrics::distinct(&collection.letters);
            let mut copies = vec![0; letters.len()];
            inverse.iter().for_each(|&item| copies[item] += 1);
            let comparison = Arc::new(metrics::Comparison::with_copies(metric, strands, [&letters; 2], &copies)?);
            let collection = Arc::new(io::Texts { letters, names: None });
            Ok((Self { comparison, metric, strands, collection, threads }, inverse))
        })?;
        Ok((smaller, PyArray1::from_iter(py, inverse.into_iter().map(|item| item as i64))))
    }

    fn components<'py>(&self, py: Python<'py>, within: f64) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let comparison = self.comparison.clone();
        let groups = run(py, self.threads, move || comparison.components(within))?;
        Ok(PyArray1::from_iter(py, groups.into_iter().map(|group| group as i64)))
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
        let search = move || comparison.nearest(SearchLimits { count, within }, candidates.as_ref());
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
