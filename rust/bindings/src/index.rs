use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use rankseq_core::index::{Database, Index, Reference};
use rankseq_core::io;
use rankseq_core::pmer::Seeding;
use rankseq_core::seq::Alphabet;

use crate::call::{PyWriter, run};
use crate::io::Reader;

/// One reader with a genome in each record, or named genomes, each a reader or a path.
#[derive(FromPyObject)]
pub enum Genomes<'py> {
    Records(PyRefMut<'py, Reader>),
    Files(Vec<(String, GenomeFile<'py>)>),
}

#[derive(FromPyObject)]
pub enum GenomeFile<'py> {
    Opened(PyRefMut<'py, Reader>),
    Path(PathBuf),
}

type Opener = Box<dyn FnOnce() -> rankseq_core::Result<io::Reader> + Send>;

impl GenomeFile<'_> {
    /// Paths are opened only in their turn: a folder may hold more files than a process may open.
    pub fn opener(self) -> PyResult<Opener> {
        Ok(match self {
            Self::Opened(mut reader) => reader.take().map(|reader| Box::new(|| Ok(reader)))?,
            Self::Path(path) => Box::new(move || io::Reader::new(io::Source::open(&path)?, Alphabet::Dna)),
        })
    }

    pub fn openers(files: Vec<(String, Self)>) -> PyResult<Vec<(String, Opener)>> {
        files.into_iter().map(|(name, file)| Ok((name, file.opener()?))).collect()
    }
}

type Loaded = rankseq_core::Result<(Reference, Vec<String>)>;

impl Genomes<'_> {
    /// The work of reading them, which gives the reference and the readers' notes.
    pub fn into_loader(self) -> PyResult<Box<dyn FnOnce() -> Loaded + Send>> {
        Ok(match self {
            Self::Records(mut reader) => {
                let mut reader = reader.take()?;
                Box::new(move || Ok((Reference::from_records(&mut reader)?, reader.notes())))
            }
            Self::Files(files) => {
                let files = GenomeFile::openers(files)?;
                Box::new(move || {
                    let mut notes = Vec::new();
                    let genomes = files.into_iter().map(|(name, open)| Ok((name, open()?)));
                    Ok((Reference::from_genomes(genomes, &mut notes)?, notes))
                })
            }
        })
    }
}

#[pyclass(frozen, name = "Index", module = "rankseq._core")]
pub struct PyIndex(pub Arc<Index>);

#[pymethods]
impl PyIndex {
    #[staticmethod]
    fn build(py: Python, genomes: Genomes, threads: usize) -> PyResult<(Self, Vec<String>)> {
        let load = genomes.into_loader()?;
        run(py, threads, move || {
            let (reference, notes) = load()?;
            Ok((Self(Arc::new(Index::build(reference)?)), notes))
        })
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, threads: usize) -> PyResult<Self> {
        run(py, threads, move || Ok(Self(Arc::new(Index::open(&path)?))))
    }

    fn save(&self, py: Python, file: Py<PyAny>) -> PyResult<()> {
        let index = self.0.clone();
        run(py, 1, move || index.save(PyWriter(file)))
    }

    fn reference(&self) -> PyReference {
        PyReference(Arc::new(self.0.reference.clone()))
    }

    fn seed_length(&self) -> usize {
        self.0.words.seeding.span()
    }
}

/// Packed genomes, without a table of seeds.
#[pyclass(frozen, name = "Reference", module = "rankseq._core")]
pub struct PyReference(pub Arc<Reference>);

#[pymethods]
impl PyReference {
    #[staticmethod]
    fn read(py: Python, genomes: Genomes) -> PyResult<(Self, Vec<String>)> {
        let (reference, notes) = run(py, 1, genomes.into_loader()?)?;
        Ok((Self(Arc::new(reference)), notes))
    }

    fn contigs(&self) -> Vec<(&str, usize)> {
        self.0.contigs.iter().map(|contig| (&contig.name[..], contig.len)).collect()
    }

    fn genomes(&self) -> Vec<(&str, u64)> {
        self.0.genomes.iter().map(|genome| (&genome.name[..], genome.len)).collect()
    }
}

/// Sketched genomes, whose bases may stay on disk.
#[pyclass(frozen, name = "Database", module = "rankseq._core")]
pub struct PyDatabase(pub Arc<Database>);

#[pymethods]
impl PyDatabase {
    #[staticmethod]
    fn read(py: Python, genomes: Genomes, threads: usize) -> PyResult<(Self, Vec<String>)> {
        let (database, notes) = match genomes {
            Genomes::Records(mut reader) => {
                let mut reader = reader.take()?;
                run(py, threads, move || Ok((Database::from_records(&mut reader)?, reader.notes())))?
            }
            Genomes::Files(files) => {
                let genomes = GenomeFile::openers(files)?.into_iter().map(|(name, open)| Ok((name, open()?)));
                let mut notes = Vec::new();
                run(py, threads, move || Ok((Database::from_genomes(genomes, &mut notes)?, notes)))?
            }
        };
        Ok((Self(Arc::new(database)), notes))
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf, threads: usize) -> PyResult<Self> {
        run(py, threads, move || Ok(Self(Arc::new(Database::open(&path)?))))
    }

    #[staticmethod]
    fn from_index(py: Python, index: &PyIndex, threads: usize) -> PyResult<Self> {
        let index = index.0.clone();
        run(py, threads, move || Ok(Self(Arc::new(Database::from_index(index)?))))
    }

    /// Returns the length of the seeds, if it saved any.
    fn save(&self, py: Python, file: Py<PyAny>, seeds: Option<bool>, threads: usize) -> PyResult<Option<usize>> {
        let database = self.0.clone();
        run(py, threads, move || {
            let wants_seeds = seeds.unwrap_or_else(|| !database.is_too_large_for_seeds());
            let index = wants_seeds.then(|| Index::build(database.whole()?)).transpose()?;
            let words = index.as_ref().map(|index| &index.words);
            database.save(PyWriter(file), words)?;
            Ok(words.map(|words| words.seeding.span()))
        })
    }

    fn contig_count(&self) -> usize {
        self.0.catalog.contigs.len()
    }

    fn genomes(&self) -> Vec<(&str, u64)> {
        self.0.catalog.genomes.iter().map(|genome| (&genome.name[..], genome.len)).collect()
    }
}
