//! A version that is complete and verified, but that its caller does not yet run.

use std::collections::HashSet;

use inkwell::basic_block::BasicBlock;
use inkwell::values::{FunctionValue, PointerValue};

use super::boundary::LiveOuts;
use super::lifetimes::Lifetime;
use crate::codegen::outline::{self, attributes};
use crate::codegen::worker::{self, Fork};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::IrMapping;
use crate::llvm::{self, Function, Remark, Transaction, Value};
use crate::options::Backend;
use crate::target::Target;

/// Intrinsics whose results depend on the frame or on the thread that executes them.
const FRAME_INTRINSICS: [&str; 9] = [
    "llvm.addressofreturnaddress",
    "llvm.eh.dwarf.cfa",
    "llvm.frameaddress",
    "llvm.localaddress",
    "llvm.returnaddress",
    "llvm.sponentry",
    "llvm.stackaddress",
    "llvm.swift.async.context.addr",
    "llvm.thread.pointer",
];

pub fn is_frame_intrinsic(call: Value) -> bool {
    call.callee().is_some_and(|name| FRAME_INTRINSICS.iter().any(|prefix| name.starts_with(prefix)))
}

/// The code that a version replaces.
pub struct SourceRegion<'ir> {
    pub caller: Function<'ir>,
    pub entry: BasicBlock<'ir>,
    pub exit: BasicBlock<'ir>,
    pub blocks: Vec<BasicBlock<'ir>>,
    /// The predecessors of `entry` that do not enter the region.
    pub latches: Vec<BasicBlock<'ir>>,
    /// The loops that Lory must not visit again.
    pub headers: Vec<BasicBlock<'ir>>,
    pub label: String,
}

/// A staging function, and all that connects it to the caller.
pub struct VersionCode<'ir> {
    pub region: SourceRegion<'ir>,
    /// Holds the profitability check, and the version or a call to it.
    pub function: Function<'ir>,
    /// The caller's value for each parameter. A PHI of the region's entry stands for the value that
    /// it has on entry.
    pub inputs: Vec<Value<'ir>>,
    /// Returns after the version has run.
    pub done: BasicBlock<'ir>,
    /// Returns after a check has failed.
    pub fallback: BasicBlock<'ir>,
    pub live_outs: LiveOuts<'ir>,
    pub lifetimes: Vec<Lifetime<'ir>>,
    /// Under `-lory-report`, the function that prints the counters.
    pub report_function: Option<FunctionValue<'ir>>,
    /// Under `-lory-verify`, the slot that holds the list of copies.
    pub saved_ranges: Option<PointerValue<'ir>>,
}

/// Dropping it erases all that was emitted for it. At most one exists at a time.
pub struct StagedVersion<'ir> {
    pub(super) transaction: Transaction<'ir>,
    pub(super) code: VersionCode<'ir>,
    /// The blocks after the profitability check, their only entry first.
    pub(super) body: Vec<BasicBlock<'ir>>,
    pub(super) target: Target,
    /// What it checks at run time, in the user's terms.
    pub checks: Vec<String>,
    /// Emitted if the version is kept.
    pub remarks: Vec<Remark<'ir>>,
}

impl<'ir> SourceRegion<'ir> {
    pub fn new(mapping: &IrMapping<'ir>) -> Self {
        let mut latches = llvm::predecessors(mapping.entry);
        latches.retain(|block| !mapping.entering.contains(block));
        Self {
            caller: mapping.function.clone(),
            entry: mapping.entry,
            exit: mapping.exit,
            blocks: mapping.blocks.clone(),
            latches,
            headers: mapping.headers.clone(),
            label: mapping.label(),
        }
    }

    /// Moves `blocks` of `staging` to a function that is compiled for `target`, and that has the
    /// caller's section and hotness.
    pub fn outline(
        &self,
        staging: &Function<'ir>,
        blocks: &[BasicBlock<'ir>],
        target: &Target,
    ) -> Result<Function<'ir>> {
        let outlined = outline::outline(staging, blocks, &format!("{}.lory", self.caller.name()))?;
        outlined.copy_placement_from(&self.caller);
        attributes::set_target(&outlined, target);
        self.estimate_entry_count(&outlined).inspect(|count| outlined.set_entry_count(*count));
        Ok(outlined)
    }

    /// Generated loops have no branch weights, so the entry count is raised until the hottest block
    /// of `outlined` is as hot as the region's. Otherwise LLVM would optimize it for size.
    fn estimate_entry_count(&self, outlined: &Function<'ir>) -> Option<u64> {
        let counts = self.blocks.iter().filter_map(|block| self.caller.profile_count(*block));
        let max_count = counts.max()?;
        let blocks = outlined.value().get_basic_block_iter();
        let max_frequency =
            blocks.map(|block| outlined.relative_frequency(block)).fold(1.0, f64::max);
        let latch_counts =
            self.latches.iter().filter_map(|latch| self.caller.profile_count(*latch));
        let entry_count = self.caller.profile_count(self.entry)?.saturating_sub(latch_counts.sum());
        Some(entry_count.max((max_count as f64 / max_frequency).ceil() as u64))
    }
}

impl<'ir> StagedVersion<'ir> {
    /// Completes the emitted code, in which each of `forks` still lacks its worker.
    pub(super) fn finish(
        mut self,
        slots: Vec<PointerValue<'ir>>,
        forks: Vec<Fork<'ir>>,
        backend: Backend,
    ) -> Result<Self> {
        let VersionCode { function, region, .. } = &self.code;
        // LLVM's utilities may crash on invalid IR.
        self.verify()?;
        function.promote_slots(slots);
        self.hoist_frame_intrinsics();
        if !forks.is_empty() {
            let outline = |blocks: &[_]| region.outline(function, blocks, &self.target);
            worker::connect_forks(function, forks, &mut self.body, backend, outline)?;
            self.verify()?;
        }
        Ok(self)
    }

    /// Moves all but the profitability check to a function of its own, so that small problems do
    /// not pay for its prologue. Without this, the version ends up inside the caller.
    pub fn outline(mut self) -> Result<Self> {
        let VersionCode { function, region, .. } = &self.code;
        if region.caller.may_call_functions() {
            region.outline(function, &std::mem::take(&mut self.body), &self.target)?;
            self.verify()?;
        }
        Ok(self)
    }

    pub fn loop_headers(&self) -> &[BasicBlock<'ir>] {
        &self.code.region.headers
    }

    fn verify(&self) -> Result<()> {
        let describe =
            |error| RejectReason::Internal(format!("the generated IR is invalid: {error}"));
        self.transaction.verify().map_err(describe)
    }

    /// The staging function's entry block always becomes part of the caller.
    fn hoist_frame_intrinsics(&self) {
        let instructions = self.body.iter().flat_map(|block| llvm::instructions(*block));
        let calls: Vec<_> = instructions.filter(|call| is_frame_intrinsic(*call)).collect();
        let builder = self.code.function.entry_builder();
        builder.unset_current_debug_location();
        for call in calls.into_iter().filter_map(Value::instruction) {
            call.remove_from_basic_block();
            builder.insert_instruction(&call, None);
        }
    }
}

/// Runs `emit`, and returns its result with the blocks that it added to `function`, after `first`.
pub fn collect_new_blocks<'ir, T>(
    function: FunctionValue<'ir>,
    first: BasicBlock<'ir>,
    emit: impl FnOnce() -> Result<T>,
) -> Result<(T, Vec<BasicBlock<'ir>>)> {
    let existing: HashSet<_> = function.get_basic_block_iter().collect();
    let result = emit()?;
    let added = function.get_basic_block_iter().filter(|block| !existing.contains(block));
    Ok((result, std::iter::once(first).chain(added).collect()))
}
