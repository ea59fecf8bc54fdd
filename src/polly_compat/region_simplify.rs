//! Gives each region one entering edge and one exiting edge.
//!
//! An *entering* edge goes from outside a region to its entry, and an *exiting* edge from inside
//! to its exit. For the region `a => b`:
//!
//! ```text
//!   p   q              p   q
//!    \ /                \ /
//!     a            a.single_entry     in the parent
//!    / \                 |
//!   x   y      ->        a
//!    \ /                / \
//!     b                x   y
//!                       \ /
//!                  b.single_exit      in the region
//!                        |
//!                        b
//! ```
//!
//! Children come before their parent. A later step only renames the far end of a finished
//! region's edge, so that region stays simple.

use std::collections::HashMap;
use std::iter::successors;

use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionOpcode;

use crate::diagnostics::statistics;
use crate::llvm::{Function, Region, RegionTree, Remark, block_name, predecessors};

/// Returns a line for each region that changed.
pub fn simplify(function: &Function) -> Vec<String> {
    let tree = RegionTree::new(function);
    let simplifier = Simplifier { function, tree: &tree };
    let mut changed = children_first(function, tree.top());
    changed.retain(|&region| {
        let entered = simplifier.unify_entering_edges(region);
        simplifier.unify_exiting_edges(region) || entered
    });
    changed.into_iter().filter_map(|region| simplifier.describe(region)).collect()
}

/// The regions below `top`. Siblings come in the order of their entries in the function.
fn children_first<'t, 'ir>(function: &Function<'ir>, top: Region<'t, 'ir>) -> Vec<Region<'t, 'ir>> {
    let positions: HashMap<_, _> = function.value().get_basic_block_iter().zip(0..).collect();
    let (mut pending, mut order) = (vec![top], Vec::new());
    while let Some(region) = pending.pop() {
        let mut children: Vec<_> = region.children().collect();
        children.sort_by_key(|child| positions[&child.entry()]);
        pending.extend(children);
        order.push(region);
    }
    order.into_iter().skip(1).rev().collect()
}

struct Simplifier<'t, 'ir> {
    function: &'t Function<'ir>,
    tree: &'t RegionTree<'t, 'ir>,
}

impl<'t, 'ir> Simplifier<'t, 'ir> {
    fn unify_entering_edges(&self, region: Region<'t, 'ir>) -> bool {
        let (old, sources) = (region.entry(), self.entering(region));
        let Some(parent) = region.parent() else { return false };
        if !self.should_split("entering", region, &sources, old) {
            return false;
        }
        let new = self.tree.split_predecessors(old, &sources, c".single_entry", parent);
        let ancestors = successors(Some(parent), |ancestor| ancestor.parent());
        ancestors.take_while(|ancestor| ancestor.entry() == old).for_each(|a| a.set_entry(new));
        self.move_exits(&sources, old, new, |_| true);
        statistics::add("region-simplify", "Number of created entries", 1);
        true
    }

    fn unify_exiting_edges(&self, region: Region<'t, 'ir>) -> bool {
        let Some(old) = region.exit() else { return false };
        let sources = exiting(region);
        if !self.should_split("exiting", region, &sources, old) {
            return false;
        }
        let new = self.tree.split_predecessors(old, &sources, c".single_exit", region);
        self.move_exits(&sources, old, new, |inner| inner != region);
        statistics::add("region-simplify", "Number of created exits", 1);
        true
    }

    /// Makes the regions around `sources` that ended at `old` end at `new`, going outwards for as
    /// long as `moves` holds.
    fn move_exits(
        &self,
        sources: &[BasicBlock<'ir>],
        old: BasicBlock<'ir>,
        new: BasicBlock<'ir>,
        moves: impl Fn(Region<'t, 'ir>) -> bool,
    ) {
        for &source in sources {
            successors(self.tree.region_of(source), |region| region.parent())
                .take_while(|&region| region.exit() == Some(old) && moves(region))
                .for_each(|region| region.set_exit(new));
        }
    }

    /// Whether there are several edges from `sources` to `target`, and all can be split.
    fn should_split(
        &self,
        direction: &str,
        region: Region<'t, 'ir>,
        sources: &[BasicBlock<'ir>],
        target: BasicBlock<'ir>,
    ) -> bool {
        use InstructionOpcode::{
            CallBr, CatchPad, CatchSwitch, CleanupPad, IndirectBr, LandingPad, Phi,
        };
        if sources.len() < 2 {
            return false;
        }
        let first = target.get_instructions().find(|instruction| instruction.get_opcode() != Phi);
        let terminators = sources.iter().filter_map(|source| source.get_terminator());
        let pad = first.filter(|first| {
            matches!(first.get_opcode(), LandingPad | CatchPad | CleanupPad | CatchSwitch)
        });
        let jump = terminators.into_iter().find_map(|jump| match jump.get_opcode() {
            IndirectBr => Some((jump, "an indirectbr")),
            CallBr => Some((jump, "a callbr")),
            _ => None,
        });
        let Some((instruction, obstacle)) = jump.or(pad.map(|pad| (pad, "an exception pad")))
        else {
            return true;
        };
        Remark::missed("UnsplittableEdge")
            .by(c"region-simplify")
            .at(instruction)
            .text(format!("cannot unify the {direction} edges of region "))
            .argument("Region", name(region))
            .text(" because of ")
            .argument("Obstacle", obstacle)
            .emit(self.function);
        false
    }

    /// The source of each entering edge that can be reached.
    fn entering(&self, region: Region<'t, 'ir>) -> Vec<BasicBlock<'ir>> {
        let mut sources = predecessors(region.entry());
        sources.retain(|&source| self.tree.region_of(source).is_some() && !region.contains(source));
        sources
    }

    fn describe(&self, region: Region<'t, 'ir>) -> Option<String> {
        let edge = |label, sources: Vec<_>, target| match sources[..] {
            [source] => {
                Some(format!("{label}: [{} -> {}]", block_name(source), block_name(target)))
            }
            _ => None,
        };
        let edges = [
            edge("Entering", self.entering(region), region.entry()),
            edge("Exiting", exiting(region), region.exit()?),
        ];
        let edges: Vec<_> = edges.into_iter().flatten().collect();
        Some(format!("Region: {} Edges:\t{}\n", name(region), edges.join(", ")))
    }
}

/// The source of each exiting edge.
fn exiting<'ir>(region: Region<'_, 'ir>) -> Vec<BasicBlock<'ir>> {
    let sources = region.exit().into_iter().flat_map(predecessors);
    sources.filter(|&source| region.contains(source)).collect()
}

fn name(region: Region) -> String {
    format!(
        "{} => {}",
        block_name(region.entry()),
        region.exit().map(block_name).unwrap_or_default()
    )
}
