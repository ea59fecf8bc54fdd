//! Verifies a plan against the IR, with none of the scheduler's analyses.
//!
//! [`speculation`] proves the IR that the scheduler received against the IR with all its predicates.
//! [`storage`] proves the scheduler's changes of storage against that. This module then computes the
//! conflicting pairs of instances, and walks down the schedule tree with them: each node must order
//! the pairs that it separates as the source does, and pass every instance to exactly one child.
//! [`contraction`] runs later, once the temporaries have their sizes.

mod buffers;
mod conflicts;
pub mod contraction;
mod flow;
mod lanes;
mod padding;
mod parallel;
mod reduction;
mod speculation;
mod storage;
mod terms;
#[cfg(test)]
mod tests;

use isl_sys::{Map, Set};

use crate::diagnostics::RejectReason;
use crate::ir::{Affine, ArrayRef, Scop, StmtId, Symbol, sets};
use crate::schedule::tree::{
    Leaf, LocalBuffer, LoopKind, RegisterTileDimension, Remainder, ScheduleDimension, ScheduleLoop,
    SchedulePath, ScheduleTree,
};
use crate::schedule::{Instances, Plan};
use buffers::BufferContents;
use conflicts::Conflict;
pub use speculation::verify_speculation;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum VerifierError {
    #[error("an instance would run twice or not at all")]
    Coverage,
    #[error("two accesses to one element would change order")]
    Order,
    #[error("two accesses to one element would run at once")]
    Race,
    #[error("a buffer would hold a stale value")]
    StaleValue,
    #[error("an empty lane would have an effect")]
    Padding,
    #[error("a statement would compute something else")]
    Rewrite,
    #[error("two live elements would share storage")]
    Shared,
    #[error("memory would be accessed that the source need not access")]
    ExtraAccess,
    #[error("a buffer would not hold the values that replace its loads")]
    BufferContents,
    #[error(transparent)]
    Isl(#[from] isl_sys::Error),
}

impl From<VerifierError> for RejectReason {
    fn from(error: VerifierError) -> Self {
        match error {
            VerifierError::Isl(error) => error.into(),
            error => Self::Internal(format!("the verifier rejected the plan, because {error}")),
        }
    }
}

type VerifierResult = Result<(), VerifierError>;

fn require(holds: bool, error: VerifierError) -> VerifierResult {
    if holds { Ok(()) } else { Err(error) }
}

/// `source` is the IR that the scheduler received.
pub fn verify(source: &Scop, plan: &Plan) -> VerifierResult {
    if plan.is_outer_loop_vectorized() {
        return lanes::verify_lanes(&plan.scop, &plan.tree, 0);
    }
    storage::verify_storage(source, &plan.scop, plan.statements)?;
    verify_schedule(plan)
}

fn verify_schedule(plan: &Plan) -> VerifierResult {
    let (scop, tree, statements) = (&plan.scop, &plan.tree, plan.statements);
    require(
        tree.statements().into_iter().map(|id| id.index()).eq(0..statements),
        VerifierError::Coverage,
    )?;
    let conflicts = conflicts::find_conflicts(scop, statements)?;
    let mut instances = Instances::all(scop, tree);
    instances.0.values_mut().for_each(|set| *set = set.clone().intersect_params(&scop.context));
    let (path, lanes, loops, buffers) = Default::default();
    VerifierContext {
        scop,
        statement_count: statements,
        instances,
        conflicts,
        path,
        lanes,
        loops,
        buffers,
    }
    .verify(tree)
}

/// The state of the walk at one node.
#[derive(Clone)]
struct VerifierContext<'a> {
    scop: &'a Scop,
    /// The number of statements that are not the copies of local buffers.
    statement_count: usize,
    instances: Instances,
    /// The pairs that no enclosing node has separated.
    conflicts: Vec<Conflict>,
    path: SchedulePath,
    lanes: Vec<&'a RegisterTileDimension>,
    loops: Vec<&'a ScheduleLoop>,
    buffers: Vec<BufferContents<'a>>,
}

impl<'a> VerifierContext<'a> {
    fn verify(&self, tree: &'a ScheduleTree) -> VerifierResult {
        self.verify_threads(tree)?;
        let mut inside = Self { path: self.path.inside(tree), ..self.clone() };
        match tree {
            ScheduleTree::Block(leaves) => return self.verify_block(leaves),
            ScheduleTree::Sequence(parts) => return self.verify_sequence(parts),
            ScheduleTree::Filter(parts, _) => {
                for (id, part) in parts {
                    let is_kept = self
                        .instances
                        .0
                        .get(id)
                        .map_or(Ok(true), |set| set.is_subset(&part.instances))?;
                    require(is_kept, VerifierError::Coverage)?;
                }
            }
            ScheduleTree::ScheduleLoop(header, _) => {
                require(header.step == 1 || !header.is_point_loop(), VerifierError::Coverage)?;
                inside.instances =
                    self.instances.within(&header.dimension, header.variable, header.step)?;
                inside.verify_order(&header.dimension, header.kind == LoopKind::Independent)?;
                inside.keep_within(&header.dimension, header.variable, header.step)?;
                inside.loops.push(header);
            }
            ScheduleTree::RegisterTile(tile, _) => {
                for lane in &tile.dimensions {
                    let within =
                        self.instances.within(&lane.dimension, lane.tile_start, lane.size)?;
                    for (id, set) in &self.instances.0 {
                        require(set.is_subset(&within.0[id])?, VerifierError::Coverage)?;
                    }
                    if lane.width > 1 {
                        inside.verify_order(&lane.dimension, true)?;
                    }
                }
                inside.lanes.extend(&tile.dimensions);
                match &tile.remainder {
                    Remainder::Absent => return Err(VerifierError::Coverage),
                    Remainder::ScalarLoops => {}
                    Remainder::Padded => self.verify_padding(tree, &tile.dimensions)?,
                    Remainder::Separate(remainder) => self.verify(remainder)?,
                }
            }
            ScheduleTree::LocalBuffer(local, body) => {
                self.verify_buffer_coherence(local, body)?;
                inside.buffers.push(self.verify_copies(local, body)?);
            }
        }
        inside.verify(&tree.children()[0])
    }

    /// No pair may point backwards along `dimension`; if it `is_parallel`, none may move along it.
    fn verify_order(&self, dimension: &ScheduleDimension, is_parallel: bool) -> VerifierResult {
        for conflict in &self.conflicts {
            let [from, to] =
                [conflict.from, conflict.to].map(|id| self.build_schedule_map(dimension, id));
            let is_possible = |order: Map| conflict.pairs.is_disjoint(&order).map(|never| !never);
            if is_parallel || !conflict.commutes {
                require(!is_possible(from.clone().lex_gt_map(&to))?, VerifierError::Order)?;
            }
            require(!(is_parallel && is_possible(from.lex_lt_map(to))?), VerifierError::Race)?;
        }
        Ok(())
    }

    fn build_schedule_map(&self, dimension: &ScheduleDimension, id: StmtId) -> Map {
        sets::function_map(std::slice::from_ref(&dimension[&id]), self.scop.statements[id].rank())
    }

    /// Keeps the pairs of one iteration.
    fn keep_within(
        &mut self,
        dimension: &ScheduleDimension,
        variable: Symbol,
        step: i64,
    ) -> VerifierResult {
        let select_iteration =
            |id: StmtId| dimension[&id].within(variable, step, self.scop.statements[id].rank());
        for conflict in std::mem::take(&mut self.conflicts) {
            self.conflicts.extend(
                conflict
                    .between(&select_iteration(conflict.from), &select_iteration(conflict.to))?,
            );
        }
        Ok(())
    }

    fn verify_sequence(&self, parts: &'a [ScheduleTree]) -> VerifierResult {
        let partitions: Vec<Instances> = parts.iter().map(|part| self.instances.of(part)).collect();
        for (id, all) in &self.instances.0 {
            let subsets: Vec<&Set> =
                partitions.iter().filter_map(|partition| partition.0.get(id)).collect();
            let covered =
                sets::union(subsets.iter().copied().cloned()).ok_or(VerifierError::Coverage)?;
            require(all.is_subset(&covered)?, VerifierError::Coverage)?;
            for (index, set) in subsets.iter().enumerate() {
                subsets[..index].iter().try_for_each(|other| {
                    require(set.is_disjoint(other)?, VerifierError::Coverage)
                })?;
            }
        }
        for (index, (part, partition)) in parts.iter().zip(&partitions).enumerate() {
            let mut inside =
                Self { instances: partition.clone(), conflicts: Vec::new(), ..self.clone() };
            for conflict in &self.conflicts {
                let Some(from) = partition.0.get(&conflict.from) else { continue };
                for earlier in
                    partitions[..index].iter().filter_map(|partition| partition.0.get(&conflict.to))
                {
                    require(
                        conflict.commutes || conflict.between(from, earlier)?.is_none(),
                        VerifierError::Order,
                    )?;
                }
                if let Some(to) = partition.0.get(&conflict.to) {
                    inside.conflicts.extend(conflict.between(from, to)?);
                }
            }
            inside.verify(part)?;
        }
        Ok(())
    }

    fn verify_block(&self, leaves: &[Leaf]) -> VerifierResult {
        let mut inside = self.clone();
        for lane in &self.lanes {
            inside.verify_order(&lane.dimension, false)?;
            inside.keep_within(&lane.dimension, lane.symbol, 1)?;
        }
        let find_position = |id| leaves.iter().position(|leaf| leaf.statement == id);
        for (index, leaf) in leaves.iter().enumerate() {
            let is_one_instance = !self
                .path
                .binding(self.scop, leaf.statement)
                .values
                .iter()
                .any(Affine::has_dimensions);
            require(
                is_one_instance && find_position(leaf.statement) == Some(index),
                VerifierError::Coverage,
            )?;
            self.verify_leaf_body(leaf)?;
        }
        let is_kept = |conflict: &Conflict| {
            conflict.commutes || find_position(conflict.from) < find_position(conflict.to)
        };
        require(inside.conflicts.iter().all(is_kept), VerifierError::Order)
    }

    /// While a buffer is in use, nothing else may write its source elements, or read those that change.
    fn verify_buffer_coherence(&self, local: &LocalBuffer, body: &ScheduleTree) -> VerifierResult {
        let is_source = |array_ref: &ArrayRef| array_ref.array != local.buffer;
        let mut buffered =
            self.instances.copies(local, false)?.footprints(&local.copy_in, &is_source)?;
        require(
            local.copy_out.is_some() || local.users.iter().all(|user| !user.writes),
            VerifierError::StaleValue,
        )?;
        if let Some(copy_out) = &local.copy_out {
            buffered.extend(self.instances.copies(local, true)?.footprints(copy_out, &is_source)?);
        }
        let is_at_risk = |array_ref: &ArrayRef| {
            let is_written = |id: StmtId| {
                self.scop.statements[id].body.stores().any(|stored| stored.array == array_ref.array)
            };
            buffered.iter().any(|footprint| footprint.array == array_ref.array)
                && body.statements().into_iter().any(is_written)
        };
        for other in self.instances.footprints(body, &is_at_risk)? {
            for footprint in buffered.iter().filter(|footprint| {
                footprint.array == other.array && (footprint.writes || other.writes)
            }) {
                require(
                    footprint.elements.is_disjoint(&other.elements)?,
                    VerifierError::StaleValue,
                )?;
            }
        }
        Ok(())
    }
}
