//! Zero-skip guards: tests that skip an inner loop for an operand such as zero.
//!
//! `if (a[i][k] != 0) for (j) c[i][j] += a[i][k] * b[k][j]` is a plain product if `a` has no zero. That
//! takes one pass over `a` to find out, far less than the product. The pass stops at the first zero, and
//! then the original loops run, which suit sparse data better anyway.

use isl_sys::Result;

use crate::ir::{
    Affine, ArrayId, Body, Instruction, InstructionId, IterationDimension, Opcode, Operation, Scop,
    Statement, Type, sets,
};

/// Removes the zero-skip guards, and adds inspectors that check that none would skip anything.
pub fn remove_zero_skip_guards(scop: &mut Scop) -> Result<()> {
    let Scop { statements, arrays, inspectors, .. } = scop;
    let statements = &mut statements.raw;
    for index in 0..statements.len() {
        let is_input =
            |array: ArrayId| !arrays[array].is_register() && is_operand_only(statements, array);
        let Some(condition) = find_zero_skip_guard(&statements[index], is_input) else { continue };
        inspectors.push(build_inspector(&statements[index], condition)?);
        statements[index].body = assume_condition(&statements[index].body, condition);
    }
    Ok(())
}

/// Whether the statements compute with the array, and never write it.
fn is_operand_only(statements: &[Statement], array: ArrayId) -> bool {
    let computes = |body: &Body| {
        let users = body.users();
        body.instructions.iter_enumerated().any(|(id, value)| {
            value.array_ref().is_some_and(|array_ref| array_ref.array == array)
                && users[id].iter().any(|user| body.instructions[*user].ty != Type::BOOL)
        })
    };
    statements.iter().any(|statement| computes(&statement.body))
        && statements
            .iter()
            .flat_map(|item| item.body.stores())
            .all(|array_ref| array_ref.array != array)
}

/// The condition of the statement's store, if it tests inputs that its innermost loop leaves alone.
fn find_zero_skip_guard(
    statement: &Statement,
    is_input: impl Fn(ArrayId) -> bool,
) -> Option<InstructionId> {
    let condition = statement.body.instructions.iter().find(|value| value.is_store())?.predicate?;
    let innermost = statement.rank().checked_sub(1).filter(|dim| *dim >= 2)?;
    let test = statement.body.slice(|id, _| id == condition);
    let is_fixed = |value: &Instruction| {
        value.is_speculatable()
            && !value.has_effect()
            && value.array_ref().is_none_or(|array_ref| is_input(array_ref.array))
            && !value.functions().iter().any(|function| function.has_dimension(innermost))
    };
    (test.accesses().next().is_some() && test.instructions.iter().all(is_fixed))
        .then_some(condition)
}

/// A statement over the dimensions of the condition, which requires it.
fn build_inspector(statement: &Statement, condition: InstructionId) -> Result<Statement> {
    let mut statement_body = statement.body.slice(|id, _| id == condition);
    statement_body.instructions.push(Instruction::new(
        Opcode::Require,
        vec![statement_body.instructions.last_idx()],
        Type::BOOL,
    ));
    let is_used = |dim: &usize| {
        statement_body
            .instructions
            .iter()
            .flat_map(Instruction::functions)
            .any(|item| item.has_dimension(*dim))
    };
    let used: Vec<usize> = (0..statement.rank()).filter(is_used).collect();
    let renumbered =
        |dim| Affine::dimension(used.iter().position(|item| *item == dim).unwrap_or(0));
    let old: Vec<Affine> = (0..statement.rank()).map(renumbered).collect();
    let kept: Vec<Affine> = used.iter().copied().map(Affine::dimension).collect();
    let dims: Vec<IterationDimension> =
        used.iter().map(|dim| statement.dimensions[*dim].clone()).collect();
    Ok(Statement {
        name: format!("{}_inspection", statement.name),
        domain: sets::image(&statement.domain, &kept)?.coalesce(),
        dimensions: dims,
        loops: Vec::new(),
        body: statement_body.map(|function| function.at(&old)),
    })
}

fn assume_condition(body: &Body, condition: InstructionId) -> Body {
    let mut renamed: Vec<InstructionId> = Vec::new();
    let mut new = Body::default();
    for (id, value) in body.instructions.iter_enumerated() {
        let is_chosen = matches!(value.opcode, Opcode::Compute(Operation::Select, _))
            && value.operands[0] == condition;
        let predicate = value.predicate.filter(|current| *current != condition);
        let value =
            Instruction { predicate, ..value.clone() }.with_inputs(|input| renamed[input.index()]);
        renamed.push(match value {
            _ if id == condition => {
                new.instructions.push(Instruction::new(Opcode::Constant(1), Vec::new(), Type::BOOL))
            }
            _ if is_chosen => value.operands[1],
            _ => new.instructions.push(value),
        });
    }
    new.without_dead_code()
}
