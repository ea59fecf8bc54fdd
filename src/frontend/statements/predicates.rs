//! The instructions that say whether a block runs, where data decides that.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::assembler::StatementAssembler;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::domains::EdgeDomain;
use crate::frontend::scalar_evolution::address_alternatives::SelectCondition;
use crate::frontend::symbols::table::add_inner_dimensions;
use crate::ir::{BinaryOp, InstructionId, IntPredicate, Operation, Type};
use crate::llvm::{BlockId, Value};

impl<'ir> StatementAssembler<'_, '_, 'ir> {
    /// A condition may be poison where its block does not run.
    fn build_freeze(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        value: Value<'ir>,
    ) -> Result<InstructionId> {
        let value_id = self.build_value(builder, value)?;
        if !builder.frozen.contains_key(&value_id) {
            let frozen =
                builder.compute(Operation::Freeze, vec![value_id], builder.body[value_id].ty);
            builder.frozen.insert(value_id, frozen);
        }
        Ok(builder.frozen[&value_id])
    }

    pub(super) fn build_select_condition(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        choice: SelectCondition<'ir>,
    ) -> Result<InstructionId> {
        match choice {
            SelectCondition::Select(condition, true) => self.build_freeze(builder, condition),
            SelectCondition::Select(condition, false) => {
                let operands =
                    vec![self.build_freeze(builder, condition)?, builder.constant(1, Type::BOOL)];
                Ok(builder.compute(Operation::Binary(BinaryOp::Xor), operands, Type::BOOL))
            }
            SelectCondition::Edge(from, to) => self.build_edge_predicate(
                builder,
                (from, to),
                &self.model.domains.edges[&(from, to)].clone(),
                false,
            ),
        }
    }

    pub(super) fn build_instruction_predicate(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        instruction: Value<'ir>,
    ) -> Result<Option<InstructionId>> {
        self.build_block_predicate(
            builder,
            self.region.defining_block(instruction).ok_or(RejectReason::Unsupported)?,
        )
    }

    /// Whether a block runs, given that the instance is in its domain. `None` means always.
    pub(super) fn build_block_predicate(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        block: BlockId,
    ) -> Result<Option<InstructionId>> {
        let Some(guard) = self.model.domains.blocks[&block].guard else { return Ok(None) };
        if !builder.predicates.contains_key(&guard) {
            let edges = self.model.domains.edges_into(guard);
            let is_alone = edges.len() == 1;
            let alternatives = edges
                .iter()
                .map(|(from, edge)| {
                    self.build_edge_predicate(builder, (*from, guard), edge, is_alone)
                })
                .collect::<Result<_>>()?;
            let any = builder
                .reduce(BinaryOp::Or, alternatives, Type::BOOL)
                .ok_or(RejectReason::Unsupported)?;
            builder.predicates.insert(guard, any);
        }
        Ok(Some(builder.predicates[&guard]))
    }

    fn build_edge_predicate(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        (from, to): (BlockId, BlockId),
        edge: &EdgeDomain,
        is_alone: bool,
    ) -> Result<InstructionId> {
        let mut parts = Vec::new();
        if !is_alone
            && edge.domain
                != self
                    .model
                    .domains
                    .blocks
                    .get(&builder.block)
                    .map_or(builder.domain, |b| b.domain)
        {
            let inside =
                add_inner_dimensions(&self.model.domains.sets[edge.domain], builder.depth)?
                    .gist(&self.model.domains.sets[builder.domain]);
            parts.push(builder.index(inside.indicator_function(), Type::BOOL));
        }
        if let Some(guard) = edge.guard {
            parts.extend(self.build_block_predicate(builder, guard)?);
        }
        if edge.is_data_dependent {
            parts.push(self.build_branch_condition(builder, from, to)?);
        }
        Ok(builder
            .reduce(BinaryOp::And, parts, Type::BOOL)
            .unwrap_or_else(|| builder.constant(1, Type::BOOL)))
    }

    /// Whether a branch on data leads to this successor.
    fn build_branch_condition(
        &mut self,
        builder: &mut StatementBuilder<'ir>,
        from: BlockId,
        to: BlockId,
    ) -> Result<InstructionId> {
        let (terminator, successors) =
            (self.region.cfg[from].terminator, &self.region.cfg[from].successors);
        if !terminator.is(LlvmOpcode::Switch) {
            return self.build_select_condition(
                builder,
                SelectCondition::Select(terminator.operand(0), to == successors[0]),
            );
        }
        let selector = self.build_freeze(builder, terminator.operand(0))?;
        let is_default = to == successors[0];
        let (predicate, op) = if is_default {
            (IntPredicate::Ne, BinaryOp::And)
        } else {
            (IntPredicate::Eq, BinaryOp::Or)
        };
        let mut tests = Vec::new();
        for (case, _) in terminator
            .cases()
            .into_iter()
            .zip(&successors[1..])
            .filter(|(_, target)| (**target == to) != is_default)
        {
            let operands = vec![selector, self.build_value(builder, case)?];
            tests.push(builder.compute(Operation::IntCompare(predicate), operands, Type::BOOL));
        }
        builder.reduce(op, tests, Type::BOOL).ok_or(RejectReason::Unsupported)
    }
}
