//! Calling the core: without the GIL, interruptibly, and with its errors as Python's.

use std::io::Write;
use std::time::Duration;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rankseq_core::Error;
use rankseq_core::parallel::Job;

/// How long Ctrl-C may go unnoticed.
const POLL: Duration = Duration::from_millis(50);

pyo3::import_exception!(rankseq.errors, UsageError);

pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Input { file, record, cause } => Python::attach(|py| {
            let error =
                py.import("rankseq.errors").and_then(|errors| errors.call_method1("InputError", (cause, file, record)));
            error.map_or_else(|failure| failure, PyErr::from_value)
        }),
        Error::Usage(message) => UsageError::new_err(message),
        Error::System(error) => error.into(),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
    }
}

/// Runs `work` on its own threads. On Ctrl-C it returns at once, and the work stops at its next checkpoint.
pub fn run<T: Send + 'static>(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> rankseq_core::Result<T> + Send + 'static,
) -> PyResult<T> {
    run_with_progress(py, threads, None, work)
}

/// The same, and calls `progress` now and then with the number of items done.
pub fn run_with_progress<T: Send + 'static>(
    py: Python,
    threads: usize,
    progress: Option<Bound<PyAny>>,
    work: impl FnOnce() -> rankseq_core::Result<T> + Send + 'static,
) -> PyResult<T> {
    let mut job = Job::spawn(threads, work).map_err(raise)?;
    loop {
        if let Some(result) = py.detach(|| job.wait(POLL)) {
            return result.map_err(raise);
        }
        py.check_signals()?;
        if let Some(progress) = &progress {
            progress.call1((job.progress(),))?;
        }
    }
}

/// For work of `size` letters that is usually too small to be worth a thread.
pub fn run_by_size<T: Send + 'static>(
    py: Python,
    size: usize,
    work: impl FnOnce() -> rankseq_core::Result<T> + Send + 'static,
) -> PyResult<T> {
    if size < 200_000 { py.detach(work).map_err(raise) } else { run(py, 1, work) }
}

/// A binary file object of Python's, which stays responsible for closing it.
pub struct PyWriter(pub Py<PyAny>);

impl Write for PyWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let write = |py: Python| self.0.call_method1(py, "write", (PyBytes::new(py, bytes),))?.extract::<usize>(py);
        Ok(Python::try_attach(write).ok_or(std::io::ErrorKind::BrokenPipe)??)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
