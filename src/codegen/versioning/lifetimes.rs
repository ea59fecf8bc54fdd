//! Lifetime markers for the local variables whose scopes begin or end inside a region.
//!
//! A version reorders iterations, so it needs one lifetime around all of them. The original markers
//! stay, and the back end can still give variables with disjoint lifetimes one stack slot.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;

use crate::diagnostics::{RejectReason, Result};
use crate::frontend::IrMapping;
use crate::llvm::{Function, Value, instructions, predecessors, successors};

const MAX_STACK_GROWTH_BYTES: usize = 4096;

/// The markers that one version needs for one `alloca`.
pub struct Lifetime<'ir> {
    pub variable: Value<'ir>,
    /// Whether the lifetime starts before the version, and ends again if a check fails.
    pub starts: bool,
    /// Whether it ends after the version.
    pub ends: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    Start,
    End,
}

fn classify_marker(call: Value) -> Option<Marker> {
    match call.callee()?.strip_prefix("llvm.lifetime.")?.split('.').next()? {
        "start" => Some(Marker::Start),
        _ => Some(Marker::End),
    }
}

pub fn find_markers(variable: Value) -> Vec<Value> {
    variable.users().into_iter().filter(|user| classify_marker(*user).is_some()).collect()
}

/// Where one variable may be live in the original code.
struct Liveness<'ir> {
    variable: Value<'ir>,
    bytes: usize,
    markers: Vec<Value<'ir>>,
    /// The last of the markers in each block that has any.
    last_markers: HashMap<BasicBlock<'ir>, Marker>,
    /// The blocks at whose end the variable may be live.
    live_out: HashSet<BasicBlock<'ir>>,
}

/// Fails if the variables of the region, all live at once, would need much more stack than they do
/// in the original code.
pub fn plan_lifetimes<'ir>(mapping: &IrMapping<'ir>) -> Result<Vec<Lifetime<'ir>>> {
    let mut seen = HashSet::new();
    let variables = mapping.scoped.iter().filter(|variable| seen.insert(**variable));
    let variables: Option<Vec<_>> =
        variables.map(|variable| Liveness::compute(&mapping.function, *variable)).collect();
    let variables = variables.ok_or(RejectReason::Unsupported)?;

    let sum_live_bytes = |marker: &Value<'ir>| -> usize {
        variables.iter().filter(|other| other.is_live_after(*marker)).map(|other| other.bytes).sum()
    };
    let markers = variables.iter().flat_map(|liveness| &liveness.markers);
    let peak_bytes = markers.map(sum_live_bytes).max().unwrap_or(0);
    let growth = variables.iter().map(|liveness| liveness.bytes).sum::<usize>() - peak_bytes;
    RejectReason::check_limit(
        "bytes of local arrays in separate scopes",
        growth,
        MAX_STACK_GROWTH_BYTES,
    )?;
    variables.iter().map(|liveness| liveness.plan_lifetime(mapping)).collect()
}

impl<'ir> Liveness<'ir> {
    /// `None` unless `variable` is an `alloca` of constant size.
    fn compute(function: &Function<'ir>, variable: Value<'ir>) -> Option<Self> {
        let bytes = function.get_allocated_bytes(variable)?;
        let markers = find_markers(variable);
        let find_last_marker = |block| {
            let last = instructions(block).filter(|marker| markers.contains(marker)).last();
            Some((block, classify_marker(last?)?))
        };
        let last_markers: HashMap<_, _> =
            markers.iter().filter_map(|marker| find_last_marker(marker.block()?)).collect();
        let starts = last_markers.iter().filter(|(_, marker)| **marker == Marker::Start);
        let live_out = find_reachable(starts.map(|(block, _)| *block).collect(), |block| {
            successors(block).into_iter().filter(|next| !last_markers.contains_key(next)).collect()
        });
        Some(Self { variable, bytes, markers, last_markers, live_out })
    }

    fn is_live_after(&self, instruction: Value<'ir>) -> bool {
        let Some(block) = instruction.block() else { return false };
        let earlier = instructions(block).take_while(|other| *other != instruction);
        match earlier.chain([instruction]).filter(|marker| self.markers.contains(marker)).last() {
            Some(marker) => classify_marker(marker) == Some(Marker::Start),
            None => predecessors(block).iter().any(|block| self.live_out.contains(block)),
        }
    }

    /// Fails if the region starts the lifetime of a variable that is live on only some entering
    /// paths: a start marker would destroy its contents, and without one it might have no slot.
    fn plan_lifetime(&self, mapping: &IrMapping<'ir>) -> Result<Lifetime<'ir>> {
        let is_live_at_entry = mapping.entering.iter().any(|block| self.live_out.contains(block));
        let is_started_inside = self.markers.iter().any(|marker| {
            classify_marker(*marker) == Some(Marker::Start)
                && marker.block().is_some_and(|block| mapping.blocks.contains(&block))
        });
        if is_live_at_entry && is_started_inside {
            let reaching = find_reachable(mapping.entering.clone(), |block| {
                if self.last_markers.contains_key(&block) {
                    Vec::new()
                } else {
                    predecessors(block)
                }
            });
            if !reaching.is_subset(&self.live_out) {
                return Err(RejectReason::UnsupportedControlFlow);
            }
        }
        let is_live_at_exit = predecessors(mapping.exit)
            .iter()
            .any(|block| self.live_out.contains(block) && mapping.blocks.contains(block));
        Ok(Lifetime { variable: self.variable, starts: !is_live_at_entry, ends: !is_live_at_exit })
    }
}

/// `roots` and the blocks that `neighbors` leads to from them.
pub fn find_reachable<'ir>(
    mut roots: Vec<BasicBlock<'ir>>,
    neighbors: impl Fn(BasicBlock<'ir>) -> Vec<BasicBlock<'ir>>,
) -> HashSet<BasicBlock<'ir>> {
    let mut reached = HashSet::new();
    while let Some(block) = roots.pop() {
        if reached.insert(block) {
            roots.extend(neighbors(block));
        }
    }
    reached
}
