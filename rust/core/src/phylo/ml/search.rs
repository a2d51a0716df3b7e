//! Climbs to the likeliest tree by pruning and regrafting subtrees.
//!
//! Each subtree is first tried on the edges around it with all lengths as they are, which is quick. The best of those
//! places then get the lengths around them optimised, and the subtree moves if the tree has become likelier.

use super::likelihood::{SHORTEST_EDGE, TreeLikelihood};
use super::topology::{Pruned, Topology};
use crate::Result;
use crate::parallel::checkpoint;

/// A move must gain this much log-likelihood; less is rounding.
pub const LEAST_GAIN: f64 = 0.1;
/// The best place is always tried in full. So are the next, up to this many in all, that lose less than this.
const MOST_PLACES: usize = 3;
pub const PROMISING_LOSS: f64 = 15.0;
const MOST_ROUNDS: usize = 20;
const MOST_LENGTH_PASSES: usize = 6;

pub struct Search<'a> {
    pub tree: Topology,
    pub likelihood: TreeLikelihood,
    pub log_likelihood: f64,
    /// For each taxon, a number for the taxa with which it is linked by shared columns.
    groups: &'a [usize],
}

/// The nodes from a subtree's joint to the far end of another edge, and the log-likelihood with the subtree there.
pub struct Regraft {
    pub path: Vec<usize>,
    pub log_likelihood: f64,
}

impl<'a> Search<'a> {
    pub fn new(tree: Topology, likelihood: TreeLikelihood, groups: &'a [usize]) -> Self {
        Self { tree, likelihood, log_likelihood: f64::NEG_INFINITY, groups }
    }

    pub fn climb(&mut self) -> Result<()> {
        // After the first round, only the subtrees near a change are tried again.
        let mut is_unsettled = vec![true; self.tree.nodes()];
        for _ in 0..MOST_ROUNDS {
            self.optimise_lengths()?;
            if !is_unsettled.contains(&true) {
                return Ok(());
            }
            let was_unsettled = std::mem::replace(&mut is_unsettled, vec![false; self.tree.nodes()]);
            for joint in self.joints().into_iter().filter(|&joint| was_unsettled[joint]) {
                for pruned in self.subtrees_at(joint) {
                    let Some(path) = self.improve(pruned)? else { continue };
                    for near in path.into_iter().flat_map(|node| self.tree.neighbours(node)) {
                        is_unsettled[near] = true;
                        self.tree.neighbours(near).for_each(|next| is_unsettled[next] = true);
                    }
                }
            }
        }
        self.optimise_lengths()
    }

    fn optimise_lengths(&mut self) -> Result<()> {
        for _ in 0..MOST_LENGTH_PASSES {
            let edges = self.tree.edges().into_iter().take_while(|_| checkpoint().is_ok()).map(|(a, b, _)| [a, b]);
            let before = self.log_likelihood;
            self.log_likelihood = self.likelihood.optimise_edges(&mut self.tree, edges);
            if self.log_likelihood - before < LEAST_GAIN {
                break;
            }
        }
        checkpoint()
    }

    /// The inner nodes, each near the one before.
    pub fn joints(&self) -> Vec<usize> {
        self.tree.edges().into_iter().map(|edge| edge.0).filter(|&node| !self.tree.is_tip(node)).collect()
    }

    /// Those that share no column with the rest are left out: they stay where the starting tree has them.
    pub fn subtrees_at(&self, joint: usize) -> Vec<Pruned> {
        let is_linked = |&subtree: &usize| {
            if self.groups.iter().all(|&group| group == self.groups[0]) {
                return true;
            }
            let groups_beyond = |node, from| {
                let nodes = self.tree.edges_beyond(node, from).into_iter().map(|edge| edge.0);
                nodes.filter_map(|node| self.groups.get(node)).collect::<rustc_hash::FxHashSet<_>>()
            };
            !groups_beyond(subtree, joint).is_disjoint(&groups_beyond(joint, subtree))
        };
        self.tree.neighbours(joint).filter(is_linked).map(|subtree| Pruned { joint, subtree }).collect()
    }

    /// Moves a subtree if it has a better place, and returns the nodes that this touched.
    fn improve(&mut self, pruned: Pruned) -> Result<Option<Vec<usize>>> {
        checkpoint()?;
        // An earlier move may have taken it from this joint.
        if self.tree.neighbours(pruned.joint).all(|node| node != pruned.subtree) {
            return Ok(None);
        }
        let mut places = Vec::new();
        self.likelihood.try_elsewhere(&self.tree, pruned, self.log_likelihood, |trial| {
            places.push(Regraft { path: trial.path.to_vec(), log_likelihood: trial.log_likelihood })
        })?;
        for Regraft { path, .. } in self.promising(places) {
            let (tree, log_likelihood) = self.try_in_full(pruned, &path);
            if log_likelihood > self.log_likelihood + LEAST_GAIN {
                self.tree = tree;
                self.log_likelihood = log_likelihood;
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Those that are worth trying in full, best first.
    pub fn promising(&self, mut places: Vec<Regraft>) -> Vec<Regraft> {
        places.sort_by(|a, b| b.log_likelihood.total_cmp(&a.log_likelihood));
        let close = places.partition_point(|place| place.log_likelihood > self.log_likelihood - PROMISING_LOSS);
        places.truncate(close.clamp(1, MOST_PLACES));
        places
    }

    /// The tree with a subtree on the last edge of `path`, and its log-likelihood.
    pub fn try_in_full(&mut self, pruned: Pruned, path: &[usize]) -> (Topology, f64) {
        let Pruned { joint, subtree } = pruned;
        let [near, far] = [path[path.len() - 2], path[path.len() - 1]];
        let closed = self.tree.beyond(joint, subtree).map(|(node, _)| node);
        let mut tree = self.tree.clone();
        tree.regraft(pruned, [near, far]);
        let edges = [[joint, near], [joint, far], [joint, subtree], closed];
        let mut log_likelihood = self.likelihood.optimise_edges(&mut tree, edges);
        if log_likelihood > self.log_likelihood - PROMISING_LOSS {
            log_likelihood = self.likelihood.optimise_edges(&mut tree, edges);
        }
        (tree, log_likelihood)
    }

    /// With the shortest lengths as 0.
    pub fn edges(&self) -> Vec<crate::tree::Edge> {
        let rounded =
            |(a, b, length): crate::tree::Edge| (a, b, if length > 2.0 * SHORTEST_EDGE { length } else { 0.0 });
        self.tree.edges().into_iter().map(rounded).collect()
    }
}
