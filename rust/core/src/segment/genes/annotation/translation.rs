//! From the rows of one protein to its transcript: its exons, its reading frame, its start and its recoded codons.

use std::ops::Range;

use super::feature::{Feature, StartEvidence};
use super::products::{CodingDna, Product};
use crate::segment::genes::coordinates::merged;
use crate::segment::genes::transl_except::Recoding;
use crate::segment::genes::{Strand, Transcript};

/// The transcript is left without names. `recoded_stops` are those of the whole contig.
pub fn transcript_of(
    product: &Product,
    feature: &Feature,
    is_sole: bool,
    dna: CodingDna,
    recoded_stops: &[Recoding],
) -> Transcript {
    let len = dna.bases.len();
    let mut cds = product.spans();
    // The origin is no intron.
    cds.dedup_by(|next, last| (last.end == len && next.start == len).then(|| last.end = next.end).is_some());
    let mut transcript = Transcript::from_cds(dna.bases, product.strand, cds, dna.code);
    transcript.exons = exons(&transcript.cds, feature, is_sole, len);
    transcript.phase = product.first_row().phase.unwrap_or_else(|| likely_phase(&transcript));
    for recoding in &feature.recodings {
        if let Some(offset) = recoding.offset_in(&transcript, len).filter(|offset| offset % 3 == 0) {
            transcript.recoded.push((offset / 3, recoding.letter));
        }
    }
    transcript.has_start = has_start(&transcript, product, feature);
    if transcript.has_start && !transcript.first_codon().is_some_and(|codon| dna.code.is_usual_start(codon)) {
        transcript.recoded.push((0, b'M'));
    }
    if !recoded_stops.is_empty() {
        recode_inner_stops(&mut transcript, recoded_stops, len);
    }
    if let Some(given) = &feature.translation {
        follow_translation(&mut transcript, given);
    }
    transcript.recoded.sort_by_key(|&(codon, _)| codon);
    transcript.recoded.dedup_by_key(|&mut (codon, _)| codon);
    transcript
}

/// The transcript's own row that holds a span.
pub fn row_around<'a>(feature: &'a Feature, span: &Range<usize>) -> Option<&'a Range<usize>> {
    feature.spans.iter().find(|row| row.start <= span.start && span.end <= row.end)
}

fn exons(cds: &[Range<usize>], feature: &Feature, is_sole: bool, contig_len: usize) -> Vec<Range<usize>> {
    let span = cds[0].start..cds[cds.len() - 1].end;
    let mut exons = feature.exons.clone();
    if !is_sole {
        let row = row_around(feature, &span);
        exons.retain(|exon| row.is_some_and(|row| row.start <= exon.start && exon.end <= row.end));
    }
    if span.end > contig_len {
        // An exon goes after the origin if it is then nearer to the CDS.
        let opposite = (span.start + span.end - contig_len) / 2;
        for exon in exons.iter_mut().filter(|exon| exon.start + exon.end < 2 * opposite) {
            *exon = exon.start + contig_len..exon.end + contig_len;
        }
    }
    merged([&exons, cds].concat())
}

/// Without a phase, a partial CDS is read in the frame that runs to its closing stop, if that frame has no other.
fn likely_phase(Transcript { coding, code, .. }: &Transcript) -> usize {
    let phase = coding.len() % 3;
    let codons = || coding[phase..].chunks_exact(3);
    let is_open = || codons().position(|codon| code.is_stop(codon)).is_some_and(|at| at + 1 == codons().len());
    if phase > 0 && !coding.starts_with(b"ATG") && is_open() { phase } else { 0 }
}

fn has_start(transcript: &Transcript, product: &Product, feature: &Feature) -> bool {
    let Some(codon) = transcript.first_codon() else { return false };
    let row = product.first_row();
    let first_base = if product.strand == Strand::Forward { row.span.start } else { row.span.end - 1 };
    let evidence = match row.start {
        StartEvidence::Partial => StartEvidence::Partial,
        _ if feature.start_codons.iter().any(|listed| listed.contains(&first_base)) => StartEvidence::Whole,
        other => other,
    };
    match evidence {
        _ if transcript.recoded.contains(&(0, b'M')) => true,
        StartEvidence::Partial => false,
        StartEvidence::EitherEndPartial if transcript.has_stop() => false,
        // RNA editing makes AUG of ACG.
        StartEvidence::Whole => transcript.code.may_be_start(codon) || codon == b"ACG",
        StartEvidence::Unlisted => codon == b"ATG",
        StartEvidence::None | StartEvidence::EitherEndPartial => transcript.code.is_usual_start(codon),
    }
}

fn recode_inner_stops(transcript: &mut Transcript, recoded_stops: &[Recoding], contig_len: usize) {
    let protein = transcript.protein();
    for recoding in recoded_stops.iter().take_while(|_| protein.contains(&b'*')) {
        let codon = recoding.offset_in(transcript, contig_len).map(|offset| offset / 3);
        if let Some(codon) = codon.filter(|&codon| protein.get(codon) == Some(&b'*')) {
            transcript.recoded.push((codon, recoding.letter));
        }
    }
}

/// Takes the file's letter for each codon, if the file's protein has as many. Editing may also make the stop.
fn follow_translation(transcript: &mut Transcript, given: &[u8]) {
    let own = transcript.protein();
    if own.len() == given.len() || own.len() == given.len() + 1 && !transcript.has_stop() {
        let letters = own.iter().zip(given.iter().chain(b"*")).enumerate();
        transcript
            .recoded
            .extend(letters.filter(|(_, (own, given))| own != given).map(|(at, (_, &given))| (at, given)));
    }
}
