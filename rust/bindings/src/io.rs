use std::borrow::Cow;
use std::io::Cursor;
use std::path::PathBuf;

use pyo3::prelude::*;
use rankseq_core::io::{self, Batch, Format, Given};
use rankseq_core::seq::Alphabet;

use crate::call::{UsageError, raise, run};

fn used_up() -> PyErr {
    UsageError::new_err("this input has been read already")
}

/// An opened file or pipe. It can be read once.
#[pyclass(module = "rankseq._core")]
pub struct Source {
    source: Option<io::Source>,
    #[pyo3(get)]
    name: String,
    #[pyo3(get)]
    format: &'static str,
    #[pyo3(get)]
    compressed: bool,
}

#[pymethods]
impl Source {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(run(py, 1, move || io::Source::open(&path))?.into())
    }

    /// `name` stands for the file in messages.
    #[staticmethod]
    fn from_memory(name: String, text: Vec<u8>) -> PyResult<Self> {
        Ok(io::Source::from_stream(name, Box::new(Cursor::new(text))).map_err(raise)?.into())
    }

    /// Up to `size` bytes; none only at the end.
    fn read_some(&mut self, py: Python, size: usize) -> PyResult<Vec<u8>> {
        let (mut source, mut bytes) = (self.take()?, vec![0; size]);
        let (source, bytes) = run(py, 1, move || {
            let mut filled = 0;
            while let count @ 1.. = source.read(&mut bytes[filled..])? {
                filled += count;
            }
            bytes.truncate(filled);
            Ok((source, bytes))
        })?;
        self.source = Some(source);
        Ok(bytes)
    }

    fn read(&mut self, py: Python) -> PyResult<Vec<u8>> {
        let source = self.take()?;
        run(py, 1, move || source.read_to_end(io::MAX_TEXT_LEN))
    }
}

impl From<io::Source> for Source {
    fn from(source: io::Source) -> Self {
        let format = match source.format() {
            Format::Sequences => "sequences",
            Format::Text => "text",
            Format::GenBank => "genbank",
            Format::Embl => "embl",
            Format::Phylip => "phylip",
            Format::Clustal => "clustal",
            Format::Stockholm => "stockholm",
            Format::Nexus => "nexus",
            Format::Vcf => "vcf",
            Format::Bcf => "bcf",
            Format::PlinkBed => "bed",
            Format::Stored => "stored",
        };
        Self { name: source.name().into(), format, compressed: source.is_compressed(), source: Some(source) }
    }
}

impl Source {
    pub fn take(&mut self) -> PyResult<io::Source> {
        self.source.take().ok_or_else(used_up)
    }
}

pub fn alphabet(name: &str) -> PyResult<Alphabet> {
    match name {
        "dna" => Ok(Alphabet::Dna),
        "aligned" => Ok(Alphabet::AlignedDna),
        "protein" => Ok(Alphabet::Protein),
        "text" => Ok(Alphabet::Text),
        _ => Err(UsageError::new_err(format!(
            "the alphabet must be 'dna', 'aligned', 'protein' or 'text', not {name:?}"
        ))),
    }
}

/// Normalised records. Whatever takes a reader uses it up.
#[pyclass(module = "rankseq._core")]
pub struct Reader(Option<io::Reader>);

/// Title, letters and qualities.
type RecordFields = (String, Vec<u8>, Vec<u8>);

#[pymethods]
impl Reader {
    #[new]
    fn new(source: &mut Source, alphabet: &str) -> PyResult<Self> {
        Ok(Self(Some(io::Reader::new(source.take()?, self::alphabet(alphabet)?).map_err(raise)?)))
    }

    #[staticmethod]
    fn from_memory(name: &str, records: Vec<(String, Bound<PyAny>)>, alphabet: &str) -> PyResult<Self> {
        let given = |(name, letters): (String, Bound<PyAny>)| {
            Ok(Given { name, letters: letters.extract::<Cow<[u8]>>()?.into_owned() })
        };
        let records = records.into_iter().map(given).collect::<PyResult<_>>()?;
        Ok(Self(Some(io::Reader::from_memory(name, records, self::alphabet(alphabet)?))))
    }

    /// The next records; none at the end.
    fn next_batch(&mut self, py: Python) -> PyResult<Vec<RecordFields>> {
        let (mut reader, mut batch) = (self.take()?, Batch::default());
        let (reader, batch) = run(py, 1, move || reader.fill(&mut batch, 1 << 20).map(|_| (reader, batch)))?;
        self.0 = Some(reader);
        Ok(batch
            .iter()
            .map(|r| (String::from_utf8_lossy(r.title).into(), r.letters.into(), r.qualities.into()))
            .collect())
    }

    fn notes(&self) -> Vec<String> {
        self.0.as_ref().map(io::Reader::notes).unwrap_or_default()
    }
}

impl Reader {
    pub fn take(&mut self) -> PyResult<io::Reader> {
        self.0.take().ok_or_else(used_up)
    }
}
