//! The table of plain answers, which has a row for each placed query.

use std::io::{self, Write};

use super::placement::{Place, Placement, Ranks};
use crate::io::cell;
use crate::tree::Tree;

pub const TABLE_HEADER: &str =
    "query\tcount\tbest_edge\tweight\tcentral_edge\tdistal_length\tpendant_length\tedpl\ttip\trank\ttaxon\n";

pub struct TableRow {
    pub query: String,
    pub count: u64,
    pub best: Place,
    pub central_edge: usize,
    pub edpl: f64,
    /// Each of these is empty where there is none.
    pub tip: String,
    pub rank: String,
    pub taxon: String,
}

impl TableRow {
    pub(super) fn new(query: &str, count: u64, placement: &Placement, tree: &Tree, ranks: Option<&Ranks>) -> Self {
        let best = placement.places[0];
        let named = ranks
            .zip(placement.taxon)
            .map(|(ranks, (rank, taxon))| (ranks.ranks[rank].0.clone(), ranks.taxa[taxon as usize].clone()));
        let (rank, taxon) = named.unwrap_or_default();
        let tip = if tree.is_tip(best.edge) { tree.nodes[best.edge].name.clone() } else { String::new() };
        Self {
            query: query.into(),
            count,
            best,
            central_edge: placement.central,
            edpl: placement.edpl,
            tip,
            rank,
            taxon,
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let Self { count, best: Place { edge, weight, distal, pendant, .. }, central_edge, edpl, rank, .. } = self;
        let [query, tip, taxon] = [&self.query, &self.tip, &self.taxon].map(|text| cell(text));
        writeln!(
            out,
            "{query}\t{count}\t{edge}\t{weight:.4}\t{central_edge}\t{distal:.6}\t{pendant:.6}\t{edpl:.6}\t{tip}\t{rank}\t{taxon}"
        )
    }
}
