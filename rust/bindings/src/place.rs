use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use rankseq_core::align::{Fragments, Layout};
use rankseq_core::phylo::Matrix;
use rankseq_core::phylo::place::{self, Basis, Outputs, PlacementRun, QuerySet, References, TableRow, TaxonKey};
use rankseq_core::taxonomy::Taxonomy;

use crate::align::layout;
use crate::call::{PyWriter, run, run_with_progress};
use crate::distances::PyMatrix;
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

/// The ranks, and each genome's taxon at each.
type Lineages = (Vec<String>, Vec<Vec<Option<String>>>);
/// A file of reads, and that of their mates.
type LaneFiles<'py> = (GenomeFile<'py>, Option<GenomeFile<'py>>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct PyOutputs {
    jplace: Option<Py<PyAny>>,
    table: Option<Py<PyAny>>,
    unplaced: Option<Py<PyAny>>,
    alignment: Option<Py<PyAny>>,
    hold: bool,
    graft: bool,
    invocation: String,
}

#[derive(IntoPyObject)]
struct PlacedFields {
    queries: u64,
    placed: u64,
    unplaced_count: u64,
    mass: Vec<f64>,
    /// A taxon is a rank and a genome that belongs to it.
    by_taxon: Vec<(Option<(usize, usize)>, u64)>,
    by_central_edge: Vec<(usize, u64)>,
    grafted: Option<Tree>,
    table: PlacementColumns,
    unplaced: Vec<String>,
    notes: Vec<String>,
}

impl From<place::Placed> for PlacedFields {
    fn from(found: place::Placed) -> Self {
        let pair = |TaxonKey { rank, reference }| (rank, reference);
        Self {
            queries: found.queries,
            placed: found.placed,
            unplaced_count: found.unplaced_count,
            mass: found.mass.by_edge,
            by_taxon: found.by_taxon.into_iter().map(|(taxon, count)| (taxon.map(pair), count)).collect(),
            by_central_edge: found.by_central_edge.into_iter().collect(),
            grafted: found.grafted.map(|tree| Tree(Arc::new(tree))),
            table: found.rows.into(),
            unplaced: found.unplaced,
            notes: found.notes,
        }
    }
}

#[derive(IntoPyObject)]
struct SampleFields {
    /// Without their mass.
    samples: Vec<PlacedFields>,
    /// Of all samples together.
    mass: Vec<f64>,
    /// Between those that have any mass.
    distances: PyMatrix,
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
    probability: Vec<f64>,
    new_rank: Vec<String>,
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
            probability: rows.iter().map(|row| row.probability.unwrap_or(f64::NAN)).collect(),
            new_rank: rows.iter().map(|row| row.new_rank.clone()).collect(),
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
        self.0.aligned.as_ref().map(|aligned| &aligned.likelihood).map(|fitted| {
            (fitted.reconstruction.columns.len(), fitted.reconstruction.model.alpha, fitted.tree_log_likelihood)
        })
    }

    fn place(
        &self,
        py: Python,
        queries: Queries,
        taxonomy: Option<Lineages>,
        outputs: PyOutputs,
        threads: usize,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<PlacedFields> {
        let (reads, files) = match queries {
            Queries::Reads(mut reads, mates, interleaved, sample) => {
                (Some((sample, layout(&mut reads, mates, interleaved)?)), Vec::new())
            }
            Queries::Genomes(files) => (None, GenomeFile::openers(files)?),
        };
        let PyOutputs { jplace, table, unplaced, alignment, hold, graft, invocation } = outputs;
        let [jplace, table, unplaced, alignment] = [jplace, table, unplaced, alignment].map(|file| file.map(PyWriter));
        let backbone = self.0.clone();
        run_with_progress(py, threads, progress, move || {
            let genomes = files
                .into_iter()
                .map(|(name, open)| Ok((Some(name), Layout { reads: open()?, mates: None, interleaved: Some(false) })));
            let sets = reads.map(Ok).into_iter().chain(genomes).map(|set: rankseq_core::Result<_>| {
                set.and_then(|(sample, layout)| Ok(QuerySet { sample, fragments: Fragments::new(layout)? }))
            });
            let outputs = Outputs { jplace, table, unplaced, alignment, hold, graft, invocation };
            Ok(start_run(&backbone, taxonomy)?.place(sets, outputs)?.into())
        })
    }

    fn place_samples(
        &self,
        py: Python,
        samples: Vec<(String, Vec<LaneFiles>)>,
        taxonomy: Option<Lineages>,
        interleaved: Option<bool>,
        threads: usize,
        progress: Option<Bound<PyAny>>,
    ) -> PyResult<SampleFields> {
        let lane_openers =
            |(reads, mates): LaneFiles| Ok((reads.opener()?, mates.map(GenomeFile::opener).transpose()?));
        let with_openers = |(name, lanes): (String, Vec<LaneFiles>)| {
            Ok((name, lanes.into_iter().map(lane_openers).collect::<PyResult<Vec<_>>>()?))
        };
        let samples = samples.into_iter().map(with_openers).collect::<PyResult<Vec<_>>>()?;
        let backbone = self.0.clone();
        run_with_progress(py, threads, progress, move || {
            let run = start_run(&backbone, taxonomy)?;
            let mut fields = Vec::new();
            let mut mass = vec![0.0; backbone.tree.root()];
            let mut names = Vec::new();
            let mut integrals = Vec::new();
            for (name, lanes) in samples {
                let sets = lanes.into_iter().map(|(reads, mates)| {
                    let layout = Layout { reads: reads()?, mates: mates.map(|open| open()).transpose()?, interleaved };
                    Ok(QuerySet { sample: None, fragments: Fragments::new(layout)? })
                });
                let mut found = run.place(sets, Outputs::<PyWriter>::default())?;
                let own = std::mem::take(&mut found.mass);
                if own.by_edge.iter().any(|&mass| mass > 0.0) {
                    mass.iter_mut().zip(&own.by_edge).for_each(|(total, own)| *total += own);
                    names.push(name);
                    integrals.push(own.integrals(&backbone.tree));
                }
                fields.push(found.into());
            }
            let values = place::kantorovich_rubinstein(&integrals)?;
            let matrix = Matrix {
                rows: names.clone(),
                columns: names,
                values,
                aligned_fractions: Vec::new(),
                symmetric: true,
                first_row: None,
                continues: false,
            };
            Ok(SampleFields { samples: fields, mass, distances: PyMatrix(Arc::new(matrix)) })
        })
    }

    fn write_alignment(&self, py: Python, file: Py<PyAny>) -> PyResult<()> {
        let backbone = self.0.clone();
        run(py, 1, move || backbone.write_alignment(&mut PyWriter(file)))
    }
}

fn start_run(backbone: &place::Backbone, taxonomy: Option<Lineages>) -> rankseq_core::Result<PlacementRun<'_>> {
    PlacementRun::new(backbone, taxonomy.map(|(ranks, lineages)| Taxonomy::new(ranks, &lineages)))
}
