//! Checks that address ranges are pairwise disjoint, with code size linear in their number.
//!
//! A first pass compares the ranges' ends. Only if two ranges overlap does a second pass test
//! whether they are blocks of one matrix that share no column. A few pairs are compared in
//! straight-line code. More are stored in a table and compared by a loop that LLVM vectorizes.

use inkwell::IntPredicate::{EQ, NE, SGT, SLE, SLT};
use inkwell::values::{IntValue, PointerValue};

use super::overlap::MemoryRegion;
use super::{FastPath, Result};
use crate::ir::Expr;
use crate::llvm::{build_freeze, build_offset};

/// The maximum number of pairs that are compared in straight-line code.
const MAX_UNROLLED_PAIRS: usize = 32;

/// A [`MemoryRegion`] at run time.
#[derive(Clone, Copy)]
struct Interval<'ir> {
    start: IntValue<'ir>,
    end: IntValue<'ir>,
    /// Intervals of one group need no check against each other.
    group: IntValue<'ir>,
    /// Zero unless the region is a matrix with a leading dimension.
    row_stride: IntValue<'ir>,
    row_width: IntValue<'ir>,
}

const FIELD_COUNT: usize = 5;

impl<'ir> Interval<'ir> {
    fn from_fields(
        [start, end, group, row_stride, row_width]: [IntValue<'ir>; FIELD_COUNT],
    ) -> Self {
        Self { start, end, group, row_stride, row_width }
    }

    fn fields(self) -> [IntValue<'ir>; FIELD_COUNT] {
        [self.start, self.end, self.group, self.row_stride, self.row_width]
    }
}

/// The pairs of intervals to compare.
enum Pairs<'ir> {
    Unrolled(Vec<(Interval<'ir>, Interval<'ir>)>),
    /// One column for each field. The written intervals come first.
    Table {
        columns: PointerValue<'ir>,
        length: usize,
        written_count: usize,
    },
}

impl<'ir> FastPath<'_, 'ir> {
    /// Falls back if a written region overlaps another region.
    pub(super) fn check_disjoint(&mut self, regions: &[MemoryRegion]) -> Result<()> {
        let mut regions: Vec<_> = regions.iter().collect();
        regions.sort_by_key(|region| !region.is_written);
        let pairs = (0..regions.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let conflicts: Vec<_> =
            pairs.filter(|&(a, b)| self.may_conflict(regions[a], regions[b])).collect();
        if conflicts.is_empty() {
            return Ok(());
        }
        let mut is_compared = vec![false; regions.len()];
        for &(a, b) in &conflicts {
            (is_compared[a], is_compared[b]) = (true, true);
        }
        let groups = self.assign_groups(&regions);
        let mut intervals = vec![None; regions.len()];
        for (index, region) in regions.iter().enumerate().filter(|(index, _)| is_compared[*index]) {
            intervals[index] = Some(self.evaluate_interval(region, groups[index])?);
        }
        let pairs = if conflicts.len() <= MAX_UNROLLED_PAIRS {
            Pairs::Unrolled(
                conflicts.iter().filter_map(|&(a, b)| intervals[a].zip(intervals[b])).collect(),
            )
        } else {
            let written = regions
                .iter()
                .zip(is_compared)
                .filter(|(region, is_compared)| region.is_written && *is_compared);
            self.store_intervals(
                &intervals.into_iter().flatten().collect::<Vec<_>>(),
                written.count(),
            )?
        };
        let any_overlap = self.any_pair(&pairs, |a, b| self.intervals_overlap(a, b))?;
        if !conflicts.iter().any(|&(a, b)| regions[a].rows.is_some() && regions[b].rows.is_some()) {
            return self.fall_back_if(any_overlap);
        }
        self.fall_back_if_confirmed(any_overlap, |this| {
            this.any_pair(&pairs, |a, b| {
                let may_share_column =
                    this.builder.build_not(this.have_disjoint_columns(a, b)?, "")?;
                Ok(this.builder.build_and(this.intervals_overlap(a, b)?, may_share_column, "")?)
            })
        })
    }

    /// Groups the regions of one object that interleave without conflict, as fields of records do.
    fn assign_groups(&self, regions: &[&MemoryRegion]) -> Vec<usize> {
        let (mut groups, mut indices) = (Vec::<Vec<&MemoryRegion>>::new(), Vec::new());
        for region in regions {
            let is_compatible = |other: &&MemoryRegion| {
                other.object == region.object && !self.may_conflict(other, region)
            };
            let index = groups
                .iter()
                .position(|group| group.iter().all(is_compatible))
                .unwrap_or(groups.len());
            groups.resize(groups.len().max(index + 1), Vec::new());
            groups[index].push(region);
            indices.push(index);
        }
        indices
    }

    fn evaluate_interval(&mut self, region: &MemoryRegion, group: usize) -> Result<Interval<'ir>> {
        let (row_stride, row_width) = region.rows.clone().unwrap_or((Expr::from(0), Expr::from(0)));
        Ok(Interval {
            start: self.checked_integer(&region.range.start)?,
            end: self.checked_integer(&region.range.end)?,
            group: self.constant(group as i64),
            row_stride: self.checked_integer(&row_stride)?,
            row_width: self.checked_integer(&row_width)?,
        })
    }

    fn store_intervals(
        &self,
        intervals: &[Interval<'ir>],
        written_count: usize,
    ) -> Result<Pairs<'ir>> {
        let (function, length) = (&self.mapping.function, intervals.len());
        let ty = function.context().i64_type().array_type((FIELD_COUNT * length) as u32);
        let columns = function.entry_builder().build_alloca(ty, "lory.ranges")?;

        for (index, interval) in intervals.iter().enumerate() {
            for (field, value) in interval.fields().into_iter().enumerate() {
                let offset = self.constant((8 * (field * length + index)) as i64);
                self.builder.build_store(build_offset(&self.builder, columns, offset)?, value)?;
            }
        }
        Ok(Pairs::Table { columns, length, written_count })
    }

    /// Whether `test` is true for any of `pairs`.
    fn any_pair(
        &self,
        pairs: &Pairs<'ir>,
        test: impl Fn(Interval<'ir>, Interval<'ir>) -> Result<IntValue<'ir>>,
    ) -> Result<IntValue<'ir>> {
        let (context, builder) = (self.mapping.function.context(), &self.builder);
        let (columns, length, written_count) = match *pairs {
            Pairs::Table { columns, length, written_count } => (columns, length, written_count),
            Pairs::Unrolled(ref pairs) => {
                return pairs.iter().try_fold(context.bool_type().const_zero(), |any, &(a, b)| {
                    Ok(builder.build_or(any, test(a, b)?, "")?)
                });
            }
        };
        let load_interval = |index: IntValue<'ir>| {
            let entry = build_offset(
                builder,
                columns,
                builder.build_int_mul(index, self.constant(8), "")?,
            )?;
            let mut fields = [index; FIELD_COUNT];
            for (field, value) in fields.iter_mut().enumerate() {
                let address =
                    build_offset(builder, entry, self.constant((8 * field * length) as i64))?;
                *value = self.load(context.i64_type().into(), address)?.into_int_value();
            }
            Result::<_>::Ok(Interval::from_fields(fields))
        };
        // The inner loop also visits the earlier intervals, so that its trip count is constant.
        let indices = |count: usize| (self.constant(0), self.constant(count as i64 - 1));
        self.any(indices(written_count), |written| {
            let written = load_interval(written)?;
            self.any(indices(length), |other| {
                let other = load_interval(other)?;
                Ok(builder.build_and(
                    self.compare(NE, written.group, other.group)?,
                    test(written, other)?,
                    "",
                )?)
            })
        })
    }

    fn intervals_overlap(&self, a: Interval<'ir>, b: Interval<'ir>) -> Result<IntValue<'ir>> {
        Ok(self.builder.build_and(
            self.compare(SLT, a.start, b.end)?,
            self.compare(SLT, b.start, a.end)?,
            "",
        )?)
    }

    /// Whether `a` and `b` have one row stride, and each row of `b` fits between two rows of `a`.
    fn have_disjoint_columns(&self, a: Interval<'ir>, b: Interval<'ir>) -> Result<IntValue<'ir>> {
        let (builder, zero) = (&self.builder, self.constant(0));
        let stride = build_freeze(builder, a.row_stride);
        let has_rows = self.compare(SGT, stride, zero)?;
        let period = builder.build_select(has_rows, stride, self.constant(1), "")?.into_int_value();
        let remainder = builder.build_int_signed_rem(
            builder.build_int_sub(b.start, a.start, "")?,
            period,
            "",
        )?;
        let carry = builder.build_select(self.compare(SLT, remainder, zero)?, period, zero, "")?;
        let column = builder.build_int_add(remainder, carry.into_int_value(), "")?;
        let conditions = [
            self.compare(EQ, stride, b.row_stride)?,
            self.compare(SLE, a.row_width, column)?,
            self.compare(SLE, b.row_width, builder.build_int_sub(stride, column, "")?)?,
        ];
        Ok(conditions
            .into_iter()
            .try_fold(has_rows, |all, next| builder.build_and(all, next, ""))?)
    }
}
