//! Computes parameters and base pointers before the region, without any load or division that could
//! trap where the program would not.

use inkwell::IntPredicate::{EQ, SGT, ULT};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{
    BasicValue, BasicValueEnum, InstructionOpcode as LlvmOpcode, IntValue, PointerValue,
};

use super::integer::Integer;
use super::{FastPath, Result};
use crate::diagnostics::RejectReason;
use crate::frontend::Origin;
use crate::ir::{MAGNITUDE_BITS, Opcode, ValueId};
use crate::llvm::{Value, build_copy, build_freeze, build_offset};

impl<'ir> FastPath<'_, 'ir> {
    /// Computes and validates every invariant that the model uses.
    pub(super) fn define_invariants(&mut self) -> Result<()> {
        let (source, scop) = (self.mapping, self.scop);
        source.hoisted.iter().try_for_each(|load| self.validate(load.value))?;
        let instructions = scop.instructions();
        let operands = instructions.filter_map(|instruction| {
            if let Opcode::Invariant(id) = instruction.opcode { Some(id) } else { None }
        });
        let initial = source.initial.iter().map(|(_, value)| *value);
        for id in source
            .values
            .transitive_inputs(source.relied_on.iter().copied().chain(operands).chain(initial))
        {
            if !source.values.is_scratch(id) {
                self.validate(id)?;
            }
        }
        self.flush_checks()?;
        for param in &scop.params {
            self.define_param(source.values.params[&param.name])?;
            let symbol = self.symbols.entry(param.name);
            symbol.and_modify(|symbol| symbol.bits = symbol.bits.min(MAGNITUDE_BITS + 1));
        }
        Ok(())
    }

    /// Defines `id` and its inputs, and adds the checks for what the model assumes about each.
    pub(super) fn validate(&mut self, id: ValueId) -> Result<()> {
        if !self.validated.insert(id) {
            return Ok(());
        }
        let source = self.mapping;
        source.values.inputs(id).into_iter().try_for_each(|input| self.validate(input))?;
        let value = self.define(id)?;
        if let Some(load) =
            source.values.invariant_loads.get(&id).filter(|load| !load.earlier.is_empty())
        {
            if load.inside.is_some() {
                let current = self.emit_hoisted_load(id)?;
                self.check_equal(value, current)?;
            }
            load.earlier[1..]
                .iter()
                .try_for_each(|other| self.check_equal(value, other.basic()))?;
        }
        let BasicValueEnum::IntValue(number) = value else { return Ok(()) };
        let ty = number.get_type();
        for (_, constant) in source.fixed.iter().filter(|(fixed, _)| *fixed == id) {
            self.check_equal(value, ty.const_int(constant.cast_unsigned(), true).into())?;
        }
        let is_param = source
            .values
            .param_names
            .get(&id)
            .is_some_and(|name| self.scop.params.iter().any(|param| param.name == *name));
        if is_param && ty.get_bit_width() > MAGNITUDE_BITS + 1 {
            let max = (1 << MAGNITUDE_BITS) - 1;
            let shifted = self.builder.build_int_add(number, ty.const_int(max, false), "")?;
            self.pending.push(self.builder.build_int_compare(
                ULT,
                shifted,
                ty.const_int(2 * max + 1, false),
                "",
            )?);
        }
        Ok(())
    }

    pub(super) fn define_param(&mut self, id: ValueId) -> Result<()> {
        let name = self.mapping.values.param_names.get(&id);
        let Some(name) = name.filter(|name| !self.symbols.contains_key(*name)) else {
            return Ok(());
        };
        let narrow = self.define(id)?.into_int_value();
        let (bits, wide) =
            (narrow.get_type().get_bit_width(), self.mapping.function.context().i64_type());
        let value = self.builder.build_int_cast_sign_flag(
            build_freeze(&self.builder, narrow),
            wide,
            bits > 1,
            "",
        )?;
        self.symbols.insert(*name, Integer { value, bits: bits.max(2) });
        Ok(())
    }

    pub(super) fn define(&mut self, id: ValueId) -> Result<BasicValueEnum<'ir>> {
        if let Some(known) = self.values.get(&id) {
            return Ok(*known);
        }
        let values = &self.mapping.values;
        let value = match values.origin(id) {
            Origin::Ir(value) => value.basic(),
            Origin::Scratch(_) => return Err(RejectReason::IndirectAddress),
            // It becomes the entering value when the version is connected.
            Origin::Entering(phi) => phi.basic(),
            Origin::Load { .. } => match values.earlier_load(id) {
                Some(earlier) => earlier.basic(),
                None => self.emit_hoisted_load(id)?,
            },
            Origin::Computed { template, operands } => self.compute(*template, operands)?,
            Origin::Offset { base, bytes } => {
                let (base, bytes) =
                    (self.define(*base)?.into_pointer_value(), self.checked_integer(bytes)?);
                build_offset(&self.builder, base, bytes)?.into()
            }
            Origin::Polynomial(value) => self.checked_integer(value)?.into(),
            Origin::Distance { to, from } => {
                let (to, from) = (self.define(*to)?, self.define(*from)?);
                self.builder.build_int_sub(self.as_integer(to)?, self.as_integer(from)?, "")?.into()
            }
            Origin::Quotient { of, by } => {
                let wide = self.mapping.function.context().i64_type();
                let narrow = self.define(*of)?.into_int_value();
                let (whole, by) = (
                    self.builder.build_int_s_extend_or_bit_cast(narrow, wide, "")?,
                    wide.const_int(by.cast_unsigned(), true),
                );
                self.divide_exactly(whole, by)?.into()
            }
            Origin::Rows { of, by } => {
                let (whole, row) = (self.checked_integer(of)?, self.checked_integer(by)?);
                let row = self.check_positive(row)?;
                self.divide_exactly(whole, row)?.into()
            }
            Origin::RowLength(_) => self.emit_hoisted_load(id)?,
        };
        self.values.insert(id, value);
        Ok(value)
    }

    fn compute(
        &mut self,
        template: Value<'ir>,
        operands: &[ValueId],
    ) -> Result<BasicValueEnum<'ir>> {
        let mut operands =
            operands.iter().map(|operand| self.define(*operand)).collect::<Result<Vec<_>>>()?;
        if matches!(
            template.opcode(),
            Some(LlvmOpcode::SDiv | LlvmOpcode::UDiv | LlvmOpcode::SRem | LlvmOpcode::URem)
        ) && template.operand(1).integer() <= Some(0)
        {
            operands[1] = self.check_positive(operands[1].into_int_value())?.into();
        }
        self.check_float_operands(template, &operands)?;
        Ok(build_copy(
            &self.builder,
            template.instruction().ok_or(RejectReason::Unsupported)?,
            &operands,
        )
        .basic())
    }

    /// Falls back unless `divisor` is positive.
    fn check_positive(&mut self, divisor: IntValue<'ir>) -> Result<IntValue<'ir>> {
        let (divisor, zero) =
            (build_freeze(&self.builder, divisor), divisor.get_type().const_zero());
        self.emit_check_branch(self.builder.build_int_compare(SGT, divisor, zero, "")?)?;
        Ok(divisor)
    }

    fn divide_exactly(&mut self, whole: IntValue<'ir>, by: IntValue<'ir>) -> Result<IntValue<'ir>> {
        let remainder = self.builder.build_int_signed_rem(whole, by, "")?;
        self.check_equal(remainder.into(), by.get_type().const_zero().into())?;
        Ok(self.builder.build_int_signed_div(whole, by, "")?)
    }

    /// A load with alignment 1.
    pub(super) fn load(
        &self,
        ty: BasicTypeEnum<'ir>,
        address: PointerValue<'ir>,
    ) -> Result<BasicValueEnum<'ir>> {
        let value = self.builder.build_load(ty, address, "")?;
        value
            .as_instruction_value()
            .and_then(|load| load.set_alignment(1).ok())
            .expect("a load has an alignment");
        Ok(value)
    }

    /// A value's bits. An address has 64.
    pub(super) fn as_integer(&self, value: BasicValueEnum<'ir>) -> Result<IntValue<'ir>> {
        let context = self.mapping.function.context();
        Ok(match value {
            BasicValueEnum::PointerValue(pointer) => {
                self.builder.build_ptr_to_int(pointer, context.i64_type(), "")?
            }
            BasicValueEnum::FloatValue(number) => {
                let ty = if number.get_type() == context.f32_type() {
                    context.i32_type()
                } else {
                    context.i64_type()
                };
                self.builder.build_bit_cast(number, ty, "")?.into_int_value()
            }
            _ => value.into_int_value(),
        })
    }

    fn check_equal(&mut self, a: BasicValueEnum<'ir>, b: BasicValueEnum<'ir>) -> Result<()> {
        self.pending.push(self.builder.build_int_compare(
            EQ,
            self.as_integer(a)?,
            self.as_integer(b)?,
            "",
        )?);
        Ok(())
    }
}
