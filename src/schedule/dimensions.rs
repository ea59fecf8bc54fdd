//! Finds dimensions in which no dependence points backwards.
//!
//! A search starts from one dimension of the hottest statement and gives each other statement the
//! function that plays the same part, or else keeps its dependences shortest.
//! Constant shifts then make every distance
//! non-negative, if any can. In LU, the dimension `k` of `a[i][j] -= a[i][k] * a[k][j]` pairs with the
//! dimension `j` of `a[i][j] /= a[j][j]`.

use std::collections::BTreeMap;
use std::rc::Rc;

use isl_sys::Result;

use super::subgraph::{DependenceEdge, DependenceSubgraph, StatementSubset};
use super::tree::ScheduleDimension;
use crate::ir::{Affine, Scop, Statement, StmtId, Symbol};

type Functions = BTreeMap<StmtId, Affine>;

/// A dimension that may be the subgraph's outermost loop.
#[derive(Clone)]
pub struct LegalDimension {
    pub dimension: ScheduleDimension,
    /// The dimension of the hottest statement that it follows.
    pub iteration_dimension: usize,
    /// Whether it carries no dependence and every subset moves along it.
    pub is_parallel: bool,
}

impl DependenceSubgraph {
    /// At most one legal dimension for each free dimension of the hottest statement.
    pub fn find_legal_dimensions(&self, scop: &Scop) -> Result<Vec<LegalDimension>> {
        let mut legal_dimensions = Vec::new();
        for dim in self.hottest_subset().binding.free() {
            for sign in [1, -1] {
                let Some(functions) = self.align(scop, dim, sign)? else { continue };
                if let Some(dimension) = self.shifted(functions)? {
                    let is_parallel =
                        self.spans(&dimension) && self.carried_edges(&dimension)?.is_empty();
                    legal_dimensions.push(LegalDimension {
                        dimension,
                        iteration_dimension: dim,
                        is_parallel,
                    });
                    break;
                }
            }
        }
        Ok(legal_dimensions)
    }

    /// The minimum legal skew of the hottest statement's `dim` by `by`, and the result.
    pub fn skewed(
        &self,
        scop: &Scop,
        dim: usize,
        by: &ScheduleDimension,
    ) -> Result<Option<(i64, ScheduleDimension)>> {
        const MAX_SKEW: i64 = 8;
        for sign in [1, -1] {
            let Some(functions) = self.align(scop, dim, sign)? else { continue };
            for skew in 0..=MAX_SKEW {
                if let Some(dimension) = self.shifted(add(&functions, by, skew))? {
                    return Ok(Some((skew, dimension)));
                }
            }
        }
        Ok(None)
    }

    /// The outermost source loop around all subsets that is not yet settled. It is always legal.
    pub fn find_source_dimension(&self, scop: &Scop) -> Result<Option<ScheduleDimension>> {
        for (source_loop, _) in &scop.statements[self.subsets[0].statement].loops {
            let iterator = |id: StmtId| Some((id, scop.statements[id].iterator(*source_loop)?));
            let Some(functions) = self.statements().into_iter().map(iterator).collect() else {
                break;
            };
            let dimension: ScheduleDimension = Rc::new(functions);
            // A loop along a step of two or more settles no dimension, and must not be chosen again.
            let is_same = |(fixed, _): &(ScheduleDimension, Symbol)| {
                dimension.iter().all(|(id, function)| fixed.get(id) == Some(function))
            };
            let settles = |subset: &StatementSubset| {
                subset.binding.pivot(&dimension[&subset.statement]).is_some()
            };
            if self.fixed.0.iter().any(is_same) && !self.subsets.iter().any(settles) {
                continue;
            }
            let moves = |subset: &StatementSubset| {
                subset.binding.apply(&dimension[&subset.statement]).has_dimensions()
            };
            if self.subsets.iter().any(moves) || !self.carried_edges(&dimension)?.is_empty() {
                return Ok(Some(dimension));
            }
        }
        Ok(None)
    }

    /// Gives every statement a function whose distances from the others have a lower bound.
    fn align(&self, scop: &Scop, dim: usize, sign: i64) -> Result<Option<Functions>> {
        let hottest = self.hottest_subset().statement;
        let mut functions = Functions::from([(hottest, Affine::dimension(dim) * sign)]);
        let in_source = scop.statements[hottest].dimensions[dim].in_source.clone() * sign;
        if self.count_unbounded_edges(&functions, hottest)?.is_none() {
            return Ok(None);
        }
        // The same function of the same source loops, which is right for most nests.
        let corresponding_function = |id: StmtId| {
            let statement = &scop.statements[id];
            let shared = statement.common_depth(&scop.statements[hottest]);
            let iterators: Vec<Affine> =
                statement.loops.iter().map(|pair| pair.1.clone()).collect();
            in_source
                .dimensions()
                .all(|(depth, _)| depth < shared)
                .then(|| in_source.at(&iterators))
        };
        let corresponding_functions = self.subsets.iter().map(|subset| {
            Some((
                subset.statement,
                corresponding_function(subset.statement).filter(|item| is_usable(subset, item))?,
            ))
        });
        if let Some(corresponding_functions) =
            corresponding_functions.collect::<Option<Functions>>()
            && self.has_bounded_distances(self.edges.iter(), &corresponding_functions)?
        {
            return Ok(Some(corresponding_functions));
        }
        let part = find_store_positions(&scop.statements[hottest], dim);
        while let Some(subset) = self.select_next_subset(&functions) {
            let statement = &scop.statements[subset.statement];
            let dims = (0..statement.rank()).map(Affine::dimension);
            let subscripts = statement
                .body
                .accesses()
                .flat_map(|(_, array_ref)| array_ref.subscripts.iter().cloned());
            let current: Vec<Affine> = dims.chain(subscripts.filter(Affine::is_linear)).collect();
            let signed = [sign, -sign]
                .into_iter()
                .flat_map(|sign| current.iter().map(move |item| item.clone() * sign));
            let (mut tried, mut best) = (Vec::new(), None);
            for candidate in
                corresponding_function(subset.statement).into_iter().chain(signed).chain([0.into()])
            {
                if !is_usable(subset, &candidate) || tried.contains(&candidate.without_constant()) {
                    continue;
                }
                tried.push(candidate.without_constant());
                functions.insert(subset.statement, candidate.clone());
                let Some(unbounded_count) =
                    self.count_unbounded_edges(&functions, subset.statement)?
                else {
                    continue;
                };
                let dim = subset.binding.pivot(&candidate);
                let mismatch = (
                    dim.map(|dim| find_store_positions(statement, dim)).as_ref() != Some(&part),
                    unbounded_count,
                );
                if best.as_ref().is_none_or(|(min, _)| mismatch < *min) {
                    best = Some((mismatch, candidate));
                }
                if mismatch == (false, 0) {
                    break;
                }
            }
            let Some((_, chosen)) = best else { return Ok(None) };
            functions.insert(subset.statement, chosen);
        }
        Ok(Some(functions))
    }

    /// The subset without a function that has most edges to those with one.
    fn select_next_subset(&self, functions: &Functions) -> Option<&StatementSubset> {
        let neighbors = |subset: &&StatementSubset| {
            let joins = |a, b| a == subset.statement && functions.contains_key(&b);
            self.edges
                .iter()
                .map(|edge| self.ends(edge))
                .filter(|&(a, b)| joins(a, b) || joins(b, a))
                .count()
        };
        self.subsets
            .iter()
            .rev()
            .filter(|subset| !functions.contains_key(&subset.statement))
            .max_by_key(neighbors)
    }

    /// How many edges of `statement` have no longest distance; `None` if one has no shortest.
    fn count_unbounded_edges(
        &self,
        functions: &Functions,
        statement: StmtId,
    ) -> Result<Option<usize>> {
        let edges = self.edges.iter().filter(|edge| {
            let (from, to) = self.ends(edge);
            (from == statement || to == statement)
                && functions.contains_key(&from)
                && functions.contains_key(&to)
        });
        let edges: Vec<_> = edges.filter(|edge| !edge.commutes).collect();
        if !self.has_bounded_distances(edges.iter().copied(), functions)? {
            return Ok(None);
        }
        let mut unbounded_count = 0;
        for edge in &edges {
            unbounded_count +=
                usize::from(edge.maximum(&self.distance(edge, functions))?.is_none());
        }
        Ok(Some(unbounded_count))
    }

    fn has_bounded_distances<'l>(
        &self,
        edges: impl Iterator<Item = &'l DependenceEdge>,
        functions: &Functions,
    ) -> Result<bool> {
        for edge in edges.filter(|edge| !edge.commutes) {
            if edge.minimum(&self.distance(edge, functions))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds a constant to each function so that no distance is negative, and so that all are zero
    /// where that is possible.
    pub fn shifted(&self, functions: Functions) -> Result<Option<ScheduleDimension>> {
        // `(from, to, least)` asks for `shift[to] - shift[from] + least >= 0`.
        let (mut forward, mut exact) = (Vec::new(), Some(Vec::new()));
        for edge in self.edges.iter().filter(|edge| !edge.commutes) {
            let ((from, to), distance) = (self.ends(edge), self.distance(edge, &functions));
            let Some(min) = edge.minimum(&distance)? else { return Ok(None) };
            forward.push((from, to, min));
            match &mut exact {
                Some(both) if edge.maximum(&distance)? == Some(min) => {
                    both.extend([(from, to, min), (to, from, -min)]);
                }
                _ => exact = None,
            }
        }
        let solve = |mut constraints: Vec<(StmtId, StmtId, i64)>| {
            for set in &self.fused_statements {
                constraints.extend(
                    set.iter()
                        .zip(set.iter().skip(1))
                        .flat_map(|(a, b)| [(*a, *b, 0), (*b, *a, 0)]),
                );
            }
            let mut shifts: BTreeMap<StmtId, i64> = functions.keys().map(|id| (*id, 0)).collect();
            for _ in 0..=functions.len() {
                let before = shifts.clone();
                for (from, to, min) in &constraints {
                    shifts.insert(*to, shifts[to].max(shifts[from] - min));
                }
                if shifts == before {
                    return Some(shifts);
                }
            }
            None
        };
        let shifts = exact.and_then(solve).or_else(|| solve(forward));
        Ok(shifts.map(|shifts| {
            Rc::new(functions.iter().map(|(id, item)| (*id, item.clone() + shifts[id])).collect())
        }))
    }
}

/// `functions + factor * other`.
pub fn add(functions: &Functions, other: &Functions, factor: i64) -> Functions {
    functions
        .iter()
        .map(|(id, function)| (*id, function.clone() + other[id].clone() * factor))
        .collect()
}

/// Whether a loop over the function would settle one dimension of the subset, or none.
fn is_usable(subset: &StatementSubset, function: &Affine) -> bool {
    subset.binding.pivot(function).is_some() || !subset.binding.apply(function).has_dimensions()
}

/// Which subscripts of its first store, counted from the last, follow the statement's dimension.
fn find_store_positions(statement: &Statement, dim: usize) -> Vec<usize> {
    let subscripts =
        statement.body.stores().take(1).flat_map(|array_ref| array_ref.subscripts.iter().rev());
    subscripts
        .enumerate()
        .filter(|(_, item)| item.has_dimension(dim))
        .map(|(position, _)| position)
        .collect()
}
