//! Runs an independent loop along rows in aligned vectors, with no scalar remainder.
//!
//! The first and the last vector of the row overlap the aligned ones between them. If the loop works in
//! place, both are computed before anything is stored, so that an element gets the same value twice:
//!
//! ```text
//! first = f(x[lo : 8]); last = f(x[hi - 7 : 8])
//! for (j = the first aligned after lo; j <= hi - 8; j += 8) x[j : 8] = f(x[j : 8])
//! x[lo : 8] = first; x[hi - 7 : 8] = last
//! ```

use std::collections::HashSet;

use super::promotion::PromotedRefs;
use super::registers::Registers;
use super::widening::Widener;
use super::{AstNode, ForLoop, LoopHint, neighbors};
use crate::ir::{Affine, ArrayRef, Body, Expr, ExprOp, Instruction, Opcode, Scop, Symbol, Type};
use crate::schedule::MAX_UNROLLED_INSTRUCTIONS;
use crate::schedule::tree::{RegisterTileDimension, ScheduleDimension};
use crate::target::Target;
use crate::transforms::value_numbering::{VectorRef, VectorRefMap};

/// A loop that is known to hold fewer vectors is left to LLVM's vectorizer.
const MIN_VECTORS: i64 = 8;

/// Runs `body` with `variable` at `latest`, less the distance of `array_ref` from the last multiple of
/// `element_count` elements in memory.
#[derive(Debug)]
pub struct AlignedStart {
    pub variable: Symbol,
    pub latest: Expr,
    pub array_ref: ArrayRef,
    pub element_bytes: i64,
    pub element_count: i64,
    pub body: Vec<AstNode>,
}

pub struct RowVectorizer<'a> {
    pub scop: &'a Scop,
    pub target: &'a Target,
    pub registers: &'a Registers,
}

impl RowVectorizer<'_> {
    pub fn vectorize(&self, nodes: &mut [AstNode]) {
        for node in nodes {
            node.bodies_mut().into_iter().for_each(|body| self.vectorize(body));
            let AstNode::ForLoop(row) = node else { continue };
            let Some((block, width)) = self.find_dense_body(row) else { continue };
            let last = row.upper.clone().apply(ExprOp::Sub, width - 1);
            let condition = row.lower.clone().apply(ExprOp::Le, last.clone());
            let then = self.build_overlapping_vectors(row, &block, width, &last);
            row.hint = LoopHint::DisableVectorization;
            let scalar_loop = std::mem::replace(node, AstNode::Block(Body::default()));
            *node = AstNode::If { condition, then, otherwise: vec![scalar_loop] };
        }
    }

    /// The loop's body and the width of its vectors. Narrow or mixed types, strides and conditional
    /// stores are left to LLVM's vectorizer.
    fn find_dense_body(&self, row: &ForLoop) -> Option<(Body, i64)> {
        let ([AstNode::Block(block)], LoopHint::Independent, 1) =
            (row.body.as_slice(), row.hint, row.step)
        else {
            return None;
        };
        // A temporary that is contracted to one element lives within the iteration.
        let loaded: HashSet<&ArrayRef> = block
            .accesses()
            .filter(|(access, _)| access.is_load())
            .map(|(_, array_ref)| array_ref)
            .collect();
        let is_dead = |array_ref: &ArrayRef| {
            let array = &self.scop.arrays[array_ref.array];
            array.is_buffer() && array.is_register() && !loaded.contains(array_ref)
        };
        let block = block.slice(|_, instruction| {
            instruction.has_effect() && !instruction.array_ref().is_some_and(is_dead)
        });

        let width = crate::cost::vector_width(&block, row.variable, self.target);
        let bytes = self.target.vector_bytes / width;
        let is_dense = |array_ref: &ArrayRef, ty: Type| {
            ty.bytes() == bytes && self.scop.is_contiguous(array_ref, ty, row.variable)
        };
        let is_supported = |instruction: &Instruction| match &instruction.opcode {
            Opcode::Load(array_ref) => {
                !array_ref.has_symbol(row.variable) || is_dense(array_ref, instruction.ty)
            }
            Opcode::Store(array_ref) => {
                is_dense(array_ref, instruction.ty) && instruction.is_unconditional()
            }
            Opcode::Index(index) => !index.has_symbol(row.variable),
            Opcode::WriteRegister(_) | Opcode::Require => false,
            _ => true,
        };
        let size = i64::from(width);
        if width == 1
            || bytes < 4
            || row.max_span.is_some_and(|span| span < MIN_VECTORS * size)
            || !block.instructions.iter().all(is_supported)
            || block.stores().next().is_none()
            || may_load_earlier_store(block.instructions.iter())
        {
            return None;
        }
        Some((block, size))
    }

    /// The body for `size` iterations.
    fn widen_body(&self, row: &ForLoop, body: &Body, width: i64, size: i64) -> Body {
        let (symbol, tile_start, width) = (row.variable, row.variable, width as u32);
        let lanes = [RegisterTileDimension {
            symbol,
            tile_start,
            dimension: ScheduleDimension::default(),
            size,
            width,
        }];
        Widener::new(self.scop, self.target, &lanes, &PromotedRefs::new(), self.registers)
            .widen([body].into_iter(), &[vec![0]])
    }

    /// Several vectors at once, and their iterations, if they can share loads.
    fn unroll_body(&self, row: &ForLoop, body: &Body, width: i64) -> Option<(Body, i64)> {
        let along = Expr::Symbol(row.variable);
        let follows_row = |array_ref: &ArrayRef| {
            !array_ref.has_symbol(row.variable)
                || array_ref
                    .subscripts
                    .last()
                    .is_some_and(|last| last.coefficient(&along) == Some(1))
        };
        if !self.target.has_cross_lane_shuffles
            || !body.accesses().all(|(_, array_ref)| follows_row(array_ref))
        {
            return None;
        }
        let count = [4, 2]
            .into_iter()
            .find(|count| count * body.instructions.len() <= MAX_UNROLLED_INSTRUCTIONS)?;
        let size = count as i64 * width;
        Some((
            neighbors::replace_loads_with_shuffles(
                &self.widen_body(row, body, width, size),
                body.stores().next()?,
            )?,
            size,
        ))
    }

    /// `last` is where the last vector starts.
    fn build_overlapping_vectors(
        &self,
        row: &ForLoop,
        body: &Body,
        width: i64,
        last: &Expr,
    ) -> Vec<AstNode> {
        // No load follows a store of its element, so only a later store can overlap one.
        let is_in_place = may_load_earlier_store(body.instructions.iter().rev());
        let (block, variable) =
            (self.widen_body(row, body, width, width), Expr::Symbol(row.variable));
        let [first, last] = [&row.lower, last]
            .map(|start| block.map(|function| function.replace(&variable, &Affine::from(start))));

        let name = row.variable.derive("aligned");
        let (mut start, mut loops) = (Expr::Symbol(name), Vec::new());
        let unrolled = if is_in_place { None } else { self.unroll_body(row, body, width) };
        for (block, step) in unrolled.into_iter().chain([(block, width)]) {
            loops.push(AstNode::ForLoop(ForLoop {
                variable: row.variable,
                lower: start.clone(),
                upper: row.upper.clone().apply(ExprOp::Sub, step),
                step,
                is_entered: false,
                hint: LoopHint::DisableVectorization,
                body: vec![AstNode::Block(block)],
                ..*row
            }));
            let remaining =
                row.upper.clone().apply(ExprOp::Sub, start.clone()).apply(ExprOp::Max, 0);
            start = start.apply(
                ExprOp::Add,
                remaining.apply(ExprOp::FloorDiv, step).apply(ExprOp::Mul, step),
            );
        }
        let (store, array_ref) = first
            .accesses()
            .find(|(instruction, _)| instruction.is_store())
            .expect("the body stores");
        let middle = AstNode::Aligned(AlignedStart {
            variable: name,
            latest: row.lower.clone().apply(ExprOp::Add, width),
            array_ref: array_ref.clone(),
            element_bytes: store.ty.bytes().into(),
            element_count: width,
            body: loops,
        });
        if !is_in_place {
            return vec![AstNode::Block(first), middle, AstNode::Block(last)];
        }
        let mut stores = Body::default();
        let [first, last] = [first, last].map(|end| self.defer_stores(end, &mut stores));
        vec![AstNode::Block(first), AstNode::Block(last), middle, AstNode::Block(stores)]
    }

    /// Redirects the stores of `block` to new registers, and appends the real stores to `stores`.
    fn defer_stores(&self, mut block: Body, stores: &mut Body) -> Body {
        for store in block.instructions.iter_mut().filter(|instruction| instruction.is_store()) {
            let register = self.registers.allocate();
            let read = Instruction::new(Opcode::ReadRegister(register), Vec::new(), store.ty);
            let result = stores.instructions.push(Instruction { width: store.width, ..read });
            stores.instructions.push(Instruction { operands: vec![result], ..store.clone() });
            store.opcode = Opcode::WriteRegister(register);
        }
        block
    }
}

/// Whether a load of `instructions` may access the element of a store that precedes it.
fn may_load_earlier_store<'a>(instructions: impl Iterator<Item = &'a Instruction>) -> bool {
    let mut stored = VectorRefMap::default();
    for instruction in instructions {
        let Some(element) = instruction.array_ref().map(VectorRef::single) else { continue };
        if instruction.is_store() {
            stored.insert(element, ());
        } else if stored.remove_overlapping(&element) > 0 {
            return true;
        }
    }
    false
}
