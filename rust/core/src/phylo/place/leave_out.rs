//! Placements whose true edge is known: small clades are cut from the tree, and pieces of them are placed again.
//!
//! Each trial prunes the tree anew, and aligns its pieces as a query would be, so that what was cut leaves no trace
//! but in the branch lengths and the columns' rates. The work has a bound, whatever the size of the references.

use std::ops::Range;

use rayon::prelude::*;

use super::calibration::KnownPlacement;
use super::edge_scores::EdgeScores;
use super::lengths::AlignedBase;
use super::likelihood::Likelihood;
use super::realign::{Guide, Realigner};
use crate::Result;
use crate::parallel::checkpoint;
use crate::seq::UNKNOWN;
use crate::simd::vectorized;
use crate::tree::{Node, Tree};

/// A trial takes at most this many neighbouring tips, and this many columns.
const MOST_TIPS: usize = 800;
const MOST_COLUMNS: usize = 2000;
/// There are as many trials as it takes to leave out this many tips, within these limits.
const TIPS_WANTED: usize = 200;
const TRIALS: std::ops::RangeInclusive<usize> = 2..=8;
/// Together they cover the alignment at most this often, which keeps their time near that of fitting the model.
const MOST_PASSES: f64 = 3.0;
/// A piece that is all of a tip takes far the longest, so a trial has only so many.
const MOST_WHOLE_PIECES: usize = 20;
/// One trial leaves out this share of the tips. More would make the tree much sparser than it is.
const SHARE_LEFT_OUT: f64 = 0.15;
const LARGEST_CLADE: usize = 4;
/// With fewer tips than this left, there is next to nothing to choose between.
const FEWEST_TIPS: usize = 4;
/// The pieces of each tip. They span the lengths of reads and amplicons, and the last is all that the trial has.
const PIECE_LENGTHS: [usize; 6] = [75, 150, 150, 250, 400, MOST_COLUMNS];
/// A shorter piece could not be told from chance.
const SHORTEST_PIECE: usize = 30;

/// `rows` has the codes of each tip, in the order of the tree.
pub fn known_placements(tree: &Tree, rows: &[Vec<u8>], whole: &Likelihood) -> Result<Vec<KnownPlacement>> {
    let common = &whole.profile.common;
    if rows.len() <= FEWEST_TIPS || common.is_empty() {
        return Ok(Vec::new());
    }
    let left_out = (SHARE_LEFT_OUT * rows.len().min(MOST_TIPS) as f64).ceil() as usize;
    let trials = TIPS_WANTED.div_ceil(left_out).max(rows.len() / MOST_TIPS).clamp(*TRIALS.start(), *TRIALS.end());
    let share_of_cells =
        (MOST_TIPS as f64 / rows.len() as f64).min(1.0) * (MOST_COLUMNS as f64 / common.len() as f64).min(1.0);
    let trials = trials.min((MOST_PASSES / share_of_cells) as usize);
    // Trials are spread evenly over the tips and the columns.
    let window = |trial: usize, len: usize, most: usize| {
        let start = len.saturating_sub(most) * trial / (trials - 1);
        start..len.min(start + most)
    };
    let trial = |trial: usize| {
        let mut rng = fastrand::Rng::with_seed(trial as u64);
        let pruned = PrunedTree::new(tree, window(trial, rows.len(), MOST_TIPS), left_out, &mut rng);
        let columns = &common[window(trial, common.len(), MOST_COLUMNS)];
        let row = |tip: usize| columns.iter().map(|&column| rows[tip][column as usize]).collect::<Vec<u8>>();
        let kept: Vec<Vec<u8>> = pruned.kept.iter().map(|&tip| row(tip)).collect();
        let likelihood =
            Likelihood::new(&pruned.tree, whole.reconstruction.redone(&pruned.tree, &kept, columns)?, &kept)?;
        let mut scores = EdgeScores::new(&pruned.tree, &likelihood);
        let mut realigner = Realigner::default();
        let whole_every = pruned.left_out.len().div_ceil(MOST_WHOLE_PIECES);
        let mut known = Vec::new();
        for (number, &(tip, true_edge)) in pruned.left_out.iter().enumerate() {
            checkpoint()?;
            let row = row(tip);
            let filled: Vec<usize> = (0..row.len()).filter(|&column| row[column] != UNKNOWN).collect();
            let lengths = PIECE_LENGTHS.iter().filter(|&&len| {
                if len == MOST_COLUMNS { number.is_multiple_of(whole_every) } else { len < filled.len() }
            });
            for len in lengths.map(|&len| len.min(filled.len())).filter(|&len| len >= SHORTEST_PIECE) {
                let piece = &filled[rng.usize(..=filled.len() - len)..][..len];
                let query = align_piece(&mut realigner, &likelihood, &kept, &row, piece);
                if !query.is_empty() {
                    scores.score(&query);
                    known.push(KnownPlacement::new(&pruned.tree, &scores, query.len(), true_edge));
                }
            }
        }
        Ok(known)
    };
    Ok((0..trials).into_par_iter().map(trial).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Aligns the bases that `row` has in the columns `piece`, guided by the kept row that shares most of them.
fn align_piece(
    realigner: &mut Realigner,
    likelihood: &Likelihood,
    kept: &[Vec<u8>],
    row: &[u8],
    piece: &[usize],
) -> Vec<AlignedBase> {
    let span = piece[0]..piece[piece.len() - 1] + 1;
    let nearest = vectorized!(_ => {
        let mut nearest = (0, &kept[0]);
        for other in kept {
            let shared: u16 = row[span.clone()].iter().zip(&other[span.clone()]).map(|(a, b)| (a == b) as u16).sum();
            nearest = if shared > nearest.0 { (shared, other) } else { nearest };
        }
        nearest.1
    });
    let filled = || (0..).zip(nearest).filter(|&(_, &code)| code != UNKNOWN);
    let columns: Vec<u32> = filled().map(|(column, _)| 2 * column).collect();
    let faced = |(ours, &column): (usize, &usize)| Some([ours, columns.binary_search(&(2 * column as u32)).ok()?]);
    let guide = Guide {
        query: &piece.iter().map(|&column| row[column]).collect::<Vec<u8>>(),
        free: 0..piece.len(),
        reference: &filled().map(|(_, &code)| code).collect::<Vec<u8>>(),
        columns: &columns,
        pairs: &piece.iter().enumerate().filter_map(faced).collect::<Vec<_>>(),
    };
    let mut query = Vec::new();
    realigner.realign(&likelihood.profile, &guide, &mut query, false);
    query.sort_by_key(|seen| seen.column);
    query.dedup_by_key(|seen| seen.column);
    query
}

/// Tips are numbered among the tips of the whole tree.
struct PrunedTree {
    tree: Tree,
    kept: Vec<usize>,
    /// Each with the edge of the pruned tree that its clade hung from.
    left_out: Vec<(usize, usize)>,
}

impl PrunedTree {
    /// The tree of the tips in `window`, less clades of about `count` tips in all.
    fn new(tree: &Tree, window: Range<usize>, count: usize, rng: &mut fastrand::Rng) -> Self {
        let tips: Vec<usize> = tree.tips().collect();
        let spans = tree.fold_tips(|tip| [tips.partition_point(|&other| other < tip); 2], |a, b| [a[0], b[1]]);
        let tips_of = |node: usize| spans[node][0]..spans[node][1] + 1;
        let is_inside = |node: usize| window.start <= tips_of(node).start && tips_of(node).end <= window.end;
        // Only a clade with one sister has one true edge. The root has no edge above it.
        let sister = |node: usize| match tree.nodes
            [tree.nodes[node].parent.filter(|&up| up != tree.root() && is_inside(up))?]
        .children[..]
        {
            [a, b] => Some(a + b - node),
            _ => None,
        };
        let mut clades: Vec<usize> =
            (0..tree.root()).filter(|&node| tips_of(node).len() <= LARGEST_CLADE && sister(node).is_some()).collect();
        rng.shuffle(&mut clades);

        let mut is_kept: Vec<bool> = (0..tips.len()).map(|tip| window.contains(&tip)).collect();
        // A sister keeps a tip, so that no later clade takes the edge away.
        let mut is_needed = vec![false; tips.len()];
        let mut left_out = Vec::new();
        for (clade, sister) in clades.into_iter().filter_map(|clade| Some((clade, sister(clade)?))) {
            let fits = left_out.len() < count && left_out.len() + tips_of(clade).len() + FEWEST_TIPS <= window.len();
            if fits
                && tips_of(clade).all(|tip| is_kept[tip] && !is_needed[tip])
                && let Some(needed) = tips_of(sister).find(|&tip| is_kept[tip])
            {
                is_needed[needed] = true;
                is_kept[tips_of(clade)].fill(false);
                left_out.extend(tips_of(clade).map(|tip| (tip, sister)));
            }
        }

        // For each old node, the new one whose edge it lies on.
        let mut merged: Vec<Option<usize>> = Vec::with_capacity(tree.nodes.len());
        let mut nodes: Vec<Node> = Vec::new();
        for (number, node) in tree.nodes.iter().enumerate() {
            let children: Vec<usize> = node.children.iter().filter_map(|&child| merged[child]).collect();
            let new = match children[..] {
                [] if !(tree.is_tip(number) && is_kept[spans[number][0]]) => None,
                [only] => Some(only),
                _ => {
                    let parent = nodes.len();
                    children.iter().for_each(|&child| nodes[child].parent = Some(parent));
                    nodes.push(Node { children, length: Some(0.0), ..Node::default() });
                    Some(parent)
                }
            };
            if let Some(new) = new {
                nodes[new].length = nodes[new].length.map(|length| length + node.length.unwrap_or(0.0));
            }
            merged.push(new);
        }
        let tree = Tree { nodes };
        let true_edge =
            |(tip, sister): (usize, usize)| Some((tip, merged[sister].filter(|&edge| edge != tree.root())?));
        let left_out = left_out.into_iter().filter_map(true_edge).collect();
        Self { kept: window.filter(|&tip| is_kept[tip]).collect(), left_out, tree }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::newick;

    #[test]
    fn a_clade_hung_from_the_edge_that_is_given_for_it() {
        let ladder = (1..40).fold("t0:1".to_owned(), |text, tip| format!("({text},(t{tip}:1,u{tip}:2):{tip}):0.5"));
        let tree = newick::parse("test", &ladder).unwrap();
        let tips: Vec<usize> = tree.tips().collect();
        for seed in 0..20 {
            let pruned = PrunedTree::new(&tree, 11..70, 12, &mut fastrand::Rng::with_seed(seed));
            assert!(pruned.left_out.len() >= 8);
            let kept: Vec<(usize, usize)> = pruned.kept.iter().map(|&tip| tips[tip]).zip(pruned.tree.tips()).collect();
            for &(tip, edge) in &pruned.left_out {
                // The tip is as much farther from each kept tip as one point of that edge is.
                let before = tree.distances_from(tips[tip]);
                let [below, above] =
                    [edge, pruned.tree.nodes[edge].parent.unwrap()].map(|end| pruned.tree.distances_from(end));
                let mut extras: Vec<f64> =
                    kept.iter().map(|&(old, new)| before[old] - below[new].min(above[new])).collect();
                extras.sort_by(f64::total_cmp);
                extras.dedup();
                assert!(extras.len() <= 2 && extras[0] > 0.0);
            }
        }
    }
}
