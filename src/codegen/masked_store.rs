//! Stores of the active lanes of a vector.

use inkwell::IntPredicate;
use inkwell::values::{BasicValueEnum, PointerValue};

use super::{Emitter, Result, Slot};
use crate::ir::Instruction;
use crate::llvm::build_offset;
use crate::loop_ast::LoopHint;

impl<'ir> Emitter<'_, '_, 'ir> {
    /// Where masked stores are slow or absent, masks with no lane or every lane set avoid them.
    pub(super) fn emit_masked_store(
        &mut self,
        store: &Instruction,
        address: PointerValue<'ir>,
        stored: BasicValueEnum<'ir>,
        mask: BasicValueEnum<'ir>,
    ) -> Result<()> {
        let has_instruction = self.target.has_masked_stores(store.ty);
        let store_masked =
            |this: &mut Self| this.emit_masked_access(store, address, Some(stored), mask).map(drop);
        if has_instruction && self.target.has_fast_masked_stores {
            return store_masked(self);
        }
        let store_active = |this: &mut Self| {
            let bits = this.emit_lane_bits(mask)?;
            let all_ones = bits.get_type().const_all_ones();
            let is_full = this.builder().build_int_compare(IntPredicate::EQ, bits, all_ones, "")?;
            this.emit_if(
                is_full,
                |this| this.emit_access(store, address, Some(stored), None).map(drop),
                // On a big-endian target, lane 0 is the highest bit of a mask.
                |this| match has_instruction || this.function.is_big_endian() {
                    true => store_masked(this),
                    false => this.emit_lane_stores(store, address, stored, mask),
                },
            )
            .map(drop)
        };
        self.emit_if(self.emit_any_lane(mask)?, store_active, |_| Ok(())).map(drop)
    }

    /// `address` where the scalar `predicate` holds, and else that of a stack slot, so that the
    /// access of one lane needs no branch.
    pub(super) fn redirect_inactive_access(
        &mut self,
        access: &Instruction,
        address: PointerValue<'ir>,
        predicate: BasicValueEnum<'ir>,
    ) -> Result<PointerValue<'ir>> {
        let bytes = access.ty.bytes() * access.width;
        // Loads and stores have separate slots, so that a load waits for no store.
        let slot = Slot::Unused { bytes, is_stored: access.is_store() };
        let unused = self.slot(slot, self.llvm_type(crate::ir::Type::Int { bits: 8 }, bytes))?;
        let selected =
            self.builder().build_select(predicate.into_int_value(), address, unused, "")?;
        Ok(selected.into_pointer_value())
    }

    /// A loop over the set bits of `mask`, which has at least one. LLVM's own expansion has an
    /// unpredictable branch for each lane.
    fn emit_lane_stores(
        &mut self,
        store: &Instruction,
        address: PointerValue<'ir>,
        stored: BasicValueEnum<'ir>,
        mask: BasicValueEnum<'ir>,
    ) -> Result<()> {
        let (bits, index_type) = (self.emit_lane_bits(mask)?, self.context.i64_type());
        let lanes = Slot::Lanes { element_bits: store.ty.bits(), width: store.width };
        let integer = store.ty.as_integer();
        let spilled = self.slot(lanes, self.llvm_type(integer, store.width))?;
        self.builder().build_store(spilled, stored)?;

        let (before, exit, header) =
            (self.current_block(), self.new_block("lory.exit"), self.new_block("lory.lane"));
        self.builder().build_unconditional_branch(header)?;
        self.builder().position_at_end(header);
        let phi = self.builder().build_phi(bits.get_type(), "")?;
        let remaining = phi.as_basic_value().into_int_value();
        let operands = [remaining.into(), self.context.bool_type().const_all_ones().into()];
        let lane = self.call_intrinsic("llvm.cttz", &[bits.get_type().into()], &operands)?;
        let lane = lane.try_as_basic_value().unwrap_basic().into_int_value();
        let builder = self.builder();
        let lane = builder.build_int_cast_sign_flag(lane, index_type, false, "")?;
        let element_bytes = index_type.const_int(store.ty.bytes().into(), false);
        let offset = builder.build_int_mul(lane, element_bytes, "")?;
        let from = build_offset(builder, spilled, offset)?;
        let element = builder.build_load(self.llvm_type(store.ty, 1), from, "")?;
        let to = build_offset(builder, address, offset)?;
        self.emit_access(&store.clone().with_width(1), to, Some(element), None)?;

        let builder = self.builder();
        let one = bits.get_type().const_int(1, false);
        let next = builder.build_and(remaining, builder.build_int_sub(remaining, one, "")?, "")?;
        phi.add_incoming(&[(&bits, before), (&next, header)]);
        let latch =
            builder.build_conditional_branch(self.emit_any_lane(next.into())?, header, exit)?;
        self.attach(latch, "llvm.loop", self.build_loop_hints(LoopHint::DisableVectorization, 1));
        self.builder().position_at_end(exit);
        Ok(())
    }
}
