//! What `__attribute__((annotate("...")))` and loop pragmas leave in the IR.

use std::ffi::CStr;

use inkwell::llvm_sys::core::{
    LLVMGetAsString, LLVMGetInitializer, LLVMGetNumOperands, LLVMGetOperand, LLVMGetSection,
    LLVMIsAConstantDataArray, LLVMIsAConstantStruct, LLVMIsAGlobalVariable,
};
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::values::{AsValueRef, InstructionValue};

use super::Function;
use super::ffi::Text;
use super::uses::users;

unsafe extern "C" {
    fn LoryGetLoopProperty(
        latch: LLVMValueRef,
        index: usize,
        name: &mut Text,
        argument: &mut u64,
    ) -> bool;
}

/// The name and the integer argument of each property of the loop whose latch is `terminator`. A
/// missing name is empty, and a missing argument is 0.
pub fn loop_properties(terminator: InstructionValue) -> Vec<(String, u64)> {
    let property = |index| {
        let (mut name, mut argument) = (Text::from(""), 0);
        // SAFETY: the instruction is alive, and its context owns the name.
        let exists = unsafe {
            LoryGetLoopProperty(terminator.as_value_ref(), index, &mut name, &mut argument)
        };
        exists.then(|| (name.read().into_owned(), argument))
    };
    (0..).map_while(property).collect()
}

/// The text of a string that only the compiler sees.
///
/// # Safety
/// `value` must be a live value.
unsafe fn string(value: LLVMValueRef) -> Option<String> {
    // SAFETY: each `LLVMIsA` maps null and other kinds of value to null.
    unsafe {
        let global = LLVMIsAGlobalVariable(value).as_mut()?;
        let section = LLVMGetSection(global).as_ref()?;
        (CStr::from_ptr(section) == c"llvm.metadata").then_some(())?;
        let data = LLVMIsAConstantDataArray(LLVMGetInitializer(global)).as_mut()?;
        let mut length = 0;
        let bytes = std::slice::from_raw_parts(LLVMGetAsString(data, &mut length).cast(), length);
        Some(String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned())
    }
}

impl Function<'_> {
    pub fn annotations(&self) -> Vec<String> {
        // SAFETY: a row of `llvm.global.annotations` has the function, the text and three more.
        unsafe {
            (users(self.value().as_value_ref()).into_iter())
                .filter(|&row| {
                    !LLVMIsAConstantStruct(row).is_null() && LLVMGetNumOperands(row) == 5
                })
                .filter_map(|row| string(LLVMGetOperand(row, 1)))
                .collect()
        }
    }
}
