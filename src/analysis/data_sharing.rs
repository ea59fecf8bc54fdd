//! How the iterations of one loop share each array that the loop writes.
//!
//! The input is the IR as the frontend builds it: dimensions are iterators, and scalars are SSA
//! values and PHIs. Most arrays are settled by their subscripts alone, and the others by isl on
//! [runs](super::footprints), so the time is about linear in the size of the loop.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use isl_sys::{DimType, Map, Result};

use super::footprints::{AccessKind, AccessRun, collect_access_runs};
use super::loop_forest::LoopSpan;
use super::program_order::StatementPair;
use crate::ir::{Affine, ArrayId, Expr, MemoryKind, Scop};

/// The most pairs of runs of one array that isl compares.
const MAX_RUN_PAIRS: usize = 2000;

#[derive(Clone, Debug)]
pub enum DataSharing {
    /// Iterations may run in lockstep: they access different elements, or the earlier iteration's
    /// access also comes first in the loop body.
    Lockstep,
    /// No value flows between iterations, so each can have a copy of the array.
    Private(PrivateArray),
    /// The accesses must keep their order across iterations.
    Carried,
}

#[derive(Clone, Debug)]
pub struct PrivateArray {
    /// The loads that may see elements from before the loop, which the loop never writes.
    pub exposed_reads: Vec<AccessRun>,
    /// Stores that cover all elements that an iteration writes. Empty if nothing reads them later.
    pub live_out_writes: Vec<AccessRun>,
    pub runs: Vec<AccessRun>,
}

/// Classifies each array that `span` writes.
pub fn classify_arrays(scop: &Scop, span: &LoopSpan) -> Result<BTreeMap<ArrayId, DataSharing>> {
    let mut is_read_outside: Vec<bool> =
        scop.arrays.iter().map(|array| array.is_live_out).collect();
    for (_, statement) in scop.statements.iter_enumerated().filter(|(id, _)| !span.contains(*id)) {
        for (_, array_ref) in statement.body.accesses().filter(|(access, _)| access.is_load()) {
            is_read_outside[array_ref.array.index()] = true;
        }
    }
    let mut classes = BTreeMap::new();
    for (array, runs) in collect_access_runs(scop, span) {
        if runs.iter().any(|run| run.kind.is_write()) {
            let is_read_outside = is_read_outside[array.index()];
            let accesses = ArrayAccesses { scop, depth: span.depth, runs: &runs, is_read_outside };
            classes.insert(array, accesses.classify(scop.arrays[array].kind)?);
        }
    }
    Ok(classes)
}

/// The accesses to one array in the loop at `depth`.
struct ArrayAccesses<'a> {
    scop: &'a Scop,
    depth: usize,
    runs: &'a [AccessRun],
    is_read_outside: bool,
}

impl ArrayAccesses<'_> {
    fn classify(&self, kind: MemoryKind) -> Result<DataSharing> {
        let write_count = self.runs.iter().filter(|run| run.kind.is_write()).count();
        let private = if kind != MemoryKind::Array {
            self.privatize_scalar(kind)
        } else if self.has_separating_subscript() {
            return Ok(DataSharing::Lockstep);
        } else if write_count * self.runs.len() > MAX_RUN_PAIRS {
            None
        } else if self.runs.iter().all(|run| !run.first.has_dimension(self.depth)) {
            self.privatize_array()?
        } else if self.are_conflicts_forward()? {
            return Ok(DataSharing::Lockstep);
        } else {
            None
        };
        Ok(private.map_or(DataSharing::Carried, DataSharing::Private))
    }

    /// A definition dominates its uses, so only a PHI of the loop's header is read before it is
    /// written.
    fn privatize_scalar(&self, kind: MemoryKind) -> Option<PrivateArray> {
        let first = self.runs.iter().min_by_key(|run| (run.statement, run.instructions[0]))?;
        let writes = self.runs.iter().filter(|run| run.kind.is_write() && self.is_read_outside);
        let live_out_writes: Vec<_> = writes.cloned().collect();
        let is_last_value_known = kind == MemoryKind::Value
            || live_out_writes.iter().all(|run| run.kind == AccessKind::Write);
        // A result that only later code reads is cheapest as a store for each lane in turn.
        let is_result = |run: &AccessRun| {
            run.kind.is_write() && self.scop.statements[run.statement].rank() == self.depth + 1
        };
        (first.kind.is_write() && is_last_value_known && !self.runs.iter().all(is_result)).then(
            || PrivateArray {
                exposed_reads: Vec::new(),
                live_out_writes,
                runs: self.runs.to_vec(),
            },
        )
    }

    /// Whether one subscript of every access is `step * iterator + offset + invariant`, with
    /// offsets less than a step apart.
    fn has_separating_subscript(&self) -> bool {
        let rank = self.runs[0].first.subscripts.len();
        (0..rank).any(|position| {
            let model = &self.runs[0].first.subscripts[position];
            let step = model.coefficient(&Expr::Dimension(self.depth)).unwrap_or(0);
            let is_inner = |leaf: &Expr| matches!(leaf, Expr::Dimension(at) if *at > self.depth);
            let offsets = self.runs.iter().try_fold((0, 0), |(min, max), run| {
                let offset = run.first.subscripts[position].offset_from(model)?;
                let length = if position + 1 == rank { run.length } else { 1 };
                Some((offset.min(min), (offset + length - 1).max(max)))
            });
            !model.mentions(&is_inner) && offsets.is_some_and(|(min, max)| max - min < step.abs())
        })
    }

    /// Whether each access that conflicts with one of a later iteration also runs first in lockstep.
    fn are_conflicts_forward(&self) -> Result<bool> {
        let depth = self.depth;
        let footprints: Vec<Map> =
            self.runs.iter().map(|run| run.build_footprint(self.scop, depth + 1)).collect();
        for (earlier, earlier_footprint) in self.runs.iter().zip(&footprints) {
            for (later, later_footprint) in self.runs.iter().zip(&footprints) {
                if !(earlier.kind.is_write() || later.kind.is_write())
                    || self.precedes_in_lockstep(earlier, later)
                {
                    continue;
                }
                let pairs =
                    earlier_footprint.clone().apply_range(later_footprint.clone().reverse());
                let pairs = (0..depth)
                    .fold(pairs, |pairs, outer| {
                        pairs.equate(DimType::In, outer, DimType::Out, outer)
                    })
                    .order_lt(DimType::In, depth, DimType::Out, depth);
                if !self.is_always_empty(pairs)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn precedes_in_lockstep(&self, first: &AccessRun, second: &AccessRun) -> bool {
        let statements = &self.scop.statements;
        statements[first.statement].common_depth(&statements[second.statement]) == self.depth + 1
            && (first.statement, first.instructions.iter().max())
                < (second.statement, second.instructions.iter().min())
    }

    /// No subscript may involve the loop's iterator.
    fn privatize_array(&self) -> Result<Option<PrivateArray>> {
        let writes = self.runs.iter().filter(|run| run.kind == AccessKind::Write);
        let writes: Vec<_> = writes
            .filter(|run| !run.follows_store)
            .map(|run| (run, run.build_relation(self.scop)))
            .collect();
        let mut exposed_reads = Vec::new();
        for run in
            self.runs.iter().filter(|run| run.kind != AccessKind::Write && !run.follows_store)
        {
            let Some(exposed) = self.find_exposed_accesses(run, &writes)? else { continue };
            let rank = self.scop.statements[run.statement].rank();
            let exposed = exposed.project_out(DimType::In, self.depth, rank - self.depth);
            if run.kind != AccessKind::Read {
                return Ok(None);
            }
            for (write, _) in &writes {
                let written = write.build_footprint(self.scop, self.depth);
                if !self.is_always_empty(written.intersect(&exposed))? {
                    return Ok(None);
                }
            }
            exposed_reads.push(run.clone());
        }
        // An exposed read may see what the loop wrote in an earlier iteration of an outer loop.
        let is_live_out = self.is_read_outside || self.depth > 0 && !exposed_reads.is_empty();
        let writes = writes.iter().map(|(run, _)| *run).filter(|_| is_live_out);
        let live_out_writes = self.drop_covered_writes(writes)?;
        Ok(Some(PrivateArray { exposed_reads, live_out_writes, runs: self.runs.to_vec() }))
    }

    /// The instances and elements of `run` that none of `writes` has stored earlier in the same
    /// iteration of the loop, or `None` if there are none.
    fn find_exposed_accesses(
        &self,
        run: &AccessRun,
        writes: &[(&AccessRun, Map)],
    ) -> Result<Option<Map>> {
        let sink = &self.scop.statements[run.statement];
        let mut exposed = run.build_relation(self.scop);
        for (write, stored) in writes {
            let source = &self.scop.statements[write.statement];
            let order = write.statement.cmp(&run.statement);
            let may_precede = order == Ordering::Less || source.common_depth(sink) > self.depth + 1;
            if may_precede && may_overlap(write, run) {
                let earlier =
                    StatementPair { source, sink }.before(order, self.depth + 1).reverse();
                exposed = exposed.subtract(earlier.apply_range(stored)).coalesce();
                if self.is_always_empty(exposed.clone())? {
                    return Ok(None);
                }
            }
        }
        Ok(Some(exposed))
    }

    fn drop_covered_writes<'r>(
        &self,
        writes: impl Iterator<Item = &'r AccessRun>,
    ) -> Result<Vec<AccessRun>> {
        let (mut kept, mut covered) = (Vec::new(), None::<Map>);
        for run in writes {
            let footprint = run.build_footprint(self.scop, self.depth + 1);
            covered = Some(match covered {
                Some(covered) if footprint.is_subset(&covered)? => covered,
                covered => {
                    kept.push(run.clone());
                    covered.into_iter().fold(footprint, Map::union).coalesce()
                }
            });
        }
        Ok(kept)
    }

    fn is_always_empty(&self, relation: Map) -> Result<bool> {
        relation.intersect_params(&self.scop.context).is_empty()
    }
}

/// False if constant subscripts show that the runs share no element.
fn may_overlap(a: &AccessRun, b: &AccessRun) -> bool {
    let rank = a.first.subscripts.len();
    let constants = a.first.subscripts.iter().zip(&b.first.subscripts).enumerate();
    !constants.into_iter().any(|(position, (x, y))| {
        let [a_length, b_length] =
            [a, b].map(|run| if position + 1 == rank { run.length } else { 1 });
        let both = Affine::as_constant(x).zip(y.as_constant());
        both.is_some_and(|(x, y)| x + a_length <= y || y + b_length <= x)
    })
}
