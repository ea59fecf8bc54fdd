//! Lowers a plan to a loop AST: loops with bounds, conditions, and blocks of vector code.
//! The AST contains no isl objects.

mod guards;
mod hints;
mod indexed_loads;
mod inspector;
#[cfg(test)]
mod interpreter;
mod loops;
mod neighbors;
mod notation;
mod padding;
mod parallel;
mod peel;
mod prefetch;
mod print;
mod promotion;
pub mod records;
mod registers;
mod row_vectors;
mod skip_regions;
mod stride;
#[cfg(test)]
mod tests;
mod transpose;
mod widening;

use std::cell::RefCell;

use isl_sys::{Result, Set};

use crate::ir::{Body, Expr, Scop, Symbol};
use crate::schedule::tree::{
    Leaf, LocalBuffer, RegisterTile, RegisterTileDimension, Remainder, SchedulePath, ScheduleTree,
};
use crate::schedule::{Instances, Plan};
use padding::PaddingRequests;
use promotion::PromotedRefs;
use registers::Registers;
use widening::Widener;

pub use hints::LoopHint;
pub use inspector::split_inspectors;
pub use parallel::ParallelLoop;
pub use print::listing;
pub use row_vectors::AlignedStart;
pub use skip_regions::{BlockItem, find_skip_regions, is_lane_predicate, strip_broadcast};

/// The most disjuncts in a condition that guards a loop.
const MAX_CASES: usize = 4;

#[derive(Debug)]
pub enum AstNode {
    Block(Body),
    If { condition: Expr, then: Vec<AstNode>, otherwise: Vec<AstNode> },
    ForLoop(ForLoop),
    ParallelLoop(ParallelLoop),
    Aligned(AlignedStart),
}

impl AstNode {
    fn bodies_mut(&mut self) -> Vec<&mut [AstNode]> {
        match self {
            Self::Block(_) => Vec::new(),
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::ForLoop(ForLoop { body, .. })
            | Self::ParallelLoop(ParallelLoop { body, .. })
            | Self::Aligned(AlignedStart { body, .. }) => vec![body],
        }
    }
}

/// `for (variable = lower; variable <= upper; variable += step) body`.
#[derive(Debug)]
pub struct ForLoop {
    pub variable: Symbol,
    pub lower: Expr,
    pub upper: Expr,
    pub step: i64,
    /// Whether it is known to run at least once.
    pub is_entered: bool,
    /// A limit on `upper - lower + 1`, if it has a constant one.
    pub max_span: Option<i64>,
    pub hint: LoopHint,
    /// How many vectors of iterations LLVM should run at once.
    pub interleave: u32,
    pub body: Vec<AstNode>,
}

/// The loop AST of one plan.
#[derive(Default)]
pub struct LoopAst {
    pub nodes: Vec<AstNode>,
    /// The number of leading `nodes` that are inspectors.
    inspector_count: usize,
    registers: Registers,
}

pub fn lower(plan: &Plan) -> Result<LoopAst> {
    let registers = Registers::default();
    let context = LoweringContext {
        plan,
        scop: &plan.scop,
        registers: &registers,
        instances: Instances::all(&plan.scop, &plan.tree),
        known: plan.scop.context.clone(),
        path: SchedulePath::default(),
        lanes: Vec::new(),
        promoted: PromotedRefs::new(),
        enclosing_buffers: Vec::new(),
        padding_requests: &RefCell::default(),
        padded_copy: None,
        predicated_dimensions: Vec::new(),
    };
    let mut nodes = context.lower_inspectors()?;
    let inspector_count = nodes.len();
    nodes.extend(context.lower(&plan.tree)?);
    Ok(LoopAst { nodes, inspector_count, registers })
}

/// `bodies` for all lanes of `dimensions`, as one block without promoted references.
pub fn widen_block(
    scop: &Scop,
    target: &crate::target::Target,
    dimensions: &[RegisterTileDimension],
    bodies: &[Body],
) -> Body {
    let (promoted, registers) = (PromotedRefs::new(), Registers::default());
    let widener = Widener::new(scop, target, dimensions, &promoted, &registers);
    let positions = widener.list_jammed_positions();
    widener.widen(bodies.iter(), &positions)
}

pub fn insert_prefetches(plan: &Plan, ast: &mut LoopAst) {
    prefetch::add_prefetches(&plan.scop, &mut ast.nodes[ast.inspector_count..]);
}

pub fn vectorize_rows(plan: &Plan, ast: &mut LoopAst) {
    let registers = &ast.registers;
    row_vectors::RowVectorizer { scop: &plan.scop, target: &plan.target, registers }
        .vectorize(&mut ast.nodes[ast.inspector_count..]);
}

#[derive(Clone)]
struct LoweringContext<'a> {
    plan: &'a Plan,
    scop: &'a Scop,
    registers: &'a Registers,
    instances: Instances,
    /// What holds of the parameters and the loop variables here.
    known: Set,
    path: SchedulePath,
    /// The dimensions of the enclosing register tiles.
    lanes: Vec<RegisterTileDimension>,
    promoted: PromotedRefs,
    /// Each with the instances of its copy-in.
    enclosing_buffers: Vec<(&'a LocalBuffer, Set)>,
    padding_requests: &'a RefCell<PaddingRequests>,
    /// Within a copy-in: the subtree after which the buffer's padding is filled.
    padded_copy: Option<(&'a LocalBuffer, &'a ScheduleTree)>,
    /// The dimensions of a padded tile whose empty lanes need predicates.
    predicated_dimensions: Vec<RegisterTileDimension>,
}

/// Visits every block of `nodes`.
pub fn for_each_block(nodes: &[AstNode], visit: &mut impl FnMut(&Body)) {
    for node in nodes {
        match node {
            AstNode::Block(body) => visit(body),
            AstNode::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| for_each_block(arm, visit))
            }
            AstNode::ForLoop(ForLoop { body, .. })
            | AstNode::ParallelLoop(ParallelLoop { body, .. })
            | AstNode::Aligned(AlignedStart { body, .. }) => for_each_block(body, visit),
        }
    }
}

fn build_if(condition: Expr, then: Vec<AstNode>, otherwise: Vec<AstNode>) -> Vec<AstNode> {
    match condition.as_constant() {
        Some(0) => otherwise,
        Some(_) => then,
        None if then.is_empty() && otherwise.is_empty() => Vec::new(),
        None => vec![AstNode::If { condition, then, otherwise }],
    }
}

impl LoweringContext<'_> {
    fn lower(&self, tree: &ScheduleTree) -> Result<Vec<AstNode>> {
        let context = Self { instances: self.instances.of(tree), ..self.clone() };
        let mut nodes = match tree {
            ScheduleTree::Block(leaves) => context.lower_block(leaves)?,
            ScheduleTree::ScheduleLoop(..) => {
                context.if_nonempty(|inner| inner.lower_loop(tree))?
            }
            ScheduleTree::RegisterTile(tile, _) => {
                context.if_nonempty(|inner| inner.lower_register_tile(tree, tile))?
            }
            ScheduleTree::LocalBuffer(local, body) => context.lower_local_buffer(local, body)?,
            ScheduleTree::Sequence(_) | ScheduleTree::Filter(..) => {
                let children = tree.children().iter().map(|child| context.lower(child));
                children.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
        };
        if let Some((local, _)) = self.padded_copy.filter(|(_, copy)| std::ptr::eq(*copy, tree)) {
            nodes.extend(context.lower_padding(local)?);
        }
        Ok(nodes)
    }

    fn lower_local_buffer(&self, local: &LocalBuffer, body: &ScheduleTree) -> Result<Vec<AstNode>> {
        let instances = self.instances.copies(local, false)?;
        let mut inside: LoweringContext = self.clone();
        inside.enclosing_buffers.extend(instances.0.values().map(|filled| (local, filled.clone())));
        // The body comes first, because it decides whether the padding must be filled.
        let body = inside.lower(body)?;
        let padded_copy = inside.find_tile_copy(local).map(|copy| (local, copy));
        let mut nodes =
            LoweringContext { instances, padded_copy, ..self.clone() }.lower(&local.copy_in)?;
        nodes.extend(body);
        if let Some(copy_out) = &local.copy_out {
            let instances = self.instances.copies(local, true)?;
            nodes.extend(Self { instances, ..self.clone() }.lower(copy_out)?);
        }
        Ok(nodes)
    }

    /// Runs `inner` only where there are instances, as far as a simple condition can tell.
    fn if_nonempty(
        &self,
        inner: impl FnOnce(&Self) -> Result<Vec<AstNode>>,
    ) -> Result<Vec<AstNode>> {
        let Some(mut condition) = self.instances.params() else { return Ok(Vec::new()) };
        condition = condition.gist(&self.known).coalesce();
        if condition.is_disjoint(&self.known)? {
            return Ok(Vec::new());
        }
        // A few cases, as in `flag != 0`, are cheaper to test here than inside the loops.
        let cases = condition.n_basic_set()?;
        if cases > MAX_CASES || (cases > 1 && condition.involves_locals()?) {
            condition = condition.remove_divs().unshifted_simple_hull().into();
        }
        let context = Self { known: self.known.clone().intersect(&condition), ..self.clone() };
        Ok(build_if(Expr::from_set(&condition)?, inner(&context)?, Vec::new()))
    }

    fn lower_register_tile(
        &self,
        tree: &ScheduleTree,
        tile: &RegisterTile,
    ) -> Result<Vec<AstNode>> {
        let body = &tree.children()[0];
        let mut full = Self {
            path: self.path.inside(tree),
            lanes: [&self.lanes[..], &tile.dimensions].concat(),
            ..self.clone()
        };
        let remainder = match &tile.remainder {
            Remainder::Padded => {
                full.predicated_dimensions
                    .extend(self.protect_empty_lanes(tree, &tile.dimensions)?);
                return full.lower(body);
            }
            Remainder::Absent => return full.lower(body),
            Remainder::ScalarLoops => tile.as_loops(body),
            Remainder::Separate(remainder) => (**remainder).clone(),
        };
        let Some(partial) = self.instances.with_empty_lanes(self.scop, tree, &self.path)? else {
            return Ok(Vec::new());
        };
        let condition = self.known.clone().subtract(partial.gist(&self.known)).coalesce();
        if condition.is_empty()? {
            return self.lower(&remainder);
        }
        if condition.n_basic_set()? == 1 {
            full.known = condition.clone();
        }
        let condition = Expr::from_set(&condition.gist(&self.known))?;
        let otherwise = if condition == Expr::TRUE { Vec::new() } else { self.lower(&remainder)? };
        Ok(build_if(condition, full.lower(body)?, otherwise))
    }

    fn lower_block(&self, leaves: &[Leaf]) -> Result<Vec<AstNode>> {
        let mut guarded = Vec::new();
        for leaf in leaves {
            let Some(instances) = self.instances.0.get(&leaf.statement) else { continue };
            let guard = instances.clone().params().gist(&self.known).coalesce();
            let body = self.predicate_empty_lanes(leaf, self.path.bind(self.scop, leaf))?;
            guarded.push((Expr::from_set(&guard)?, body));
        }
        let runs: Vec<_> = guarded.chunk_by(|a, b| a.0 == b.0).collect();
        // Lanes are the outer order, so runs with different guards alternate for each of them.
        let positions = self.create_widener().list_jammed_positions();
        let mut nodes = Vec::new();
        for positions in positions.chunks(if runs.len() > 1 { 1 } else { positions.len() }) {
            for run in &runs {
                let body = self.create_widener().widen(run.iter().map(|(_, body)| body), positions);
                nodes.extend(build_if(run[0].0.clone(), vec![AstNode::Block(body)], Vec::new()));
            }
        }
        Ok(nodes)
    }

    fn create_widener(&self) -> Widener<'_> {
        Widener::new(self.scop, &self.plan.target, &self.lanes, &self.promoted, self.registers)
    }
}
