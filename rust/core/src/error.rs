//! The ways in which a job can fail.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Input that cannot be read right. `record` is the place in the file, where there is one.
    #[error("{file}{}: {cause}", record.as_ref().map(|record| format!(", {record}")).unwrap_or_default())]
    Input { file: String, record: Option<String>, cause: String },
    /// Options that make no sense, whatever the input.
    #[error("{0}")]
    Usage(String),
    /// The system refused to take our output, or to give memory or threads.
    #[error(transparent)]
    System(#[from] std::io::Error),
    #[error("interrupted")]
    Interrupted,
}

impl From<std::collections::TryReserveError> for Error {
    fn from(error: std::collections::TryReserveError) -> Self {
        Self::System(error.into())
    }
}

impl Error {
    pub fn in_file(file: &str, cause: impl Into<String>) -> Self {
        Self::Input { file: file.into(), record: None, cause: cause.into() }
    }

    pub fn in_record(file: &str, record: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Input { file: file.into(), record: Some(record.into()), cause: cause.into() }
    }
}

/// A count as messages show it.
///
/// ```
/// assert_eq!(rankseq_core::error::with_commas(1_234_567), "1,234,567");
/// ```
pub fn with_commas(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", with_commas(count / 1000), count % 1000),
    }
}
