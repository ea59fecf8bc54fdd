//! Finds the local arrays whose contents nothing reads after the region.

use std::collections::{BTreeMap, HashSet};

use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::frontend::detection::{InstructionKind, find_reachable_blocks};
use crate::frontend::region::{RegionInfo, strip_geps};
use crate::llvm::{BlockId, Value, instructions};

/// Whether `pointer` is into an `alloca` whose address does not escape, and whose lifetime ends
/// before any access on each path from the region's exit.
pub fn is_dead_after_region<'ir>(region: &RegionInfo<'_, 'ir>, pointer: Value<'ir>) -> bool {
    let variable = strip_geps(pointer);
    // `-lory-verify` compares all memory that the region writes.
    if !variable.is(LlvmOpcode::Alloca) || region.options.verify {
        return false;
    }
    let Some(uses) = find_reads_and_markers(region, variable) else { return false };
    let blocks = uses.iter().filter_map(|user| region.cfg.defining_block(*user));
    let mut starts_with_read: BTreeMap<BlockId, bool> = blocks.map(|id| (id, false)).collect();
    for (id, is_read) in &mut starts_with_read {
        let first = instructions(region.cfg[*id].ir).find(|user| uses.contains(user));
        *is_read = first.is_some_and(|user| region.classify(user) != Ok(InstructionKind::Lifetime));
    }
    let reached = find_reachable_blocks([region.exit], |id| {
        if starts_with_read.contains_key(&id) {
            Vec::new()
        } else {
            region.cfg[id].successors.clone()
        }
    });
    !reached.iter().any(|id| starts_with_read.get(id) == Some(&true))
}

/// The instructions that may read `variable`, and its lifetime markers. `None` if its address escapes.
fn find_reads_and_markers<'ir>(
    region: &RegionInfo<'_, 'ir>,
    variable: Value<'ir>,
) -> Option<HashSet<Value<'ir>>> {
    let (mut pending, mut addresses, mut uses) = (vec![variable], HashSet::new(), HashSet::new());
    while let Some(address) = pending.pop() {
        if !addresses.insert(address) {
            continue;
        }
        for user in address.users() {
            match (user.opcode()?, region.classify(user).ok()?) {
                (LlvmOpcode::GetElementPtr | LlvmOpcode::Phi | LlvmOpcode::Select, _) => {
                    pending.push(user)
                }
                (LlvmOpcode::ICmp, _) | (_, InstructionKind::MemSet) => {}
                (_, InstructionKind::Store) if user.operand(0) != address => {}
                (_, InstructionKind::MemCopy { .. }) if user.operand(1) != address => {}
                (_, InstructionKind::Lifetime) if address != variable => return None,
                (
                    _,
                    InstructionKind::Load
                    | InstructionKind::MemCopy { .. }
                    | InstructionKind::Lifetime,
                ) => {
                    uses.insert(user);
                }
                _ => return None,
            }
        }
    }
    Some(uses)
}
