//! Walks over use lists, which inkwell offers only for some kinds of value.

use std::collections::HashSet;
use std::iter;

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::core::{
    LLVMBasicBlockAsValue, LLVMGetFirstUse, LLVMGetNextUse, LLVMGetUser, LLVMIsAInstruction,
};
use inkwell::llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use inkwell::values::{AnyValue, FunctionValue, InstructionValue};

use super::{Function, value_of};

/// # Safety
/// `value` must be alive.
pub(super) unsafe fn users(value: LLVMValueRef) -> Vec<LLVMValueRef> {
    let present = |use_ref: LLVMUseRef| (!use_ref.is_null()).then_some(use_ref);
    // SAFETY: the use list does not change during the walk.
    unsafe {
        iter::successors(present(LLVMGetFirstUse(value)), |&use_ref| {
            present(LLVMGetNextUse(use_ref))
        })
        .map(|use_ref| LLVMGetUser(use_ref))
        .collect()
    }
}

/// # Safety
/// `value` must live for `'ir`.
unsafe fn instruction_users<'ir>(value: LLVMValueRef) -> Vec<InstructionValue<'ir>> {
    // SAFETY: the users live as long as the value.
    unsafe {
        let users = users(value).into_iter().filter(|&user| !LLVMIsAInstruction(user).is_null());
        users.map(|user| InstructionValue::new(user)).collect()
    }
}

/// The instruction of each use of an instruction or a global.
pub fn using_instructions<'ir>(value: impl AnyValue<'ir>) -> Vec<InstructionValue<'ir>> {
    // SAFETY: the value lives for `'ir`.
    unsafe { instruction_users(value.as_value_ref()) }
}

/// The source of each edge into a block.
pub fn predecessors(block: BasicBlock<'_>) -> Vec<BasicBlock<'_>> {
    // SAFETY: the block is alive. The only instructions that use a block are terminators.
    let jumps = unsafe { instruction_users(LLVMBasicBlockAsValue(block.as_mut_ptr())) };
    jumps.into_iter().filter_map(InstructionValue::get_parent).collect()
}

/// The target of each edge out of a block.
pub fn successors(block: BasicBlock<'_>) -> Vec<BasicBlock<'_>> {
    block.get_terminator().map(|terminator| value_of(terminator).successors()).unwrap_or_default()
}

impl<'ir> Function<'ir> {
    /// This function, and those of the module that refer to it directly or indirectly.
    pub fn find_transitive_callers(&self) -> Vec<FunctionValue<'ir>> {
        let (mut found, mut seen) = (vec![self.value()], HashSet::from([self.value()]));
        for index in 0.. {
            let Some(&callee) = found.get(index) else { break };
            let users = using_instructions(callee).into_iter();
            let callers = users.filter_map(|user| user.get_parent()?.get_parent());
            found.extend(callers.filter(|caller| seen.insert(*caller)));
        }
        found
    }
}
