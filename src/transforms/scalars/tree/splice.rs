//! Puts the trees that succeeded into the statement, and accounts for them.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;
use isl_sys::{Result, Set};

use super::{Forwarder, Method};
use crate::analysis::ProgramPoint;
use crate::ir::{Body, InstructionId, Statement};
use crate::transforms::scalars::ForwardCounts;

/// A statement with its operand trees forwarded.
pub struct SpliceResult {
    pub statement: Statement,
    pub counts: ForwardCounts,
    /// The loads that remain but may be forwarded on a part of the domain, with such a part.
    pub cuts: Vec<(InstructionId, Set)>,
    /// The loads of scalars that are gone.
    pub forwarded: Vec<InstructionId>,
    /// Where each node of the old body went.
    pub new_ids: IndexVec<InstructionId, InstructionId>,
    /// The square roots that now set `errno` in this statement as well, for all their instances.
    pub moved_sqrts: Vec<ProgramPoint>,
}

impl Forwarder<'_, '_> {
    /// Forwards those of the target's `loads` that can be.
    pub fn forward(mut self, loads: &[InstructionId]) -> Result<SpliceResult> {
        let (mut roots, mut cuts) = (BTreeMap::new(), Vec::new());
        for &load in loads {
            match self.obtain(0, load)? {
                Ok(root) => drop(roots.insert(load, root)),
                Err(cut) => cuts.extend(cut.map(|cut| (load, cut))),
            }
        }
        let (statement, new_ids) = self.splice(&roots);
        let mut counts = ForwardCounts { statements: roots.len().min(1), ..Default::default() };
        roots.values().for_each(|&root| self.count_tree(root, &mut counts));
        let moved_sqrts = self.moved_sqrts(roots.values().copied())?;
        Ok(SpliceResult {
            statement,
            new_ids,
            counts,
            cuts,
            forwarded: roots.into_keys().collect(),
            moved_sqrts,
        })
    }

    /// A node that several trees share counts for each.
    fn count_tree(&self, root: InstructionId, counts: &mut ForwardCounts) {
        counts.trees += 1;
        let (mut pending, mut seen) = (vec![root], BTreeSet::from([root]));
        while let Some(inst) = pending.pop() {
            match self.steps[inst].method {
                Method::Leaf => {}
                Method::ReadOnly => counts.read_only += 1,
                Method::Copy => counts.instructions += 1,
                Method::KnownLoad => counts.known_loads += 1,
                Method::Reload => counts.reloads += 1,
            }
            pending.extend(self.staging.body[inst].inputs().filter(|&input| seen.insert(input)));
        }
    }

    fn moved_sqrts(&self, trees: impl Iterator<Item = InstructionId>) -> Result<Vec<ProgramPoint>> {
        let (program_order, is_used) =
            (&self.tracer.program_order, self.staging.body.compute_backward_slice(trees));
        let mut moved = Vec::new();
        for inst in self.staging.body.effects().filter(|&inst| is_used[inst]) {
            let (frame, original) = self.steps[inst].origin;
            let frame = &self.frames[frame];
            let repeated = frame.domain.clone().apply(&frame.instances);
            if program_order
                .is_always_empty(&program_order.domain(frame.stmt).clone().subtract(repeated))?
            {
                moved.push(frame.point(original));
            }
        }
        Ok(moved)
    }

    /// The target, with the trees in front and without the loads that they replace.
    fn splice(
        &mut self,
        roots: &BTreeMap<InstructionId, InstructionId>,
    ) -> (Statement, IndexVec<InstructionId, InstructionId>) {
        let old = self.tracer.statement(self.frames[0].target);
        for (&load, &root) in
            roots.iter().filter(|(_, root)| self.steps[**root].method == Method::Reload)
        {
            let reload = &mut self.staging.body[root];
            reload.provenance.original.clone_from(&old.body[load].provenance.original);
            reload.source = old.body[load].source;
        }
        let mut new = Body::default();
        let staged = new.append_slice(&self.staging.body, roots.values().copied());
        let mut new_ids = IndexVec::<InstructionId, InstructionId>::new();
        for inst in old.body.ids() {
            let read_only = || self.read_only.get(&old.body[inst].array()?);
            let replacement = roots.get(&inst).or_else(read_only).and_then(|&root| staged[root]);
            let new_id = replacement
                .unwrap_or_else(|| new.push(old.body[inst].with_inputs(|input| new_ids[input])));
            new_ids.push(new_id);
        }
        (self.staging.with_body(new), new_ids)
    }
}
