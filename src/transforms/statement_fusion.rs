//! Turns the frontend's statements into as few as their domains allow.

use isl_sys::Result;

use super::value_numbering::LocalValueNumbering;
use crate::ir::{Instruction, Scop, Statement};

/// Joins adjacent statements that have the same instances, forwards the values that they stored and
/// loaded, and drops the stores to scalars that nothing loads. Takes time linear in the nest.
pub fn fuse_statements(scop: &mut Scop) -> Result<()> {
    let mut runs: Vec<(Statement, LocalValueNumbering)> = Vec::new();
    for statement in std::mem::take(&mut scop.statements) {
        let is_continued = match runs.last() {
            Some((first, _)) if first.loops == statement.loops => {
                first.domain.is_equal(&statement.domain)?
            }
            _ => false,
        };
        if !is_continued {
            runs.push((statement.with_body(Default::default()), Default::default()));
        }
        runs.last_mut().expect("a run was pushed").1.append(&statement.body);
    }
    let finish = |(statement, numbering): (Statement, LocalValueNumbering)| Statement {
        body: numbering.finish(),
        ..statement
    };
    scop.statements = runs.into_iter().map(finish).collect();

    let mut is_observed: Vec<bool> =
        scop.arrays.iter().map(|array| array.is_live_out || !array.is_register()).collect();
    for array in scop.instructions().filter(|load| load.is_load()).filter_map(Instruction::array) {
        is_observed[array.index()] = true;
    }
    for statement in &mut scop.statements {
        statement.body = statement.body.slice(|_, instruction| {
            instruction.has_effect() && instruction.array().is_none_or(|id| is_observed[id.index()])
        });
    }
    scop.remove_empty_statements();
    Ok(())
}
