//! Connects verified versions to their caller.
//!
//! All of a function's versions are connected together, so its analyses stay valid from one region
//! to the next. Every condition that could prevent it was checked earlier: nothing here can fail.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use inkwell::values::{BasicValueEnum, InstructionOpcode, InstructionValue};

use super::lifetimes::Lifetime;
use super::staging::{StagedVersion, VersionCode};
use super::verify;
use crate::codegen::outline::{self, attributes};
use crate::codegen::runtime;
use crate::llvm::{self, DONE_MARK, Value, value_of};

/// The verified versions of one function that are not yet connected. Versions of one region are
/// tried in the order in which they were added, and the original code comes last.
#[derive(Default)]
pub struct PendingVersions<'ir> {
    versions: Vec<VersionCode<'ir>>,
    /// The indices of the versions that bypass each block.
    bypassed_by: HashMap<BasicBlock<'ir>, Vec<usize>>,
    /// The instructions of each block that versions take as inputs.
    inputs_in: HashMap<BasicBlock<'ir>, Vec<Value<'ir>>>,
}

impl<'ir> PendingVersions<'ir> {
    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    /// Whether `staged` needs a value that a pending version bypasses without computing it, or the
    /// reverse. Its region must then be modeled again after [`Self::commit`].
    pub fn conflicts_with(&self, staged: &StagedVersion<'ir>) -> bool {
        let code = &staged.code;
        let is_lost = |(block, input): (BasicBlock<'ir>, Value<'ir>)| {
            let mut indices = self.bypassed_by.get(&block).into_iter().flatten();
            indices.any(|index| !self.versions[*index].defines(input))
        };
        let mut earlier_inputs =
            code.region.blocks.iter().filter_map(|block| self.inputs_in.get(block)).flatten();
        code.instruction_inputs().any(is_lost) || earlier_inputs.any(|input| !code.defines(*input))
    }

    /// `staged` must not conflict with a pending version.
    pub fn add(&mut self, staged: StagedVersion<'ir>) {
        let StagedVersion { transaction, code, body, target, remarks, .. } = staged;
        transaction.keep();
        remarks.into_iter().for_each(|remark| remark.emit(&code.region.caller));
        if !body.is_empty() {
            attributes::raise_vector_width(&code.function, target.vector_bytes * 8);
        }
        for block in &code.region.blocks {
            self.bypassed_by.entry(*block).or_default().push(self.versions.len());
        }
        for (block, input) in code.instruction_inputs() {
            self.inputs_in.entry(block).or_default().push(input);
        }
        self.versions.push(code);
    }

    /// Connects the versions to their caller, and returns whether there were any.
    pub fn commit(&mut self) -> bool {
        let versions = std::mem::take(&mut self.versions);
        self.bypassed_by.clear();
        self.inputs_in.clear();
        let Some(caller) = versions.first().map(|code| code.region.caller.clone()) else {
            return false;
        };
        for header in versions.iter().flat_map(|code| &code.region.headers) {
            caller.mark_loop(*header, DONE_MARK, 1);
        }
        // One region's exit may be another's entry, so the exits get their new edges first.
        versions.iter().for_each(VersionCode::connect_exit);
        let definitions = collect_definitions(&versions);
        versions.into_iter().for_each(VersionCode::connect_entry);
        for (original, replacements) in definitions {
            llvm::add_definitions(original, &replacements);
        }
        attributes::drop_inferred(&caller);
        caller.set_attribute(outline::VERSIONED, "");
        runtime::link_definitions(&caller);
        caller.invalidate_analyses();
        true
    }
}

/// A staging function must not stay in the module, even after a panic.
impl Drop for PendingVersions<'_> {
    fn drop(&mut self) {
        self.commit();
    }
}

type Replacements<'ir> = Vec<(BasicBlock<'ir>, BasicValueEnum<'ir>)>;

/// Each escaping instruction once, in a deterministic order, with its replacement in each version.
fn collect_definitions<'ir>(
    versions: &[VersionCode<'ir>],
) -> Vec<(InstructionValue<'ir>, Replacements<'ir>)> {
    let (mut definitions, mut indices) = (Vec::new(), HashMap::new());
    for code in versions.iter().filter(|code| code.saved_ranges.is_none()) {
        for (original, replacement) in &code.live_outs.escaping {
            let index = *indices.entry(*original).or_insert_with(|| {
                definitions.push((*original, Vec::new()));
                definitions.len() - 1
            });
            definitions[index].1.push((code.done, *replacement));
        }
    }
    definitions
}

impl<'ir> VersionCode<'ir> {
    fn defines(&self, value: Value<'ir>) -> bool {
        self.live_outs.escaping.iter().any(|(original, _)| value_of(*original) == value)
    }

    /// The inputs that are defined before the region, with their blocks.
    fn instruction_inputs(&self) -> impl Iterator<Item = (BasicBlock<'ir>, Value<'ir>)> {
        let inputs = self.inputs.iter().filter_map(|input| Some((input.block()?, *input)));
        inputs.filter(|(block, _)| *block != self.region.entry)
    }

    fn connect_exit(&self) {
        if let Some(saved_ranges) = self.saved_ranges {
            return verify::compare_after_original(self, saved_ranges);
        }
        llvm::set_successor(self.done, self.region.exit);
        for (phi, value) in &self.live_outs.exit_phis {
            phi.add_incoming(&[(value, self.done)]);
        }
    }

    /// An earlier version's fallback is now the region's only entering block, which chains them.
    fn connect_entry(self) {
        let Self { region, function, inputs, done, mut lifetimes, .. } = self;
        let caller = &region.caller;
        let mut excluded: HashSet<_> = region.latches.iter().copied().collect();
        let mut entering = llvm::predecessors(region.entry);
        entering.retain(|block| excluded.insert(*block));
        let dispatch = llvm::split_predecessors(region.entry, &entering);
        let resolve = |input: &Value<'ir>| {
            let incoming = input.incoming().into_iter().find(|(_, block)| *block == dispatch);
            incoming.map_or(*input, |(value, _)| value)
        };
        let arguments: Vec<_> = inputs.iter().map(resolve).collect();
        let original = llvm::split_predecessors(region.entry, &[dispatch]);
        original.set_name("lory.original");

        let start = function.value().get_first_basic_block().expect("the function has a body");
        let slots: Vec<_> =
            llvm::instructions(start).filter(|slot| slot.is(InstructionOpcode::Alloca)).collect();
        attributes::copy_vector_width(&function, caller);
        function.splice_before(original, &arguments);
        llvm::set_successor(dispatch, start);
        llvm::set_successor(self.fallback, original);
        outline::move_to_start(&slots, caller.value().get_first_basic_block().expect("a body"));
        self.report_function.inspect(|report| caller.sibling(*report).run_at_exit());

        if let Some(saved_ranges) = self.saved_ranges {
            return verify::keep_variables_alive(saved_ranges, &lifetimes);
        }
        let unmarked =
            slots.into_iter().filter(|slot| super::lifetimes::find_markers(*slot).is_empty());
        lifetimes.extend(unmarked.map(|variable| Lifetime { variable, starts: true, ends: true }));
        for Lifetime { variable, starts, ends } in lifetimes {
            if starts {
                llvm::start_lifetime(variable, dispatch);
                llvm::end_lifetime(variable, original);
            }
            if ends {
                llvm::end_lifetime(variable, done);
            }
        }
    }
}
