//! Hoists the invariant loads that no bound or address needs, as Polly does.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::diagnostics::Result;
use crate::frontend::detection::InstructionKind;
use crate::frontend::model::PartialModel;
use crate::frontend::region::strip_geps;
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::frontend::scalar_evolution::invariants::MAX_LEVELS;
use crate::frontend::symbols::symbolic::Assumption;
use crate::llvm::TypeClass;

/// Hoists each load of a number that has an invariant address, is under no data-dependent
/// branch, and has a base pointer that the region does not store through.
pub fn hoist_data_loads(model: &mut PartialModel) -> Result<()> {
    let instructions = model.domains.live_instructions();
    let mut stored_bases = Vec::new();
    for &(_, instruction) in &instructions {
        stored_bases.extend(match model.region.classify(instruction)? {
            InstructionKind::Store => Some(strip_geps(instruction.operand(1))),
            InstructionKind::MemSet | InstructionKind::MemCopy { .. } => {
                Some(strip_geps(instruction.operand(0)))
            }
            _ => None,
        });
    }
    for (block, load) in instructions {
        if load.is(LlvmOpcode::Load)
            && load.type_class() != TypeClass::Pointer
            && model.domains.blocks[&block].guard.is_none()
            && !stored_bases.contains(&strip_geps(load.operand(0)))
            && let Some(id) = ok_unless_fatal(model.evaluator().intern_invariant(load, MAX_LEVELS))?
        {
            model.assumptions.add_assumptions([Assumption::Invariant(id)], block);
        }
    }
    Ok(())
}
