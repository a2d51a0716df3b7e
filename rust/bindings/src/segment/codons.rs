use pyo3::prelude::*;
use rankseq_core::io::Batch;
use rankseq_core::segment::genes::{self, CodonUsage, CodonView, GeneticCode, ReadingFrame, Strand};

use crate::call::{PyWriter, raise, run_by_size, run_with_progress};
use crate::io::Reader;

pub fn genetic_code(number: u32) -> PyResult<&'static GeneticCode> {
    GeneticCode::numbered(number).map_err(raise)
}

/// From 1, 2, 3, -1, -2 or -3.
fn reading_frame(number: i32) -> ReadingFrame {
    let strand = if number > 0 { Strand::Forward } else { Strand::Reverse };
    ReadingFrame { strand, skipped: number.unsigned_abs() as usize - 1 }
}

/// Of the reader's first record, which has `len` bases.
#[pyfunction]
pub fn translate(py: Python, reader: &mut Reader, len: usize, frame: i32, code: u32) -> PyResult<String> {
    let code = genetic_code(code)?;
    let mut reader = reader.take()?;
    run_by_size(py, len, move || {
        let mut batch = Batch::default();
        reader.append(&mut batch)?;
        let protein = reading_frame(frame).translate(batch.get(0).letters, code)?;
        Ok(String::from_utf8_lossy(&protein).into())
    })
}

/// Returns the number of codons, their usage, and notes.
#[pyfunction]
pub fn write_codons(
    py: Python,
    reader: &mut Reader,
    frames: Vec<i32>,
    code: u32,
    view: &str,
    file: Py<PyAny>,
    progress: Option<Bound<PyAny>>,
) -> PyResult<(usize, CodonUsage, Vec<String>)> {
    let frames: Vec<_> = frames.into_iter().map(reading_frame).collect();
    let code = genetic_code(code)?;
    let mut reader = reader.take()?;
    let view = match view {
        "rows" => CodonView::Rows,
        "proteins" => CodonView::Proteins,
        _ => CodonView::Usage,
    };
    run_with_progress(py, 1, progress, move || {
        let (total, usage) = genes::write_codons(&mut reader, &frames, code, view, PyWriter(file))?;
        Ok((total, usage, reader.notes()))
    })
}
