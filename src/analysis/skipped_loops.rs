//! Finds inner loops that the data may skip as a whole, as in `if (mask[i]) for (j) s += a[i][j]`.
//!
//! How often they are skipped is not known, and with a sparse mask the source is many times faster
//! than a plan that takes the test inside. The lanes of a sum always do, since they run across its
//! outputs. With only two levels of loops, so does any other change of order.

use crate::ir::{Instruction, Statement};

pub fn rule_out_a_gain(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| has_skipped_loop(statement, statements))
}

fn has_skipped_loop(statement: &Statement, all: &[Statement]) -> bool {
    let (body, Some((source_loop, _))) = (&statement.body, statement.loops.last()) else {
        return false;
    };
    let innermost = statement.rank() - 1;
    let is_stored_in_loop = |value: &Instruction| {
        let inside = all.iter().filter(|other| other.iterator(*source_loop).is_some());
        inside
            .flat_map(|other| other.body.stores())
            .any(|array_ref| value.array_ref() == Some(array_ref))
    };
    let walks =
        |value: &Instruction| value.functions().iter().any(|item| item.has_dimension(innermost));
    let changes = body.compute_transitive_users(|value| walks(value) || is_stored_in_loop(value));
    let is_data = body.compute_transitive_users(|value| value.array_ref().is_some());
    let is_skipped = |value: &Instruction| {
        walks(value) && value.predicate.is_some_and(|guard| is_data[guard] && !changes[guard])
    };
    let is_loaded_back = |(value, array_ref): (&Instruction, _)| {
        !value.is_store() && body.stores().any(|stored| stored == array_ref)
    };
    let is_sum = statement.accumulates_along(innermost) && body.accesses().any(is_loaded_back);
    (is_sum || all.iter().all(|other| other.rank() <= 2))
        && body.instructions.iter().any(is_skipped)
}
