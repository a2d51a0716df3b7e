//! One thread's way from an aligned query to its placement.

use super::backbone::{AlignedReferences, Backbone, Basis};
use super::edge_scores::EdgeScores;
use super::lengths::AlignedBase;
use super::naming::QueryNamer;
use super::placement::{Geometry, MOST_REPORTED, Place, Placement, best_few};
use super::query::QueryData;

pub struct Placer<'a> {
    backbone: &'a Backbone,
    geometry: &'a Geometry<'a>,
    namer: Option<&'a QueryNamer<'a>>,
    scores: Option<EdgeScores<'a>>,
    /// Of each edge that has any, in order of edge.
    probabilities: Vec<(usize, f64)>,
}

impl<'a> Placer<'a> {
    pub fn new(backbone: &'a Backbone, geometry: &'a Geometry, namer: Option<&'a QueryNamer<'a>>) -> Self {
        let scores = backbone.aligned.as_ref().map(|aligned| EdgeScores::new(&backbone.tree, &aligned.likelihood));
        Self { backbone, geometry, namer, scores, probabilities: Vec::new() }
    }

    /// None if the query does not belong.
    pub fn place(&mut self, query: &mut QueryData) -> Option<Placement> {
        if query.is_empty() {
            return None;
        }
        query.settle();
        let Backbone { tree, tips, aligned, basis, .. } = self.backbone;
        let places = match (aligned, &mut self.scores) {
            (Some(aligned), Some(scores)) => {
                by_likelihood(self.backbone, aligned, scores, &query.bases_by_column, &mut self.probabilities)
            }
            _ if *basis == Basis::Nearest => query.lrds.nearest(tips, &mut self.probabilities),
            _ => query.lrds.least_squares(tree, tips, &mut self.probabilities),
        };
        Some(Placement {
            central: self.geometry.central(places[0].edge, &self.probabilities),
            edpl: self.geometry.edpl(&places),
            name: self.namer.map(|namer| namer.name(query, &self.probabilities)).unwrap_or_default(),
            places,
        })
    }
}

fn by_likelihood(
    backbone: &Backbone,
    aligned: &AlignedReferences,
    scores: &mut EdgeScores,
    query: &[AlignedBase],
    probabilities: &mut Vec<(usize, f64)>,
) -> Vec<Place> {
    scores.score(query);
    aligned.calibrations[scores.is_refined() as usize].probabilities(scores, query.len(), probabilities);
    let mut edges = best_few(&scores.weights);
    edges.iter_mut().for_each(|(edge, share)| *share = share_of(probabilities, *edge));
    // Room that the weights leave goes to the most probable of the other edges.
    for probable in best_few(probabilities) {
        if edges.len() < MOST_REPORTED && !edges.contains(&probable) && scores.can_list(probable.0) {
            edges.push(probable);
        }
    }
    let place = |(edge, probability): (usize, f64)| {
        let found = scores.attachment(query, edge);
        let log_likelihood = scores.log_likelihood(edge);
        let weight = share_of(&scores.weights, edge);
        Place {
            edge,
            log_likelihood: aligned.likelihood.tree_log_likelihood + log_likelihood,
            weight: if weight > 0.0 { weight } else { (log_likelihood - scores.log_total).exp() },
            probability,
            distal: found.position as f64 * backbone.tree.nodes[edge].length.unwrap_or(0.0),
            pendant: found.pendant as f64,
        }
    };
    let mut places: Vec<Place> = edges.into_iter().map(place).collect();
    places.sort_by(|a, b| b.weight.total_cmp(&a.weight).then(a.edge.cmp(&b.edge)));
    // The weights were shares of all but the negligible edges, and one of those may be listed now.
    let listed: f64 = places.iter().map(|place| place.weight).sum();
    places.iter_mut().for_each(|place| place.weight /= listed.max(1.0));
    places
}

/// `shares` are in order of edge.
fn share_of(shares: &[(usize, f64)], edge: usize) -> f64 {
    shares.binary_search_by_key(&edge, |&(edge, _)| edge).map_or(0.0, |at| shares[at].1)
}
