//! Gives `taxonomy`'s rule what it needs: distances between the genomes, from their sketches, and those of a source.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::parameters::TAXA;
use super::profile::SampleSource;
use crate::Result;
use crate::index::{Database, Genome};
use crate::parallel::checkpoint;
use crate::taxonomy::{Namer, NamingParameters, Neighbour, Probe, Taxonomy};

pub fn name_sources(database: &Database, taxonomy: &Taxonomy, sources: &mut [SampleSource]) -> Result<()> {
    let genomes = &database.catalog.genomes;
    // A bacterium and an organelle have different clocks, so each is named by genomes of its own kind.
    for of_large in [false, true] {
        let mut of_kind: Vec<&mut SampleSource> =
            sources.iter_mut().filter(|source| is_large(&genomes[source.genome]) == of_large).collect();
        if of_kind.is_empty() {
            continue;
        }
        let prior_scale = if of_large { TAXA.large_scale } else { 1.0 };
        let parameters = NamingParameters {
            prior_scale,
            resolution: TAXA.resolution,
            novelty_weight: TAXA.novelty_weight,
            known_weight: 1.0,
            least_slope_share: TAXA.least_slope_share,
            is_new_beyond_reach: true,
            ..NamingParameters::default()
        };
        let namer = Namer::learn(taxonomy.clone(), probes(database, &choose_probes(database, of_large))?, parameters);
        let own: Vec<usize> = of_kind.iter().map(|source| source.genome).collect();
        for (source, probe) in of_kind.iter_mut().zip(probes(database, &own)?) {
            let distance = distance(of_large, 1.0 - source.ani, source.reach);
            let nearest = Neighbour { reference: source.genome, distance };
            let others = distances_to_others(source, distance, probe);
            source.naming = namer.name_by(nearest, |rank| {
                let rivals = others.iter().filter(|other| namer.are_rivals(source.genome, other.reference, rank));
                rivals.map(|rival| rival.distance).reduce(f64::min)
            });
        }
    }
    Ok(())
}

fn is_large(genome: &Genome) -> bool {
    genome.len >= TAXA.large_genome
}

/// `shared` is the part of the genome that `divergence` was measured on.
fn distance(is_large: bool, divergence: f64, shared: f64) -> f64 {
    if is_large && shared < TAXA.least_shared { divergence.max(TAXA.far_distance) } else { divergence }
}

/// Drawn by their names, so that the order of the genomes does not matter.
fn choose_probes(database: &Database, of_large: bool) -> Vec<usize> {
    let genomes = &database.catalog.genomes;
    let mut probes: Vec<usize> = (0..genomes.len()).filter(|&genome| is_large(&genomes[genome]) == of_large).collect();
    probes.sort_by_key(|&genome| FxBuildHasher.hash_one(&genomes[genome].name));
    let comparisons_each = database.anchors.pairs().div_ceil(genomes.len()).max(1);
    probes.truncate((TAXA.most_comparisons / comparisons_each).clamp(TAXA.least_probes, TAXA.most_probes));
    probes
}

fn probes(database: &Database, references: &[usize]) -> Result<Vec<Probe>> {
    let genomes = &database.catalog.genomes;
    let neighbourhood = database.anchors.neighbourhood(genomes.len(), references);
    let probe = |(number, &reference): (usize, &usize)| {
        checkpoint()?;
        let similar = neighbourhood.similarities(number).filter(|(_, it)| it.windows >= TAXA.least_windows);
        let neighbours = similar.map(|(other, it)| Neighbour {
            reference: other,
            distance: distance(is_large(&genomes[reference]), it.mismatch_share, it.aligned_fraction),
        });
        Ok(Probe { reference, neighbours: neighbours.collect() })
    };
    references.par_iter().enumerate().map(probe).collect()
}

/// From a source that is `distance` from its own genome, whose neighbours `probe` has.
///
/// The reads show by how much a genome trails, but only where both have them, which is where DNA is conserved.
/// The triangle inequality gives a second bound. The greater one counts.
fn distances_to_others(source: &SampleSource, distance: f64, probe: Probe) -> Vec<Neighbour> {
    let mut others: rustc_hash::FxHashMap<usize, f64> =
        probe.neighbours.iter().map(|other| (other.reference, distance.max(other.distance - distance))).collect();
    for &(other, deficit) in &source.deficits {
        let known = others.entry(other).or_insert(distance);
        *known = known.max(distance + deficit);
    }
    others.extend(source.indistinguishable.iter().map(|&other| (other, distance)));
    others.into_iter().map(|(reference, distance)| Neighbour { reference, distance }).collect()
}
