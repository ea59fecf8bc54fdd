//! The counters of `polly-optree` that `-stats` prints.

use isl_sys::Result;

use super::ForwardCounts;
use crate::diagnostics::statistics;
use crate::ir::{MemoryKind, Scop};

const PASS: &str = "polly-optree";

/// For each kind of write that remains: overall, and in loops.
const VALUE_WRITES: [&str; 2] = [
    "Number of scalar value writes after OpTree",
    "Number of scalar value writes in loops after OpTree",
];
const PHI_WRITES: [&str; 2] = [
    "Number of scalar phi writes after OpTree",
    "Number of scalar phi writes in loops after OpTree",
];
/// Writes, to scalars or arrays, of which all instances go to one element.
const SINGLETON_WRITES: [&str; 2] =
    ["Number of singleton writes after OpTree", "Number of singleton writes in loops after OpTree"];

pub fn record_forwarding(scop: &Scop, counts: &ForwardCounts) -> Result<()> {
    for (description, count) in [
        ("Number of copied instructions", counts.instructions),
        ("Number of forwarded known loads", counts.known_loads),
        ("Number of reloaded values", counts.reloads),
        ("Number of copied read-only accesses", counts.read_only),
        ("Number of forwarded operand trees", counts.trees),
        ("Number of statements with forwarded operand trees", counts.statements),
        ("Number of modified SCoPs", counts.trees.min(1)),
        ("Number of analyses that ran out of operations", counts.out_of_budget.into()),
    ] {
        statistics::add(PASS, description, count);
    }
    for statement in &scop.statements {
        let count = |[overall, in_loops]: [&'static str; 2]| {
            statistics::add(PASS, overall, 1);
            statistics::add(PASS, in_loops, statement.loops.len().min(1));
        };
        for (_, access) in statement.body.indexed_stores() {
            let elements = || statement.domain.clone().apply(statement.build_relation(access));
            match scop.arrays[access.array].kind {
                MemoryKind::Value => count(VALUE_WRITES),
                MemoryKind::Phi | MemoryKind::ExitPhi => count(PHI_WRITES),
                MemoryKind::Array if elements().is_singleton()? => {}
                MemoryKind::Array => continue,
            }
            count(SINGLETON_WRITES);
        }
    }
    Ok(())
}
