//! What every algorithm needs: errors, progress, cancellation and vector instructions.
//!
//! Algorithms run in whichever rayon pool calls them, and talk to the outside through a [`Job`].

pub mod lanes;
pub mod simd;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Why a computation gave no result. Messages are written for the end user.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input or a setting is wrong, or past a stated limit.
    #[error("{0}")]
    Invalid(String),
    /// The job was cancelled.
    #[error("interrupted")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)).into());
        }
    }};
}

/// How far a job has come in its current stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub stage: &'static str,
    pub done: u64,
    pub total: u64,
}

/// The line between the workers of one computation and the thread that watches it.
#[derive(Debug, Default)]
pub struct Job {
    stage: Mutex<Option<(&'static str, u64)>>,
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl Job {
    /// Starts a stage of `total` steps.
    pub fn begin(&self, stage: &'static str, total: usize) {
        *self.stage.lock().expect("no holder of this lock panics") = Some((stage, total as u64));
        self.done.store(0, Relaxed);
    }

    /// Counts finished steps, and fails if the job was cancelled.
    pub fn advance(&self, steps: usize) -> Result<()> {
        self.done.fetch_add(steps as u64, Relaxed);
        self.check()
    }

    /// Fails if the job was cancelled. Cheap enough for all but the innermost loops.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The current stage, if one has begun.
    pub fn progress(&self) -> Option<Progress> {
        let (stage, total) = (*self.stage.lock().expect("no holder of this lock panics"))?;
        Some(Progress { stage, done: self.done.load(Relaxed).min(total), total })
    }
}
