//! Names a query's taxon at the deepest rank that is true, and says at which rank it is new.
//!
//! A query is always nearest to some reference, however far that is, and how far a genus reaches differs
//! between markers and clades. So the references are asked. Each of some probes is treated as a query, with
//! itself, its species, its genus and so on left out in turn. That shows, for each rank, how the chance of
//! sharing the nearest reference's taxon depends on two things: the distance to that reference, and the margin
//! by which it beats the nearest one of another taxon. A logistic regression sums this up. Its prior is the
//! rule for sets that are too small to show anything.
//!
//! Distances are differences per base. How they are found is up to the caller, as long as probes and queries
//! are measured alike.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub struct NamingParameters {
    /// A taxon is named if it is at least this likely, and a query is new where it is as likely to be so.
    /// Most queries lie far from the line, so many more than this share of the names are true.
    pub least_probability: f64,
    /// Distances below this cannot be told from none. Half a difference in the query's length is a fair value.
    pub resolution: f64,
    /// Multiplies the distances of `prior_reach`, which suit organelles and marker genes.
    pub prior_scale: f64,
    /// The weight of a trial that leaves out a genus or more, beside 1 for a reference or its species.
    /// It says how often queries are expected to be so new.
    pub novelty_weight: f64,
    /// A rival four times as far as the nearest reference says no less than one that is further still.
    pub full_margin: f64,
    /// The prior's log odds per unit of log distance, and per unit of margin. With these, a rival that is only
    /// twice as far halves a rank's reach.
    pub prior_slopes: [f64; 2],
    /// The prior's standard deviations of the intercept and the two slopes. A handful of trials can move it.
    pub prior_deviations: [f64; 3],
    /// Beyond the prior's reach, a rank is named only up to this many times the furthest trial that was right.
    /// A set of one family has no trial that is wrong about it, and the regression alone would not stop.
    pub extrapolation: f64,
    /// The weight of a trial of the species with nothing left out. A set with one reference of each species has no
    /// other trial in which a species is right.
    pub known_weight: f64,
    /// The slopes keep this share of the prior's, so that in a small set one odd taxon cannot show that nearness and
    /// margin do not matter.
    pub least_slope_share: f64,
    /// A query is new only beyond every trial that was right. That suits few, precise trials. Among many noisy ones
    /// the furthest says little.
    pub is_new_beyond_reach: bool,
}

impl Default for NamingParameters {
    fn default() -> Self {
        Self {
            least_probability: 0.8,
            resolution: 0.001,
            prior_scale: 1.0,
            novelty_weight: 1.0,
            full_margin: 0.75,
            prior_slopes: [3.0, 8.0],
            prior_deviations: [2.5, 1.0, 3.0],
            extrapolation: 1.05,
            known_weight: 0.0,
            least_slope_share: 0.0,
            is_new_beyond_reach: false,
        }
    }
}

/// The distance up to which a rank is named if the references show nothing. These lie at or below the usual
/// limits for 16S (Yarza et al. 2014) from the genus up, and at the barcode gap of animals for species.
fn prior_reach(rank: &str) -> Option<f64> {
    Some(match rank {
        "subspecies" | "variety" | "cultivar" | "strain" => 0.002,
        "species" => 0.02,
        "subgenus" | "section" => 0.03,
        "genus" => 0.04,
        "subfamily" | "tribe" | "subtribe" => 0.05,
        "superfamily" | "family" => 0.08,
        "superorder" | "order" | "suborder" | "infraorder" => 0.11,
        "class" | "subclass" => 0.14,
        "phylum" | "division" | "subphylum" => 0.18,
        "domain" | "superkingdom" | "kingdom" => 0.25,
        _ => return None,
    })
}

/// Each reference's taxon at each rank.
#[derive(Clone, Debug)]
pub struct Taxonomy {
    /// From the top down.
    pub ranks: Vec<String>,
    /// By taxon number.
    pub names: Vec<String>,
    /// By reference and rank.
    pub lineages: Vec<Vec<Option<u32>>>,
}

impl Taxonomy {
    pub fn new(ranks: Vec<String>, lineages: &[Vec<Option<String>>]) -> Self {
        let mut numbers = FxHashMap::<(usize, &str), u32>::default();
        let mut names = Vec::new();
        let mut numbered = Vec::new();
        for lineage in lineages {
            let taxa = lineage.iter().enumerate().map(|(rank, name)| {
                let name = name.as_deref()?;
                Some(*numbers.entry((rank, name)).or_insert_with(|| {
                    names.push(name.to_owned());
                    names.len() as u32 - 1
                }))
            });
            numbered.push(taxa.collect());
        }
        Self { ranks, names, lineages: numbered }
    }

    /// Whether two references are of one taxon at a rank, if their lineages tell.
    pub fn share(&self, a: usize, b: usize, rank: usize) -> Option<bool> {
        let at = |rank: usize| Some(self.lineages[a][rank]? == self.lineages[b][rank]?);
        if (0..rank).any(|higher| at(higher) == Some(false)) { Some(false) } else { at(rank) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    pub reference: usize,
    pub distance: f64,
}

/// A reference, or a piece of one, that is treated as a query.
pub struct Probe {
    pub reference: usize,
    /// In any order. References that are too far to measure are left out.
    pub neighbours: Vec<Neighbour>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Naming {
    pub named: Option<Named>,
    /// The highest rank at which the query is likely to be of a taxon that no reference has.
    pub new_at: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Named {
    pub rank: usize,
    pub taxon: u32,
    pub probability: f64,
}

/// A constant, how near the nearest reference is, and its margin over the nearest of another taxon.
type Features = [f64; 3];

struct Trial {
    features: Features,
    is_right: bool,
    weight: f64,
}

#[derive(Clone, Debug)]
struct RankModel {
    prior_reach: f64,
    /// The rank is never named beyond this distance.
    reach: f64,
    coefficients: [f64; 3],
}

#[derive(Clone, Debug)]
pub struct Namer {
    pub taxonomy: Taxonomy,
    parameters: NamingParameters,
    models: Vec<RankModel>,
}

impl Namer {
    /// A few hundred probes are enough. With none, the prior is the rule.
    pub fn learn(taxonomy: Taxonomy, probes: impl IntoIterator<Item = Probe>, parameters: NamingParameters) -> Self {
        let ranks = taxonomy.ranks.len();
        let least_odds = parameters.least_probability / (1.0 - parameters.least_probability);
        let prior = [least_odds.ln(), parameters.prior_slopes[0], parameters.prior_slopes[1]];
        let model = |rank: usize| {
            // A rank without a fixed level, such as a clade, is treated like the next one below it.
            let known = taxonomy.ranks[rank..].iter().find_map(|name| prior_reach(name));
            let reach = parameters.prior_scale * known.or(prior_reach("genus")).unwrap_or_default();
            RankModel { prior_reach: reach, reach, coefficients: prior }
        };
        let mut namer = Self { models: (0..ranks).map(model).collect(), taxonomy, parameters };
        let mut trials: Vec<Vec<Trial>> = (0..ranks).map(|_| Vec::new()).collect();
        probes.into_iter().for_each(|probe| namer.try_probe(probe, &mut trials));
        for (model, trials) in namer.models.iter_mut().zip(&trials) {
            model.coefficients = fit_logistic(trials, prior, &parameters);
        }
        namer
    }

    /// Leaves out the probe's own reference, and then each of its taxa in turn.
    fn try_probe(&mut self, Probe { reference, mut neighbours }: Probe, trials: &mut [Vec<Trial>]) {
        neighbours.retain(|other| other.reference != reference);
        neighbours.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.reference.cmp(&b.reference)));
        let species = self.taxonomy.ranks.iter().position(|rank| rank == "species");
        if let Some(rank) = species.filter(|&rank| self.taxonomy.lineages[reference][rank].is_some()) {
            let rival = neighbours.iter().find(|other| self.are_rivals(reference, other.reference, rank));
            let features = self.features(rank, 0.0, rival.map(|rival| rival.distance));
            trials[rank].push(Trial { features, is_right: true, weight: self.parameters.known_weight });
        }
        self.try_query(reference, &neighbours, 1.0, trials);
        for rank in (0..self.models.len()).rev() {
            let weight = match &self.taxonomy.ranks[rank][..] {
                "species" => 1.0,
                "genus" | "family" | "order" | "class" | "phylum" => self.parameters.novelty_weight,
                _ => continue,
            };
            if self.taxonomy.lineages[reference][rank].is_some() {
                neighbours.retain(|other| self.taxonomy.share(reference, other.reference, rank) != Some(true));
                self.try_query(reference, &neighbours, weight, trials);
            }
        }
    }

    fn try_query(&mut self, truth: usize, nearest_first: &[Neighbour], weight: f64, trials: &mut [Vec<Trial>]) {
        let Some(&nearest) = nearest_first.first() else { return };
        for (rank, trials) in trials.iter_mut().enumerate() {
            let Some(is_right) = self.taxonomy.share(truth, nearest.reference, rank) else { continue };
            let rival = nearest_first.iter().find(|other| self.are_rivals(nearest.reference, other.reference, rank));
            let rival = rival.map(|rival| rival.distance);
            if is_right {
                let reach = &mut self.models[rank].reach;
                *reach = reach.max(self.parameters.extrapolation * nearest.distance);
            }
            if rival.is_none_or(|rival| rival > nearest.distance) {
                trials.push(Trial { features: self.features(rank, nearest.distance, rival), is_right, weight });
            }
        }
    }

    /// Whether two references are known to be of different taxa at a rank.
    pub fn are_rivals(&self, a: usize, b: usize, rank: usize) -> bool {
        self.taxonomy.share(a, b, rank) == Some(false)
    }

    fn features(&self, rank: usize, distance: f64, rival: Option<f64>) -> Features {
        let NamingParameters { resolution, full_margin, .. } = self.parameters;
        let margin = rival.map_or(1.0, |rival| 1.0 - (distance + resolution) / (rival + resolution));
        let nearness = ((self.models[rank].prior_reach + resolution) / (distance + resolution)).ln();
        [1.0, nearness, margin.min(full_margin) - full_margin]
    }

    /// Names a query from its distances to the references, which may come in any order.
    pub fn name(&self, neighbours: &[Neighbour]) -> Naming {
        let Some(&nearest) = neighbours.iter().min_by(|a, b| a.distance.total_cmp(&b.distance)) else {
            return Naming::default();
        };
        self.name_by(nearest, |rank| {
            let rivals = neighbours.iter().filter(|other| self.are_rivals(nearest.reference, other.reference, rank));
            rivals.map(|rival| rival.distance).reduce(f64::min)
        })
    }

    /// The same for a caller that can say at once, for a rank, how far the query is from the nearest rival of
    /// `nearest`. A rival that is as near rules the rank out.
    pub fn name_by(&self, nearest: Neighbour, rival_distance: impl Fn(usize) -> Option<f64>) -> Naming {
        let least = self.parameters.least_probability;
        let mut naming = Naming::default();
        for (rank, model) in self.models.iter().enumerate().rev() {
            let Some(taxon) = self.taxonomy.lineages[nearest.reference][rank] else { continue };
            let chance = |rival| probability(model.coefficients, self.features(rank, nearest.distance, rival));
            let rival = rival_distance(rank);
            let is_in_reach = nearest.distance <= model.reach && rival.is_none_or(|rival| rival > nearest.distance);
            if is_in_reach && chance(rival) >= least {
                naming.named = Some(Named { rank, taxon, probability: chance(rival) });
                break;
            }
            // A near rival makes the name doubtful. Only distance makes the query new.
            let is_new = if self.parameters.is_new_beyond_reach {
                nearest.distance > model.reach && chance(rival) <= 1.0 - least
            } else {
                chance(None) <= 1.0 - least
            };
            if is_new {
                naming.new_at = Some(rank);
            }
        }
        naming
    }
}

fn probability(coefficients: [f64; 3], features: Features) -> f64 {
    let log_odds: f64 = coefficients.iter().zip(features).map(|(coefficient, feature)| coefficient * feature).sum();
    1.0 / (1.0 + (-log_odds).exp())
}

/// The most probable coefficients under a normal prior, by Newton steps in one coefficient at a time.
/// The slopes stay positive: being nearer never makes a name less likely.
fn fit_logistic(trials: &[Trial], prior: [f64; 3], parameters: &NamingParameters) -> [f64; 3] {
    const MOST_ROUNDS: usize = 300;
    const LONGEST_STEP: f64 = 0.5;
    const TOLERANCE: f64 = 1e-3;
    let mut coefficients = prior;
    for _ in 0..MOST_ROUNDS {
        let before = coefficients;
        for at in 0..3 {
            let mut curvature = parameters.prior_deviations[at].powi(-2);
            let mut slope = (prior[at] - coefficients[at]) * curvature;
            for trial in trials {
                let chance = probability(coefficients, trial.features);
                slope += trial.weight * (f64::from(trial.is_right) - chance) * trial.features[at];
                curvature += trial.weight * chance * (1.0 - chance) * trial.features[at].powi(2);
            }
            let moved = coefficients[at] + (slope / curvature).clamp(-LONGEST_STEP, LONGEST_STEP);
            coefficients[at] = if at == 0 { moved } else { moved.max(parameters.least_slope_share * prior[at]) };
        }
        if before.iter().zip(coefficients).all(|(before, now)| (before - now).abs() < TOLERANCE) {
            break;
        }
    }
    coefficients
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Families of three genera of three species, whose members lie `apart` at each rank.
    fn namer(families: usize, apart: [f64; 3]) -> Namer {
        let taxa = |reference: usize| [reference / 9, reference / 3, reference];
        let lineages: Vec<_> = (0..9 * families).map(|at| taxa(at).map(|it| Some(it.to_string())).to_vec()).collect();
        let taxonomy = Taxonomy::new(["family", "genus", "species"].map(String::from).to_vec(), &lineages);
        let probe = |reference: usize| {
            let neighbour = |other: usize| {
                let rank = (0..3).find(|&rank| taxa(reference)[rank] != taxa(other)[rank])?;
                Some(Neighbour { reference: other, distance: apart[rank] })
            };
            Probe { reference, neighbours: (0..9 * families).filter_map(neighbour).collect() }
        };
        Namer::learn(taxonomy, (0..9 * families).map(probe), NamingParameters::default())
    }

    /// The named and the new rank of a query that branches off reference 0 at `distance`.
    fn ranks(namer: &Namer, apart: [f64; 3], distance: f64) -> (Option<usize>, Option<usize>) {
        let has_rival = |rank: usize| rank > 0 || namer.taxonomy.lineages.len() > 9;
        let rival = |rank: usize| has_rival(rank).then_some(apart[rank].max(1.02 * distance));
        let naming = namer.name_by(Neighbour { reference: 0, distance }, rival);
        (naming.named.map(|named| named.rank), naming.new_at)
    }

    #[test]
    fn the_references_set_the_scale() {
        for apart in [[0.24, 0.15, 0.07], [0.04, 0.015, 0.005]] {
            let namer = namer(4, apart);
            assert_eq!(ranks(&namer, apart, 0.0), (Some(2), None));
            assert_eq!(ranks(&namer, apart, apart[2]).0, Some(1));
            assert_eq!(ranks(&namer, apart, apart[1]).0, Some(0));
            assert_eq!(ranks(&namer, apart, apart[0]).0, None);
        }
        let apart = [0.24, 0.15, 0.07];
        assert_eq!(ranks(&namer(4, apart), apart, 0.07), (Some(1), Some(2)));
    }

    #[test]
    fn a_set_of_one_family_does_not_claim_what_lies_beyond_it() {
        let apart = [f64::NAN, 0.15, 0.07];
        let namer = namer(1, apart);
        assert_eq!(ranks(&namer, apart, 0.13).0, Some(0));
        assert_eq!(ranks(&namer, apart, 0.25).0, None);
    }

    #[test]
    fn without_probes_the_prior_rules_and_a_tie_names_what_both_share() {
        let lineages = [["G", "G a"], ["G", "G b"]].map(|names| names.map(|name| Some(name.to_owned())).to_vec());
        let taxonomy = Taxonomy::new(vec!["genus".into(), "species".into()], &lineages);
        let namer = Namer::learn(taxonomy, [], NamingParameters::default());
        let name = |distances: [f64; 2]| {
            let neighbours = [0, 1].map(|reference| Neighbour { reference, distance: distances[reference] });
            namer.name(&neighbours).named.map(|named| &namer.taxonomy.names[named.taxon as usize][..])
        };
        assert_eq!(name([0.1, 0.005]), Some("G b"));
        assert_eq!(name([0.0, 0.0]), Some("G"));
        assert_eq!(name([0.1, 0.1]), None);
    }
}
