//! Aligns the innermost loops of functions that Lory has changed, once LLVM has unrolled them.
//!
//! The profitability check moves the original loops, and a short loop that straddles a fetch block
//! can take a third longer. An aligned loop is placed no worse than it was without Lory.

use crate::codegen::outline;
use crate::llvm::{Cfg, Function};

pub const NAME: &str = "lory-align-loops";
const ALIGNMENT_BYTES: u32 = 64;

/// Returns whether the IR changed.
pub fn run(function: &Function) -> bool {
    let is_enabled =
        [outline::VERSIONED, outline::MARK].iter().any(|mark| function.has_attribute(mark));
    let Some(cfg) = is_enabled.then(|| Cfg::of(function)).flatten() else { return false };
    let is_header = |block| cfg[block].loop_info.is_some();
    for header in cfg.ids().filter(|block| is_header(*block)) {
        if !cfg.loop_blocks(header).skip(1).any(is_header) {
            function.mark_loop(cfg[header].ir, "llvm.loop.align", ALIGNMENT_BYTES);
        }
    }
    true
}
