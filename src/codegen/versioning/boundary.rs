//! Carries scalars into and out of a version.

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, InstructionValue, PhiValue};

use super::{FastPath, Result};
use crate::frontend::ExitValue;
use crate::ir::{MemoryKind, Storage};
use crate::llvm::Value;

/// The values that a version leaves for the code after its region.
pub struct LiveOuts<'ir> {
    /// Each PHI of the region's exit, with the version's incoming value.
    pub exit_phis: Vec<(PhiValue<'ir>, BasicValueEnum<'ir>)>,
    /// Each instruction of the region that is used outside it, with the version's replacement.
    pub escaping: Vec<(InstructionValue<'ir>, BasicValueEnum<'ir>)>,
}

impl<'ir> FastPath<'_, 'ir> {
    pub(super) fn create_scalar_slots(&mut self) -> Result<()> {
        let entry_builder = self.function.entry_builder();
        for (id, array) in self.scop.arrays.iter_enumerated() {
            if let Storage::Scalar { value } = array.storage {
                let name = self.mapping.values.representative(value).map(Value::name);
                let suffix = if array.kind == MemoryKind::Phi { "phiops" } else { "s2a" };
                let name = format!("{}.{suffix}", name.unwrap_or_default());
                self.slots
                    .insert(id, entry_builder.build_alloca(self.llvm_type(array.element), &name)?);
            }
        }
        for (array, value) in &self.mapping.initial {
            if let Some(slot) = self.slots.get(array) {
                self.builder.build_store(*slot, self.value(*value))?;
            }
        }
        Ok(())
    }

    /// Branches to the empty block `done`, and leaves the builder there. Each result is a PHI of
    /// `done`, whose handle stays valid when slots are promoted and the version is outlined.
    pub(super) fn emit_live_outs(&self, done: BasicBlock<'ir>) -> Result<LiveOuts<'ir>> {
        let last = self.block();
        let emit_result = |value| -> Result<_> {
            self.builder.position_at_end(last);
            let value = match value {
                ExitValue::Invariant(id) => self.value(id),
                ExitValue::Scalar(array) => {
                    let ty = self.llvm_type(self.scop.arrays[array].element);
                    self.builder.build_load(ty, self.scalar_slot(array), "")?
                }
            };
            self.builder.position_at_end(done);
            let phi = self.builder.build_phi(value.get_type(), "")?;
            phi.add_incoming(&[(&value, last)]);
            Ok(phi.as_basic_value())
        };
        let mut live_outs = LiveOuts { exit_phis: Vec::new(), escaping: Vec::new() };
        for (phi, value) in &self.mapping.exit_phis {
            let phi =
                phi.instruction().and_then(|phi| PhiValue::try_from(phi).ok()).expect("a PHI");
            let result = emit_result(*value)?;
            assert_eq!(phi.as_basic_value().get_type(), result.get_type());
            live_outs.exit_phis.push((phi, result));
        }
        for (array, original) in &self.mapping.escaping {
            let result = emit_result(ExitValue::Scalar(*array))?;
            assert_eq!(original.ty(), result.get_type());
            live_outs.escaping.push((original.instruction().expect("an instruction"), result));
        }
        self.builder.position_at_end(last);
        self.builder.build_unconditional_branch(done)?;
        self.builder.position_at_end(done);
        Ok(live_outs)
    }
}
