//! The IR as pseudo-code, in source order.

use std::fmt::{self, Display, Formatter};

use index_vec::IndexVec;

use super::{ArrayRef, Body, Instruction, InstructionId, Opcode, Operation, Scop, Statement, Type};

/// Prints a [`Scop`]. The alternate form, `{:#}`, adds the statements' names and domains.
pub struct Listing<'a>(pub &'a Scop);

impl Display for Listing<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut previous: Option<&Statement> = None;
        for statement in self.0.inspectors.iter().chain(&self.0.statements) {
            let open_loops = previous.map_or(0, |previous| previous.common_depth(statement));
            for depth in open_loops..statement.loops.len() {
                writeln!(out, "{:1$}for i{depth}", "", 2 * depth)?;
            }
            write!(out, "{:1$}", "", 2 * statement.loops.len())?;
            write!(out, "{}", self.format_body(&statement.body).join("; "))?;
            if out.alternate() {
                let domain = statement.domain.clone().set_tuple_name(&statement.name).to_string();
                let constraints = domain.split_once("{ ").map_or(&*domain, |(_, rest)| rest);
                write!(out, "    # {}", constraints.trim_end_matches(" }"))?;
            }
            writeln!(out)?;
            previous = Some(statement);
        }
        Ok(())
    }
}

impl Listing<'_> {
    /// One assignment for each store, and for each value that is shared or is live across a store.
    fn format_body(&self, body: &Body) -> Vec<String> {
        let users = body.users();
        let mut stores = body.indexed_stores().map(|(id, _)| id).peekable();
        let mut assignments = Vec::new();
        let mut texts = IndexVec::<InstructionId, String>::new();
        for (id, instruction) in body.instructions.iter_enumerated() {
            let mut text = self.format_instruction(body, instruction, &texts);
            stores.next_if_eq(&id);
            let outlives_store = stores.peek().is_some_and(|store| Some(store) < users[id].last());
            let is_named = match instruction.opcode {
                Opcode::Constant(_) | Opcode::Invariant(_) | Opcode::Index(_) => false,
                Opcode::Load(_) => users[id].is_empty() || outlives_store,
                _ => users[id].len() != 1 || outlives_store,
            };
            if matches!(instruction.opcode, Opcode::Store(_) | Opcode::Require) {
                assignments.push(std::mem::take(&mut text));
            } else if is_named {
                let name = format!("%{}", assignments.len());
                assignments.push(format!("{name} = {}", strip_parentheses(instruction, &text)));
                text = name;
            }
            texts.push(text);
        }
        assignments
    }

    fn format_array_ref(&self, array_ref: &ArrayRef) -> String {
        let name = self.0.arrays[array_ref.array].name.trim_start_matches("MemRef_");
        let subscripts: Vec<_> = array_ref
            .subscripts
            .iter()
            .map(|subscript| format!("{:#}", subscript.to_expr()))
            .collect();
        if subscripts.is_empty() {
            name.to_owned()
        } else {
            format!("{name}[{}]", subscripts.join(", "))
        }
    }

    /// `texts` has the text of each earlier instruction of `body`.
    fn format_instruction(
        &self,
        body: &Body,
        instruction: &Instruction,
        texts: &IndexVec<InstructionId, String>,
    ) -> String {
        let operands: Vec<&str> =
            instruction.operands.iter().map(|&operand| texts[operand].as_str()).collect();
        let text = match &instruction.opcode {
            Opcode::Constant(bits) => format_constant(*bits, instruction.ty),
            Opcode::Invariant(value) => format!("${}", value.index()),
            Opcode::Index(function) => format!("@({:#})", function.to_expr()),
            Opcode::Load(array_ref) => self.format_array_ref(array_ref),
            Opcode::Store(array_ref) => {
                let value = strip_parentheses(&body[instruction.operands[0]], operands[0]);
                let mask = operands.get(1).map_or(String::new(), |mask| format!(" masked {mask}"));
                format!("{} = {value}{mask}", self.format_array_ref(array_ref))
            }
            Opcode::Compute(operation, _) => match (operation.infix(), operation) {
                (Some(sign), _) => format!("({})", operands.join(sign)),
                (None, Operation::Intrinsic(name)) => format!("{name}({})", operands.join(", ")),
                (None, Operation::SqrtWithErrno) => format!("sqrt({})", operands[0]),
                (None, other) => format!("{other:?}({})", operands.join(", ")),
            },
            other => format!("{other:?}({})", operands.join(", ")),
        };
        match instruction.predicate {
            Some(predicate) if instruction.is_store() => {
                format!("{text} when {}", texts[predicate])
            }
            Some(predicate) => format!("({text} when {})", texts[predicate]),
            None => text,
        }
    }
}

fn strip_parentheses<'a>(instruction: &Instruction, text: &'a str) -> &'a str {
    let is_infix =
        matches!(&instruction.opcode, Opcode::Compute(operation, _) if operation.infix().is_some());
    text.strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .filter(|_| is_infix)
        .unwrap_or(text)
}

fn format_constant(bits: u128, ty: Type) -> String {
    match ty {
        Type::F32 => f32::from_bits(bits as u32).to_string(),
        Type::F64 => f64::from_bits(bits as u64).to_string(),
        _ => bits.to_string(),
    }
}
