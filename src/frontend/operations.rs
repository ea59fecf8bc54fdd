//! LLVM's instructions and types in the IR's terms.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::ir::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Operation};
use crate::llvm::{Function, TypeClass, Value};

/// Intrinsics whose vector forms give the same bits in each lane.
const ELEMENTWISE: &str = "abs bitreverse bswap ceil copysign ctlz ctpop cttz fabs floor fma fmuladd \
    fshl fshr maximum maximumnum maxnum minimum minimumnum minnum nearbyint rint round roundeven \
    sadd.sat smax smin sqrt ssub.sat trunc uadd.sat umax umin usub.sat";

/// The intrinsic that a call calls, without its type.
pub fn elementwise_intrinsic(call: Value) -> Option<String> {
    let callee = call.callee()?;
    let (name, _) = callee.rsplit_once('.')?;
    ELEMENTWISE
        .split(' ')
        .any(|known| Some(known) == name.strip_prefix("llvm."))
        .then(|| name.to_owned())
}

/// The rule of LLVM's `mustSuppressSpeculation`, and memory tagging.
pub fn may_speculate_loads(function: &Function) -> bool {
    let sanitizers =
        ["sanitize_address", "sanitize_hwaddress", "sanitize_memtag", "sanitize_thread"];
    !sanitizers.iter().any(|attribute| function.has_attribute(attribute))
}

macro_rules! translate {
    ($value:expr, $from:ty => $to:ty: $($a:ident $b:ident),*) => {
        match $value {
            $(<$from>::$a => Some(<$to>::$b),)*
            #[allow(unreachable_patterns, reason = "some tables are complete")]
            _ => None,
        }
    };
}

/// `None` for an instruction that the IR can only copy.
pub fn operation(value: Value) -> Option<Operation> {
    let (instruction, opcode) = value.instruction().zip(value.opcode())?;
    let is_scalar = |value: Value| {
        matches!(value.type_class(), TypeClass::Int(_) | TypeClass::F32 | TypeClass::F64)
    };
    if !is_scalar(value) || !value.operands().next().is_some_and(is_scalar) {
        return None;
    }
    let binary = translate!(opcode, LlvmOpcode => BinaryOp: Add Add, Sub Sub, Mul Mul, SDiv SDiv,
        UDiv UDiv, SRem SRem, URem URem, Shl Shl, LShr LShr, AShr AShr, And And, Or Or, Xor Xor,
        FAdd FAdd, FSub FSub, FMul FMul, FDiv FDiv, FRem FRem);
    let cast = translate!(opcode, LlvmOpcode => CastOp: Trunc Trunc, ZExt ZExt, SExt SExt,
        FPTrunc FpTrunc, FPExt FpExt, FPToUI FpToUi, FPToSI FpToSi, UIToFP UiToFp, SIToFP SiToFp,
        BitCast BitCast);
    match opcode {
        LlvmOpcode::FNeg => Some(Operation::FNeg),
        LlvmOpcode::Select => Some(Operation::Select),
        LlvmOpcode::Freeze => Some(Operation::Freeze),
        LlvmOpcode::Call => elementwise_intrinsic(value).map(Operation::Intrinsic),
        LlvmOpcode::ICmp => {
            translate!(instruction.get_icmp_predicate()?, inkwell::IntPredicate => IntPredicate:
            EQ Eq, NE Ne, UGT Ugt, UGE Uge, ULT Ult, ULE Ule, SGT Sgt, SGE Sge, SLT Slt, SLE Sle)
            .map(Operation::IntCompare)
        }
        LlvmOpcode::FCmp => {
            translate!(instruction.get_fcmp_predicate()?, inkwell::FloatPredicate => FloatPredicate:
            OEQ Oeq, OGT Ogt, OGE Oge, OLT Olt, OLE Ole, ONE One, ORD Ord, UNO Uno, UEQ Ueq,
            UGT Ugt, UGE Uge, ULT Ult, ULE Ule, UNE Une)
            .map(Operation::FloatCompare)
        }
        _ => binary.map(Operation::Binary).or(cast.map(Operation::Cast)),
    }
}
