//! Checks on tables of row pointers, such as `double **` and `vector<vector<double>>`.
//!
//! One pass over a table settles the usual case, in which its rows are in order and the tables do
//! not interleave. Two ascending tables that interleave are merged. Otherwise rows are compared in
//! pairs, by a loop that LLVM vectorizes, unless there are too many of them for their length.

use inkwell::AddressSpace;
use inkwell::IntPredicate::{self, EQ, NE, SLE, SLT, ULT};
use inkwell::values::{IntValue, PointerValue};

use super::overlap::{AddressRange, MemoryRegion};
use super::{FastPath, Result};
use crate::frontend::{Origin, RowLength, SubscriptRange};
use crate::ir::{Expr, ExprOp, Type, ValueId};
use crate::llvm::{DONE_MARK, build_freeze, build_offset};

/// Comparing rows in pairs is cheap beside the nest for this many rows, or one for each byte of a row.
const MAX_SHORT_ROW_COUNT: i64 = 512;

/// An array whose first subscript selects a pointer in a table.
pub struct RowTable {
    pub table: ValueId,
    pub stride: i64,
    pub rows: SubscriptRange,
    /// The offsets that are touched in any row.
    pub elements: AddressRange,
    pub element: Type,
    pub is_written: bool,
}

/// Addresses from `start` on, and how many.
#[derive(Clone, Copy)]
struct ByteRange<'ir> {
    start: IntValue<'ir>,
    count: IntValue<'ir>,
}

/// A table with its numbers evaluated.
#[derive(Clone, Copy)]
struct Table<'a, 'ir> {
    rows: &'a RowTable,
    first: IntValue<'ir>,
    last: IntValue<'ir>,
    elements: ByteRange<'ir>,
}

/// What one pass over a table finds.
#[derive(Clone, Copy)]
struct RowHull<'ir> {
    /// The bytes that hold all rows.
    bytes: ByteRange<'ir>,
    /// Whether each row starts after the end of the previous one.
    ascends: IntValue<'ir>,
    /// Whether the rows neither ascend nor descend.
    is_unordered: IntValue<'ir>,
}

impl<'ir> FastPath<'_, 'ir> {
    pub(super) fn constant(&self, value: i64) -> IntValue<'ir> {
        self.mapping.function.context().i64_type().const_int(value.cast_unsigned(), true)
    }

    pub(super) fn compare(
        &self,
        predicate: IntPredicate,
        a: IntValue<'ir>,
        b: IntValue<'ir>,
    ) -> Result<IntValue<'ir>> {
        Ok(self.builder.build_int_compare(predicate, a, b, "")?)
    }

    pub(super) fn emit_entry_address(
        &self,
        table: ValueId,
        stride: i64,
        row: IntValue<'ir>,
        field: i64,
    ) -> Result<PointerValue<'ir>> {
        let offset = self.builder.build_int_add(
            self.builder.build_int_mul(row, self.constant(stride), "")?,
            self.constant(field),
            "",
        )?;
        Ok(build_offset(&self.builder, self.value(table).into_pointer_value(), offset)?)
    }

    fn load_address(&self, entry: PointerValue<'ir>) -> Result<IntValue<'ir>> {
        let pointer = self.mapping.function.context().ptr_type(AddressSpace::default());
        Ok(build_freeze(&self.builder, self.as_integer(self.load(pointer.into(), entry)?)?))
    }

    pub(super) fn load_row_length(
        &self,
        length: &RowLength,
        row: IntValue<'ir>,
    ) -> Result<IntValue<'ir>> {
        let entry = |field| self.emit_entry_address(length.table, length.stride, row, field);
        Ok(match length.start {
            Some(start) => self.builder.build_int_sub(
                self.load_address(entry(length.field)?)?,
                self.load_address(entry(start)?)?,
                "",
            )?,
            None => self
                .load(self.llvm_type(Type::Int { bits: length.bits }), entry(length.field)?)?
                .into_int_value(),
        })
    }

    /// Emits a loop from `first` to `last`, which is no less, that carries some values.
    pub(super) fn emit_reduction_loop<const N: usize>(
        &self,
        (first, last): (IntValue<'ir>, IntValue<'ir>),
        initial: [IntValue<'ir>; N],
        step: impl FnOnce(IntValue<'ir>, [IntValue<'ir>; N]) -> Result<[IntValue<'ir>; N]>,
    ) -> Result<[IntValue<'ir>; N]> {
        let (before, after, header) =
            (self.block(), self.new_block("lory.rows.end"), self.new_block("lory.rows"));
        self.builder.build_unconditional_branch(header)?;
        self.builder.position_at_end(header);
        let starts = [&[first], &initial[..]].concat();
        let phis = starts
            .iter()
            .map(|start| self.builder.build_phi(start.get_type(), ""))
            .collect::<Result<Vec<_>, _>>()?;
        let current = |index: usize| phis[index].as_basic_value().into_int_value();
        let results = step(current(0), std::array::from_fn(|index| current(index + 1)))?;
        let next = self.builder.build_int_nsw_add(current(0), self.constant(1), "")?;
        for ((phi, start), next) in phis.iter().zip(starts).zip([next].into_iter().chain(results)) {
            phi.add_incoming(&[(&start, before), (&next, self.block())]);
        }
        let latch =
            self.builder.build_conditional_branch(self.compare(SLE, next, last)?, header, after)?;
        let (function, context) = (&self.mapping.function, self.mapping.function.context());
        let properties = [DONE_MARK, "llvm.loop.unroll.disable"]
            .map(|name| context.metadata_node(&[context.metadata_string(name).into()]));
        latch
            .set_metadata(
                function.self_referring_node(&properties),
                context.get_kind_id("llvm.loop"),
            )
            .expect("a node");
        self.builder.position_at_end(after);
        Ok(results)
    }

    /// Whether `test` holds for any number in a range.
    pub(super) fn any(
        &self,
        range: (IntValue<'ir>, IntValue<'ir>),
        test: impl FnOnce(IntValue<'ir>) -> Result<IntValue<'ir>>,
    ) -> Result<IntValue<'ir>> {
        let never = self.mapping.function.context().bool_type().const_zero();
        Ok(self.emit_reduction_loop(range, [never], |index, [found]| {
            Ok([self.builder.build_or(found, test(index)?, "")?])
        })?[0])
    }

    pub(super) fn fall_back_if(&mut self, failure: IntValue<'ir>) -> Result<()> {
        self.emit_check_branch(self.builder.build_not(failure, "")?)
    }

    /// Falls back if the cheap test `may_fail` and the exact test `fails` are both true.
    pub(super) fn fall_back_if_confirmed(
        &mut self,
        may_fail: IntValue<'ir>,
        fails: impl FnOnce(&Self) -> Result<IntValue<'ir>>,
    ) -> Result<()> {
        self.emit_checks_if(may_fail, |this| this.fall_back_if(fails(this)?))
    }

    pub(super) fn emit_row_range(
        &mut self,
        rows: &SubscriptRange,
    ) -> Result<(IntValue<'ir>, IntValue<'ir>)> {
        self.add_condition(&rows.low.clone().apply(ExprOp::Le, rows.high.clone()))?;
        let range = (self.checked_integer(&rows.low)?, self.checked_integer(&rows.high)?);
        self.flush_checks().map(|()| range)
    }

    pub(super) fn check_row_lengths(&mut self) -> Result<()> {
        for load in &self.mapping.hoisted {
            load.rows.iter().try_for_each(|rows| self.check_row_length(load.value, rows))?;
        }
        Ok(())
    }

    /// Falls back unless each of `rows` has the hoisted row length `id`.
    pub(super) fn check_row_length(&mut self, id: ValueId, rows: &SubscriptRange) -> Result<()> {
        let Origin::RowLength(length) = self.mapping.values.origin(id) else { return Ok(()) };
        let (range, expected) = (self.emit_row_range(rows)?, self.value(id).into_int_value());
        self.fall_back_if(
            self.any(range, |row| self.compare(NE, self.load_row_length(length, row)?, expected))?,
        )
    }

    /// Falls back if a row of `rows` overlaps one of `regions`.
    pub(super) fn check_rows_avoid(
        &mut self,
        rows: &RowTable,
        regions: &[MemoryRegion],
    ) -> Result<()> {
        let ranges = regions
            .iter()
            .map(|region| self.emit_byte_range(&region.range))
            .collect::<Result<Vec<_>>>()?;
        let (elements, (first, last)) =
            (self.emit_byte_range(&rows.elements)?, self.emit_row_range(&rows.rows)?);
        let none = self.mapping.function.context().bool_type().const_zero();
        self.fall_back_if(self.any((first, last), |index| {
            let row = self.load_row(Table { rows, first, last, elements }, index)?;
            ranges.iter().try_fold(none, |any, range| {
                Ok(self.builder.build_or(any, self.overlaps(row, *range)?, "")?)
            })
        })?)
    }

    fn emit_byte_range(&mut self, span: &AddressRange) -> Result<ByteRange<'ir>> {
        let count = span.length();
        self.add_condition(&Expr::from(1).apply(ExprOp::Le, count.clone()))?;
        Ok(ByteRange {
            start: self.checked_integer(&span.start)?,
            count: self.checked_integer(&count)?,
        })
    }

    fn load_row(&self, table: Table<'_, 'ir>, row: IntValue<'ir>) -> Result<ByteRange<'ir>> {
        let pointer = self.load_address(self.emit_entry_address(
            table.rows.table,
            table.rows.stride,
            row,
            0,
        )?)?;
        Ok(ByteRange {
            start: self.builder.build_int_add(pointer, table.elements.start, "")?,
            ..table.elements
        })
    }

    /// Whether `-b.count < b.start - a.start < a.count`, with one unsigned comparison.
    fn overlaps(&self, a: ByteRange<'ir>, b: ByteRange<'ir>) -> Result<IntValue<'ir>> {
        let slack = self.builder.build_int_sub(b.count, self.constant(1), "")?;
        let distance = self.builder.build_int_add(
            self.builder.build_int_sub(b.start, a.start, "")?,
            slack,
            "",
        )?;
        self.compare(ULT, distance, self.builder.build_int_add(a.count, slack, "")?)
    }

    fn compute_row_hull(&self, table: Table<'_, 'ir>) -> Result<RowHull<'ir>> {
        let builder = &self.builder;
        let (first, yes) = (
            self.load_row(table, table.first)?.start,
            self.mapping.function.context().bool_type().const_all_ones(),
        );
        let [low, high, ascends, descends] = self.emit_reduction_loop(
            (table.first, table.last),
            [first, first, yes, yes],
            |index, [low, high, ascends, descends]| {
                let (row, is_first) =
                    (self.load_row(table, index)?, self.compare(EQ, index, table.first)?);
                let keeps_order = |so_far, from, to| {
                    let has_room =
                        self.compare(SLE, row.count, builder.build_int_sub(to, from, "")?)?;
                    Result::<_>::Ok(builder.build_and(
                        so_far,
                        builder.build_or(is_first, has_room, "")?,
                        "",
                    )?)
                };
                let choose = |a, b, kept| {
                    Result::<_>::Ok(
                        builder
                            .build_select(self.compare(SLT, a, b)?, row.start, kept, "")?
                            .into_int_value(),
                    )
                };
                Ok([
                    choose(row.start, low, low)?,
                    choose(high, row.start, high)?,
                    keeps_order(ascends, high, row.start)?,
                    keeps_order(descends, row.start, low)?,
                ])
            },
        )?;
        let count = builder.build_int_add(
            builder.build_int_sub(high, low, "")?,
            table.elements.count,
            "",
        )?;
        let is_unordered = builder.build_not(builder.build_or(ascends, descends, "")?, "")?;
        Ok(RowHull { bytes: ByteRange { start: low, count }, ascends, is_unordered })
    }

    /// Whether a row of `a` overlaps a row of `b`, in linear time. The rows of both must ascend.
    fn merge_finds_overlap(&self, a: Table<'_, 'ir>, b: Table<'_, 'ir>) -> Result<IntValue<'ir>> {
        let builder = &self.builder;
        let never = self.mapping.function.context().bool_type().const_zero();
        // Each step advances one of the two indices, and so increments their sum.
        let sums = (
            builder.build_int_add(a.first, b.first, "")?,
            builder.build_int_add(a.last, b.last, "")?,
        );
        let [_, found] =
            self.emit_reduction_loop(sums, [a.first, never], |sum, [a_index, found]| {
                let b_index = builder.build_int_sub(sum, a_index, "")?;
                let (a_row, b_row) = (self.load_row(a, a_index)?, self.load_row(b, b_index)?);
                let a_is_lower = builder.build_and(
                    self.compare(SLT, a_row.start, b_row.start)?,
                    self.compare(SLT, a_index, a.last)?,
                    "",
                )?;
                let advances_a =
                    builder.build_or(a_is_lower, self.compare(EQ, b_index, b.last)?, "")?;
                let step = builder.build_int_z_extend(advances_a, a_index.get_type(), "")?;
                Ok([
                    builder.build_int_add(a_index, step, "")?,
                    builder.build_or(found, self.overlaps(a_row, b_row)?, "")?,
                ])
            })?;
        Ok(found)
    }

    /// Falls back if `is_needed` is true and the quadratic test `fails` is true, or is too slow for
    /// the number of rows of `table`.
    fn check_row_pairs(
        &mut self,
        is_needed: IntValue<'ir>,
        table: Table<'_, 'ir>,
        fails: impl FnOnce(&Self) -> Result<IntValue<'ir>>,
    ) -> Result<()> {
        self.emit_checks_if(is_needed, |this| {
            let span = this.builder.build_int_sub(table.last, table.first, "")?;
            let has_many_rows = this.builder.build_and(
                this.compare(SLE, this.constant(MAX_SHORT_ROW_COUNT), span)?,
                this.compare(SLE, table.elements.count, span)?,
                "",
            )?;
            this.fall_back_if(has_many_rows)?;
            this.fall_back_if(fails(this)?)
        })
    }

    fn any_row_overlaps(
        &self,
        table: Table<'_, 'ir>,
        bytes: ByteRange<'ir>,
    ) -> Result<IntValue<'ir>> {
        self.any((table.first, table.last), |row| self.overlaps(self.load_row(table, row)?, bytes))
    }

    /// Emits `visit` for the address, the length and the element type of each range that the region
    /// may write.
    pub(super) fn each_written_range(
        &mut self,
        visit: impl Fn(&Self, IntValue<'ir>, IntValue<'ir>, Type) -> Result<()>,
    ) -> Result<()> {
        let (regions, arrays) = self.compute_regions()?;
        let mut ranges = Vec::new();
        for region in regions.iter().filter(|region| region.is_written) {
            let element = region.array.map_or(Type::BOOL, |id| self.scop.arrays[id].element);
            ranges.push((self.emit_byte_range(&region.range)?, element));
        }
        let mut tables = Vec::new();
        for rows in arrays.iter().filter(|rows| rows.is_written) {
            let (elements, (first, last)) =
                (self.emit_byte_range(&rows.elements)?, self.emit_row_range(&rows.rows)?);
            tables.push(Table { rows, first, last, elements });
        }
        self.flush_checks()?;
        ranges.iter().try_for_each(|(range, ty)| visit(self, range.start, range.count, *ty))?;
        for table in tables {
            self.emit_reduction_loop((table.first, table.last), [], |row, []| {
                let row = self.load_row(table, row)?;
                visit(self, row.start, row.count, table.rows.element).map(|()| [])
            })?;
        }
        Ok(())
    }

    pub(super) fn check_rows(
        &mut self,
        arrays: &[RowTable],
        regions: &[MemoryRegion],
    ) -> Result<()> {
        let mut earlier: Vec<(Table, RowHull)> = Vec::new();
        for rows in arrays {
            let other_ranges = regions.iter().filter(|region| region.is_written || rows.is_written);
            let other_ranges = other_ranges
                .map(|region| self.emit_byte_range(&region.range))
                .collect::<Result<Vec<_>>>()?;
            let (elements, (first, last)) =
                (self.emit_byte_range(&rows.elements)?, self.emit_row_range(&rows.rows)?);
            let table = Table { rows, first, last, elements };
            let hull = self.compute_row_hull(table)?;
            if rows.is_written {
                self.check_row_pairs(hull.is_unordered, table, |this| {
                    let second = this.builder.build_int_add(first, this.constant(1), "")?;
                    this.any((second, last), |index| {
                        let last = this.builder.build_int_sub(index, this.constant(1), "")?;
                        this.any_row_overlaps(Table { last, ..table }, this.load_row(table, index)?)
                    })
                })?;
            }
            for other_range in other_ranges {
                self.fall_back_if_confirmed(self.overlaps(hull.bytes, other_range)?, |this| {
                    this.any_row_overlaps(table, other_range)
                })?;
            }
            for &(other, other_hull) in
                earlier.iter().filter(|(other, _)| other.rows.is_written || rows.is_written)
            {
                let interleave = self.overlaps(hull.bytes, other_hull.bytes)?;
                let both_ascend = self.builder.build_and(hull.ascends, other_hull.ascends, "")?;
                let needs_merge = self.builder.build_and(interleave, both_ascend, "")?;
                let needs_pairs = self.builder.build_xor(interleave, needs_merge, "")?;
                self.fall_back_if_confirmed(needs_merge, |this| {
                    this.merge_finds_overlap(table, other)
                })?;
                self.check_row_pairs(needs_pairs, other, |this| {
                    this.any((first, last), |index| {
                        this.any_row_overlaps(other, this.load_row(table, index)?)
                    })
                })?;
            }
            earlier.push((table, hull));
        }
        Ok(())
    }
}
