//! Placement from a query's LRDs to the references: by weighted least squares, as APPLES does it (Balaban et
//! al. 2020), or simply on the nearest tip.

use super::placement::{Place, best_few, normalise};
use crate::align::genomes::{GenomeMapper, Scope, ceiling, pieces};
use crate::align::{Aligner, ScoringMode, SeedMode};
use crate::index::{Reference, Seeded};
use crate::pmer::SpacedSeeds;
use crate::tree::Tree;
use crate::{Error, Result};

/// The share of its ceiling that the LRD of unrelated pieces saves.
const CHANCE_SAVING: f64 = 0.07;
/// No genome farther than this is found.
const FAR: f64 = 0.4;
/// A distance that was not measured only hints at the direction, and weighs this little.
const UNMEASURED_WEIGHT: f64 = 1e-3;
/// The tree is scaled by the distances from this many genomes, each sampled in this many reads of this length.
const SCALING_GENOMES: usize = 8;
const SCALING_READS: usize = 3000;
const SCALING_READ_LENGTH: usize = 150;

/// Finds a query in every reference that has it.
pub fn thorough_mapper<'a>(aligner: &'a Aligner, spaced: Option<&'a Seeded<SpacedSeeds>>) -> GenomeMapper<'a> {
    GenomeMapper::new(aligner.context_with(spaced, ScoringMode::Diverged), Scope::EveryGenome)
}

/// For each genome: the LRDs of the pieces that were found there, and their ceilings, summed.
#[derive(Clone, Default)]
pub struct LrdSums(Vec<[u64; 2]>);

impl LrdSums {
    pub fn observe(&mut self, mapper: &mut GenomeMapper, bases: &[u8], genomes: usize) {
        self.0.resize(genomes, [0; 2]);
        for piece in pieces(bases.len(), SeedMode::Words) {
            mapper.map(&bases[piece.clone()]);
            for fit in &mapper.hits {
                let [lrd, most] = &mut self.0[fit.genome as usize];
                *lrd += fit.lrd as u64;
                *most += ceiling(piece.len()) as u64;
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), [0; 2]);
        self.0.iter_mut().flatten().zip(other.0.iter().flatten()).for_each(|(total, more)| *total += more);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&[_, most]| most == 0)
    }

    /// In substitutions per site. A genome that has little of the query is far, however close that little is.
    fn distances(&self) -> Vec<f64> {
        let widest = self.0.iter().map(|&[_, most]| most).max().unwrap_or(0);
        let distance = |&[lrd, most]: &[u64; 2]| {
            let survived = (1.0 - lrd as f64 / most as f64 - CHANCE_SAVING) / (1.0 - CHANCE_SAVING);
            if 5 * most > widest && survived > 0.0 { (-survived.ln() / 3.0).clamp(0.0, FAR) + 0.0 } else { FAR }
        };
        self.0.iter().map(distance).collect()
    }

    /// The same as the share of sites that differ, and infinite for a genome that is far.
    pub fn differences(&self) -> Vec<f32> {
        let share = |distance: f64| if distance < FAR { -(-distance).exp_m1() as f32 + 0.0 } else { f32::INFINITY };
        self.distances().into_iter().map(share).collect()
    }

    /// About how many bases of the query were found in the genome that has most.
    pub fn bases(&self) -> u64 {
        let widest = self.0.iter().map(|&[_, most]| most).max().unwrap_or(0);
        widest * SCALING_READ_LENGTH as u64 / ceiling(SCALING_READ_LENGTH) as u64
    }

    /// On the tips of least LRD, which share the weight. Here and below, `weights` gets that of each edge with any.
    pub fn nearest(&self, tips: &[usize], weights: &mut Vec<(usize, f64)>) -> Vec<Place> {
        let savings: Vec<u64> = self.0.iter().map(|[lrd, most]| most - lrd).collect();
        let top = savings.iter().max();
        let distances = self.distances();
        let tied: Vec<usize> = (0..savings.len()).filter(|&genome| Some(&savings[genome]) == top).collect();
        *weights = tied.iter().map(|&genome| (tips[genome], 1.0 / tied.len() as f64)).collect();
        weights.sort_by_key(|&(edge, _)| edge);
        let place = |(edge, weight): (usize, f64)| Place {
            edge,
            log_likelihood: weight.ln(),
            weight,
            probability: weight,
            distal: 0.0,
            pendant: distances[tied[0]],
        };
        best_few(weights).into_iter().map(place).collect()
    }

    /// Weights follow from taking the residuals as normal, with the variance of the best fit.
    pub fn least_squares(&self, tree: &Tree, tips: &[usize], weights: &mut Vec<(usize, f64)>) -> Vec<Place> {
        let distances = self.distances();
        let floor = (distances.iter().fold(FAR, |least, &distance| distance.min(least)) / 2.0).max(1e-3);
        let (mut below, mut above) =
            (vec![Residuals::default(); tree.nodes.len()], vec![Residuals::default(); tree.nodes.len()]);
        for (&tip, distance) in tips.iter().zip(distances) {
            let weight = (distance + floor).powi(-2) * if distance == FAR { UNMEASURED_WEIGHT } else { 1.0 };
            below[tip] = Residuals([weight, weight * distance, weight * distance * distance]);
        }
        let edges = tree.edges();
        edges
            .iter()
            .for_each(|&(node, parent, length)| below[parent] = below[parent].plus(below[node].moved(length), 1.0));
        for &(node, parent, length) in edges.iter().rev() {
            let beyond = above[parent].moved(tree.nodes[parent].length.unwrap_or(0.0));
            above[node] = beyond.plus(below[parent], 1.0).plus(below[node].moved(length), -1.0);
        }
        let fit = |&(node, _, length): &(usize, usize, f64)| {
            let (low, high) = (below[node], above[node]);
            let distal = ((low.mean() - high.mean() + length) / 2.0).clamp(0.0, length);
            let all = low.moved(distal).plus(high.moved(length - distal), 1.0);
            let pendant = all.mean().max(0.0);
            (all.moved(pendant).0[2].max(0.0), distal, pendant)
        };
        let fits: Vec<(f64, f64, f64)> = edges.iter().map(fit).collect();
        let variance =
            fits.iter().fold(f64::INFINITY, |least, fit| fit.0.min(least)) / tips.len().min(10) as f64 + 1e-6;
        *weights = fits.iter().map(|fit| -fit.0 / (2.0 * variance)).enumerate().collect();
        let total = normalise(weights);
        let place = |(edge, weight): (usize, f64)| Place {
            edge,
            log_likelihood: total + weight.ln(),
            weight,
            probability: weight,
            distal: fits[edge].1,
            pendant: fits[edge].2,
        };
        best_few(weights).into_iter().map(place).collect()
    }
}

/// Over some tips, the weighted sums of 1, r and r squared, where r is a tip's distance to the query less its
/// distance to a point of the tree.
#[derive(Clone, Copy, Default)]
struct Residuals([f64; 3]);

impl Residuals {
    /// For a point that is `length` farther from all those tips.
    fn moved(self, length: f64) -> Self {
        let [weight, sum, squares] = self.0;
        Self([weight, sum - length * weight, squares - 2.0 * length * sum + length * length * weight])
    }

    fn plus(self, other: Self, sign: f64) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + sign * other.0[i]))
    }

    fn mean(self) -> f64 {
        self.0[1] / self.0[0].max(1e-12)
    }
}

/// Those of about so many `bases` of a genome, in reads from all over it.
pub fn sampled_lrds(mapper: &mut GenomeMapper, reference: &Reference, genome: usize, bases: usize) -> LrdSums {
    let letters: Vec<u8> =
        reference.genomes[genome].contigs.clone().flat_map(|contig| reference.letters(contig)).collect();
    let step = letters.len().div_ceil(bases).max(1);
    let mut lrds = LrdSums::default();
    for read in letters.chunks(SCALING_READ_LENGTH).step_by(step) {
        lrds.observe(mapper, read, reference.genomes.len());
    }
    lrds
}

/// The tree, scaled so that its paths match the LRD distances from a few of its genomes.
pub fn rescaled(tree: &Tree, tips: &[usize], aligner: &Aligner) -> Result<Tree> {
    let mut tree = tree.clone();
    let reference = &aligner.index.reference;
    let mut mapper = thorough_mapper(aligner, None);
    let mut measured = 0.0;
    let mut paths = 0.0;
    for genome in (0..tips.len()).step_by(tips.len().div_ceil(SCALING_GENOMES)) {
        let lrds = sampled_lrds(&mut mapper, reference, genome, SCALING_READ_LENGTH * SCALING_READS);
        let from_tip = tree.distances_from(tips[genome]);
        for (distance, &tip) in lrds.distances().into_iter().zip(tips).filter(|(distance, _)| *distance < FAR / 2.0) {
            measured += distance;
            paths += from_tip[tip];
        }
    }
    if tree.edges().iter().all(|edge| edge.2 == 0.0) {
        return Err(Error::in_file(
            "the tree",
            "references this large are placed by distance, which needs branch lengths",
        ));
    }
    let scale = if measured > 0.0 && paths > 0.0 { measured / paths } else { 1.0 };
    tree.nodes.iter_mut().for_each(|node| node.length = node.length.map(|length| length * scale));
    Ok(tree)
}
