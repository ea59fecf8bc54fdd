//! The passes that have Polly's names: the passes of `lory`, one at a time.
//!
//! The passes of one `scop(...)` work on one model. So that separate passes do too, the steps taken
//! so far are noted on the function until its IR changes, and the next pass takes them again.

mod detection;
mod ir_names;
pub mod pass_names;
mod print;
pub mod region_simplify;

use crate::codegen::outline;
use crate::codegen::versioning::PendingVersions;
use crate::diagnostics::{RejectReason, panics};
use crate::frontend::detection::FunctionInfo;
use crate::ir::Scop;
use crate::llvm::{Function, Remark};
use crate::options::Options;
use crate::passes::control;
use crate::passes::control::Request;
use crate::pipeline::within_budget;
use crate::schedule::Plan;
use crate::transforms::scalars;
use crate::{llvm, loop_ast, pipeline};
use detection::DetectedScop;
use pass_names::{PassInvocation, PollyPass};
use print::{IrNames, NamedScop};

/// Returns whether the IR changed.
pub fn run(function: &Function, steps: &[PassInvocation], options: &Options) -> bool {
    let is_selected = options.selects(&function.name())
        && control::find_request(function) != Some(Request::Off)
        && !function.has_attribute(outline::MARK);
    let function_info =
        is_selected.then(|| FunctionInfo::analyze_assuming_calls_return(function)).flatten();
    let models = function_info
        .map(|function_info| detection::find(&function_info, options))
        .unwrap_or_default();
    if steps.iter().any(|step| step.pass == PollyPass::Detection) {
        let names = models.iter().map(|model| model as &dyn IrNames);
        llvm::print(&print::detection(&function.name(), names));
    }

    let earlier = pass_names::parse_invocations(&function.note());
    let mut has_changed = false;
    for model in models {
        let location = model.source.location;
        let mut versions = PendingVersions::default();
        let outcome = panics::catch(|| {
            let model = if has_changed { model.rebuilt(options)? } else { model };
            let mut session = Session { model, options, reorders: false, versions: &mut versions };
            session.take(&earlier, steps)
        });
        has_changed |= versions.commit();
        if let Err(reason) = outcome.unwrap_or_else(|message| Err(RejectReason::Internal(message)))
        {
            crate::diagnostics::remarks::warn_if_internal(function, &reason);
            let remark = location.into_iter().fold(Remark::missed("Declined"), Remark::at);
            remark.text("nest left because ").argument("Reason", reason).emit(function);
        }
    }
    if has_changed {
        return true;
    }
    let mut taken = [&earlier, steps].concat();
    taken.retain(|step| step.pass != PollyPass::Generate);
    function.set_note(&pass_names::serialize_invocations(&taken));
    false
}

/// One nest on its way through the steps.
struct Session<'a, 'ir> {
    model: DetectedScop<'ir>,
    options: &'a Options,
    /// Whether the plan is the best one, and not the source's order.
    reorders: bool,
    versions: &'a mut PendingVersions<'ir>,
}

impl Session<'_, '_> {
    fn take(
        &mut self,
        earlier: &[PassInvocation],
        steps: &[PassInvocation],
    ) -> Result<(), RejectReason> {
        let options = self.options;
        let mut take = |step| within_budget(options, || self.step(step));
        crate::diagnostics::statistics::uncounted(|| {
            earlier.iter().copied().try_for_each(&mut take)
        })?;
        steps.iter().copied().try_for_each(take)
    }

    fn step(
        &mut self,
        PassInvocation { pass: pass_kind, prints }: PassInvocation,
    ) -> Result<(), RejectReason> {
        let (options, scop) = (self.options, &mut self.model.scop);
        let text = match pass_kind {
            PollyPass::Detection => None,
            PollyPass::Model => Some(print::model(self.named_scop())),
            PollyPass::Optree => {
                let counts = scalars::forward_operand_trees(scop, options)?;
                prints.then(|| print::optree(self.named_scop(), &counts))
            }
            PollyPass::Simplify => {
                let counts = scalars::simplify(scop)?;
                prints.then(|| print::simplify(self.named_scop(), &counts))
            }
            PollyPass::Delicm => {
                let counts = scalars::delicm(scop)?;
                prints.then(|| print::delicm(self.named_scop(), &counts))
            }
            PollyPass::Dependences => Some(print::dependences(&self.prepared_scop()?)?),
            PollyPass::Schedule => {
                self.reorders = true;
                None
            }
            PollyPass::Ast => {
                let (plan, program) = self.lower(&self.prepared_scop()?)?;
                let (function, (entry, exit)) = (self.model.function(), self.model.region());
                let listing = loop_ast::listing(&plan.scop, &program);
                Some(format!(":: isl ast :: {function} :: %{entry}---%{exit}\n{listing}\n"))
            }
            PollyPass::Generate if !self.versions.is_empty() => None,
            PollyPass::Generate => {
                let (scop, source) = (self.prepared_scop()?, &self.model.source);
                let (plan, program) = self.lower(&scop)?;
                let fast = pipeline::generate(scop, source, &plan, &program, options)?;
                self.versions.add(fast);
                None
            }
        };
        text.iter().for_each(|text| llvm::print(text));
        Ok(())
    }

    fn named_scop(&self) -> NamedScop<'_> {
        NamedScop { scop: &self.model.scop, names: &self.model }
    }

    /// A copy of the IR as the scheduler receives it. Later printers still show the original.
    fn prepared_scop(&self) -> Result<Scop, RejectReason> {
        let mut scop = self.model.scop.clone();
        pipeline::prepare_for_scheduling(&mut scop)?;
        Ok(scop)
    }

    fn lower(&self, scop: &Scop) -> Result<(Plan, Vec<loop_ast::AstNode>), RejectReason> {
        let target = self.model.source.function.target(self.options);
        let plan = if self.reorders { Plan::best } else { Plan::identity };
        pipeline::prepare(scop, plan(scop, &target, self.options)?)
    }
}
