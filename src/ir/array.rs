//! Memory objects: arrays and the scalars that statements exchange.

use super::{ArrayRef, Expr, Type, ValueId};

/// What a memory object stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryKind {
    /// Real memory.
    Array,
    /// An SSA value that is used outside its statement.
    Value,
    /// A PHI: written at the end of each incoming statement and read at the PHI.
    Phi,
    /// A PHI in the exit block: written and never read.
    ExitPhi,
}

/// A memory object. Where the model holds, an element that is written shares its bytes with no other
/// element of any array.
#[derive(Clone, Debug)]
pub struct Array {
    /// Its tuple name in isl, such as `MemRef_A`: unique, and made of ASCII letters, digits and `_`.
    pub name: String,
    pub kind: MemoryKind,
    /// The type of an element. A load or store may use another type of the same size.
    pub element: Type,
    /// Outermost first. Scalars have none.
    pub dimensions: Vec<Dimension>,
    pub storage: Storage,
    /// Whether code after the nest can see the final contents.
    pub is_live_out: bool,
}

/// One subscript of an array.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// Bytes from one element to the next along this dimension, in terms of the parameters.
    /// For the first dimension of [`Storage::Rows`], bytes from one row pointer to the next.
    pub stride: Expr,
}

/// Where an array's elements are.
#[derive(Clone, Debug)]
pub enum Storage {
    /// At the base pointer plus each subscript times its stride.
    Strided { base: ValueId },
    /// The first subscript selects a pointer in a table, which the nest does not change. The other
    /// subscripts times their strides are added to that pointer.
    Rows { table: ValueId },
    /// In a slot that stands for an SSA value.
    Scalar { value: ValueId },
    /// In memory that the optimized code provides, with this many elements along each dimension.
    Buffer { extents: Vec<Expr> },
}

/// How far an access moves for one step of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Bytes(i64),
    /// By an amount that is not a constant.
    NonConstant,
}

impl Array {
    /// Gives the array the strides of a dense row-major layout with these `extents`.
    pub fn set_dense_strides(&mut self, extents: &[Expr]) {
        let mut stride = Expr::from(i64::from(self.element.bytes()));
        for (dimension, extent) in self.dimensions.iter_mut().zip(extents).rev() {
            dimension.stride = stride.clone();
            stride = stride.apply(super::ExprOp::Mul, extent.clone());
        }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.storage, Storage::Buffer { .. })
    }

    /// Whether it is one element that needs no memory. Known for a buffer once it is allocated.
    pub fn is_register(&self) -> bool {
        match &self.storage {
            Storage::Scalar { .. } => true,
            Storage::Buffer { extents } => extents.is_empty(),
            _ => false,
        }
    }

    /// How far an element of this array moves for one step of the symbol or dimension `leaf`.
    pub fn stride(&self, element: &ArrayRef, leaf: &Expr) -> Stride {
        let mut bytes = 0i64;
        for (position, subscript) in element.subscripts.iter().enumerate() {
            let picks_row = position == 0 && matches!(self.storage, Storage::Rows { .. });
            match (subscript.coefficient(leaf), self.dimensions[position].stride.as_constant()) {
                (Some(0), _) => {}
                (Some(coefficient), Some(stride)) if !picks_row => {
                    bytes = bytes.saturating_add(coefficient.saturating_mul(stride));
                }
                _ => return Stride::NonConstant,
            }
        }
        Stride::Bytes(bytes)
    }
}
