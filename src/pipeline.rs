//! The passes that one nest goes through, as one list.
//!
//! IR passes rewrite the nest in order. A search reads the IR as the passes above it leave it, and
//! returns candidate plans. The cheapest candidate then goes through the plan and AST passes; if one
//! of those fails, the next cheapest does. Every step has its own budget of isl operations, and a
//! step that fails loses only the candidates that depend on it.

#[cfg(test)]
mod tests;

use std::rc::Rc;

use crate::analysis::skipped_loops;
use crate::codegen::versioning::StagedVersion;
use crate::diagnostics::{FailureLog, RejectReason, Result, remarks, run_isolated};
use crate::frontend::IrMapping;
use crate::ir::{Listing, Scop};
use crate::llvm::traced;
use crate::loop_ast::{AstNode, LoopAst};
use crate::options::{Options, SearchName};
use crate::schedule::{self, Plan, SearchEnvironment};
use crate::target::Target;
use crate::transforms::{canonicalization, if_conversion, scalars, speculation, zero_skip};
use crate::{codegen, llvm, loop_ast, verifier};

/// Every pass, in order, under the name that `-lory-print-after` and `-ftime-trace` use.
const PASSES: &[(&str, Pass)] = &[
    ("frontend", Pass::Frontend),
    ("vectorize", Pass::Search(schedule::find_vectorized_plan)),
    ("scalars", Pass::Ir(scalars::remove_false_dependences)),
    (FIRST_PREPARATION_PASS, Pass::Ir(|scop, _| canonicalization::simplify_domains(scop))),
    (FIRST_SPECULATION_PASS, Pass::Ir(|scop, _| zero_skip::remove_zero_skip_guards(scop))),
    ("skipped-loops", Pass::Ir(|scop, _| mark_skipped_loops(scop))),
    ("speculation", Pass::Ir(|scop, _| speculation::speculate_loads(scop))),
    ("if-conversion", Pass::Ir(|scop, _| if_conversion::if_convert_stores(scop))),
    ("verify-speculation", Pass::VerifySpeculation),
    ("simplify-context", Pass::Ir(|scop, _| canonicalization::simplify_context(scop))),
    ("schedule", Pass::Search(schedule::find_candidate_plans)),
    ("verify", Pass::Plan(verify_plan)),
    ("allocate-buffers", Pass::Plan(allocate_buffers)),
    ("lower", Pass::Lower),
    ("prefetch", Pass::Ast(loop_ast::insert_prefetches)),
    ("row-vectors", Pass::Ast(loop_ast::vectorize_rows)),
    ("emit", Pass::Emit),
];

#[derive(Clone, Copy)]
enum Pass {
    /// Builds the IR from LLVM's. The driver runs it.
    Frontend,
    /// Rewrites the IR.
    Ir(fn(&mut Scop, &Options) -> isl_sys::Result<()>),
    /// Compares the IR with its state before [`FIRST_SPECULATION_PASS`].
    VerifySpeculation,
    /// Returns candidate plans. It budgets its own steps, and records their failures.
    Search(fn(&Scop, &SearchEnvironment) -> Vec<Plan>),
    /// Verifies or completes a plan, given the IR that its search started from.
    Plan(fn(&Scop, &mut Plan) -> Result<()>),
    /// Builds the loop AST from the plan.
    Lower,
    /// Rewrites the loop AST.
    Ast(fn(&Plan, &mut LoopAst)),
    /// Emits LLVM IR behind the run-time checks.
    Emit,
}

/// The first of the IR passes that only prepare for scheduling.
const FIRST_PREPARATION_PASS: &str = "simplify-domains";

/// The first of the IR passes that remove predicates.
const FIRST_SPECULATION_PASS: &str = "zero-skip";

/// Bounds the growth of code, and so the time of LLVM's later passes.
const MAX_OPERATIONS: usize = 20_000;

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|(name, _)| *name)
}

pub fn list_search_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().filter(|(_, pass)| matches!(pass, Pass::Search(_))).map(|(name, _)| *name)
}

/// A plan, with the IR that its search started from.
struct Candidate {
    reference: Rc<Scop>,
    plan: Plan,
}

/// A verified plan and its loop AST.
pub struct LoweredPlan {
    reference: Rc<Scop>,
    pub plan: Plan,
    pub ast: Vec<AstNode>,
}

/// The state of the passes on one nest.
pub struct Pipeline<'a> {
    passes: &'a [(&'static str, Pass)],
    /// Names the nest in dumps.
    label: String,
    target: &'a Target,
    options: &'a Options,
    failures: FailureLog,
}

/// Runs all passes. Returns the blocks of the fast version, its only entry first.
pub fn optimize<'ir>(
    scop: Scop,
    source: &IrMapping<'ir>,
    options: &Options,
) -> Result<StagedVersion<'ir>> {
    let target = source.function.select_version_target(&source.blocks, options);
    let pipeline = Pipeline::new(source.label(), &target, options);
    let LoweredPlan { reference, plan, ast } = pipeline.run(scop)?;
    let scop = Rc::unwrap_or_clone(reference);
    let mut staged = within_budget(options, || generate(scop, source, &plan, &ast, options))?;
    let failures = pipeline.failures.to_vec();
    staged.remarks = remarks::build_success_remarks(
        &source.function,
        source.location,
        &plan,
        &staged.checks,
        &failures,
    );
    Ok(staged)
}

impl<'a> Pipeline<'a> {
    pub fn new(label: String, target: &'a Target, options: &'a Options) -> Self {
        Self { passes: PASSES, label, target, options, failures: FailureLog::default() }
    }

    /// Runs the passes up to emission, and returns the best candidate that passes them all.
    pub fn run(&self, scop: Scop) -> Result<LoweredPlan> {
        let (scop, mut disabled) = (Rc::new(scop), Vec::new());
        let mut candidates = self.collect_candidates(scop.clone(), &disabled);
        while let Some(index) =
            schedule::select_plan(candidates.iter().map(|candidate| &candidate.plan), self.options)
        {
            let candidate = candidates.remove(index);
            if candidate.plan.scop.skips_loops && !self.options.force {
                self.failures.record("schedule", RejectReason::SkippedLoop);
                continue;
            }
            let last_transformation = candidate.plan.last_transformation();
            match (self.lower_candidate(candidate), last_transformation) {
                (Ok(lowered), _) => return Ok(lowered),
                // A faulty transformation must not cost the others their gain.
                (Err(RejectReason::Internal(_)), Some(name)) if candidates.is_empty() => {
                    disabled.push(name);
                    candidates = self.collect_candidates(scop.clone(), &disabled);
                }
                (Err(_), _) => {}
            }
        }
        Err(self.failures.main_reason().unwrap_or(RejectReason::Unprofitable))
    }

    /// Runs the IR passes, up to the first that fails, and the searches among them. Returns the
    /// profitable candidates.
    fn collect_candidates(&self, mut scop: Rc<Scop>, disabled: &[&'static str]) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        let mut unspeculated = Rc::default();
        for &(name, pass) in self.passes {
            if name == FIRST_SPECULATION_PASS {
                unspeculated = scop.clone();
            }
            match pass {
                Pass::Frontend => {}
                Pass::VerifySpeculation => {
                    let work = || Ok(verifier::verify_speculation(&unspeculated, &scop)?);
                    if self.run_pass(name, work).is_err() {
                        break;
                    }
                }
                Pass::Ir(rewrite) => {
                    let work = || Ok(rewrite(Rc::make_mut(&mut scop), self.options)?);
                    if self.run_pass(name, work).is_err() {
                        break;
                    }
                }
                Pass::Search(_) if self.options.skipped_searches.contains(&SearchName(name)) => {
                    continue;
                }
                Pass::Search(search) => {
                    let Self { target, options, failures, .. } = self;
                    let environment = SearchEnvironment { target, options, failures, disabled };
                    let plans = traced(&trace_name(name), || search(&scop, &environment));
                    self.print_after(name, || plans.iter().map(Plan::to_string).collect());
                    let into_candidate = |plan| Candidate { reference: scop.clone(), plan };
                    candidates.extend(plans.into_iter().map(into_candidate));
                    continue;
                }
                _ => continue,
            }
            self.print_after(name, || format!("{:#}", Listing(&scop)));
        }
        let best = schedule::select_plan(candidates.iter().map(|next| &next.plan), self.options);
        let costs = best
            .map(|index| &candidates[index].plan)
            .map(|plan| [plan.cost, plan.source_cost].map(|cost| cost.total() as u64));
        candidates.retain(|candidate| self.options.force || candidate.plan.is_profitable());
        if let Some([best, original]) = costs.filter(|_| candidates.is_empty()) {
            self.failures.record("schedule", RejectReason::InsufficientGain { best, original });
        }
        candidates
    }

    /// Runs the plan and AST passes.
    fn lower_candidate(&self, candidate: Candidate) -> Result<LoweredPlan> {
        let (Candidate { reference, mut plan }, mut ast) = (candidate, LoopAst::default());
        for &(name, pass) in self.passes {
            match pass {
                Pass::Frontend | Pass::Ir(_) | Pass::VerifySpeculation | Pass::Search(_) => {
                    continue;
                }
                Pass::Plan(complete) => {
                    self.run_pass(name, || complete(&reference, &mut plan))?;
                    self.print_after(name, || plan.to_string());
                    continue;
                }
                Pass::Lower => ast = self.run_pass(name, || Ok(loop_ast::lower(&plan)?))?,
                Pass::Ast(rewrite) => self.run_pass(name, || {
                    rewrite(&plan, &mut ast);
                    Ok(())
                })?,
                Pass::Emit => self.run_pass(name, || check_code_size(&ast.nodes))?,
            }
            self.print_after(name, || loop_ast::listing(&plan.scop, &ast.nodes));
        }
        Ok(LoweredPlan { reference, plan, ast: ast.nodes })
    }

    fn run_pass<T>(&self, name: &'static str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        traced(&trace_name(name), || run_isolated(self.options.budget(), work))
            .inspect_err(|reason| self.failures.record(name, reason.clone()))
    }

    fn print_after(&self, name: &str, format_dump: impl FnOnce() -> String) {
        if self.options.prints_after(name)
            && let Ok(dump) = run_isolated(u64::MAX, || Ok(format_dump()))
        {
            llvm::print_to_stderr(&format!("// after {name}: {}\n{dump}", self.label));
        }
    }
}

fn trace_name(pass_name: &str) -> String {
    format!("Lory {pass_name}")
}

fn mark_skipped_loops(scop: &mut Scop) -> isl_sys::Result<()> {
    scop.skips_loops = skipped_loops::rule_out_a_gain(&scop.statements.raw);
    Ok(())
}

fn verify_plan(reference: &Scop, plan: &mut Plan) -> Result<()> {
    Ok(verifier::verify(reference, plan)?)
}

/// Sizes the plan's buffers, and verifies the contraction of each temporary.
fn allocate_buffers(_: &Scop, plan: &mut Plan) -> Result<()> {
    for (array, ranges) in plan.allocate_buffers()? {
        verifier::contraction::verify_contraction(plan, array, &ranges)?;
    }
    Ok(())
}

fn check_code_size(ast: &[AstNode]) -> Result<()> {
    let mut operation_count = 0;
    loop_ast::for_each_block(ast, &mut |body| operation_count += body.instructions.len());
    RejectReason::check_limit("operations in its fast version", operation_count, MAX_OPERATIONS)
}

/// Runs the IR passes that follow the scalar passes.
pub fn prepare_for_scheduling(scop: &mut Scop) -> Result<()> {
    let mut unspeculated = Scop::default();
    for &(name, pass) in PASSES.iter().skip_while(|(name, _)| *name != FIRST_PREPARATION_PASS) {
        if name == FIRST_SPECULATION_PASS {
            unspeculated = scop.clone();
        }
        match pass {
            Pass::Ir(rewrite) => rewrite(scop, &Options::default())?,
            Pass::VerifySpeculation => verifier::verify_speculation(&unspeculated, scop)?,
            _ => {}
        }
    }
    Ok(())
}

/// Runs the plan and AST passes on one given plan for `scop`.
pub fn prepare(scop: &Scop, plan: Plan) -> Result<(Plan, Vec<AstNode>)> {
    let (target, options) = (plan.target.clone(), Options { max_ops: 0, ..Options::default() });
    let pipeline = Pipeline::new(String::new(), &target, &options);
    let lowered = pipeline.lower_candidate(Candidate { reference: Rc::new(scop.clone()), plan })?;
    Ok((lowered.plan, lowered.ast))
}

/// Emits `ast` beside the nest, behind the profitability check and the run-time checks.
pub fn generate<'ir>(
    scop: Scop,
    source: &IrMapping<'ir>,
    plan: &Plan,
    program: &[AstNode],
    options: &Options,
) -> Result<StagedVersion<'ir>, RejectReason> {
    if options.print_plan {
        let listing = loop_ast::listing(&plan.scop, program);
        llvm::print_to_stderr(&format!("// {}\n{listing}", source.label()));
    }
    // Transformations may have added conditions.
    let scop = Scop { conditions: plan.scop.conditions.clone(), ..scop };
    traced(&trace_name("emit"), || codegen::stage_plan(scop, source, plan, program, options))
}

/// Runs `work` within one step's budget of isl operations.
pub fn within_budget<T>(options: &Options, work: impl FnOnce() -> T) -> T {
    isl_sys::with_budget(options.budget(), work)
}
