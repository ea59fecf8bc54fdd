//! Vector accesses whose lanes lie in different records, as in `cell[x].field` or `u[j][i][m]`.
//!
//! Adjacent fields that a body loads or stores alike are moved together. If the records are dense and
//! short, that is one wide access and a shuffle for each field. Otherwise it is a segment from each
//! record, and a [transpose](super::transpose).

use std::collections::{BTreeMap, HashSet};

use super::widening::Widener;
use crate::ir::{ArrayRef, Body, Instruction, InstructionId, Opcode, Scop, Stride, Type};
use crate::schedule::transposed_columns;
use crate::transforms::value_numbering::VectorRef;

/// The most fields for which shuffles of whole records beat a transpose.
const MAX_INTERLEAVED_FIELDS: i64 = 4;

/// The accesses of one body, by what must be equal for two of them to be moved together.
pub struct FieldIndex<'b>(HashSet<(&'b ArrayRef, bool, Type, Option<InstructionId>)>);

/// A maximal sequence of adjacent fields, seen from one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FieldRun {
    pub index: i64,
    pub length: i64,
}

impl<'b> FieldIndex<'b> {
    pub fn new(body: &'b Body) -> Self {
        let describe = |(access, array_ref): (&Instruction, _)| {
            (array_ref, access.is_store(), access.ty, access.predicate)
        };
        Self(body.accesses().map(describe).collect())
    }

    /// The run that holds `access`, which is one of the body's.
    pub fn find_run(&self, scop: &Scop, access: &Instruction) -> FieldRun {
        let array_ref = access.array_ref().expect("`access` is a load or a store");
        let is_adjacent = |offset: &i64| {
            let neighbor = array_ref.offset_in_row(*offset);
            self.0.contains(&(&neighbor, access.is_store(), access.ty, access.predicate))
        };
        if !has_adjacent_fields(scop, array_ref, access.ty) {
            return FieldRun { index: 0, length: 1 };
        }
        let index = (1..).map(|distance: i64| -distance).take_while(is_adjacent).count() as i64;
        FieldRun { index, length: index + 1 + (1..).take_while(is_adjacent).count() as i64 }
    }
}

impl FieldRun {
    /// The segment that holds the field, when the run is cut into powers of two up to `max_length`.
    pub fn find_segment(self, max_length: u32) -> Self {
        let mut start = 0;
        loop {
            let length = (1 << (self.length - start).ilog2()).min(max_length.into());
            if self.index < start + length {
                return Self { index: self.index - start, length };
            }
            start += length;
        }
    }

    /// Whether the run is a whole record that is best accessed interleaved, if consecutive lanes
    /// are `stride` apart.
    pub fn is_dense_record(self, stride: Stride, ty: Type) -> bool {
        (2..=MAX_INTERLEAVED_FIELDS).contains(&self.length)
            && stride == Stride::Bytes(self.length * i64::from(ty.bytes()))
    }
}

fn has_adjacent_fields(scop: &Scop, array_ref: &ArrayRef, ty: Type) -> bool {
    let last = scop.arrays[array_ref.array].dimensions.last();
    last.is_some_and(|last| last.stride == i64::from(ty.bytes()).into())
}

fn offset_column(column: &VectorRef, offset: i64) -> VectorRef {
    VectorRef { first: column.first.offset_in_row(offset), ..column.clone() }
}

impl Widener<'_> {
    /// Loads `column` together with its neighbors in `run`. `None` if it has none that need loading.
    pub(super) fn load_fields(
        &mut self,
        load: &Instruction,
        column: &VectorRef,
        run: FieldRun,
    ) -> Option<InstructionId> {
        let is_interleaved = load.predicate.is_none()
            && !self.stored_refs.contains_key(&column.first.array)
            && run.is_dense_record(self.compute_lane_stride(column), load.ty);
        let FieldRun { index, length } = match is_interleaved {
            true => run,
            false => run.find_segment(transposed_columns(self.target, load.ty, load.width)?),
        };
        let columns: Vec<_> =
            (0..length).map(|field| offset_column(column, field - index)).collect();
        if length < 2 || columns.iter().any(|other| self.find_loaded(other, load).is_some()) {
            return None;
        }
        let vectors = match is_interleaved {
            true => self.load_interleaved(load, &columns),
            false => self.load_segments(load, &columns),
        };
        let result = vectors[index as usize];
        for (column, vector) in columns.into_iter().zip(vectors) {
            self.record_loaded(column, load, vector);
        }
        Some(result)
    }

    fn load_interleaved(
        &mut self,
        load: &Instruction,
        columns: &[VectorRef],
    ) -> Vec<InstructionId> {
        let count = columns.len() as u32;
        let wide = Instruction { opcode: Opcode::Load(columns[0].first.clone()), ..load.clone() };
        let wide = self.numbering.push(wide.with_width(count * load.width));
        let select_field = |field| (0..load.width).map(|lane| lane * count + field).collect();
        (0..count).map(|field| self.shuffle(wide, wide, select_field(field))).collect()
    }

    /// Stores `first`, with the columns to its right that `pending` holds for the same lanes.
    pub(super) fn store_fields(
        &mut self,
        (first, store): (VectorRef, Instruction),
        pending: &mut BTreeMap<VectorRef, Instruction>,
    ) {
        let is_alike = |offset: &i64| {
            let neighbor = pending.get(&offset_column(&first, *offset));
            neighbor.is_some_and(|other| (other.ty, other.predicate) == (store.ty, store.predicate))
        };
        let is_record =
            has_adjacent_fields(self.scop, &first.first, store.ty) && first.step.last() == Some(&0);
        let length = 1 + (1..).take_while(|offset| is_record && is_alike(offset)).count() as i64;
        let run = FieldRun { index: 0, length };
        let is_interleaved = store.predicate.is_none()
            && run.is_dense_record(self.compute_lane_stride(&first), store.ty);
        let max_length = transposed_columns(self.target, store.ty, first.width).unwrap_or(1);
        let length = if is_interleaved { length } else { run.find_segment(max_length).length };
        let others =
            (1..length).filter_map(|offset| pending.remove(&offset_column(&first, offset)));
        let stores = std::iter::once(store.clone()).chain(others);
        let vectors: Vec<_> = stores.map(|store| store.operands[0]).collect();
        if is_interleaved {
            self.store_interleaved(&store, &first, vectors);
        } else {
            self.store_segments(&store, &first, vectors);
        }
    }

    fn store_interleaved(
        &mut self,
        store: &Instruction,
        first: &VectorRef,
        mut vectors: Vec<InstructionId>,
    ) {
        let (count, width) = (vectors.len() as u32, first.width);
        vectors.resize(count.next_power_of_two() as usize, vectors[0]);
        let all = self.concatenate(vectors);
        let lanes = (0..count * width).map(|index| index % count * width + index / count).collect();
        let operands = vec![self.shuffle(all, all, lanes)];
        let wide =
            Instruction { opcode: Opcode::Store(first.first.clone()), operands, ..store.clone() };
        self.numbering.push(wide.with_width(count * width));
    }

    fn compute_lane_stride(&self, column: &VectorRef) -> Stride {
        let lane = crate::ir::Affine::dimension(0);
        let steps = column.step.iter().map(|step| lane.clone() * *step);
        let array_ref = ArrayRef { array: column.first.array, subscripts: steps.collect() };
        self.scop.arrays[array_ref.array].stride(&array_ref, &crate::ir::Expr::Dimension(0))
    }
}

#[cfg(test)]
mod tests {
    use super::FieldRun;

    #[test]
    fn a_run_is_cut_into_falling_powers_of_two() {
        let segments = (0..7).map(|index| FieldRun { index, length: 7 }.find_segment(4));
        let segments: Vec<_> = segments.map(|segment| (segment.index, segment.length)).collect();
        assert_eq!(segments, [(0, 4), (1, 4), (2, 4), (3, 4), (0, 2), (1, 2), (0, 1)]);
    }
}
