//! Node splitting: breaks anti-dependence cycles by copying a value before it is overwritten.
//!
//! In `for k, i, j: d[i][j] = min(d[i][j], d[i][k] + d[k][j])`, every iteration of `k` overwrites what
//! earlier ones read, which forbids blocking. But within one iteration, the load `d[i][k]` is
//! invariant in `j` and meets a store only on the hyperplane `j = k`, a *crossing*. So the loop body
//! is split there, and each side reads a copy that is made just before its first instance. The four
//! sides of the two crossings are then plain products of copies.

use std::collections::{BTreeMap, BTreeSet};

use isl_sys::{DimType, Result, Set};

use crate::analysis::pairs::{runs_before, same_element};
use crate::ir::{Affine, ArrayRef, Body, BoundSet, Expr, Scop, Statement, Temporary, sets};

/// Each crossing triples the number of statements.
const MAX_CROSSINGS: usize = 2;
/// With fewer dimensions, a split leaves nothing to tile.
const MIN_RANK: usize = 3;

/// A hyperplane on which stores overwrite elements that are loaded all along `dim`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Crossing {
    dim: usize,
    /// Zero on the hyperplane, and increasing with `dim`.
    offset: Affine,
}

/// Adjacent statements with the same loops and instances, or one part of their instances.
type LoopBody = Vec<Statement>;

/// Returns `None` if no loop body has a crossing at which it can be split.
pub fn split_nodes(scop: &Scop) -> Result<Option<Scop>> {
    let (mut result, mut statements, mut first_index) = (scop.clone(), Vec::new(), 0);
    let is_same_body = |a: &Statement, b: &Statement| {
        a.loops == b.loops && a.domain.plain_is_equal(&b.domain) == Ok(true)
    };
    for body in scop.statements.raw.chunk_by(is_same_body) {
        let splitter = Splitter { source: scop, first_index, result: &mut result };
        statements.extend(splitter.split_body(body)?);
        first_index += body.len();
    }
    result.statements = statements.into();
    let is_changed = result.temporaries.len() > scop.temporaries.len();
    is_changed.then(|| result.normalize_domains()).transpose()
}

/// The crossings of `body` that are worth splitting at, each with the loads that it concerns.
fn find_crossings(scop: &Scop, body: &[Statement]) -> Vec<(Crossing, BTreeSet<ArrayRef>)> {
    let mut crossings: Vec<(Crossing, BTreeSet<ArrayRef>)> = Vec::new();
    let siblings = scop.statements.iter().filter(|other| other.loops == body[0].loops);
    let stores: Vec<&ArrayRef> = siblings.flat_map(|sibling| sibling.body.stores()).collect();
    let accesses = body.iter().flat_map(|statement| statement.body.accesses());
    for (load, loaded) in accesses.filter(|(access, _)| !access.is_store()) {
        for crossing in stores.iter().filter_map(|stored| find_crossing(loaded, stored)) {
            // A copy would load what the source may not, and without one the cycle remains.
            if load.predicate.is_some() {
                return Vec::new();
            }
            match crossings.iter_mut().find(|(known, _)| *known == crossing) {
                Some((_, loads)) => _ = loads.insert(loaded.clone()),
                None => crossings.push((crossing, BTreeSet::from([loaded.clone()]))),
            }
        }
    }
    if body[0].rank() < MIN_RANK || crossings.len() > MAX_CROSSINGS {
        Vec::new()
    } else {
        crossings
    }
}

/// Where `stored` reaches `loaded`, if the load is invariant in a dimension that the store moves
/// along, and the store is repeated by an outer dimension that the load moves along.
fn find_crossing(loaded: &ArrayRef, stored: &ArrayRef) -> Option<Crossing> {
    let subscripts = loaded.subscripts.iter().zip(&stored.subscripts);
    let mut offsets =
        subscripts.filter(|(a, b)| a != b).map(|(read, written)| written.clone() - read);
    let offset =
        offsets.next().filter(|_| loaded.array == stored.array && offsets.next().is_none())?;
    let [(outer, _), (dim, step @ (1 | -1))] = offset.dimensions().collect::<Vec<_>>()[..] else {
        return None;
    };
    (offset.is_linear() && !stored.has_dimension(outer) && !loaded.has_dimension(dim))
        .then(|| Crossing { dim, offset: offset * step })
}

/// Splits one loop body.
struct Splitter<'a> {
    source: &'a Scop,
    /// The index in `source` of the body's first statement.
    first_index: usize,
    /// Receives the buffers.
    result: &'a mut Scop,
}

impl Splitter<'_> {
    /// The statements that replace `body`: the copies, then the parts of each statement.
    fn split_body(mut self, body: &[Statement]) -> Result<Vec<Statement>> {
        let (mut sides, mut hyperplanes, mut copies) =
            (vec![body.to_vec()], Vec::new(), Vec::new());
        for (crossing, loads) in find_crossings(self.source, body) {
            let parts = sides.iter().map(|side| split_at(side, &crossing));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            let mut starts = Vec::new();
            for side in parts.iter().flat_map(|[before, _, after]| [before, after]) {
                starts.extend(self.find_copy_point(side, crossing.dim, &loads)?);
            }
            if starts.len() < 2 * parts.len() {
                continue;
            }
            sides.clear();
            for [before, on, after] in parts {
                hyperplanes.push(on);
                sides.extend([before, after]);
            }
            for (side, start) in sides.iter_mut().zip(starts) {
                for loaded in &loads {
                    copies.insert(0, self.redirect_to_copy(side, loaded, crossing.dim, &start));
                }
            }
        }
        hyperplanes.append(&mut sides);
        let parts = (0..body.len())
            .flat_map(|index| hyperplanes.iter().filter_map(move |part| part.get(index)));
        Ok(copies.into_iter().chain(parts.cloned()).collect())
    }

    /// The first value of `dim` in `side`, if `loads` yield there what they yield in all of `side`.
    fn find_copy_point(
        &self,
        side: &[Statement],
        dim: usize,
        loads: &BTreeSet<ArrayRef>,
    ) -> Result<Option<Affine>> {
        let Some(first) = side.first() else { return Ok(None) };
        let Some(start) = find_first_value(first, dim)? else { return Ok(None) };
        let at_start =
            |(id, iterator): &(_, Affine)| (*id, iterator.replace(&Expr::Dimension(dim), &start));
        let copy = Statement { loops: first.loops.iter().map(at_start).collect(), ..first.clone() };
        // The last load of each element sees the most stores.
        let mut last_loads = BTreeMap::new();
        for (offset, user) in side.iter().enumerate() {
            let accesses =
                user.body.indexed_accesses().filter(|(_, loaded)| loads.contains(loaded));
            last_loads
                .extend(accesses.map(|(id, loaded)| (loaded, (self.first_index + offset, id))));
        }
        for (index, writer) in self.source.statements.iter().enumerate() {
            if writer.common_depth(first) == 0 {
                continue;
            }
            for (id, stored) in
                writer.body.indexed_accesses().filter(|(id, _)| writer.body[*id].is_store())
            {
                for (loaded, position) in
                    last_loads.iter().filter(|(loaded, _)| loaded.array == stored.array)
                {
                    let before_load = same_element((writer, stored), (first, loaded))
                        .intersect(runs_before(writer, first, (index, id) < *position, 0));
                    let before_copy = runs_before(writer, &copy, index < self.first_index, 0);
                    if !before_load.is_subset(&before_copy)? {
                        return Ok(None);
                    }
                }
            }
        }
        Ok(Some(start))
    }

    /// Sends the loads of `loaded` in `side` to a new buffer. Returns the statement that fills the
    /// buffer where `dim` equals `start`.
    fn redirect_to_copy(
        &mut self,
        side: &mut [Statement],
        loaded: &ArrayRef,
        dim: usize,
        start: &Affine,
    ) -> Statement {
        let (first, rank) = (&side[0], side[0].rank());
        let (load, _) = side
            .iter()
            .flat_map(|statement| statement.body.accesses())
            .find(|(_, other)| *other == loaded)
            .expect("`side` loads `loaded`");
        let subscripts: Vec<_> =
            (0..rank).filter(|other| *other != dim).map(Affine::dimension).collect();
        let array = self.result.add_buffer("pivot", load.ty, subscripts.len());
        self.result.temporaries.push(Temporary { array, private_in: Vec::new() });
        let buffered = ArrayRef { array, subscripts };
        let copy = Statement {
            name: format!("{}_pivot", first.name),
            domain: first.domain.clone().intersect((Affine::dimension(dim) - start).zero(rank)),
            ..first.with_body(Body::copy(loaded.clone(), buffered.clone(), load))
        };
        let instructions = side.iter_mut().flat_map(|statement| &mut statement.body.instructions);
        let loads = instructions.filter(|instruction| !instruction.is_store());
        for array_ref in
            loads.filter_map(|load| load.array_ref_mut()).filter(|other| *other == loaded)
        {
            *array_ref = buffered.clone();
        }
        copy
    }
}

/// The parts of `body` before, on and after the hyperplane. A part without instances has no statements.
fn split_at(body: &[Statement], crossing: &Crossing) -> Result<[LoopBody; 3]> {
    let (offset, rank) = (&crossing.offset, body[0].rank());
    let restrict = |half_space: Set| -> Result<LoopBody> {
        let domain = body[0].domain.clone().intersect(half_space).coalesce();
        let statements = if domain.is_empty()? { &[] } else { body };
        Ok(statements
            .iter()
            .map(|whole| Statement { domain: domain.clone(), ..whole.clone() })
            .collect())
    };
    Ok([
        restrict((-offset.clone() - 1).nonnegative(rank))?,
        restrict(offset.zero(rank))?,
        restrict((offset.clone() - 1).nonnegative(rank))?,
    ])
}

/// The value of `dim` that the source reaches first, in terms of the other dimensions, if one bound
/// gives it.
fn find_first_value(statement: &Statement, dim: usize) -> Result<Option<Affine>> {
    let parts = statement.domain.clone().remove_redundancies().basic_sets()?;
    let [convex] = parts.as_slice() else { return Ok(None) };
    if convex.dim(DimType::Div)? > 0 {
        return Ok(None);
    }
    let BoundSet { lower, upper, .. } = BoundSet::along(&sets::inequalities(convex)?, dim);
    Ok(match if statement.direction_of(dim) < 0 { upper } else { lower }.as_slice() {
        [(bound, 1)] => Some(bound.clone()),
        _ => None,
    })
}
