//! Emits versions of a region, each behind a profitability check and run-time checks.
//!
//! ```text
//! dispatch -> profitability check -> run-time checks -> version --------> exit
//!                     |                    |                               ^
//!                     +--------------------+-> next version, or original --+
//! ```
//!
//! A version is emitted into a *staging function*, which LLVM's verifier must accept. On a failure
//! that function is erased, and the caller was never changed. [`PendingVersions`] connects the rest.

mod boundary;
mod checks;
mod commit;
mod counters;
mod disjointness;
mod exceptions;
mod hoisted_loads;
mod indexed_loads;
mod integer;
mod invariants;
mod library;
mod lifetimes;
mod overlap;
mod rows;
mod staging;
mod verify;
pub mod workspace;

pub use commit::PendingVersions;
pub use staging::{StagedVersion, collect_new_blocks, is_frame_intrinsic};

use std::collections::{BTreeMap, HashSet};

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, InstructionValue, IntValue, PointerValue};

use super::outline::attributes;
use super::worker::Fork;
use crate::diagnostics::Result;
use crate::diagnostics::remarks::LARGER_PROBLEM;
use crate::frontend::{IrMapping, Origin};
use crate::ir::{ArrayId, Expr, Scop, Symbol, Type, ValueId};
use crate::llvm::{Function, Transaction};
use crate::options::Options;
use crate::target::Target;
use counters::RuntimeCounters;
use integer::{Checked, Integer, IntegerEmitter};
use staging::{SourceRegion, VersionCode};

/// Where the fast version is emitted, and the values that it may use.
pub struct FastPath<'a, 'ir> {
    /// The staging function. `mapping.function` is the caller, which must not change.
    function: Function<'ir>,
    mapping: &'a IrMapping<'ir>,
    scop: &'a Scop,
    builder: Builder<'ir>,
    /// Leads to the next version, or to the original code.
    fallback: BasicBlock<'ir>,
    values: BTreeMap<ValueId, BasicValueEnum<'ir>>,
    /// The parameters, and the addresses that checks compare.
    symbols: BTreeMap<Symbol, Integer<'ir>>,
    checked: Checked<'ir>,
    required: HashSet<Expr>,
    /// The invariants whose assumptions have been emitted.
    validated: HashSet<ValueId>,
    /// Conditions that are tested together at the next branch.
    pending: Vec<IntValue<'ir>>,
    slots: BTreeMap<ArrayId, PointerValue<'ir>>,
    /// Present if the program is to count how often each version runs.
    counters: Option<RuntimeCounters<'ir>>,
    /// What the checks that are being emitted need, in the user's terms.
    need: String,
    /// The needs for which a check has been emitted.
    needs: Vec<String>,
}

/// What distinguishes one version of a region from another.
pub struct VersionSpec<'a, 'ir> {
    pub mapping: &'a IrMapping<'ir>,
    /// The version runs only where this model's assumptions and conditions hold.
    pub scop: &'a Scop,
    /// Cheap conditions that are tested first, in the caller.
    pub profitability_check: &'a [Expr],
    pub target: &'a Target,
}

/// Stages the code that `emit` builds as a version of the region. `emit` returns its OpenMP forks,
/// inner ones first.
pub fn stage_version<'ir>(
    spec: &VersionSpec<'_, 'ir>,
    options: &Options,
    emit: impl FnOnce(&mut FastPath<'_, 'ir>) -> Result<Vec<Fork<'ir>>>,
) -> Result<StagedVersion<'ir>> {
    let mapping = spec.mapping;
    let lifetimes = lifetimes::plan_lifetimes(mapping)?;
    let transaction = Transaction::begin(&mapping.function);
    let mut fast = FastPath::new(mapping, spec.scop)?;
    fast.counters = options.report.then(RuntimeCounters::default);
    fast.emit_entry_checks(spec.profitability_check, spec.target)?;

    let done = mapping.function.context().prepend_basic_block(fast.fallback, "lory.done");
    let ((forks, saved_ranges, live_outs), body) =
        collect_new_blocks(fast.function.value(), fast.block(), || {
            fast.emit_runtime_checks()?;
            let saved_ranges = options.verify.then(|| fast.save_written()).transpose()?;
            fast.create_scalar_slots()?;
            let forks = emit(&mut fast)?;
            if let Some(counters) = &mut fast.counters {
                counters.count(&fast.function, &fast.builder, "fast version")?;
            }
            Ok((forks, saved_ranges, fast.emit_live_outs(done)?))
        })?;
    saved_ranges.map(|list| fast.undo_writes(list)).transpose()?;
    fast.builder.build_return(None)?;

    let FastPath { function, fallback, counters, slots, needs: checks, .. } = fast;
    let report_function =
        counters.map(|counters| counters.emit_report_function(mapping)).transpose()?;
    let (function, inputs) = function.capture_inputs();
    let region = SourceRegion::new(mapping);
    let code = VersionCode {
        region,
        function,
        inputs,
        done,
        fallback,
        live_outs,
        lifetimes,
        report_function,
        saved_ranges,
    };
    let staged = StagedVersion {
        transaction,
        code,
        body,
        target: spec.target.clone(),
        checks,
        remarks: Vec::new(),
    };
    staged.finish(slots.into_values().collect(), forks, options.backend)
}

impl<'a, 'ir> FastPath<'a, 'ir> {
    /// Creates the staging function, and leaves the builder in its second block.
    fn new(mapping: &'a IrMapping<'ir>, scop: &'a Scop) -> Result<Self> {
        let (function, context) =
            (mapping.function.create_staging_function(), mapping.function.context());
        attributes::inherit(&function, &mapping.function);
        let builder = context.create_builder();
        let locations =
            mapping.entry.get_instructions().filter_map(InstructionValue::get_debug_location);
        locations.take(1).for_each(|location| builder.set_current_debug_location(location));
        let [entry, start, fallback] = ["lory.dispatch", "lory.size", "lory.fallback"]
            .map(|name| context.append_basic_block(function.value(), name));
        builder.position_at_end(entry);
        builder.build_unconditional_branch(start)?;
        builder.position_at_end(fallback);
        builder.build_return(None)?;
        builder.position_at_end(start);
        let (values, symbols, checked, required, pending, slots) = Default::default();
        Ok(Self {
            function,
            mapping,
            scop,
            builder,
            fallback,
            values,
            symbols,
            checked,
            required,
            validated: HashSet::new(),
            pending,
            slots,
            counters: None,
            need: LARGER_PROBLEM.to_owned(),
            needs: Vec::new(),
        })
    }

    pub fn function(&self) -> &Function<'ir> {
        &self.function
    }

    pub fn builder(&self) -> &Builder<'ir> {
        &self.builder
    }

    /// An invariant that the model names: an operand, a hoisted load, or an array's base or table.
    pub fn value(&self, id: ValueId) -> BasicValueEnum<'ir> {
        match self.mapping.values.origin(id) {
            Origin::Ir(value) => value.basic(),
            _ => self.values[&id],
        }
    }

    /// The instruction that a node came from.
    pub fn instruction(&self, id: ValueId) -> Option<InstructionValue<'ir>> {
        self.mapping.instruction(id)
    }

    pub fn llvm_type(&self, ty: Type) -> BasicTypeEnum<'ir> {
        let context = self.mapping.function.context();
        match ty {
            Type::Int { bits } => {
                let width =
                    bits.try_into().ok().and_then(|bits| context.custom_width_int_type(bits).ok());
                width.expect("the width is one of LLVM's").into()
            }
            Type::F32 => context.f32_type().into(),
            Type::F64 => context.f64_type().into(),
            Type::Other { like, .. } => {
                self.mapping.values.representative(like).expect("a value of the type").ty()
            }
        }
    }

    /// The stack slot of an array whose storage is [`crate::ir::Storage::Scalar`].
    pub fn scalar_slot(&self, array: ArrayId) -> PointerValue<'ir> {
        self.slots[&array]
    }

    /// An `i64` that cannot overflow. A symbol is a variable if `variable` knows it, and else a
    /// parameter.
    pub fn integer(
        &self,
        expr: &Expr,
        variable: &dyn Fn(Symbol) -> Option<IntValue<'ir>>,
    ) -> Result<IntValue<'ir>> {
        let lookup = |name| {
            variable(name)
                .map(|value| Integer { value, bits: 64 })
                .or(self.symbols.get(&name).copied())
        };
        let mut emitter = IntegerEmitter {
            function: &self.mapping.function,
            builder: &self.builder,
            lookup: &lookup,
            checked: None,
        };
        Ok(emitter.number(expr)?.value)
    }

    /// Runs the original nest unless the condition holds. Nothing visible may have been stored.
    pub fn emit_guard(&mut self, condition: IntValue<'ir>, need: &str) -> Result<()> {
        self.begin_checks(need)?;
        self.emit_check_branch(condition)
    }

    fn emit_check_branch(&mut self, condition: IntValue<'ir>) -> Result<()> {
        self.add_check(condition);
        self.flush_checks()
    }

    fn block(&self) -> BasicBlock<'ir> {
        self.builder.get_insert_block().expect("the builder is in a block")
    }

    fn new_block(&self, name: &str) -> BasicBlock<'ir> {
        self.function.context().insert_basic_block_after(self.block(), name)
    }
}
