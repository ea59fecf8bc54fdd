//! A loop AST as C-like text.

use std::fmt::Write;

use super::notation::Notation;
use super::{AlignedStart, AstNode, ForLoop, LoopHint, ParallelLoop};
use crate::ir::{ArrayRef, Body, InstructionId, Opcode, Operation, Scop, Type};

/// Longer blocks show their first lines and a count.
const MAX_LINES: usize = 4;
/// Expressions are cut off below this depth, since a shared operand is spelled out at each use.
const MAX_DEPTH: usize = 7;

pub fn listing(scop: &Scop, program: &[AstNode]) -> String {
    let mut printer = Printer { scop, notation: Notation::new(scop), text: String::new() };
    printer.print_nodes(program, 0);
    printer.text
}

struct Printer<'a> {
    scop: &'a Scop,
    notation: Notation<'a>,
    text: String,
}

impl Printer<'_> {
    fn print_line(&mut self, depth: usize, line: &str) {
        _ = writeln!(self.text, "{:indent$}{line}", "", indent = 2 * depth);
    }

    fn print_nodes(&mut self, nodes: &[AstNode], depth: usize) {
        for node in nodes {
            match node {
                AstNode::Block(block) => self.print_block(block, depth),
                AstNode::If { condition, then, otherwise } => {
                    self.print_line(
                        depth,
                        &format!("if ({}) {{", self.notation.format_expr(condition)),
                    );
                    self.print_nodes(then, depth + 1);
                    if !otherwise.is_empty() {
                        self.print_line(depth, "} else {");
                        self.print_nodes(otherwise, depth + 1);
                    }
                    self.print_line(depth, "}");
                }
                AstNode::ParallelLoop(ParallelLoop {
                    first,
                    last,
                    range,
                    granularity,
                    body,
                    ..
                }) => {
                    let [lower, upper] =
                        [&range.lower, &range.upper].map(|item| self.notation.format_expr(item));
                    let [first, last] =
                        [first, last].map(|item| self.notation.enter(*item, &range.lower));
                    let values = format!("{lower} .. {upper} by {granularity}");
                    self.print_line(
                        depth,
                        &format!("parallel for ({first} .. {last} in {values}) {{"),
                    );
                    self.print_nodes(body, depth + 1);
                    self.notation.leave();
                    self.notation.leave();
                    self.print_line(depth, "}");
                }
                AstNode::Aligned(AlignedStart { variable, latest, body, .. }) => {
                    let text = self.notation.format_expr(latest);
                    let name = self.notation.enter(*variable, latest);
                    self.print_line(depth, &format!("{name} = align_down({text});"));
                    self.print_nodes(body, depth);
                    self.notation.leave();
                }
                AstNode::ForLoop(ForLoop { variable, lower, upper, step, hint, body, .. }) => {
                    let note = if *hint == LoopHint::Independent { " // independent" } else { "" };
                    let [first, last] = [lower, upper].map(|item| self.notation.format_expr(item));
                    let name = self.notation.enter(*variable, lower);
                    let header =
                        format!("for ({name} = {first}; {name} <= {last}; {name} += {step})");
                    self.print_line(depth, &format!("{header} {{{note}"));
                    self.print_nodes(body, depth + 1);
                    self.notation.leave();
                    self.print_line(depth, "}");
                }
            }
        }
    }

    fn print_block(&mut self, block: &Body, depth: usize) {
        let assignments: Vec<_> = block
            .instructions
            .iter_enumerated()
            .filter(|(_, instruction)| {
                matches!(
                    instruction.opcode,
                    Opcode::Store(_) | Opcode::WriteRegister(_) | Opcode::Require
                )
            })
            .collect();
        for (id, instruction) in assignments.iter().take(MAX_LINES) {
            let guard = instruction
                .predicate
                .or(instruction.store_mask())
                .map_or(String::new(), |predicate| {
                    format!("if ({}) ", self.format_value(block, predicate, 1))
                });
            let line = format!(
                "{guard}{} = {};",
                self.format_value(block, *id, 0),
                self.format_value(block, instruction.operands[0], 0)
            );
            self.print_line(depth, &line);
        }
        if assignments.len() > MAX_LINES {
            self.print_line(depth, &format!("// and {} more", assignments.len() - MAX_LINES));
        }
    }

    fn format_array_ref(&self, array_ref: &ArrayRef) -> String {
        let name = self.scop.arrays[array_ref.array].name.trim_start_matches("MemRef_").to_owned();
        array_ref.subscripts.iter().fold(name, |text, subscript| {
            format!("{text}[{}]", self.notation.format_expr(&subscript.to_expr()))
        })
    }

    fn format_value(&self, block: &Body, id: InstructionId, depth: usize) -> String {
        let instruction = &block.instructions[id];
        if depth > MAX_DEPTH {
            return "...".to_owned();
        }
        let operands = || {
            instruction
                .operands
                .iter()
                .map(|operand| self.format_value(block, *operand, depth + 1))
                .collect::<Vec<_>>()
        };
        match &instruction.opcode {
            Opcode::Constant(bits) => match instruction.ty {
                Type::F32 => format!("{:?}f", f32::from_bits(*bits as u32)),
                Type::F64 => format!("{:?}", f64::from_bits(*bits as u64)),
                _ => bits.to_string(),
            },
            Opcode::Invariant(invariant) => format!("invariant{}", invariant.index()),
            Opcode::Index(index) => format!("({})", self.notation.format_expr(&index.to_expr())),
            Opcode::Load(array_ref) | Opcode::Store(array_ref) if instruction.width > 1 => {
                format!("{}:{}", self.format_array_ref(array_ref), instruction.width)
            }
            Opcode::Load(array_ref) | Opcode::Store(array_ref) => self.format_array_ref(array_ref),
            Opcode::Require => "stays_fast".to_owned(),
            Opcode::Prefetch(array_ref) => {
                format!("prefetch({})", self.format_array_ref(array_ref))
            }
            Opcode::ReadRegister(register) | Opcode::WriteRegister(register) => {
                format!("r{register}")
            }
            Opcode::BuildVector if instruction.operands.len() == 1 => operands().concat(),
            Opcode::BuildVector => {
                format!("{{{}, ...}}", self.format_value(block, instruction.operands[0], depth + 1))
            }
            Opcode::ExtractLane(lane) => format!("{}.{lane}", operands().concat()),
            Opcode::Shuffle(_) => {
                format!(
                    "shuffle({}, ...)",
                    self.format_value(block, instruction.operands[0], depth)
                )
            }
            Opcode::Compute(operation, _) => match operation.infix() {
                Some(sign) if depth == 0 => operands().join(sign),
                Some(sign) => format!("({})", operands().join(sign)),
                None => format!("{}({})", function_name(operation), operands().join(", ")),
            },
        }
    }
}

fn function_name(operation: &Operation) -> String {
    let name = match operation {
        Operation::Intrinsic(name) => return name.trim_start_matches("llvm.").to_owned(),
        Operation::SqrtWithErrno => return "sqrt".to_owned(),
        Operation::IndexedLoad(_) => return "load".to_owned(),
        Operation::Opaque(_) | Operation::CallWithErrno(_) => return "call".to_owned(),
        Operation::Binary(op) => format!("{op:?}"),
        Operation::Cast(op) => format!("{op:?}"),
        Operation::IntCompare(predicate) => format!("{predicate:?}"),
        Operation::FloatCompare(predicate) => format!("{predicate:?}"),
        other => format!("{other:?}"),
    };
    name.to_lowercase()
}
