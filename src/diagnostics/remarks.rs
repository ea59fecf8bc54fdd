//! The remarks on optimized and rejected nests, and the warning on an internal error.

use super::{Failure, RejectReason, advice};
use crate::llvm::{self, Function, LoopInfo, Remark, SourceLocation, Value};
use crate::schedule::Plan;

/// What a fast version needs when its profitability check fails.
pub const LARGER_PROBLEM: &str = "a larger problem";

/// A rejected nest.
pub struct Rejection<'ir> {
    pub reason: RejectReason,
    /// The source line of the nest's first loop.
    pub line: Option<u32>,
    nest_start: SourceLocation<'ir>,
    /// The location of the instruction that caused the rejection, if it has a line.
    offender: Option<SourceLocation<'ir>>,
}

impl<'ir> Rejection<'ir> {
    pub fn new(
        reason: RejectReason,
        first_loop: &LoopInfo<'ir>,
        offender: Option<Value<'ir>>,
    ) -> Self {
        let offender = (offender.and_then(Value::instruction))
            .map(|instruction| SourceLocation::from(instruction).in_users_code())
            .filter(|location| location.file_and_line().is_some_and(|(_, line)| line > 0));
        Self { reason, line: first_loop.line, nest_start: first_loop.start, offender }
    }

    pub fn emit(self, function: &Function<'ir>) {
        let Self { reason, nest_start, offender, .. } = self;
        warn_if_internal(function, &reason);
        let location = offender.unwrap_or(nest_start);
        let mut remark = build_rejection_remark(&reason).at(location);
        let start = nest_start.file_and_line();
        let file = start.as_ref().map_or("", |(file, _)| file);
        if let Some(advice) = advice::suggest_fix(&reason, function, file) {
            remark = remark.text("; ").argument("Advice", advice);
        }
        if start != location.file_and_line()
            && let Some((file, line)) = start
        {
            remark =
                remark.text("; the nest starts at ").argument("Nest", format!("{file}:{line}"));
        }
        remark.emit(function);
    }
}

/// A remark without a location, named after `reason`.
pub fn build_rejection_remark<'ir>(reason: &RejectReason) -> Remark<'ir> {
    let remark = Remark::missed(reason.remark_name()).text("loop nest not optimized because ");
    remark.argument("Reason", reason)
}

/// Reports `plan`, its run-time `checks`, and the `failures` that may have cost a better plan.
pub fn build_success_remarks<'ir>(
    function: &Function<'ir>,
    location: Option<SourceLocation<'ir>>,
    plan: &Plan,
    checks: &[String],
    failures: &[Failure],
) -> Vec<Remark<'ir>> {
    failures.iter().for_each(|failure| warn_if_internal(function, &failure.reason));
    if !Remark::is_enabled(function) {
        return Vec::new();
    }
    let locate = |remark| location.into_iter().fold(remark, Remark::at);
    let mut remark = locate(Remark::passed("Optimized")).text("loop nest optimized");
    let mut summary = plan.summary();
    summary.extend(plan.target.baseline.is_some().then(|| ("compiled for AVX2", Vec::new())));
    for (index, (mechanism, loops)) in summary.into_iter().enumerate() {
        remark = remark.text(if index == 0 { ": " } else { ", " }).argument("Mechanism", mechanism);
        if !loops.is_empty() {
            remark = remark.text(" (").argument("Loops", loops.join(", ")).text(")");
        }
    }
    for (index, check) in checks.iter().enumerate() {
        let check = if check == LARGER_PROBLEM { "the problem size" } else { check };
        let separator = if index == 0 { "; run-time checks: " } else { "; " };
        remark = remark.text(separator).argument("Check", check);
    }
    let dropped = failures.iter().map(|Failure { step_name, reason }| {
        let remark = locate(Remark::missed("CandidateDropped")).text("a candidate was dropped in ");
        remark.argument("Pass", step_name).text(" because ").argument("Reason", reason)
    });
    std::iter::once(remark).chain(dropped).collect()
}

pub fn warn_if_internal(function: &Function, reason: &RejectReason) {
    if let RejectReason::Internal(message) = reason {
        warn_of_internal_error(function, message);
    }
}

/// Bypasses the host's diagnostics, so that `-Werror` does not fail a build whose code is correct.
pub fn warn_of_internal_error(function: &Function, message: &str) {
    let name = llvm::demangle(&function.name());
    llvm::print_to_stderr(&format!(
        "lory: warning: internal error in `{name}`, which may be less optimized: {message}\n"
    ));
}
