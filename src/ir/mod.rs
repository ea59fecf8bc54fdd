//! The polyhedral IR of one loop nest: plain data that depends on isl and not on LLVM.
//!
//! A [`Scop`] is a list of [`Statement`]s in source order. Each has an iteration domain and a
//! straight-line [`Body`], whose loads and stores have [`Affine`] subscripts. isl relations are
//! derived from the subscripts on demand. LLVM objects appear only as handles ([`ValueId`]), which
//! the frontend resolves in a side table.

mod access;
mod affine;
mod array;
mod binding;
mod body;
mod expr;
mod instruction;
mod operation;
mod print;
pub mod print_expr;
mod range;
mod scop;
pub mod sets;
mod statement;
mod symbol;
#[cfg(test)]
pub mod testing;
mod trip_count;

pub use access::{AccessRelation, ArrayRef, Provenance};
pub use affine::Affine;
pub use array::{Array, Dimension, MemoryKind, Storage, Stride};
pub use binding::Binding;
pub use body::Body;
pub use expr::{Expr, ExprOp};
pub use instruction::{Instruction, Opcode};
pub use operation::{BinaryOp, CastOp, FastMath, FloatPredicate, IntPredicate, Operation, Type};
pub use print::Listing;
pub use range::{BoundSet, Range};
pub use scop::{Condition, Param, Scop, SourceLoop, Temporary};
pub use statement::{BOUNDARY_WIDTH, IterationDimension, Statement};
pub use symbol::Symbol;
pub use trip_count::TripCount;

use index_vec::define_index_type;

define_index_type! { pub struct ParamId = u32; }
define_index_type! { pub struct ArrayId = u32; }
define_index_type! { pub struct StmtId = u32; }
define_index_type! { pub struct LoopId = u32; }

define_index_type! {
    /// An instruction of one body.
    pub struct InstructionId = u32;
}
define_index_type! {
    /// A handle to an LLVM value: a constant, an argument or an instruction.
    pub struct ValueId = u32;
}

/// Where the model holds, parameters, iterators and subscripts are below two to this power in
/// magnitude, so that generated bounds cannot overflow 64 bits.
pub const MAGNITUDE_BITS: u32 = 47;
