//! Groups the instructions of a block that matter only where one predicate holds.
//!
//! The emitter branches around such a *skip region* when no lane is active. Its members are the
//! instructions whose predicate implies the region's, and the pure instructions that only they use.

use index_vec::IndexVec;

use crate::ir::{BinaryOp, Body, Instruction, InstructionId, Opcode, Operation, Type};
use crate::target::Target;

/// The cost, in simple operations, from which a region is worth a branch.
const MIN_REGION_COST: usize = 12;
/// Bounds the search through nested conjunctions.
const MAX_PREDICATE_DEPTH: usize = 6;

#[derive(Debug, PartialEq)]
pub enum BlockItem {
    Instruction(InstructionId),
    /// Where `predicate` holds in no lane, `items` may be skipped and taken to give zero.
    SkipRegion {
        predicate: InstructionId,
        items: Vec<BlockItem>,
    },
}

/// The instructions of `body` in an order of execution.
pub fn find_skip_regions(body: &Body, target: &Target) -> Vec<BlockItem> {
    let mut finder = RegionFinder { body, target, guards: IndexVec::new() };
    finder.guards = finder.compute_guards();
    finder.group(&body.instructions.indices().collect::<Vec<_>>(), None)
}

/// The scalar that `predicate` broadcasts, or else `predicate`.
pub fn strip_broadcast(body: &Body, predicate: InstructionId) -> InstructionId {
    match &body.instructions[predicate] {
        Instruction { opcode: Opcode::BuildVector, operands, .. } if operands.len() == 1 => {
            operands[0]
        }
        _ => predicate,
    }
}

/// Whether `predicate` is one lane of a mask.
pub fn is_lane_predicate(body: &Body, predicate: InstructionId) -> bool {
    matches!(body.instructions[predicate].opcode, Opcode::ExtractLane(_))
}

struct RegionFinder<'a> {
    body: &'a Body,
    target: &'a Target,
    /// For each instruction, a predicate outside which it need not run.
    guards: IndexVec<InstructionId, Option<InstructionId>>,
}

impl RegionFinder<'_> {
    fn implies(&self, premise: InstructionId, conclusion: InstructionId, depth: usize) -> bool {
        let premise = strip_broadcast(self.body, premise);
        let Instruction { opcode, operands, .. } = &self.body.instructions[premise];
        let recurse = |operand: &InstructionId| self.implies(*operand, conclusion, depth + 1);
        match opcode {
            _ if premise == strip_broadcast(self.body, conclusion) => true,
            _ if depth == MAX_PREDICATE_DEPTH => false,
            Opcode::ExtractLane(_) => operands.iter().all(recurse),
            Opcode::Compute(Operation::Binary(BinaryOp::And), _) => operands.iter().any(recurse),
            Opcode::Compute(Operation::Binary(BinaryOp::Or), _) => operands.iter().all(recurse),
            _ => false,
        }
    }

    fn compute_guards(&self) -> IndexVec<InstructionId, Option<InstructionId>> {
        // The outer `None` means that no use has been seen.
        let mut guards: IndexVec<InstructionId, Option<Option<InstructionId>>> =
            self.body.instructions.iter().map(|_| None).collect();
        for (id, user) in self.body.instructions.iter_enumerated().rev() {
            let guard = user.predicate.or(guards[id].flatten().filter(|_| !user.has_effect()));
            guards[id] = Some(guard);
            // Such a user may end up after the region, and must not run on its zeros.
            let may_trap =
                user.predicate.is_none() && (!user.is_speculatable() || user.may_raise_exception());
            let operand_guard = |position: usize| match user.opcode {
                _ if may_trap => None,
                Opcode::Compute(Operation::Select, _) if position == 1 => Some(user.operands[0]),
                Opcode::Compute(Operation::Binary(BinaryOp::And), _)
                    if user.ty == Type::BOOL
                        && user.operands[1 - position] < user.operands[position] =>
                {
                    Some(user.operands[1 - position])
                }
                _ => guard,
            };
            let uses = user.operands.iter().enumerate();
            let uses = uses.map(|(position, operand)| (*operand, operand_guard(position)));
            for (input, new) in uses.chain(user.predicate.map(|predicate| (predicate, None))) {
                guards[input] = Some(match (guards[input], new) {
                    (None, _) => new,
                    (Some(Some(old)), Some(new)) if self.implies(new, old, 0) => Some(old),
                    (Some(Some(old)), Some(new)) if self.implies(old, new, 0) => Some(new),
                    _ => None,
                });
            }
        }
        guards.into_iter().map(Option::flatten).collect()
    }

    /// `enclosing` is the predicate of the region that `ids` are the members of.
    fn group(&self, mut ids: &[InstructionId], enclosing: Option<InstructionId>) -> Vec<BlockItem> {
        let mut items = Vec::new();
        while let [first, rest @ ..] = ids {
            let predicate = self.body.instructions[*first].predicate;
            let predicate = predicate.map(|id| match is_lane_predicate(self.body, id) {
                true => self.body.instructions[id].operands[0],
                false => strip_broadcast(self.body, id),
            });
            let Some(predicate) = predicate.filter(|predicate| Some(*predicate) != enclosing)
            else {
                items.push(BlockItem::Instruction(*first));
                ids = rest;
                continue;
            };
            let (hoisted, members) = self.collect_run(ids, predicate);
            ids = &ids[hoisted.len() + members.len()..];
            items.extend(hoisted.into_iter().map(BlockItem::Instruction));
            let costs = members.iter().map(|id| self.estimate_cost(&self.body.instructions[*id]));
            // A single access has its own branch.
            let is_single_access =
                members.len() == 1 && self.body.instructions[*first].array_ref().is_some();
            if costs.sum::<usize>() >= MIN_REGION_COST && !is_single_access {
                let inner = self.group(&members, Some(predicate));
                items.push(BlockItem::SkipRegion { predicate, items: inner });
            } else {
                items.extend(members.into_iter().map(BlockItem::Instruction));
            }
        }
        items
    }

    /// Splits the longest possible prefix of `ids` into instructions that can move before the
    /// region of `predicate`, and its members.
    fn collect_run(
        &self,
        ids: &[InstructionId],
        predicate: InstructionId,
    ) -> (Vec<InstructionId>, Vec<InstructionId>) {
        let (mut hoisted, mut members, mut has_effect) = (Vec::new(), Vec::new(), false);
        for &id in ids {
            let instruction = &self.body.instructions[id];
            // A narrower predicate is zero where the region is skipped.
            let is_member = self.guards[id].is_some_and(|guard| self.implies(guard, predicate, 0))
                || (instruction.ty == Type::BOOL && self.implies(id, predicate, 0));
            let reads_state =
                matches!(instruction.opcode, Opcode::Load(_) | Opcode::ReadRegister(_));
            if is_member {
                has_effect |= instruction.has_effect();
                members.push(id);
            } else if instruction.has_effect()
                || instruction.predicate.is_some()
                || (reads_state && has_effect)
                || instruction.inputs().any(|input| members.binary_search(&input).is_ok())
            {
                break;
            } else {
                hoisted.push(id);
            }
        }
        (hoisted, members)
    }

    /// Only predicated instructions count: the source ran the others without a branch.
    fn estimate_cost(&self, instruction: &Instruction) -> usize {
        let Some(predicate) = instruction.predicate else { return 0 };
        let is_uniform = self.body.instructions[strip_broadcast(self.body, predicate)].width == 1
            && !is_lane_predicate(self.body, predicate);
        let is_expensive = match &instruction.opcode {
            Opcode::Load(_) => is_uniform || !self.target.has_masked_stores(instruction.ty),
            Opcode::Store(_) => {
                is_uniform
                    || !(self.target.has_fast_masked_stores
                        && self.target.has_masked_stores(instruction.ty))
            }
            Opcode::Compute(Operation::Binary(BinaryOp::FDiv | BinaryOp::FRem), _) => true,
            Opcode::Compute(Operation::Intrinsic(name), _) => name == "llvm.sqrt",
            _ => !instruction.is_speculatable(),
        };
        if is_expensive { MIN_REGION_COST } else { 1 }
    }
}
