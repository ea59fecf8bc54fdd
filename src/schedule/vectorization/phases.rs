//! Splits the body of a vectorized loop into phases.
//!
//! A *vector phase* runs each instruction for all lanes at once. A *serial phase* runs all of its
//! instructions for one lane after the other, and holds what depends on itself across iterations:
//!
//! ```text
//! r = f(a[i]); sum += r * r; b[i] = r        vector: r = f(a[i]); b[i] = r
//!                                            serial: sum += r * r
//! ```
//!
//! The phases are the strongly connected components of a graph of instructions, merged by level.
//! Each array counts as one variable, which keeps the graph linear in the size of the body.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::analysis::data_sharing::DataSharing;
use crate::analysis::loop_forest::LoopSpan;
use crate::ir::{ArrayId, Body, Instruction, InstructionId, LoopId, Opcode, Scop, StmtId};

/// Phases run in ascending order. Even ones are vector phases, and odd ones serial.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Phase(u32);

impl Phase {
    pub fn is_serial(self) -> bool {
        self.0 % 2 == 1
    }

    fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A value for each instruction of a loop.
pub type InstructionMap<T> = BTreeMap<StmtId, IndexVec<InstructionId, T>>;

/// The phase of each instruction. `None` for one that every phase recomputes as it needs.
pub type PhaseMap = InstructionMap<Option<Phase>>;

/// A load or a store, in the order of the loop body.
#[derive(Clone, Copy)]
struct AccessNode {
    node: NodeIndex,
    is_store: bool,
    /// The outermost loop around it that lies inside the vectorized one.
    inner_loop: Option<LoopId>,
}

/// `sharing` classifies the arrays that `span` writes.
pub fn assign_phases(
    scop: &Scop,
    span: &LoopSpan,
    sharing: &BTreeMap<ArrayId, DataSharing>,
) -> PhaseMap {
    // A node's weight says whether it must be in a serial phase.
    let mut graph = DiGraph::<bool, ()>::new();
    let mut nodes = InstructionMap::<Option<NodeIndex>>::new();
    let mut accesses: BTreeMap<ArrayId, Vec<AccessNode>> = BTreeMap::new();
    let mut errno_writes = Vec::new();
    for id in span.statement_ids() {
        let statement = &scop.statements[id];
        let inner_loop = statement.loops.get(span.depth + 1).map(|(id, _)| *id);
        let mut own: IndexVec<InstructionId, Option<NodeIndex>> = IndexVec::new();
        for instruction in &statement.body.instructions {
            let inputs: Vec<_> = instruction.inputs().filter_map(|input| own[input]).collect();
            let array = instruction.array().filter(|array| sharing.contains_key(array));
            let is_pure = array.is_none() && !instruction.has_effect() && inputs.is_empty();
            // No buffer can hold a value for each iteration of an inner loop.
            if is_pure && (inner_loop.is_some() || is_free(instruction)) {
                own.push(None);
                continue;
            }
            let node = graph.add_node(false);
            for input in inputs {
                graph.add_edge(input, node, ());
                inner_loop.inspect(|_| _ = graph.add_edge(node, input, ()));
            }
            let access = AccessNode { node, is_store: instruction.is_store(), inner_loop };
            array.inspect(|array| accesses.entry(*array).or_default().push(access));
            if instruction.sets_errno() && scop.has_ordered_errno {
                errno_writes.push(AccessNode { is_store: true, ..access });
            }
            own.push(Some(node));
        }
        nodes.insert(id, own);
    }
    add_carried_order(&mut graph, &errno_writes);
    for (array, list) in &accesses {
        if matches!(sharing[array], DataSharing::Carried) {
            add_carried_order(&mut graph, list);
            continue;
        }
        add_memory_order(&mut graph, list.iter());
        for repeated in list.chunk_by(|a, b| a.inner_loop == b.inner_loop) {
            if repeated[0].inner_loop.is_some() {
                add_memory_order(&mut graph, repeated.iter().chain(repeated));
            }
        }
    }
    let phases = compute_levels(&graph);
    let to_phases = |own: IndexVec<InstructionId, Option<NodeIndex>>| {
        own.iter().map(|node| node.map(|node| phases[node.index()])).collect()
    };
    nodes.into_iter().map(|(id, own)| (id, to_phases(own))).collect()
}

/// The instructions of `body` whose results another phase uses, once for each such use.
pub fn list_passed_values<'a>(
    body: &'a Body,
    phases: &'a IndexVec<InstructionId, Option<Phase>>,
) -> impl Iterator<Item = InstructionId> + 'a {
    body.ids().flat_map(move |user| {
        body[user]
            .inputs()
            .filter(move |input| phases[*input].is_some() && phases[*input] != phases[user])
    })
}

fn is_free(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Constant(_) | Opcode::Invariant(_) | Opcode::Index(_))
}

/// Orders the accesses to one array across iterations, and marks them as serial.
fn add_carried_order(graph: &mut DiGraph<bool, ()>, accesses: &[AccessNode]) {
    accesses.iter().for_each(|access| graph[access.node] = true);
    add_memory_order(graph, accesses.iter().chain(accesses));
}

/// Puts each access after the last store, and each store after the loads since the last store.
fn add_memory_order<'a>(
    graph: &mut DiGraph<bool, ()>,
    accesses: impl Iterator<Item = &'a AccessNode>,
) {
    let (mut last_store, mut loads) = (None, Vec::new());
    for &AccessNode { node, is_store, .. } in accesses {
        last_store.inspect(|store| _ = graph.add_edge(*store, node, ()));
        if is_store {
            loads.drain(..).for_each(|load| _ = graph.add_edge(load, node, ()));
            last_store = Some(node);
        } else {
            loads.push(node);
        }
    }
}

/// The earliest phase of the right kind for each node.
fn compute_levels(graph: &DiGraph<bool, ()>) -> Vec<Phase> {
    let mut phases = vec![Phase::default(); graph.node_count()];
    for component in kosaraju_scc(graph).into_iter().rev() {
        let predecessors =
            component.iter().flat_map(|node| graph.neighbors_directed(*node, petgraph::Incoming));
        let earliest = predecessors.map(|node| phases[node.index()]).max().unwrap_or_default();
        let is_serial = component.iter().any(|node| graph[*node]);
        let phase = if earliest.is_serial() == is_serial { earliest } else { earliest.next() };
        component.iter().for_each(|node| phases[node.index()] = phase);
    }
    phases
}
