//! `rankseq._core`: each binding converts its arguments, releases the GIL and calls the core.

mod align;
mod call;
mod index;
mod io;
mod lrd;

use pyo3::prelude::*;

#[pyfunction]
fn simd_level() -> &'static str {
    rankseq_core::simd::name()
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        align::Aligner,
        index::Index,
        io::{Reader, Source},
        lrd::lrd_halves,
        simd_level,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
