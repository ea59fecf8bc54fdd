//! Analyses of the polyhedral IR. None of them modifies it.

pub mod aliasing;
pub mod data_sharing;
pub mod dependences;
pub mod footprints;
pub mod loop_forest;
pub mod pairs;
mod program_order;
mod reduction;
pub mod skipped_loops;
mod unit_stride;
mod value_flow;
pub mod windows;

pub use program_order::{ProgramOrder, ProgramPoint};
pub use reduction::Reduction;
pub use unit_stride::UnitStride;
pub use value_flow::{LiveRange, ValueFlow};
