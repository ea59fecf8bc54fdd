//! Coordinates in which a statement's subscripts are simple.
//!
//! LLVM counts every loop from zero, so `for (j = i; j < n; j++) c[i][j]` arrives as `c[i][i + j']`.
//! Taking the subscript `i + j'` as an axis in place of `j'` restores `c[i][j]`. The change is
//! unimodular, and the source order stays expressible through [`Stmt::loops`].

use isl_sys::{Result, Set};

use crate::analysis::windows;
use crate::ir::{
    Affine, Binding, BoundSet, Expr, ExprOp, IterationDimension, Scop, Statement, Symbol,
    TripCount, sets,
};

impl Scop {
    pub fn normalize_domains(mut self) -> Result<Self> {
        for statement in &mut self.statements {
            *statement = normalize_domain(statement)?;
            while let Some(flat) = undo_manual_tiling(statement)? {
                *statement = flat;
            }
            while let Some(sliding) = windows::with_relative_window(statement)? {
                *statement = sliding;
            }
        }
        windows::shorten(&mut self.statements.raw)?;
        // Where all data lies along one axis, that axis is as long as a matrix is large.
        let subscripted = |statement: &Statement| {
            (0..statement.rank())
                .filter(|axis| statement.body.accesses().any(|(_, cell)| cell.has_dimension(*axis)))
                .collect::<Vec<_>>()
        };
        if self.statements.iter().all(|statement| subscripted(statement).len() <= 1) {
            for statement in &mut self.statements {
                for axis in subscripted(statement) {
                    let count = &mut statement.dimensions[axis].trip_count;
                    if axis > 0
                        && count.is_assumed()
                        && let Some(expression) = count.expression().cloned()
                    {
                        *count = count.scale(count.value()).with_expression(expression);
                    }
                }
            }
        }
        Ok(self)
    }
}

fn normalize_domain(statement: &Statement) -> Result<Statement> {
    let constraints = sets::hull(&statement.domain)?;
    let mut binding = Binding::new(statement.rank());
    // An iterator that the others determine is no axis.
    for equality in constraints.iter().filter(|value| constraints.contains(&-(*value).clone())) {
        binding.fix(equality, 0.into());
    }
    let kept: Vec<usize> = binding.free().collect();
    let is_triangular = |position: usize| {
        constraints
            .iter()
            .any(|value| value.has_dimension(position) && value.dimensions().count() > 1)
    };
    let mut candidates: Vec<(bool, &Affine)> = (statement.body.accesses())
        .flat_map(|(value, cell)| cell.subscripts.iter().map(|one| (!value.is_store(), one)))
        .filter(|(_, subscript)| subscript.is_linear())
        .collect();
    let is_diagonal = |subscript: &Affine| follows_diagonal(statement, &constraints, subscript);
    candidates
        .sort_by_key(|(is_load, one)| (!is_diagonal(one), *is_load, one.dimensions().count()));
    let iterators: Vec<Affine> = kept.iter().copied().map(Affine::dimension).collect();
    let mut chosen: Vec<Affine> = (0..statement.rank()).map(Affine::dimension).collect();
    for candidate in candidates.into_iter().map(|pair| pair.1).chain(&iterators) {
        let Some(position) = binding.pivot(candidate) else { continue };
        if candidate.dimensions().count() == 1 || is_triangular(position) {
            binding.fix(candidate, Affine::symbol(Symbol::numbered("#", position)));
            chosen[position] = candidate.clone();
        }
    }
    let to_axis = |leaf: &Expr| {
        let is_leaf = |old: &usize| *leaf == Expr::Symbol(Symbol::numbered("#", *old));
        let is_iterator = |old: &usize| *leaf == Expr::Dimension(*old);
        kept.iter().position(|old| is_leaf(old) || is_iterator(old)).map(Affine::dimension)
    };
    let old: Vec<Affine> = binding.values.iter().map(|value| value.substitute(&to_axis)).collect();
    let mut rebased = statement.in_terms_of(&old, kept.len());
    let sources: Vec<Affine> =
        statement.dimensions.iter().map(|axis| axis.in_source.clone()).collect();
    for (new, old) in kept.into_iter().enumerate() {
        let (name, in_source) = (statement.dimensions[old].name.clone(), chosen[old].at(&sources));
        rebased.dimensions.push(IterationDimension {
            name,
            in_source,
            trip_count: estimate_trip_count(&rebased.domain, new)?,
        });
    }
    Ok(rebased)
}

/// Whether a subscript `i + j'` is bounded by itself, while `j'` appears alone only as the column of
/// a row `i`. With a run-time leading dimension, `c[i * ld + i + j']` looks like `c[i][j']` in rows of
/// `ld + 1`, so that only the other arrays show the source's `j`.
fn follows_diagonal(statement: &Statement, bounds: &[Affine], subscript: &Affine) -> bool {
    let terms: Vec<_> = subscript.dimensions().collect();
    let &[(outer, 1), (inner, 1)] = terms.as_slice() else { return false };
    let is_alone = |one: &Affine, axis: usize| one.dimensions().eq([(axis, 1)]);
    let mut cells = statement.body.accesses().map(|(_, cell)| &cell.subscripts);
    bounds.iter().any(|bound| bound.dimensions().eq([(outer, -1), (inner, -1)]))
        && cells.all(|subscripts| {
            let has = |axis| subscripts.iter().any(|one| is_alone(one, axis));
            !has(inner) || has(outer)
        })
}

impl Statement {
    /// -1 if the source visits the values of `dim` in decreasing order, else 1.
    pub fn direction_of(&self, dim: usize) -> i64 {
        let mut steps =
            self.loops.iter().map(|(_, iterator)| iterator.coefficient(&Expr::Dimension(dim)));
        steps.find(|step| *step != Some(0)).flatten().map_or(1, i64::signum)
    }

    /// The statement in `rank` new dimensions, which give the `old` ones. Its axes are left to fill.
    pub fn in_terms_of(&self, old: &[Affine], rank: usize) -> Self {
        let domain = self.domain.clone().apply(sets::function_map(old, rank).reverse());
        Self {
            name: self.name.clone(),
            dimensions: Vec::new(),
            loops: self.loops.iter().map(|(id, iterator)| (*id, iterator.at(old))).collect(),
            body: self.body.map(|function| function.at(old)),
            domain: domain.coalesce().remove_redundancies(),
        }
    }
}

/// On average: an axis that outer ones bound covers half its range.
pub fn estimate_trip_count(domain: &Set, axis: usize) -> Result<TripCount> {
    /// A constant bound this large comes from a type, not from the problem.
    const IMPLAUSIBLE: i64 = 1 << 30;
    // A few short stretches, however far apart.
    if domain.n_basic_set()? > 1 {
        let parts = sets::image(domain, &[Affine::dimension(axis)])?.remove_divs().basic_sets()?;
        let spans =
            parts.iter().map(|part| Ok(BoundSet::of(part)?.shortest_span().map(|span| span.0)));
        if let Some(longest) =
            spans.collect::<Result<Option<Vec<i64>>>>()?.and_then(|all| all.into_iter().max())
            && (longest as f64) < TripCount::unknown().value()
        {
            return Ok(TripCount::estimated(longest.max(1) as f64));
        }
    }
    let lowest = sets::minimum(domain, &Affine::dimension(axis))?;
    let highest = sets::minimum(domain, &-Affine::dimension(axis))?;
    let length = lowest.zip(highest).map(|(low, negated)| 1 - negated.saturating_add(low));
    let follows_outer = |bound: &Affine| {
        bound.dimensions().count() > 1
            && bound.dimensions().last().is_some_and(|(last, _)| last == axis)
    };
    let count = length
        .filter(|length| *length < IMPLAUSIBLE)
        .map_or_else(TripCount::unknown, |length| TripCount::estimated(length as f64));
    let mut bounds = sets::hull(domain)?;
    if bounds.iter().any(follows_outer) {
        return Ok(count.scale(0.5));
    }
    bounds.retain(|bound| bound.dimensions().count() == 1);
    // Other dimensions may supply the only bounds, or the hull of a union may have none.
    Ok(match BoundSet::along(&bounds, axis).range().map(|range| range.length()) {
        Ok(length) if length.as_constant() < Some(IMPLAUSIBLE) => count.with_expression(length),
        _ => count,
    })
}

/// The statement without an axis that only counts blocks of another, as in loops tiled by hand.
fn undo_manual_tiling(statement: &Statement) -> Result<Option<Statement>> {
    let bounds = sets::hull(&statement.domain)?;
    let is_unused = |axis: &usize| {
        let mut functions = statement.body.instructions.iter().flat_map(|value| value.functions());
        !functions.any(|function| function.has_dimension(*axis))
    };
    let block_number = |axis: usize| {
        let BoundSet { lower, upper, .. } = BoundSet::along(&bounds, axis);
        let (end, size) = upper.into_iter().find(|(end, size)| {
            *size > 1 && end.has_dimensions() && lower.contains(&(end.clone() - (size - 1), *size))
        })?;
        Some((axis, Affine::from(&end.to_expr().apply(ExprOp::FloorDiv, size))))
    };
    let Some((axis, number)) = (0..statement.rank()).filter(is_unused).find_map(block_number)
    else {
        return Ok(None);
    };
    let mut old: Vec<Affine> =
        (0..statement.rank()).map(|at| Affine::dimension(at - usize::from(at > axis))).collect();
    old[axis] = number.at(&old);
    let mut flat = statement.in_terms_of(&old, statement.rank() - 1);
    flat.domain = flat.domain.detect_equalities().coalesce();
    // What is left of the block's bounds must need no division.
    let plain = flat.domain.clone().remove_divs();
    if !plain.is_subset(&flat.domain)? {
        return Ok(None);
    }
    flat.domain = plain.remove_redundancies();
    for (_, kept) in statement.dimensions.iter().enumerate().filter(|(at, _)| *at != axis) {
        flat.dimensions.push(IterationDimension {
            trip_count: estimate_trip_count(&flat.domain, flat.dimensions.len())?,
            ..kept.clone()
        });
    }
    Ok(Some(flat))
}
