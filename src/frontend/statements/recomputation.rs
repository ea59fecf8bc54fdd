//! Recomputes integers from the iterators and the invariants, in the statement that uses them.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::assembler::StatementAssembler;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::fits_i63;
use crate::ir::{BinaryOp, CastOp, InstructionId, Opcode, Operation, Type};
use crate::llvm::{TypeClass, Value};

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    pub(super) fn recompute(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        value: Value<'ir>,
        ty: Type,
    ) -> Result<InstructionId> {
        if let Some(id) = self.uses.find_hoisted_load(self.model, value) {
            return Ok(builder.push(Opcode::Invariant(id), Vec::new(), ty));
        }
        if value.is(LlvmOpcode::Phi) {
            let form = self
                .uses
                .find_closed_form(self.model, value, builder.block)?
                .ok_or(RejectReason::Subscript)?;
            self.model.assumptions.add_assumptions(form.assumptions, builder.block);
            return self.build_polynomial(builder, &form.poly, ty);
        }
        let is_arithmetic = matches!(
            value.opcode(),
            Some(
                LlvmOpcode::Add
                    | LlvmOpcode::Sub
                    | LlvmOpcode::Mul
                    | LlvmOpcode::Shl
                    | LlvmOpcode::Trunc
                    | LlvmOpcode::SExt
                    | LlvmOpcode::ZExt
            )
        );
        let form = if is_arithmetic {
            self.uses.find_closed_form(self.model, value, builder.block)?
        } else {
            None
        };
        match form.filter(|form| {
            form.is_unconditional()
                && fits_i63(&form.poly)
                && form.poly.params().all(|id| self.model.symbols.is_isl_param(id))
        }) {
            Some(form) => {
                self.model.assumptions.add_assumptions(form.assumptions, builder.block);
                self.build_polynomial(builder, &form.poly, ty)
            }
            None => {
                let value_id = self.build_computation(builder, value, false)?;
                builder.body[value_id].source = None;
                Ok(value_id)
            }
        }
    }

    /// One index instruction for the part that isl can hold, and arithmetic for the rest.
    pub(super) fn build_polynomial(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        polynomial: &Polynomial,
        ty: Type,
    ) -> Result<InstructionId> {
        let polynomial =
            &self.model.domains.substitute_delinearized_iterators(polynomial, builder.block)?;
        let is_known = |variable: &Variable| !matches!(variable, Variable::Param(id) if !self.model.symbols.is_isl_param(*id));
        let affine = Some(polynomial.filter(|m| m.len() <= 1 && m.iter().all(is_known)))
            .filter(fits_i63)
            .unwrap_or_default();
        let mut terms = Vec::new();
        if !affine.is_zero() || polynomial.is_zero() {
            terms.push(builder.index(self.model.symbols.build_pw_aff(&affine, builder.depth)?, ty));
        }
        for (monomial, coefficient) in (polynomial.clone() - affine).terms() {
            let mut factors = monomial
                .iter()
                .map(|variable| self.build_variable(builder, *variable, ty))
                .collect::<Result<Vec<_>>>()?;
            factors.extend(
                (coefficient != 1 || monomial.is_empty())
                    .then(|| builder.constant(coefficient, ty)),
            );
            terms.extend(builder.reduce(BinaryOp::Mul, factors, ty));
        }
        builder.reduce(BinaryOp::Add, terms, ty).ok_or(RejectReason::Subscript)
    }

    fn build_variable(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        variable: Variable,
        ty: Type,
    ) -> Result<InstructionId> {
        let Variable::Param(id) = variable else {
            return Ok(builder
                .index(self.model.symbols.build_pw_aff(&variable.into(), builder.depth)?, ty));
        };
        let (TypeClass::Int(bits), Type::Int { bits: result_bits }) =
            (self.model.symbols.values.class(id), ty)
        else {
            return Err(RejectReason::Subscript);
        };
        let value_id = builder.push(Opcode::Invariant(id), Vec::new(), Type::Int { bits });
        let cast = match bits {
            _ if bits == result_bits => return Ok(value_id),
            _ if bits > result_bits => CastOp::Trunc,
            1 => CastOp::ZExt,
            _ => CastOp::SExt,
        };
        Ok(builder.compute(Operation::Cast(cast), vec![value_id], ty))
    }
}
