//! Finds the copies of a region that loop unswitching left for parameters that the model excludes.

use crate::diagnostics::{RejectReason, Result};
use crate::frontend::model::PartialModel;
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::llvm::{BlockId, TypeClass};

/// How far above the region to look for the tests that chose it over a copy.
const MAX_GUARDS: usize = 12;

/// Loops that run only when one of the region's is empty: copies that unswitching left.
pub fn find_empty_loop_copies(model: &mut PartialModel<'_, '_>) -> Result<Vec<BlockId>> {
    let region = model.region;
    let (cfg, entry) = (region.cfg, region.entry);
    let mut copies = Vec::new();
    let dominators = std::iter::successors(cfg[entry].dominator, |block| cfg[*block].dominator);
    for guard in dominators.take(MAX_GUARDS).collect::<Vec<_>>() {
        let [yes, no] = cfg[guard].successors[..] else { continue };
        let other = if cfg.dominates(yes, entry) { no } else { yes };
        let taken = if other == yes { no } else { yes };
        let is_only_entry = cfg.dominates(taken, entry)
            && cfg[taken]
                .predecessors
                .iter()
                .all(|from| *from == guard || cfg.dominates(taken, *from));
        let is_behind = |id: &BlockId| {
            cfg[*id].loop_info.is_some()
                && cfg.dominates(other, *id)
                && !cfg.dominates(other, entry)
        };
        let is_only_way = cfg[other]
            .predecessors
            .iter()
            .all(|from| *from == guard || cfg.dominates(other, *from));
        let behind: Vec<_> =
            cfg.ids().filter(|id| is_only_way && *id >= other).filter(is_behind).collect();
        let condition = cfg[guard].terminator.operand(0);
        if behind.is_empty() && model.restart.fixed.is_empty()
            || condition.type_class() != TypeClass::Int(1)
            || cfg[guard].terminator.is(inkwell::values::InstructionOpcode::Switch)
        {
            continue;
        }
        let Some((test, _)) =
            ok_unless_fatal(model.evaluator().evaluate_condition(condition, region.exit))?
        else {
            continue;
        };
        let test = if other == yes { test } else { test.negated() };
        // flang leaves a copy of a region for strides other than those that are assumed.
        let is_constant = test.polys().iter().all(|polynomial| polynomial.degree() == 0);
        if is_constant && is_only_entry && model.solver().is_unsatisfiable(&test.negated())? {
            return Err(RejectReason::NeverValid("arrays whose first dimension is contiguous"));
        }
        if test
            .polys()
            .iter()
            .flat_map(|polynomial| polynomial.params())
            .all(|id| model.symbols.is_isl_param(id))
            && ok_unless_fatal(model.symbols.build_set(&test, 0))?.is_some_and(|set| {
                set.params().is_disjoint(&model.assumptions.nonempty_loop_params) == Ok(true)
            })
        {
            copies.extend(behind);
        }
    }
    Ok(copies)
}
