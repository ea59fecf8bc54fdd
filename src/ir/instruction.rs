//! Typed, predicated instructions.

use super::{
    Affine, ArrayId, ArrayRef, CastOp, FastMath, InstructionId, Operation, Provenance, Type,
    ValueId,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    /// A constant of an integer or floating-point type, as bits.
    Constant(u128),
    /// A value that is available before the nest: an argument, a global, an earlier instruction
    /// or a hoisted load.
    Invariant(ValueId),
    /// An integer function of the statement's instance, truncated to the instruction's type.
    Index(Affine),
    /// A vector is loaded from, or stored to, consecutive bytes that start at the element.
    Load(ArrayRef),
    Store(ArrayRef),
    /// Asks for the element's cache line. The element need not exist.
    Prefetch(ArrayRef),
    Compute(Operation, FastMath),
    /// Falls back to the original code unless its operand holds.
    Require,
    /// Reads a register that lives across blocks.
    ReadRegister(usize),
    WriteRegister(usize),
    /// A vector from its lanes, or from one value for all of them.
    BuildVector,
    ExtractLane(u32),
    /// Lanes picked from two vectors laid end to end.
    Shuffle(Vec<u32>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operands: Vec<InstructionId>,
    /// The type of the result, or of the stored value.
    pub ty: Type,
    /// The number of lanes; 1 for a scalar.
    pub width: u32,
    /// An `i1` that is never poison. Where it is false, the instruction must not load, store, trap,
    /// raise a floating-point exception or set `errno`, and its result is arbitrary.
    /// A predicated store is a may-write.
    pub predicate: Option<InstructionId>,
    /// In bytes, for a load or a store.
    pub align: u32,
    /// The LLVM instruction that this one came from.
    pub source: Option<ValueId>,
    pub provenance: Provenance,
}

impl Instruction {
    pub fn new(opcode: Opcode, operands: Vec<InstructionId>, ty: Type) -> Self {
        Self {
            opcode,
            operands,
            ty,
            width: 1,
            predicate: None,
            align: 1,
            source: None,
            provenance: Provenance::default(),
        }
    }

    /// A store of `stored` to `array_ref`, or a load from it if `stored` is `None`.
    pub fn access(array_ref: ArrayRef, stored: Option<InstructionId>, ty: Type) -> Self {
        match stored {
            Some(value) => Self::new(Opcode::Store(array_ref), vec![value], ty),
            None => Self::new(Opcode::Load(array_ref), Vec::new(), ty),
        }
    }

    /// `operation` without fast-math flags.
    pub fn compute(operation: Operation, operands: Vec<InstructionId>, ty: Type) -> Self {
        Self::new(Opcode::Compute(operation, FastMath::default()), operands, ty)
    }

    pub fn with_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    /// The second operand of an if-converted store. Where it is false the first operand equals the
    /// element's current value, and the program's memory must not be written.
    pub fn store_mask(&self) -> Option<InstructionId> {
        self.operands.get(1).copied().filter(|_| self.is_store())
    }

    pub fn is_if_converted_store(&self) -> bool {
        self.store_mask().is_some()
    }

    /// Whether it has neither a predicate nor a store mask.
    pub fn is_unconditional(&self) -> bool {
        self.predicate.is_none() && !self.is_if_converted_store()
    }

    /// See [`Operation::may_raise_exception`].
    pub fn may_raise_exception(&self) -> bool {
        matches!(&self.opcode, Opcode::Compute(operation, _) if operation.may_raise_exception())
    }

    pub fn array_ref(&self) -> Option<&ArrayRef> {
        match &self.opcode {
            Opcode::Load(array_ref) | Opcode::Store(array_ref) => Some(array_ref),
            _ => None,
        }
    }

    pub fn array_ref_mut(&mut self) -> Option<&mut ArrayRef> {
        match &mut self.opcode {
            Opcode::Load(array_ref) | Opcode::Store(array_ref) => Some(array_ref),
            _ => None,
        }
    }

    pub fn is_store(&self) -> bool {
        matches!(self.opcode, Opcode::Store(_))
    }

    pub fn is_load(&self) -> bool {
        matches!(self.opcode, Opcode::Load(_))
    }

    pub fn is_indexed_load(&self) -> bool {
        matches!(self.opcode, Opcode::Compute(Operation::IndexedLoad(_), _))
    }

    pub fn is_must_write(&self) -> bool {
        self.is_store() && self.is_unconditional()
    }

    /// The operand that a store writes.
    pub fn stored_value(&self) -> Option<InstructionId> {
        self.is_store().then(|| self.operands[0])
    }

    /// The array that a load or store accesses.
    pub fn array(&self) -> Option<ArrayId> {
        self.array_ref().map(|array_ref| array_ref.array)
    }

    /// The array that a load or store accessed before any pass moved it.
    pub fn original_array(&self) -> Option<ArrayId> {
        self.provenance.original.as_ref().map(|original| original.array).or(self.array())
    }

    pub fn sets_errno(&self) -> bool {
        matches!(&self.opcode, Opcode::Compute(operation, _) if operation.sets_errno())
    }

    pub fn is_extension(&self) -> bool {
        matches!(self.opcode, Opcode::Compute(Operation::Cast(CastOp::SExt | CastOp::ZExt), _))
    }

    /// Whether it matters even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        matches!(
            self.opcode,
            Opcode::Store(_)
                | Opcode::WriteRegister(_)
                | Opcode::Require
                | Opcode::Compute(Operation::SqrtWithErrno | Operation::CallWithErrno(_), _)
        )
    }

    /// See [`Operation::is_speculatable`]. An access needs a valid address too.
    pub fn is_speculatable(&self) -> bool {
        !matches!(&self.opcode, Opcode::Compute(operation, _) if !operation.is_speculatable())
    }

    pub fn inputs(&self) -> impl Iterator<Item = InstructionId> + '_ {
        self.operands.iter().copied().chain(self.predicate)
    }

    pub fn with_inputs(&self, mut rename: impl FnMut(InstructionId) -> InstructionId) -> Self {
        Self {
            operands: self.operands.iter().map(|operand| rename(*operand)).collect(),
            predicate: self.predicate.map(rename),
            ..self.clone()
        }
    }

    /// The subscripts or the index that the instruction itself depends on.
    pub fn functions(&self) -> &[Affine] {
        match &self.opcode {
            Opcode::Load(array_ref) | Opcode::Store(array_ref) => &array_ref.subscripts,
            Opcode::Index(index) => std::slice::from_ref(index),
            _ => &[],
        }
    }

    /// The same instruction with its subscripts or its index rewritten.
    pub fn map(&self, change: &impl Fn(&Affine) -> Affine) -> Self {
        let opcode = match &self.opcode {
            Opcode::Load(array_ref) => Opcode::Load(array_ref.map(change)),
            Opcode::Store(array_ref) => Opcode::Store(array_ref.map(change)),
            Opcode::Index(index) => Opcode::Index(change(index)),
            other => other.clone(),
        };
        Self {
            opcode,
            operands: self.operands.clone(),
            provenance: self.provenance.clone(),
            ..*self
        }
    }
}
