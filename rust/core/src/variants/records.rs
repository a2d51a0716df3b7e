//! Turns records, of VCF or BCF alike, into markers and dosages.

use std::io;

use noodles_vcf::Header;
use noodles_vcf::variant::Record;
use noodles_vcf::variant::record::samples::series::Value;
use noodles_vcf::variant::record::samples::series::value::Array;

use super::calls::{Call, CodeCounts, Dosages, NO_CALL, allele_bit};

pub struct Marker {
    /// Empty if it has none.
    pub id: String,
    pub contig: String,
    /// From 1, as the file has it; 0 is a telomere.
    pub position: usize,
    pub reference: String,
    /// The alleles that are counted, split by commas. Empty at a monomorphic site.
    pub alternatives: String,
}

/// What was left out or changed.
#[derive(Default)]
pub struct Omissions {
    pub failed_records: u64,
    /// Records whose only ALT is `*`.
    pub spanning_deletions: u64,
    /// Records with neither GT nor DS.
    pub records_without_calls: u64,
    pub failed_calls: u64,
    /// Calls of `*` or of an unspecified allele, which are neither REF nor ALT.
    pub uncounted_calls: u64,
    pub calls_of_lower_ploidy: u64,
}

pub struct Genotypes {
    pub samples: Vec<String>,
    pub markers: Vec<Marker>,
    pub dosages: Dosages,
    /// 0 if there are only dosages.
    pub ploidy: usize,
    pub omissions: Omissions,
}

/// The records that have been read so far.
#[derive(Default)]
pub struct Records {
    markers: Vec<Marker>,
    /// For each marker, whether its values are in `dosages` or in `codes`.
    has_dosages: Vec<bool>,
    codes: Vec<u8>,
    dosages: Vec<f32>,
    counts: CodeCounts,
    omissions: Omissions,
}

/// VCF 4.3, 1.6.1 and 5.5: an allele that a deletion upstream has removed, and two names for any unlisted allele.
const NOT_ALLELES: [&str; 3] = ["*", "<*>", "<NON_REF>"];

fn is_pass(filter: &str) -> bool {
    filter.is_empty() || filter == "." || filter.eq_ignore_ascii_case("PASS")
}

impl Records {
    /// `calls` has each sample's GT, or is empty if the record has no such field.
    pub fn add(&mut self, header: &Header, record: &dyn Record, calls: &[Call]) -> io::Result<()> {
        for filter in record.filters().iter(header) {
            if !is_pass(filter?) {
                self.omissions.failed_records += 1;
                return Ok(());
            }
        }
        let listed = record.alternate_bases();
        let listed: Vec<&str> = listed.iter().filter_map(Result::transpose).collect::<io::Result<_>>()?;
        if listed == ["*"] {
            self.omissions.spanning_deletions += 1;
            return Ok(());
        }
        let is_counted: Vec<bool> = listed.iter().map(|allele| !NOT_ALLELES.contains(allele)).collect();
        let called = calls.iter().fold(0, |alleles, call| alleles | call.alleles);
        if called.checked_ilog2().is_some_and(|highest| highest as usize > listed.len()) {
            let cause = format!("a call has the allele {}, but ALT lists {}", called.ilog2(), listed.len());
            return Err(io::Error::other(cause));
        }
        let failed = failed_samples(header, record)?;
        // Imputation may leave GT empty beside DS.
        let dosages = if called == 0 { dosages_of(header, record, &is_counted)? } else { None };
        self.has_dosages.push(dosages.is_some());
        if let Some(mut dosages) = dosages {
            failed.iter().for_each(|&sample| dosages[sample] = f32::NAN);
            self.dosages.extend(dosages);
        } else if calls.is_empty() {
            self.has_dosages.pop();
            self.omissions.records_without_calls += 1;
            return Ok(());
        } else {
            self.add_calls(calls, &is_counted, &failed);
        }
        self.omissions.failed_calls += failed.len() as u64;
        let counted: Vec<&str> = listed.into_iter().filter(|allele| !NOT_ALLELES.contains(allele)).collect();
        let reference: Vec<u8> = record.reference_bases().iter().collect::<io::Result<_>>()?;
        self.markers.push(Marker {
            id: record.ids().iter().filter(|&id| id != ".").collect::<Vec<_>>().join(";"),
            contig: record.reference_sequence_name(header)?.into(),
            position: record.variant_start().transpose()?.map_or(0, usize::from),
            reference: String::from_utf8_lossy(&reference).to_ascii_uppercase(),
            alternatives: counted.join(",").to_ascii_uppercase(),
        });
        Ok(())
    }

    fn add_calls(&mut self, calls: &[Call], is_counted: &[bool], failed: &[usize]) {
        let uncounted =
            (1..).zip(is_counted).filter(|(_, counted)| !**counted).fold(0, |bits, (at, _)| bits | allele_bit(at));
        let start = self.codes.len();
        self.codes.extend(
            calls.iter().map(|call| if call.alleles & uncounted == 0 { call.code } else { Call::MISSING.code }),
        );
        if uncounted != 0 {
            self.omissions.uncounted_calls += calls.iter().filter(|call| call.alleles & uncounted != 0).count() as u64;
        }
        failed.iter().for_each(|sample| self.codes[start + sample] = Call::MISSING.code);
        self.counts.count(&self.codes[start..]);
    }

    /// Moves the records of `later` to the end of these.
    pub fn append(&mut self, later: &mut Self) -> crate::Result<()> {
        self.codes.try_reserve(later.codes.len())?;
        self.dosages.try_reserve(later.dosages.len())?;
        self.markers.append(&mut later.markers);
        self.has_dosages.append(&mut later.has_dosages);
        self.codes.append(&mut later.codes);
        self.dosages.append(&mut later.dosages);
        self.counts.add(&std::mem::take(&mut later.counts));
        let more = std::mem::take(&mut later.omissions);
        self.omissions.failed_records += more.failed_records;
        self.omissions.spanning_deletions += more.spanning_deletions;
        self.omissions.records_without_calls += more.records_without_calls;
        self.omissions.failed_calls += more.failed_calls;
        self.omissions.uncounted_calls += more.uncounted_calls;
        Ok(())
    }

    pub fn finish(mut self, header: &Header) -> Genotypes {
        let samples: Vec<String> = header.sample_names().iter().cloned().collect();
        let (copies, are_whole) = self.counts.copies();
        let dosages = if self.dosages.is_empty() && are_whole {
            let whole = copies.map(|copies| if copies.is_nan() { NO_CALL } else { copies as i8 });
            self.codes.iter_mut().for_each(|code| *code = whole[*code as usize] as u8);
            Dosages::Whole(bytemuck::cast_vec(self.codes))
        } else if self.codes.is_empty() {
            Dosages::Fractional(self.dosages)
        } else {
            let mut called = self.codes.iter().map(|&code| copies[code as usize]);
            let mut given = self.dosages.iter().copied();
            let mut all = Vec::with_capacity(self.markers.len() * samples.len());
            for has_dosages in self.has_dosages {
                let values: &mut dyn Iterator<Item = f32> = if has_dosages { &mut given } else { &mut called };
                all.extend(values.take(samples.len()));
            }
            Dosages::Fractional(all)
        };
        self.omissions.calls_of_lower_ploidy = self.counts.calls_of_lower_ploidy();
        Genotypes { samples, markers: self.markers, dosages, ploidy: self.counts.ploidy(), omissions: self.omissions }
    }
}

/// Calls `visit` with each sample's value of a field, and tells whether the record has that field.
pub fn for_each_value(
    header: &Header,
    record: &dyn Record,
    field: &str,
    mut visit: impl FnMut(Option<Value>) -> io::Result<()>,
) -> io::Result<bool> {
    let samples = record.samples()?;
    let Some(series) = samples.select(header, field).transpose()? else { return Ok(false) };
    series.iter(header).try_for_each(|value| visit(value?))?;
    Ok(true)
}

/// The samples whose FT is neither PASS nor missing.
fn failed_samples(header: &Header, record: &dyn Record) -> io::Result<Vec<usize>> {
    let mut passes = Vec::new();
    for_each_value(header, record, "FT", |value| {
        passes.push(match value {
            Some(Value::String(filter)) => is_pass(&filter),
            Some(Value::Array(Array::String(filters))) => {
                filters.iter().flatten().flatten().all(|filter| is_pass(&filter))
            }
            _ => true,
        });
        Ok(())
    })?;
    Ok((0..passes.len()).filter(|&sample| !passes[sample]).collect())
}

/// Each sample's DS, summed over the alleles that are counted.
fn dosages_of(header: &Header, record: &dyn Record, is_counted: &[bool]) -> io::Result<Option<Vec<f32>>> {
    let mut dosages = Vec::new();
    let has_dosages = for_each_value(header, record, "DS", |value| {
        let dosage = match value {
            None => f32::NAN,
            Some(Value::Float(dosage)) => dosage,
            Some(Value::Integer(dosage)) => dosage as f32,
            Some(Value::Array(Array::Float(each))) => {
                let counted = each.iter().zip(is_counted).filter(|(_, counted)| **counted);
                counted.map(|(dosage, _)| Ok(dosage?.unwrap_or(f32::NAN))).sum::<io::Result<f32>>()?
            }
            Some(_) => return Err(io::Error::other("its DS is not a number")),
        };
        if dosage < 0.0 || dosage.is_infinite() {
            return Err(io::Error::other(format!("a DS of {dosage} is not a count of alleles")));
        }
        dosages.push(dosage);
        Ok(())
    })?;
    Ok(has_dosages.then_some(dosages))
}
