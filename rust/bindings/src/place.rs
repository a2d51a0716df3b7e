use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use rankseq_core::align::{Fragments, Layout};
use rankseq_core::phylo::place::{self, Basis, Outputs, QuerySet, Ranks, References, TableRow};

use crate::align::layout;
use crate::call::{PyWriter, run, run_with_progress};
use crate::index::{GenomeFile, PyReference};
use crate::io::Reader;
use crate::tree::Tree;

#[derive(FromPyObject)]
enum PyReferences<'py> {
    MaybeAligned(PyRefMut<'py, Reader>),
    Unaligned(PyRef<'py, PyReference>),
}

/// Reads, their mates, whether one file is interleaved, and a name if they are one sample; or named files.
#[derive(FromPyObject)]
enum Queries<'py> {
    Reads(PyRefMut<'py, Reader>, Option<PyRefMut<'py, Reader>>, Option<bool>, Option<String>),
    Genomes(Vec<(String, GenomeFile<'py>)>),
}

/// The fields of `Ranks`.
type PyRanks = (Vec<(String, f64)>, Vec<String>, Vec<Vec<Option<u32>>>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PyOutputs {
    jplace: Option<Py<PyAny>>,
    table: Option<Py<PyAny>>,
    unplaced: Option<Py<PyAny>>,
    hold: bool,
    graft: bool,
    ranks: Option<PyRanks>,
    invocation: String,
}

#[derive(IntoPyObject)]
struct Placed {
    queries: u64,
    placed: u64,
    mass: Vec<f64>,
    grafted: Option<Tree>,
    table: PlacementColumns,
    unplaced: Vec<String>,
    notes: Vec<String>,
}

#[derive(IntoPyObject)]
struct PlacementColumns {
    query: Vec<String>,
    count: Vec<u64>,
    best_edge: Vec<usize>,
    weight: Vec<f64>,
    central_edge: Vec<usize>,
    distal_length: Vec<f64>,
    pendant_length: Vec<f64>,
    edpl: Vec<f64>,
    tip: Vec<String>,
    rank: Vec<String>,
    taxon: Vec<String>,
}

impl From<Vec<TableRow>> for PlacementColumns {
    fn from(rows: Vec<TableRow>) -> Self {
        Self {
            query: rows.iter().map(|row| row.query.clone()).collect(),
            count: rows.iter().map(|row| row.count).collect(),
            best_edge: rows.iter().map(|row| row.best.edge).collect(),
            weight: rows.iter().map(|row| row.best.weight).collect(),
            central_edge: rows.iter().map(|row| row.central_edge).collect(),
            distal_length: rows.iter().map(|row| row.best.distal).collect(),
            pendant_length: rows.iter().map(|row| row.best.pendant).collect(),
            edpl: rows.iter().map(|row| row.edpl).collect(),
            tip: rows.iter().map(|row| row.tip.clone()).collect(),
            rank: rows.iter().map(|row| row.rank.clone()).collect(),
            taxon: rows.iter().map(|row| row.taxon.clone()).collect(),
        }
    }
}

#[pyclass(frozen, module = "rankseq._core")]
pub struct Backbone(Arc<place::Backbone>);

#[pymethods]
impl Backbone {
    #[staticmethod]
    fn prepare(
        py: Python,
        tree: &Tree,
        references: PyReferences,
        nearest: bool,
        threads: usize,
    ) -> PyResult<(Self, Vec<String>)> {
        let tree = (*tree.0).clone();
        let references = match references {
            PyReferences::MaybeAligned(mut reader) => Err(reader.take()?),
            PyReferences::Unaligned(packed) => Ok(References::from((*packed.0).clone())),
        };
        run(py, threads, move || {
            let mut notes = Vec::new();
            let references = references.or_else(|mut reader| References::read(&mut reader, &mut notes))?;
            Ok((Self(Arc::new(place::Backbone::prepare(tree, references, nearest)?)), notes))
        })
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, threads: usize) -> PyResult<Self> {
        run(py, threads, move || Ok(Self(Arc::new(place::Backbone::open(&path)?))))
    }

    fn save(&self, py: Python, file: Py<PyAny>) -> PyResult<()> {
        let backbone = self.0.clone();
        run(py, 1, move || backbone.save(PyWriter(file)))
    }

    fn tree(&self) -> Tree {
        Tree(Arc::new(self.0.tree.clone()))
    }

    fn reference(&self) -> PyReference {
        PyReference(Arc::new(self.0.reference().clone()))
    }

    fn basis(&self) -> &'static str {
        match self.0.basis {
            Basis::GivenAlignment => "given alignment",
            Basis::OwnAlignment => "own alignment",
            Basis::Distances => "distances",
            Basis::Nearest => "nearest",
        }
    }

    /// The columns, the shape of the gamma distribution and the tree's log-likelihood.
    fn model(&self) -> Option<(usize, f64, f64)> {
        self.0.likelihood.as_ref().map(|fitted| {
            (fitted.reconstruction.columns.len(), fitted.reconstruction.model.alpha, fitted.tree_log_likelihood)
        })
    }

    fn place(
        &self,
        py: Python,
        queries: Queries,
        outputs: PyOutputs,
        threads: usize,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<Placed> {
        let (reads, files) = match queries {
            Queries::Reads(mut reads, mates, interleaved, sample) => {
                (Some((sample, layout(&mut reads, mates, interleaved)?)), Vec::new())
            }
            Queries::Genomes(files) => (None, GenomeFile::openers(files)?),
        };
        let PyOutputs { jplace, table, unplaced, hold, graft, ranks, invocation } = outputs;
        let [jplace, table, unplaced] = [jplace, table, unplaced].map(|file| file.map(PyWriter));
        let ranks = ranks.map(|(ranks, taxa, of_genomes)| Ranks { ranks, taxa, of_genomes });
        let backbone = self.0.clone();
        run_with_progress(py, threads, progress, move || {
            let genomes = files
                .into_iter()
                .map(|(name, open)| Ok((Some(name), Layout { reads: open()?, mates: None, interleaved: Some(false) })));
            let sets = reads.map(Ok).into_iter().chain(genomes).map(|set: rankseq_core::Result<_>| {
                set.and_then(|(sample, layout)| Ok(QuerySet { sample, fragments: Fragments::new(layout)? }))
            });
            let outputs = Outputs { jplace, table, unplaced, hold, graft, ranks, invocation };
            let place::Placed { queries, placed, mass, grafted, rows, unplaced, notes } =
                place::place_stream(&backbone, sets, outputs)?;
            Ok(Placed {
                queries,
                placed,
                mass,
                grafted: grafted.map(|tree| Tree(Arc::new(tree))),
                table: rows.into(),
                unplaced,
                notes,
            })
        })
    }
}
