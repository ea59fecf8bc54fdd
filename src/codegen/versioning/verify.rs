//! `-lory-verify`: the program runs both versions and stops at the first difference.
//!
//! ```text
//! checks -> save written ranges -> fast version -> keep results, undo -> original nest -> compare
//! ```

use inkwell::AddressSpace;
use inkwell::builder::Builder;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, InstructionValue, PointerValue};

use super::lifetimes::{Lifetime, find_markers, find_reachable};
use super::staging::VersionCode;
use super::{FastPath, Result};
use crate::diagnostics::RejectReason;
use crate::ir::Type;
use crate::llvm;
use crate::llvm::{Function, Value};

const POSITIONED: &str = "the builder has a position";

/// Calls a function of `verify.ll`.
fn emit_call<'ir>(
    function: &Function<'ir>,
    builder: &Builder<'ir>,
    name: &str,
    arguments: &[BasicValueEnum<'ir>],
) -> Result<()> {
    let callee = function.module().get_function(name).expect("verify.ll is linked in");
    let arguments: Vec<BasicMetadataValueEnum> =
        arguments.iter().map(|&argument| argument.into()).collect();
    builder.build_call(callee, &arguments, "")?;
    Ok(())
}

impl<'ir> FastPath<'_, 'ir> {
    /// Saves what the nest may write, and returns the slot that holds the list of copies.
    pub(super) fn save_written(&mut self) -> Result<PointerValue<'ir>> {
        let function = &self.function.clone();
        if function.index_bits() != 64 {
            return Err(RejectReason::Unsupported);
        }
        function.link_ir(include_str!("verify.ll"));
        let pointer = function.context().ptr_type(AddressSpace::default());
        let list = function.entry_builder().build_alloca(pointer, "lory.saved")?;
        self.each_written_range(|this, start, count, element| {
            let float_bytes =
                if matches!(element, Type::F32 | Type::F64) { element.bytes() } else { 0 };
            let float_bytes = function.context().i64_type().const_int(float_bytes.into(), false);
            let arguments = [list.into(), start.into(), count.into(), float_bytes.into()];
            emit_call(function, &this.builder, "lory.save", &arguments)
        })?;
        Ok(list)
    }

    /// Keeps a copy of the version's results, and restores the memory that it started with.
    pub(super) fn undo_writes(&self, list: PointerValue<'ir>) -> Result<()> {
        for undo in [0, 1] {
            let undo = self.function.context().bool_type().const_int(undo, false);
            emit_call(&self.function, &self.builder, "lory.copy", &[list.into(), undo.into()])?;
        }
        Ok(())
    }
}

/// Runs the original code after the version, and then compares their results.
pub fn compare_after_original<'ir>(code: &VersionCode<'ir>, list: PointerValue<'ir>) {
    let region = &code.region;
    llvm::set_successor(code.done, code.fallback);
    let mut reached = find_reachable(vec![region.entry], |block| {
        llvm::successors(block).into_iter().filter(|next| *next != region.exit).collect()
    });
    let mut exiting = llvm::predecessors(region.exit);
    exiting.retain(|block| reached.remove(block));
    let after = llvm::split_predecessors(region.exit, &exiting);
    let builder = region.caller.context().create_builder();
    builder.position_before(&after.get_terminator().expect("a new block ends in a branch"));
    let label = builder.build_global_string_ptr(&region.label, "lory.text").expect(POSITIONED);
    let arguments = [list.into(), label.as_pointer_value().into()];
    emit_call(&region.caller, &builder, "lory.compare", &arguments).expect(POSITIONED);
}

/// Empties `list` on entry to its function. The comparison reads the region's local variables, so
/// they lose their lifetime markers.
pub fn keep_variables_alive(list: PointerValue, lifetimes: &[Lifetime]) {
    let builder = list.get_type().get_context().create_builder();
    let next = list.as_instruction().and_then(InstructionValue::get_next_instruction);
    builder.position_before(&next.expect("a slot is no terminator"));
    builder.build_store(list, list.get_type().const_null()).expect(POSITIONED);
    let markers = lifetimes.iter().flat_map(|lifetime| find_markers(lifetime.variable));
    markers.filter_map(Value::instruction).for_each(InstructionValue::erase_from_basic_block);
}
