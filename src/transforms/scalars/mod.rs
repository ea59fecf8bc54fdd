//! Removes the false dependences that scalars carry, to give back the program as it was written.
//!
//! Every step rewrites a model into one that leaves the same memory behind, and treats a scalar as
//! an element like any other: none relies on SSA form.

mod coalesce;
mod delicm;
mod forward;
mod known;
mod local;
mod merge;
mod operations;
mod regroup;
mod simplify;
mod statistics;
#[cfg(test)]
mod tests;
mod trace;
mod tree;

pub use delicm::{DelicmCounts, delicm};
pub use forward::{ForwardCounts, forward_operand_trees};
pub use simplify::{SimplifyCounts, simplify};

use isl_sys::Result;

use crate::analysis::ProgramOrder;
use crate::ir::{ArrayId, MemoryKind, Scop};
use crate::options::Options;
use crate::transforms::canonicalization::remove_empty_domains;
use crate::transforms::{if_conversion, speculation};
use forward::{ForwardingPhase, Rules, forward};

pub type ScalarPass = fn(&mut Scop, &Options) -> Result<()>;

/// The passes of [`remove_false_dependences`], in order. Each leaves valid IR and may be skipped.
pub const PASSES: &[(&str, ScalarPass)] = &[
    ("remove-empty-domains", |scop, _| remove_empty_domains(scop).map(drop)),
    ("fuse-statements", |scop, _| regroup::fuse_adjacent_statements(scop)),
    ("simplify", |scop, _| simplify::simplify_all_statements(scop).map(drop)),
    ("join-arms", |scop, _| if_conversion::join_arms(scop)),
    ("speculate-reloads", |scop, _| speculation::speculate_reloads(scop)),
    ("forward", |scop, options| forward_in(ForwardingPhase::BeforeCoalescing, scop, options)),
    ("coalesce", |scop, _| coalesce::coalesce(scop).map(drop)),
    ("forward-again", |scop, options| forward_in(ForwardingPhase::AfterCoalescing, scop, options)),
    ("delicm", |scop, _| map_scalars_to_elements(scop)),
    ("forward-peeling", |scop, options| forward_in(ForwardingPhase::Peeling, scop, options)),
    ("separate-stores", |scop, _| regroup::separate_stores(scop)),
    ("merge-copies", |scop, _| merge::merge_copies(scop)),
];

/// Replaces each scalar by array elements where that is possible, and leaves one scalar for each
/// variable of the source otherwise. Afterwards a statement has one store, unless a later store
/// needs a value that an earlier one overwrites.
pub fn remove_false_dependences(scop: &mut Scop, options: &Options) -> Result<()> {
    PASSES.iter().try_for_each(|(_, pass)| pass(scop, options))
}

fn forward_in(phase: ForwardingPhase, scop: &mut Scop, options: &Options) -> Result<()> {
    let (_, changed) = forward(scop, Rules::for_lory(options, phase), options)?;
    simplify::simplify_statements(scop, &changed).map(drop)
}

fn map_scalars_to_elements(scop: &mut Scop) -> Result<()> {
    let (_, changed) = delicm::map_to_elements(scop)?;
    simplify::simplify_statements(scop, &changed).map(drop)
}

fn is_scalar(scop: &Scop, array: ArrayId) -> bool {
    scop.arrays[array].kind != MemoryKind::Array
}

/// The scalars that the nest writes.
fn find_written_scalars<'a>(program_order: &'a ProgramOrder) -> impl Iterator<Item = ArrayId> + 'a {
    let is_selected = |&array: &ArrayId| {
        is_scalar(program_order.scop, array) && !program_order.writes(array).is_empty()
    };
    program_order.scop.arrays.indices().filter(is_selected)
}
