//! An alignment of the references, held as the column of each of their bases.

use std::io::Write;

use rayon::prelude::*;

use crate::Result;
use crate::align::{Alignment, Op};
use crate::index::Reference;
use crate::io::Batch;
use crate::parallel::checkpoint;
use crate::seq::UNKNOWN;

/// The code of a gap, where it must be told from an unknown base.
pub const GAP: u8 = UNKNOWN + 1;
/// Records without gaps are an alignment if each agrees with an earlier one at half the sites in each of these parts.
const PARTS_COMPARED: usize = 8;

/// For each position of the reference's planes: twice its column, plus 1 if the column runs the other way.
pub struct Columns {
    pub of_position: Vec<u32>,
    pub width: usize,
}

/// Whether records are an alignment. Without any gap, equal lengths could be chance, so they must also agree.
pub fn is_alignment(records: &Batch) -> bool {
    let width = records.get(0).letters.len();
    let agree = |one: usize, other: usize| {
        let [ours, theirs] =
            [one, other].map(|record| records.get(record).letters.chunks(width.div_ceil(PARTS_COMPARED)));
        ours.zip(theirs).all(|(ours, theirs)| {
            ours.iter().zip(theirs).filter(|(a, b)| a == b || **a == b'N' || **b == b'N').count() * 2 >= ours.len()
        })
    };
    records.iter().all(|record| record.letters.len() == width)
        && (records.iter().any(|record| record.letters.contains(&b'-'))
            || (1..records.len()).all(|record| agree(record, 0) || agree(record, record - 1)))
}

/// Calls `visit(position in the read, position on the contig)` for each pair of bases that face each other.
pub fn each_aligned_pair(hit: &Alignment, read_len: usize, mut visit: impl FnMut(usize, usize)) {
    for (step, query, target) in hit.steps().filter(|(step, ..)| step.op == Op::Match) {
        for offset in 0..step.len as usize {
            visit(if hit.reverse { read_len - 1 - query - offset } else { query + offset }, target as usize + offset);
        }
    }
}

impl Columns {
    /// `reference` holds the same records without their gaps.
    pub fn from_alignment(records: &Batch, reference: &Reference) -> Self {
        let mut of_position = vec![0; reference.positions().end];
        for (record, contig) in records.iter().zip(&reference.contigs) {
            let columns = (0..).zip(record.letters).filter(|&(_, &letter)| letter != b'-');
            of_position[contig.offset..].iter_mut().zip(columns).for_each(|(slot, (column, _))| *slot = 2 * column);
        }
        Self { of_position, width: records.get(0).letters.len() }
    }

    /// The row of each tip, in the order of the tree. `tips` has the node of each genome.
    pub fn rows(&self, reference: &Reference, tips: &[usize]) -> Vec<Vec<u8>> {
        let mut genomes: Vec<usize> = (0..tips.len()).collect();
        genomes.sort_by_key(|&genome| tips[genome]);
        genomes.into_par_iter().map(|genome| self.row(reference, genome)).collect()
    }

    /// A genome's code in each column, which is `UNKNOWN` for a gap too.
    pub fn row(&self, reference: &Reference, genome: usize) -> Vec<u8> {
        self.row_with(reference, genome, UNKNOWN)
    }

    /// Where a genome has two copies of a column, the first that is known counts.
    fn row_with(&self, reference: &Reference, genome: usize, gap: u8) -> Vec<u8> {
        let mut row = vec![gap; self.width];
        for contig in reference.genomes[genome].contigs.clone() {
            let columns = &self.of_position[reference.contigs[contig].offset..];
            for (code, &column) in reference.packed(contig).codes().into_iter().zip(columns) {
                let slot = &mut row[column as usize / 2];
                if *slot >= UNKNOWN {
                    *slot = if code == UNKNOWN { code } else { code ^ (3 * (column % 2) as u8) };
                }
            }
        }
        row
    }

    /// As FASTA, with a record for each genome.
    pub fn write(&self, reference: &Reference, out: &mut impl Write) -> Result<()> {
        let mut text = Vec::new();
        for (number, genome) in reference.genomes.iter().enumerate() {
            checkpoint()?;
            text.clear();
            write_aligned(&mut text, &genome.name, &self.row_with(reference, number, GAP));
            out.write_all(&text)?;
        }
        Ok(())
    }
}

/// Appends a FASTA record of codes, among which may be `GAP`.
pub fn write_aligned(out: &mut Vec<u8>, name: &str, row: &[u8]) {
    out.push(b'>');
    out.extend_from_slice(name.as_bytes());
    out.push(b'\n');
    out.extend(row.iter().map(|&code| b"ACGTN-"[code as usize]));
    out.push(b'\n');
}
