//! The properties of the machine that a function is compiled for.

mod caches;

pub use caches::cache_bytes;

use crate::ir::Type;

/// One function's target.
#[derive(Clone, Debug)]
pub struct Target {
    /// LLVM features that an outlined version has in addition to its caller's, such as `+avx2`.
    pub added_features: &'static [&'static str],
    /// The caller's target, if this one extends it with AVX2 and so needs a run-time check.
    pub baseline: Option<Box<Target>>,
    /// The widest profitable vector register, in bytes; 0 without vectors.
    pub vector_bytes: u32,
    pub vector_registers: u32,
    /// Whether a fused multiply-add is one cheap instruction. This is a cost; for the result of
    /// `llvm.fmuladd`, see [`Self::fuses_multiply_add`].
    pub has_fma: bool,
    /// The types for which the back end lowers `llvm.fmuladd` with a single rounding.
    pub fused_types: FloatTypes,
    /// The types that are computed in x87 registers, and rounded only when they are stored.
    pub excess_precision_types: FloatTypes,
    /// Whether one instruction stores the selected lanes of a vector, for elements of 1, 2, 4 and
    /// 8 bytes.
    pub masked_stores: [bool; 4],
    /// Whether such an instruction costs about as much as a plain store.
    pub has_fast_masked_stores: bool,
    /// Whether one instruction selects any elements of 4 bytes or more from two whole vectors.
    /// Otherwise shuffles are cheap only within 16 bytes.
    pub has_cross_lane_shuffles: bool,
    /// Data cache sizes in bytes: L1 and L2 for one core, L3 for all cores that share it.
    pub l1_bytes: u64,
    pub l2_bytes: u64,
    pub l3_bytes: u64,
    /// Whether generated code may take workspace from the operating system.
    pub may_allocate: bool,
}

/// A subset of `float` and `double`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatTypes {
    pub f32: bool,
    pub f64: bool,
}

impl FloatTypes {
    fn contains(self, ty: Type) -> bool {
        (ty == Type::F32 && self.f32) || (ty == Type::F64 && self.f64)
    }
}

/// Buffers of constant size go on the stack up to this total, even without `may_allocate`.
pub const MAX_STACK_BUFFER_BYTES: u64 = 4096;

/// The bytes of workspace that a nest may use however little data it has.
pub const MIN_WORKSPACE_BOUND: i64 = 8 << 20;

const CACHE_LINE_BYTES: u32 = 64;

/// x86's gathers and scatters are slower than the scalar accesses that plans assume.
pub const NO_GATHER_FEATURES: &[&str] = &["+prefer-no-gather", "+prefer-no-scatter"];

/// FMA is left out, so that the back end cannot fuse what the baseline rounds twice.
const AVX2_FEATURES: &[&str] =
    &["+avx2", "-slow-unaligned-mem-32", NO_GATHER_FEATURES[0], NO_GATHER_FEATURES[1]];

impl Target {
    /// This x86-64 target with AVX2 added. Floating-point results do not change.
    pub fn extend_with_avx2(self) -> Self {
        Self {
            added_features: AVX2_FEATURES,
            baseline: Some(Box::new(self.clone())),
            vector_bytes: 32,
            masked_stores: [false, false, true, true],
            has_fast_masked_stores: false,
            ..self
        }
    }

    /// The target that the original code is compiled for.
    pub fn source_target(&self) -> &Self {
        self.baseline.as_deref().unwrap_or(self)
    }

    /// Whether `llvm.fmuladd` on `ty` rounds once. False for types other than `F32` and `F64`.
    pub fn fuses_multiply_add(&self, ty: Type) -> bool {
        self.fused_types.contains(ty)
    }

    /// Whether arithmetic on `ty` keeps more precision in registers than in memory.
    pub fn has_excess_precision(&self, ty: Type) -> bool {
        self.excess_precision_types.contains(ty)
    }

    /// Whether a masked store of a vector of `element` is one instruction.
    pub fn has_masked_stores(&self, element: Type) -> bool {
        let index = [8, 16, 32, 64].iter().position(|bits| *bits == element.bits());
        index.is_some_and(|index| self.masked_stores[index])
    }

    /// Whether every unaligned vector access spans two cache lines.
    pub fn vector_fills_cache_line(&self) -> bool {
        self.vector_bytes >= CACHE_LINE_BYTES
    }
}
