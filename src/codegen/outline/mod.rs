//! Moves generated blocks to a function of their own.

pub mod attributes;

use std::collections::HashSet;

use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode;

use crate::diagnostics::{RejectReason, Result};
use crate::llvm;
use crate::llvm::{Function, Value};

/// The attribute of a function that Lory generated, and never visits again.
pub const MARK: &str = "lory-generated";

/// The attribute of a function that has gained a fast version.
pub const VERSIONED: &str = "lory-versioned";

/// The passes that simplify an outlined function before LLVM's remaining passes see it.
const CLEAN_UP: &str = "sroa,early-cse<memssa>,simplifycfg,loop-mssa(licm)";

/// Replaces `blocks` of a staging function, whose only entry is the first, with a call to the new
/// function `name`.
pub fn outline<'ir>(
    staging: &Function<'ir>,
    blocks: &[BasicBlock<'ir>],
    name: &str,
) -> Result<Function<'ir>> {
    let slots = find_private_slots(staging, blocks);
    move_to_start(&slots, blocks[0]);
    let outlined = staging.extract_blocks(blocks, name);
    let outlined =
        outlined.ok_or_else(|| RejectReason::Internal(format!("cannot outline {name}")))?;
    move_to_start(&slots, outlined.value().get_first_basic_block().expect("it has a body"));
    outlined.set_attribute("noinline", "");
    outlined.set_attribute(MARK, "");
    // It joins no comdat: LTO may inline a copy of the caller that the linker then discards.
    Ok(outlined)
}

pub fn clean_up(function: &Function) {
    llvm::traced("LoryCleanUp", || function.run_passes(CLEAN_UP));
}

/// The stack slots of `staging` that only `blocks` use.
fn find_private_slots<'ir>(staging: &Function<'ir>, blocks: &[BasicBlock<'ir>]) -> Vec<Value<'ir>> {
    let inside: HashSet<_> = blocks.iter().copied().collect();
    let is_inside = |user: &Value<'ir>| user.block().is_some_and(|block| inside.contains(&block));
    let entry = staging.value().get_first_basic_block();
    (entry.into_iter().flat_map(llvm::instructions))
        .filter(|slot| slot.is(InstructionOpcode::Alloca) && slot.users().iter().all(is_inside))
        .collect()
}

/// Moves `slots`, which are `alloca`s of constant size, before the other instructions of `block`.
pub fn move_to_start<'ir>(slots: &[Value<'ir>], block: BasicBlock<'ir>) {
    let named: Vec<_> =
        slots.iter().filter_map(|slot| Some((slot.instruction()?, slot.name()))).collect();
    named.iter().for_each(|(slot, _)| slot.remove_from_basic_block());
    let builder = block.get_context().create_builder();
    let first = block.get_instructions().find(|first| first.get_opcode() != InstructionOpcode::Phi);
    builder.position_before(&first.expect("a block has a terminator"));
    builder.unset_current_debug_location();
    for (slot, name) in &named {
        builder.insert_instruction(slot, Some(name));
    }
}
