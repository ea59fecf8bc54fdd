//! The accesses of a loop, summarized for each array.
//!
//! An unrolled body accesses many adjacent elements, such as `u[j][i][0]` to `u[j][i][4]`. These form
//! one *run*, so that the work in isl grows with the number of runs and not of instructions.

use std::collections::{BTreeMap, HashSet};

use isl_sys::{DimType, Map};

use super::loop_forest::LoopSpan;
use crate::ir::{Affine, ArrayId, ArrayRef, Instruction, InstructionId, Scop, StmtId, sets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessKind {
    Read,
    /// A load under a predicate.
    MayRead,
    Write,
    /// A store under a predicate.
    MayWrite,
}

impl AccessKind {
    fn of(access: &Instruction) -> Self {
        match (access.is_store(), access.predicate) {
            (false, None) => Self::Read,
            (false, Some(_)) => Self::MayRead,
            (true, None) => Self::Write,
            (true, Some(_)) => Self::MayWrite,
        }
    }

    pub fn is_write(self) -> bool {
        matches!(self, Self::Write | Self::MayWrite)
    }
}

/// Accesses of one kind, in one statement, to consecutive elements along the last dimension.
#[derive(Clone, Debug)]
pub struct AccessRun {
    pub statement: StmtId,
    pub kind: AccessKind,
    /// Whether an earlier instruction of the statement is sure to have stored each element.
    pub follows_store: bool,
    pub first: ArrayRef,
    pub length: i64,
    /// Its loads or stores, by element.
    pub instructions: Vec<InstructionId>,
}

impl AccessRun {
    /// Maps each instance of the statement to the elements of the run.
    pub fn build_relation(&self, scop: &Scop) -> Map {
        let statement = &scop.statements[self.statement];
        if self.length == 1 {
            return statement.build_relation(&self.first).intersect_domain(&statement.domain);
        }
        let (rank, offset) = (statement.rank(), Affine::dimension(statement.rank()));
        let mut subscripts = self.first.subscripts.clone();
        let last = subscripts.pop().expect("a run of several elements has a dimension");
        subscripts.push(last + &offset);
        let in_run = offset.nonnegative(rank + 1);
        let in_run = in_run.intersect((-offset + (self.length - 1)).nonnegative(rank + 1));
        sets::function_map(&subscripts, rank + 1)
            .intersect_domain(in_run)
            .project_out(DimType::In, rank, 1)
            .intersect_domain(&statement.domain)
    }

    /// Maps the iterators of the outer `depth` loops to the elements that the run accesses there.
    pub fn build_footprint(&self, scop: &Scop, depth: usize) -> Map {
        let rank = scop.statements[self.statement].rank();
        self.build_relation(scop).project_out(DimType::In, depth, rank - depth)
    }
}

/// The runs of each array that `span` accesses, by statement.
pub fn collect_access_runs(scop: &Scop, span: &LoopSpan) -> BTreeMap<ArrayId, Vec<AccessRun>> {
    let mut runs: BTreeMap<ArrayId, Vec<AccessRun>> = BTreeMap::new();
    for statement in span.statement_ids() {
        let body = &scop.statements[statement].body;
        let mut stored = HashSet::new();
        let mut accesses = Vec::new();
        for (id, array_ref) in body.indexed_accesses() {
            accesses.push((AccessKind::of(&body[id]), stored.contains(array_ref), array_ref, id));
            stored.extend(body[id].is_must_write().then_some(array_ref));
        }
        accesses.sort_unstable();
        for (kind, follows_store, array_ref, id) in accesses {
            let array_runs = runs.entry(array_ref.array).or_default();
            let extended = array_runs.last_mut().and_then(|run| {
                let is_alike = (run.statement, run.kind, run.follows_store)
                    == (statement, kind, follows_store);
                let length = [run.length, run.length + 1]
                    .into_iter()
                    .find(|length| is_alike && run.first.offset_in_row(length - 1) == *array_ref)?;
                Some((run, length))
            });
            match extended {
                Some((run, length)) => {
                    run.length = length;
                    run.instructions.push(id);
                }
                None => array_runs.push(AccessRun {
                    statement,
                    kind,
                    follows_store,
                    first: array_ref.clone(),
                    length: 1,
                    instructions: vec![id],
                }),
            }
        }
    }
    runs
}
