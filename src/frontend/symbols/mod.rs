//! Polynomials, symbolic values, and the table of the invariants that they name.

pub mod names;
pub mod polynomial;
pub mod symbolic;
pub mod table;
