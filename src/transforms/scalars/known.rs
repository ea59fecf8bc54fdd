//! Finds an array element that holds a value when a target statement starts.
//!
//! An *available access* is a load that gave the value, or a store that kept it. Its element *holds* the value
//! for the instances of the target that no write to the element has come between. The value of a PHI
//! has several origins, each with available accesses of its own:
//!
//! ```text
//! p = A[0];  for j >= 1 { v = f(p);  A[j] = v;  p = v }
//! ```
//!
//! The load is an available access: it shows that `A[0]` holds `p` at `j = 1`, and the store that `A[j - 1]` does at
//! `j > 1`. The affine hull of the two is the one function `A[j - 1]`.

use isl_sys::{Map, Result, Set};

use super::trace::{Frame, Tracer};
use super::{is_scalar, local};
use crate::analysis::ProgramPoint;
use crate::ir::{AccessRelation, ArrayId, Instruction, InstructionId, Opcode, StmtId, sets};

/// How many scalars in a row a value is followed through.
const MAX_COPIES: usize = 6;

/// Elements that a load can use.
#[derive(Clone)]
pub struct Elements {
    pub location: AccessRelation,
    pub align: u32,
}

/// What is known of one value.
#[derive(Default)]
struct AvailabilityInfo<'a> {
    /// Each holds the value on the domain of its relation.
    available_elements: Vec<Elements>,
    /// The subscripts of the available accesses in the target's own iteration, as they were written.
    written: Vec<AccessRelation>,
    /// Where the value is a constant or is invariant in the nest.
    fixed: Vec<(Set, &'a Instruction)>,
}

/// How far to look.
#[derive(Clone, Copy)]
pub struct AvailableValueSearch {
    /// Also follow a load of a scalar to the values that it reads.
    pub through_scalars: bool,
    /// Accept a relation that is no single function.
    pub piecewise: bool,
}

impl<'a> Tracer<'a> {
    /// The elements that hold an instruction's value throughout the frame's domain.
    pub fn find_elements_holding(
        &mut self,
        frame: &Frame,
        inst: InstructionId,
        search: AvailableValueSearch,
    ) -> Result<Option<Elements>> {
        if let Some(elements) = self.find_unchanged_elements(frame, inst)? {
            return Ok(Some(elements));
        }
        let mut availability = AvailabilityInfo::default();
        let copies = if search.through_scalars { MAX_COPIES } else { 0 };
        if !self.collect_availability(frame, inst, copies, &mut availability)? {
            return Ok(None);
        }
        let mut arrays = Vec::new();
        for available in &availability.available_elements {
            let array = available.location.array;
            if !arrays.contains(&array) {
                arrays.push(array);
                if let Some(elements) =
                    self.find_covering_elements(frame, array, &availability, search)?
                {
                    return Ok(Some(elements));
                }
            }
        }
        Ok(None)
    }

    /// The elements of a load from an array, if nothing writes them before the target starts.
    pub fn find_unchanged_elements(
        &self,
        frame: &Frame,
        inst: InstructionId,
    ) -> Result<Option<Elements>> {
        let is_load = matches!(self.statement(frame.stmt).body[inst].opcode, Opcode::Load(_));
        if !is_load || self.loaded_scalar(frame.point(inst)).is_some() {
            return Ok(None);
        }
        let (elements, changed) = self.track_elements(frame, inst)?;
        Ok(changed.is_none().then_some(elements))
    }

    /// The elements of an access, and the instances of the target before which they are overwritten.
    pub fn track_elements(
        &self,
        frame: &Frame,
        inst: InstructionId,
    ) -> Result<(Elements, Option<Set>)> {
        let (statement, array_ref) =
            (self.statement(frame.stmt), self.program_order.array_ref(frame.point(inst)));
        let (array, align) = (&array_ref.array, statement.body[inst].align);
        let relation = self.program_order.unrestricted_relation(frame.point(inst));
        let relation = frame.instances.clone().apply_range(relation);
        let restricted = relation.clone().intersect_domain(&frame.domain);
        let writes = self.program_order.writes(*array).iter().copied();
        let changed =
            self.program_order.find_touched_during(&frame.live_range(inst), &restricted, writes)?;
        Ok((Elements { location: AccessRelation { array: *array, relation }, align }, changed))
    }

    /// Adds what is known of a value. False if nothing is known on some part of the domain.
    fn collect_availability(
        &mut self,
        frame: &Frame,
        inst: InstructionId,
        copies: usize,
        availability: &mut AvailabilityInfo<'a>,
    ) -> Result<bool> {
        let definition = &self.statement(frame.stmt).body[inst];
        if matches!(definition.opcode, Opcode::Constant(_) | Opcode::Invariant(_)) {
            availability.fixed.push((frame.domain.clone(), definition));
            return Ok(self.is_ever_stored(definition));
        }
        let known_before = availability.available_elements.len();
        for (frame, available_access) in self.find_available_accesses(frame, inst)? {
            let (mut elements, changed) = self.track_elements(&frame, available_access)?;
            if changed.is_none() && self.is_same_iteration(&frame) {
                availability.written.push(elements.location.clone());
            }
            let held = changed.into_iter().fold(frame.domain, Set::subtract);
            if !self.program_order.is_always_empty(&held)? {
                elements.location.relation = elements.location.relation.intersect_domain(held);
                availability.available_elements.push(elements);
            }
        }
        let has_available_access = availability.available_elements.len() > known_before;
        let follow = self
            .loaded_scalar(frame.point(inst))
            .is_some_and(|scalar| copies > 0 && !self.is_accumulator(scalar));
        let Some(origins) = (if follow { self.origins(frame, inst)? } else { None }) else {
            return Ok(has_available_access);
        };
        // A scalar that an inner loop copies in a cycle would branch at each step.
        let copies = copies.saturating_sub(origins.len());
        for (frame, origin) in origins.into_iter().rev() {
            if !self.collect_availability(&frame, origin, copies, availability)? {
                return Ok(has_available_access);
            }
        }
        Ok(true)
    }

    fn is_ever_stored(&self, fixed: &Instruction) -> bool {
        let arrays = self.scop.arrays.indices().filter(|&array| !is_scalar(self.scop, array));
        let mut stores = arrays.flat_map(|array| self.program_order.writes(array));
        stores.any(|store| local::stores_fixed_value(self.statement(store.stmt), store.inst, fixed))
    }

    /// The accesses to arrays that load or store a value before the target starts.
    fn find_available_accesses(
        &mut self,
        frame: &Frame,
        inst: InstructionId,
    ) -> Result<Vec<(Frame, InstructionId)>> {
        let statement = self.statement(frame.stmt);
        if frame.stmt == frame.target && self.is_same_iteration(frame) {
            return Ok(Vec::new());
        }
        let mut found = Vec::new();
        for (id, array) in self.accesses_of_value(frame.stmt, inst) {
            if !is_scalar(self.scop, array) {
                found.push((frame.clone(), id));
            } else if statement.body[id].is_store() {
                self.find_accesses_among_readers(frame, id, array, &mut found)?;
            }
        }
        Ok(found)
    }

    /// Adds the stores of the statements that got the value from `store`, through `scalar`.
    fn find_accesses_among_readers(
        &mut self,
        frame: &Frame,
        store: InstructionId,
        scalar: ArrayId,
        found: &mut Vec<(Frame, InstructionId)>,
    ) -> Result<()> {
        let start = ProgramPoint::start(frame.target);
        for read in self.program_order.reads(scalar).to_vec() {
            for (inst, array) in self.accesses_of_value(read.stmt, read.inst) {
                let available_access = ProgramPoint { stmt: read.stmt, inst };
                if is_scalar(self.scop, array)
                    || !self.program_order.may_precede_within(available_access, start, 0)
                {
                    continue;
                }
                let flow = self.flow(read)?;
                for source in flow
                    .sources
                    .iter()
                    .filter(|source| source.is_must_write && source.point == frame.point(store))
                {
                    let depth = frame.depth.min(source.depth);
                    if !self.program_order.may_precede_within(available_access, start, depth) {
                        continue;
                    }
                    let readers =
                        frame.instances.clone().apply_range(source.instances.clone().reverse());
                    let earlier = readers.intersect(
                        self.program_order.before_within(available_access, start, depth).reverse(),
                    );
                    let instances = earlier.intersect_domain(&frame.domain).lexmax();
                    let domain = instances.clone().domain();
                    found.push((
                        Frame { target: frame.target, stmt: read.stmt, domain, instances, depth },
                        inst,
                    ));
                }
            }
        }
        Ok(())
    }

    /// The instruction itself if it is a load, and the stores of it, unless they are predicated.
    fn accesses_of_value(
        &self,
        stmt: StmtId,
        value: InstructionId,
    ) -> Vec<(InstructionId, ArrayId)> {
        let statement = self.statement(stmt);
        let moves_value = |id| local::transferred_value(statement, id) == Some(value);
        let accesses = statement.body.indexed_accesses().filter(|(id, _)| moves_value(*id));
        accesses.map(|(id, access)| (id, access.array)).collect()
    }

    /// Elements of one array that hold the value throughout the frame's domain.
    fn find_covering_elements(
        &self,
        frame: &Frame,
        array: ArrayId,
        availability: &AvailabilityInfo,
        search: AvailableValueSearch,
    ) -> Result<Option<Elements>> {
        let available_elements: Vec<_> = availability
            .available_elements
            .iter()
            .filter(|elements| elements.location.array == array)
            .collect();
        let relations =
            available_elements.iter().map(|elements| elements.location.relation.clone());
        let Some(all) = relations.clone().reduce(Map::union) else { return Ok(None) };
        let align = available_elements.iter().map(|elements| elements.align).min().unwrap_or(1);
        let found =
            |relation| Ok(Some(Elements { location: AccessRelation { array, relation }, align }));
        let singly = relations.filter(|_| available_elements.len() > 1);
        // The hull would fold the domain's equalities into a single access's subscripts.
        let single_access = availability
            .written
            .iter()
            .filter(|elements| elements.array == array && available_elements.len() == 1);
        for guess in single_access
            .map(|elements| elements.relation.clone())
            .chain([all.clone()])
            .chain(singly)
        {
            let Some(relation) = sets::find_single_function(&guess)? else { continue };
            let unproven = frame.domain.clone().subtract(all.clone().intersect(&relation).domain());
            if self.holds_fixed_values(
                frame.target,
                array,
                relation.clone().intersect_domain(unproven),
                availability,
            )? {
                return found(relation);
            }
        }
        if search.piecewise
            && self
                .program_order
                .is_always_empty(&frame.domain.clone().subtract(all.clone().domain()))?
        {
            return found(all.lexmin().coalesce());
        }
        Ok(None)
    }

    /// Whether the value is fixed throughout the domain of `elements`, and was last stored to them.
    fn holds_fixed_values(
        &self,
        target: StmtId,
        array: ArrayId,
        elements: Map,
        availability: &AvailabilityInfo,
    ) -> Result<bool> {
        let not_fixed = availability
            .fixed
            .iter()
            .fold(elements.clone().domain(), |rest, (domain, _)| rest.subtract(domain));
        if !self.program_order.is_always_empty(&not_fixed)? {
            return Ok(false);
        }
        for (domain, value) in &availability.fixed {
            let elements = elements.clone().intersect_domain(domain);
            if self.program_order.is_always_empty(&elements.clone().domain())? {
                continue;
            }
            let flow = self.program_order.find_last_writers(
                ProgramPoint::start(target),
                array,
                elements,
                0,
            )?;
            let stores_value = |point: ProgramPoint| {
                local::stores_fixed_value(self.statement(point.stmt), point.inst, value)
            };
            if flow.unwritten.is_some()
                || !flow.sources.iter().all(|source| stores_value(source.point))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
