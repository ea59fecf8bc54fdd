//! Partitions the live instructions into statements, and translates their bodies.

mod aggregates;
pub mod assembler;
mod body;
mod byte_triples;
mod cases;
pub mod contraction;
mod indexed_loads;
mod partition;
mod predicates;
mod recomputation;
mod statement_builder;
