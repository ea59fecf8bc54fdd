//! The scheduler: from a nest and its dependences to a schedule tree with buffers.
//!
//! [`candidates`] derives variants of the IR. For each, [`search`] distributes the statements into
//! clusters and offers each cluster to the [`transformations`], and the cost model chooses.

mod allocation;
mod boundary_peeling;
mod buffer_masks;
mod candidates;
mod context;
mod dimensions;
mod distribution;
mod fusion;
pub mod index_set_splitting;
mod instances;
pub mod interchange;
mod local_buffer;
mod packing;
pub mod parallel;
mod print;
pub mod register_tiling;
pub mod search;
mod search_filter;
mod source_order;
pub mod subgraph;
mod summary;
#[cfg(test)]
pub mod tests;
mod time_tiling;
mod transformations;
pub mod tree;
pub mod unroll_and_jam;
mod vectorization;
mod wavefront;

use crate::cost::Cost;
pub use allocation::StorageRange;
pub use candidates::{SearchEnvironment, find_candidate_plans, select_plan};
use context::Scheduler;
pub use instances::Instances;
pub use unroll_and_jam::MAX_UNROLLED_INSTRUCTIONS;
pub use vectorization::find_vectorized_plan;

use crate::ir::{ArrayId, Expr, Scop, Symbol, Type};
use crate::target::Target;
use tree::ScheduleTree;

#[derive(Clone, Debug)]
pub struct Plan {
    /// The nest, with the plan's buffers and copy statements added.
    pub scop: Scop,
    pub target: Target,
    /// How many of the nest's statements are not copies.
    pub statements: usize,
    pub tree: ScheduleTree,
    /// The optional IR transformations that produced `scop`.
    pub transformations: Vec<&'static str>,
    /// The choices that led to `tree`, inner ones first.
    pub decisions: Vec<transformations::Decision>,
    /// Whether the problem is large enough for the plan to pay: conditions to test in turn.
    pub profitability_check: Vec<Expr>,
    pub cost: Cost,
    /// The cost of the source's order.
    pub source_cost: Cost,
    /// Temporaries, each with the variable of a loop whose threads have their own. Known once
    /// they are allocated.
    pub private_temporaries: Vec<(ArrayId, Symbol)>,
}

/// The side of the squares in which vectors of this many lanes are transposed, if they can be.
/// Shuffles are cheap only within 16 bytes, except in wide vectors of wide elements.
pub fn transposed_columns(target: &Target, ty: Type, width: u32) -> Option<u32> {
    let is_whole_register = width * ty.bytes() == target.vector_bytes;
    let subset = if target.has_cross_lane_shuffles && is_whole_register && ty.bytes() >= 4 {
        32
    } else {
        16
    };
    Some((subset / ty.bytes()).min(width)).filter(|columns| *columns > 1)
}
