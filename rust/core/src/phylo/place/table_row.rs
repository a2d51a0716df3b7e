//! The table of plain answers, which has a row for each placed query.

use std::io::{self, Write};

use super::backbone::Backbone;
use super::naming::QueryNamer;
use super::placement::{Place, Placement};
use crate::io::cell;

pub const TABLE_HEADER: &str = "query\tcount\tbest_edge\tweight\tcentral_edge\tdistal_length\tpendant_length\tedpl\ttip\trank\ttaxon\tprobability\tnew_rank\n";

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
    pub new_rank: String,
    /// Of the best edge. None if the references are not aligned, and so not calibrated.
    pub probability: Option<f64>,
}

impl TableRow {
    pub(super) fn new(
        query: &str,
        count: u64,
        placement: &Placement,
        backbone: &Backbone,
        namer: Option<&QueryNamer>,
    ) -> Self {
        let best = placement.places[0];
        let tree = &backbone.tree;
        let rank_name = |rank: Option<usize>| namer.zip(rank).map(|(namer, rank)| namer.taxonomy.ranks[rank].clone());
        let taxon = placement.name.taxon;
        Self {
            query: query.into(),
            count,
            best,
            central_edge: placement.central,
            edpl: placement.edpl,
            tip: if tree.is_tip(best.edge) { tree.nodes[best.edge].name.clone() } else { String::new() },
            rank: rank_name(taxon.map(|taxon| taxon.rank)).unwrap_or_default(),
            taxon: namer.zip(taxon).map(|(namer, taxon)| namer.name_of(taxon).to_owned()).unwrap_or_default(),
            new_rank: rank_name(placement.name.new_at).unwrap_or_default(),
            probability: backbone.aligned.as_ref().map(|_| best.probability),
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let Self {
            count, best: Place { edge, weight, distal, pendant, .. }, central_edge, edpl, rank, new_rank, ..
        } = self;
        let [query, tip, taxon] = [&self.query, &self.tip, &self.taxon].map(|text| cell(text));
        write!(out, "{query}\t{count}\t{edge}\t{weight:.4}\t{central_edge}\t{distal:.6}\t{pendant:.6}\t{edpl:.6}\t")?;
        write!(out, "{tip}\t{rank}\t{taxon}\t")?;
        self.probability.map_or(Ok(()), |probability| write!(out, "{probability:.4}"))?;
        writeln!(out, "\t{new_rank}")
    }
}
