//! Loads and stores whose lanes cross rows, as short row segments transposed in registers.
//!
//! With 4 lanes of `double`, the columns `j` and `j + 1` of rows 0 to 3 are read as two vectors,
//! `[row 0 | row 2]` and `[row 1 | row 3]`, and one round of interleaving turns those into the columns.

use super::widening::{Position, Widener, shift_position};
use crate::analysis::UnitStride;
use crate::ir::{Instruction, InstructionId, Opcode};
use crate::schedule::transposed_columns;
use crate::transforms::value_numbering::{VectorRef, VectorRefMap};

impl Widener<'_> {
    /// Loads the group of adjacent columns that holds this one, if a jammed dimension loads them all.
    pub(super) fn load_transposed(
        &mut self,
        load: &Instruction,
        position: &Position,
    ) -> Option<InstructionId> {
        let array_ref = load.array_ref().filter(|_| load.predicate.is_none())?;
        // A segment that spans a recent store would stall store forwarding.
        if self
            .stored_refs
            .get(&array_ref.array)
            .is_some_and(|stored| stored.len() > 1 || !stored.contains(array_ref))
        {
            return None;
        }
        let count = transposed_columns(self.target, load.ty, load.width)?;
        let (index, direction) =
            self.dimensions.iter().enumerate().find_map(|(index, dimension)| {
                let direction = self.scop.find_unit_stride(array_ref, load.ty, dimension.symbol)?;
                (dimension.width == 1 && dimension.size % i64::from(count) == 0)
                    .then_some((index, direction))
            })?;
        let first = -(position[index] % i64::from(count));
        let locate_column = |offset: u32| {
            self.locate(
                array_ref,
                load.width,
                &shift_position(position, index, first + i64::from(offset)),
            )
        };
        let mut columns = (0..count).map(locate_column).collect::<Option<Vec<VectorRef>>>()?;
        if direction == UnitStride::Backward {
            columns.reverse();
        }
        for (column, vector) in columns.iter().zip(self.load_segments(load, &columns)) {
            self.numbering.insert(column.clone(), vector);
        }
        self.numbering.lookup(&self.locate(array_ref, load.width, position)?, load.ty)
    }

    /// Loads adjacent `columns`, whose number is a power of two, as one segment from each lane's row.
    pub(super) fn load_segments(
        &mut self,
        load: &Instruction,
        columns: &[VectorRef],
    ) -> Vec<InstructionId> {
        let count = columns.len() as u32;
        let step = columns[1].first.offset_from(&columns[0].first).expect("columns are adjacent");
        let mut vectors = Vec::new();
        for first_row in 0..count {
            let segments = (first_row..load.width).step_by(count as usize).map(|row| {
                let segment =
                    VectorRef { first: columns[0].lane_ref(row), step: step.clone(), width: count };
                let template = self.restrict_to_lane(load, row);
                self.load_contiguous(segment, &template)
            });
            let segments = segments.collect();
            vectors.push(self.concatenate(segments));
        }
        self.transpose(vectors)
    }

    /// Stores `columns`, whose number is a power of two, to `first` and the columns to its right.
    pub(super) fn store_segments(
        &mut self,
        store: &Instruction,
        first: &VectorRef,
        columns: Vec<InstructionId>,
    ) {
        let (count, rank) = (columns.len() as u32, first.step.len());
        let step: Vec<i64> = (1..=rank).map(|index| (index == rank && count > 1).into()).collect();
        for (row, vector) in (0..count).zip(self.transpose(columns)) {
            for start in (0..first.width).step_by(count as usize) {
                let stored = match count {
                    1 => self.extract_lane(vector, start),
                    _ => self.shuffle(vector, vector, (start..start + count).collect()),
                };
                let segment = VectorRef {
                    first: first.lane_ref(start + row),
                    step: step.clone(),
                    width: count,
                };
                let template = self.restrict_to_lane(store, start + row);
                self.store_contiguous(segment, stored, &template);
            }
        }
    }

    /// `access` under the predicate of one lane.
    fn restrict_to_lane(&mut self, access: &Instruction, lane: u32) -> Instruction {
        let predicate = access.predicate.map(|mask| self.extract_lane(mask, lane));
        Instruction { predicate, ..access.clone() }
    }

    pub(super) fn flush_pending_stores(&mut self) {
        let mut pending = std::mem::take(&mut self.pending_stores);
        self.pending_elements = VectorRefMap::default();
        while let Some(first) = pending.pop_first() {
            self.store_fields(first, &mut pending);
        }
    }

    /// Transposes each square of `vectors.len()` lanes.
    fn transpose(&mut self, mut vectors: Vec<InstructionId>) -> Vec<InstructionId> {
        let (count, width) = (vectors.len() as u32, self.numbering.instruction(vectors[0]).width);
        let interleave = |half: u32| {
            let source = |lane: u32| {
                lane / count * count + half * count / 2 + lane % count / 2 + lane % 2 * width
            };
            (0..width).map(source).collect::<Vec<_>>()
        };
        for _ in 0..count.ilog2() {
            let (low, high) = vectors.split_at(vectors.len() / 2);
            let pairs = low.iter().zip(high).flat_map(|(a, b)| [(*a, *b, 0), (*a, *b, 1)]);
            vectors = pairs.map(|(a, b, half)| self.shuffle(a, b, interleave(half))).collect();
        }
        vectors
    }

    pub(super) fn concatenate(&mut self, mut segments: Vec<InstructionId>) -> InstructionId {
        while segments.len() > 1 {
            let width = self.numbering.instruction(segments[0]).width;
            segments = segments
                .chunks(2)
                .map(|pair| self.shuffle(pair[0], pair[1], (0..2 * width).collect()))
                .collect();
        }
        segments[0]
    }

    pub(super) fn shuffle(
        &mut self,
        a: InstructionId,
        b: InstructionId,
        lanes: Vec<u32>,
    ) -> InstructionId {
        let (width, ty) = (lanes.len() as u32, self.numbering.instruction(a).ty);
        self.numbering
            .compute(Instruction::new(Opcode::Shuffle(lanes), vec![a, b], ty).with_width(width))
    }
}
