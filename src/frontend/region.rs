//! Facts about a region's control flow and instructions that need no model.

use std::collections::{BTreeSet, HashMap, HashSet};

use inkwell::IntPredicate::{EQ, NE};
use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::detection::{
    CandidateRegion, Errno, FunctionInfo, InstructionKind, classify_instruction,
    find_reachable_blocks,
};
use crate::diagnostics::{RejectReason, Result};
use crate::llvm::{BlockId, Cfg, Function, TypeClass, Value, instructions};
use crate::options::Options;

/// How far above an edge to look for the test that leads to it.
const MAX_BLOCKS: usize = 3;

/// The maximum number of parts of one condition that are examined.
const MAX_CONDITION_PARTS: usize = 64;

/// A candidate region, with indexes that keep queries independent of its size.
pub struct RegionInfo<'a, 'ir> {
    pub function_info: &'a FunctionInfo<'ir>,
    pub function: &'a Function<'ir>,
    pub cfg: &'a Cfg<'ir>,
    pub options: &'a Options,
    candidate: &'a CandidateRegion,
    /// Whether calls may set `errno` to different values, and so must keep their order.
    pub has_ordered_errno: bool,
    /// The index of each instruction in its block, from 1.
    indices: HashMap<Value<'ir>, usize>,
    /// The objects that the region stores to, by [`strip_geps`] of the address.
    pub stored_objects: HashSet<Value<'ir>>,
    /// The stores in the region's first loop but in no inner loop, by object.
    pub outer_loop_stores: HashMap<Value<'ir>, Vec<Value<'ir>>>,
    /// The objects that the region loads pointers from.
    pointer_tables: HashSet<Value<'ir>>,
}

impl std::ops::Deref for RegionInfo<'_, '_> {
    type Target = CandidateRegion;

    fn deref(&self) -> &CandidateRegion {
        self.candidate
    }
}

impl<'a, 'ir> RegionInfo<'a, 'ir> {
    pub fn new(
        function_info: &'a FunctionInfo<'ir>,
        candidate: &'a CandidateRegion,
        options: &'a Options,
    ) -> Self {
        let (function, cfg) = (&function_info.function, &function_info.cfg);
        let (indices, stored_objects, outer_loop_stores, pointer_tables) = Default::default();
        let mut region = Self {
            function_info,
            function,
            cfg,
            options,
            candidate,
            has_ordered_errno: function_info.find_ordered_errno_call(candidate).is_some(),
            indices,
            stored_objects,
            outer_loop_stores,
            pointer_tables,
        };
        for &block in &candidate.blocks {
            for (instruction, index) in instructions(cfg[block].ir).zip(1..) {
                region.indices.insert(instruction, index);
                if instruction.is(LlvmOpcode::Store) {
                    let object = strip_geps(instruction.operand(1));
                    region.stored_objects.insert(object);
                    if region.loops(block) == [candidate.entry] {
                        region.outer_loop_stores.entry(object).or_default().push(instruction);
                    }
                } else if instruction.is(LlvmOpcode::Load)
                    && instruction.type_class() == TypeClass::Pointer
                {
                    region.pointer_tables.insert(strip_geps(instruction.operand(0)));
                }
            }
        }
        region
    }

    /// The block that defines `value`. `None` if that is outside the region.
    pub fn defining_block(&self, value: Value<'ir>) -> Option<BlockId> {
        self.cfg.defining_block(value).filter(|block| self.blocks.contains(block))
    }

    pub fn index_of(&self, instruction: Value<'ir>) -> usize {
        self.indices[&instruction]
    }

    /// The headers of the region's loops around `block`, outermost first.
    pub fn loops(&self, block: BlockId) -> &'a [BlockId] {
        self.candidate.loops(self.cfg, block)
    }

    pub fn depth(&self, block: BlockId) -> usize {
        self.loops(block).len()
    }

    pub fn classify(&self, instruction: Value<'ir>) -> Result<InstructionKind> {
        Ok(match classify_instruction(self.function, instruction)? {
            // `SqrtWithErrno` would set `errno` only after the nest.
            InstructionKind::SqrtWithErrno if self.has_ordered_errno => {
                InstructionKind::CallWithErrno(Errno::Domain)
            }
            kind => kind,
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value<'ir>> {
        self.blocks.iter().flat_map(|block| instructions(self.cfg[*block].ir))
    }

    /// The parts of a compound condition whose values follow from taking an edge.
    pub fn find_facts_on_edge(&self, from: BlockId, to: BlockId) -> Vec<(Value<'ir>, bool)> {
        let (terminator, successors) = (self.cfg[from].terminator, &self.cfg[from].successors);
        if !terminator.is(LlvmOpcode::Br) || successors.len() != 2 || successors[0] == successors[1]
        {
            return Vec::new();
        }
        let truth = successors[0] == to;
        let is_decided_by_parts = |condition: &Value| match condition.opcode() {
            Some(LlvmOpcode::Select) => {
                condition.operand(if truth { 2 } else { 1 }).bits() == Some((!truth).into())
            }
            other => other == Some(if truth { LlvmOpcode::And } else { LlvmOpcode::Or }),
        };
        let mut parts = vec![terminator.operand(0)];
        for index in 0..MAX_CONDITION_PARTS {
            let compound = parts.get(index).copied().filter(is_decided_by_parts);
            parts.extend(
                compound.into_iter().flat_map(Value::operands).filter(|part| !part.is_constant()),
            );
        }
        parts[1..].iter().map(|part| (*part, truth)).collect()
    }

    /// The one value that a PHI of the entry block receives from outside, if there is one.
    pub fn find_entering_value(&self, phi: Value<'ir>) -> Option<Value<'ir>> {
        let is_entering = |from| self.cfg.id(from).is_some_and(|from| from < self.entry);
        let mut values = phi.incoming().into_iter().filter(|(_, from)| is_entering(*from));
        let (first, _) = values.next()?;
        values.all(|(other, _)| other == first).then_some(first)
    }

    /// Whether the region also loads pointers from the object that this address lies in.
    pub fn holds_row_pointers(&self, address: Value<'ir>) -> bool {
        self.pointer_tables.contains(&strip_geps(address))
    }

    /// The value that a branch has found to equal a constant when it takes this edge, and the
    /// constant.
    pub fn find_equality_on_edge(&self, from: BlockId, to: BlockId) -> Option<(Value<'ir>, i64)> {
        let (terminator, successors) = (self.cfg[from].terminator, &self.cfg[from].successors);
        let [yes, no] = successors[..] else { return None };
        let condition = terminator.operands().next().filter(|_| terminator.is(LlvmOpcode::Br))?;
        let expected = if to == yes { EQ } else { NE };
        (yes != no && condition.instruction()?.get_icmp_predicate() == Some(expected))
            .then(|| Some((condition.operand(0), condition.operand(1).integer()?)))?
    }

    /// What a PHI receives over an edge, with a constant traced back to what was compared with it.
    pub fn unfold_constant(&self, value: Value<'ir>, from: BlockId, to: BlockId) -> Value<'ir> {
        let above = |&(from, _): &(BlockId, BlockId)| match self.cfg[from].predecessors[..] {
            [only] => Some((only, from)),
            _ => None,
        };
        let path = std::iter::successors(Some((from, to)), above).take(MAX_BLOCKS);
        let mut known = path.filter_map(|(from, to)| self.find_equality_on_edge(from, to));
        let same = known.find(|(tested, constant)| {
            value.integer() == Some(*constant) && tested.type_class() == value.type_class()
        });
        same.map_or(value, |(tested, _)| tested)
    }

    pub fn find_deepest_loops(&self) -> Vec<BlockId> {
        let headers = || self.headers(self.cfg);
        let depth = headers().map(|header| self.depth(header)).max();
        headers().filter(|header| Some(self.depth(*header)) == depth).collect()
    }

    /// Why the region ends before a block: it leads to a rejected block, or is a real exit.
    pub fn explain_side_exit(&self, block: BlockId) -> RejectReason {
        let (function_info, cfg) = (self.function_info, self.cfg);
        let goes_on = |to: &BlockId| !self.is_in_region(*to) && !self.loops(*to).is_empty();
        let next = |from: BlockId| cfg[from].successors.iter().copied().filter(goes_on).collect();
        let mut normal = find_reachable_blocks([block], next)
            .into_iter()
            .filter(|id| function_info.can_return(*id));
        normal
            .find_map(|id| function_info.reject_reason(id).cloned())
            .unwrap_or(RejectReason::DataDependentExit)
    }

    pub fn leads_to_loop(&self, branch: BlockId, to: BlockId) -> bool {
        let join = self.find_join_block(branch).filter(|join| *join != self.exit);
        let mut guarded = self.blocks.range(to..).take_while(|block| Some(**block) != join);
        guarded.any(|block| self.cfg[*block].loop_info.is_some())
    }

    pub fn find_data_dependent_join(&self, block: BlockId) -> Result<BlockId> {
        let cfg = self.cfg;
        let is_latch = cfg[block].successors.iter().any(|to| *to <= block);
        let is_header = cfg[block].loop_info.is_some();
        let join = self.find_join_block(block).ok_or(if is_latch || is_header {
            RejectReason::LoopBound
        } else {
            RejectReason::DataDependentExit
        })?;
        if self.options.allow_nonaffine_branches {
            Ok(join)
        } else {
            Err(RejectReason::DataDependentBranch)
        }
    }

    pub fn is_in_region(&self, to: BlockId) -> bool {
        to == self.exit || self.blocks.contains(&to)
    }

    /// The first block that all paths from this one pass within one iteration of its loop.
    pub fn find_join_block(&self, branch: BlockId) -> Option<BlockId> {
        let (cfg, exit) = (self.cfg, self.exit);
        let innermost_loop = self.loops(branch).last().copied();
        let mut frontier = BTreeSet::new();
        let mut from = branch;
        loop {
            for &to in cfg[from].successors.iter().filter(|to| self.is_in_region(**to)) {
                if innermost_loop.is_some_and(|header| to == header || !cfg.encloses(header, to)) {
                    return None;
                }
                if to > from || to == exit {
                    frontier.insert((to == exit, to));
                }
            }
            (_, from) = frontier.pop_first()?;
            let around = self.loops(from);
            if frontier.is_empty()
                && around.strip_suffix(&[from]).unwrap_or(around) == self.loops(branch)
            {
                return Some(from);
            }
        }
    }

    pub fn follows_a_branch(&self, block: BlockId) -> bool {
        let mut earlier = self.blocks.range(..block);
        earlier.any(|earlier| self.cfg[*earlier].successors.len() > 1)
    }
}

/// The pointer that a chain of GEPs starts from.
pub fn strip_geps(mut pointer: Value) -> Value {
    while pointer.is(LlvmOpcode::GetElementPtr) {
        pointer = pointer.operand(0);
    }
    pointer
}
