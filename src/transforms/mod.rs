//! Transformations from the polyhedral IR to itself.

pub mod canonicalization;
pub mod expansion;
pub mod if_conversion;
pub mod layout_skewing;
pub mod node_splitting;
pub mod normalization;
pub mod scalars;
pub mod speculation;
pub mod statement_fusion;
pub mod value_numbering;
mod vector_refs;
pub mod zero_skip;
