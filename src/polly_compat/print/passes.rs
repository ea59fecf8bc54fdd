//! What the passes report, in Polly's layout.

use super::{IrNames, NamedScop, TextBuffer};
use crate::transforms::scalars::{DelicmCounts, ForwardCounts, SimplifyCounts};

/// `print<polly-detect>`, for the nests of one function that have a model.
pub fn detection<'a>(function: &str, nests: impl IntoIterator<Item = &'a dyn IrNames>) -> String {
    let mut out = TextBuffer::default();
    out.line(0, format!("Detected Scops in Function {function}"));
    for (entry, exit) in nests.into_iter().map(IrNames::region) {
        out.line(0, format!("Valid Region for Scop: {entry} => {exit}"));
    }
    out.0 + "\n"
}

/// `print<polly-optree>`
pub fn optree(named_scop: NamedScop, counts: &ForwardCounts) -> String {
    let mut out = named_scop.heading("Forward operand tree");
    out.statistics(&[
        ("Instructions copied:", counts.instructions),
        ("Known loads forwarded:", counts.known_loads),
        ("Reloads:", counts.reloads),
        ("Read-only accesses copied:", counts.read_only),
        ("Operand trees forwarded:", counts.trees),
        ("Statements with forwarded operand trees:", counts.statements),
    ]);
    match counts.trees {
        0 => out.line(0, "ForwardOpTree executed, but did not modify anything"),
        _ => named_scop.after(&mut out, true),
    }
    out.0
}

/// `print<polly-simplify>`
pub fn simplify(named_scop: NamedScop, counts: &SimplifyCounts) -> String {
    let mut out = named_scop.heading("Simplify");
    out.statistics(&[
        ("Empty domains removed:", counts.empty_domains),
        ("Overwrites removed:", counts.overwrites),
        ("Redundant writes removed:", counts.redundant_writes),
        ("Dead accesses removed:", counts.dead_accesses),
        ("Dead instructions removed:", counts.dead_instructions),
        ("Stmts removed:", counts.statements),
    ]);
    if *counts == SimplifyCounts::default() {
        out.line(0, "SCoP could not be simplified");
    } else {
        named_scop.after(&mut out, false);
    }
    out.0
}

/// `print<polly-delicm>`
pub fn delicm(named_scop: NamedScop, counts: &DelicmCounts) -> String {
    let mut out = named_scop.heading("DeLICM/DePRE");
    out.line(0, "DeLICM result:");
    out.statistics(&[
        ("Compatible overwrites:", counts.compatible_stores),
        ("Overwrites mapped to: ", counts.chosen_stores),
        ("Value scalars mapped: ", counts.values),
        ("PHI scalars mapped:   ", counts.phis),
        ("Scalars coalesced:    ", counts.coalesced),
    ]);
    match counts.chosen_stores + counts.coalesced {
        0 => out.line(0, "No modification has been made"),
        _ => named_scop.after(&mut out, false),
    }
    out.0
}

impl NamedScop<'_> {
    fn heading(&self, pass: &str) -> TextBuffer {
        let (function, (entry, exit)) = (self.names.function(), self.names.region());
        let region = format!("region: '{entry} => {exit}' in function '{function}'");
        TextBuffer(format!("Printing analysis 'Polly - {pass}' for {region}:\n"))
    }

    fn after(&self, out: &mut TextBuffer, with_instructions: bool) {
        out.line(0, if with_instructions { "After statements {" } else { "After accesses {" });
        for statement in &self.scop.statements {
            out.line(4, &statement.name);
            self.accesses(out, statement);
            if with_instructions {
                self.instructions(out, statement);
            }
        }
        out.line(0, "}");
    }
}

impl TextBuffer {
    fn statistics(&mut self, counters: &[(&str, usize)]) {
        self.line(0, "Statistics {");
        for (label, count) in counters {
            self.line(4, format!("{label} {count}"));
        }
        self.line(0, "}");
    }
}
