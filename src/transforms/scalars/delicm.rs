//! Moves a scalar into the array element that it is stored to in the end, which undoes the promotion
//! of elements to registers and does the same for the source's own accumulators.
//!
//! ```text
//! for j { s = 0;  for k { s = s + A[k] }  C[j] = s }
//! ```
//!
//! The element must be a function of the loops around all uses of the scalar, here `C[j]`. It must be
//! *free*: each store to the scalar is followed by a store to the element before anything reads the
//! element. And it must be free of *interference*: nothing else is stored to it while the scalar is needed.

use std::collections::BTreeSet;

use isl_sys::{Map, Result, Set};

use super::trace::Tracer;
use super::{coalesce, find_written_scalars, is_scalar, local};
use crate::analysis::{LiveRange, ProgramPoint, aliasing};
use crate::ir::{
    AccessRelation, ArrayId, Instruction, InstructionId, MemoryKind, Opcode, Scop, StmtId, Type,
    sets,
};

/// What was moved into arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DelicmCounts {
    /// The stores to arrays that were tried as a scalar's storage.
    pub compatible_stores: usize,
    /// Those of them that became one.
    pub chosen_stores: usize,
    pub values: usize,
    pub phis: usize,
    /// The scalars that were joined to another first.
    pub coalesced: usize,
}

/// The pass `polly-delicm`. It leaves the copies of an element to itself to [`super::simplify`].
pub fn delicm(scop: &mut Scop) -> Result<DelicmCounts> {
    let coalesced = coalesce::coalesce(scop)?;
    Ok(DelicmCounts { coalesced, ..map_to_elements(scop)?.0 })
}

/// Also returns the statements that changed.
pub fn map_to_elements(scop: &mut Scop) -> Result<(DelicmCounts, Vec<StmtId>)> {
    let mut counts = DelicmCounts::default();
    let (mut tried, mut chosen, mut changed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    loop {
        let moves = find_moves(scop, &mut tried)?;
        if moves.is_empty() {
            break;
        }
        for Move { scalar, target, locations, cleanup } in moves {
            for (stmt, instances) in cleanup.idle_instances {
                let domain = &mut scop.statements[stmt].domain;
                *domain = domain.clone().subtract(instances).coalesce().remove_redundancies();
            }
            chosen.insert(target);
            *(if scop.arrays[scalar].kind == MemoryKind::Value {
                &mut counts.values
            } else {
                &mut counts.phis
            }) += 1;
            let align = scop.statements[target.stmt].body[target.inst].align;
            for (point, location) in locations {
                let statement = &mut scop.statements[point.stmt];
                statement.body[point.inst].align = align;
                statement.redirect_access(point.inst, location)?;
                changed.insert(point.stmt);
            }
            for ProgramPoint { stmt, inst } in cleanup.write_backs {
                // A dead constant keeps the ids of the other instructions valid.
                let store = &mut scop.statements[stmt].body[inst];
                *store = Instruction::new(Opcode::Constant(0), Vec::new(), Type::BOOL);
            }
        }
    }
    counts.compatible_stores =
        tried.iter().map(|(_, target)| target).collect::<BTreeSet<_>>().len();
    counts.chosen_stores = chosen.len();
    Ok((counts, changed.into_iter().collect()))
}

/// A scalar's new storage: the elements of the store `target`.
struct Move {
    scalar: ArrayId,
    target: ProgramPoint,
    locations: Vec<(ProgramPoint, AccessRelation)>,
    cleanup: Cleanup,
}

/// The stores to a scalar that would write an element where the source does not, and can be removed.
#[derive(Default)]
struct Cleanup {
    /// Statement instances that have no effect.
    idle_instances: Vec<(StmtId, Set)>,
    /// Stores of the value that the element holds already. Another thread could notice them.
    write_backs: Vec<ProgramPoint>,
}

/// Moves that are not yet `tried`, into different arrays so that none affects another.
fn find_moves(scop: &Scop, tried: &mut BTreeSet<(ArrayId, ProgramPoint)>) -> Result<Vec<Move>> {
    let mut tracer = Tracer::new(scop);
    let (mut moves, mut taken) = (Vec::new(), Vec::new());
    let scalars: Vec<_> = find_written_scalars(&tracer.program_order)
        .filter(|&scalar| !scop.arrays[scalar].is_live_out)
        .collect();
    for scalar in scalars {
        for target in targets(&tracer, scalar) {
            let array = tracer.program_order.array_ref(target).array;
            if taken.contains(&array) {
                break;
            }
            if tried.insert((scalar, target))
                && let Some(mut mapping) = Mapping::new(&mut tracer, scalar, target)?
                && mapping.is_free_of_interference()?
                && let Some(cleanup) = mapping.find_cleanup()?
            {
                let locate = |&point: &ProgramPoint| {
                    (point, AccessRelation { array, relation: mapping.elements(point.stmt) })
                };
                moves.push(Move {
                    scalar,
                    target,
                    cleanup,
                    locations: mapping.points.iter().map(locate).collect(),
                });
                taken.push(array);
                break;
            }
        }
    }
    Ok(moves)
}

/// The stores to arrays of what is computed from the scalar or is also stored to it.
fn targets(tracer: &Tracer, scalar: ArrayId) -> Vec<ProgramPoint> {
    let mut targets = Vec::new();
    for point in
        tracer.program_order.reads(scalar).iter().chain(tracer.program_order.writes(scalar))
    {
        let statement = tracer.statement(point.stmt);
        let Some(value) = local::transferred_value(statement, point.inst) else { continue };
        let is_load = value == point.inst;
        for (inst, access) in statement.body.indexed_stores() {
            let store = &statement.body[inst];
            if store.is_must_write()
                && !is_scalar(tracer.scop, access.array)
                && store.ty == tracer.scop.arrays[scalar].element
                && (store.operands[0] == value
                    || is_load && statement.body.compute_backward_slice([inst])[value])
            {
                targets.push(ProgramPoint { stmt: point.stmt, inst });
            }
        }
    }
    targets
}

/// A guess of the elements that could stand for a scalar.
struct Mapping<'a, 'b> {
    tracer: &'b mut Tracer<'a>,
    scalar: ArrayId,
    points: Vec<ProgramPoint>,
    target: ProgramPoint,
    array: ArrayId,
    /// The number of loops around all the program points.
    depth: usize,
    /// The target's element, which depends on those loops only.
    function: Map,
}

impl<'a, 'b> Mapping<'a, 'b> {
    fn new(
        tracer: &'b mut Tracer<'a>,
        scalar: ArrayId,
        target: ProgramPoint,
    ) -> Result<Option<Self>> {
        let program_order = &tracer.program_order;
        let points = [program_order.reads(scalar), program_order.writes(scalar)].concat();
        let depth = points
            .iter()
            .map(|point| program_order.shared_loops(point.stmt, target.stmt))
            .min()
            .unwrap_or(0);
        let array_ref = program_order.array_ref(target);
        let relation = program_order.unrestricted_relation(target);
        let elements =
            program_order.same_iteration(target.stmt, target.stmt, depth).apply_range(relation);
        let function = sets::find_single_function(&elements)?;
        Ok(function.map(|function| Self {
            tracer,
            scalar,
            points,
            target,
            array: array_ref.array,
            depth,
            function,
        }))
    }

    fn elements(&self, stmt: StmtId) -> Map {
        self.tracer
            .program_order
            .same_iteration(stmt, self.target.stmt, self.depth)
            .apply_range(&self.function)
    }

    fn is_free_of_interference(&mut self) -> Result<bool> {
        let is_harmless = |store: &ProgramPoint| {
            let is_scalar = |array| array == self.scalar;
            local::variable_holds_operand(self.tracer.statement(store.stmt), store.inst, is_scalar)
        };
        let stores: Vec<_> = self
            .tracer
            .program_order
            .writes(self.array)
            .iter()
            .copied()
            .filter(|store| !is_harmless(store))
            .collect();
        for load in self.tracer.program_order.reads(self.scalar).to_vec() {
            let flow = self.tracer.flow(load)?;
            if flow.unwritten.is_some()
                || flow.sources.iter().any(|source| source.depth < self.depth)
            {
                return Ok(false);
            }
            let elements = self.elements(load.stmt);
            for source in &flow.sources {
                if self
                    .tracer
                    .program_order
                    .find_touched_during(
                        &source.live_range(load),
                        &elements,
                        stores.iter().copied(),
                    )?
                    .is_some()
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// What must be removed for the elements to be free, or `None` if that is not possible.
    fn find_cleanup(&mut self) -> Result<Option<Cleanup>> {
        let mut cleanup = Cleanup::default();
        for store in self.tracer.program_order.writes(self.scalar).to_vec() {
            let Some(exposed) = self.exposed(store)? else { continue };
            if self.is_write_back(store)? {
                cleanup.write_backs.push(store);
            } else if self.is_idle(store.stmt, &exposed)? {
                cleanup.idle_instances.push((store.stmt, exposed));
            } else {
                return Ok(None);
            }
        }
        Ok(Some(cleanup))
    }

    /// Whether some instances only write scalars that nothing reads, as a block does that feeds a
    /// PHI and then branches elsewhere.
    fn is_idle(&mut self, stmt: StmtId, instances: &Set) -> Result<bool> {
        let (scop, statement) = (self.tracer.scop, self.tracer.statement(stmt));
        for inst in statement.body.effects() {
            let array = statement.body[inst].array();
            let Some(scalar) =
                array.filter(|&array| is_scalar(scop, array) && !scop.arrays[array].is_live_out)
            else {
                return Ok(false);
            };
            for load in self.tracer.program_order.reads(scalar).to_vec() {
                for source in &self.tracer.flow(load)?.sources {
                    let seen = || source.instances.clone().range().intersect(instances);
                    if source.point.stmt == stmt
                        && !self.tracer.program_order.is_always_empty(&seen())?
                    {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Whether a store to the scalar writes what its element holds anyway.
    fn is_write_back(&self, store: ProgramPoint) -> Result<bool> {
        let statement = self.tracer.statement(store.stmt);
        let value = Some(statement.body[store.inst].operands[0]);
        let earlier =
            statement.body.indexed_accesses().rev().filter(|(inst, _)| *inst < store.inst);
        // Another store to the scalar will overwrite the element too.
        let stores_scalar = |inst: InstructionId| {
            statement.body[inst].is_store() && statement.body[inst].array() == Some(self.scalar)
        };
        for (inst, access) in earlier.take_while(|(inst, _)| !stores_scalar(*inst)) {
            if access.array == self.array
                && local::transferred_value(statement, inst) == value
                && aliasing::are_equal_on_domain(
                    statement,
                    &access.subscripts,
                    &sets::functions_of(&self.elements(store.stmt), &statement.domain)?,
                )?
                && !local::is_overwritten(statement, inst, store.inst)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The instances of a store to the scalar whose element is not written again before it is read.
    fn exposed(&self, store: ProgramPoint) -> Result<Option<Set>> {
        let program_order = &self.tracer.program_order;
        let mut exposed = program_order.domain(store.stmt).clone();
        let others = program_order.writes(self.array).iter().filter(|&&other| other != self.target);
        for &killer in std::iter::once(&self.target).chain(others) {
            if !program_order.instruction(killer).is_must_write()
                || !program_order.may_precede_within(store, killer, self.depth)
            {
                continue;
            }
            let elements =
                program_order.access_relation(killer).intersect(self.elements(killer.stmt));
            let earlier = program_order
                .before_within(store, killer, self.depth)
                .intersect_domain(&exposed)
                .reverse();
            let instances = earlier.intersect_domain(elements.clone().domain());
            let live_range = LiveRange { start: store, end: killer, instances, depth: self.depth };
            let seen = program_order.find_touched_during(
                &live_range,
                &elements,
                program_order.reads(self.array).iter().copied(),
            )?;
            exposed = exposed.subtract(
                seen.into_iter().fold(live_range.instances, Map::subtract_domain).range(),
            );
            if program_order.is_always_empty(&exposed)? {
                return Ok(None);
            }
        }
        Ok(Some(exposed))
    }
}
