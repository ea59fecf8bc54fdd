//! `#pragma clang loop` and similar hints. A hint refers to the loop as written, so that loop must
//! stay, unless the hint only asks for vectorization.

use std::collections::BTreeMap;

use crate::llvm::{BlockId, Cfg, TypeClass, loop_properties, phis};

/// What follows `llvm.loop.` in the names of hints.
const SUBJECTS: [&str; 6] =
    ["vectorize", "interleave", "unroll", "unroll_and_jam", "distribute", "pipeline"];

/// `-fno-unroll-loops` and `-O1` put this on every loop, and then it is no hint about any one.
const NO_UNROLLING: &str = "llvm.loop.unroll.disable";

/// The latches of loops that have a hint, each with the hint's subject.
pub fn find_hinted_latches(cfg: &Cfg) -> BTreeMap<BlockId, &'static str> {
    let properties = |id: BlockId| Some((id, loop_properties(cfg[id].terminator.instruction()?)));
    let loops: Vec<_> =
        cfg.ids().filter_map(properties).filter(|(_, names)| !names.is_empty()).collect();
    let is_flag = loops.iter().all(|(_, names)| names.iter().any(|(name, _)| name == NO_UNROLLING));
    let find_subject = |latch: BlockId, (name, argument): &(String, u64)| {
        let hint = name.strip_prefix("llvm.loop.")?;
        let is_ignored = is_flag && name == NO_UNROLLING
            || requests_vectors(hint, *argument) && !carries_floating_point(cfg, latch);
        SUBJECTS.into_iter().find(|known| hint.split('.').next() == Some(known) && !is_ignored)
    };
    let find_hint = |(latch, names): &(BlockId, Vec<_>)| {
        Some((*latch, names.iter().find_map(|property| find_subject(*latch, property))?))
    };
    loops.iter().filter_map(find_hint).collect()
}

/// Whether `hint` asks for vectorization, or only qualifies another that does.
fn requests_vectors(hint: &str, argument: u64) -> bool {
    match hint {
        "vectorize.enable" => argument != 0,
        "vectorize.width" | "interleave.count" => argument > 1,
        "vectorize.scalable.enable" => true,
        _ => false,
    }
}

/// A request for vectors lets LLVM reorder such a loop's reductions, which a plan may not do.
fn carries_floating_point(cfg: &Cfg, latch: BlockId) -> bool {
    let mut carried = cfg[latch].loops.last().into_iter().flat_map(|header| phis(cfg[*header].ir));
    carried.any(|phi| !matches!(phi.type_class(), TypeClass::Int(_) | TypeClass::Pointer))
}
