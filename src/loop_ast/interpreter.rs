//! Runs a loop AST, or the IR that it came from, and records every load, store and floating-point
//! operation.
//!
//! A floating-point value is a hash of how it was computed, so two runs agree only if each element
//! receives the same operations on the same inputs. Integers and conditions are exact.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{AlignedStart, AstNode, ForLoop, ParallelLoop};
use crate::ir::{
    Affine, ArrayId, ArrayRef, BinaryOp, Body, CastOp, Expr, Instruction, IntPredicate, Opcode,
    Operation, Scop, Statement, Storage, Symbol,
};

/// An array and its subscripts, or a buffer and a byte offset.
pub type Element = (ArrayId, Vec<i64>);

/// One lane. `None` is uninitialized memory, or a value computed from it.
type Lane = Option<u64>;

/// What a run did to the program's arrays and scalars.
#[derive(Default)]
pub struct Execution {
    /// The final value of each element that was stored to.
    pub stored: BTreeMap<Element, Lane>,
    pub loaded: BTreeSet<Element>,
    /// A hash of each operation that may raise an exception, with its operands.
    pub float_operations: BTreeSet<u64>,
}

pub struct Interpreter<'a> {
    scop: &'a Scop,
    symbols: HashMap<Symbol, i64>,
    /// The current instance, when running statements.
    iterators: Vec<i64>,
    buffers: HashMap<Element, Lane>,
    registers: HashMap<usize, Vec<Lane>>,
    execution: Execution,
}

fn compute_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'a> Interpreter<'a> {
    /// `param_values` are in the order of the parameters of `scop`.
    pub fn new(scop: &'a Scop, param_values: &[i64]) -> Self {
        let symbols =
            scop.params.iter().map(|param| param.name).zip(param_values.iter().copied()).collect();
        let (iterators, buffers, registers, execution) = Default::default();
        Self { scop, symbols, iterators, buffers, registers, execution }
    }

    /// Runs the statements in source order. Their dimensions must be their loops' iterators, with
    /// values from 0 to `max_iterator`.
    pub fn run_source(mut self, max_iterator: i64) -> Execution {
        let add_domain =
            |statement: &'a Statement| (statement, Expr::from_set(&statement.domain).unwrap());
        let statements: Vec<_> = self.scop.statements.iter().map(add_domain).collect();
        self.run_statements(&statements, max_iterator);
        self.execution
    }

    pub fn run_ast(mut self, nodes: &[AstNode]) -> Execution {
        self.run_nodes(nodes);
        self.execution
    }

    fn run_statements(&mut self, statements: &[(&Statement, Expr)], max_iterator: i64) {
        let depth = self.iterators.len();
        for group in statements.chunk_by(|a, b| a.0.common_depth(b.0) > depth) {
            let (first, domain) = &group[0];
            if first.rank() > depth {
                for iterator in 0..=max_iterator {
                    self.iterators.push(iterator);
                    self.run_statements(group, max_iterator);
                    self.iterators.pop();
                }
            } else if self.evaluate(domain) != 0 {
                self.run_block(&first.body);
            }
        }
    }

    fn run_nodes(&mut self, nodes: &[AstNode]) {
        for node in nodes {
            match node {
                AstNode::Block(body) => self.run_block(body),
                AstNode::If { condition, then, otherwise } => {
                    self.run_nodes(if self.evaluate(condition) != 0 { then } else { otherwise });
                }
                AstNode::ForLoop(ForLoop {
                    variable,
                    lower,
                    upper,
                    step,
                    is_entered,
                    body,
                    ..
                }) => {
                    let (lower, upper) = (self.evaluate(lower), self.evaluate(upper));
                    assert!(lower <= upper || !is_entered, "{variable} has no iteration");
                    for value in (lower..=upper).step_by(*step as usize) {
                        self.run_with(&[(*variable, value)], body);
                    }
                }
                // The chunks are independent, so they must give the same result in reverse.
                AstNode::ParallelLoop(ParallelLoop {
                    first,
                    last,
                    range,
                    granularity,
                    body,
                    ..
                }) => {
                    let values = self.evaluate(&range.lower)..=self.evaluate(&range.upper);
                    let starts: Vec<i64> = values.step_by(*granularity as usize).collect();
                    for start in starts.into_iter().rev() {
                        self.run_with(&[(*first, start), (*last, start + granularity - 1)], body);
                    }
                }
                AstNode::Aligned(AlignedStart {
                    variable,
                    latest,
                    array_ref,
                    element_count,
                    body,
                    ..
                }) => {
                    // Any misalignment is possible. This one differs from row to row.
                    let subscripts =
                        array_ref.subscripts.iter().map(|subscript| self.apply(subscript));
                    let misalignment = subscripts.sum::<i64>().rem_euclid(*element_count);
                    self.run_with(&[(*variable, self.evaluate(latest) - misalignment)], body);
                }
            }
        }
    }

    fn run_with(&mut self, bindings: &[(Symbol, i64)], nodes: &[AstNode]) {
        let outer = self.symbols.clone();
        self.symbols.extend(bindings.iter().copied());
        self.run_nodes(nodes);
        self.symbols = outer;
    }

    fn run_block(&mut self, body: &Body) {
        let mut values: Vec<Vec<Lane>> = Vec::with_capacity(body.instructions.len());
        for instruction in &body.instructions {
            let operand = |position: usize| &values[instruction.operands[position].index()];
            let width = instruction.width as usize;
            let result = match &instruction.opcode {
                Opcode::ReadRegister(register) => self.registers[register].clone(),
                Opcode::WriteRegister(register) => {
                    self.registers.insert(*register, operand(0).clone());
                    operand(0).clone()
                }
                Opcode::BuildVector => {
                    (0..width).map(|lane| operand(lane % instruction.operands.len())[0]).collect()
                }
                Opcode::ExtractLane(lane) => vec![operand(0)[*lane as usize]],
                Opcode::Shuffle(lanes) => {
                    let both = [&operand(0)[..], operand(1)].concat();
                    lanes.iter().map(|lane| both[*lane as usize]).collect()
                }
                _ => (0..width).map(|lane| self.run_lane(instruction, &values, lane)).collect(),
            };
            assert_eq!(result.len(), width, "the width of {instruction:?}");
            values.push(result);
        }
    }

    fn run_lane(&mut self, instruction: &Instruction, values: &[Vec<Lane>], lane: usize) -> Lane {
        if let Some(mask) = instruction.predicate.or(instruction.store_mask())
            && values[mask.index()][lane].expect("a mask is initialized") == 0
        {
            return None;
        }
        let operands: Vec<Lane> =
            instruction.operands.iter().map(|operand| values[operand.index()][lane]).collect();
        match &instruction.opcode {
            Opcode::Constant(bits) => Some(*bits as u64),
            Opcode::Invariant(value) => Some(compute_hash(value)),
            Opcode::Index(function) => Some(self.apply(function) as u64),
            Opcode::Prefetch(_) => None,
            Opcode::Load(array_ref) => {
                let element = self.locate(array_ref, instruction, lane);
                if self.scop.arrays[array_ref.array].is_buffer() {
                    return self.buffers.get(&element).copied().flatten();
                }
                let value = self.execution.stored.get(&element).copied();
                let initial_value = Some(compute_hash(&element));
                self.execution.loaded.insert(element);
                value.unwrap_or(initial_value)
            }
            Opcode::Store(array_ref) => {
                let element = self.locate(array_ref, instruction, lane);
                match self.scop.arrays[array_ref.array].is_buffer() {
                    true => self.buffers.insert(element, operands[0]),
                    false => self.execution.stored.insert(element, operands[0]),
                };
                None
            }
            Opcode::Compute(operation, _) => {
                if operation.may_raise_exception() {
                    self.execution.float_operations.insert(compute_hash((operation, &operands)));
                }
                apply_operation(operation, &operands)
            }
            other => panic!("{other:?} cannot be interpreted"),
        }
    }

    /// Panics if the element lies outside its buffer.
    fn locate(&self, array_ref: &ArrayRef, access: &Instruction, lane: usize) -> Element {
        let array = &self.scop.arrays[array_ref.array];
        let mut subscripts: Vec<i64> =
            array_ref.subscripts.iter().map(|subscript| self.apply(subscript)).collect();
        let Storage::Buffer { extents } = &array.storage else {
            subscripts.last_mut().into_iter().for_each(|last| *last += lane as i64);
            return (array_ref.array, subscripts);
        };
        let element_bytes = i64::from(access.ty.bytes());
        let terms = subscripts.iter().zip(&array.dimensions);
        let offset = terms
            .map(|(subscript, dimension)| subscript * self.evaluate(&dimension.stride))
            .sum::<i64>()
            + lane as i64 * element_bytes;
        let size =
            extents.iter().map(|extent| self.evaluate(extent)).product::<i64>() * element_bytes;
        assert!(
            (0..size).contains(&offset),
            "{}{subscripts:?} + {lane} is out of bounds",
            array.name
        );
        (array_ref.array, vec![offset])
    }

    fn apply(&self, function: &Affine) -> i64 {
        function.constant
            + function.terms().map(|(term, factor)| self.evaluate(term) * factor).sum::<i64>()
    }

    fn evaluate(&self, expr: &Expr) -> i64 {
        let get_value = |leaf: &Expr| match leaf {
            Expr::Dimension(position) => Some(self.iterators[*position].into()),
            Expr::Symbol(symbol) => self.symbols.get(symbol).map(|value| (*value).into()),
            _ => None,
        };
        expr.substitute(&get_value)
            .as_constant()
            .unwrap_or_else(|| panic!("{expr:?} has an unbound symbol"))
    }
}

fn apply_operation(operation: &Operation, operands: &[Lane]) -> Lane {
    match (operation, operands) {
        (Operation::Select, &[condition, yes, no]) => {
            if condition? != 0 {
                yes
            } else {
                no
            }
        }
        (Operation::Freeze, &[value]) => value.or(Some(0)),
        (Operation::Cast(CastOp::BitCast | CastOp::SExt), &[value]) => value,
        (Operation::Binary(BinaryOp::And), &[a, b]) => Some(a? & b?),
        (Operation::Binary(BinaryOp::Or), &[a, b]) => Some(a? | b?),
        (Operation::Binary(BinaryOp::Add), &[a, b]) => Some(a?.wrapping_add(b?)),
        (Operation::IntCompare(IntPredicate::Eq), &[a, b]) => Some((a? == b?).into()),
        (Operation::IntCompare(IntPredicate::Ne), &[a, b]) => Some((a? != b?).into()),
        (Operation::IntCompare(IntPredicate::Sle), &[a, b]) => {
            Some((a? as i64 <= b? as i64).into())
        }
        // The text form of the IR has no comparison but `<`.
        (Operation::FloatCompare(_), &[a, b]) => Some((a? < b?).into()),
        _ => Some(compute_hash((operation, operands.iter().copied().collect::<Option<Vec<_>>>()?))),
    }
}
