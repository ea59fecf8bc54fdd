//! Software prefetch for loops that walk down a narrow strip of an array.
//!
//! Each iteration takes a few cache lines from a new row. Hardware prefetchers follow long runs along
//! rows, and miss this.

use std::collections::BTreeMap;

use super::{AstNode, ForLoop};
use crate::ir::{Affine, ArrayRef, Body, Expr, Instruction, Opcode, Scop, Storage, Stride, Type};

const CACHE_LINE_BYTES: i64 = 64;
/// The widest strip, in bytes.
const MAX_STRIP_BYTES: i64 = 512;
const ROWS_AHEAD: i64 = 8;

pub fn add_prefetches(scop: &Scop, nodes: &mut [AstNode]) {
    for node in nodes {
        node.bodies_mut().into_iter().for_each(|body| add_prefetches(scop, body));
        let AstNode::ForLoop(row_loop) = node else { continue };
        let mut strip =
            Strip { scop, row: Expr::Symbol(row_loop.variable), lines: BTreeMap::new() };
        strip.collect(&row_loop.body, None);
        let ahead = Affine::symbol(row_loop.variable) + ROWS_AHEAD.max(2 * row_loop.step);
        let prefetch = |array_ref: &ArrayRef| {
            let array_ref = array_ref.map(|subscript| subscript.replace(&strip.row, &ahead));
            Instruction::new(Opcode::Prefetch(array_ref), Vec::new(), Type::BOOL)
        };
        if !strip.lines.is_empty() {
            let values = strip.lines.values().map(prefetch).collect();
            row_loop.body.insert(0, AstNode::Block(Body { instructions: values }));
        }
    }
}

/// The cache lines that one iteration touches.
struct Strip<'a> {
    scop: &'a Scop,
    row: Expr,
    /// An element of each, by the line's number.
    lines: BTreeMap<ArrayRef, ArrayRef>,
}

impl Strip<'_> {
    /// `across` is the short loop along the row that the nodes are in, if any.
    fn collect(&mut self, nodes: &[AstNode], across: Option<&ForLoop>) {
        for node in nodes {
            match node {
                AstNode::Block(block) => block
                    .accesses()
                    .for_each(|(access, array_ref)| self.add(access, array_ref, across)),
                AstNode::If { then, .. } => self.collect(then, across),
                AstNode::ForLoop(inner) if across.is_none() => {
                    self.collect(&inner.body, Some(inner))
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, access: &Instruction, array_ref: &ArrayRef, across: Option<&ForLoop>) {
        let (array, bytes) = (&self.scop.arrays[array_ref.array], i64::from(access.ty.bytes()));
        let is_near = matches!(array.stride(array_ref, &self.row), Stride::Bytes(step) if step.abs() <= MAX_STRIP_BYTES);
        if is_near || bytes > CACHE_LINE_BYTES || !matches!(array.storage, Storage::Strided { .. })
        {
            return;
        }
        let (first, length) = match across {
            None if access.width > 1 => (array_ref.clone(), i64::from(access.width)),
            Some(ForLoop { variable, lower, max_span: Some(length), step: 1, .. })
                if length * bytes <= MAX_STRIP_BYTES =>
            {
                let column = Expr::Symbol(*variable);
                if !self.scop.is_contiguous(array_ref, access.ty, *variable) {
                    return;
                }
                (array_ref.map(|subscript| subscript.replace(&column, &lower.into())), *length)
            }
            _ => return,
        };
        for offset in (0..length).step_by((CACHE_LINE_BYTES / bytes) as usize).chain([length - 1]) {
            let (touched, last) = (first.offset_in_row(offset), first.subscripts.len() - 1);
            let mut line = touched.clone();
            line.subscripts[last].constant =
                line.subscripts[last].constant.div_euclid(CACHE_LINE_BYTES / bytes);
            // The furthest element, since a strip that is not aligned spills into one more line.
            self.lines
                .entry(line)
                .and_modify(|known| *known = touched.clone().max(known.clone()))
                .or_insert(touched);
        }
    }
}
