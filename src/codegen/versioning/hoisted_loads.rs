//! Emits hoisted loads, each behind a branch on its preconditions.

use inkwell::values::BasicValueEnum;

use super::{FastPath, Result};
use crate::diagnostics::RejectReason;
use crate::frontend::{HoistedLoad, Origin, Precondition, StoreRange};
use crate::ir::{Expr, ExprOp, ValueId};

impl<'a, 'ir> FastPath<'a, 'ir> {
    pub(super) fn find_hoisted_load(&self, id: ValueId) -> Result<&'a HoistedLoad> {
        self.mapping.hoisted.iter().find(|load| load.value == id).ok_or(RejectReason::GuardedLoad)
    }

    /// The only function that loads an invariant. No check is pending when the load executes.
    pub(super) fn emit_hoisted_load(&mut self, id: ValueId) -> Result<BasicValueEnum<'ir>> {
        let (values, load) = (&self.mapping.values, self.find_hoisted_load(id)?);
        load.preconditions.iter().try_for_each(|test| self.check_precondition(test))?;
        let flush_if_required = |this: &mut Self| {
            let is_unconditional =
                load.preconditions.is_empty() && this.checked.overflows.is_empty();
            if is_unconditional { Ok(()) } else { this.flush_checks() }
        };
        match (values.origin(id), values.representative(id), &load.rows) {
            (Origin::Load { address, .. }, Some(template), _) => {
                let address = self.define(*address)?.into_pointer_value();
                flush_if_required(self)?;
                self.load(template.ty(), address)
            }
            (Origin::RowLength(length), _, Some(rows)) => {
                let first_row = self.checked_integer(&rows.low)?;
                self.define(length.table)?;
                flush_if_required(self)?;
                Ok(self.load_row_length(length, first_row)?.into())
            }
            _ => Err(RejectReason::GuardedLoad),
        }
    }

    fn check_precondition(&mut self, precondition: &Precondition) -> Result<()> {
        match precondition {
            Precondition::Validated(id) => self.validate(*id),
            Precondition::Holds(condition) => self.add_condition(condition),
            Precondition::EqualRowLengths { length, is_executed, rows } => {
                let loaded_row =
                    self.find_hoisted_load(*length)?.rows.as_ref().map(|rows| &rows.low);
                if rows.low == rows.high && Some(&rows.low) == loaded_row {
                    return Ok(());
                }
                self.check_if(precondition, is_executed, |this| {
                    this.check_row_length(*length, rows)
                })
            }
            Precondition::Unchanged { locations, stores } => {
                self.check_unchanged(precondition, locations, stores)
            }
        }
    }

    /// Emits `check`, a part of `precondition`, for the case that `condition` holds.
    fn check_if(
        &mut self,
        precondition: &Precondition,
        condition: &Expr,
        check: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        for input in precondition.inputs(&self.mapping.values) {
            self.define(input)?;
            self.define_param(input)?;
        }
        let condition = self.with_checks(condition, |emitter| emitter.condition(condition))?;
        self.emit_checks_if(condition, check)
    }

    fn check_unchanged(
        &mut self,
        precondition: &Precondition,
        locations: &[ValueId],
        stores: &StoreRange,
    ) -> Result<()> {
        for (stride, extent) in stores.strides.iter().zip(&stores.extents) {
            let is_unused = extent.high.clone().apply(ExprOp::Le, extent.low.clone());
            self.add_condition(
                &Expr::from(0).apply(ExprOp::Le, stride.clone()).apply(ExprOp::Or, is_unused),
            )?;
        }
        self.validate(stores.base)?;
        let mut regions = Vec::new();
        for location in locations {
            self.validate(*location)?;
            regions.push(self.find_hoisted_load(*location)?);
        }
        let regions = self.compute_load_regions(regions)?;
        match self.find_row_table(stores.array, &stores.extents)? {
            Some(table) => self.check_if(precondition, &stores.is_executed, |this| {
                this.check_rows_avoid(&table, &regions)
            }),
            None => {
                let written = self.compute_array_region(stores.array, &stores.extents)?;
                for region in &regions {
                    if self.may_conflict(&written, region) {
                        self.add_condition(&written.range.is_disjoint_from(&region.range))?;
                    }
                }
                Ok(())
            }
        }
    }
}
