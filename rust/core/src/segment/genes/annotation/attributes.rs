//! The ninth column of GFF3, GTF and GFF2.

use memchr::{memchr, memchr2, memmem};

use super::feature::StartEvidence;
use crate::segment::genes::Strand;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Syntax {
    /// `key=value`
    #[default]
    Gff3,
    /// `key "value"`, which GFF2 has too.
    Gtf,
    /// One name, as SNAP writes it.
    Bare,
}

/// The values that matter, still percent-encoded. Those that are absent are empty.
#[derive(Default)]
pub struct Attributes<'a> {
    pub syntax: Syntax,
    pub id: &'a [u8],
    /// GFF3's parents, split by commas, or GTF's transcript.
    pub parents: &'a [u8],
    /// GTF's gene.
    pub gene_id: &'a [u8],
    /// What groups the rows of a file that has none of those.
    pub name: &'a [u8],
    pub protein_id: &'a [u8],
    pub transl_table: &'a [u8],
    pub transl_except: Vec<&'a [u8]>,
    pub is_pseudo: bool,
    pub is_circular: bool,
    pub is_trans_spliced: bool,
    pub has_exception: bool,
    /// Ensembl's tag for a CDS whose start was not found.
    pub lacks_start: bool,
    is_left_partial: bool,
    is_right_partial: bool,
    is_partial: bool,
    /// NCBI and Prodigal mark every partial CDS, so one without a mark is whole.
    marks_partial_ends: bool,
}

impl<'a> Attributes<'a> {
    pub fn parse(column: &'a [u8]) -> Self {
        let mut text = column.trim_ascii();
        let Some(first) = memchr2(b'=', b' ', text) else {
            return Self { syntax: Syntax::Bare, parents: if text == b"." { b"" } else { text }, ..Self::default() };
        };
        let is_gtf = text[first] == b' ' && !text[first..].trim_ascii().starts_with(b"=");
        let mut found = Self { syntax: if is_gtf { Syntax::Gtf } else { Syntax::Gff3 }, ..Self::default() };
        let lacks_semicolons = is_gtf && memchr(b';', text).is_none();
        while let Some(split) = memchr(if is_gtf { b' ' } else { b'=' }, text.trim_ascii_start()) {
            let (key, rest) = text.trim_ascii_start().split_at(split);
            let (rest, end) = match rest[1..].trim_ascii_start() {
                [b'"', quoted @ ..] if is_gtf => (quoted, b'"'),
                plain if lacks_semicolons => (plain, b' '),
                plain => (plain, b';'),
            };
            let (value, rest) = rest.split_at(memchr(end, rest).unwrap_or(rest.len()));
            found.add(key.rsplit(|&byte| byte == b';').next().unwrap_or(key).trim_ascii(), value.trim_ascii());
            text = &rest[rest.iter().take_while(|byte| b"\"; ".contains(byte)).count()..];
        }
        found
    }

    fn add(&mut self, key: &[u8], value: &'a [u8]) {
        let is_gtf = self.syntax == Syntax::Gtf;
        let is_true = value.eq_ignore_ascii_case(b"true");
        let mentions = |word: &[u8]| memmem::find(value, word).is_some();
        match key {
            b"ID" => self.id = value,
            b"Parent" => self.parents = value,
            b"transcript_id" if is_gtf => self.parents = value,
            b"gene_id" if is_gtf => self.gene_id = value,
            b"transcript_id" | b"name" | b"Name" | b"locus_tag" | b"Transcript" | b"mRNA" | b"CDS" | b"Sequence"
            | b"GenePrediction"
                if self.name.is_empty() && (is_gtf || key == b"transcript_id" || key == b"locus_tag") =>
            {
                self.name = value;
            }
            b"protein_id" | b"proteinId" => self.protein_id = value,
            b"transl_table" => self.transl_table = value,
            b"transl_except" => self.transl_except.push(value),
            b"pseudo" => self.is_pseudo |= is_true,
            b"pseudogene" => self.is_pseudo = true,
            b"Is_circular" | b"is_circular" => self.is_circular = is_true,
            b"exception" => {
                self.is_trans_spliced |= mentions(b"trans-splicing");
                self.has_exception |= value != b"ribosomal slippage";
            }
            b"tag" => self.lacks_start |= mentions(b"cds_start_NF"),
            b"start_range" => self.is_left_partial = true,
            b"end_range" => self.is_right_partial = true,
            b"gbkey" => self.marks_partial_ends = true,
            b"inference" => self.marks_partial_ends |= mentions(b"Prodigal"),
            b"partial" => match *value {
                [left @ (b'0' | b'1'), right @ (b'0' | b'1')] => {
                    self.is_left_partial = left == b'1';
                    self.is_right_partial = right == b'1';
                    self.marks_partial_ends = true;
                }
                _ => self.is_partial = is_true,
            },
            _ => {}
        }
    }

    /// `source` is the second column.
    pub fn start_evidence(&self, strand: Option<Strand>, source: &[u8]) -> StartEvidence {
        let is_start_partial =
            if strand == Some(Strand::Reverse) { self.is_right_partial } else { self.is_left_partial };
        let is_by_prodigal = source.starts_with(b"Prodigal") || source.starts_with(b"Pyrodigal");
        if is_start_partial || self.lacks_start {
            StartEvidence::Partial
        } else if self.is_partial && !self.is_left_partial && !self.is_right_partial {
            StartEvidence::EitherEndPartial
        } else if self.marks_partial_ends || is_by_prodigal {
            StartEvidence::Whole
        } else {
            StartEvidence::None
        }
    }
}
