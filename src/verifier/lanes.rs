//! Verifies the order of accesses in a plan of the outer-loop vectorizer.
//!
//! Such a plan keeps the source's loops, except that a tile of consecutive iterations runs as a
//! sequence of parts, each in lockstep or one iteration after the other. Of two accesses to one
//! element, that of the earlier iteration must still come first. Lane buffers are not verified.

use std::collections::BTreeMap;

use isl_sys::{DimType, Map, Set};

use super::{VerifierError, VerifierResult, require};
use crate::ir::{ArrayId, ArrayRef, Instruction, InstructionId, Opcode, Operation, Scop, sets};
use crate::schedule::tree::{Leaf, ScheduleTree};

/// A load or a store in a tile.
#[derive(Clone, Copy)]
struct LaneAccess<'a> {
    part_index: usize,
    is_lockstep: bool,
    leaf: &'a Leaf,
    /// Whether it runs only in the last iteration of a tile.
    is_in_last_lane: bool,
    id: InstructionId,
    array_ref: &'a ArrayRef,
}

impl LaneAccess<'_> {
    fn is_store(&self) -> bool {
        self.leaf.body[self.id].is_store()
    }

    /// Whether it is the load in `x = select(predicate, value, x)`, which stands for a predicated store.
    fn is_merge_load(&self) -> bool {
        let (body, users) = (&self.leaf.body, self.leaf.body.users());
        let [select] = users[self.id][..] else { return false };
        matches!(body[select].opcode, Opcode::Compute(Operation::Select, _))
            && body[select].operands[2] == self.id
            && users[select].iter().all(|user| body[*user].array_ref() == Some(self.array_ref))
    }
}

/// The loop that has lanes.
struct VectorLoop<'a> {
    scop: &'a Scop,
    depth: usize,
}

/// `depth` is the number of source loops around `tree`.
pub fn verify_lanes(scop: &Scop, tree: &ScheduleTree, depth: usize) -> VerifierResult {
    let mut inner_depth = depth;
    if tree.is_dimensionless_tile() {
        VectorLoop { scop, depth }.verify_tile(&tree.children()[0])?;
    } else if matches!(tree, ScheduleTree::ScheduleLoop(header, _) if header.is_point_loop()) {
        inner_depth += 1;
    }
    tree.children().iter().try_for_each(|child| verify_lanes(scop, child, inner_depth))
}

impl VectorLoop<'_> {
    fn verify_tile(&self, body: &ScheduleTree) -> VerifierResult {
        let parts = match body {
            ScheduleTree::Sequence(parts) => parts.as_slice(),
            part => std::slice::from_ref(part),
        };
        let mut accesses: BTreeMap<ArrayId, Vec<LaneAccess>> = BTreeMap::new();
        for (part_index, part) in parts.iter().enumerate() {
            let is_lockstep = matches!(part, ScheduleTree::RegisterTile(tile, _)
                if tile.dimensions.iter().any(|dimension| dimension.width > 1));
            for leaf in part.leaves() {
                let is_in_last_lane = match part {
                    ScheduleTree::Filter(subdomains, _) => {
                        self.has_no_successors(leaf, &subdomains[&leaf.statement].instances)?
                    }
                    _ => false,
                };
                for (id, array_ref) in leaf.body.indexed_accesses() {
                    let access = LaneAccess {
                        part_index,
                        is_lockstep,
                        leaf,
                        is_in_last_lane,
                        id,
                        array_ref,
                    };
                    accesses.entry(array_ref.array).or_default().push(access);
                }
            }
        }
        for (array, accesses) in accesses {
            if self.scop.arrays[array].is_register() && self.is_uniform_scalar(&accesses) {
                continue;
            }
            if !self.scop.is_local_buffer(array) && accesses.iter().any(LaneAccess::is_store) {
                self.verify_array(&accesses)?;
            }
        }
        Ok(())
    }

    /// Whether the next iteration repeats none of `instances`. In a full tile they are then in the last lane.
    fn has_no_successors(&self, leaf: &Leaf, instances: &Set) -> isl_sys::Result<bool> {
        let domain = &self.scop.statements[leaf.statement].domain;
        sets::translate(instances, self.depth, 1)?.is_disjoint(domain)
    }

    /// Whether each iteration stores the scalar before it loads it, and all store the same values.
    fn is_uniform_scalar(&self, accesses: &[LaneAccess]) -> bool {
        let is_varying = |store: &LaneAccess| {
            let has_iterator = |instruction: &Instruction| {
                instruction.functions().iter().any(|index| index.has_dimension(self.depth))
            };
            store.leaf.body.compute_transitive_users(has_iterator)[store.id]
        };
        (accesses[0].is_store() || accesses[0].is_merge_load())
            && !accesses.iter().filter(|access| access.is_store()).any(is_varying)
    }

    /// Compares the accesses of one leaf and kind as a group, and one by one only if groups conflict.
    fn verify_array(&self, accesses: &[LaneAccess]) -> VerifierResult {
        let mut groups: BTreeMap<_, Vec<LaneAccess>> = BTreeMap::new();
        for access in accesses {
            let key = (access.part_index, access.leaf.statement, access.is_store());
            groups.entry(key).or_default().push(*access);
        }
        let groups: Vec<_> =
            groups.values().map(|group| (group, self.build_footprint(group))).collect();
        for (earlier, earlier_footprint) in &groups {
            for (later, later_footprint) in &groups {
                let pairs = earlier.iter().flat_map(|a| later.iter().map(move |b| (*a, *b)));
                let mut reversed = pairs.filter(|(a, b)| !self.keeps_order(a, b)).peekable();
                if reversed.peek().is_none()
                    || !self.conflicts(earlier_footprint, later_footprint)?
                {
                    continue;
                }
                for (a, b) in reversed {
                    let [a, b] = [a, b].map(|access| self.build_footprint(&[access]));
                    require(!self.conflicts(&a, &b)?, VerifierError::Order)?;
                }
            }
        }
        Ok(())
    }

    /// Whether `earlier` runs before `later` of any later iteration, or neither is a store.
    fn keeps_order(&self, earlier: &LaneAccess, later: &LaneAccess) -> bool {
        let [first, second] = [earlier, later].map(|access| access.leaf.statement);
        let shares_inner_loop = self.scop.statements[first]
            .common_depth(&self.scop.statements[second])
            > self.depth + 1;
        let is_first_in_part =
            !earlier.is_lockstep || !shares_inner_loop && (first, earlier.id) < (second, later.id);
        !(earlier.is_store() || later.is_store())
            || earlier.is_in_last_lane
            || earlier.part_index < later.part_index
            || earlier.part_index == later.part_index && is_first_in_part
    }

    /// Maps the iterators up to the vector loop's to the elements that `group` accesses.
    fn build_footprint(&self, group: &[LaneAccess]) -> Map {
        let statement = &self.scop.statements[group[0].leaf.statement];
        let rank = statement.rank();
        let mut elements: Vec<_> =
            group.iter().map(|access| &access.array_ref.subscripts).collect();
        elements.sort_unstable();
        elements.dedup();
        let relations = elements.into_iter().map(|subscripts| sets::function_map(subscripts, rank));
        let relation = relations.reduce(Map::union).expect("a group has an access");
        relation
            .coalesce()
            .intersect_domain(statement.domain.clone().intersect_params(&self.scop.context))
            .project_out(DimType::In, self.depth + 1, rank - self.depth - 1)
    }

    /// Whether an element of `earlier` is also one of `later` in a later iteration.
    fn conflicts(&self, earlier: &Map, later: &Map) -> isl_sys::Result<bool> {
        let pairs = earlier.clone().apply_range(later.clone().reverse());
        let pairs = (0..self.depth)
            .fold(pairs, |pairs, outer| pairs.equate(DimType::In, outer, DimType::Out, outer));
        Ok(!pairs.order_lt(DimType::In, self.depth, DimType::Out, self.depth).is_empty()?)
    }
}
