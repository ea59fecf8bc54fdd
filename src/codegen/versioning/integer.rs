//! Emits integer expressions, with or without overflow checks.

use std::collections::HashMap;

use inkwell::IntPredicate::{EQ, NE, SLE, SLT};
use inkwell::builder::Builder;
use inkwell::values::IntValue;

use super::Result;
use crate::diagnostics::RejectReason;
use crate::ir::{Expr, ExprOp, Symbol};
use crate::llvm::Function;

/// An `i64`, or an `i1` for a condition, and how many bits suffice for it as a signed number.
#[derive(Clone, Copy)]
pub struct Integer<'ir> {
    pub value: IntValue<'ir>,
    pub bits: u32,
}

/// What checked emission remembers. It is valid while each block dominates the next.
#[derive(Default)]
pub struct Checked<'ir> {
    pub known: HashMap<Expr, Integer<'ir>>,
    /// Flags that are true after an overflow, and that nothing has tested yet.
    pub overflows: Vec<IntValue<'ir>>,
}

pub struct IntegerEmitter<'a, 'ir> {
    pub function: &'a Function<'ir>,
    pub builder: &'a Builder<'ir>,
    pub lookup: &'a dyn Fn(Symbol) -> Option<Integer<'ir>>,
    /// `None` where nothing can overflow.
    pub checked: Option<&'a mut Checked<'ir>>,
}

impl<'ir> IntegerEmitter<'_, 'ir> {
    /// As an `i64`.
    pub fn number(&mut self, expr: &Expr) -> Result<Integer<'ir>> {
        let Integer { value, bits } = self.emit(expr)?;
        let wide = self.function.context().i64_type();
        Ok(Integer { value: self.builder.build_int_z_extend_or_bit_cast(value, wide, "")?, bits })
    }

    /// As an `i1`.
    pub fn condition(&mut self, expr: &Expr) -> Result<IntValue<'ir>> {
        let value = self.emit(expr)?.value;
        if value.get_type().get_bit_width() == 1 {
            return Ok(value);
        }
        Ok(self.builder.build_int_compare(NE, value, value.get_type().const_zero(), "")?)
    }

    fn emit(&mut self, expr: &Expr) -> Result<Integer<'ir>> {
        if let Some(known) = self.checked.as_ref().and_then(|checked| checked.known.get(expr)) {
            return Ok(*known);
        }
        let unknown = || RejectReason::Internal(format!("{expr:?} has no value"));
        let result = match expr {
            Expr::Constant(value) => Integer {
                value: self.function.context().i64_type().const_int(value.cast_unsigned(), true),
                bits: 65 - (value ^ (value >> 63)).leading_zeros(),
            },
            Expr::Symbol(name) => return (self.lookup)(*name).ok_or_else(unknown),
            Expr::Dimension(_) => return Err(unknown()),
            Expr::Select(condition, yes, no) => {
                let (condition, yes, no) =
                    (self.condition(condition)?, self.number(yes)?, self.number(no)?);
                self.select(condition, yes, no)?
            }
            Expr::Binary(op @ (ExprOp::And | ExprOp::Or), a, b) => {
                let build = if *op == ExprOp::And { Builder::build_and } else { Builder::build_or };
                Integer {
                    value: build(self.builder, self.condition(a)?, self.condition(b)?, "")?,
                    bits: 2,
                }
            }
            Expr::Binary(op, a, b) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                self.binary(*op, a, b)?
            }
        };
        if let Some(checked) = &mut self.checked {
            checked.known.insert(expr.clone(), result);
        }
        Ok(result)
    }

    fn select(
        &self,
        condition: IntValue<'ir>,
        yes: Integer<'ir>,
        no: Integer<'ir>,
    ) -> Result<Integer<'ir>> {
        let value = self.builder.build_select(condition, yes.value, no.value, "")?.into_int_value();
        Ok(Integer { value, bits: yes.bits.max(no.bits) })
    }

    fn binary(&mut self, op: ExprOp, a: Integer<'ir>, b: Integer<'ir>) -> Result<Integer<'ir>> {
        let builder = self.builder;
        let compare = |predicate| builder.build_int_compare(predicate, a.value, b.value, "");
        let bits = if op == ExprOp::Mul { a.bits + b.bits } else { a.bits.max(b.bits) + 1 };
        let value = match op {
            ExprOp::Eq => return Ok(Integer { value: compare(EQ)?, bits: 2 }),
            ExprOp::Le => return Ok(Integer { value: compare(SLE)?, bits: 2 }),
            ExprOp::Min => return self.select(compare(SLT)?, a, b),
            ExprOp::Max => return self.select(compare(SLT)?, b, a),
            ExprOp::FloorDiv => {
                return Ok(Integer { value: self.floor_divide(a.value, b.value)?, ..a });
            }
            _ if bits > 64 && self.checked.is_some() => self.with_overflow(op, a.value, b.value)?,
            ExprOp::Mul => builder.build_int_nsw_mul(a.value, b.value, "")?,
            ExprOp::Sub => builder.build_int_nsw_sub(a.value, b.value, "")?,
            _ => builder.build_int_nsw_add(a.value, b.value, "")?,
        };
        Ok(Integer { value, bits: bits.min(64) })
    }

    fn with_overflow(
        &mut self,
        op: ExprOp,
        a: IntValue<'ir>,
        b: IntValue<'ir>,
    ) -> Result<IntValue<'ir>> {
        let name = match op {
            ExprOp::Mul => "llvm.smul.with.overflow",
            ExprOp::Sub => "llvm.ssub.with.overflow",
            _ => "llvm.sadd.with.overflow",
        };
        let declared = self.function.intrinsic(name, &[a.get_type().into()]);
        let call = self.builder.build_call(declared, &[a.into(), b.into()], "")?;
        let pair = call.try_as_basic_value().unwrap_basic().into_struct_value();
        let part = |index| {
            self.builder.build_extract_value(pair, index, "").map(|part| part.into_int_value())
        };
        let (value, overflow) = (part(0)?, part(1)?);
        self.checked.iter_mut().for_each(|checked| checked.overflows.push(overflow));
        Ok(value)
    }

    fn floor_divide(
        &self,
        dividend: IntValue<'ir>,
        divisor: IntValue<'ir>,
    ) -> Result<IntValue<'ir>> {
        let (builder, ty) = (self.builder, dividend.get_type());
        let shift = |value, by: u32| {
            builder.build_right_shift(value, ty.const_int(by.into(), false), true, "")
        };
        if let Some(power) =
            divisor.get_zero_extended_constant().filter(|divisor| divisor.is_power_of_two())
        {
            return Ok(shift(dividend, power.trailing_zeros())?);
        }
        let borrow = shift(builder.build_int_signed_rem(dividend, divisor, "")?, 63)?;
        Ok(builder.build_int_add(
            builder.build_int_signed_div(dividend, divisor, "")?,
            borrow,
            "",
        )?)
    }
}
