//! Which CDS rows of a transcript make one protein, and in what order.
//!
//! IDs cannot say it alone. GFF3 gives the rows of one CDS one ID, and allows several CDSs under an mRNA. But many
//! files give each row its own ID, and some reuse an ID for unrelated genes. So the DNA decides what they leave open.

use std::collections::BTreeMap;
use std::ops::Range;

use super::feature::{CdsPart, Feature};
use crate::segment::genes::{GeneticCode, Location, Strand};

/// A ribosome may slip back by this many bases, so the rows of one CDS may overlap by as many.
const LONGEST_SLIP: usize = 2;

/// The rows of one protein.
#[derive(Clone)]
pub struct Product<'a> {
    pub strand: Strand,
    /// From left to right, each with the row that it came from. Those after the origin lie past the contig's end.
    pub parts: Vec<(Range<usize>, &'a CdsPart)>,
}

impl<'a> Product<'a> {
    /// None unless the rows lie on one strand, and beside each other.
    fn of(rows: &[&'a CdsPart], feature: &Feature) -> Option<Self> {
        let strand = rows[0].strand.or(feature.strand)?;
        let mut parts: Vec<_> = rows.iter().map(|&row| (row.span.clone(), row)).collect();
        parts.sort_by_key(|(span, _)| (span.start, span.end));
        parts.dedup_by(|a, b| a.0 == b.0);
        let overlaps = parts.windows(2).any(|pair| pair[1].0.start + LONGEST_SLIP < pair[0].0.end);
        let is_one_strand = rows.iter().all(|row| row.strand.is_none_or(|own| own == strand));
        (is_one_strand && !overlaps).then_some(Self { strand, parts })
    }

    pub fn spans(&self) -> Vec<Range<usize>> {
        self.parts.iter().map(|(span, _)| span.clone()).collect()
    }

    /// The row at the 5' end.
    pub fn first_row(&self) -> &'a CdsPart {
        self.parts[if self.strand == Strand::Forward { 0 } else { self.parts.len() - 1 }].1
    }

    /// GTF leaves the stop codon out of the CDS. After an intron it touches no row, so only a sole product takes it.
    fn add_stop_codons(&mut self, stop_codons: &[Range<usize>], is_sole: bool) {
        for stop in stop_codons {
            let reached = self.parts.iter_mut().find(|(span, _)| match self.strand {
                Strand::Forward => span.start <= stop.start && stop.start <= span.end,
                Strand::Reverse => span.start <= stop.end && stop.end <= span.end,
            });
            match reached {
                Some((span, _)) => *span = span.start.min(stop.start)..span.end.max(stop.end),
                None if is_sole => self.parts.push((stop.clone(), self.first_row())),
                None => {}
            }
        }
        self.parts.sort_by_key(|(span, _)| span.start);
    }
}

/// A contig, and the genetic code to read it with.
#[derive(Clone, Copy)]
pub struct CodingDna<'a> {
    pub bases: &'a [u8],
    pub is_circular: bool,
    pub code: &'static GeneticCode,
}

/// Groups with the same key, in the order of the keys.
fn grouped<'a, K: Ord>(rows: &[&'a CdsPart], key: impl Fn(&'a CdsPart) -> K) -> Vec<Vec<&'a CdsPart>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    rows.iter().for_each(|&row| groups.entry(key(row)).or_default().push(row));
    groups.into_values().collect()
}

impl CodingDna<'_> {
    /// From left to right. None if the rows cannot be read as CDSs on one strand each, as after trans-splicing.
    pub fn products<'a>(self, feature: &'a Feature) -> Option<Vec<Product<'a>>> {
        let rows: Vec<&CdsPart> = feature.cds.iter().collect();
        if feature.is_one_cds {
            return Some(vec![Product::of(&rows, feature)?]);
        }
        let are_apart = rows.iter().all(|row| !row.protein_id.is_empty())
            && rows.iter().any(|row| row.protein_id != rows[0].protein_id)
            && !self.are_one_protein(&rows, feature);
        let proteins = if are_apart { grouped(&rows, |row| &row.protein_id) } else { vec![rows] };
        let mut products = Vec::new();
        for rows in &proteins {
            products.extend(self.split_by_id(rows, feature, proteins.len() == 1)?);
        }
        products
            .sort_by_cached_key(|product| product.parts.iter().map(|(at, _)| (at.start, at.end)).collect::<Vec<_>>());
        products.dedup_by(|a, b| a.strand == b.strand && a.spans() == b.spans());
        Some(products)
    }

    /// Whether the rows, each used once, are read to their end without a stop.
    fn are_one_protein(self, rows: &[&CdsPart], feature: &Feature) -> bool {
        Product::of(rows, feature)
            .is_some_and(|product| product.parts.len() == rows.len() && self.inner_stop_count(&product) == 0)
    }

    fn split_by_id<'a>(self, rows: &[&'a CdsPart], feature: &Feature, is_sole: bool) -> Option<Vec<Product<'a>>> {
        let read = |rows: &[&'a CdsPart], is_sole: bool| {
            let mut product = Product::of(rows, feature)?;
            product.add_stop_codons(&feature.stop_codons, is_sole);
            Some(self.cut_between_proteins(self.across_origin(product), feature))
        };
        let by_id = || grouped(rows, |row| &row.id);
        let together = read(rows, is_sole);
        // Rows that are repeated under other IDs are exons that several CDSs share.
        let shares_exons = |products: &[Product]| {
            products.iter().map(|product| product.parts.len()).sum::<usize>() < rows.len()
                && (2..rows.len()).contains(&by_id().len())
        };
        if together.as_ref().is_some_and(|products| !shares_exons(products)) {
            return together;
        }
        let by_id = by_id();
        let ids_name_products = (2..rows.len()).contains(&by_id.len());
        let mut products = Vec::new();
        for rows in by_id {
            let by_strand = grouped(&rows, |row| row.strand.map(Strand::sign));
            for rows in &by_strand {
                // A reused ID may also name CDSs that overlap, as those of an operon do.
                let each_row = || rows.iter().map(|&row| read(&[row], false)).collect::<Option<Vec<_>>>();
                let as_one = read(rows, false);
                let is_named = ids_name_products && by_strand.len() == 1 && as_one.is_some();
                let found = as_one.or_else(|| Some(each_row()?.concat()))?;
                if !is_named && !found.iter().all(|product| self.is_whole(product)) {
                    return together;
                }
                products.extend(found);
            }
        }
        Some(products)
    }

    fn coding(self, product: &Product) -> Vec<u8> {
        Location { pieces: &product.spans(), strand: product.strand }.bases(self.bases)
    }

    fn opens_with_start(self, coding: &[u8]) -> bool {
        coding.get(..3).is_some_and(|codon| self.code.may_be_start(codon))
    }

    fn ends_with_stop(self, coding: &[u8]) -> bool {
        coding.len().is_multiple_of(3) && coding.last_chunk::<3>().is_some_and(|codon| self.code.is_stop(codon))
    }

    /// Some files leave the stop codon out of the CDS, and give it no row.
    fn is_followed_by_stop(self, span: &Range<usize>, strand: Strand) -> bool {
        let codon = match strand {
            Strand::Forward if span.end + 3 <= self.bases.len() => span.end..span.end + 3,
            Strand::Reverse if span.start >= 3 => span.start - 3..span.start,
            _ => return false,
        };
        self.ends_with_stop(&Location { pieces: &[codon], strand }.bases(self.bases))
    }

    fn is_whole(self, product: &Product) -> bool {
        let coding = self.coding(product);
        let (last, _) = &product.parts[if product.strand == Strand::Forward { product.parts.len() - 1 } else { 0 }];
        let has_stop = self.ends_with_stop(&coding) || self.is_followed_by_stop(last, product.strand);
        self.opens_with_start(&coding) && coding.len().is_multiple_of(3) && has_stop
    }

    /// From the first whole codon on.
    fn codons(self, product: &Product) -> Vec<u8> {
        let coding = self.coding(product);
        coding.get(product.first_row().phase.unwrap_or(0)..).unwrap_or_default().into()
    }

    fn inner_stop_count(self, product: &Product) -> usize {
        self.codons(product).chunks_exact(3).rev().skip(1).filter(|codon| self.code.is_stop(codon)).count()
    }

    /// The stops inside it and the ends that it lacks.
    fn flaw_count(self, product: &Product) -> usize {
        let codons = self.codons(product);
        let has_start = product.first_row().phase.is_none_or(|phase| phase == 0) && self.opens_with_start(&codons);
        self.inner_stop_count(product) + usize::from(!has_start) + usize::from(!self.ends_with_stop(&codons))
    }

    /// Rows on both sides of the origin are read through it, if that spells the better protein.
    fn across_origin(self, product: Product<'_>) -> Product<'_> {
        let len = self.bases.len();
        let parts = &product.parts;
        let (left, right) = (parts[0].0.start, parts[parts.len() - 1].0.end);
        let touches_both_ends = left == 0 && right == len;
        let widest_gap = (1..parts.len()).max_by_key(|&at| parts[at].0.start.saturating_sub(parts[at - 1].0.end));
        let may_cross = (self.is_circular || touches_both_ends) && right <= left + len;
        let Some(after_gap) = widest_gap.filter(|_| may_cross) else { return product };
        let next_lap = parts[..after_gap].iter().map(|(span, row)| (span.start + len..span.end + len, *row));
        let turned =
            Product { strand: product.strand, parts: parts[after_gap..].iter().cloned().chain(next_lap).collect() };
        let flaws = self.flaw_count(&turned);
        let is_better = match (self.is_circular, touches_both_ends) {
            (true, true) => flaws <= self.flaw_count(&product),
            (true, false) => flaws < self.flaw_count(&product),
            (false, _) => flaws == 0 && self.flaw_count(&product) > 0,
        };
        if is_better { turned } else { product }
    }

    /// Cuts wherever one row ends with a stop in the reading frame and the next opens with a start.
    fn cut_between_proteins<'a>(self, product: Product<'a>, feature: &Feature) -> Vec<Product<'a>> {
        // Few rows but the first open with a start, so most products need no splicing to see that.
        let opens = |(span, row): &(Range<usize>, &CdsPart)| {
            let codon = match product.strand {
                Strand::Forward => span.start..span.end.min(span.start + 3),
                Strand::Reverse => span.start.max(span.end.saturating_sub(3))..span.end,
            };
            row.phase.is_none_or(|phase| phase == 0)
                && (codon.len() < 3
                    || self.opens_with_start(&Location { pieces: &[codon], strand: product.strand }.bases(self.bases)))
        };
        let later_parts = &product.parts[usize::from(product.strand == Strand::Forward)..][..product.parts.len() - 1];
        if !later_parts.iter().any(opens) {
            return vec![product];
        }
        let coding = self.coding(&product);
        let leaves_stops_out = !coding.last_chunk::<3>().is_some_and(|codon| self.code.is_stop(codon));
        let mut protein_start = product.first_row().phase.unwrap_or(0);
        let Product { strand, mut parts } = product;
        if strand == Strand::Reverse {
            parts.reverse();
        }
        let mut offset = 0;
        let mut continues = |(span, row): &(Range<usize>, &CdsPart), (_, next): &(Range<usize>, &CdsPart)| {
            offset += span.len();
            let so_far = coding.get(protein_start..offset).unwrap_or_default();
            let is_cut = so_far.len() % 3 == 0
                && next.phase.is_none_or(|phase| phase == 0)
                && self.opens_with_start(&coding[offset..])
                && (self.ends_with_stop(so_far) || leaves_stops_out && self.is_followed_by_stop(span, strand))
                && (row.id != next.id || feature.recodings.is_empty());
            if is_cut {
                protein_start = offset;
            }
            !is_cut
        };
        let mut products = vec![Product { strand, parts: vec![parts[0].clone()] }];
        for pair in parts.windows(2) {
            match products.last_mut() {
                Some(current) if continues(&pair[0], &pair[1]) => current.parts.push(pair[1].clone()),
                _ => products.push(Product { strand, parts: vec![pair[1].clone()] }),
            }
        }
        if strand == Strand::Reverse {
            products.iter_mut().for_each(|product| product.parts.reverse());
        }
        products
    }
}
