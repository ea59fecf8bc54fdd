//! Checks that no written array overlaps another array or a hoisted location.

use std::collections::BTreeMap;

use super::integer::Integer;
use super::rows::RowTable;
use super::{FastPath, Result};
use crate::diagnostics::RejectReason;
use crate::frontend::{ArrayFootprint, HoistedLoad, Origin, SubscriptRange};
use crate::ir::{ArrayId, Dimension, Expr, ExprOp, Storage, Symbol, Type, ValueId};
use crate::llvm::build_freeze;

/// Hoisted locations of one object that are at most this many bytes apart form one range.
const MAX_FIELD_GAP: i64 = 32;

/// The half-open address range `start..end`.
#[derive(Clone)]
pub struct AddressRange {
    pub start: Expr,
    pub end: Expr,
}

/// A range of memory that the region touches.
pub struct MemoryRegion {
    pub range: AddressRange,
    pub is_written: bool,
    /// The pointer that the addresses are derived from.
    pub object: ValueId,
    pub array: Option<ArrayId>,
    is_swapped: bool,
    /// For a matrix with a leading dimension: the row stride, and the bytes accessed in each row.
    pub rows: Option<(Expr, Expr)>,
}

impl AddressRange {
    fn of_bytes(start: i64, count: i64) -> Self {
        Self { start: start.into(), end: (start + count).into() }
    }

    /// The span that is swept when this one moves along a dimension.
    fn swept(self, extent: &SubscriptRange, stride: &Expr) -> Self {
        let moved = |from: Expr, by: &Expr| {
            from.apply(ExprOp::Add, by.clone().apply(ExprOp::Mul, stride.clone()))
        };
        Self { start: moved(self.start, &extent.low), end: moved(self.end, &extent.high) }
    }

    pub fn of_cells(bytes: u32, dimensions: &[Dimension], extents: &[SubscriptRange]) -> Self {
        dimensions
            .iter()
            .zip(extents)
            .fold(Self::of_bytes(0, bytes.into()), |span, (dimension, extent)| {
                span.swept(extent, &dimension.stride)
            })
    }

    pub fn length(&self) -> Expr {
        self.end.clone().apply(ExprOp::Sub, self.start.clone())
    }

    pub fn is_disjoint_from(&self, other: &Self) -> Expr {
        let precedes = |a: &Self, b: &Self| a.end.clone().apply(ExprOp::Le, b.start.clone());
        precedes(self, other).apply(ExprOp::Or, precedes(other, self))
    }
}

impl<'ir> FastPath<'_, 'ir> {
    pub(super) fn check_overlap(&mut self, regions: &[MemoryRegion]) -> Result<()> {
        self.check_disjoint(regions)?;
        self.avoid_errno(regions)?;
        self.flush_checks()
    }

    /// Calls may write `errno` in any order only if the region does not access it otherwise.
    fn avoid_errno(&mut self, regions: &[MemoryRegion]) -> Result<()> {
        let (function, scop) = (&self.mapping.function, self.scop);
        let mut instructions = scop.instructions();
        let may_hold_errno = |region: &&MemoryRegion| {
            region.array.is_none_or(|id| matches!(scop.arrays[id].element, Type::Int { .. }))
        };
        let suspects: Vec<_> = regions.iter().filter(may_hold_errno).collect();
        if suspects.is_empty()
            || !instructions.any(|instruction| instruction.sets_errno())
            || function.errno_locator().is_none()
        {
            return Ok(());
        }
        let value = self.as_integer(self.errno_address()?.into())?;
        self.symbols.insert(Symbol::new("&errno"), Integer { value, bits: 64 });
        let start = Expr::Symbol(Symbol::new("&errno"));
        let errno = AddressRange { end: start.clone().apply(ExprOp::Add, 4), start };
        suspects
            .into_iter()
            .try_for_each(|region| self.add_condition(&region.range.is_disjoint_from(&errno)))
    }

    /// The memory that the region accesses. The rows of row tables are returned separately.
    pub(super) fn compute_regions(&mut self) -> Result<(Vec<MemoryRegion>, Vec<RowTable>)> {
        let (source, mut regions, mut tables) = (self.mapping, Vec::new(), Vec::new());
        for (&id, footprint) in &source.footprints {
            if !source.values.is_scratch(footprint.base) {
                regions.push(self.compute_array_region(id, &footprint.extents)?);
                tables.extend(self.find_row_table(id, &footprint.extents)?);
            }
        }
        regions.extend(self.compute_load_regions(&source.hoisted)?);
        Ok((regions, tables))
    }

    /// The elements of array `id` within `extents`, or the entries of its row table.
    pub(super) fn compute_array_region(
        &mut self,
        id: ArrayId,
        extents: &[SubscriptRange],
    ) -> Result<MemoryRegion> {
        let (source, array) = (self.mapping, &self.scop.arrays[id]);
        let (footprint, bytes) = (&source.footprints[&id], array.element.bytes());
        if let Storage::Rows { table } = array.storage {
            let pointer_bytes = source.function.index_bits() / 8;
            return self.create_region(
                table,
                AddressRange::of_cells(pointer_bytes, &array.dimensions[..1], extents),
            );
        }
        let region = self.create_region(
            footprint.base,
            AddressRange::of_cells(bytes, &array.dimensions, extents),
        )?;
        let rows = array.dimensions.split_first().map(|(outer, inner)| {
            (outer.stride.clone(), AddressRange::of_cells(bytes, inner, &extents[1..]).length())
        });
        let has_leading_dimension = |(stride, width): &(Expr, Expr)| {
            let width_params = source.values.params_of(width);
            array.dimensions.len() > 1
                && source.values.params_of(stride).iter().any(|param| !width_params.contains(param))
        };
        Ok(MemoryRegion {
            is_written: footprint.is_written,
            array: Some(id),
            rows: rows.filter(has_leading_dimension),
            ..region
        })
    }

    /// The rows of array `id` within `extents`. `None` if it has no row table.
    pub(super) fn find_row_table(
        &self,
        id: ArrayId,
        extents: &[SubscriptRange],
    ) -> Result<Option<RowTable>> {
        let array = &self.scop.arrays[id];
        let Storage::Rows { table } = array.storage else { return Ok(None) };
        Ok(Some(RowTable {
            table,
            stride: array.dimensions[0].stride.as_constant().ok_or(RejectReason::Subscript)?,
            rows: extents[0].clone(),
            elements: AddressRange::of_cells(
                array.element.bytes(),
                &array.dimensions[1..],
                &extents[1..],
            ),
            element: array.element,
            is_written: self.mapping.footprints[&id].is_written,
        }))
    }

    /// The memory that `loads` read. Neighboring fields, as of an array descriptor, are merged.
    pub(super) fn compute_load_regions<'l>(
        &mut self,
        loads: impl IntoIterator<Item = &'l HoistedLoad>,
    ) -> Result<Vec<MemoryRegion>> {
        let (source, mut regions) = (self.mapping, Vec::new());
        let mut fields: BTreeMap<(ValueId, bool), Vec<(i64, i64)>> = BTreeMap::new();
        for load in loads {
            match (source.values.origin(load.value), &load.rows) {
                (Origin::RowLength(length), Some(rows)) => {
                    let start = length.start.unwrap_or(length.field);
                    let entry = AddressRange::of_bytes(
                        start,
                        length.field - start + i64::from(length.bits / 8),
                    );
                    regions.push(
                        self.create_region(length.table, entry.swept(rows, &length.stride.into()))?,
                    );
                }
                (Origin::Load { address, is_swapped, .. }, _) => {
                    let template = source.values.representative(load.value);
                    let bytes = template.and_then(|template| source.function.size_of(template));
                    let bytes = i64::from(bytes.ok_or(RejectReason::Unsupported)?);
                    let (base, offset) = match source.values.origin(*address) {
                        Origin::Offset { base, bytes: Expr::Constant(offset) } => (*base, *offset),
                        _ => (*address, 0),
                    };
                    fields.entry((base, *is_swapped)).or_default().push((offset, offset + bytes));
                }
                _ => return Err(RejectReason::GuardedLoad),
            }
        }
        for ((base, is_swapped), mut fields) in fields {
            // An array that is a member of the same object may lie between two fields.
            let is_member = |footprint: &ArrayFootprint| {
                self.find_object(footprint.base) == self.find_object(base)
            };
            let max_gap = if source.footprints.values().any(is_member) { 0 } else { MAX_FIELD_GAP };
            fields.sort_unstable();
            for run in fields.chunk_by(|(_, end), (start, _)| start - end <= max_gap) {
                let end = run.iter().fold(run[0].1, |max, (_, end)| max.max(*end));
                let offsets = AddressRange { start: run[0].0.into(), end: end.into() };
                regions.push(MemoryRegion { is_swapped, ..self.create_region(base, offsets)? });
            }
        }
        Ok(regions)
    }

    /// Bytes that are read at these offsets from a pointer.
    pub(super) fn create_region(
        &mut self,
        base: ValueId,
        offsets: AddressRange,
    ) -> Result<MemoryRegion> {
        let name = Symbol::numbered("&base", base.index());
        let value = build_freeze(&self.builder, self.as_integer(self.value(base))?);
        self.symbols.entry(name).or_insert(Integer { value, bits: 64 });
        // Offsets that overflow could make distinct elements meet, even in a single array.
        self.checked_integer(&offsets.length())?;
        let add_base = |offset| Expr::Symbol(name).apply(ExprOp::Add, offset);
        Ok(MemoryRegion {
            range: AddressRange { start: add_base(offsets.start), end: add_base(offsets.end) },
            is_written: false,
            object: self.find_object(base),
            array: None,
            is_swapped: false,
            rows: None,
        })
    }

    /// Whether `a` and `b` need a run-time check.
    pub(super) fn may_conflict(&self, a: &MemoryRegion, b: &MemoryRegion) -> bool {
        let is_listed = |x: Option<ArrayId>, y: Option<ArrayId>| {
            x.zip(y).is_some_and(|(x, y)| self.mapping.footprints[&x].disjoint_from.contains(&y))
        };
        let find_pointer = |region: &MemoryRegion| match self.mapping.values.origin(region.object) {
            Origin::Ir(pointer) => Some(*pointer),
            _ => None,
        };
        let are_known_disjoint = || {
            let pointers = find_pointer(a).zip(find_pointer(b));
            (a.is_swapped || b.is_swapped) && a.object == b.object
                || is_listed(a.array, b.array)
                || is_listed(b.array, a.array)
                || pointers.is_some_and(|(x, y)| self.mapping.function.are_distinct_objects(x, y))
        };
        (a.is_written || b.is_written) && !are_known_disjoint()
    }

    /// The pointer that an address is derived from.
    fn find_object(&self, id: ValueId) -> ValueId {
        match self.mapping.values.origin(id) {
            Origin::Offset { base, .. } => self.find_object(*base),
            _ => id,
        }
    }
}
