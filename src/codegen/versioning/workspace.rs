//! Memory for a plan's buffers, and for the scratch arrays that the original loops allocate.

use inkwell::AddressSpace;
use inkwell::values::{IntValue, PointerValue};

use super::overlap::AddressRange;
use super::{FastPath, Result};
use crate::codegen::runtime;
use crate::ir::{Expr, ExprOp, Storage, Type, ValueId};
use crate::llvm::build_offset;

/// The alignment of each buffer and each scratch array: a cache line.
pub const ALIGNMENT: i64 = 64;

/// The limit on all buffers and, separately, on all scratch arrays. No size overflows 32 bits.
pub const MAX_BYTES: i64 = (1 << 31) - (1 << 17);

pub fn align_size(bytes: Expr) -> Expr {
    let lines = bytes.apply(ExprOp::Add, ALIGNMENT - 1).apply(ExprOp::FloorDiv, ALIGNMENT);
    lines.apply(ExprOp::Mul, ALIGNMENT)
}

impl<'ir> FastPath<'_, 'ir> {
    /// Acquires one block, with `buffer_bytes` for the caller followed by the scratch arrays, or
    /// falls back to the original code. No check may follow. Returns `None` if nothing is needed.
    pub fn acquire_workspace(
        &mut self,
        buffer_bytes: Option<IntValue<'ir>>,
    ) -> Result<Option<PointerValue<'ir>>> {
        self.begin_checks("memory for its buffers")?;
        let (scratch_offsets, scratch_bytes) = self.lay_out_scratch_arrays()?;
        if buffer_bytes.is_none() && scratch_offsets.is_empty() {
            return Ok(None);
        }
        let buffer_bytes = buffer_bytes.unwrap_or(scratch_bytes.get_type().const_zero());
        let bytes = self.builder.build_int_add(buffer_bytes, scratch_bytes, "")?;
        let size_type = self.llvm_type(Type::Int { bits: self.function.index_bits() });
        let bytes = self.builder.build_int_cast(bytes, size_type.into_int_type(), "")?;
        let pointer = self.function.context().ptr_type(AddressSpace::default());
        let ty = pointer.fn_type(&[size_type.into()], false);
        let workspace = self.call_runtime(runtime::ACQUIRE_WORKSPACE, ty, &[bytes.into()])?;
        let workspace = workspace.expect("the function returns a pointer").into_pointer_value();
        self.emit_check_branch(self.builder.build_is_not_null(workspace, "")?)?;
        for (base, offset) in scratch_offsets {
            let offset = self.builder.build_int_add(buffer_bytes, offset, "")?;
            self.values.insert(base, build_offset(&self.builder, workspace, offset)?.into());
        }
        Ok(Some(workspace))
    }

    pub fn release_workspace(&self, workspace: PointerValue<'ir>) -> Result<()> {
        let ty = self.function.context().void_type().fn_type(&[workspace.get_type().into()], false);
        self.call_runtime(runtime::RELEASE_WORKSPACE, ty, &[workspace.into()]).map(drop)
    }

    /// Returns the base and the offset of each scratch array, and their total size.
    fn lay_out_scratch_arrays(&mut self) -> Result<(Vec<(ValueId, IntValue<'ir>)>, IntValue<'ir>)> {
        let (mapping, mut offsets, mut end) = (self.mapping, Vec::new(), Expr::from(0));
        for (id, footprint) in &mapping.footprints {
            let array = &self.scop.arrays[*id];
            let Storage::Strided { base } = array.storage else { continue };
            if !mapping.values.is_scratch(base) {
                continue;
            }
            let range = AddressRange::of_cells(
                array.element.bytes(),
                &array.dimensions,
                &footprint.extents,
            );
            // Elements keep their offsets from the base, and so their alignment.
            self.add_condition(&Expr::from(0).apply(ExprOp::Le, range.start))?;
            offsets.push((base, self.checked_integer(&end)?));
            end = end.apply(ExprOp::Add, align_size(range.end.apply(ExprOp::Max, 1)));
        }
        self.add_condition(&end.clone().apply(ExprOp::Le, MAX_BYTES))?;
        let total = self.checked_integer(&end)?;
        self.flush_checks()?;
        Ok((offsets, total))
    }
}
