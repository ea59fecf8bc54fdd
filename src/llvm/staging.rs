//! Building code outside the function that will run it, then verifying and moving or deleting it.

use std::ffi::c_void;
use std::ptr::{from_mut, null_mut};

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use inkwell::module::Linkage;
use inkwell::values::FunctionValue;

use super::ffi::{RawFunction, Text};
use super::{Function, Value};

#[repr(C)]
struct RawCheckpoint {
    last_function: LLVMValueRef,
    last_variable: LLVMValueRef,
}

type Report<T> = unsafe extern "C" fn(*mut c_void, T);

unsafe extern "C" {
    fn LoryCreateCheckpoint(function: RawFunction, checkpoint: &mut RawCheckpoint);
    fn LoryRollBack(function: RawFunction, checkpoint: &RawCheckpoint);
    fn LoryVerifyAddedFunctions(
        function: RawFunction,
        checkpoint: &RawCheckpoint,
        result: *mut c_void,
        report: unsafe extern "C" fn(*mut c_void, Text),
    );
    fn LoryCaptureInputs(
        function: RawFunction,
        result: *mut c_void,
        report: Report<LLVMValueRef>,
    ) -> LLVMValueRef;
    fn LorySpliceFunction(
        function: RawFunction,
        arguments: *const LLVMValueRef,
        position: LLVMBasicBlockRef,
    );
    fn LoryExtractBlocks(
        function: RawFunction,
        blocks: *const LLVMBasicBlockRef,
        count: usize,
        name: Text,
    ) -> LLVMValueRef;
    fn LoryCopyPlacement(from: RawFunction, to: RawFunction);
    fn LoryGetProfileCount(
        function: RawFunction,
        block: LLVMBasicBlockRef,
        count: &mut u64,
    ) -> bool;
    fn LoryGetRelativeFrequency(function: RawFunction, block: LLVMBasicBlockRef) -> f64;
    fn LorySetEntryCount(function: RawFunction, count: u64);
}

/// Dropping it erases every function and variable that the module has gained since its creation.
/// While it exists, older functions and variables must not be erased or refer to newer ones.
pub struct Transaction<'ir> {
    function: Function<'ir>,
    checkpoint: RawCheckpoint,
}

impl<'ir> Transaction<'ir> {
    pub fn begin(function: &Function<'ir>) -> Self {
        let mut checkpoint = RawCheckpoint { last_function: null_mut(), last_variable: null_mut() };
        // SAFETY: the function is alive.
        unsafe { LoryCreateCheckpoint(function.raw(), &mut checkpoint) };
        Self { function: function.clone(), checkpoint }
    }

    /// Runs LLVM's verifier on the new functions. The error is the first line of its message.
    pub fn verify(&self) -> Result<(), String> {
        unsafe extern "C" fn report(result: *mut c_void, message: Text) {
            let line = message.read().lines().next().unwrap_or_default().to_owned();
            // SAFETY: `result` is the variable below.
            unsafe { *result.cast::<Result<(), String>>() = Err(line) }
        }
        let mut result = Ok(());
        let address = from_mut(&mut result).cast();
        // SAFETY: the checkpoint's function and variable are alive.
        unsafe { LoryVerifyAddedFunctions(self.function.raw(), &self.checkpoint, address, report) };
        result
    }

    /// Keeps the new functions and variables.
    pub fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // SAFETY: the checkpoint's function and variable are alive.
        unsafe { LoryRollBack(self.function.raw(), &self.checkpoint) }
    }
}

impl<'ir> Function<'ir> {
    /// An empty `void()` function for code that will be spliced into this one. Its instructions
    /// take this function's debug locations, and may use its values until
    /// [`Self::capture_inputs`].
    pub fn create_staging_function(&self) -> Self {
        let ty = self.context().void_type().fn_type(&[], false);
        let staging = self.module().add_function("lory.staging", ty, Some(Linkage::Internal));
        self.value().get_subprogram().inspect(|subprogram| staging.set_subprogram(*subprogram));
        self.sibling(staging)
    }

    /// Replaces a staging function with one that has a parameter for each value of another function
    /// that it uses, and returns those values too. Blocks and instructions keep their handles.
    pub fn capture_inputs(self) -> (Self, Vec<Value<'ir>>) {
        unsafe extern "C" fn report(inputs: *mut c_void, input: LLVMValueRef) {
            // SAFETY: `inputs` is the variable below.
            unsafe { (*inputs.cast::<Vec<Value>>()).push(Value::new(input)) }
        }
        assert!(self.value().count_params() == 0, "the inputs are captured once");
        let mut inputs: Vec<Value<'ir>> = Vec::new();
        // SAFETY: the handle of the erased function is consumed.
        let closed = unsafe {
            FunctionValue::new(LoryCaptureInputs(self.raw(), from_mut(&mut inputs).cast(), report))
        };
        (self.sibling(closed.expect("the shim returns a function")), inputs)
    }

    /// Moves the blocks before `position`, substitutes `arguments` for the parameters, and erases
    /// the function.
    pub fn splice_before(self, position: BasicBlock<'ir>, arguments: &[Value<'ir>]) {
        assert!(arguments.len() == self.value().count_params() as usize);
        // SAFETY: `Value` is a transparent handle, and there is one for each parameter.
        unsafe { LorySpliceFunction(self.raw(), arguments.as_ptr().cast(), position.as_mut_ptr()) }
    }

    /// Replaces `blocks` with a call to a new function. Returns `None`, and changes nothing, unless
    /// the first block is their only entry.
    pub fn extract_blocks(&self, blocks: &[BasicBlock<'ir>], name: &str) -> Option<Self> {
        let blocks: Vec<_> = blocks.iter().map(BasicBlock::as_mut_ptr).collect();
        self.invalidate_analyses();
        // SAFETY: the blocks are alive, and the result is null or a function.
        let extracted = unsafe {
            let raw = LoryExtractBlocks(self.raw(), blocks.as_ptr(), blocks.len(), name.into());
            FunctionValue::new(raw)
        };
        self.invalidate_analyses();
        extracted.map(|value| self.sibling(value))
    }

    /// Takes the section and the partition of `source`.
    pub fn copy_placement_from(&self, source: &Self) {
        // SAFETY: both functions are alive.
        unsafe { LoryCopyPlacement(source.raw(), self.raw()) }
    }

    /// How often `block` ran, if the function has a profile.
    pub fn profile_count(&self, block: BasicBlock<'ir>) -> Option<u64> {
        let mut count = 0;
        // SAFETY: the function and the block are alive.
        unsafe { LoryGetProfileCount(self.raw(), block.as_mut_ptr(), &mut count) }.then_some(count)
    }

    /// LLVM's estimate of how often `block` runs in one call.
    pub fn relative_frequency(&self, block: BasicBlock<'ir>) -> f64 {
        // SAFETY: the function and the block are alive.
        unsafe { LoryGetRelativeFrequency(self.raw(), block.as_mut_ptr()) }
    }

    pub fn set_entry_count(&self, count: u64) {
        // SAFETY: the function is alive.
        unsafe { LorySetEntryCount(self.raw(), count) }
    }
}
