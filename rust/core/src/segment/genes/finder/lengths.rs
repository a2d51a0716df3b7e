//! The weighted log-probabilities of the lengths of exons and introns: a table, and then a geometric tail.

pub struct LengthScores {
    table: Vec<f64>,
    /// The table's last length and its score.
    last: (u32, f64),
    /// For each base beyond the table.
    step: f64,
}

impl LengthScores {
    /// `stored` is the table followed by the step.
    pub fn new(stored: &[f32], weight: f32, constant: f32) -> Self {
        let weighted = |&score: &f32| (weight * score) as f64;
        // A length that is ruled out stays so, whatever the weight.
        let score = |score: &f32| if score.is_finite() { weighted(score) + constant as f64 } else { f64::NEG_INFINITY };
        let table: Vec<f64> = stored[..stored.len() - 1].iter().map(score).collect();
        let last = (table.len() as u32 - 1, table[table.len() - 1]);
        Self { table, last, step: weighted(&stored[stored.len() - 1]) }
    }

    #[inline(always)]
    pub fn is_in_tail(&self, len: u32) -> bool {
        len > self.last.0
    }

    #[inline(always)]
    pub fn table_score(&self, len: u32) -> f64 {
        self.table[len as usize]
    }

    #[inline(always)]
    pub fn tail_score(&self, len: u32) -> f64 {
        self.last.1 + self.step * len.saturating_sub(self.last.0) as f64
    }

    #[inline(always)]
    pub fn score(&self, len: u32) -> f64 {
        if self.is_in_tail(len) { self.tail_score(len) } else { self.table_score(len) }
    }
}
