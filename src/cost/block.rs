//! The cycles of one block of code, for any register tile sizes.
//!
//! A block is bound by its busiest unit or by its longest recurrence. A value is computed once for
//! each value of the tile dimensions that it depends on; what the innermost loop does not change is free, but
//! takes registers.

use super::operations::{
    Timing, estimate_timing, has_extended_precision, is_loaded_next, recurrence, side_by_side,
};
use super::{CostContext, CostModel};
use crate::ir::{
    ArrayRef, BinaryOp, Body, Expr, Instruction, InstructionId, Opcode, Operation, Stride, Symbol,
    Type,
};
use crate::schedule::transposed_columns;
use crate::schedule::tree::{Leaf, RegisterTileDimension, ScheduleLoop};
use crate::transforms::value_numbering::LocalValueNumbering;

/// Cycles for each cache line that a loop reaches by a stride that no prefetcher follows.
const LINE_MISS: f64 = 3.0;
/// Rows that can be walked at once before prefetchers and address registers run short.
const STREAMS: f64 = 8.0;
/// More rows than this evict each other from the cache if their length is a power of two.
const CONFLICTING_ROWS: f64 = 16.0;

const ADDRESS_REGISTERS: f64 = 13.0;
/// Cycles for each operation that moves a promoted element, which nothing overlaps.
const PROMOTION_CYCLES: f64 = 3.0;
/// Load slots for each lane of a gather under a mask, which branches on the lane.
const MASKED_GATHER_LOADS: f64 = 10.0;
/// The x87 stack has eight registers, of which one holds a copy of an operand.
const EXTENDED_REGISTERS: f64 = 7.0;
/// Cycles to spill and reload an extended-precision value.
const EXTENDED_SPILL_CYCLES: f64 = 20.0;

pub struct BlockCost {
    target: crate::target::Target,
    items: Vec<InstructionCost>,
    /// Cycles of the longest recurrence over one step of the innermost loop.
    latency: f64,
    /// The tile dimension that the innermost loop steps through, if any.
    stepped_tile_dim: Option<usize>,
    registers: f64,
    /// Cycles for each live value beyond `registers`.
    spill_cycles: f64,
    /// The registers for values that are needed only briefly.
    scratch: f64,
    /// How many values LLVM runs as one, in the source of an unrolled loop.
    side_by_side: f64,
}

struct InstructionCost {
    /// For each tile dimension, whether the value depends on it.
    follows: Vec<bool>,
    /// A jammed dimension along which the next iteration's load of a neighboring element is this one.
    shared_along: Option<usize>,
    /// Whether it changes in the innermost loop.
    moves: bool,
    /// Whether it needs a register for each of its copies throughout the block.
    is_resident: bool,
    kind: InstructionClass,
}

enum InstructionClass {
    Free,
    /// Cycles of the arithmetic units and of the divider.
    Compute(f64, f64),
    AccessCost(AccessCost),
}

struct AccessCost {
    is_store: bool,
    /// Whether it has a condition, or is a store that must first be compared with memory.
    is_predicated: bool,
    is_masked: bool,
    ty: Type,
    /// For each tile dimension.
    strides: Vec<Stride>,
    /// Whether the innermost loop takes it to lines that nothing else has brought in.
    walks_far: bool,
    /// Whether it takes an address register: its row is at no known distance from an earlier one's.
    has_own_row: bool,
}

impl BlockCost {
    pub(super) fn new(
        model: CostModel,
        leaves: &[Leaf],
        context: &CostContext,
        tile_dims: &[&RegisterTileDimension],
    ) -> Self {
        let mut numbering = LocalValueNumbering::default();
        leaves.iter().for_each(|leaf| numbering.append(&context.path.bind(model.scop, leaf)));
        let body = numbering.finish();
        let variable = context
            .innermost
            .as_ref()
            .map_or(Symbol::new("no loop"), |(header, _)| header.variable);
        let stepped_tile_dim =
            tile_dims.iter().position(|tile_dim| tile_dim.tile_start == variable);
        let inner = stepped_tile_dim.map_or(variable, |index| tile_dims[index].symbol);
        let is_written = |array_ref: &ArrayRef| body.stores().any(|stored| stored == array_ref);
        let moves = body.compute_transitive_users(|value| {
            value.functions().iter().any(|function| function.has_symbol(inner))
                || value.array_ref().is_some_and(is_written)
        });
        let follows: Vec<_> =
            tile_dims.iter().map(|tile_dim| body.varying(tile_dim.symbol)).collect();
        let users = body.users();
        let items = body.instructions.iter_enumerated().map(|(id, value)| {
            let is_held = value
                .array_ref()
                .is_some_and(|array_ref| !array_ref.has_symbol(inner) && value.predicate.is_none());
            // A value that is invariant in an outer tile dimension stays live across its iterations.
            let waits = users[id].iter().any(|&user| {
                let skipped = follows.iter().position(|varying| varying[user] && !varying[id]);
                moves[user]
                    && (!moves[id]
                        || skipped.is_some_and(|tile_dim| {
                            tile_dim + 1 < tile_dims.len() && Some(tile_dim) != stepped_tile_dim
                        }))
            });
            let is_accumulator = value.array_ref().is_some_and(is_written);
            InstructionCost {
                follows: match value.array_ref().filter(|_| value.predicate.is_none()) {
                    Some(array_ref) => tile_dims
                        .iter()
                        .map(|tile_dim| array_ref.has_symbol(tile_dim.symbol))
                        .collect(),
                    None => follows.iter().map(|varying| varying[id]).collect(),
                },
                shared_along: tile_dims.iter().position(|tile_dim| {
                    tile_dim.width == 1 && is_loaded_next(&body, value, tile_dim.symbol)
                }),
                moves: moves[id] && !is_held,
                is_resident: if is_accumulator { is_held && value.is_store() } else { waits },
                kind: classify_instruction(model, &body, id, tile_dims, inner, context),
            }
        });
        let items: Vec<InstructionCost> = items.collect();
        let everywhere =
            |item: &InstructionCost| item.moves && item.follows.iter().all(|follows| *follows);
        let operations = items
            .iter()
            .filter(|item| everywhere(item) && matches!(item.kind, InstructionClass::Compute(..)));
        let broadcasts =
            items.iter().filter(|item| item.moves && !item.is_resident && !everywhere(item));
        let is_split = |value: &Instruction| matches!(&value.opcode, Opcode::Compute(Operation::Intrinsic(name), _) if name == "llvm.fmuladd" && !model.target.has_fma);
        let has_partial_results =
            operations.count() > body.stores().count() || body.instructions.iter().any(is_split);
        let (registers, spill_cycles) = match has_extended_precision(&body) {
            true => (EXTENDED_REGISTERS, EXTENDED_SPILL_CYCLES),
            false => (model.target.vector_registers.into(), 1.0),
        };
        Self {
            scratch: (broadcasts.count().min(4) + usize::from(has_partial_results)) as f64,
            items,
            target: model.target.clone(),
            latency: recurrence(&body, inner, !tile_dims.is_empty(), model.target),
            stepped_tile_dim,
            side_by_side: if context.is_source && tile_dims.is_empty() {
                side_by_side(&body, inner, model.target)
            } else {
                1.0
            },
            registers,
            spill_cycles,
        }
    }

    fn copies(item: &InstructionCost, tile_dims: &[&RegisterTileDimension]) -> f64 {
        let count = |(position, tile_dim): (usize, &&RegisterTileDimension)| match item.follows
            [position]
            && item.shared_along != Some(position)
        {
            true => tile_dim.size as f64 / f64::from(tile_dim.width),
            false => 1.0,
        };
        tile_dims.iter().enumerate().map(count).product()
    }

    /// The size of the unrolled code.
    pub(super) fn values(&self, tile_dims: &[&RegisterTileDimension]) -> f64 {
        let size = |item: &InstructionCost| {
            let vector = tile_dims.iter().position(|tile_dim| tile_dim.width > 1);
            let is_scattered = matches!((&item.kind, vector), (InstructionClass::AccessCost(access), Some(position)) if !access.is_dense(position));
            Self::copies(item, tile_dims) * if is_scattered { 6.0 } else { 1.0 }
        };
        self.items.iter().map(size).sum()
    }

    pub(super) fn cycles(
        &self,
        tile_dims: &[&RegisterTileDimension],
        context: &CostContext,
    ) -> f64 {
        let vector = tile_dims.iter().position(|tile_dim| tile_dim.width > 1);
        let (mut arithmetic, mut divider, mut loads, mut stores, mut misses) =
            (0.0, 0.0, 0.0, 0.0, 0.0);
        let (mut live, mut held, mut pointers) = (self.scratch, 0.0, 0.0f64);
        for item in &self.items {
            let copies = Self::copies(item, tile_dims);
            let width = vector
                .filter(|position| item.follows[*position])
                .map_or(1.0, |position| f64::from(tile_dims[position].width));
            live += if item.is_resident { copies } else { 0.0 };
            match &item.kind {
                InstructionClass::AccessCost(access) if !item.moves => {
                    let (transfers, shuffles) =
                        access.operations(&self.target, tile_dims, vector.filter(|_| width > 1.0));
                    held += copies * (transfers + shuffles);
                }
                _ if !item.moves => {}
                InstructionClass::Free => {}
                InstructionClass::Compute(units, dividing) => {
                    arithmetic += copies * if *units > 5.0 { units * width } else { *units };
                    divider += copies * dividing;
                }
                InstructionClass::AccessCost(access) => {
                    let (transfers, shuffles) =
                        access.operations(&self.target, tile_dims, vector.filter(|_| width > 1.0));
                    arithmetic += copies * shuffles * 0.4;
                    // The other columns of a transposed square wait for their turn.
                    live += if shuffles > 0.0 && self.stepped_tile_dim.is_some() {
                        copies / 2.0
                    } else {
                        0.0
                    };
                    *if access.is_store { &mut stores } else { &mut loads } += copies * transfers;
                    let unfused = |(position, tile_dim): (usize, &&RegisterTileDimension)| {
                        let is_jammed = item.follows[position]
                            && tile_dim.width == 1
                            && item.shared_along != Some(position);
                        if is_jammed && access.strides[position] == Stride::NonConstant {
                            tile_dim.size as f64
                        } else {
                            1.0
                        }
                    };
                    pointers += if access.has_own_row {
                        tile_dims.iter().enumerate().map(unfused).product()
                    } else {
                        0.0
                    };
                    misses += access.misses(item, tile_dims) + copies * (width - 1.0) * 0.02;
                }
            }
        }
        let spills = self.spill_cycles * (live - self.registers).max(0.0)
            + 0.5 * (pointers - ADDRESS_REGISTERS).max(0.0);
        let in_turn = self.stepped_tile_dim.map_or(1.0, |tile_dim| tile_dims[tile_dim].size as f64);
        let is_llvm_vector = tile_dims.last().is_some_and(|tile_dim| tile_dim.is_left_to_llvm());
        let latency = if is_llvm_vector { 0.0 } else { self.latency * in_turn };
        let issue = (arithmetic * 2.0 + loads + stores + 2.0) / 5.0;
        let mut bounds = [latency, arithmetic, divider, loads / 2.0, stores, issue];
        bounds[1..].iter_mut().for_each(|bound| *bound /= self.side_by_side);
        let trips = context.innermost.as_ref().map_or(1.0, |(_, trips)| trips.value());
        let busiest = bounds.into_iter().fold(0.0, f64::max);
        busiest
            + 0.05 * bounds.iter().sum::<f64>()
            + spills
            + misses
            + PROMOTION_CYCLES * held / trips
    }
}

impl AccessCost {
    fn is_dense(&self, tile_dim: usize) -> bool {
        [0, self.ty.bytes().into()].map(Stride::Bytes).contains(&self.strides[tile_dim])
    }

    /// The loads or stores and the shuffles for one value.
    fn operations(
        &self,
        target: &crate::target::Target,
        tile_dims: &[&RegisterTileDimension],
        vector: Option<usize>,
    ) -> (f64, f64) {
        let masking = match (self.is_predicated, self.is_store && vector.is_some()) {
            // No usual target has masks for elements this narrow.
            (true, _)
                if self.ty.bytes() < 4
                    && let Some(position) = vector =>
            {
                2.0 * f64::from(tile_dims[position].width)
            }
            (true, true) => {
                vector.map_or(12.0, |position| 3.0 * f64::from(tile_dims[position].width)).max(12.0)
            }
            (true, false) if vector.is_some() || !tile_dims.is_empty() => 2.0,
            _ => 1.0,
        };
        let Some(vector) = vector.filter(|position| !self.is_dense(*position)) else {
            return (masking, 0.0);
        };
        let width = f64::from(tile_dims[vector].width);
        let bytes = i64::from(self.ty.bytes());
        let columns =
            transposed_columns(target, self.ty, tile_dims[vector].width).filter(|columns| {
                let is_walked = |position: usize| {
                    [bytes, -bytes].map(Stride::Bytes).contains(&self.strides[position])
                };
                !self.is_masked
                    && (0..tile_dims.len()).any(|position| {
                        tile_dims[position].width == 1
                            && is_walked(position)
                            && tile_dims[position].size % i64::from(*columns) == 0
                    })
            });
        let is_interleaved =
            matches!(self.strides[vector], Stride::Bytes(step) if step.abs() <= 4 * bytes);
        match columns {
            Some(columns) => (width / f64::from(columns), f64::from(columns.ilog2()) + 1.0),
            // LLVM loads a few interleaved fields together.
            None if is_interleaved && tile_dims[vector].is_left_to_llvm() => (masking, 2.0),
            None if self.is_masked && self.is_predicated && !self.is_store => {
                (width * MASKED_GATHER_LOADS, width - 1.0)
            }
            None => (width * masking, width - 1.0),
        }
    }

    fn misses(&self, item: &InstructionCost, tile_dims: &[&RegisterTileDimension]) -> f64 {
        let (mut rows, mut row_bytes) = (1.0, f64::from(self.ty.bytes()));
        for (position, tile_dim) in tile_dims
            .iter()
            .enumerate()
            .filter(|(position, _)| item.follows[*position] && item.shared_along != Some(*position))
        {
            match self.strides[position] {
                Stride::Bytes(step) if step.abs() < 64 => {
                    row_bytes = row_bytes.max((step.abs() * tile_dim.size) as f64)
                }
                _ => rows *= tile_dim.size as f64,
            }
        }
        if self.walks_far {
            return rows * LINE_MISS * (1.0 + (row_bytes / 64.0).ceil());
        }
        (rows - STREAMS).max(0.0) * row_bytes / 64.0 + (rows - CONFLICTING_ROWS).max(0.0)
    }
}

fn classify_instruction(
    model: CostModel,
    body: &Body,
    id: InstructionId,
    tile_dims: &[&RegisterTileDimension],
    inner: Symbol,
    context: &CostContext,
) -> InstructionClass {
    let value = &body.instructions[id];
    match &value.opcode {
        Opcode::Load(array_ref) | Opcode::Store(array_ref) => {
            let array = &model.scop.arrays[array_ref.array];
            let stride = |symbol: Symbol| array.stride(array_ref, &Expr::Symbol(symbol));
            let is_buffered = model.scop.is_local_buffer(array_ref.array);
            let same_line = |other: &Instruction| {
                let offset = other.array_ref().and_then(|other| other.offset_from(array_ref));
                offset.is_some_and(|offset| offset.iter().rev().skip(1).all(|rows| rows.abs() <= 2))
            };
            let is_near =
                |symbol: Symbol| matches!(stride(symbol), Stride::Bytes(step) if step.abs() < 64);
            // With larger elements, short rows lose more in prefetching than they save.
            let is_reused = |outer: &ScheduleLoop| matches!(stride(outer.variable), Stride::Bytes(step) if step.abs() <= 8);
            let is_far = !is_near(inner) && !context.revisited_by.is_some_and(is_reused);
            let is_hoisted =
                |predicate: InstructionId| context.is_source && !body.varying(inner)[predicate];
            let same_row = |other: &Instruction| {
                let offset = other.array_ref().and_then(|other| other.offset_from(array_ref));
                offset.is_some_and(|offset| {
                    offset
                        .iter()
                        .zip(&array.dimensions)
                        .all(|(by, along)| *by == 0 || along.stride.as_constant().is_some())
                })
            };
            InstructionClass::AccessCost(AccessCost {
                has_own_row: !body.instructions.raw[..id.index()].iter().any(same_row),
                is_store: value.is_store(),
                is_masked: value.predicate.is_some(),
                is_predicated: value
                    .predicate
                    .or(value.store_mask())
                    .is_some_and(|condition| !is_hoisted(condition)),
                ty: value.ty,
                strides: tile_dims.iter().map(|tile_dim| stride(tile_dim.symbol)).collect(),
                walks_far: is_far
                    && !is_buffered
                    && !body.instructions.raw[..id.index()].iter().any(same_line),
            })
        }
        Opcode::Compute(operation, _) => {
            let Timing { units, divider, .. } = estimate_timing(body, value, model.target);
            let is_wide_product = *operation == Operation::Binary(BinaryOp::Mul)
                && value.ty.bits() == 64
                && tile_dims.iter().any(|tile_dim| tile_dim.width > 1);
            let is_sse = model.target.vector_bytes == 16 && !model.target.has_fma;
            let has_halves =
                value.operands.iter().all(|operand| body.instructions[*operand].is_extension());
            // Vectors multiply 32-bit halves, and SSE2 only unsigned ones; the rest takes several steps.
            let units = match is_wide_product {
                true if is_sse => 4.5,
                true if !has_halves => 2.5,
                _ => units,
            };
            // Each tile_dim of a gather takes an extraction, a load and an insertion.
            let is_gathered = |tile_dim: &&RegisterTileDimension| {
                value.is_indexed_load()
                    && tile_dim.width > 1
                    && body.varying(tile_dim.symbol)[id]
                    && !body.is_contiguous_indexed_load(value, tile_dim.symbol)
            };
            let units = match tile_dims.iter().find(|tile_dim| is_gathered(tile_dim)) {
                Some(_) if value.predicate.is_some() => 5.5,
                Some(tile_dim) => (0.7 * f64::from(tile_dim.width)).min(5.0),
                None => units,
            };
            InstructionClass::Compute(units, divider)
        }
        Opcode::Index(_) => InstructionClass::Compute(0.3, 0.0),
        _ => InstructionClass::Free,
    }
}
