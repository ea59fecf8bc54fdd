//! Changes to control flow and to SSA form.

use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::llvm_sys::core::{LLVMInsertIntoBuilder, LLVMSetOperand};
use inkwell::llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use inkwell::values::{
    AsValueRef, BasicValue, BasicValueEnum, InstructionOpcode, InstructionValue, IntValue,
    PointerValue,
};

use super::ffi::{RawFunction, Text};
use super::{Function, Value, value_of};

unsafe extern "C" {
    fn LorySplitPredecessors(
        block: LLVMBasicBlockRef,
        from: *const LLVMBasicBlockRef,
        count: usize,
    ) -> LLVMBasicBlockRef;
    fn LorySetSuccessor(block: LLVMBasicBlockRef, successor: LLVMBasicBlockRef);
    fn LoryStartLifetime(variable: LLVMValueRef, block: LLVMBasicBlockRef);
    fn LoryEndLifetime(variable: LLVMValueRef, block: LLVMBasicBlockRef);
    fn LoryMarkLoop(function: RawFunction, header: LLVMBasicBlockRef, mark: Text, number: u32);
    fn LoryAddDefinitions(
        original: LLVMValueRef,
        blocks: *const LLVMBasicBlockRef,
        values: *const LLVMValueRef,
        count: usize,
    );
    fn LoryPromoteSlots(function: RawFunction, slots: *const LLVMValueRef, count: usize);
    fn LoryCloneWithoutPoisonFlags(original: LLVMValueRef) -> LLVMValueRef;
}

/// Routes the edges from the blocks `from` to `block` through a new block. It updates no analysis.
pub fn split_predecessors<'ir>(
    block: BasicBlock<'ir>,
    from: &[BasicBlock<'ir>],
) -> BasicBlock<'ir> {
    let from: Vec<_> = from.iter().map(BasicBlock::as_mut_ptr).collect();
    // SAFETY: the blocks are alive.
    let split = unsafe {
        BasicBlock::new(LorySplitPredecessors(block.as_mut_ptr(), from.as_ptr(), from.len()))
    };
    split.expect("the edges can be split")
}

/// Replaces the terminator of `block` with a branch to `successor`. It updates no PHI.
pub fn set_successor<'ir>(block: BasicBlock<'ir>, successor: BasicBlock<'ir>) {
    assert!(block.get_terminator().is_some());
    // SAFETY: the blocks are alive, and `block` has a terminator.
    unsafe { LorySetSuccessor(block.as_mut_ptr(), successor.as_mut_ptr()) }
}

/// Emits `llvm.lifetime.start` before the terminator of `block`.
pub fn start_lifetime<'ir>(variable: Value<'ir>, block: BasicBlock<'ir>) {
    assert!(variable.is(InstructionOpcode::Alloca) && block.get_terminator().is_some());
    // SAFETY: the operands have the asserted kinds.
    unsafe { LoryStartLifetime(variable.raw(), block.as_mut_ptr()) }
}

/// Emits `llvm.lifetime.end` before the terminator of `block`.
pub fn end_lifetime<'ir>(variable: Value<'ir>, block: BasicBlock<'ir>) {
    assert!(variable.is(InstructionOpcode::Alloca) && block.get_terminator().is_some());
    // SAFETY: the operands have the asserted kinds.
    unsafe { LoryEndLifetime(variable.raw(), block.as_mut_ptr()) }
}

/// Has the users of `original` take each replacement on the paths that come from its block.
pub fn add_definitions<'ir>(
    original: InstructionValue<'ir>,
    replacements: &[(BasicBlock<'ir>, BasicValueEnum<'ir>)],
) {
    let (blocks, values): (Vec<_>, Vec<_>) = replacements
        .iter()
        .map(|(block, value)| (block.as_mut_ptr(), value.as_value_ref()))
        .unzip();
    // SAFETY: all are alive, and the arrays have equal lengths.
    unsafe {
        LoryAddDefinitions(original.as_value_ref(), blocks.as_ptr(), values.as_ptr(), blocks.len())
    }
}

impl<'ir> Function<'ir> {
    /// Sets the property `name` of the loop with this header, if there is one.
    pub fn mark_loop(&self, header: BasicBlock<'ir>, name: &str, number: u32) {
        // SAFETY: the function and the block are alive.
        unsafe { LoryMarkLoop(self.raw(), header.as_mut_ptr(), name.into(), number) }
    }

    /// Turns those allocas into SSA values that are only loaded and stored.
    pub fn promote_slots(&self, slots: Vec<PointerValue<'ir>>) {
        assert!(slots.iter().all(|slot| value_of(*slot).is(InstructionOpcode::Alloca)));
        let slots: Vec<_> = slots.iter().map(AsValueRef::as_value_ref).collect();
        self.invalidate_analyses();
        // SAFETY: all are allocas.
        unsafe { LoryPromoteSlots(self.raw(), slots.as_ptr(), slots.len()) }
        self.invalidate_analyses();
    }
}

/// Emits a copy of an instruction on other operands, without the flags and metadata that held
/// only for the original's.
pub fn build_copy<'ir>(
    builder: &Builder<'ir>,
    original: InstructionValue<'ir>,
    operands: &[BasicValueEnum<'ir>],
) -> Value<'ir> {
    assert!(operands.len() == original.get_num_operands() as usize);
    // SAFETY: the copy has as many operands as the original.
    unsafe {
        let copy = LoryCloneWithoutPoisonFlags(original.as_value_ref());
        for (operand, position) in operands.iter().zip(0..) {
            LLVMSetOperand(copy, position, operand.as_value_ref());
        }
        LLVMInsertIntoBuilder(builder.as_mut_ptr(), copy);
        let location = LLVMInstructionGetDebugLoc(original.as_value_ref());
        if !location.is_null() {
            LLVMInstructionSetDebugLoc(copy, location);
        }
        Value::new(copy)
    }
}

/// Emits `pointer + bytes`, without `inbounds`.
pub fn build_offset<'ir>(
    builder: &Builder<'ir>,
    pointer: PointerValue<'ir>,
    bytes: IntValue<'ir>,
) -> Result<PointerValue<'ir>, BuilderError> {
    let byte = pointer.get_type().get_context().i8_type();
    // SAFETY: any single index suits the type `i8`.
    unsafe { builder.build_gep(byte, pointer, &[bytes], "") }
}

/// Emits a `freeze`, so that a value that may be poison can be branched on.
pub fn build_freeze<'ir, V: BasicValue<'ir> + TryFrom<BasicValueEnum<'ir>>>(
    builder: &Builder<'ir>,
    value: V,
) -> V {
    // SAFETY: the builder has a position, and the result has the operand's type.
    let frozen = unsafe {
        let build = inkwell::llvm_sys::core::LLVMBuildFreeze;
        BasicValueEnum::new(build(builder.as_mut_ptr(), value.as_value_ref(), c"".as_ptr()))
    };
    frozen.try_into().unwrap_or(value)
}
