//! The fields of one SAM or BAM record.

use std::borrow::Cow;

use super::header::ReadGroup;
use crate::align::alignment::{Alignment, MappedRead, Op, Step};
use crate::index::Reference;
use crate::seq::append_reverse_complement;
use crate::{Error, Result};

const PAIRED: u16 = 0x1;
const PROPER_PAIR: u16 = 0x2;
const UNMAPPED: u16 = 0x4;
const MATE_UNMAPPED: u16 = 0x8;
const REVERSE: u16 = 0x10;
const MATE_REVERSE: u16 = 0x20;
const FIRST_MATE: u16 = 0x40;
const SUPPLEMENTARY: u16 = 0x800;

const LONGEST_NAME: usize = 254;

pub struct SamRecord<'a> {
    pub name: Cow<'a, [u8]>,
    pub flags: u16,
    pub alignment: Option<&'a Alignment>,
    /// Contig and start. An unmapped read takes its mate's, so that sorting keeps them together.
    pub place: Option<(usize, i64)>,
    pub mate_place: Option<(usize, i64)>,
    pub template_len: i64,
    pub reference: &'a Reference,
    bases: &'a [u8],
    qualities: &'a [u8],
    own: &'a MappedRead<'a>,
    mate: Option<&'a MappedRead<'a>>,
    rank: usize,
    read_group: Option<&'a ReadGroup>,
}

/// How a format writes optional fields.
pub trait Tags {
    fn integer(tag: &[u8; 2], value: i64, out: &mut Vec<u8>);
    fn text(tag: &[u8; 2], out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>));
}

impl<'a> SamRecord<'a> {
    /// The record of alignment `rank` of `mates[side]`.
    #[inline]
    pub fn new(
        mates: &'a [MappedRead<'a>],
        side: usize,
        rank: usize,
        proper: bool,
        reference: &'a Reference,
        read_group: Option<&'a ReadGroup>,
    ) -> Result<Self> {
        let own = &mates[side];
        let mate = mates.get(1 - side);
        let alignment = own.alignments.get(rank);
        let partner = mate.and_then(|mate| mate.alignments.first());
        let flag = |flag: u16, set: bool| if set { flag } else { 0 };
        let mut flags = alignment.map_or(UNMAPPED, |own| flag(REVERSE, own.reverse)) | flag(SUPPLEMENTARY, rank > 0);
        if mate.is_some() {
            flags |= PAIRED | FIRST_MATE << side | flag(PROPER_PAIR, proper);
            flags |= partner.map_or(MATE_UNMAPPED, |partner| flag(MATE_REVERSE, partner.reverse));
        }
        let place_of = |alignment: &Alignment| (alignment.contig, alignment.start);
        let template_len =
            alignment.zip(partner).filter(|(own, partner)| own.contig == partner.contig).map_or(0, |(own, partner)| {
                let len = own.end.max(partner.end) - own.start.min(partner.start);
                if (own.start, own.reverse, side) < (partner.start, partner.reverse, 1 - side) { len } else { -len }
            });
        // Supplementary records are hard-clipped, so that a contig's bases are written once and not per part.
        let len = own.read.letters.len();
        let shown = alignment.filter(|_| rank > 0).map_or(0..len, |part| part.read_range(len));
        Ok(Self {
            name: legal_name(if mate.is_some() { fragment_name(mates[0].read.name) } else { own.read.name })?,
            flags,
            alignment,
            place: alignment.or(partner).map(place_of),
            mate_place: mate.and(partner.or(own.alignments.first())).map(place_of),
            template_len,
            reference,
            bases: &own.read.letters[shown.clone()],
            qualities: own.read.qualities.get(shown).unwrap_or_default(),
            own,
            mate,
            rank,
            read_group,
        })
    }

    pub fn steps(&self) -> impl Iterator<Item = Step> {
        let clip = if self.rank > 0 { Op::HardClip } else { Op::SoftClip };
        self.alignment.into_iter().flat_map(move |alignment| alignment.clipped_steps(self.own.read.letters.len(), clip))
    }

    pub fn len(&self) -> usize {
        self.bases.len()
    }

    pub fn has_qualities(&self) -> bool {
        !self.qualities.is_empty()
    }

    pub fn push_bases(&self, out: &mut Vec<u8>) {
        if self.flags & REVERSE == 0 {
            out.extend_from_slice(self.bases)
        } else {
            append_reverse_complement(self.bases, out)
        }
    }

    pub fn push_qualities(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(self.qualities);
        if self.flags & REVERSE != 0 {
            crate::simd::vectorized!(_ => out[start..].reverse());
        }
    }

    #[inline]
    pub fn push_tags<T: Tags>(&self, out: &mut Vec<u8>) {
        if let Some(alignment) = self.alignment {
            push_measures::<T>(alignment, out);
        }
        if let Some(mate) = self.mate
            && let Some(partner) = mate.alignments.first()
        {
            T::text(b"MC", out, |out| {
                partner.clipped_steps(mate.read.letters.len(), Op::SoftClip).for_each(|step| step.write(out))
            });
        }
        if let Some(group) = self.read_group {
            T::text(b"RG", out, |out| out.extend_from_slice(group.id.as_bytes()));
        }
        if self.own.alignments.len() > 1 {
            T::text(b"SA", out, |out| self.push_other_parts(out));
        }
    }

    /// As minimap2 does, each part's CIGAR is cut down to its clips and its net indel: the full ones would
    /// make the output of a contig in n parts n times as large.
    fn push_other_parts(&self, out: &mut Vec<u8>) {
        for (_, part) in self.own.alignments.iter().enumerate().filter(|&(rank, _)| rank != self.rank) {
            out.extend_from_slice(self.reference.contigs[part.contig].name.as_bytes());
            out.push(b',');
            push_number(out, part.start + 1);
            out.extend_from_slice(if part.reverse { b",-," } else { b",+," });
            let (read, reference) = (part.query.len(), (part.end - part.start) as usize);
            let outline = [
                (Op::SoftClip, part.query.start),
                (Op::Match, read.min(reference)),
                (if read > reference { Op::Insertion } else { Op::Deletion }, read.abs_diff(reference)),
                (Op::SoftClip, self.own.read.letters.len() - part.query.end),
            ];
            outline
                .into_iter()
                .filter(|&(_, len)| len > 0)
                .for_each(|(op, len)| Step { op, len: len as u32 }.write(out));
            for number in [part.mapq as u32, part.edits] {
                out.push(b',');
                push_number(out, number);
            }
            out.push(b';');
        }
    }
}

/// The name that two mates share: without `/1` or `/2`.
pub fn fragment_name(name: &[u8]) -> &[u8] {
    match name {
        [shared @ .., b'/', b'1' | b'2'] if !shared.is_empty() => shared,
        _ => name,
    }
}

#[inline(always)]
pub fn push_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// The tags that SAM, BAM and PAF share.
#[inline]
pub fn push_measures<T: Tags>(alignment: &Alignment, out: &mut Vec<u8>) {
    T::integer(b"NM", alignment.edits as i64, out);
    T::integer(b"AS", alignment.score as i64, out);
    T::integer(b"lr", alignment.lrd.min(u32::MAX as u64) as i64, out);
}

/// A leading `@` would turn the record into a header line, and control characters would end it.
#[inline]
fn legal_name(name: &[u8]) -> Result<Cow<'_, [u8]>> {
    if name.len() > LONGEST_NAME {
        let start = String::from_utf8_lossy(&name[..40]);
        return Err(Error::in_record(
            "the reads",
            format!("record {start}..."),
            "SAM allows names of at most 254 characters",
        ));
    }
    if name.starts_with(b"@") || name.iter().fold(false, |found, byte| found | (*byte < b' ')) {
        return Ok(name.iter().map(|&byte| if byte == b'@' || byte < b' ' { b'_' } else { byte }).collect());
    }
    Ok(name.into())
}
