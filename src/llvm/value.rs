//! One handle for every kind of value. Unlike inkwell's, it copes with any type.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::LLVMTypeKind;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, InstructionOpcode, InstructionValue};

use super::Function;
use super::ffi::{RawFunction, Text};

unsafe extern "C" {
    fn LoryGetFlags(instruction: LLVMValueRef, flags: *mut InstructionFlags);
    fn LoryGetConstantBits(value: LLVMValueRef, bits: &mut u64) -> bool;
    fn LoryGetCaseValue(switch: LLVMValueRef, successor: u32) -> LLVMValueRef;
    fn LoryGetVariableName<'a>(value: LLVMValueRef) -> Text<'a>;
    fn LoryGetAllocSize(function: RawFunction, ty: LLVMTypeRef) -> u64;
    fn LoryIsThreadDependent(value: LLVMValueRef) -> bool;
    fn LoryGetIndexBits(function: RawFunction) -> u32;
    fn LoryGetOffsetTerms(function: RawFunction, value: LLVMValueRef, terms: *mut Term) -> usize;
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Term {
    index: LLVMValueRef,
    scale: i64,
}

/// An instruction's poison-generating flags and side effects.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct InstructionFlags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub disjoint: bool,
    pub non_negative: bool,
    pub same_sign: bool,
    /// Volatile or atomic.
    pub is_ordered: bool,
    pub touches_memory: bool,
    pub has_side_effects: bool,
    /// A call that may not be moved or copied.
    pub is_unmovable: bool,
    pub no_builtin: bool,
    pub may_unwind: bool,
    pub fast_math: u32,
}

/// The kinds of type that Lory tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeClass {
    Int(u32),
    F32,
    F64,
    /// In the default address space.
    Pointer,
    Void,
    Other,
}

/// A constant, an argument or an instruction.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'ir>(NonNull<inkwell::llvm_sys::LLVMValue>, PhantomData<&'ir ()>);

/// Wraps one of inkwell's handles.
pub fn value_of<'ir>(value: impl inkwell::values::AnyValue<'ir>) -> Value<'ir> {
    Value::new(value.as_value_ref())
}

/// A block's instructions, in order.
pub fn instructions<'ir>(block: BasicBlock<'ir>) -> impl Iterator<Item = Value<'ir>> {
    // SAFETY: the block is alive, and so is each instruction when its successor is asked for.
    let first = Value::optional(unsafe { LLVMGetFirstInstruction(block.as_mut_ptr()) });
    std::iter::successors(first, |previous| {
        Value::optional(unsafe { LLVMGetNextInstruction(previous.raw()) })
    })
}

/// A block's PHIs.
pub fn phis<'ir>(block: BasicBlock<'ir>) -> impl Iterator<Item = Value<'ir>> {
    instructions(block).take_while(|value| value.is(InstructionOpcode::Phi))
}

// SAFETY, for every block below: the value lives for `'ir`, and its kind is checked before a
// function that needs that kind is called.
impl<'ir> Value<'ir> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self::optional(raw).expect("a value")
    }

    fn optional(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    /// `None` unless it is an instruction.
    pub fn instruction(self) -> Option<InstructionValue<'ir>> {
        unsafe {
            (!LLVMIsAInstruction(self.raw()).is_null()).then(|| InstructionValue::new(self.raw()))
        }
    }

    /// # Panics
    /// If the value has no size.
    pub fn basic(self) -> BasicValueEnum<'ir> {
        unsafe { BasicValueEnum::new(self.raw()) }
    }

    /// # Panics
    /// If the value has no size.
    pub fn ty(self) -> BasicTypeEnum<'ir> {
        unsafe { BasicTypeEnum::new(LLVMTypeOf(self.raw())) }
    }

    pub fn opcode(self) -> Option<InstructionOpcode> {
        self.instruction().map(InstructionValue::get_opcode)
    }

    pub fn is(self, opcode: InstructionOpcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn block(self) -> Option<BasicBlock<'ir>> {
        self.instruction()?.get_parent()
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let name = unsafe { LLVMGetValueName2(self.raw(), &mut length) };
        if length == 0 {
            return String::new();
        }
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(name.cast(), length) }).into()
    }

    /// Its name in the IR or, failing that, in the source.
    pub fn label(self) -> String {
        let name = self.name();
        if name.is_empty() && !self.is_constant() { self.variable_name() } else { name }
    }

    /// The name of the source variable that holds it, where debug information says.
    pub fn variable_name(self) -> String {
        unsafe { LoryGetVariableName(self.raw()) }.read().into_owned()
    }

    pub fn type_class(self) -> TypeClass {
        unsafe {
            let ty = LLVMTypeOf(self.raw());
            match LLVMGetTypeKind(ty) {
                LLVMTypeKind::LLVMIntegerTypeKind => TypeClass::Int(LLVMGetIntTypeWidth(ty)),
                LLVMTypeKind::LLVMFloatTypeKind => TypeClass::F32,
                LLVMTypeKind::LLVMDoubleTypeKind => TypeClass::F64,
                LLVMTypeKind::LLVMVoidTypeKind => TypeClass::Void,
                LLVMTypeKind::LLVMPointerTypeKind if LLVMGetPointerAddressSpace(ty) == 0 => {
                    TypeClass::Pointer
                }
                _ => TypeClass::Other,
            }
        }
    }

    pub fn is_constant(self) -> bool {
        unsafe { LLVMIsConstant(self.raw()) != 0 }
    }

    /// Whether it is a constant that holds the address of a thread-local variable.
    pub fn is_thread_dependent(self) -> bool {
        unsafe { LoryIsThreadDependent(self.raw()) }
    }

    /// The bits of an integer or floating-point constant of up to 64 bits.
    pub fn bits(self) -> Option<u64> {
        let mut bits = 0;
        unsafe { LoryGetConstantBits(self.raw(), &mut bits) }.then_some(bits)
    }

    /// An integer constant, read as signed.
    pub fn integer(self) -> Option<i64> {
        let TypeClass::Int(width @ ..=64) = self.type_class() else { return None };
        Some((self.bits()? << (64 - width)).cast_signed() >> (64 - width))
    }

    pub fn flags(self) -> InstructionFlags {
        if self.instruction().is_none() {
            return InstructionFlags::default();
        }
        let mut flags = MaybeUninit::uninit();
        unsafe {
            LoryGetFlags(self.raw(), flags.as_mut_ptr());
            let can = LLVMCanValueUseFastMathFlags(self.raw()) != 0;
            let fast_math = if can { LLVMGetFastMathFlags(self.raw()) } else { 0 };
            InstructionFlags { fast_math, ..flags.assume_init() }
        }
    }

    /// Those of an instruction or a constant expression. A call's last is the callee.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let is_user = unsafe { !LLVMIsAUser(self.raw()).is_null() };
        let count = if is_user { unsafe { LLVMGetNumOperands(self.raw()) } } else { 0 };
        (0..count.cast_unsigned())
            .filter_map(move |index| Self::optional(unsafe { LLVMGetOperand(self.raw(), index) }))
    }

    /// # Panics
    /// If there is no such operand.
    pub fn operand(self, position: usize) -> Self {
        self.operands().nth(position).expect("an operand")
    }

    /// Once for each use of an instruction.
    pub fn users(self) -> Vec<Self> {
        unsafe { super::uses::users(self.raw()) }.into_iter().map(Self::new).collect()
    }

    /// A PHI's values with their blocks. Nothing for any other value.
    pub fn incoming(self) -> Vec<(Self, BasicBlock<'ir>)> {
        if !self.is(InstructionOpcode::Phi) {
            return Vec::new();
        }
        let block = |index| unsafe { BasicBlock::new(LLVMGetIncomingBlock(self.raw(), index)) };
        self.operands().zip(0..).filter_map(|(value, index)| Some((value, block(index)?))).collect()
    }

    /// A terminator's targets: true before false, and the default before the cases.
    pub fn successors(self) -> Vec<BasicBlock<'ir>> {
        unsafe {
            if LLVMIsATerminatorInst(self.raw()).is_null() {
                return Vec::new();
            }
            let positions = 0..LLVMGetNumSuccessors(self.raw());
            positions
                .filter_map(|index| BasicBlock::new(LLVMGetSuccessor(self.raw(), index)))
                .collect()
        }
    }

    /// A switch's constants, in the order of its successors.
    pub fn cases(self) -> Vec<Self> {
        assert!(self.is(InstructionOpcode::Switch));
        let positions = 1..unsafe { LLVMGetNumSuccessors(self.raw()) };
        positions.map(|index| Self::new(unsafe { LoryGetCaseValue(self.raw(), index) })).collect()
    }

    /// The name of the function that a direct call or invoke calls.
    pub fn callee(self) -> Option<String> {
        if !matches!(self.opcode()?, InstructionOpcode::Call | InstructionOpcode::Invoke) {
            return None;
        }
        let callee = Self::optional(unsafe { LLVMIsAFunction(LLVMGetCalledValue(self.raw())) })?;
        Some(callee.name())
    }

    /// Like [`Self::callee`], but `None` if the module defines the function.
    pub fn external_callee(self) -> Option<String> {
        let name = self.callee()?;
        (unsafe { LLVMIsDeclaration(LLVMGetCalledValue(self.raw())) } != 0).then_some(name)
    }

    /// The alignment of a load or store, or of a call's pointer argument.
    pub fn alignment(self, argument: u32) -> u32 {
        unsafe {
            match self.opcode() {
                Some(InstructionOpcode::Load | InstructionOpcode::Store) => {
                    LLVMGetAlignment(self.raw())
                }
                Some(InstructionOpcode::Call) => {
                    let kind = LLVMGetEnumAttributeKindForName(c"align".as_ptr(), 5);
                    let found = LLVMGetCallSiteEnumAttribute(self.raw(), argument + 1, kind);
                    let bytes = if found.is_null() { 1 } else { LLVMGetEnumAttributeValue(found) };
                    bytes.try_into().unwrap_or(1)
                }
                _ => 1,
            }
        }
    }
}

impl<'ir> Function<'ir> {
    /// The bytes that a value takes in an array, if that is a fixed number.
    pub fn size_of(&self, value: Value<'ir>) -> Option<u32> {
        // SAFETY: the function and the value are alive.
        let bytes = unsafe { LoryGetAllocSize(self.raw(), LLVMTypeOf(value.raw())) };
        bytes.try_into().ok().filter(|bytes| *bytes > 0)
    }

    pub fn is_big_endian(&self) -> bool {
        self.module().get_data_layout().as_str().to_bytes().starts_with(b"E")
    }

    /// The width of address arithmetic.
    pub fn index_bits(&self) -> u32 {
        // SAFETY: the function is alive.
        unsafe { LoryGetIndexBits(self.raw()) }
    }

    /// What a GEP adds to its pointer, in bytes: a constant, and indices with their scales.
    pub fn offsets(&self, address: Value<'ir>) -> Option<(i64, Vec<(Value<'ir>, i64)>)> {
        let blank = Term { index: std::ptr::null_mut(), scale: 0 };
        let mut terms = vec![blank; address.operands().count()];
        // SAFETY: the shim writes at most one term for each operand.
        let count = unsafe { LoryGetOffsetTerms(self.raw(), address.raw(), terms.as_mut_ptr()) };
        let (constant, variable) = terms[..count].split_first()?;
        let variable = variable.iter().map(|term| (Value::new(term.index), term.scale));
        Some((constant.scale, variable.collect()))
    }
}
