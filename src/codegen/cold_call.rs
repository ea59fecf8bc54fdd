//! Calls that few lanes need, on a cold path.

use inkwell::IntPredicate::NE;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::{BasicValueEnum, CallSiteValue};

use super::{Emitter, Result};
use crate::ir::{Type, ValueId};
use crate::llvm::build_copy;

impl<'ir> Emitter<'_, '_, 'ir> {
    /// See [`crate::ir::Operation::RareCall`].
    pub(super) fn emit_cold_path_call(
        &mut self,
        call: ValueId,
        part: u32,
        width: u32,
        operands: &[BasicValueEnum<'ir>],
    ) -> Result<BasicValueEnum<'ir>> {
        let (is_needed, default, arguments) = (operands[0], operands[1], &operands[2..]);
        let mask = self.llvm_type(Type::Int { bits: width }, 1).into_int_type();
        let lanes = self.builder().build_bit_cast(is_needed, mask, "")?.into_int_value();
        let is_any_needed = self.builder().build_int_compare(NE, lanes, mask.const_zero(), "")?;
        let emit_lane_calls = |this: &mut Self| {
            let BasicValueEnum::VectorValue(mut results) = default else {
                return this.emit_call_part(call, part, arguments.to_vec());
            };
            for lane in (0..width).map(|lane| this.lane(lane)) {
                let extract_lane = |vector: &BasicValueEnum<'ir>| {
                    Ok(this.builder().build_extract_element(
                        vector.into_vector_value(),
                        lane,
                        "",
                    )?)
                };
                let arguments = arguments.iter().map(extract_lane).collect::<Result<_>>()?;
                let result = this.emit_call_part(call, part, arguments)?;
                results = this.builder().build_insert_element(results, result, lane, "")?;
            }
            Ok(this.builder().build_select(
                is_needed.into_vector_value(),
                results.into(),
                default,
                "",
            )?)
        };
        let [(result, from), (default, other)] =
            self.emit_if(is_any_needed, emit_lane_calls, |_| Ok(default))?;
        let phi = self.builder().build_phi(default.get_type(), "")?;
        phi.add_incoming(&[(&result, from), (&default, other)]);
        Ok(phi.as_basic_value())
    }

    fn emit_call_part(
        &self,
        call: ValueId,
        part: u32,
        mut operands: Vec<BasicValueEnum<'ir>>,
    ) -> Result<BasicValueEnum<'ir>> {
        let original = self.fast.instruction(call).expect("a call is an instruction");
        operands.extend(original.get_operands().flatten().last().and_then(|callee| callee.value()));
        let copy = build_copy(self.builder(), original, &operands);
        let cold = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id("cold"), 0);
        let site = copy.instruction().and_then(|copy| CallSiteValue::try_from(copy).ok());
        site.expect("a call").add_attribute(AttributeLoc::Function, cold);
        Ok(match copy.basic() {
            BasicValueEnum::VectorValue(pair) => {
                self.builder().build_extract_element(pair, self.lane(part), "")?
            }
            pair => self.builder().build_extract_value(pair.into_struct_value(), part, "")?,
        })
    }
}
