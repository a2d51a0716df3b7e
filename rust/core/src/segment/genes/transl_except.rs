//! INSDC's `transl_except`, which marks codons that are not read as the genetic code says.

use super::coordinates::Strand;
use super::transcript::Transcript;

const AMINO_ACIDS: [(&str, u8); 28] = [
    ("Ala", b'A'),
    ("Asx", b'B'),
    ("Cys", b'C'),
    ("Asp", b'D'),
    ("Glu", b'E'),
    ("Phe", b'F'),
    ("Gly", b'G'),
    ("His", b'H'),
    ("Ile", b'I'),
    ("Xle", b'J'),
    ("Lys", b'K'),
    ("Leu", b'L'),
    ("Met", b'M'),
    ("Asn", b'N'),
    ("Pyl", b'O'),
    ("Pro", b'P'),
    ("Gln", b'Q'),
    ("Arg", b'R'),
    ("Ser", b'S'),
    ("Thr", b'T'),
    ("Sec", b'U'),
    ("Val", b'V'),
    ("Trp", b'W'),
    ("OTHER", b'X'),
    ("Xaa", b'X'),
    ("Tyr", b'Y'),
    ("Glx", b'Z'),
    ("TERM", b'*'),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recoding {
    /// The 0-based positions that bound the codon, or its two parts where an intron splits it.
    pub positions: Vec<usize>,
    pub letter: u8,
}

/// Reads any number of values such as `(pos:complement(join(5..6,90)),aa:Sec)`.
pub fn parse(text: &str) -> Result<Vec<Recoding>, String> {
    let text: String = text.split_whitespace().collect();
    let one = |value: &str| {
        let (place, rest) = value.split_once("aa:")?;
        let name = rest.split(|letter: char| !letter.is_ascii_alphabetic()).next()?;
        let &(_, letter) = AMINO_ACIDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        let numbers = place.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let positions = numbers.map(|digits| Some(digits.parse::<u32>().ok()?.checked_sub(1)? as usize));
        Some(Recoding { positions: positions.collect::<Option<_>>()?, letter })
    };
    let recodings: Option<Vec<_>> = text.split("pos:").skip(1).map(one).collect();
    recodings
        .filter(|recodings| !recodings.is_empty())
        .ok_or_else(|| format!("transl_except must look like (pos:213..215,aa:Sec), and is {text}"))
}

impl Recoding {
    /// The offset of its first base from the transcript's first whole codon, if it lies in the CDS.
    pub fn offset_in(&self, transcript: &Transcript, contig_len: usize) -> Option<usize> {
        let cds = transcript.cds_location();
        let offset = |&position: &usize| cds.offset_of(position).or_else(|| cds.offset_of(position + contig_len));
        self.positions.iter().filter_map(offset).min()?.checked_sub(transcript.phase)
    }
}

/// A value for each recoded codon of a transcript.
pub fn values(transcript: &Transcript) -> impl Iterator<Item = String> {
    transcript.recoded.iter().map(|&(codon, letter)| {
        let pieces = transcript.locate(transcript.codon_offsets(codon..codon + 1));
        let pieces: Vec<String> = pieces.map(|(piece, _)| format!("{}..{}", piece.start + 1, piece.end)).collect();
        let mut place = pieces.join(",");
        if pieces.len() > 1 {
            place = format!("join({place})");
        }
        if transcript.strand == Strand::Reverse {
            place = format!("complement({place})");
        }
        let name = AMINO_ACIDS.iter().find(|&&(_, known)| known == letter).map_or("OTHER", |&(name, _)| name);
        format!("(pos:{place},aa:{name})")
    })
}
