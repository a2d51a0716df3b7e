//! `rankseq._core`: each binding converts its arguments, releases the GIL and calls the core.

mod align;
mod call;
mod distances;
mod index;
mod io;
mod linkage;
mod lrd;
mod matrix_file;
mod metrics;
mod phylo;
mod place;
mod score;
mod segment;
mod store;
mod tree;
mod variants;

use pyo3::prelude::*;

#[pyfunction]
fn simd_level() -> &'static str {
    rankseq_core::simd::name()
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        align::PyAligner,
        distances::{
            PyCollection, PyMatrix, PyPairs, choose_parameters, distance_matrix, distance_pairs, raw_distances,
        },
        index::{PyDatabase, PyIndex, PyReference},
        io::{Reader, Source},
        linkage::{components, merges},
        lrd::lrd_halves,
        matrix_file::MatrixParser,
        metrics::{StringComparison, Texts, homologues},
        phylo::{tree_from_distances, tree_from_genomes},
        place::Backbone,
        score::score_genomes,
        segment::{
            CachedEvidence, GeneSource, Genes, Patterns, Splicing, index_segments, save_gene_model, translate,
            write_codons,
        },
        simd_level,
        store::{read_sections, write_sections},
        tree::Tree,
        variants::{CodedCells, VcfColumns, read_vcf},
    };

    #[pymodule_export]
    const DISTANCE_CAP: f64 = rankseq_core::phylo::CAP;

    #[pymodule_export]
    #[allow(non_upper_case_globals, reason = "the name that Python gives a version")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
