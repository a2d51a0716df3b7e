//! Whether an annotation fits its DNA. One that is shifted against it has stops inside most of its proteins.

use crate::error::with_commas;
use crate::segment::genes::Transcript;

/// Of the proteins, the share with a stop inside above which an annotation is refused. Annotations that were lifted
/// over from another line have a few in a hundred, and shifted ones nine in ten.
const MOST_BROKEN: f64 = 0.25;
/// Fewer broken proteins than this prove nothing.
const FEWEST_TO_REFUSE: usize = 3;
/// A contig with so many proteins is judged by itself. An organelle, which may need another genetic code, has fewer.
pub const ENOUGH_FOR_A_CONTIG: usize = 200;
/// With fewer proteins than this, it may be chance that most lack both ends.
const FEWEST_TO_DOUBT: usize = 10;

/// How many transcripts are of some kind, and the first of their names in the alphabet.
#[derive(Clone, Default)]
pub struct Examples {
    pub count: usize,
    first: Option<String>,
}

impl Examples {
    pub fn add(&mut self, id: &str) {
        self.merge(Self { count: 1, first: Some(id.into()) });
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.take().into_iter().chain(other.first).min();
    }

    pub fn left_out_note(&self, why: &str) -> Option<String> {
        let first = self.first.as_ref()?;
        Some(format!("left out {} transcript(s) {why}, such as {first}", with_commas(self.count as u64)))
    }
}

#[derive(Default)]
pub struct Fit {
    pub proteins: usize,
    /// Trans-spliced, or with rows that overlap.
    pub unreadable: Examples,
    with_inner_stop: Examples,
    /// With a stop inside that the file itself accounts for, as by RNA editing.
    excused: usize,
    without_either_end: usize,
}

impl Fit {
    pub fn add(&mut self, transcript: &Transcript, has_exception: bool) {
        self.proteins += 1;
        self.without_either_end += usize::from(!transcript.has_start && !transcript.has_stop());
        if transcript.protein().contains(&b'*') {
            self.with_inner_stop.add(&transcript.id);
            self.excused += usize::from(has_exception);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.proteins += other.proteins;
        self.unreadable.merge(other.unreadable);
        self.with_inner_stop.merge(other.with_inner_stop);
        self.excused += other.excused;
        self.without_either_end += other.without_either_end;
    }

    fn inner_stops(&self) -> Option<String> {
        let first = self.with_inner_stop.first.as_ref()?;
        let [broken, all] = [self.with_inner_stop.count, self.proteins].map(|count| with_commas(count as u64));
        Some(format!("{broken} of {all} proteins have a stop codon inside, such as {first}"))
    }

    /// Why the annotation cannot be that of this DNA, if it cannot.
    pub fn refusal(&self) -> Option<String> {
        let broken = self.with_inner_stop.count - self.excused;
        let misfits = broken >= FEWEST_TO_REFUSE && broken as f64 > MOST_BROKEN * self.proteins as f64;
        let advice = "Is this another assembly's annotation, or does it need another genetic code (--code)?";
        self.inner_stops().filter(|_| misfits).map(|count| format!("{count}. {advice}"))
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let lack_ends = self.proteins >= FEWEST_TO_DOUBT && 2 * self.without_either_end > self.proteins;
        let doubt = "most CDSs have neither a start nor a stop codon. Is this another assembly's annotation?";
        [
            self.unreadable.left_out_note("that are trans-spliced or overlap themselves"),
            self.inner_stops().map(|count| format!("{count}. It is written as *")),
            lack_ends.then(|| doubt.into()),
        ]
        .into_iter()
        .flatten()
    }
}
