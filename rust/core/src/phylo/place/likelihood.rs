//! The fitted model, each node's bases and the score tables: all that placing by likelihood needs.

use super::column_profile::ColumnProfile;
use super::lengths::{Column, Emissions, nearest_step};
use super::model::SubstitutionModel;
use super::pruning::{BaseProbabilities, Pruning, RateWeights};
use super::site_patterns::SitePatterns;
use super::tables::{PENDANTS, ScoreTables};
use crate::Result;
use crate::store::Array;
use crate::tree::{Tree, newick};

/// The pendant lengths of the tables, in mean terminal branch lengths...
const PENDANT_SCALES: [f64; PENDANTS] = [0.2, 1.0, 3.5];
/// ...where that mean is taken to lie in this range.
const TERMINAL_LENGTHS: std::ops::Range<f64> = 0.002..0.1;

/// What the references show at each node and column. It is what a saved backbone holds.
pub struct Reconstruction {
    pub model: SubstitutionModel,
    pub columns: Vec<Column>,
    /// Node by node.
    pub bases: Array<BaseProbabilities>,
    pub consensus: Vec<u8>,
}

impl Reconstruction {
    /// Fits the model, and replaces the tree's lengths.
    pub fn fit(tree: &mut Tree, patterns: &SitePatterns) -> Result<Self> {
        let (model, mut weights) = SubstitutionModel::fit(tree, patterns)?;
        // Saving rounds the lengths, and a saved reference must place as this one does.
        *tree = newick::parse("the tree", &tree.to_newick())?;
        let pruning = Pruning::new(tree, patterns, &model);
        let log_likelihoods = pruning.weigh(&mut weights)?;
        let (rates, _) = model.rates();
        let mean_rate =
            |weights: &RateWeights| weights.iter().zip(rates).map(|(weight, rate)| weight * rate as f32).sum();
        let column = |&pattern: &u32| Column {
            rate: mean_rate(&weights[pattern as usize]),
            log_likelihood: log_likelihoods[pattern as usize],
        };
        Ok(Self {
            model,
            columns: patterns.pattern_of.iter().map(column).collect(),
            bases: pruning.ancestors(&weights)?.freeze()?,
            consensus: patterns.consensus(),
        })
    }

    /// With the same model and rates, for another tree. Its tips have `rows`, which hold only these `columns`.
    pub fn redone(&self, tree: &Tree, rows: &[Vec<u8>], columns: &[u32]) -> Result<Self> {
        let patterns = SitePatterns::new(rows);
        let columns: Vec<Column> = columns.iter().map(|&column| self.columns[column as usize]).collect();
        let (rates, _) = self.model.rates();
        let nearest_category = |&column: &u32| {
            let rate = columns[column as usize].rate as f64;
            let category = rates.windows(2).filter(|two| two[0] * two[1] < rate * rate).count();
            std::array::from_fn(|at| (at == category) as u8 as f32)
        };
        let weights: Vec<RateWeights> = patterns.first_columns.iter().map(nearest_category).collect();
        let bases = Pruning::new(tree, &patterns, &self.model).ancestors(&weights)?.freeze()?;
        Ok(Self { model: self.model, columns, bases, consensus: patterns.consensus() })
    }

    pub fn bases_of(&self, node: usize) -> &[BaseProbabilities] {
        &self.bases[node * self.columns.len()..][..self.columns.len()]
    }
}

pub struct Likelihood {
    pub reconstruction: Reconstruction,
    pub emissions: Emissions,
    pub tables: ScoreTables,
    pub profile: ColumnProfile,
    pub tree_log_likelihood: f64,
}

impl Likelihood {
    /// `rows` has the codes of each tip.
    pub fn new(tree: &Tree, reconstruction: Reconstruction, rows: &[Vec<u8>]) -> Result<Self> {
        let Reconstruction { model, columns, bases, consensus } = &reconstruction;
        let terminal = tree.tips().filter_map(|tip| tree.nodes[tip].length).sum::<f64>() / tree.tips().count() as f64;
        let terminal = terminal.clamp(TERMINAL_LENGTHS.start, TERMINAL_LENGTHS.end);
        let emissions = Emissions::new(model, columns);
        let steps = PENDANT_SCALES.map(|scale| nearest_step(scale * terminal));
        let tables = ScoreTables::new(tree, bases, consensus.clone(), &emissions, steps)?;
        let profile = ColumnProfile::new(rows, model.frequencies, &emissions, steps[PENDANTS - 1]);
        let tree_log_likelihood = columns.iter().map(|column| column.log_likelihood as f64).sum();
        Ok(Self { reconstruction, emissions, tables, profile, tree_log_likelihood })
    }
}
