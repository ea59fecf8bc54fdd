//! Whether consecutive iterations access adjacent elements.

use crate::ir::{ArrayRef, Expr, Scop, Stride, Symbol, Type};

/// The direction in which an access with a unit stride moves through memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitStride {
    Forward,
    Backward,
}

impl Scop {
    /// `None` unless one step of `symbol` moves `array_ref` by the size of `ty`.
    pub fn find_unit_stride(
        &self,
        array_ref: &ArrayRef,
        ty: Type,
        symbol: Symbol,
    ) -> Option<UnitStride> {
        let element_bytes = i64::from(ty.bytes());
        match self.arrays[array_ref.array].stride(array_ref, &Expr::Symbol(symbol)) {
            Stride::Bytes(bytes) if bytes == element_bytes => Some(UnitStride::Forward),
            Stride::Bytes(bytes) if bytes == -element_bytes => Some(UnitStride::Backward),
            _ => None,
        }
    }

    /// Whether a vector along `symbol` can be loaded from `array_ref` as it lies in memory.
    pub fn is_contiguous(&self, array_ref: &ArrayRef, ty: Type, symbol: Symbol) -> bool {
        self.find_unit_stride(array_ref, ty, symbol) == Some(UnitStride::Forward)
    }
}
