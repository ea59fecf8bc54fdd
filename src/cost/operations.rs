//! What straight-line code tells of its own speed: its operations, its vectors and its recurrences.

use crate::ir::{
    Affine, ArrayRef, BinaryOp, Body, Expr, Instruction, Opcode, Operation, Symbol, Type,
};
use crate::target::Target;

/// The number of lanes in a vector along `symbol`: 1 if something there has no vector form.
pub fn vector_width(body: &Body, symbol: Symbol, target: &Target) -> u32 {
    let (varying, is_loaded) = (
        body.varying(symbol),
        body.compute_transitive_users(|value| {
            value.array_ref().is_some() || value.is_indexed_load()
        }),
    );
    let mut widest = 1;
    for (id, value) in body.instructions.iter_enumerated().filter(|(id, _)| varying[*id]) {
        let has_form = |ty: Type| match ty {
            Type::Int { bits } => {
                bits <= 64 && (ty.has_no_padding() || value.array_ref().is_none())
            }
            Type::F32 | Type::F64 => true,
            Type::Other { .. } => false,
        };
        let operands =
            value.operands.iter().filter(|operand| Some(**operand) != value.store_mask());
        let mut types = operands.map(|operand| body.instructions[*operand].ty).chain([value.ty]);
        if !types.all(has_form)
            || matches!(
                value.opcode,
                Opcode::Compute(Operation::Opaque(_) | Operation::CallWithErrno(_), _)
            )
        {
            return 1;
        }
        if is_loaded[id] {
            widest = widest.max(value.ty.bytes());
        }
    }
    (target.vector_bytes / widest).max(1)
}

/// The cycles of one operation.
#[derive(Clone, Copy)]
pub struct Timing {
    /// In the arithmetic units. An operation that takes more than five runs one lane at a time.
    pub units: f64,
    pub divider: f64,
    /// From the operands to the result.
    pub latency: f64,
}

/// The timing of `instruction`, which belongs to `body`. Zero unless it computes.
pub fn estimate_timing(body: &Body, instruction: &Instruction, target: &Target) -> Timing {
    use BinaryOp::{FAdd, FDiv, FMul, FRem, FSub, Mul, SDiv, SRem, UDiv, URem};
    let Opcode::Compute(operation, _) = &instruction.opcode else {
        return Timing { units: 0.0, divider: 0.0, latency: 0.0 };
    };
    let scale = if instruction.ty == Type::F32 { 0.75 } else { 1.0 };
    let (square_root, call) = ((0.5, 8.5 * scale, 20.0 * scale), (12.0 * scale, 0.0, 40.0));
    let (units, divider, latency) = match operation {
        Operation::Binary(FAdd | FSub | FMul) => (0.35, 0.0, 3.0),
        Operation::Binary(FDiv) => (0.5, 4.5 * scale, 13.0 * scale),
        Operation::Binary(Mul) => (0.5, 0.0, 3.0),
        Operation::Binary(SDiv | UDiv | SRem | URem) => (6.0, 0.0, 12.0),
        Operation::Binary(FRem) | Operation::CallWithErrno(_) => call,
        Operation::Opaque(_) if is_math_call(body, instruction) => call,
        Operation::Opaque(_) => (1.0, 0.0, 3.0),
        Operation::SqrtWithErrno => square_root,
        Operation::Intrinsic(name) => match name.trim_start_matches("llvm.") {
            "fmuladd" | "fma" if target.has_fma => (0.5, 0.0, 4.0),
            "fmuladd" => (0.7, 0.0, 3.0),
            "sqrt" => square_root,
            "fma" => call,
            _ => (0.3, 0.0, 1.0),
        },
        Operation::IndexedLoad(_) => (0.5, 0.0, 5.0),
        Operation::Freeze => (0.0, 0.0, 0.0),
        _ => (0.3, 0.0, if matches!(instruction.ty, Type::Int { .. }) { 1.0 } else { 2.0 }),
    };
    Timing { units, divider, latency }
}

/// The cycles for which one scalar execution of `body` occupies the arithmetic units or the divider.
/// Predicated instructions may not run, so they do not count.
pub fn estimate_arithmetic_cycles(body: &Body, target: &Target) -> f64 {
    let unconditional = body.instructions.iter().filter(|value| value.predicate.is_none());
    let timings = unconditional.map(|instruction| estimate_timing(body, instruction, target));
    let (units, divider) =
        timings.fold((0.0, 0.0), |sums, timing| (sums.0 + timing.units, sums.1 + timing.divider));
    f64::max(units, divider)
}

/// Whether `body` has floating-point arithmetic in a type wider than `double`.
pub fn has_extended_precision(body: &Body) -> bool {
    use BinaryOp::{FAdd, FDiv, FMul, FSub};
    body.instructions.iter().any(|instruction| {
        matches!(instruction.ty, Type::Other { bytes: 10.., .. })
            && match &instruction.opcode {
                Opcode::Compute(Operation::Binary(FAdd | FSub | FMul | FDiv), _) => true,
                Opcode::Compute(Operation::Intrinsic(name), _) => name == "llvm.fmuladd",
                _ => false,
            }
    })
}

/// Whether an opaque instruction is a call with a floating-point result, such as `llvm.exp`. The
/// last operand of a call is its callee, an invariant pointer.
fn is_math_call(body: &Body, instruction: &Instruction) -> bool {
    let [_, .., callee] = instruction.operands[..] else { return false };
    matches!(instruction.ty, Type::F32 | Type::F64)
        && matches!(
            (&body[callee].opcode, body[callee].ty),
            (Opcode::Invariant(_), Type::Other { .. })
        )
}

/// The width at which LLVM vectorizes the block by itself: it packs neighboring stores, and
/// neighboring loads of integers, whose sums it may reorder, or of terms of separate partial sums.
pub fn side_by_side(body: &Body, inner: Symbol, target: &Target) -> f64 {
    let accumulator_count = body.stores().filter(|stored| !stored.has_symbol(inner)).count();
    let run = |(value, first): (&Instruction, &ArrayRef)| {
        let is_there = |by: &i64| {
            let array_ref = first.offset_in_row(*by);
            body.accesses().any(|(other, position)| {
                *position == array_ref && other.is_store() == value.is_store()
            })
        };
        let is_packed = value.is_store() || matches!(value.ty, Type::Int { .. });
        let slides = first
            .subscripts
            .last()
            .is_none_or(|last| last.coefficient(&Expr::Symbol(inner)) == Some(1));
        let width = target.vector_bytes / value.ty.bytes();
        let is_packed = is_packed || accumulator_count >= width as usize;
        let max = if is_packed && !slides { width } else { 1 };
        (0..max.into()).take_while(is_there).count()
    };
    f64::from(1 << body.accesses().map(run).max().unwrap_or(1).max(1).ilog2())
}

fn advance_one_iteration(array_ref: &ArrayRef, symbol: Symbol) -> ArrayRef {
    array_ref
        .map(|subscript| subscript.replace(&Expr::Symbol(symbol), &(Affine::symbol(symbol) + 1)))
}

/// Whether another load of the block has this load's element one iteration of `symbol` earlier.
pub fn is_loaded_next(body: &Body, value: &Instruction, symbol: Symbol) -> bool {
    let Opcode::Load(array_ref) = &value.opcode else { return false };
    let next = advance_one_iteration(array_ref, symbol);
    next != *array_ref
        && body
            .instructions
            .iter()
            .any(|other| !other.is_store() && other.array_ref() == Some(&next))
}

/// The longest chain from a load to a store that the next iteration loads.
/// LLVM keeps the value in a register, except in a register tile.
pub fn recurrence(body: &Body, inner: Symbol, has_lanes: bool, target: &Target) -> f64 {
    let feeds =
        |stored: &ArrayRef, loaded: &ArrayRef| *stored == advance_one_iteration(loaded, inner);
    let mut depths: Vec<Option<f64>> = Vec::new();
    let mut longest = 0.0f64;
    for value in &body.instructions {
        let before = value.inputs().filter_map(|input| depths[input.index()]).reduce(f64::max);
        depths.push(match &value.opcode {
            Opcode::Load(array_ref) if body.stores().any(|stored| feeds(stored, array_ref)) => {
                Some(if has_lanes && array_ref.has_symbol(inner) { 4.0 } else { 0.0 })
            }
            Opcode::Store(array_ref) => {
                if body
                    .accesses()
                    .any(|(other, loaded)| !other.is_store() && feeds(array_ref, loaded))
                {
                    longest = longest.max(before.unwrap_or(0.0));
                }
                None
            }
            Opcode::Compute(..) => {
                before.map(|depth| depth + estimate_timing(body, value, target).latency)
            }
            _ => None,
        });
    }
    longest
}
