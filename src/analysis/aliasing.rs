//! Whether two accesses of one statement instance touch the same element.

use isl_sys::{Result, Set};

use crate::ir::{Affine, ArrayRef, InstructionId, Statement};

fn array_ref(statement: &Statement, access: InstructionId) -> &ArrayRef {
    statement.body[access].array_ref().expect("`access` is a load or a store")
}

/// The instances of `statement` for which the functions `a` equal the functions `b`.
fn find_equal_instances(statement: &Statement, a: &[Affine], b: &[Affine]) -> Set {
    let differing = a.iter().zip(b).filter(|(a, b)| a != b);
    differing.fold(statement.domain.clone(), |instances, (a, b)| {
        instances.intersect((a.clone() - b).zero(statement.rank()))
    })
}

fn differ_by_constant(a: &[Affine], b: &[Affine]) -> bool {
    a.iter().zip(b).any(|(a, b)| a.offset_from(b).is_some_and(|offset| offset != 0))
}

/// Whether the functions `a` equal the functions `b` on the whole domain of `statement`.
pub fn are_equal_on_domain(statement: &Statement, a: &[Affine], b: &[Affine]) -> Result<bool> {
    Ok(a == b
        || !differ_by_constant(a, b)
            && statement.domain.is_subset(&find_equal_instances(statement, a, b))?)
}

/// Whether two accesses touch the same element in every instance.
pub fn must_alias(statement: &Statement, a: InstructionId, b: InstructionId) -> Result<bool> {
    let (a, b) = (array_ref(statement, a), array_ref(statement, b));
    Ok(a.array == b.array && are_equal_on_domain(statement, &a.subscripts, &b.subscripts)?)
}

/// Whether two accesses touch the same element in some instance.
pub fn may_alias(statement: &Statement, a: InstructionId, b: InstructionId) -> Result<bool> {
    let (a, b) = (array_ref(statement, a), array_ref(statement, b));
    if a.array != b.array || differ_by_constant(&a.subscripts, &b.subscripts) {
        return Ok(false);
    }
    Ok(a == b || !find_equal_instances(statement, &a.subscripts, &b.subscripts).is_empty()?)
}
