//! Divides the blocks that run into statements.
//!
//! Consecutive blocks with one domain may form a *unit* of predicated code, which the chosen
//! granularity then splits.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::diagnostics::Result;
use crate::frontend::arrays::MemoryModel;
use crate::frontend::model::PartialModel;
use crate::frontend::region::RegionInfo;
use crate::frontend::style::BlockMerging;
use crate::frontend::uses::ValueUses;
use crate::llvm::{BlockId, Value, instructions, phis};
use crate::options::Granularity;

/// A PHI, and the blocks of one unit from which it receives a value.
pub struct PhiWrite<'ir> {
    pub phi: Value<'ir>,
    pub target: BlockId,
    pub incoming: Vec<(Value<'ir>, BlockId)>,
}

/// What one statement does.
#[derive(Default)]
pub struct StatementGroup<'ir> {
    pub suffix: String,
    pub instructions: Vec<Value<'ir>>,
    pub phi_writes: Vec<PhiWrite<'ir>>,
}

/// Assigns the live instructions to statements.
pub struct Partitioner<'m, 'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub model: &'m PartialModel<'a, 'ir>,
    pub uses: &'m ValueUses<'ir>,
    pub memory: &'m MemoryModel<'ir>,
}

impl<'ir> Partitioner<'_, '_, 'ir> {
    pub(super) fn merge_blocks(&self) -> Vec<Vec<BlockId>> {
        let mut units: Vec<Vec<BlockId>> = Vec::new();
        for (&block, reached) in &self.model.domains.blocks {
            let continues = |unit: &&mut Vec<BlockId>| {
                let first = &self.model.domains.blocks[&unit[0]];
                let has_phi =
                    phis(self.region.cfg[block].ir).any(|phi| self.uses.needed.contains(&phi));
                first.domain == reached.domain
                    && self.region.loops(unit[0]) == self.region.loops(block)
                    && (self.model.style.block_merging == BlockMerging::All
                        || first.guard != reached.guard && reached.guard.is_some())
                    && (!has_phi
                        || self
                            .model
                            .domains
                            .edges_into(block)
                            .iter()
                            .all(|(from, _)| *from >= unit[0]))
            };
            match units.last_mut().filter(continues) {
                Some(unit) => unit.push(block),
                None => units.push(vec![block]),
            }
        }
        units
    }

    pub(super) fn is_branch_region(&self, unit: &[BlockId]) -> bool {
        unit.len() > 1 && self.model.style.block_merging == BlockMerging::BranchRegions
    }

    pub(super) fn partition_unit(&self, unit: &[BlockId]) -> Result<Vec<StatementGroup<'ir>>> {
        let all = unit.iter().flat_map(|block| instructions(self.region.cfg[*block].ir));
        let needed: Vec<_> =
            all.filter(|instruction| self.uses.needed.contains(instruction)).collect();

        let granularity = if self.is_branch_region(unit) {
            Granularity::BasicBlock
        } else {
            self.model.style.granularity
        };
        let has_transfer =
            needed.iter().any(|instruction| self.memory.mem_intrinsics.contains_key(instruction));
        let is_independent =
            granularity == Granularity::ScalarIndependence && !has_transfer && unit.len() == 1;
        let groups = if is_independent {
            self.split_independent(&needed, unit[0])
        } else {
            self.split_consecutive(&needed, granularity)
        };

        let is_main =
            |group: &Vec<Value>| group.iter().any(|instruction| instruction.is(LlvmOpcode::Store));
        let main = groups.iter().position(is_main).filter(|_| is_independent).unwrap_or(0);
        let named = |(index, instructions)| StatementGroup {
            suffix: suffix(index, main),
            instructions,
            phi_writes: Vec::new(),
        };
        let mut parts: Vec<StatementGroup> = groups.into_iter().enumerate().map(named).collect();
        let ends_in_transfer =
            needed.last().is_some_and(|last| self.memory.mem_intrinsics.contains_key(last));
        if is_independent || ends_in_transfer || parts.is_empty() {
            parts.push(StatementGroup {
                suffix: if parts.is_empty() { "" } else { "_last" }.into(),
                ..StatementGroup::default()
            });
        }
        for write in self.collect_phi_writes(unit) {
            let defines = |part: &StatementGroup<'ir>| {
                write.incoming.iter().all(|(value, _)| part.instructions.contains(value))
            };
            let position = is_independent
                .then(|| parts.iter().position(defines))
                .flatten()
                .unwrap_or(parts.len() - 1);
            parts[position].phi_writes.push(write);
        }
        Ok(parts)
    }

    /// The PHIs outside a unit, or at its start, that it leads to.
    fn collect_phi_writes(&self, unit: &[BlockId]) -> Vec<PhiWrite<'ir>> {
        let edges = unit
            .iter()
            .flat_map(|from| self.region.cfg[*from].successors.iter().map(|to| (*from, *to)));
        let taken =
            edges.filter(|edge| self.model.domains.edges.contains_key(edge)).map(|(_, to)| to);
        let targets: std::collections::BTreeSet<_> =
            taken.filter(|to| !unit[1..].contains(to)).collect();
        let mut writes = Vec::new();
        for target in targets {
            let has_exit_phis =
                target == self.region.exit && self.model.domains.edges_into(target).len() > 1;
            for phi in phis(self.region.cfg[target].ir)
                .filter(|phi| has_exit_phis || self.uses.needed.contains(phi))
            {
                let mut incoming = self.model.domains.incoming(phi, target);
                incoming.retain(|(_, from)| unit.contains(from));
                writes.push(PhiWrite { phi, target, incoming });
            }
        }
        writes
    }

    /// Consecutive instructions. A block transfer has loops of its own, so it stands alone.
    fn split_consecutive(
        &self,
        needed: &[Value<'ir>],
        granularity: Granularity,
    ) -> Vec<Vec<Value<'ir>>> {
        let stay_together = |a: &Value<'ir>, b: &Value<'ir>| {
            let ends = granularity == Granularity::Store && a.is(LlvmOpcode::Store);
            !ends
                && !self.memory.mem_intrinsics.contains_key(a)
                && !self.memory.mem_intrinsics.contains_key(b)
        };
        needed.chunk_by(stay_together).map(<[_]>::to_vec).collect()
    }

    /// The smallest groups that exchange no values and keep memory accesses in order.
    fn split_independent(&self, needed: &[Value<'ir>], block: BlockId) -> Vec<Vec<Value<'ir>>> {
        let position: std::collections::HashMap<_, _> = needed.iter().copied().zip(0..).collect();
        let mut leaders: Vec<usize> = (0..needed.len()).collect();
        let merge = |leaders: &mut Vec<usize>, a: usize, b: usize| {
            let (kept, lost) = (leaders[a].min(leaders[b]), leaders[a].max(leaders[b]));
            leaders.iter_mut().filter(|leader| **leader == lost).for_each(|leader| *leader = kept);
        };
        for (user, instruction) in needed.iter().enumerate() {
            let around_loop = self
                .model
                .domains
                .incoming(*instruction, block)
                .into_iter()
                .filter(|(_, from)| *from == block);
            let operands = instruction.operands().filter(|_| !instruction.is(LlvmOpcode::Phi));
            for operand in operands
                .chain(around_loop.map(|(value, _)| value))
                .filter_map(|value| position.get(&value))
            {
                merge(&mut leaders, user, *operand);
            }
        }
        let ordered: Vec<_> =
            (0..needed.len()).filter(|level| needed[*level].flags().touches_memory).collect();
        for (index, &later) in ordered.iter().enumerate() {
            if let Some(first) =
                ordered[..index].iter().position(|earlier| leaders[*earlier] == leaders[later])
            {
                for &between in &ordered[first..index] {
                    if leaders[between] != leaders[later] {
                        merge(&mut leaders, later, between);
                    }
                }
            }
        }
        // A PHI whose other edges come from error blocks is not worth a statement of its own.
        for (level, &phi) in needed.iter().enumerate().filter(|_| block != self.region.entry) {
            let is_decided =
                phi.operands().count() > 1 && self.model.domains.incoming(phi, block).len() == 1;
            if let Some(&access) = ordered.first().filter(|_| phi.is(LlvmOpcode::Phi) && is_decided)
            {
                merge(&mut leaders, level, access);
            }
        }
        // A group that touches memory is ordered by its first access.
        let order_key = |leader: usize| {
            ordered.iter().copied().find(|level| leaders[*level] == leader).unwrap_or(leader)
        };
        let mut groups: std::collections::BTreeMap<usize, Vec<Value>> = Default::default();
        for (instruction, leader) in needed.iter().zip(&leaders) {
            groups.entry(order_key(*leader)).or_default().push(*instruction);
        }
        groups.into_values().collect()
    }
}

fn suffix(index: usize, main: usize) -> String {
    match ('a'..='z').nth(index) {
        _ if index == main => String::new(),
        Some(letter) => format!("_{letter}"),
        None => format!("_{index}"),
    }
}
