//! The cycles of one block, from the instructions that lowering makes of it.
//!
//! This sees every shuffle, mask and lane-by-lane call, and takes time linear in the block, so it
//! suits bodies of any length. A block is bound by its busiest unit, by its longest recurrence, or,
//! if it is too long for iterations to overlap, by its critical path.

use std::collections::HashSet;

use index_vec::IndexVec;

use super::operations::{Timing, estimate_timing};
use super::{CostContext, CostModel};
use crate::ir::{
    Affine, ArrayRef, Body, Expr, Instruction, InstructionId, Opcode, Operation, Stride, Symbol,
};
use crate::loop_ast::records::FieldIndex;
use crate::loop_ast::{is_lane_predicate, strip_broadcast, widen_block};
use crate::schedule::tree::{Leaf, RegisterTileDimension};

/// The instructions that an out-of-order core overlaps.
const REORDER_WINDOW: f64 = 160.0;
const ISSUE_WIDTH: f64 = 4.5;
/// The assumed share of iterations in which a scalar branch on data is taken.
const TAKEN_SHARE: f64 = 0.6;
/// What LLVM's SLP vectorizer gains on scalar code that stores adjacent elements.
const SLP_SPEEDUP: f64 = 1.4;
/// Cycles for a cache line that the innermost loop reaches by a stride that no prefetcher follows.
const LINE_MISS: f64 = 5.0;
const LOAD_LATENCY: f64 = 5.0;

/// Cycles for which each kind of unit is busy.
#[derive(Default)]
struct UnitLoad {
    arithmetic: f64,
    divider: f64,
    loads: f64,
    stores: f64,
    instructions: f64,
    /// What nothing overlaps: calls, branches and cache misses.
    stalls: f64,
}

/// A widened block, with the variable and the step of the innermost loop around it.
struct WidenedBlock<'a> {
    model: CostModel<'a>,
    body: Body,
    variable: Symbol,
    step: i64,
}

impl CostModel<'_> {
    pub(super) fn estimate_widened_block(
        self,
        leaves: &[Leaf],
        context: &CostContext,
        lanes: &[&RegisterTileDimension],
    ) -> f64 {
        let lanes: &Vec<_> = &lanes.iter().copied().cloned().collect();
        let bodies: Vec<Body> =
            leaves.iter().map(|leaf| context.path.bind(self.scop, leaf)).collect();
        let body = widen_block(self.scop, self.target, lanes, &bodies);
        let innermost =
            context.innermost.as_ref().map(|(header, _)| (header.variable, header.step));
        let (variable, step) = innermost.unwrap_or((Symbol::new("no loop"), 1));
        let stepped = lanes.iter().find(|lane| lane.symbol == variable);
        let (variable, step) =
            stepped.map_or((variable, step), |lane| (lane.tile_start, lane.size));
        let block = WidenedBlock { model: self, body, variable, step };
        let units = block.count_unit_load();
        let throughput = [units.arithmetic, units.divider, units.loads, units.stores]
            .into_iter()
            .fold(units.instructions / ISSUE_WIDTH, f64::max);
        let speedup = if lanes.is_empty() { block.estimate_slp_speedup() } else { 1.0 };
        let overlap = (REORDER_WINDOW / units.instructions.max(1.0)).max(1.0);
        let (critical_path, recurrence) = block.measure_paths();
        let bounds = [throughput / speedup, critical_path / overlap / 2.0, recurrence];
        bounds.into_iter().fold(0.0, f64::max) + 0.1 * bounds.iter().sum::<f64>() + units.stalls
    }
}

impl WidenedBlock<'_> {
    /// Scalars, and the elements of buffers at constant subscripts, end up in registers.
    fn is_in_register(&self, array_ref: &ArrayRef) -> bool {
        let array = &self.model.scop.arrays[array_ref.array];
        let is_fixed = array_ref.subscripts.iter().all(|index| index.as_constant().is_some());
        array.is_register() || array.is_buffer() && is_fixed
    }

    fn count_unit_load(&self) -> UnitLoad {
        let (body, target) = (&self.body, self.model.target);
        let stored: HashSet<&ArrayRef> = body.stores().collect();
        let is_repeated = body.compute_transitive_users(|instruction| {
            instruction.has_effect()
                || instruction.functions().iter().any(|index| index.has_symbol(self.variable))
                || instruction.array_ref().is_some_and(|array_ref| stored.contains(array_ref))
        });
        let (mut units, mut far_rows) = (UnitLoad::default(), HashSet::new());
        for (id, instruction) in body.instructions.iter_enumerated() {
            if !is_repeated[id] {
                continue;
            }
            let bytes = instruction.width * instruction.ty.bytes();
            let mut count = f64::from(bytes.div_ceil(target.vector_bytes.max(16)));
            let mut is_masked = false;
            match instruction.predicate {
                Some(lane) if is_lane_predicate(body, lane) => units.instructions += 2.0,
                Some(mask) if body[strip_broadcast(body, mask)].width > 1 => is_masked = true,
                Some(_) => count *= TAKEN_SHARE,
                None => {}
            }
            match &instruction.opcode {
                Opcode::Load(array_ref) | Opcode::Store(array_ref) => {
                    if self.is_in_register(array_ref) {
                        continue;
                    }
                    if self.has_far_stride(array_ref) && far_rows.insert(to_cache_line(array_ref)) {
                        units.stalls += LINE_MISS;
                    }
                    let masking = match is_masked {
                        false => 1.0,
                        true if !target.has_masked_stores(instruction.ty) => {
                            instruction.width.into()
                        }
                        true if instruction.is_load() || target.has_fast_masked_stores => 1.5,
                        true => 6.0,
                    };
                    *if instruction.is_store() { &mut units.stores } else { &mut units.loads } +=
                        count * masking * if instruction.is_store() { 1.0 } else { 0.5 };
                    count *= masking;
                }
                Opcode::Compute(operation, _) => {
                    let Timing { units: arithmetic, divider, .. } =
                        estimate_timing(body, instruction, target);
                    if is_call(operation) {
                        units.stalls += count * arithmetic;
                        continue;
                    }
                    // What has no vector instruction runs one lane at a time.
                    count = if arithmetic > 5.0 { instruction.width.into() } else { count };
                    units.arithmetic += count * (arithmetic + if is_masked { 0.1 } else { 0.0 });
                    units.divider += count * divider;
                }
                Opcode::BuildVector => {
                    let is_loaded = body[instruction.operands[0]].is_load();
                    count = instruction.operands.len() as f64 - f64::from(u8::from(is_loaded));
                    units.arithmetic += 0.4 * count;
                }
                Opcode::Shuffle(_) | Opcode::ExtractLane(_) | Opcode::Index(_) => {
                    units.arithmetic += 0.35 * count;
                }
                _ => continue,
            }
            units.instructions += count;
        }
        units
    }

    fn has_far_stride(&self, array_ref: &ArrayRef) -> bool {
        let array = &self.model.scop.arrays[array_ref.array];
        let stride = array.stride(array_ref, &Expr::Symbol(self.variable));
        !array.is_buffer() && !matches!(stride, Stride::Bytes(bytes) if bytes.abs() <= 512)
    }

    fn estimate_slp_speedup(&self) -> f64 {
        let fields = FieldIndex::new(&self.body);
        let stores = self
            .body
            .accesses()
            .filter(|(access, array_ref)| access.is_store() && !self.is_in_register(array_ref));
        let (mut count, mut packed_count) = (0.0, 0.0);
        for (store, _) in stores {
            let is_packed =
                store.predicate.is_none() && fields.find_run(self.model.scop, store).length > 1;
            (count, packed_count) = (count + 1.0, packed_count + f64::from(u8::from(is_packed)));
        }
        1.0 + (SLP_SPEEDUP - 1.0) * packed_count / f64::max(count, 1.0)
    }

    /// The latency of the longest path, and of the longest from a load to a store that the next
    /// iteration loads.
    fn measure_paths(&self) -> (f64, f64) {
        let next = Affine::symbol(self.variable) + self.step;
        let in_next_iteration = |array_ref: &ArrayRef| {
            array_ref.map(|index| index.replace(&Expr::Symbol(self.variable), &next))
        };
        let loads = self.body.accesses().filter(|(access, _)| access.is_load());
        let loaded_next: HashSet<_> =
            loads.map(|(_, array_ref)| in_next_iteration(array_ref)).collect();
        let stored: HashSet<&ArrayRef> = self.body.stores().collect();
        let mut depths = IndexVec::<InstructionId, (f64, f64)>::new();
        let (mut critical_path, mut recurrence) = (0.0f64, 0.0f64);
        for instruction in &self.body.instructions {
            let (depth, carried) =
                instruction.inputs().fold((0.0f64, f64::MIN), |longest, input| {
                    (longest.0.max(depths[input].0), longest.1.max(depths[input].1))
                });
            let latency = self.estimate_latency(instruction);
            let carried = match &instruction.opcode {
                Opcode::Load(array_ref) if stored.contains(&in_next_iteration(array_ref)) => {
                    if array_ref.has_symbol(self.variable) {
                        latency
                    } else {
                        0.0
                    }
                }
                Opcode::Store(array_ref) if loaded_next.contains(array_ref) => {
                    recurrence = recurrence.max(carried);
                    carried
                }
                _ => carried + latency,
            };
            critical_path = critical_path.max(depth + latency);
            depths.push((depth + latency, carried));
        }
        (critical_path, recurrence)
    }

    fn estimate_latency(&self, instruction: &Instruction) -> f64 {
        match &instruction.opcode {
            Opcode::Load(array_ref) if !self.is_in_register(array_ref) => LOAD_LATENCY,
            Opcode::Compute(operation, _) if !is_call(operation) => {
                estimate_timing(&self.body, instruction, self.model.target).latency
            }
            Opcode::Shuffle(_) | Opcode::ExtractLane(_) | Opcode::BuildVector => 1.0,
            _ => 0.0,
        }
    }
}

fn is_call(operation: &Operation) -> bool {
    matches!(operation, Operation::CallWithErrno(_) | Operation::Opaque(_))
}

/// The same for elements that probably share a cache line.
fn to_cache_line(array_ref: &ArrayRef) -> ArrayRef {
    let offset = array_ref.subscripts.last().map_or(0, |last| last.constant.rem_euclid(8));
    array_ref.offset_in_row(-offset)
}
