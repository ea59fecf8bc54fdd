//! What Lory reports about a compilation: reject reasons, internal errors and statistics.

mod advice;
mod isolation;
pub mod panics;
mod reject_reason;
pub mod remarks;
pub mod statistics;

pub use isolation::{Failure, FailureLog, run_isolated};
pub use reject_reason::RejectReason;

/// The result of a step that may reject its region.
pub type Result<T, E = RejectReason> = std::result::Result<T, E>;
