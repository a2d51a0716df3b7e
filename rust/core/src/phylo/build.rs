//! From genomes or distances to a rooted tree with support values.

use super::bootstrap::{MOST_TO_RESAMPLE, Measurements, resample};
use super::collection::Collection;
use super::distance::{CAP, square_matrix};
use super::join::join;
use super::matrix::{Matrix, Triangle, row_start};
use super::missing::{MeasuredPairs, has_missing_pairs};
use super::ml::{AlignmentPlan, MultipleAlignment, likeliest_tree};
use super::refine::refine;
use super::splits::Splits;
use crate::error::with_commas;
use crate::lrd::DnaLrd;
use crate::tree::Tree;
use crate::{Error, Result};

const DEFAULT_REPLICATES: usize = 100;
/// Up to this many genomes, resampling their distances costs next to nothing, and so is done by default.
const MANY_GENOMES: usize = 200;
/// Likelihood is the default while it takes seconds: for up to this many bases, or this many in many genomes...
const MOST_BASES_FOR_DEFAULT_ML: u64 = 16_000_000;
const MOST_BASES_OF_MANY_FOR_DEFAULT_ML: u64 = 2_000_000;
const MOST_GENOMES_FOR_DEFAULT_ML: usize = 1000;
/// ...unless they share so little that the alignment would have this many letters for each base.
const MOST_CELLS_PER_BASE: u64 = 8;
/// The most letters of an alignment, gaps included.
const MOST_ALIGNMENT_CELLS: usize = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    MaximumLikelihood,
    /// Neighbour joining, refined by balanced minimum evolution.
    Balanced,
    NeighbourJoining,
    Upgma,
}

#[derive(Clone, Debug)]
pub enum Rooting {
    /// UPGMA's own root; otherwise three branches at the top.
    Default,
    Midpoint,
    Outgroup(Vec<String>),
}

/// What is None is chosen to suit the input.
#[derive(Clone, Debug)]
pub struct TreeOptions {
    pub method: Option<Method>,
    pub rooting: Rooting,
    pub replicates: Option<usize>,
    pub seed: u64,
}

pub struct GenomeTree {
    /// Inner nodes are labelled with the percentage of the replicates that support their split.
    pub tree: Tree,
    pub matrix: Matrix,
    pub method: Method,
    pub replicates: usize,
    /// If the method needed one.
    pub alignment: Option<MultipleAlignment>,
}

/// How large a given alignment may be and still be used by this method.
pub fn most_alignment_cells(method: Option<Method>) -> usize {
    match method {
        Some(Method::MaximumLikelihood) => MOST_ALIGNMENT_CELLS,
        None => (MOST_CELLS_PER_BASE * MOST_BASES_FOR_DEFAULT_ML) as usize,
        Some(_) => 0,
    }
}

/// Also returns how many pairs were taken as missing. With `has_cap` false, none is.
pub fn tree_from_distances(
    names: &[String],
    mut distances: Triangle,
    has_cap: bool,
    options: &TreeOptions,
) -> Result<(Tree, usize)> {
    let method = options.method.unwrap_or(Method::Balanced);
    if method == Method::MaximumLikelihood {
        return Err(Error::Usage("ml needs the genomes or their alignment, not only their distances".into()));
    }
    let mut missing = 0;
    if has_cap && has_missing_pairs(&distances) {
        missing = distances.values.iter().filter(|&&value| value == CAP as f32).count();
        MeasuredPairs::new(&distances).fill_in(&mut distances)?;
    }
    Ok((rooted(joined(names, distances, method)?, method, &options.rooting)?, missing))
}

fn joined(names: &[String], distances: Triangle, method: Method) -> Result<Tree> {
    let taxa = names.len();
    if taxa < 2 {
        return Err(Error::in_file("the input", "a tree needs at least two genomes"));
    }
    Ok(match method {
        Method::Balanced if taxa > 3 => {
            Tree::from_edges(names, &refine(&distances, &join(distances.try_clone()?, false)?)?, taxa)
        }
        _ => Tree::from_edges(names, &join(distances, method == Method::Upgma)?, 2 * taxa - 2),
    })
}

fn rooted(tree: Tree, method: Method, rooting: &Rooting) -> Result<Tree> {
    match rooting {
        Rooting::Default if method == Method::Upgma => Ok(tree),
        Rooting::Default => Ok(tree.midpoint_rooted().unrooted()),
        Rooting::Midpoint => Ok(tree.midpoint_rooted()),
        Rooting::Outgroup(names) => tree.unrooted().outgroup_rooted(names),
    }
}

pub fn tree_from_genomes(collection: &Collection, lrd: DnaLrd, options: &TreeOptions) -> Result<GenomeTree> {
    let genomes = &collection.genomes;
    let taxa = genomes.len();
    let is_ml = options.method == Some(Method::MaximumLikelihood);
    if let Some(reads) = genomes.iter().find(|genome| is_ml && genome.is_reads()) {
        return Err(Error::in_file(&reads.name, "these are reads, and ml needs assemblies. Use bme"));
    }
    if options.replicates > Some(0) && taxa > MOST_TO_RESAMPLE && !is_ml {
        let most = with_commas(MOST_TO_RESAMPLE as u64);
        return Err(Error::in_file("the genomes", format!("support values take up to {most}")));
    }
    let bases: u64 = genomes.iter().map(|genome| genome.len).sum();
    let most_bases = if taxa > MANY_GENOMES { MOST_BASES_OF_MANY_FOR_DEFAULT_ML } else { MOST_BASES_FOR_DEFAULT_ML };
    let suits_ml = options.method.is_none()
        && (4..=MOST_GENOMES_FOR_DEFAULT_ML).contains(&taxa)
        && bases <= most_bases
        && genomes.iter().all(|genome| genome.small().is_some());

    let mut evidence = vec![None; if taxa <= MOST_TO_RESAMPLE { row_start(taxa) } else { 0 }];
    let matrix = square_matrix(collection, lrd, |i, j, estimate| {
        if let Some(kept) = evidence.get_mut(row_start(i.max(j)) + i.min(j)) {
            *kept = (estimate.distance < CAP).then_some(estimate.evidence);
        }
    })?;
    let names = &matrix.rows;

    let plan = (is_ml || suits_ml).then(|| AlignmentPlan::new(collection, &matrix));
    let plan = plan.filter(|plan| {
        is_ml
            || collection.alignment.is_some()
            || !plan.has_far_genomes && (taxa * plan.width) as u64 <= MOST_CELLS_PER_BASE * bases.max(1 << 20)
    });
    if plan.as_ref().is_some_and(|plan| collection.alignment.is_none() && taxa * plan.width > MOST_ALIGNMENT_CELLS) {
        let most = with_commas(MOST_ALIGNMENT_CELLS as u64);
        return Err(Error::in_file(
            "the genomes",
            format!("for ml, their alignment may have {most} letters at most. Use bme"),
        ));
    }
    let alignment = plan.map(|plan| MultipleAlignment::new(collection, &plan)).transpose()?;
    let method =
        if alignment.is_some() { Method::MaximumLikelihood } else { options.method.unwrap_or(Method::Balanced) };
    let replicates =
        options.replicates.unwrap_or(if alignment.is_some() || taxa <= MANY_GENOMES { DEFAULT_REPLICATES } else { 0 });

    let (tree, support) = match &alignment {
        // Three genomes have only one tree.
        Some(alignment) if taxa > 3 => likeliest_tree(alignment, &matrix, replicates, options.seed)?,
        _ => {
            let distances = Triangle::from_square(names, &matrix.values)?;
            let measurements = Measurements { genomes, distances: &distances, evidence: &evidence, lrd };
            distance_tree(names, measurements, method, replicates, options.seed)?
        }
    };
    let mut tree = rooted(tree, method, &options.rooting)?;
    if replicates > 0 {
        support.label(&mut tree, names, replicates);
    }
    Ok(GenomeTree { tree, matrix, method, replicates, alignment })
}

fn distance_tree(
    names: &[String],
    measurements: Measurements,
    method: Method,
    replicates: usize,
    seed: u64,
) -> Result<(Tree, Splits<usize>)> {
    let measured = has_missing_pairs(measurements.distances).then(|| MeasuredPairs::new(measurements.distances));
    let build = |mut distances: Triangle| {
        measured.as_ref().map_or(Ok(()), |measured| measured.fill_in(&mut distances))?;
        joined(names, distances, method)
    };
    let tree = build(measurements.distances.try_clone()?)?;
    if replicates == 0 || names.len() < 4 {
        return Ok((tree, Splits::default()));
    }
    let mut support = resample(measurements, replicates, seed, build)?;
    if let Some(measured) = &measured {
        support.clear_all_but(&measured.decided_splits(&tree.unrooted(), names));
    }
    Ok((tree, support))
}
