//! Inlining, and a backup of a function's body that undoes it.

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use inkwell::values::{AsValueRef, FunctionValue, InstructionOpcode};

use super::ffi::RawFunction;
use super::{Function, Transaction, Value};

unsafe extern "C" {
    fn LoryGetInlinableCallee(call: LLVMValueRef) -> LLVMValueRef;
    fn LoryCopyFunction(function: RawFunction) -> LLVMValueRef;
    fn LoryEraseFunction(function: RawFunction);
    fn LoryInlineCall(call: LLVMValueRef, copy: LLVMValueRef) -> bool;
    fn LorySaveBody(function: RawFunction) -> LLVMValueRef;
    fn LoryRestoreBody(function: RawFunction, backup: LLVMValueRef);
    fn LoryHasBlockAddress(function: RawFunction) -> bool;
    fn LoryGetConstantTripCount(function: RawFunction, header: LLVMBasicBlockRef) -> u32;
    fn LoryForbidContraction(operation: LLVMValueRef);
}

/// A function that nothing calls, and that is erased when dropped.
struct TemporaryFunction<'ir>(Function<'ir>);

impl Drop for TemporaryFunction<'_> {
    fn drop(&mut self) {
        // SAFETY: the function is alive, and has no use.
        unsafe { LoryEraseFunction(self.0.raw()) }
    }
}

/// The original body of a function, while the function holds a copy. Dropping it restores the
/// original and erases what the module has gained, so no handle into the copy may outlive it.
pub struct BodyBackup<'ir> {
    function: Function<'ir>,
    backup: TemporaryFunction<'ir>,
    /// `None` once the copy is to be kept.
    transaction: Option<Transaction<'ir>>,
}

impl<'ir> BodyBackup<'ir> {
    /// `None` if the address of a block is taken, since it would still refer to the original.
    pub fn save(function: &Function<'ir>) -> Option<Self> {
        // SAFETY: the function is alive.
        if unsafe { LoryHasBlockAddress(function.raw()) } {
            return None;
        }
        let transaction = Some(Transaction::begin(function));
        // SAFETY: the function is alive, and the shim returns a new function.
        let backup = function.sibling(unsafe { FunctionValue::new(LorySaveBody(function.raw())) }?);
        Some(Self { function: function.clone(), backup: TemporaryFunction(backup), transaction })
    }

    /// Keeps the function's current body, and erases the original.
    pub fn discard(mut self) {
        self.transaction.take().into_iter().for_each(Transaction::keep);
    }
}

impl Drop for BodyBackup<'_> {
    fn drop(&mut self) {
        if self.transaction.is_some() {
            // SAFETY: both functions are alive, and have one type.
            unsafe { LoryRestoreBody(self.function.raw(), self.backup.0.value().as_value_ref()) }
        }
    }
}

impl<'ir> Function<'ir> {
    /// The size of `variable`, if it is an `alloca` of constant size.
    pub fn get_allocated_bytes(&self, variable: Value<'ir>) -> Option<usize> {
        let element = variable.instruction()?.get_allocated_type().ok()?.const_zero();
        let count = usize::try_from(variable.operand(0).integer()?).ok()?;
        Some(count * self.size_of(super::value_of(element)).unwrap_or(0) as usize)
    }

    /// The trip count of the loop at `header`, by its first exit that has a constant one.
    pub fn get_constant_trip_count(&self, header: BasicBlock<'ir>) -> Option<usize> {
        // SAFETY: the function and the block are alive.
        let count = unsafe { LoryGetConstantTripCount(self.raw(), header.as_mut_ptr()) };
        (count > 0).then_some(count as usize)
    }

    /// The definition that `call` is certain to reach, if LLVM can inline it there.
    pub fn find_inlinable_callee(&self, call: Value<'ir>) -> Option<Self> {
        // SAFETY: the value is alive, and the shim returns null or a function.
        let callee = unsafe { LoryGetInlinableCallee(call.raw()).as_mut() }?;
        // SAFETY: as above.
        Some(self.sibling(unsafe { FunctionValue::new(callee) }?))
    }

    /// Replaces `call` with a copy of its callee that `prepare` has rewritten. The copy's
    /// parameters are not `noalias`. Returns `None`, and keeps the call, if either step fails.
    pub fn inline_call(
        &self,
        call: Value<'ir>,
        prepare: impl FnOnce(&Self) -> Option<()>,
    ) -> Option<()> {
        let callee = self.find_inlinable_callee(call)?;
        // SAFETY: the callee is alive, and the shim returns a new function.
        let copy = unsafe { FunctionValue::new(LoryCopyFunction(callee.raw())) }?;
        let temporary = TemporaryFunction(self.sibling(copy));
        prepare(&temporary.0)?;
        // SAFETY: `call` is a call, and `copy` has its callee's type.
        let is_inlined = unsafe { LoryInlineCall(call.raw(), copy.as_value_ref()) };
        self.invalidate_analyses();
        is_inlined.then_some(())
    }
}

/// Clears the `contract` flag of an `fadd` or an `fsub`.
pub fn forbid_contraction(addition: Value) {
    assert!(addition.is(InstructionOpcode::FAdd) || addition.is(InstructionOpcode::FSub));
    // SAFETY: the instruction has fast-math flags.
    unsafe { LoryForbidContraction(addition.raw()) }
}
