//! What each instruction means to the model, or why it cannot be in one.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use super::scratch;
use crate::diagnostics::RejectReason;
use crate::llvm::{Function, TypeClass, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionKind {
    /// A hint or a terminator: the fast version has no use for it.
    Ignored,
    /// The start or the end of a local variable's lifetime.
    Lifetime,
    /// A function of its operands, or a PHI.
    Pure,
    /// A call that touches no memory and cannot unwind, but may not return.
    CallWithoutWillReturn,
    Load,
    Store,
    SqrtWithErrno,
    CallWithErrno(Errno),
    /// `stacksave` or `stackrestore`, which bound the lifetime of variable-length arrays.
    StackScope,
    /// `alloca`, `malloc` or `new` of a block whose address only serves to access and release it.
    Allocate,
    /// `free` or `delete` of such a block.
    Free,
    /// `memset`.
    MemSet,
    /// `memcpy`, or `memmove` if the blocks may overlap.
    MemCopy {
        may_overlap: bool,
    },
}

const HINTS: [&str; 6] = [
    "llvm.assume",
    "llvm.dbg.",
    "llvm.experimental.noalias.scope.decl",
    "llvm.donothing",
    "llvm.pseudoprobe",
    "llvm.fake.use",
];

/// What a function of the C library may set `errno` to. Calls that agree may run in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    Domain,
    Range,
    /// One or the other, depending on the library, when a result does not fit an integer.
    Conversion,
    /// One or the other, depending on the operands.
    DomainOrRange,
}

/// Functions whose only side effect is on `errno`, and what they may set it to.
const MATH_FUNCTIONS: [(&str, Errno); 4] = [
    ("acos acosh asin cos fmod sin tan", Errno::Domain),
    ("asinh atan atan2 cosh erfc exp exp2 expm1 hypot sinh tanh", Errno::Range),
    ("llrint llround lrint lround", Errno::Conversion),
    ("atanh log log10 log1p log2 pow", Errno::DomainOrRange),
];

impl InstructionKind {
    pub fn errno(self) -> Option<Errno> {
        match self {
            Self::SqrtWithErrno => Some(Errno::Domain),
            Self::CallWithErrno(value) => Some(value),
            _ => None,
        }
    }
}

pub fn classify_instruction<'ir>(
    function: &Function<'ir>,
    instruction: Value<'ir>,
) -> Result<InstructionKind, RejectReason> {
    let flags = instruction.flags();
    let is_sized = |value: Value<'ir>| function.size_of(value).is_some();
    // An integer that does not fill its storage is packed differently in a vector. An `i24`, such
    // as an RGB pixel, is accessed as three bytes.
    let fills_storage = |value: Value<'ir>| match value.type_class() {
        TypeClass::Int(24) => true,
        TypeClass::Int(bits) => function.size_of(value).is_some_and(|bytes| bits == 8 * bytes),
        _ => is_sized(value),
    };
    let is_default_pointer =
        |pointer| instruction.operand(pointer).type_class() == TypeClass::Pointer;
    let require_supported = |is_supported: bool, kind| {
        if is_supported { Ok(kind) } else { Err(RejectReason::Unsupported) }
    };
    match instruction.opcode().ok_or(RejectReason::Unsupported)? {
        _ if flags.is_ordered => Err(RejectReason::OrderedAccess),
        LlvmOpcode::Br | LlvmOpcode::Switch => Ok(InstructionKind::Ignored),
        LlvmOpcode::IndirectBr | LlvmOpcode::CallBr | LlvmOpcode::LandingPad => {
            Err(RejectReason::UnsupportedControlFlow)
        }
        LlvmOpcode::Alloca if scratch::is_allocation(instruction) => Ok(InstructionKind::Allocate),
        LlvmOpcode::Alloca => Err(RejectReason::StackAllocation),
        LlvmOpcode::Load => require_supported(
            fills_storage(instruction) && is_default_pointer(0),
            InstructionKind::Load,
        ),
        LlvmOpcode::Store => require_supported(
            fills_storage(instruction.operand(0)) && is_default_pointer(1),
            InstructionKind::Store,
        ),
        LlvmOpcode::Invoke => {
            Err(instruction.callee().map_or(RejectReason::IndirectCall, RejectReason::Call))
        }
        LlvmOpcode::Call => match classify_call(function, instruction)? {
            InstructionKind::Pure if instruction.type_class() == TypeClass::Void => {
                Ok(InstructionKind::Ignored)
            }
            kind @ (InstructionKind::Pure | InstructionKind::CallWithoutWillReturn) => {
                require_supported(
                    is_sized(instruction) && instruction.operands().all(is_sized),
                    kind,
                )
            }
            InstructionKind::MemSet => {
                require_supported(is_default_pointer(0), InstructionKind::MemSet)
            }
            copy @ InstructionKind::MemCopy { .. } => {
                require_supported(is_default_pointer(0) && is_default_pointer(1), copy)
            }
            other => Ok(other),
        },
        _ => {
            let is_pure = !flags.touches_memory && !flags.has_side_effects;
            require_supported(
                is_pure && is_sized(instruction) && instruction.operands().all(is_sized),
                InstructionKind::Pure,
            )
        }
    }
}

/// Whether a call is to the compiler's own routine for a complex product or quotient.
pub fn is_complex_arithmetic(call: Value) -> bool {
    let is_routine =
        |name: String| matches!(&*name, "__mulsc3" | "__muldc3" | "__divsc3" | "__divdc3");
    // Some conventions return the result through a pointer.
    call.external_callee().is_some_and(is_routine) && call.type_class() != TypeClass::Void
}

fn classify_call(function: &Function, call: Value) -> Result<InstructionKind, RejectReason> {
    let name = call.callee().ok_or(RejectReason::IndirectCall)?;
    let flags = call.flags();
    let is_library = function.is_library_call(call) && !flags.is_unmovable;
    let is_unary =
        call.operands().count() == 2 && call.operand(0).type_class() == call.type_class();
    let is_sqrt =
        matches!((&*name, call.type_class()), ("sqrt", TypeClass::F64) | ("sqrtf", TypeClass::F32));
    Ok(match &*name {
        hint if HINTS.iter().any(|prefix| hint.starts_with(prefix)) => InstructionKind::Ignored,
        marker if marker.starts_with("llvm.lifetime.") => InstructionKind::Lifetime,
        fill if fill.starts_with("llvm.memset.p") => InstructionKind::MemSet,
        copy if copy.starts_with("llvm.memcpy.p") => {
            InstructionKind::MemCopy { may_overlap: false }
        }
        copy if copy.starts_with("llvm.memmove.p") => {
            InstructionKind::MemCopy { may_overlap: true }
        }
        "llvm.stacksave.p0" | "llvm.stackrestore.p0" => InstructionKind::StackScope,
        // These are evaluated before the fast version, and a walk to an outer frame can fault.
        walk if (walk.starts_with("llvm.returnaddress")
            || walk.starts_with("llvm.frameaddress"))
            && call.operand(0).integer() != Some(0) =>
        {
            return Err(RejectReason::Call(name));
        }
        _ if !flags.touches_memory && !flags.has_side_effects && !flags.is_unmovable => {
            InstructionKind::Pure
        }
        _ if !flags.touches_memory
            && !flags.is_unmovable
            && !flags.may_unwind
            && call.type_class() != TypeClass::Void =>
        {
            InstructionKind::CallWithoutWillReturn
        }
        _ if is_library && is_sqrt && is_unary => InstructionKind::SqrtWithErrno,
        _ if scratch::is_allocation(call) => InstructionKind::Allocate,
        _ if scratch::is_release(call) => InstructionKind::Free,
        _ if is_complex_arithmetic(call) => InstructionKind::Pure,
        _ => {
            let is_called = |known: &str| matches!(name.strip_prefix(known), Some("" | "f" | "l"));
            let is_float =
                |value: Value| matches!(value.type_class(), TypeClass::F32 | TypeClass::F64);
            let takes_float = call.operands().count() > 1 && is_float(call.operand(0));
            match MATH_FUNCTIONS
                .iter()
                .find(|(names, _)| is_library && names.split(' ').any(is_called))
            {
                Some((_, errno)) if takes_float && call.type_class() != TypeClass::Void => {
                    InstructionKind::CallWithErrno(*errno)
                }
                Some(_) => return Err(RejectReason::Errno(name)),
                None => return Err(RejectReason::Call(name)),
            }
        }
    })
}
