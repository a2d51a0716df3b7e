//! From an alignment to its likeliest tree.

use rayon::prelude::*;

use super::likelihood::TreeLikelihood;
use super::plan::MultipleAlignment;
use super::search::Search;
use super::spectrum::Spectrum;
use super::support::supporting_replicates;
use super::topology::Topology;
use crate::Result;
use crate::parallel::checkpoint;
use crate::phylo::distance::{CAP, distance_of};
use crate::phylo::join::join;
use crate::phylo::matrix::{Matrix, Triangle};
use crate::phylo::missing::MeasuredPairs;
use crate::phylo::place::{SitePatterns, SubstitutionModel};
use crate::phylo::refine::refine;
use crate::phylo::splits::Splits;
use crate::seq::Packed;
use crate::simd::vectorized;
use crate::sketch::SiteCounts;
use crate::tree::{Edge, Tree};

/// Two rows with fewer columns in common have no distance in the starting tree.
const FEWEST_SHARED_COLUMNS: f64 = 30.0;
/// The model is fitted to about this many letters of the alignment, taken in stretches of this many columns.
const LETTERS_FOR_THE_MODEL: usize = 1_500_000;
const STRETCH_LEN: usize = 60;

/// The tree of at least four genomes, and for each of its splits the number of replicates that support it.
pub fn likeliest_tree(
    alignment: &MultipleAlignment,
    matrix: &Matrix,
    replicates: usize,
    seed: u64,
) -> Result<(Tree, Splits<usize>)> {
    let names = &matrix.rows;
    let taxa = names.len();
    let rows = alignment.rows();
    let mut distances = row_distances(&rows)?;
    let measured = MeasuredPairs::new(&distances);
    // Genomes that were too far apart to align may still have a distance.
    for (i, j) in (0..taxa).flat_map(|i| (0..i).map(move |j| (i, j))).filter(|&(i, j)| !measured.has(i, j)) {
        distances.set(i, j, matrix.values[i * taxa + j] as f32);
    }
    MeasuredPairs::new(&distances).fill_in(&mut distances)?;
    let start = refine(&distances, &join(distances.try_clone()?, false)?)?;

    let spectrum = Spectrum::new(&fitted_model(&rows, &start)?);
    let patterns = SitePatterns::new(&rows);
    drop(rows);
    let groups = measured.groups();
    let mut search = Search::new(Topology::new(taxa, &start), TreeLikelihood::new(spectrum, &patterns, taxa)?, &groups);
    search.climb()?;

    let edges = search.edges();
    let tree = Tree::from_edges(names, &edges, taxa);
    let mut support = Splits::default();
    if replicates > 0 {
        let supporting = supporting_replicates(&mut search, &patterns.pattern_of, replicates, seed)?;
        support = Splits::of_edges(taxa, &edges, supporting);
        support.clear_all_but(&measured.decided_splits(&tree, names));
    }
    Ok((tree, support))
}

fn row_distances(rows: &[Vec<u8>]) -> Result<Triangle> {
    let pack = |row: &Vec<u8>| Packed::new(&row.iter().map(|&code| b"ACGTN"[code as usize]).collect::<Vec<_>>());
    let packed: Vec<Packed> = rows.par_iter().map(pack).collect();
    let mut distances = Triangle::zeroed(rows.len())?;
    for (i, j) in (0..rows.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
        checkpoint()?;
        let mut sites = 0;
        let mut matches = 0;
        vectorized!(_ => for (ours, theirs) in packed[i].blocks().iter().zip(packed[j].blocks()) {
            sites += (ours.known & theirs.known).count_ones() as u64;
            matches += ours.matches(*theirs).count_ones() as u64;
        });
        let counts = SiteCounts { sites: sites as f64, mismatches: (sites - matches) as f64 };
        // A saturated pair is far, not missing.
        let distance = distance_of(counts.mismatch_share()).min(0.999 * CAP);
        distances.set(i, j, if counts.sites < FEWEST_SHARED_COLUMNS { CAP } else { distance } as f32);
    }
    Ok(distances)
}

fn fitted_model(rows: &[Vec<u8>], edges: &[Edge]) -> Result<SubstitutionModel> {
    let numbers: Vec<String> = (0..rows.len()).map(|taxon| taxon.to_string()).collect();
    let mut tree = Tree::from_edges(&numbers, edges, rows.len());
    let step = (rows.len() * rows[0].len()).div_ceil(LETTERS_FOR_THE_MODEL);
    let sample = |taxon: usize| rows[taxon].chunks(STRETCH_LEN).step_by(step).flatten().copied().collect();
    let in_tree_order: Vec<Vec<u8>> =
        tree.tips().filter_map(|tip| tree.nodes[tip].name.parse().ok()).map(sample).collect();
    Ok(SubstitutionModel::fit(&mut tree, &SitePatterns::new(&in_tree_order))?.0)
}
