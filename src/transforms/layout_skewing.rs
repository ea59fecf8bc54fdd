//! Layout skewing: a copy of the grids of an in-place sweep in which each wavefront is contiguous.
//!
//! The instances of `a[i][j] = f(a[i-1][j], a[i][j-1], ...)` with equal `i + j` are independent, but far
//! apart in memory. In a copy indexed `[i + j][i]` they are adjacent, and the sweep is a plain vector
//! loop. The copy pays when an outer loop repeats the sweep. Of a grid with more subscripts, the last
//! two are skewed.
//!
//! Every statement of the outermost loop uses the copy, boundary loops included. The rewrite changes
//! only storage and coordinates, so any skew is legal; dependence distances choose the useful one.

use std::collections::BTreeSet;

use isl_sys::{Result, Set};

use super::normalization::estimate_trip_count;
use crate::ir::{
    Affine, ArrayId, ArrayRef, Body, Condition, Expr, ExprOp, Instruction, Range, Scop, SourceLoop,
    Statement, Temporary, sets,
};

/// A skewed buffer of this many bytes is acceptable for a grid of any shape.
const SMALL_BUFFER_BYTES: i64 = 8 << 20;
/// A larger buffer needs at most this many rows for each column, since it grows with their square.
const MAX_ASPECT_RATIO: i64 = 2;

/// The wavefront of an element is `slope * row + sign * column`.
#[derive(Clone, Copy)]
struct Skew {
    slope: i64,
    /// -1 if the sweep runs forward along one dimension and backward along the other, else 1.
    sign: i64,
}

impl Skew {
    /// The element of `buffer` that holds the grid's element `array_ref`.
    fn apply(self, array_ref: &ArrayRef, buffer: ArrayId) -> ArrayRef {
        let (outer, [row, column]) =
            array_ref.subscripts.split_last_chunk().expect("a grid has two subscripts");
        let front = row.clone() * self.slope + column.clone() * self.sign;
        ArrayRef { array: buffer, subscripts: [outer, &[front, row.clone()]].concat() }
    }
}

/// Returns `None` if no outermost loop repeats a sweep.
pub fn skew_layouts(scop: &Scop) -> Result<Option<Scop>> {
    let (mut result, mut statements) = (scop.clone(), Vec::new());
    for nest in scop.statements.raw.chunk_by(|a, b| a.common_depth(b) > 0) {
        statements.extend(match choose_skew(scop, nest) {
            Some((skew, grids)) => skew_nest(&mut result, nest, skew, &grids)?,
            None => nest.to_vec(),
        });
    }
    result.statements = statements.into();
    Ok((result.temporaries.len() > scop.temporaries.len()).then_some(result))
}

/// Whether the last two subscripts of `array_ref`, and only those, follow the statement's last two
/// dimensions.
fn is_grid_access(statement: &Statement, array_ref: &ArrayRef) -> bool {
    let Some((outer, last_two)) = array_ref.subscripts.split_last_chunk::<2>() else {
        return false;
    };
    let Some(row) = statement.rank().checked_sub(2) else { return false };
    last_two.iter().zip(row..).all(|(subscript, dim)| {
        subscript.is_linear()
            && subscript.dimensions().eq([(dim, 1)])
            && outer.iter().all(|other| !other.has_dimension(dim))
    })
}

/// The constant dependence distances in rows and columns among the statements of `body`, within one
/// iteration of the outer dimensions. Each points from a store to an access of its array.
fn find_distances(body: &[Statement]) -> Vec<(ArrayId, [i64; 2])> {
    let accesses = || body.iter().flat_map(|statement| statement.body.accesses());
    let stores =
        accesses().filter(|(access, stored)| access.is_store() && is_grid_access(&body[0], stored));
    let distances = stores.flat_map(|(_, stored)| {
        accesses().filter_map(move |(_, other)| {
            let offset = other.offset_from(stored)?;
            let (outer, distance) = offset.split_last_chunk()?;
            outer.iter().all(|component| *component == 0).then_some((stored.array, *distance))
        })
    });
    distances.collect()
}

/// The smallest skew that frees the wavefronts of the nest's sweeps from dependences, and the arrays
/// to skew. A sweep is a repeated loop body whose innermost loop carries a flow dependence.
fn choose_skew(scop: &Scop, nest: &[Statement]) -> Option<(Skew, BTreeSet<ArrayId>)> {
    let (mut skew, mut grids) = (None::<Skew>, BTreeSet::new());
    for body in nest.chunk_by(|a, b| a.loops == b.loops && a.rank() == b.rank()) {
        let Some(row) = body[0].rank().checked_sub(2) else { continue };
        let [row_direction, column_direction] = [row, row + 1].map(|dim| body[0].direction_of(dim));
        let is_repeated =
            (0..row).any(|dim| body.iter().any(|statement| statement.accumulates_along(dim)));
        let distances = find_distances(body);
        let has_recurrence = distances.iter().any(|&(array, [rows, columns])| {
            rows == 0 && columns * column_direction < 0 && is_movable(scop, nest, array)
        });
        if !(is_repeated && has_recurrence) {
            continue;
        }
        let skew = skew.get_or_insert(Skew { slope: 1, sign: row_direction * column_direction });
        for (_, [rows, columns]) in distances.into_iter().filter(|(_, [rows, _])| *rows != 0) {
            let lag = -columns * skew.sign * rows.signum();
            skew.slope = skew.slope.max(lag.div_euclid(rows.abs()) + 1);
        }
        for statement in body {
            let array_refs = statement.body.accesses().map(|(_, array_ref)| array_ref);
            grids.extend(
                array_refs
                    .filter(|array_ref| is_grid_access(statement, array_ref))
                    .map(|array_ref| array_ref.array),
            );
        }
    }
    grids.retain(|grid| is_movable(scop, nest, *grid));
    Some((skew?, grids))
}

/// Whether copies of `array` around `nest` would access only what the source is sure to.
fn is_movable(scop: &Scop, nest: &[Statement], array: ArrayId) -> bool {
    let mut accesses = nest.iter().flat_map(|statement| statement.body.accesses());
    !scop.arrays[array].is_buffer()
        && accesses.all(|(access, array_ref)| {
            array_ref.array != array
                || access.is_unconditional()
                    && access.ty.bytes() == scop.arrays[array].element.bytes()
        })
}

/// The statements that replace `nest`: the copies in, the nest on its buffers, and the copies out.
fn skew_nest(
    scop: &mut Scop,
    nest: &[Statement],
    skew: Skew,
    grids: &BTreeSet<ArrayId>,
) -> Result<Vec<Statement>> {
    let (mut copies_in, mut skewed, mut copies_out) = (Vec::new(), nest.to_vec(), Vec::new());
    for &grid in grids {
        let (element, rank) = (scop.arrays[grid].element, scop.arrays[grid].dimensions.len());
        let buffer = scop.add_buffer("skewed", element, rank);
        scop.temporaries.push(Temporary { array: buffer, private_in: Vec::new() });
        let in_grid =
            ArrayRef { array: grid, subscripts: (0..rank).map(Affine::dimension).collect() };
        let in_buffer = skew.apply(&in_grid, buffer);
        if let Some((load, elements)) = find_footprint(nest, grid, |access| !access.is_store())? {
            scop.conditions.push(limit_buffer_size(scop, &elements, skew, element.bytes())?);
            copies_in.push(build_copy(
                scop,
                elements,
                Body::copy(in_grid.clone(), in_buffer.clone(), load),
            )?);
        }
        if let Some((store, elements)) = find_footprint(nest, grid, Instruction::is_store)? {
            copies_out.push(build_copy(scop, elements, Body::copy(in_buffer, in_grid, store))?);
        }
        let instructions = skewed.iter_mut().flat_map(|statement| &mut statement.body.instructions);
        for array_ref in instructions
            .filter_map(Instruction::array_ref_mut)
            .filter(|array_ref| array_ref.array == grid)
        {
            *array_ref = skew.apply(array_ref, buffer);
        }
    }
    for (statement, original) in skewed.iter_mut().zip(nest) {
        let mut array_refs = original.body.accesses().map(|(_, array_ref)| array_ref);
        if array_refs.any(|array_ref| {
            grids.contains(&array_ref.array) && is_grid_access(original, array_ref)
        }) {
            *statement = skew_domain(statement, skew);
        }
    }
    Ok([copies_in, skewed, copies_out].concat())
}

/// The elements of `array` that the accesses which pass `filter` touch, and the first such access.
fn find_footprint(
    nest: &[Statement],
    array: ArrayId,
    filter: impl Fn(&Instruction) -> bool,
) -> Result<Option<(&Instruction, Set)>> {
    let (mut first, mut images) = (None, Vec::new());
    for statement in nest {
        for (access, array_ref) in statement.body.accesses() {
            if array_ref.array == array && filter(access) {
                first.get_or_insert(access);
                images.push(sets::image(&statement.domain, &array_ref.subscripts)?);
            }
        }
    }
    let elements = sets::union(images).map(Set::coalesce);
    Ok(first.zip(elements))
}

/// A statement in new loops that runs `body` for each of `elements`.
fn build_copy(scop: &mut Scop, elements: Set, body: Body) -> Result<Statement> {
    let name = format!("skew_copy{}", scop.loops.len());
    let loop_ids: Vec<_> =
        (0..sets::rank(&elements)?).map(|_| scop.loops.push(SourceLoop::default())).collect();
    let mut copy =
        Statement::new(name, elements, loop_ids.iter().map(|id| (*id, &scop.loops[*id])), body);
    for (dim, dimension) in copy.dimensions.iter_mut().enumerate() {
        dimension.trip_count =
            estimate_trip_count(&sets::image(&copy.domain, &[Affine::dimension(dim)])?, 0)?;
    }
    Ok(copy)
}

/// The statement with the wavefront in place of its last dimension.
fn skew_domain(statement: &Statement, skew: Skew) -> Statement {
    let rank = statement.rank();
    let (row, column) = (rank - 2, rank - 1);
    let mut old: Vec<Affine> = (0..rank).map(Affine::dimension).collect();
    old[column] = (Affine::dimension(column) - Affine::dimension(row) * skew.slope) * skew.sign;
    let mut dimensions = statement.dimensions.clone();
    dimensions[column].in_source = dimensions[row].in_source.clone() * skew.slope
        + dimensions[column].in_source.clone() * skew.sign;
    Statement { dimensions, ..statement.in_terms_of(&old, rank) }
}

/// The run-time condition that keeps the buffer for `elements` small, or proportional to the grid.
fn limit_buffer_size(
    scop: &Scop,
    elements: &Set,
    skew: Skew,
    element_bytes: u32,
) -> Result<Condition> {
    let lengths = (0..sets::rank(elements)?).map(|dim| {
        Ok(Range::of_values(elements, &Affine::dimension(dim), &scop.context)?.length())
    });
    let lengths = lengths.collect::<Result<Vec<Expr>>>()?;
    let (outer, [rows, columns]) = lengths.split_last_chunk().expect("a grid has two subscripts");
    let fronts = rows.clone().apply(ExprOp::Mul, skew.slope).apply(ExprOp::Add, columns.clone());
    let factors = outer.iter().chain([rows]).cloned();
    let element_count = factors.fold(fronts, |product, length| product.apply(ExprOp::Mul, length));
    let is_small = element_count.apply(ExprOp::Le, SMALL_BUFFER_BYTES / i64::from(element_bytes));
    let is_wide =
        rows.clone().apply(ExprOp::Le, columns.clone().apply(ExprOp::Mul, MAX_ASPECT_RATIO));
    let reason = "a grid that is not much taller than it is wide".to_owned();
    Ok(Condition { holds: is_small.apply(ExprOp::Or, is_wide), reason })
}
