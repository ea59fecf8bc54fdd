//! Runs one step of the pipeline so that its failure costs only that step.

use std::cell::RefCell;

use super::{RejectReason, Result, panics};

/// Runs `work` with a budget of `max_operations` isl operations. A spent budget, an isl error and
/// a panic all become a [`RejectReason`].
pub fn run_isolated<T>(max_operations: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let result = isl_sys::with_budget(max_operations, || {
        let result = panics::catch(work);
        // isl defers errors, so a value that was computed without budget may hold null objects.
        isl_sys::ensure_budget().map(|()| result)
    });
    result?.unwrap_or_else(|message| Err(RejectReason::Internal(message)))
}

/// A pass or a transformation that failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub step_name: &'static str,
    pub reason: RejectReason,
}

/// The failures on one nest, in order, without duplicates.
#[derive(Default)]
pub struct FailureLog(RefCell<Vec<Failure>>);

impl FailureLog {
    /// Calls [`run_isolated`]. On failure, records the reason under `step_name` and returns `None`.
    pub fn try_step<T>(
        &self,
        step_name: &'static str,
        max_operations: u64,
        work: impl FnOnce() -> Result<T>,
    ) -> Option<T> {
        run_isolated(max_operations, work).map_err(|reason| self.record(step_name, reason)).ok()
    }

    pub fn record(&self, step_name: &'static str, reason: RejectReason) {
        let (failure, mut failures) = (Failure { step_name, reason }, self.0.borrow_mut());
        if !failures.contains(&failure) {
            failures.push(failure);
        }
    }

    pub fn to_vec(&self) -> Vec<Failure> {
        self.0.borrow().clone()
    }

    /// The reason to report if no candidate is left: the first internal error, or the first failure.
    pub fn main_reason(&self) -> Option<RejectReason> {
        let failures = self.0.borrow();
        let is_internal = |failure: &&Failure| matches!(failure.reason, RejectReason::Internal(_));
        failures.iter().find(is_internal).or(failures.first()).map(|failure| failure.reason.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Affine;

    fn query_isl() -> Result<bool> {
        Ok(Affine::dimension(0).nonnegative(1).is_empty()?)
    }

    #[test]
    fn a_spent_budget_does_not_affect_the_next_step() {
        let log = FailureLog::default();
        assert_eq!(log.try_step("first", 1, query_isl), None);
        assert_eq!(log.try_step("second", 10_000, query_isl), Some(false));
        assert_eq!(log.to_vec(), [Failure { step_name: "first", reason: RejectReason::Budget }]);
    }

    #[test]
    fn a_panic_is_reported_before_a_spent_budget() {
        let log = FailureLog::default();
        log.try_step("first", 1, query_isl);
        assert_eq!(log.try_step::<()>("second", 10_000, || panic!("injected")), None);
        assert!(matches!(log.main_reason(), Some(RejectReason::Internal(_))));
    }
}
