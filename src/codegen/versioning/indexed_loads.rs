//! Checks that the region writes nothing that its indexed loads may read.

use inkwell::IntPredicate::{SGT, SLT};
use inkwell::values::IntValue;

use super::integer::Integer;
use super::overlap::{AddressRange, MemoryRegion};
use super::{FastPath, Result};
use crate::frontend::IndexTable;
use crate::ir::{ExprOp, Type};
use crate::llvm::{build_freeze, build_offset};

impl<'ir> FastPath<'_, 'ir> {
    /// The other checks must have passed, since they show that the program reads the index tables.
    pub(super) fn check_indexed_loads(&mut self, mut regions: Vec<MemoryRegion>) -> Result<()> {
        let checks = &self.mapping.index_checks;
        if checks.reads.is_empty() {
            return Ok(());
        }
        self.begin_checks("indices that neither wrap around nor reach a written array")?;
        for (table, names) in &checks.tables {
            for (name, value) in names.iter().zip(self.scan_index_table(table)?) {
                self.symbols.insert(*name, Integer { value, bits: table.bits });
            }
        }
        checks.conditions.iter().try_for_each(|condition| self.add_condition(condition))?;
        regions.retain(|region| region.is_written);
        for read in &checks.reads {
            let end = read.bytes.high.clone().apply(ExprOp::Add, 1);
            let offsets = AddressRange { start: read.bytes.low.clone(), end };
            regions.push(self.create_region(read.base, offsets)?);
        }
        self.check_overlap(&regions)
    }

    /// Returns the minimum and the maximum of the entries, as `i64`.
    fn scan_index_table(&mut self, table: &IndexTable) -> Result<[IntValue<'ir>; 2]> {
        let offset = self.checked_integer(&table.offset)?;
        let range = self.emit_row_range(&table.entries)?;
        let ty = self.llvm_type(Type::Int { bits: table.bits }).into_int_type();
        let initial = [i64::MAX, i64::MIN]
            .map(|limit| ty.const_int((limit >> (64 - table.bits)).cast_unsigned(), true));
        let [min, max] = self.emit_reduction_loop(range, initial, |index, [min, max]| {
            let address = self.emit_entry_address(table.base, table.stride, index, 0)?;
            let entry = self.load(ty.into(), build_offset(&self.builder, address, offset)?)?;
            let entry = build_freeze(&self.builder, entry.into_int_value());
            let update = |predicate, bound| -> Result<_> {
                let is_beyond = self.compare(predicate, entry, bound)?;
                Ok(self.builder.build_select(is_beyond, entry, bound, "")?.into_int_value())
            };
            Ok([update(SLT, min)?, update(SGT, max)?])
        })?;
        let extend =
            |bound| self.builder.build_int_s_extend_or_bit_cast(bound, offset.get_type(), "");
        Ok([extend(min)?, extend(max)?])
    }
}
