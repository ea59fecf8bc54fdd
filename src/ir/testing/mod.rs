//! Models written as text, and an interpreter that tells whether two models do the same.
//!
//! ```text
//! for i: 0 <= i < n
//!   sum = 0
//!   for k: 0 <= k < i
//!     %t = $alpha * A[i, k]; sum = sum + %t * %t
//!   if i > 0
//!     B[i] = sqrt(sum) when sum < @(n - i)
//! visible sum
//! ```
//!
//! Indentation nests. Constraints and subscripts are isl's, and iterators must start at zero or
//! above. Each line of assignments is a statement, named `S0`, `S1` and so on. `%t` is local to its
//! line, `$alpha` is invariant in the nest, `@(..)` is an index, and `when` predicates a store.
//! Every value is a `double`. Arrays are visible after the nest, and scalars if declared so.

pub mod examples;
mod interpreter;
mod parser;

pub use interpreter::assert_same_behavior;
pub use parser::scop;
