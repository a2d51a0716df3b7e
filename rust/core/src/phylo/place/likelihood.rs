//! The fitted model, each node's bases and the score tables: all that placing by likelihood needs.

use super::columns::Columns;
use super::lengths::{Emissions, nearest_step};
use super::model::SubstitutionModel;
use super::pruning::{BaseProbabilities, Column, Pruning};
use super::tables::{PENDANTS, ScoreTables};
use crate::Result;
use crate::index::Reference;
use crate::seq::UNKNOWN;
use crate::store::{Array, ArrayMut};
use crate::tree::{Tree, newick};

/// The pendant lengths of the tables, in mean terminal branch lengths.
const PENDANT_SCALES: [f64; PENDANTS] = [0.2, 1.0, 3.5];

pub struct Likelihood {
    pub model: SubstitutionModel,
    pub column_of: Array<u32>,
    pub columns: Vec<Column>,
    /// Node by node.
    pub bases: Array<BaseProbabilities>,
    pub consensus: Vec<u8>,
    pub emissions: Emissions,
    pub tables: ScoreTables,
    pub tree_log_likelihood: f64,
}

impl Likelihood {
    pub fn fit(tree: &mut Tree, reference: &Reference, tips: &[usize], columns: Columns) -> Result<Self> {
        let mut rows = vec![Vec::new(); tree.nodes.len()];
        tips.iter().enumerate().for_each(|(genome, &tip)| rows[tip] = columns.row(reference, genome));
        let mut counts = vec![[0u32; 5]; columns.width];
        rows.iter().for_each(|row| row.iter().zip(&mut counts).for_each(|(&code, counts)| counts[code as usize] += 1));
        let consensus = counts
            .iter()
            .map(|counts| (0..=UNKNOWN).max_by_key(|&code| counts[code as usize]).unwrap_or(UNKNOWN))
            .collect();
        let model = SubstitutionModel::fit(tree, &rows)?;
        // Saving rounds the lengths, and a saved reference must place as this one does.
        *tree = newick::parse("the tree", &tree.to_newick())?;
        let (bases, rates) = Pruning::new(tree, &rows, &model).ancestors()?;
        Self::new(tree, model, ArrayMut::copy_of(&columns.of_position)?.freeze()?, rates, bases.freeze()?, consensus)
    }

    pub fn new(
        tree: &Tree,
        model: SubstitutionModel,
        column_of: Array<u32>,
        columns: Vec<Column>,
        bases: Array<BaseProbabilities>,
        consensus: Vec<u8>,
    ) -> Result<Self> {
        let terminal = tree.tips().filter_map(|tip| tree.nodes[tip].length).sum::<f64>() / tree.tips().count() as f64;
        let emissions = Emissions::new(&model, &columns);
        let steps = PENDANT_SCALES.map(|scale| nearest_step(scale * terminal.clamp(0.002, 0.1)));
        let tables = ScoreTables::new(tree, &bases, consensus.clone(), &emissions, steps)?;
        let tree_log_likelihood = columns.iter().map(|column| column.log_likelihood as f64).sum();
        Ok(Self { model, column_of, columns, bases, consensus, emissions, tables, tree_log_likelihood })
    }

    pub fn bases_of(&self, node: usize) -> &[BaseProbabilities] {
        &self.bases[node * self.columns.len()..][..self.columns.len()]
    }
}
