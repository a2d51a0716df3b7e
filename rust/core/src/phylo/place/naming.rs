//! Names queries by the rule of `crate::taxonomy`, which learns from the references how far each rank reaches.
//!
//! What a piece can tell depends on how much it varies. So a query's length counts each column by its rate, its
//! distances are put on the scale of the whole marker, and a rule is learned for each length that occurs, from
//! pieces of the references of that length. Last, the query's probable places must bear the name out.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::backbone::Backbone;
use super::differences::AlignmentPlanes;
use super::least_squares::{LrdSums, sampled_lrds, thorough_mapper};
use super::lengths::AlignedBase;
use super::placement::{QueryName, TaxonKey};
use super::query::QueryData;
use crate::index::Seeded;
use crate::pmer::SpacedSeeds;
use crate::simd::vectorized;
use crate::taxonomy::{Namer, NamingParameters, Neighbour, Probe, Taxonomy};
use crate::tree::Tree;

/// Rules are learned for this length, twice that and so on, up to whole references.
const SHORTEST_LENGTH: f64 = 64.0;
const LENGTHS: usize = 8;
/// A rule rests on this many pieces, and on at most so many of one reference.
const PROBES: usize = 1000;
const PROBES_PER_REFERENCE: usize = 2;
/// Novelty rests on the farthest pieces, which say less the more there are.
const NOVELTY_PROBES: usize = 200;
/// Without an alignment a probe has to be mapped, so they are fewer, and have at most this many bases.
const MAPPED_PROBES: usize = 100;
const MAPPED_PROBE_BASES: usize = 30_000;
/// Queries are taken to be of a genus, or a higher taxon, that was left out this often, beside 1 for a species.
/// It is little, since leaving out single references already gives new genera as often as the set suggests.
const NOVELTY_WEIGHT: f64 = 0.02;
/// Most queries lie far from this line, so far more of the names are true. See `benchmarks/amplicons.py`.
const LEAST_PROBABILITY: f64 = 0.75;
/// A name needs this much of the probability on edges that lead to the taxon.
const LEAST_SUPPORT: f64 = 0.2;
/// Sequencing errors blur distances below this, however long the query.
const FINEST_RESOLUTION: f64 = 0.0005;
/// A query is not called new if this much of its probability lies beside references that lack its stretch.
const MOST_BESIDE_PARTIAL: f64 = 0.05;
/// A read may differ this much from its own species, by errors alone.
const LEAST_UNRIVALLED_REACH: f64 = 0.02;
const NO_TAXON: u32 = u32::MAX;

/// The rule is learned twice, with opposite doubts: a name must hold among queries like the references, and novelty
/// needs a distance at which no left-out reference was named rightly.
struct NamingRules {
    names: Namer,
    novelty: Namer,
    /// A taxon that has no rival among the references is named only up to this distance. No trial can be wrong about
    /// it, and the farthest of many short pieces is as far as an outsider.
    unrivalled_reach: f64,
}

pub struct QueryNamer<'a> {
    pub taxonomy: Taxonomy,
    backbone: &'a Backbone,
    spaced: Option<&'a Seeded<SpacedSeeds>>,
    planes: Option<AlignmentPlanes<'a>>,
    /// By rank and reference: the number of the taxon's name, or `NO_TAXON`.
    names: Vec<Vec<u32>>,
    /// By rank and reference: the first reference of the same lineage down to that rank.
    firsts: Vec<Vec<u32>>,
    /// For each edge, the nearest reference below it and the nearest above.
    flanking: Vec<[usize; 2]>,
    /// The mean rate of the columns that most references fill, and a typical reference's length.
    mean_rate: f64,
    whole_length: f64,
    rules: [OnceLock<NamingRules>; LENGTHS],
}

impl<'a> QueryNamer<'a> {
    pub fn new(backbone: &'a Backbone, spaced: Option<&'a Seeded<SpacedSeeds>>, taxonomy: Taxonomy) -> Self {
        let reference = backbone.reference();
        let mut lengths: Vec<u64> = reference.genomes.iter().map(|genome| genome.len).collect();
        lengths.sort_unstable();
        let names = |rank: usize| taxonomy.lineages.iter().map(|lineage| lineage[rank].unwrap_or(NO_TAXON)).collect();
        let firsts = |rank: usize| {
            let mut firsts = FxHashMap::default();
            (0..).zip(&taxonomy.lineages).map(|(at, lineage)| *firsts.entry(&lineage[..=rank]).or_insert(at)).collect()
        };
        let mut planes = None;
        let mut mean_rate = 1.0;
        if let Some(aligned) = &backbone.aligned {
            let profile = &aligned.likelihood.profile;
            planes =
                Some(AlignmentPlanes::new(profile, lengths.len(), |genome| aligned.columns.row(reference, genome)));
            let usual = profile.common.iter().filter(|&&column| profile.is_usual(2 * column));
            let rates: Vec<f64> =
                usual.map(|&column| aligned.likelihood.reconstruction.columns[column as usize].rate as f64).collect();
            mean_rate = (1.0 + rates.iter().sum::<f64>()) / (1 + rates.len()) as f64;
        }
        Self {
            backbone,
            spaced,
            planes,
            names: (0..taxonomy.ranks.len()).map(names).collect(),
            firsts: (0..taxonomy.ranks.len()).map(firsts).collect(),
            flanking: flanking_references(&backbone.tree, &backbone.tips),
            mean_rate,
            whole_length: lengths[lengths.len() / 2] as f64,
            rules: Default::default(),
            taxonomy,
        }
    }

    pub fn name_of(&self, TaxonKey { rank, reference }: TaxonKey) -> &str {
        &self.taxonomy.names[self.names[rank][reference] as usize]
    }

    /// `probabilities` are those of the query's edges.
    pub fn name(&self, query: &QueryData, probabilities: &[(usize, f64)]) -> QueryName {
        let (distances, length) = match &self.planes {
            Some(planes) => self.scaled_differences(planes, &query.bases_by_column),
            None => (query.lrds.differences(), query.lrds.bases() as f64),
        };
        let Some(nearest) = nearest_where(&distances, &self.names[0], |_| true) else { return QueryName::default() };
        let class =
            (length.min(self.whole_length) / SHORTEST_LENGTH).log2().round().clamp(0.0, LENGTHS as f64 - 1.0) as usize;
        let NamingRules { names: rule, novelty, unrivalled_reach } =
            self.rules[class].get_or_init(|| self.learn(class));
        let rivals = self.rivals(&distances, nearest.reference);
        let is_supported = |rank: usize| {
            let may_belong = |&other: &usize| !rule.are_rivals(nearest.reference, other, rank);
            let supporting = probabilities.iter().filter(|&&(edge, _)| self.flanking[edge].iter().any(may_belong));
            supporting.map(|(_, probability)| probability).sum::<f64>() >= LEAST_SUPPORT
        };
        // Where the tree speaks for another taxon, that counts as a rival which is just as near.
        let rival_distance = |rank: usize| match is_supported(rank) {
            true if rivals[rank].is_none() && nearest.distance > *unrivalled_reach => Some(nearest.distance),
            true => rivals[rank].map(|rival| rival.distance),
            false => Some(nearest.distance),
        };
        let naming = rule.name_by(nearest, rival_distance);
        let new_at = novelty.name_by(nearest, |rank| rivals[rank].map(|rival| rival.distance)).new_at;
        // A near reference that lacks the query's stretch may be of its taxon.
        let lacks_stretch = |&reference: &usize| self.planes.is_some() && distances[reference].is_infinite();
        let beside_partial = probabilities.iter().filter(|&&(edge, _)| self.flanking[edge].iter().any(lacks_stretch));
        let new_at =
            new_at.filter(|_| beside_partial.map(|(_, probability)| probability).sum::<f64>() < MOST_BESIDE_PARTIAL);
        let key = |rank: usize| TaxonKey { rank, reference: self.firsts[rank][nearest.reference] as usize };
        QueryName {
            taxon: naming.named.map(|named| key(named.rank)),
            new_at: new_at.filter(|&rank| naming.named.is_none_or(|named| named.rank < rank)),
        }
    }

    /// The distance to each reference on the scale of the whole marker, and the query's length at that scale.
    fn scaled_differences(&self, planes: &AlignmentPlanes, query: &[AlignedBase]) -> (Vec<f32>, f64) {
        let length: f64 = query.iter().map(|seen| self.relative_rate(seen.column)).sum();
        let scale = (query.len() as f64 / length) as f32;
        let mut distances = planes.differences(query);
        distances.iter_mut().for_each(|distance| *distance *= scale);
        (distances, length)
    }

    fn relative_rate(&self, column: u32) -> f64 {
        let rate = self
            .backbone
            .aligned
            .as_ref()
            .map(|aligned| aligned.likelihood.reconstruction.columns[column as usize].rate);
        rate.map_or(1.0, |rate| rate as f64 / self.mean_rate)
    }

    /// For each rank, the nearest reference that is known to be of another taxon than `reference`.
    fn rivals(&self, distances: &[f32], reference: usize) -> Vec<Option<Neighbour>> {
        let mut rival: Option<Neighbour> = None;
        let at_rank = |names: &Vec<u32>| {
            let own = names[reference];
            let here = nearest_where(distances, names, |name| (name != own) & (name != NO_TAXON) & (own != NO_TAXON));
            rival = rival.into_iter().chain(here).min_by(|a, b| a.distance.total_cmp(&b.distance));
            rival
        };
        self.names.iter().map(at_rank).collect()
    }

    fn learn(&self, class: usize) -> NamingRules {
        let length = SHORTEST_LENGTH * (1 << class) as f64;
        let is_whole = class == LENGTHS - 1 || length * std::f64::consts::SQRT_2 >= self.whole_length;
        let length = if is_whole { self.whole_length } else { length };
        let mut rng = fastrand::Rng::with_seed(class as u64);
        let genomes = self.backbone.reference();
        // By name, so that the order of the references does not matter.
        let mut references: Vec<usize> = (0..self.backbone.tips.len()).collect();
        references.sort_by_key(|&genome| &genomes.genomes[genome].name);
        rng.shuffle(&mut references);
        let count = references.len() * if is_whole { 1 } else { PROBES_PER_REFERENCE };
        let count = count.min(if self.planes.is_some() { PROBES } else { MAPPED_PROBES });
        let mut mapper = thorough_mapper(&self.backbone.aligner, self.spaced);
        let probe = |&reference: &usize| {
            let distances = match &self.planes {
                Some(planes) => {
                    let bases = planes.bases_of(reference);
                    self.scaled_differences(
                        planes,
                        if is_whole { &bases } else { self.piece(&bases, length, &mut rng) },
                    )
                    .0
                }
                None if is_whole => sampled_lrds(&mut mapper, genomes, reference, MAPPED_PROBE_BASES).differences(),
                None => {
                    let letters = genomes.letters(rng.usize(genomes.genomes[reference].contigs.clone()));
                    let len = letters.len().min(length as usize);
                    let mut lrds = LrdSums::default();
                    lrds.observe(
                        &mut mapper,
                        &letters[rng.usize(..=letters.len() - len)..][..len],
                        genomes.genomes.len(),
                    );
                    lrds.differences()
                }
            };
            self.probe(reference, distances)
        };
        let probes: Vec<Probe> = references.iter().cycle().take(count).map(probe).collect();
        let copies =
            probes.iter().take(NOVELTY_PROBES).map(|probe| Probe { neighbours: probe.neighbours.clone(), ..*probe });
        let usual =
            NamingParameters { resolution: (0.5 / length).max(FINEST_RESOLUTION), ..NamingParameters::default() };
        let novelty =
            Namer::learn(self.taxonomy.clone(), copies, NamingParameters { is_new_beyond_reach: true, ..usual });
        let for_names =
            NamingParameters { novelty_weight: NOVELTY_WEIGHT, least_probability: LEAST_PROBABILITY, ..usual };
        let farthest = |probe: &Probe| {
            probe.neighbours.iter().fold(LEAST_UNRIVALLED_REACH, |most, other| most.max(other.distance))
        };
        let mut farthest: Vec<f64> = probes.iter().map(farthest).collect();
        farthest.sort_by(f64::total_cmp);
        let unrivalled_reach = if is_whole { f64::INFINITY } else { farthest[farthest.len() / 2] };
        NamingRules { names: Namer::learn(self.taxonomy.clone(), probes, for_names), novelty, unrivalled_reach }
    }

    /// A random run of the bases whose columns' rates add up to `length`.
    fn piece<'b>(&self, bases: &'b [AlignedBase], length: f64, rng: &mut fastrand::Rng) -> &'b [AlignedBase] {
        let reach = |bases: &mut dyn Iterator<Item = &AlignedBase>| {
            let mut sum = 0.0;
            bases
                .take_while(|seen| {
                    sum += self.relative_rate(seen.column);
                    sum <= length
                })
                .count()
        };
        let rest = &bases[rng.usize(..=bases.len() - reach(&mut bases.iter().rev()))..];
        &rest[..reach(&mut rest.iter())]
    }

    /// Keeps only the neighbours that the rule will look at: the nearest and its rivals, as each taxon is left out.
    fn probe(&self, reference: usize, mut distances: Vec<f32>) -> Probe {
        let mut neighbours = Vec::new();
        let mut note = |distances: &[f32]| {
            if let Some(nearest) = nearest_where(distances, &self.names[0], |_| true) {
                neighbours.push(nearest);
                neighbours.extend(self.rivals(distances, nearest.reference).into_iter().flatten());
            }
        };
        distances.resize(self.names[0].len(), f32::INFINITY);
        distances[reference] = f32::INFINITY;
        note(&distances);
        for (firsts, _) in self.firsts.iter().zip(&self.names).rev().filter(|(_, names)| names[reference] != NO_TAXON) {
            let own = distances.iter_mut().zip(firsts).filter(|&(_, &first)| first == firsts[reference]);
            own.for_each(|(distance, _)| *distance = f32::INFINITY);
            note(&distances);
        }
        Probe { reference, neighbours }
    }
}

/// Among the references whose entry in `names` is `wanted`.
fn nearest_where(distances: &[f32], names: &[u32], wanted: impl Fn(u32) -> bool) -> Option<Neighbour> {
    // Distances are not negative, so their bits sort as they do, and integers vectorise.
    let bits = || {
        distances.iter().zip(names).map(|(distance, &name)| if wanted(name) { distance.to_bits() } else { u32::MAX })
    };
    let least = vectorized!(_ => bits().fold(u32::MAX, u32::min));
    let reference = bits().position(|bits| bits == least).filter(|_| least < f32::INFINITY.to_bits())?;
    Some(Neighbour { reference, distance: distances[reference] as f64 })
}

/// For each edge, the reference that is nearest below it and the one that is nearest above.
fn flanking_references(tree: &Tree, tips: &[usize]) -> Vec<[usize; 2]> {
    type Nearest = (f64, usize);
    let nearer = |a: Nearest, b: Nearest| if b.0 < a.0 { b } else { a };
    let none: Nearest = (f64::INFINITY, 0);
    let edges = tree.edges();
    // For each node, the two nearest by way of different children.
    let mut below = vec![[none; 2]; tree.nodes.len()];
    tips.iter().enumerate().for_each(|(reference, &tip)| below[tip][0] = (0.0, reference));
    for &(node, parent, length) in &edges {
        let arriving = (below[node][0].0 + length, below[node][0].1);
        let [first, second] = below[parent];
        below[parent] = if arriving.0 < first.0 { [arriving, first] } else { [first, nearer(second, arriving)] };
    }
    let mut above = vec![none; tree.nodes.len()];
    for &(node, parent, length) in edges.iter().rev() {
        let [first, second] = below[parent];
        let found = nearer(above[parent], if first.1 == below[node][0].1 { second } else { first });
        above[node] = (found.0 + length, found.1);
    }
    edges.iter().map(|&(node, ..)| [below[node][0].1, above[node].1]).collect()
}
