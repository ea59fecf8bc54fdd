//! Builds the instructions of a load whose subscript is not affine.

use super::assembler::StatementAssembler;
use super::statement_builder::{StatementBuilder, limit_alignment};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::scalar_evolution::index_operands::IndexedAddress;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::Base;
use crate::ir::{BinaryOp, CastOp, Instruction, InstructionId, Operation, Type};
use crate::llvm::Value;

const OFFSET_TYPE: Type = Type::Int { bits: 64 };

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    /// See [`Operation::IndexedLoad`] for the operands.
    pub(super) fn build_indexed_load(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        load: Value<'ir>,
    ) -> Result<InstructionId> {
        let IndexedAddress { address, operands } = self.uses.indexed_loads[&load].clone();
        let (Some(Base::Fixed(base)), Some(factors)) = (address.base, address.poly.coefficients())
        else {
            return Err(RejectReason::IndirectAddress);
        };
        let ty = self.model.symbols.convert_type(load)?;
        let element_bytes = Polynomial::from(i128::from(ty.bytes()));
        let (mut byte_offset, mut affine_index) = (address.poly, Polynomial::default());
        let (mut byte_terms, mut indices) = (Vec::new(), Vec::new());
        for (variable, factor) in factors {
            match variable {
                Variable::Operand(index) if factor == element_bytes => {
                    indices.push(self.build_value(builder, operands[index])?);
                }
                Variable::Operand(index) => {
                    let mut value = self.build_value(builder, operands[index])?;
                    if builder.body[value].ty != OFFSET_TYPE {
                        value = builder.compute(
                            Operation::Cast(CastOp::SExt),
                            vec![value],
                            OFFSET_TYPE,
                        );
                    }
                    let factors =
                        vec![value, self.build_polynomial(builder, &factor, OFFSET_TYPE)?];
                    byte_terms.extend(builder.reduce(BinaryOp::Mul, factors, OFFSET_TYPE));
                }
                _ if factor == element_bytes => affine_index = affine_index + variable,
                _ => continue,
            }
            byte_offset = byte_offset - factor * variable;
        }
        byte_terms.push(self.build_polynomial(builder, &byte_offset, OFFSET_TYPE)?);
        if !affine_index.is_zero() {
            indices.push(self.build_polynomial(builder, &affine_index, OFFSET_TYPE)?);
        }
        let offset = builder.reduce(BinaryOp::Add, byte_terms, OFFSET_TYPE);
        let operands = offset.into_iter().chain(indices).collect();
        let predicate = self.build_instruction_predicate(builder, load)?;
        Ok(builder.body.push(Instruction {
            predicate,
            align: limit_alignment(load.alignment(0), ty),
            source: Some(self.model.symbols.intern_value(load)),
            ..Instruction::compute(Operation::IndexedLoad(base), operands, ty)
        }))
    }
}
