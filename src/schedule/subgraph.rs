//! A part of the nest that is still to be ordered, with the dependences that still matter.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use isl_sys::{Result, Set};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use super::instances::Instances;
use super::tree::{LoopKind, ScheduleDimension, SchedulePath, ScheduleTree, Subdomain};
use crate::analysis::dependences::Dependence;
use crate::analysis::pairs::distance;
use crate::ir::{Affine, Binding, Scop, StmtId, Symbol, sets};

/// A longer distance is as good as unbounded: it is a loop's constant length, not a stencil's reach.
const MAX_DISTANCE: i64 = 32;

#[derive(Clone)]
pub struct DependenceSubgraph {
    pub subsets: Vec<StatementSubset>,
    pub edges: Vec<DependenceEdge>,
    pub fixed: SchedulePath,
    /// Whether it came from index-set splitting.
    pub is_split: bool,
    /// Sets of statements that already share loops, and so must be shifted alike.
    pub fused_statements: Vec<BTreeSet<StmtId>>,
}

/// Some instances of one statement.
#[derive(Clone)]
pub struct StatementSubset {
    pub statement: StmtId,
    pub subdomain: Subdomain,
    pub binding: Binding,
}

/// The dependences from one subset to another.
#[derive(Clone)]
pub struct DependenceEdge {
    pub from: usize,
    pub to: usize,
    pub pairs: Set,
    pub commutes: bool,
    minima: Rc<RefCell<HashMap<Affine, Option<i64>>>>,
}

impl StatementSubset {
    /// An estimate of the number of instances in one iteration of the fixed loops.
    pub fn instance_count(&self) -> f64 {
        self.binding.free().map(|dim| self.subdomain.trip_counts[dim].value()).product()
    }

    /// Whether it skips values between its bounds, as one color of a checkerboard does.
    fn is_strided(&self) -> Result<bool> {
        let instances = &self.subdomain.instances;
        if !instances.involves_locals()? {
            return Ok(false);
        }
        Ok(!instances
            .clone()
            .remove_divs()
            .intersect_params(instances.clone().params())
            .is_subset(instances)?)
    }

    /// The inequalities of each convex part, in terms of the fixed loops.
    pub fn bounds(&self) -> Result<Vec<Affine>> {
        let mut bounds = Vec::new();
        for part in self.subdomain.instances.clone().remove_divs().basic_sets()? {
            bounds.extend(sets::inequalities(&part)?.iter().map(|item| self.binding.apply(item)));
        }
        Ok(bounds)
    }
}

impl DependenceEdge {
    pub fn new(from: usize, to: usize, pairs: Set, commutes: bool) -> Self {
        Self { from, to, pairs, commutes, minima: Rc::default() }
    }

    /// The same edge on fewer pairs, if any are left.
    pub fn narrowed(&self, pairs: Set) -> Result<Option<Self>> {
        Ok((!pairs.is_empty()?).then(|| Self::new(self.from, self.to, pairs, self.commutes)))
    }

    /// The minimum value of a function of the pairs, unless that is far below zero.
    pub fn minimum(&self, distance: &Affine) -> Result<Option<i64>> {
        let key = distance.without_constant();
        let cached = self.minima.borrow().get(&key).copied();
        let min = cached.map_or_else(|| sets::minimum(&self.pairs, &key), Ok)?;
        self.minima.borrow_mut().insert(key, min);
        Ok(min.map(|min| min + distance.constant).filter(|min| *min >= -MAX_DISTANCE))
    }

    pub fn maximum(&self, distance: &Affine) -> Result<Option<i64>> {
        Ok(self.minimum(&-distance.clone())?.map(|value| -value))
    }

    pub fn is_zero(&self, distance: &Affine) -> Result<bool> {
        Ok(self.minimum(distance)? == Some(0) && self.maximum(distance)? == Some(0))
    }
}

impl DependenceSubgraph {
    pub fn new(scop: &Scop, dependences: &[Dependence]) -> Self {
        let subsets = scop.statements.iter_enumerated().map(|(statement, stmt)| StatementSubset {
            statement,
            subdomain: Subdomain {
                instances: stmt.domain.clone(),
                trip_counts: stmt.dimensions.iter().map(|dim| dim.trip_count.clone()).collect(),
            },
            binding: Binding::new(stmt.rank()),
        });
        let edge = |item: &Dependence| {
            DependenceEdge::new(
                item.from.index(),
                item.to.index(),
                item.pairs.clone(),
                item.commutes,
            )
        };
        Self {
            subsets: subsets.collect(),
            edges: dependences.iter().map(edge).collect(),
            fixed: SchedulePath::default(),
            is_split: false,
            fused_statements: Vec::new(),
        }
    }

    /// The first of the subsets with the most instances.
    pub fn hottest_subset(&self) -> &StatementSubset {
        let key =
            |subset: &StatementSubset| (subset.instance_count(), subset.binding.free().count());
        let heavier = |best, next| if key(next) > key(best) { next } else { best };
        self.subsets.iter().reduce(heavier).expect("a subgraph has a subset")
    }

    pub fn statements(&self) -> BTreeSet<StmtId> {
        self.subsets.iter().map(|subset| subset.statement).collect()
    }

    pub fn has_free_dimensions(&self) -> bool {
        self.subsets.iter().any(|subset| subset.binding.free().next().is_some())
    }

    pub fn ends(&self, edge: &DependenceEdge) -> (StmtId, StmtId) {
        (self.subsets[edge.from].statement, self.subsets[edge.to].statement)
    }

    /// How far an edge's pairs are apart in a dimension.
    pub fn distance(&self, edge: &DependenceEdge, dimension: &BTreeMap<StmtId, Affine>) -> Affine {
        let (from, to) = self.ends(edge);
        let rank = self.subsets[edge.from].binding.values.len();
        distance(&dimension[&from], &dimension[&to], rank)
    }

    /// The edges that a loop in this dimension would carry.
    pub fn carried_edges(&self, dimension: &ScheduleDimension) -> Result<Vec<&DependenceEdge>> {
        let mut carried = Vec::new();
        for edge in &self.edges {
            if !edge.is_zero(&self.distance(edge, dimension))? {
                carried.push(edge);
            }
        }
        Ok(carried)
    }

    /// The kind of a plain loop in this dimension.
    pub fn classify_loop(&self, dimension: &ScheduleDimension) -> Result<LoopKind> {
        let carried = self.carried_edges(dimension)?;
        Ok(if carried.is_empty() {
            LoopKind::Independent
        } else if carried.iter().all(|edge| edge.commutes || edge.from < edge.to) {
            LoopKind::Vectorizable
        } else {
            LoopKind::Sequential
        })
    }

    /// Whether every subset moves along the dimension.
    pub fn spans(&self, dimension: &ScheduleDimension) -> bool {
        self.subsets
            .iter()
            .all(|subset| subset.binding.pivot(&dimension[&subset.statement]).is_some())
    }

    /// What is left to order inside a loop whose variable `symbol` equals `dimension`.
    pub fn fix(&self, dimension: &ScheduleDimension, symbol: Symbol) -> Result<Self> {
        let mut inside =
            Self { edges: Vec::new(), fixed: self.fixed.with(dimension, symbol), ..self.clone() };
        for subset in &mut inside.subsets {
            subset.binding.fix(&dimension[&subset.statement], Affine::symbol(symbol));
        }
        for edge in &self.edges {
            let distance = self.distance(edge, dimension);
            if edge.is_zero(&distance)? {
                inside.edges.push(edge.clone());
            } else if edge.minimum(&distance)? <= Some(0) {
                let same = distance.zero(sets::rank(&edge.pairs)?);
                inside.edges.extend(edge.narrowed(edge.pairs.clone().intersect(same))?);
            }
        }
        Ok(inside)
    }

    /// These subsets alone, in this order.
    pub fn subgraph(&self, members: &[usize]) -> Self {
        let index = |subset: usize| members.iter().position(|member| *member == subset);
        let renumber = |edge: &DependenceEdge| {
            Some(DependenceEdge { from: index(edge.from)?, to: index(edge.to)?, ..edge.clone() })
        };
        Self {
            subsets: members.iter().map(|member| self.subsets[*member].clone()).collect(),
            edges: self.edges.iter().filter_map(renumber).collect(),
            fixed: self.fixed.clone(),
            is_split: self.is_split,
            fused_statements: Vec::new(),
        }
    }

    /// The strongly connected components, in an order that keeps to the source's where it may.
    pub fn strongly_connected_components(&self) -> Vec<Vec<usize>> {
        let mut graph = DiGraphMap::<usize, ()>::new();
        (0..self.subsets.len()).for_each(|subset| _ = graph.add_node(subset));
        graph.extend(
            self.edges.iter().filter(|edge| !edge.commutes).map(|edge| (edge.from, edge.to)),
        );
        let mut waiting = tarjan_scc(&graph);
        waiting.iter_mut().for_each(|component| component.sort_unstable());
        waiting.sort();
        let mut is_placed = vec![false; self.subsets.len()];
        let mut ordered = Vec::new();
        while !waiting.is_empty() {
            let is_ready = |component: &Vec<usize>| {
                let mut sources = component
                    .iter()
                    .flat_map(|subset| graph.neighbors_directed(*subset, petgraph::Incoming));
                sources.all(|source| is_placed[source] || component.contains(&source))
            };
            let next = waiting
                .remove(waiting.iter().position(is_ready).expect("components form no cycle"));
            next.iter().for_each(|subset| is_placed[*subset] = true);
            ordered.push(next);
        }
        ordered
    }

    /// Each statement's subsets as one part.
    pub fn subdomains(&self) -> BTreeMap<StmtId, Subdomain> {
        let mut parts: BTreeMap<StmtId, Subdomain> = BTreeMap::new();
        for subset in &self.subsets {
            let merge = |part: &mut Subdomain| {
                part.instances =
                    part.instances.clone().union(&subset.subdomain.instances).coalesce();
                let pairs = part.trip_counts.iter_mut().zip(&subset.subdomain.trip_counts);
                pairs.for_each(|(extent, other)| *extent = extent.max(other));
            };
            parts
                .entry(subset.statement)
                .and_modify(merge)
                .or_insert_with(|| subset.subdomain.clone());
        }
        parts
    }

    /// The instances of one iteration of the fixed loops.
    pub fn instances(&self) -> Result<Instances> {
        let all = Instances(
            self.subdomains().into_iter().map(|(id, part)| (id, part.instances)).collect(),
        );
        self.fixed
            .0
            .iter()
            .try_fold(all, |all, (dimension, symbol)| all.within(dimension, *symbol, 1))
    }

    /// Keeps `tree`, which orders this subgraph of `whole`, from the other subsets of its statements.
    pub fn filtered(&self, whole: &Self, tree: ScheduleTree) -> ScheduleTree {
        let count = |subgraph: &Self, id| {
            subgraph.subsets.iter().filter(|subset| subset.statement == id).count()
        };
        let mut parts = self.subdomains();
        parts.retain(|id, _| count(self, *id) < count(whole, *id));
        if parts.is_empty() { tree } else { ScheduleTree::Filter(parts, Box::new(tree)) }
    }

    /// Whether the bounds of what is still free do not depend on `symbol`.
    pub fn is_uniform_in(&self, symbol: Symbol) -> Result<bool> {
        for subset in &self.subsets {
            if subset.is_strided()?
                || subset
                    .bounds()?
                    .iter()
                    .any(|item| item.has_symbol(symbol) && item.has_dimensions())
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
