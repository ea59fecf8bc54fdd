//! Unrolls statements over the lanes of a register tile into one block of scalar and vector code.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::promotion::PromotedRefs;
use super::records::{FieldIndex, FieldRun};
use super::registers::Registers;
use crate::analysis::UnitStride;
use crate::ir::{
    Affine, ArrayId, ArrayRef, BinaryOp, Body, Expr, Instruction, InstructionId, Opcode, Operation,
    Scop, Type,
};
use crate::schedule::tree::RegisterTileDimension;
use crate::target::Target;
use crate::transforms::value_numbering::{LocalValueNumbering, VectorRef, VectorRefMap};

/// An offset from the start of each dimension of the register tile.
pub type Position = Vec<i64>;

pub struct Widener<'a> {
    pub(super) scop: &'a Scop,
    pub(super) target: &'a Target,
    pub(super) dimensions: &'a [RegisterTileDimension],
    pub(super) promoted: &'a PromotedRefs,
    pub(super) registers: &'a Registers,
    /// The index in `dimensions` of the vectorized one.
    vector_index: Option<usize>,
    pub(super) numbering: LocalValueNumbering,
    /// What the block has read from or written to each register.
    pub(super) register_values: HashMap<usize, InstructionId>,
    /// Strided stores that do not overlap, delayed so that adjacent ones can be transposed together.
    pub(super) pending_stores: BTreeMap<VectorRef, Instruction>,
    /// The keys of `pending_stores`.
    pub(super) pending_elements: VectorRefMap<()>,
    /// The strided loads under a predicate, until the next store to their array.
    masked_loads: HashMap<ArrayId, HashMap<(VectorRef, Type, InstructionId), InstructionId>>,
    /// The references that the block stores to.
    pub(super) stored_refs: HashMap<ArrayId, HashSet<ArrayRef>>,
}

impl<'a> Widener<'a> {
    pub fn new(
        scop: &'a Scop,
        target: &'a Target,
        dimensions: &'a [RegisterTileDimension],
        promoted: &'a PromotedRefs,
        registers: &'a Registers,
    ) -> Self {
        Self {
            scop,
            target,
            dimensions,
            promoted,
            registers,
            vector_index: dimensions.iter().position(|dimension| dimension.width > 1),
            numbering: LocalValueNumbering::default(),
            register_values: HashMap::new(),
            pending_stores: BTreeMap::new(),
            pending_elements: VectorRefMap::default(),
            masked_loads: HashMap::new(),
            stored_refs: HashMap::new(),
        }
    }

    /// Every combination of offsets in the jammed dimensions, in order.
    pub fn list_jammed_positions(&self) -> Vec<Position> {
        self.dimensions.iter().fold(vec![Vec::new()], |positions, dimension| {
            let count = if dimension.width > 1 { 1 } else { dimension.size };
            let extend = |position: &Position| {
                (0..count).map(|offset| [&position[..], &[offset]].concat()).collect::<Vec<_>>()
            };
            positions.iter().flat_map(extend).collect()
        })
    }

    /// The position of each vector at the position `jammed`.
    pub(super) fn list_vector_positions(&self, jammed: &Position) -> Vec<Position> {
        let Some(index) = self.vector_index else { return vec![jammed.clone()] };
        let RegisterTileDimension { size, width, .. } = self.dimensions[index];
        (0..size)
            .step_by(width as usize)
            .map(|offset| shift_position(jammed, index, offset))
            .collect()
    }

    pub fn widen<'b>(
        mut self,
        bodies: impl Iterator<Item = &'b Body> + Clone,
        jammed_positions: &[Position],
    ) -> Body {
        for stored in bodies.clone().flat_map(Body::stores) {
            self.stored_refs.entry(stored.array).or_default().insert(stored.clone());
        }
        for jammed in jammed_positions {
            for body in bodies.clone() {
                for position in self.list_vector_positions(jammed) {
                    self.widen_statement(body, &position);
                }
            }
        }
        self.finish()
    }

    pub(super) fn finish(mut self) -> Body {
        self.flush_pending_stores();
        self.numbering.finish()
    }

    pub(super) fn vector_dimension(&self) -> Option<&'a RegisterTileDimension> {
        self.vector_index.map(|index| &self.dimensions[index])
    }

    pub(super) fn compute_width(&self, array_ref: &ArrayRef) -> u32 {
        let followed = self.vector_dimension().filter(|vector| array_ref.has_symbol(vector.symbol));
        followed.map_or(1, |vector| vector.width)
    }

    fn widen_statement(&mut self, body: &Body, position: &Position) {
        let vector =
            self.vector_dimension().map(|vector| (vector.width, body.varying(vector.symbol)));
        let is_last_vector = self.vector_index.is_none_or(|index| {
            position[index] + i64::from(self.dimensions[index].width) == self.dimensions[index].size
        });
        let fields = FieldIndex::new(body);
        let mut renamed: Vec<InstructionId> = Vec::new();
        // The values of the uniform stores that are left to the last vector.
        let mut deferred_stores: HashMap<&ArrayRef, InstructionId> = HashMap::new();
        for (id, original) in body.instructions.iter_enumerated() {
            let width =
                vector.as_ref().filter(|(_, varying)| varying[id]).map_or(1, |(width, _)| *width);
            let is_intrinsic =
                matches!(original.opcode, Opcode::Compute(Operation::Intrinsic(_), _));
            let mut instruction = original.clone().with_width(width);
            for operand in &mut instruction.operands {
                let stays_scalar = is_intrinsic && body.instructions[*operand].ty != original.ty;
                *operand =
                    self.broadcast(renamed[operand.index()], if stays_scalar { 1 } else { width });
            }
            let needs_predicate = original.array_ref().is_some()
                || !original.is_speculatable()
                || original.may_raise_exception();
            instruction.predicate = (original.predicate.filter(|_| needs_predicate))
                .map(|predicate| self.broadcast(renamed[predicate.index()], width));
            renamed.push(match &original.opcode {
                // Every vector must see the value from before a uniform store.
                Opcode::Store(array_ref) if width == 1 && !is_last_vector => {
                    deferred_stores.insert(array_ref, instruction.operands[0]);
                    instruction.operands[0]
                }
                Opcode::Load(array_ref) if deferred_stores.contains_key(array_ref) => {
                    deferred_stores[array_ref]
                }
                Opcode::Load(array_ref) | Opcode::Store(array_ref)
                    if self.promoted.contains_key(array_ref) =>
                {
                    self.access_promoted(&instruction, position)
                }
                Opcode::Load(_) => {
                    let scop = self.scop;
                    self.load_with_neighbors(instruction, position, || {
                        fields.find_run(scop, original)
                    })
                }
                Opcode::Compute(Operation::Opaque(_) | Operation::CallWithErrno(_), _) => {
                    self.compute_by_lane(&instruction, position)
                }
                Opcode::Store(_) => {
                    let stored = instruction.operands[0];
                    self.store(instruction, position);
                    stored
                }
                Opcode::Index(function) => self.widen_index(function, &instruction, position),
                _ if original.is_indexed_load() => {
                    self.widen_indexed_load(body, original, instruction, position)
                }
                _ => self.numbering.compute(instruction),
            });
        }
    }

    /// A linear index is its first lane plus a constant vector.
    fn widen_index(
        &mut self,
        function: &Affine,
        index: &Instruction,
        position: &Position,
    ) -> InstructionId {
        let vector = self.vector_dimension().filter(|_| index.width > 1);
        let Some(step) =
            vector.and_then(|vector| function.coefficient(&Expr::Symbol(vector.symbol)))
        else {
            return self.compute_by_lane(index, position);
        };
        let mut build_scalar = |value: Affine| {
            self.numbering.compute(Instruction::new(Opcode::Index(value), Vec::new(), index.ty))
        };
        let offsets =
            (0..index.width).map(|lane| build_scalar(Affine::from(step) * lane.into())).collect();
        let first = Opcode::Index(self.bind_position(function, position));
        let first = self.numbering.compute(Instruction::new(first, Vec::new(), index.ty));
        let operands =
            vec![self.broadcast(first, index.width), self.build_vector(offsets, index.width)];
        let sum = Instruction::compute(Operation::Binary(BinaryOp::Add), operands, index.ty);
        self.numbering.compute(sum.with_width(index.width))
    }

    /// For an instruction that has no vector form.
    fn compute_by_lane(&mut self, instruction: &Instruction, position: &Position) -> InstructionId {
        let lanes = self.scalarize(instruction, position);
        let lanes = lanes.into_iter().map(|lane| self.numbering.compute(lane)).collect();
        self.build_vector(lanes, instruction.width)
    }

    fn broadcast(&mut self, id: InstructionId, width: u32) -> InstructionId {
        if self.numbering.instruction(id).width >= width {
            id
        } else {
            self.build_vector(vec![id], width)
        }
    }

    pub(super) fn build_vector(&mut self, lanes: Vec<InstructionId>, width: u32) -> InstructionId {
        if width == 1 {
            return lanes[0];
        }
        let ty = self.numbering.instruction(lanes[0]).ty;
        self.numbering.compute(Instruction::new(Opcode::BuildVector, lanes, ty).with_width(width))
    }

    /// `function` at `position`, in terms of the starts of the tile.
    fn bind_position(&self, function: &Affine, position: &Position) -> Affine {
        function.substitute(&|leaf| {
            let is_leaf =
                |dimension: &RegisterTileDimension| *leaf == Expr::Symbol(dimension.symbol);
            let index = self.dimensions.iter().position(is_leaf)?;
            Some(Affine::symbol(self.dimensions[index].tile_start) + position[index])
        })
    }

    /// The elements of one access. `None` if its lanes are not evenly spaced.
    pub(super) fn locate(
        &self,
        array_ref: &ArrayRef,
        width: u32,
        position: &Position,
    ) -> Option<VectorRef> {
        let first = array_ref.map(|subscript| self.bind_position(subscript, position));
        let Some(vector) = self.vector_dimension().filter(|_| width > 1) else {
            return Some(VectorRef::single(&first));
        };
        let symbol = Expr::Symbol(vector.symbol);
        let step = array_ref.subscripts.iter().map(|subscript| subscript.coefficient(&symbol));
        Some(VectorRef { first, step: step.collect::<Option<_>>()?, width })
    }

    /// `None` unless the lanes of `access` are adjacent in memory.
    fn find_lane_order(&self, array_ref: &ArrayRef, access: &Instruction) -> Option<UnitStride> {
        match self.vector_dimension().filter(|_| access.width > 1) {
            Some(vector) => self.scop.find_unit_stride(array_ref, access.ty, vector.symbol),
            None => Some(UnitStride::Forward),
        }
    }

    /// One scalar instruction for each lane.
    pub(super) fn scalarize(
        &mut self,
        instruction: &Instruction,
        position: &Position,
    ) -> Vec<Instruction> {
        let scalarize_lane = |lane: u32| {
            let position = (self.vector_index)
                .map_or(position.clone(), |index| shift_position(position, index, lane.into()));
            let scalar = instruction.map(&|function| self.bind_position(function, &position));
            scalar.with_width(1).with_inputs(|input| self.extract_lane(input, lane))
        };
        (0..instruction.width).map(scalarize_lane).collect()
    }

    pub(super) fn extract_lane(&mut self, id: InstructionId, lane: u32) -> InstructionId {
        let vector = self.numbering.instruction(id);
        match vector.opcode {
            _ if vector.width == 1 => id,
            Opcode::BuildVector => vector.operands[lane as usize % vector.operands.len()],
            _ => self.numbering.compute(Instruction::new(
                Opcode::ExtractLane(lane),
                vec![id],
                vector.ty,
            )),
        }
    }

    pub(super) fn load(&mut self, load: Instruction, position: &Position) -> InstructionId {
        self.load_with_neighbors(load, position, || FieldRun { index: 0, length: 1 })
    }

    /// `find_run` gives the adjacent fields that the body loads too.
    fn load_with_neighbors(
        &mut self,
        load: Instruction,
        position: &Position,
        find_run: impl FnOnce() -> FieldRun,
    ) -> InstructionId {
        let array_ref = load.array_ref().expect("a load has a reference");
        let elements = self.locate(array_ref, load.width, position);
        if let Some(elements) = &elements {
            if let Some(known) = self.find_loaded(elements, &load) {
                return known;
            }
            match self.find_lane_order(array_ref, &load) {
                Some(UnitStride::Forward) => return self.load_contiguous(elements.clone(), &load),
                Some(UnitStride::Backward) => {
                    let reversed = load.with_inputs(|input| self.reverse(input));
                    let loaded = self.load_contiguous(elements.reversed(), &reversed);
                    return self.reverse(loaded);
                }
                None => {}
            }
            let transposed = self.load_transposed(&load, position);
            if let Some(loaded) =
                transposed.or_else(|| self.load_fields(&load, elements, find_run()))
            {
                return loaded;
            }
        }
        let lanes = self.scalarize(&load, position);
        let lanes =
            lanes.iter().map(|lane| self.load_contiguous(get_element(lane), lane)).collect();
        let gathered = self.build_vector(lanes, load.width);
        if let Some(elements) = elements {
            self.record_loaded(elements, &load, gathered);
        }
        gathered
    }

    /// What `load` would give for `elements`, if that is known.
    pub(super) fn find_loaded(
        &self,
        elements: &VectorRef,
        load: &Instruction,
    ) -> Option<InstructionId> {
        self.numbering.lookup(elements, load.ty).or_else(|| {
            let key = (elements.clone(), load.ty, load.predicate?);
            self.masked_loads.get(&elements.first.array)?.get(&key).copied()
        })
    }

    pub(super) fn record_loaded(
        &mut self,
        elements: VectorRef,
        load: &Instruction,
        value: InstructionId,
    ) {
        match load.predicate {
            None => self.numbering.insert(elements, value),
            Some(mask) => {
                let known = self.masked_loads.entry(elements.first.array).or_default();
                known.insert((elements, load.ty, mask), value);
            }
        }
    }

    fn reverse(&mut self, vector: InstructionId) -> InstructionId {
        let width = self.numbering.instruction(vector).width;
        self.shuffle(vector, vector, (0..width).rev().collect())
    }

    /// Loads adjacent `elements` with the type, alignment and predicate of `template`.
    pub(super) fn load_contiguous(
        &mut self,
        elements: VectorRef,
        template: &Instruction,
    ) -> InstructionId {
        self.flush_if_overlapping(&elements);
        let load = Instruction { opcode: Opcode::Load(elements.first.clone()), ..template.clone() };
        let load = load.with_width(elements.width);
        self.numbering.load(elements, load)
    }

    pub(super) fn store(&mut self, store: Instruction, position: &Position) {
        let (array_ref, stored) =
            (store.array_ref().expect("a store has a reference"), store.operands[0]);
        self.masked_loads.remove(&array_ref.array);
        let lane_order = self.find_lane_order(array_ref, &store);
        match self.locate(array_ref, store.width, position) {
            Some(elements) if lane_order == Some(UnitStride::Forward) => {
                self.flush_if_overlapping(&elements);
                self.store_contiguous(elements, stored, &store);
            }
            Some(elements) if lane_order == Some(UnitStride::Backward) => {
                let reversed = store.with_inputs(|input| self.reverse(input));
                self.flush_if_overlapping(&elements);
                self.store_contiguous(elements.reversed(), reversed.operands[0], &reversed);
            }
            Some(elements) if store.store_mask().is_none() => {
                if store.predicate.is_some() || !self.pending_stores.contains_key(&elements) {
                    self.flush_if_overlapping(&elements);
                }
                self.numbering.invalidate(&elements);
                self.record_loaded(elements.clone(), &store, stored);
                self.pending_elements.insert(elements.clone(), ());
                self.pending_stores.insert(elements, store);
            }
            elements => {
                self.flush_pending_stores();
                for lane in self.scalarize(&store, position) {
                    self.store_contiguous(get_element(&lane), lane.operands[0], &lane);
                }
                let is_distinct =
                    |elements: &VectorRef| elements.step.iter().any(|step| *step != 0);
                if let Some(elements) =
                    elements.filter(is_distinct).filter(|_| store.predicate.is_none())
                {
                    self.numbering.insert(elements, stored);
                }
            }
        }
    }

    /// Stores to adjacent `elements` with the alignment, predicate and mask of `template`.
    pub(super) fn store_contiguous(
        &mut self,
        elements: VectorRef,
        stored: InstructionId,
        template: &Instruction,
    ) {
        let mut store = template.clone().with_width(elements.width);
        store.opcode = Opcode::Store(elements.first.clone());
        store.operands[0] = stored;
        self.numbering.store(elements, store);
    }

    fn flush_if_overlapping(&mut self, elements: &VectorRef) {
        if !self.pending_stores.is_empty() && self.pending_elements.remove_overlapping(elements) > 0
        {
            self.flush_pending_stores();
        }
    }
}

pub(super) fn shift_position(position: &Position, index: usize, offset: i64) -> Position {
    let mut shifted = position.clone();
    shifted[index] += offset;
    shifted
}

fn get_element(scalar_access: &Instruction) -> VectorRef {
    VectorRef::single(scalar_access.array_ref().expect("an access has a reference"))
}
