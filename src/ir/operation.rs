//! The operations and types of instructions.

use super::ValueId;

/// Integer operations wrap: `nsw` and its kin do not survive a move.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Binary(BinaryOp),
    FNeg,
    IntCompare(IntPredicate),
    FloatCompare(FloatPredicate),
    /// Converts the operand to the instruction's type.
    Cast(CastOp),
    /// Condition, value if true, value if false.
    Select,
    Freeze,
    /// An element-wise intrinsic that is overloaded on the instruction's type alone, such as
    /// `llvm.fmuladd`. Operands of another type are constants that stay scalar.
    Intrinsic(String),
    /// The C library's square root, which sets `errno` for a negative operand. The nest touches
    /// `errno` in no other way, so the instruction may move or be repeated, but not be dropped.
    SqrtWithErrno,
    /// An opaque call that may set `errno`, and so may not be dropped. It may move within its thread,
    /// but under `Scop::has_ordered_errno` not past another.
    CallWithErrno(ValueId),
    /// A condition, a value, and the arguments of a pure call that returns two numbers. The result
    /// is one `part` of that where the condition holds, which is rare, and else the value.
    ColdPathCall {
        call: ValueId,
        part: u32,
    },
    /// A load from memory that the nest does not write, at offsets from this base pointer. The
    /// first operand counts bytes, and the others are signed and count elements. A vector has
    /// scalar operands, and loads consecutive elements.
    IndexedLoad(ValueId),
    /// Any other instruction that touches no memory: a copy of this one, on the instruction's operands,
    /// which are all of the instruction's. It runs one lane at a time.
    Opaque(ValueId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    BitCast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
}

/// Fast-math flags, as in LLVM's C API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FastMath(pub u32);

impl FastMath {
    pub fn allow_reassociation(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn ignore_signed_zeros(self) -> bool {
        self.0 & 8 != 0
    }

    pub fn allow_contraction(self) -> bool {
        self != self.without_contraction()
    }

    pub fn without_contraction(self) -> Self {
        Self(self.0 & !32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int {
        bits: u32,
    },
    F32,
    F64,
    /// Any other sized type, which is never put in a vector: the type of the value `like`.
    Other {
        like: ValueId,
        bytes: u32,
    },
}

impl Type {
    pub const BOOL: Self = Self::Int { bits: 1 };

    pub fn bits(self) -> u32 {
        if let Self::Int { bits } = self { bits } else { 8 * self.bytes() }
    }

    /// The integer type with the same number of bits.
    pub fn as_integer(self) -> Self {
        Self::Int { bits: self.bits() }
    }

    /// The distance between neighbors in an array.
    pub fn bytes(self) -> u32 {
        match self {
            Self::Int { bits } => bits.div_ceil(8).next_power_of_two(),
            Self::F32 => 4,
            Self::F64 => 8,
            Self::Other { bytes, .. } => bytes,
        }
    }

    /// Whether a vector of it lies in memory as an array does. One of `i1` or `i24` is packed tighter.
    pub fn has_no_padding(self) -> bool {
        self.bits() == 8 * self.bytes()
    }
}

impl Operation {
    /// Its sign in C with the spaces around it, if it is plain arithmetic.
    pub fn infix(&self) -> Option<&'static str> {
        use BinaryOp::{Add, FAdd, FDiv, FMul, FSub, Mul, SDiv, Sub};
        match self {
            Self::Binary(Add | FAdd) => Some(" + "),
            Self::Binary(Sub | FSub) => Some(" - "),
            Self::Binary(Mul | FMul) => Some(" * "),
            Self::Binary(SDiv | FDiv) => Some(" / "),
            _ => None,
        }
    }

    pub fn sets_errno(&self) -> bool {
        matches!(self, Self::SqrtWithErrno | Self::CallWithErrno(_))
    }

    /// Whether it may raise a floating-point invalid-operation or division-by-zero exception.
    /// Such an operation keeps its predicate, although it is speculatable.
    pub fn may_raise_exception(&self) -> bool {
        use BinaryOp::{FAdd, FDiv, FMul, FRem, FSub};
        use CastOp::{FpExt, FpToSi, FpToUi, FpTrunc};
        const INTRINSICS: &str = "ceil floor fma fmuladd maximum maximumnum maxnum minimum \
            minimumnum minnum nearbyint rint round roundeven sqrt trunc";
        match self {
            Self::Binary(FAdd | FSub | FMul | FDiv | FRem)
            | Self::Cast(FpExt | FpTrunc | FpToSi | FpToUi)
            | Self::FloatCompare(_)
            | Self::SqrtWithErrno => true,
            Self::Intrinsic(name) => {
                INTRINSICS.split(' ').any(|known| Some(known) == name.strip_prefix("llvm."))
            }
            _ => false,
        }
    }

    /// Whether it has no side effect and no undefined behavior on any operands.
    pub fn is_speculatable(&self) -> bool {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        !matches!(
            self,
            Self::Binary(SDiv | UDiv | SRem | URem)
                | Self::SqrtWithErrno
                | Self::CallWithErrno(_)
                | Self::IndexedLoad(_)
                | Self::Opaque(_)
        )
    }
}
