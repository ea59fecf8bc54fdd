//! A plan as text: its cost, its buffers and its schedule tree.

use std::fmt::{self, Display, Formatter};

use super::Plan;
use super::tree::{Remainder, ScheduleDimension, ScheduleTree};
use crate::cost::Cost;
use crate::ir::Scop;

impl Display for Cost {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { work, refills, memory } = self;
        let total = self.total();
        write!(
            out,
            "{total:.3e} cycles (work {work:.2e}, refills {refills:.2e}, memory {memory:.2e})"
        )
    }
}

impl Display for Plan {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "candidate [{}]: {}", self.transformations.join(", "), self.cost)?;
        writeln!(out, "  source order: {}", self.source_cost)?;
        for statement in &self.scop.statements.raw[..self.statements] {
            let dimensions = statement.dimensions.iter();
            let counts: Vec<_> =
                dimensions.map(|dimension| dimension.trip_count.to_string()).collect();
            writeln!(out, "  trip counts of {}: [{}]", statement.name, counts.join(", "))?;
        }
        for decision in &self.decisions {
            let names = decision.statement_names.join(", ");
            writeln!(out, "  choice for {names} at depth {}:", decision.depth)?;
            let mark = |index| if decision.selected == index { '*' } else { ' ' };
            writeln!(out, "  {} untiled: {}", mark(None), decision.untiled_cost)?;
            for (index, (name, cost)) in decision.candidates.iter().enumerate() {
                writeln!(out, "  {} {name}: {cost}", mark(Some(index)))?;
            }
        }
        for (buffer, bytes) in self.buffers() {
            writeln!(out, "  buffer {}: {bytes:#} bytes", self.scop.arrays[buffer].name)?;
        }
        write_tree(out, &self.scop, &self.tree, 1)
    }
}

/// One function for each statement, in which `i0`, `i1`, ... are its dimensions.
fn format_dimension(scop: &Scop, dimension: &ScheduleDimension) -> String {
    let functions = dimension
        .iter()
        .map(|(id, function)| format!("{}: {:#}", scop.statements[*id].name, function.to_expr()));
    format!("{{{}}}", functions.collect::<Vec<_>>().join(", "))
}

fn write_tree(out: &mut Formatter, scop: &Scop, tree: &ScheduleTree, depth: usize) -> fmt::Result {
    let mut write_line = |line: String| writeln!(out, "{:1$}{line}", "", 2 * depth);
    let mut side_trees: Vec<(&str, &ScheduleTree)> = Vec::new();
    match tree {
        ScheduleTree::Block(leaves) => {
            for leaf in leaves {
                write_line(scop.statements[leaf.statement].name.clone())?;
            }
        }
        ScheduleTree::Sequence(_) => write_line("sequence".to_owned())?,
        ScheduleTree::Filter(subdomains, _) => {
            for (id, subdomain) in subdomains {
                write_line(format!(
                    "filter {} {}",
                    scop.statements[*id].name, subdomain.instances
                ))?;
            }
        }
        ScheduleTree::ScheduleLoop(header, _) => {
            let dimension = format_dimension(scop, &header.dimension);
            let (variable, step, kind) = (&header.variable, header.step, header.kind);
            write_line(format!("loop {variable} = {dimension}, step {step}, {kind:?}"))?;
        }
        ScheduleTree::RegisterTile(tile, _) => {
            for tiled in &tile.dimensions {
                let dimension = format_dimension(scop, &tiled.dimension);
                let (symbol, size, width) = (&tiled.symbol, tiled.size, tiled.width);
                write_line(format!(
                    "register tile {symbol} = {dimension}, size {size}, width {width}"
                ))?;
            }
            if let Remainder::Separate(remainder) = &tile.remainder {
                side_trees.push(("remainder", remainder));
            }
        }
        ScheduleTree::LocalBuffer(local, _) => {
            write_line(format!("local buffer {}", scop.arrays[local.buffer].name))?;
            side_trees.push(("copy in", &local.copy_in));
            side_trees.extend(local.copy_out.as_deref().map(|copy| ("copy out", copy)));
        }
    }
    for (label, side_tree) in side_trees {
        writeln!(out, "{:1$}{label}:", "", 2 * depth + 2)?;
        write_tree(out, scop, side_tree, depth + 2)?;
    }
    tree.children().iter().try_for_each(|child| write_tree(out, scop, child, depth + 1))
}
