//! The source's loops, as ranges of consecutive statements.

use std::ops::Range;

use crate::ir::{LoopId, Scop, Statement, StmtId};

/// One source loop with everything inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopSpan {
    pub id: LoopId,
    /// The number of loops around it, which is also the index of its iterator.
    pub depth: usize,
    statements: Range<usize>,
}

/// An entry of a loop body.
#[derive(Clone, Debug)]
pub enum BodyItem {
    Statement(StmtId),
    Loop(LoopSpan),
}

impl LoopSpan {
    pub fn statement_ids(&self) -> impl DoubleEndedIterator<Item = StmtId> + Clone + use<> {
        self.statements.clone().map(StmtId::new)
    }

    pub fn statements<'a>(&self, scop: &'a Scop) -> impl Iterator<Item = &'a Statement> + use<'a> {
        scop.statements.raw[self.statements.clone()].iter()
    }

    pub fn contains(&self, statement: StmtId) -> bool {
        self.statements.contains(&statement.index())
    }

    /// The statements and loops directly inside the loop.
    pub fn list_items(&self, scop: &Scop) -> Vec<BodyItem> {
        list_items(scop, self.statements.clone(), self.depth + 1)
    }

    pub fn is_innermost(&self, scop: &Scop) -> bool {
        self.statements(scop).all(|statement| statement.loops.len() == self.depth + 1)
    }
}

/// The statements and loops that no loop surrounds.
pub fn list_outermost_items(scop: &Scop) -> Vec<BodyItem> {
    list_items(scop, 0..scop.statements.len(), 0)
}

fn list_items(scop: &Scop, statements: Range<usize>, depth: usize) -> Vec<BodyItem> {
    let mut items = Vec::new();
    for index in statements {
        match (scop.statements[index].loops.get(depth), items.last_mut()) {
            (None, _) => items.push(BodyItem::Statement(StmtId::new(index))),
            (Some((id, _)), Some(BodyItem::Loop(span))) if span.id == *id => {
                span.statements.end = index + 1;
            }
            (Some(&(id, _)), _) => {
                items.push(BodyItem::Loop(LoopSpan { id, depth, statements: index..index + 1 }));
            }
        }
    }
    items
}
