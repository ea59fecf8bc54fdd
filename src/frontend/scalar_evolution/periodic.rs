//! Values that a loop swaps, as a time loop does with its buffers.
//!
//! Each is a *carrier*: a PHI of the header, or a load from a fixed address that every iteration
//! then overwrites, as after `std::swap` on two vectors. Following what each carrier receives leads
//! round a cycle, and the carriers' first values are the values of successive iterations.

use inkwell::values::InstructionOpcode as LlvmOpcode;
use isl_sys::{DimType, Set};

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use crate::diagnostics::Result;
use crate::frontend::region::strip_geps;
use crate::frontend::symbols::symbolic::{
    Assumption, Assumptions, Base, Constraint, Phase, SymbolicValue,
};
use crate::ir::ValueId;
use crate::llvm::{BlockId, Value};

/// The maximum number of buffers that a loop may rotate.
const MAX_PERIOD: usize = 3;

fn strip_casts(mut value: Value) -> Value {
    while matches!(value.opcode(), Some(LlvmOpcode::IntToPtr | LlvmOpcode::PtrToInt)) {
        value = value.operand(0);
    }
    value
}

/// The first of these numbers, which are assumed to be equal, like the lengths of swapped buffers.
pub fn assume_equal(numbers: Vec<SymbolicValue>, header: BlockId) -> Result<SymbolicValue> {
    let both = |a: SymbolicValue, b: SymbolicValue| {
        let (polynomial, difference) = (a.poly.clone(), a.poly.clone() - &b.poly);
        let mut common = a.combine(b, polynomial, true, true);
        let bounds = [difference.clone(), -difference].map(Assumption::NonNegative);
        common
            .assumptions
            .extend(bounds.map(|bound| Assumption::AfterFirstIteration(Box::new(bound), header)));
        common
    };
    numbers.into_iter().reduce(both).ok_or(NOT_AFFINE)
}

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// What a header's PHI receives for the next iteration, if that is another carrier.
    pub fn find_swap_source(&self, phi: Value<'ir>, header: BlockId) -> Option<Value<'ir>> {
        let next = strip_casts(self.find_backedge_value(phi, header)?);
        Some(next).filter(|next| next.is(LlvmOpcode::Phi) || next.is(LlvmOpcode::Load))
    }

    /// What a header's PHI receives over its loop's only back edge.
    fn find_backedge_value(&self, phi: Value<'ir>, header: BlockId) -> Option<Value<'ir>> {
        let mut back =
            self.domains.incoming(phi, header).into_iter().filter(|(_, from)| *from >= header);
        let (Some((next, _)), None) = (back.next(), back.next()) else { return None };
        Some(next)
    }

    /// The store that replaces, once in each iteration of the region's first loop, what a load
    /// reads, and whether it comes after the load.
    fn find_overwriting_store(&mut self, load: Value<'ir>) -> Result<(Value<'ir>, bool)> {
        let (cfg, header, block) = (
            self.region.cfg,
            self.region.entry,
            self.region.defining_block(load).ok_or(NOT_AFFINE)?,
        );
        let stores =
            self.region.outer_loop_stores.get(&strip_geps(load.operand(0))).into_iter().flatten();
        for &store in stores.filter(|store| store.operand(0).type_class() == load.type_class()) {
            let defining_block = self.region.defining_block(store).ok_or(NOT_AFFINE)?;
            let is_once = self.region.loops(defining_block) == [header]
                && cfg.latches(header).all(|latch| cfg.dominates(defining_block, latch));
            let is_later =
                (block, self.region.index_of(load)) < (defining_block, self.region.index_of(store));
            if is_once && cfg.encloses(header, block) {
                let (read, written) = (
                    self.evaluate_at(load.operand(0), block)?,
                    self.evaluate_at(store.operand(1), defining_block)?,
                );
                if (read.base, read.poly) == (written.base, written.poly) {
                    return Ok((store, is_later));
                }
            }
        }
        Err(NOT_AFFINE)
    }

    fn find_swapped_location(&mut self, load: Value<'ir>, store: Value<'ir>) -> Result<ValueId> {
        let location = self.intern_invariant_load(
            load,
            self.region.defining_block(load).ok_or(NOT_AFFINE)?,
            true,
        )?;
        if *self.cache.rewritten.entry(location).or_insert(store) == store {
            Ok(location)
        } else {
            Err(NOT_AFFINE)
        }
    }

    /// What a load reads back from the overwriting store of its own iteration, and from which
    /// location.
    fn find_forwarded_store(&mut self, load: Value<'ir>) -> Result<Option<(Value<'ir>, ValueId)>> {
        let store = if load.is(LlvmOpcode::Load) {
            ok_unless_fatal(self.find_overwriting_store(load))?
        } else {
            None
        };
        let Some((store, false)) = store else { return Ok(None) };
        Ok(ok_unless_fatal(self.find_swapped_location(load, store))?
            .map(|location| (strip_casts(store.operand(0)), location)))
    }

    /// A carrier of the loop with this header, if it is one of a cycle.
    pub(super) fn evaluate_periodic_recurrence(
        &mut self,
        carrier: Value<'ir>,
        header: BlockId,
    ) -> Result<SymbolicValue> {
        let (mut chain, mut stores, mut elements) = (vec![carrier], Vec::new(), Vec::new());
        let lead_in = loop {
            let last = chain[chain.len() - 1];
            let mut next = match self.region.defining_block(last) {
                _ if chain.len() > 2 * MAX_PERIOD => return Err(NOT_AFFINE),
                Some(defining_block) if last.is(LlvmOpcode::Phi) && defining_block == header => {
                    self.find_swap_source(last, header).ok_or(NOT_AFFINE)?
                }
                Some(_) if last.is(LlvmOpcode::Load) && header == self.region.entry => {
                    let (store, true) = self.find_overwriting_store(last)? else {
                        return Err(NOT_AFFINE);
                    };
                    stores.push((last, store));
                    strip_casts(store.operand(0))
                }
                _ => return Err(NOT_AFFINE),
            };
            if let Some((stored, location)) = self.find_forwarded_store(next)? {
                next = stored;
                elements.push(Assumption::Invariant(location));
            }
            match chain.iter().position(|earlier| *earlier == next) {
                Some(position) => break position,
                None => chain.push(next),
            }
        };
        let period =
            Some(chain.len() - lead_in).filter(|period| *period <= MAX_PERIOD).ok_or(NOT_AFFINE)?;
        let first = |member: &Value<'ir>| match stores.iter().find(|(load, _)| load == member) {
            Some(&(load, store)) => {
                let location = self.find_swapped_location(load, store)?;
                self.symbolize_invariant(location)
            }
            None => self.evaluate_initial_value(*member, header),
        };
        let mut firsts = chain.iter().map(first).collect::<Result<Vec<_>>>()?;
        firsts[0].assumptions.extend(elements);
        if firsts[0].base.is_some() {
            return self.build_periodic_pointer(firsts, period, header);
        }
        let bits = self.width(carrier)?;
        let constants: Option<Vec<_>> = firsts
            .iter()
            .map(|first| {
                first
                    .poly
                    .as_constant()
                    .filter(|_| first.assumptions.is_empty() && first.base.is_none())
            })
            .collect();
        if let Some(constants) = constants
            .filter(|all| lead_in == 0 && bits > 1 && all.iter().any(|item| *item != all[0]))
        {
            return self.build_periodic_constant(&constants, header);
        }
        let is_number = firsts.iter().all(|first| first.base.is_none()) && bits > 1;
        assume_equal(
            firsts.into_iter().filter(|_| is_number).map(|first| first.into_signed(bits)).collect(),
            header,
        )
    }

    /// A header's PHI that goes back and forth between two constants, as `now = 1 - now` does.
    pub(super) fn evaluate_toggle(
        &mut self,
        phi: Value<'ir>,
        header: BlockId,
    ) -> Result<SymbolicValue> {
        let next = self.find_backedge_value(phi, header).ok_or(NOT_AFFINE)?;
        let operands: Vec<_> = next.operands().collect();
        let (by, is_sub) = match (next.opcode(), &operands[..]) {
            (Some(LlvmOpcode::Xor), &[same, by]) if same == phi => (by, false),
            (Some(LlvmOpcode::Sub), &[from, same]) if same == phi => (from, true),
            _ => return Err(NOT_AFFINE),
        };
        let first = Some(self.evaluate_initial_value(phi, header)?)
            .filter(|first| first.assumptions.is_empty());
        let (first, by) =
            first.and_then(|first| first.poly.as_constant()).zip(by.bits()).ok_or(NOT_AFFINE)?;
        // A truth value is 0 or 1.
        let bits = self.width(phi)?;
        let first = if bits == 1 { first & 1 } else { first };
        let second = if is_sub { i128::from(by) - first } else { i128::from(by) ^ first };
        if [first, second].iter().any(|value| !(0..1 << (bits - 1).max(1)).contains(value)) {
            return Err(NOT_AFFINE);
        }
        Ok(SymbolicValue {
            signed: bits > 1,
            ..self.build_periodic_constant(&[first, second], header)?
        })
    }

    /// The first of two pointers where a test holds and else the second, as in `t % 2 ? a : b`.
    pub(super) fn select_by_parity(
        &mut self,
        test: &Constraint,
        mut pointers: [SymbolicValue; 2],
        block: BlockId,
    ) -> Result<SymbolicValue> {
        let depth = self.region.depth(block);
        let all = (0..depth)
            .fold(Set::universe(self.symbols.iterator_space(depth)), |all, index| {
                all.lower_bound_si(DimType::Set, index, 0)
            });
        let is_varying = test.polys().into_iter().any(|polynomial| !polynomial.is_invariant());
        let test = Some(test).filter(|_| is_varying).ok_or(NOT_AFFINE)?;
        let holds = self.symbols.build_set(test, depth)?.intersect(&all);
        for (depth, header) in self.region.loops(block).iter().enumerate() {
            for residue in 0..2 {
                if (Phase { depth, period: 2, residue }).restrict(&all).is_equal(&holds)? {
                    pointers.rotate_left(residue);
                    return self.build_periodic_pointer(pointers.into(), 2, *header);
                }
            }
        }
        Err(NOT_AFFINE)
    }

    fn build_periodic_constant(
        &mut self,
        constants: &[i128],
        header: BlockId,
    ) -> Result<SymbolicValue> {
        let depth = self.region.depth(header);
        let case = |(residue, constant): (usize, &i128)| {
            let phase = Phase { depth: depth - 1, period: constants.len(), residue };
            (
                phase.restrict(&Set::universe(self.symbols.iterator_space(depth))),
                SymbolicValue::exactly(*constant),
            )
        };
        self.build_piecewise(constants.iter().enumerate().map(case).collect(), depth)
    }

    fn build_periodic_pointer(
        &mut self,
        pointers: Vec<SymbolicValue>,
        period: usize,
        header: BlockId,
    ) -> Result<SymbolicValue> {
        let mut assumptions: Assumptions =
            pointers.iter().flat_map(|pointer| pointer.assumptions.clone()).collect();
        let mut bases = pointers
            .into_iter()
            .map(|pointer| self.intern_fixed_address(pointer, header))
            .collect::<Result<Vec<_>>>()?;
        // What leads into the cycle is assumed to repeat with it.
        for (earlier, later) in bases.iter().zip(&bases[period..]).filter(|(a, b)| a != b) {
            assumptions.extend(
                assume_equal(
                    vec![self.evaluate_base_distance(*earlier, *later), SymbolicValue::exactly(0)],
                    header,
                )?
                .assumptions,
            );
        }
        bases.truncate(period);
        Ok(SymbolicValue {
            assumptions,
            ..SymbolicValue::pointer(Base::Periodic {
                depth: self.region.depth(header) - 1,
                bases,
                row: None,
            })
        })
    }

    /// A load of something that the region's first loop swaps.
    pub(super) fn evaluate_swapped_load(
        &mut self,
        load: Value<'ir>,
    ) -> Result<Option<SymbolicValue>> {
        if !self.region.options.invariant_load_hoisting {
            return Ok(None);
        }
        let (carrier, location) = self
            .find_forwarded_store(load)?
            .map_or((load, None), |(stored, location)| (stored, Some(location)));
        let mut value =
            ok_unless_fatal(self.evaluate_periodic_recurrence(carrier, self.region.entry))?;
        value
            .iter_mut()
            .for_each(|value| value.assumptions.extend(location.map(Assumption::Invariant)));
        Ok(value)
    }
}
