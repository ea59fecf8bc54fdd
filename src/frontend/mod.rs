//! Builds the polyhedral IR of a region, without changing the LLVM IR.
//!
//! | Object | Job |
//! |---|---|
//! | `RegionInfo` | Facts about the region's control flow and instructions |
//! | `SymbolTable` | Invariant values, and conversions between polynomials, isl and `Expr` |
//! | `ScalarEvolution` | Integers, pointers and conditions as polynomials |
//! | `DomainBuilder` | The iterations in which each block executes |
//! | `AssumptionSolver` | Assumptions as constraints on the parameters, or as run-time checks |
//! | `ValueUses` | Which instructions are live, and which values are recomputed |
//! | `AccessCollector`, `ArrayBuilder` | Byte offsets, then arrays and subscripts |
//! | `StatementAssembler` | Statements and the scalars that they exchange |
//! | `LoadHoister` | The order and the preconditions of hoisted loads |
//!
//! `PartialModel` holds the tables that they share. `run_attempt` runs them in order.

mod arrays;
mod assumptions;
pub mod detection;
mod domains;
mod finish;
mod hoisting;
mod mapping;
mod model;
mod operations;
mod region;
mod scalar_evolution;
mod statements;
mod style;
mod symbols;
mod uses;

pub use mapping::{
    ArrayFootprint, ExitValue, HoistedLoad, IndexTable, IrMapping, Origin, Precondition, RowLength,
    StoreRange, SubscriptRange,
};
pub use scalar_evolution::specialization::{Specialization, SpecializationState};
pub use statements::contraction::find_fused_product;

use crate::diagnostics::{RejectReason, Result};
use crate::ir::Scop;
use crate::options::Options;
use arrays::MemoryModel;
use arrays::builder::ArrayBuilder;
use arrays::references::AccessCollector;
use detection::{CandidateRegion, FunctionInfo};
use domains::builder::DomainBuilder;
use finish::{Finalizer, ModelParts};
use hoisting::LoadHoister;
use model::PartialModel;
use region::RegionInfo;
use scalar_evolution::evaluate::is_fatal;
use statements::assembler::StatementAssembler;
use style::{LoadHoisting, ModelStyle, ParameterRange};
use uses::ValueUses;

/// The maximum number of disjuncts or pieces in one set or function.
const MAX_CASES: usize = 6;
const MAX_ATTEMPTS: usize = 10;

/// Returns the model of `candidate`, and the table that maps it to the LLVM IR. Sets
/// `specialization.next`, also on failure.
pub fn build_scop<'ir>(
    function_info: &FunctionInfo<'ir>,
    candidate: &CandidateRegion,
    options: &Options,
    specialization: &mut SpecializationState,
) -> Result<(Scop, IrMapping<'ir>)> {
    let region = RegionInfo::new(function_info, candidate, options);
    let mut model = PartialModel::new(&region, ModelStyle::new(options));
    model.restart.specialization = *specialization;
    for _ in 0..MAX_ATTEMPTS {
        let result = run_attempt(&mut model);
        *specialization = model.restart.specialization;
        match result? {
            Some(parts) => return Finalizer::finalize(model, parts),
            None => model = model.restart(),
        }
    }
    Err(RejectReason::ModelingLimit)
}

/// Returns `None` if a step requested a restart, in which case its errors do not count.
fn run_attempt<'ir>(model: &mut PartialModel<'_, 'ir>) -> Result<Option<ModelParts<'ir>>> {
    let (uses, mut memory) = match analyze_region(model) {
        _ if model.restart.is_requested => return Ok(None),
        Err(error) if !model.restart.guarded.is_empty() && !is_fatal(&error) => {
            return Err(RejectReason::GuardedLoad);
        }
        result => result?,
    };
    let mut assembler = StatementAssembler::new(model, uses, &mut memory);
    let result = assembler.build_statements().and_then(|statements| {
        let (model, memory) = (&mut *assembler.model, &*assembler.memory);
        model.resolve_assumptions()?;
        let invariants = memory.collect_used_invariants(model)?;
        let loads = LoadHoister::new(model, memory).collect_hoisted_loads(&invariants)?;
        Ok((statements, invariants, loads))
    });
    if assembler.model.restart.is_requested {
        return Ok(None);
    }
    let (statements, invariants, loads) = result?;
    let scop = assembler.assemble(&statements)?;
    let boundary = assembler.boundary;
    Ok(Some(ModelParts { scop, memory, boundary, invariants, loads }))
}

/// Computes the domains, the live instructions and the arrays. Returns early on a restart request.
fn analyze_region<'ir>(
    model: &mut PartialModel<'_, 'ir>,
) -> Result<(ValueUses<'ir>, MemoryModel<'ir>)> {
    match model.style.parameters {
        ParameterRange::All => DomainBuilder::new(model).compute_domains()?,
        ParameterRange::NonemptyLoops => {
            DomainBuilder::new(model).compute_domains_of_nonempty_loops()?
        }
    }
    let mut memory = MemoryModel::default();
    if model.restart.is_requested {
        return Ok((ValueUses::default(), memory));
    }
    let could_repeat = !model.compute_nonempty_params(1).is_empty()?;
    model.solver().bound_iterators();
    if model.style.hoisting == LoadHoisting::AllInvariant {
        hoisting::hoist_data_loads(model)?;
    }
    model.resolve_assumptions()?;
    let hoisted_loads = memory.collect_used_invariants(model)?.into_iter().collect();
    let escaping = model.domains.find_escaping_values();
    let mut uses = ValueUses { hoisted_loads, escaping, ..ValueUses::default() };
    uses.mark_needed(model)?;
    AccessCollector { region: model.region, model, uses: &uses, memory: &mut memory }
        .collect_references()?;
    if model.restart.is_requested {
        return Ok((uses, memory));
    }
    model.resolve_assumptions()?;
    if let Some(reason) = model.assumptions.narrowed_by
        && could_repeat
        && model.compute_nonempty_params(1).is_empty()?
    {
        return Err(RejectReason::NeverValid(reason.text()));
    }
    memory.check_errno(model)?;
    memory.check_invariant_loads_not_stored(model)?;
    ArrayBuilder::new(model, &mut memory).build_arrays()?;
    memory.check_undirected_moves()?;
    memory.check_scratch(model, &uses)?;
    Ok((uses, memory))
}
