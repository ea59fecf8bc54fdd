//! The size test and the run-time checks in their order, and the branches that test them.

use inkwell::IntPredicate::NE;
use inkwell::basic_block::BasicBlock;
use inkwell::values::IntValue;

use super::integer::IntegerEmitter;
use super::{FastPath, Result};
use crate::codegen::runtime;
use crate::ir::Expr;
use crate::llvm::build_freeze;
use crate::target::Target;

impl<'ir> FastPath<'_, 'ir> {
    /// Tests the pending conditions and overflows.
    pub(super) fn flush_checks(&mut self) -> Result<()> {
        for overflow in std::mem::take(&mut self.checked.overflows) {
            self.pending.push(self.builder.build_not(overflow, "")?);
        }
        let mut pending = std::mem::take(&mut self.pending).into_iter();
        let Some(first) = pending.next() else { return Ok(()) };
        let all = pending.try_fold(first, |all, next| self.builder.build_and(all, next, ""))?;
        let next = self.new_block("lory.checked");
        let failed = self.find_failure_block()?;
        self.builder.build_conditional_branch(build_freeze(&self.builder, all), next, failed)?;
        self.builder.position_at_end(next);
        Ok(())
    }

    /// Where a failed check goes.
    fn find_failure_block(&mut self) -> Result<BasicBlock<'ir>> {
        let Some(tally) = &mut self.counters else { return Ok(self.fallback) };
        let outcome = format!("original code; the fast version needs {}", self.need);
        tally.detour(&self.mapping.function, &outcome, self.fallback)
    }

    /// Sets the requirement that the next checks report. To distinguish failures, earlier checks
    /// get their own branch.
    pub(super) fn begin_checks(&mut self, need: &str) -> Result<()> {
        if self.counters.is_some() {
            self.flush_checks()?;
        }
        need.clone_into(&mut self.need);
        Ok(())
    }

    pub(super) fn add_check(&mut self, condition: IntValue<'ir>) {
        self.pending.push(condition);
        if !self.needs.contains(&self.need) {
            self.needs.push(self.need.clone());
        }
    }

    pub(super) fn with_checks<T>(
        &mut self,
        expr: &Expr,
        emit: impl FnOnce(&mut IntegerEmitter<'_, 'ir>) -> Result<T>,
    ) -> Result<T> {
        for id in self.mapping.values.params_of(expr) {
            self.define_param(id)?;
        }
        let lookup = |name| self.symbols.get(&name).copied();
        emit(&mut IntegerEmitter {
            function: &self.mapping.function,
            builder: &self.builder,
            lookup: &lookup,
            checked: Some(&mut self.checked),
        })
    }

    /// An `i64` whose overflow the next branch tests.
    pub(super) fn checked_integer(&mut self, expr: &Expr) -> Result<IntValue<'ir>> {
        self.with_checks(expr, |emitter| Ok(emitter.number(expr)?.value))
    }

    /// Adds a condition to the next branch.
    pub(super) fn add_condition(&mut self, condition: &Expr) -> Result<()> {
        if *condition != Expr::TRUE && self.required.insert(condition.clone()) {
            let holds = self.with_checks(condition, |emitter| emitter.condition(condition))?;
            self.add_check(holds);
        }
        Ok(())
    }

    /// Emits `emit` in blocks that execute only if `condition` is true. It may add checks, but must
    /// not define invariants, because its blocks do not dominate the later checks.
    pub(super) fn emit_checks_if(
        &mut self,
        condition: IntValue<'ir>,
        emit: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.flush_checks()?;
        let (join, body) = (self.new_block("lory.apart"), self.new_block("lory.pairs"));
        self.builder.build_conditional_branch(
            build_freeze(&self.builder, condition),
            body,
            join,
        )?;
        self.builder.position_at_end(body);
        let dominating = (self.checked.known.clone(), self.required.clone());
        emit(self)?;
        self.flush_checks()?;
        (self.checked.known, self.required) = dominating;
        self.builder.build_unconditional_branch(join)?;
        self.builder.position_at_end(join);
        Ok(())
    }

    /// Emits the checks that stay in the caller: `size_test`, then support for `target`.
    pub(super) fn emit_entry_checks(&mut self, size_test: &[Expr], target: &Target) -> Result<()> {
        for condition in size_test {
            self.add_condition(condition)?;
            self.flush_checks()?;
        }
        if target.baseline.is_some() {
            self.emit_cpu_check()?;
        }
        // What follows becomes a function, which should take few arguments.
        self.checked.known.clear();
        self.symbols.clear();
        let next = self.new_block("lory.checks");
        self.builder.build_unconditional_branch(next)?;
        self.builder.position_at_end(next);
        Ok(())
    }

    fn emit_cpu_check(&mut self) -> Result<()> {
        let int = self.function.context().i32_type();
        let query = runtime::declare_avx2_query(&self.function);
        let result = self.builder.build_call(query, &[], "")?.try_as_basic_value().unwrap_basic();
        let has_avx2 =
            self.builder.build_int_compare(NE, result.into_int_value(), int.const_zero(), "")?;
        self.emit_guard(has_avx2, "a processor with AVX2")
    }

    pub(super) fn emit_runtime_checks(&mut self) -> Result<()> {
        self.begin_checks("bounds, strides and pointers that it can load and rely on")?;
        self.define_invariants()?;
        self.begin_checks("sizes in the range that its model assumes")?;
        self.add_condition(&Expr::from_set(&self.scop.assumed)?)?;
        for condition in &self.scop.conditions {
            self.begin_checks(&condition.reason)?;
            self.add_condition(&condition.holds)?;
        }
        self.flush_checks()?;
        // Row tables are read in full, which is safe only if no store changes the loop bounds.
        self.begin_checks("arrays that do not overlap")?;
        let (regions, tables) = self.compute_regions()?;
        self.check_overlap(&regions)?;
        self.begin_checks("rows of equal length")?;
        self.check_row_lengths()?;
        self.begin_checks("arrays that do not overlap")?;
        self.check_rows(&tables, &regions)?;
        self.check_indexed_loads(regions)
    }
}
