//! Inlines the calls that alone keep a loop from being modeled.
//!
//! The calls are inlined into a copy of the function's body. The driver keeps the copy only if a
//! loop that held a call gets a fast version; otherwise the original body returns unchanged.

mod rounding;
mod selection;

pub use rounding::separate_unfused_products;

use crate::frontend::detection::{FunctionInfo, INLINED_MARK};
use crate::llvm::{self, BodyBackup, Cfg, Function, Value};
use selection::CallSelector;

/// Promotes the arguments that were passed by reference, and unrolls loops whose bounds have become
/// constant. `instcombine` is absent because it rewrites math calls with constant arguments.
const CLEAN_UP: &str = "sroa,early-cse<memssa>,instsimplify,simplifycfg,loop-mssa(licm),\
    loop(loop-unroll-full),sroa,early-cse<memssa>,instsimplify,simplifycfg,adce";

/// The limits on a callee's loop that is unrolled fully.
const MAX_UNROLLED_TRIP_COUNT: usize = 8;
const MAX_UNROLLED_INSTRUCTIONS: usize = 2000;

/// Inlines the calls of the selected loops, and gives those loops [`INLINED_MARK`]. Returns `None`,
/// with the function unchanged, if there is no such loop. `function_info` is stale otherwise.
pub fn inline_calls<'ir>(function_info: &FunctionInfo<'ir>) -> Option<BodyBackup<'ir>> {
    let function = &function_info.function;
    if CallSelector::new(function).select_loops(function_info).is_empty() {
        return None;
    }
    let backup = BodyBackup::save(function)?;
    let copy_info = FunctionInfo::analyze(function)?;
    let (cfg, mut selector) = (&copy_info.cfg, CallSelector::new(function));
    let mut calls = Vec::new();
    for header in selector.select_loops(&copy_info) {
        for id in cfg.loop_blocks(header) {
            rounding::make_rounding_explicit(function, cfg[id].ir).ok()?;
            let earlier_count = calls.len();
            calls.extend(llvm::instructions(cfg[id].ir).filter(|call| selector.is_selected(*call)));
            if calls.len() > earlier_count {
                for enclosing in &cfg[id].loops[cfg[header].loops.len() - 1..] {
                    function.mark_loop(cfg[*enclosing].ir, INLINED_MARK, 1);
                }
            }
        }
    }
    for call in calls {
        inline_transitively(function, call, &mut selector)?;
    }
    llvm::traced("Lory inline clean-up", || function.run_passes(CLEAN_UP));
    Some(backup)
}

/// Inlines `call` into `caller`, together with the selected calls of its callee.
fn inline_transitively<'ir>(
    caller: &Function<'ir>,
    call: Value<'ir>,
    selector: &mut CallSelector<'ir>,
) -> Option<()> {
    caller.inline_call(call, |copy| {
        request_full_unrolling(copy)?;
        let mut calls = Vec::new();
        for block in copy.value().get_basic_blocks() {
            rounding::make_rounding_explicit(copy, block).ok()?;
            calls.extend(llvm::instructions(block).filter(|call| selector.is_selected(*call)));
        }
        calls.into_iter().try_for_each(|call| inline_transitively(copy, call, selector))
    })
}

/// Marks the short constant loops of `callee` for [`CLEAN_UP`]. Unrolling them folds their branches
/// on the counter, and turns the small blocks that they index into scalars.
fn request_full_unrolling(callee: &Function) -> Option<()> {
    let cfg = Cfg::of(callee)?;
    for header in cfg.ids().filter(|id| cfg[*id].loop_info.is_some()) {
        let size: usize =
            cfg.loop_blocks(header).map(|id| llvm::instructions(cfg[id].ir).count()).sum();
        let is_small =
            |count| count <= MAX_UNROLLED_TRIP_COUNT && count * size <= MAX_UNROLLED_INSTRUCTIONS;
        if callee.get_constant_trip_count(cfg[header].ir).is_some_and(is_small) {
            callee.mark_loop(cfg[header].ir, "llvm.loop.unroll.full", 1);
        }
    }
    Some(())
}
