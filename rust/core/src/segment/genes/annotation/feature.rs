//! A transcript as an annotation gives it, before its DNA is known.

use std::ops::Range;

use crate::segment::genes::transl_except::Recoding;
use crate::segment::genes::{GeneticCode, Strand};

/// What a file says about the 5' end of a CDS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StartEvidence {
    #[default]
    None,
    /// It starts translation.
    Whole,
    /// It is marked as partial.
    Partial,
    /// One of the two ends is partial, and the file does not say which.
    EitherEndPartial,
    /// The file has rows for start codons, and none for this one.
    Unlisted,
}

/// A CDS row, or one part of a GenBank location.
#[derive(Clone, Debug, Default)]
pub struct CdsPart {
    pub span: Range<usize>,
    pub strand: Option<Strand>,
    pub phase: Option<usize>,
    /// Either may be empty.
    pub id: String,
    pub protein_id: String,
    pub start: StartEvidence,
}

impl CdsPart {
    pub fn name(&self) -> &str {
        if self.id.is_empty() { &self.protein_id } else { &self.id }
    }
}

/// All that a file puts under one transcript's name, in any order. It may turn out to hold several CDSs.
#[derive(Clone, Debug, Default)]
pub struct Feature {
    pub id: String,
    pub gene: String,
    pub contig: String,
    /// The first that any of its rows has, for the rows that have none.
    pub strand: Option<Strand>,
    /// The transcript's own row, or several if its ID is used more than once.
    pub spans: Vec<Range<usize>>,
    /// Exons, and anything else that is known to lie in one.
    pub exons: Vec<Range<usize>>,
    pub cds: Vec<CdsPart>,
    pub start_codons: Vec<Range<usize>>,
    pub stop_codons: Vec<Range<usize>>,
    pub recodings: Vec<Recoding>,
    pub code: Option<&'static GeneticCode>,
    /// The file says that the parts are one CDS, in this order, as a GenBank location does.
    pub is_one_cds: bool,
    pub is_trans_spliced: bool,
    /// The file says that the DNA does not spell the protein, as after RNA editing.
    pub has_exception: bool,
    /// The protein, where the file gives it for that reason.
    pub translation: Option<Vec<u8>>,
}

/// What a file holds.
#[derive(Default)]
pub struct ParsedAnnotation {
    pub transcripts: Vec<Feature>,
    pub circular_contigs: Vec<String>,
    /// Stop codons with a row of their own that are read as selenocysteine or pyrrolysine, each with its contig.
    pub recoded_stops: Vec<(String, Recoding)>,
}
