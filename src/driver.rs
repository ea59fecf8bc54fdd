//! Takes each nest of a function through the pipeline, and tries the parts of rejected ones.
//!
//! The function is not changed until the end, so it is normally analyzed only once. If it has calls
//! to inline, the nests that held them are tried first, on a copy of its body.

use std::collections::BTreeSet;

use crate::codegen::versioning::{PendingVersions, StagedVersion};
use crate::diagnostics::remarks::{Rejection, build_rejection_remark};
use crate::diagnostics::{RejectReason, panics};
use crate::frontend::detection::{Candidate, FunctionInfo, Worklist};
use crate::frontend::{Specialization, SpecializationState};
use crate::ir::{Listing, Scop};
use crate::llvm::{Function, Level};
use crate::options::Options;
use crate::{frontend, inlining, llvm, pipeline};

/// The rejected nests of a function, and the lines that already have a remark.
#[derive(Default)]
struct Rejections<'ir> {
    nests: Vec<Rejection<'ir>>,
    reported_lines: BTreeSet<u32>,
}

/// Which nests of a function are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NestFilter {
    All,
    WithInlinedCalls,
    WithoutInlinedCalls,
}

/// Returns whether the IR changed. Only a module pass inlines calls and outlines the fast versions.
pub fn optimize(function: &Function, options: &Options, level: Level) -> bool {
    if function.loop_depth() == 0 {
        return false;
    }
    let Some(function_info) = FunctionInfo::analyze(function) else {
        if function.loop_depth() >= get_min_depth(options) {
            build_rejection_remark(&RejectReason::IrreducibleControlFlow).emit(function);
        }
        return false;
    };
    let mut rejections = Rejections::default();
    let mut run = |function_info: Option<_>, filter| {
        let function_info = function_info.or_else(|| FunctionInfo::analyze(function));
        function_info
            .is_some_and(|info| optimize_nests(info, filter, options, level, &mut rejections))
    };
    let inline = || llvm::traced("Lory inline", || inlining::inline_calls(&function_info));
    let has_changed = match (level == Level::Module).then(inline).flatten() {
        None => run(Some(function_info), NestFilter::All),
        Some(backup) if run(None, NestFilter::WithInlinedCalls) => {
            backup.discard();
            run(None, NestFilter::WithoutInlinedCalls);
            inlining::separate_unfused_products(function).expect("the builder has a position");
            true
        }
        Some(backup) => {
            drop(backup);
            run(None, NestFilter::All)
        }
    };
    rejections.emit_remarks(function, options);
    has_changed
}

/// The number of loop levels from which a nest is tried without a prefilter.
fn get_min_depth(options: &Options) -> usize {
    if options.process_unprofitable { 1 } else { 2 }
}

/// Returns whether a nest got a fast version.
fn optimize_nests<'ir>(
    mut function_info: FunctionInfo<'ir>,
    filter: NestFilter,
    options: &Options,
    level: Level,
    rejections: &mut Rejections<'ir>,
) -> bool {
    let function = &function_info.function.clone();
    let Rejections { nests: rejected, reported_lines } = rejections;
    let mut worklist = Worklist::new(&function_info, get_min_depth(options));
    let (mut pending, mut has_changed) = (PendingVersions::default(), false);
    let mut retry = None;
    let mut has_specialized_version = false;
    while let Some((candidate, specialization)) = retry.take().or_else(|| {
        has_specialized_version = false;
        Some((worklist.next(&function_info)?, Specialization::UnitStride))
    }) {
        if filter != NestFilter::All {
            let has_inlined_call = candidate.has_inlined_call(&function_info);
            if has_inlined_call != (filter == NestFilter::WithInlinedCalls) {
                worklist.retry_parts(&function_info, &candidate);
                continue;
            }
        }
        let header = candidate.first_loop(&function_info);
        let line = function_info.cfg.loop_info(header).line;
        let create_rejection = |reason| {
            let offender = function_info.find_offender(header, &reason);
            Rejection::new(reason, function_info.cfg.loop_info(header), offender)
        };
        let mut state = SpecializationState::new(specialization);
        let result =
            panics::catch(|| stage_nest(&function_info, &candidate, options, level, &mut state));
        match result.unwrap_or_else(|message| Err(RejectReason::Internal(message))) {
            Ok(staged) if pending.conflicts_with(&staged) => {
                drop(staged);
                has_changed |= pending.commit();
                let Some(updated) = FunctionInfo::analyze(function) else { break };
                (function_info, retry) = (updated, Some((candidate, specialization)));
            }
            Ok(staged) => {
                staged
                    .loop_headers()
                    .iter()
                    .for_each(|header| function_info.cfg.mark_done(*header));
                pending.add(staged);
                reported_lines.extend(line.filter(|_| !candidate.is_inner));
                has_specialized_version = true;
                retry = state.next.map(|next| (candidate, next));
            }
            Err(reason) if state.next.is_some() => {
                if options.report_parts || reason.is_internal() {
                    rejected.push(create_rejection(reason));
                }
                retry = Some((candidate, Specialization::General));
            }
            Err(reason) => {
                let is_whole = candidate.is_single_loop() && !candidate.is_inner;
                if is_whole || options.report_parts || reason.is_internal() {
                    rejected.push(create_rejection(reason));
                }
                // The inner loops of a specialized nest run only for uncommon parameters.
                if !(has_specialized_version && candidate.is_single_loop()) {
                    worklist.retry_parts(&function_info, &candidate);
                }
            }
        }
    }
    llvm::traced("Lory commit", || pending.commit()) || has_changed
}

impl<'ir> Rejections<'ir> {
    fn emit_remarks(mut self, function: &Function<'ir>, options: &Options) {
        for rejection in self.nests {
            // Unswitching leaves several copies of one loop of the source.
            let is_new = rejection.line.is_none_or(|line| self.reported_lines.insert(line));
            if is_new || options.report_parts || rejection.reason.is_internal() {
                rejection.emit(function);
            }
        }
    }
}

fn stage_nest<'ir>(
    function_info: &FunctionInfo<'ir>,
    candidate: &Candidate<'ir>,
    options: &Options,
    level: Level,
    specialization: &mut SpecializationState,
) -> Result<StagedVersion<'ir>, RejectReason> {
    let nest = candidate.find_region(function_info)?;
    let build = || frontend::build_scop(function_info, &nest, options, specialization);
    let (scop, source) = llvm::traced("Lory frontend", || pipeline::within_budget(options, build))?;
    if options.print_model {
        llvm::print_to_stderr(&describe(&function_info.function.name(), &scop));
    }
    let staged = pipeline::optimize(scop, &source, options).map_err(|reason| {
        // Such a nest is never reordered, which is the likelier cause.
        let callee = function_info.find_ordered_errno_call(&nest);
        callee.filter(|_| reason == RejectReason::Unprofitable).map_or(reason, RejectReason::Errno)
    })?;
    match level {
        Level::Module => llvm::traced("Lory outline", || staged.outline()),
        Level::Function => Ok(staged),
    }
}

fn describe(function: &str, scop: &Scop) -> String {
    let depth = scop.statements.iter().map(|statement| statement.loops.len()).max().unwrap_or(0);
    let mut text = format!("model in {function}: {} loops, depth {depth}\n", scop.loops.len());
    for array in scop.arrays.iter().filter(|array| !array.dimensions.is_empty()) {
        let strides: Vec<_> = array.dimensions.iter().map(|d| d.stride.to_string()).collect();
        text += &format!("array {} with strides {}\n", array.name, strides.join(", "));
    }
    text += &format!("assuming {}\n", scop.assumed);
    for condition in &scop.conditions {
        text += &format!("checking {}\n", condition.holds);
    }
    text + &format!("{:#}", Listing(scop))
}
