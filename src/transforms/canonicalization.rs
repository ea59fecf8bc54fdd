//! Simplifies the domains and the context, which makes scheduling cheaper.

use isl_sys::{DimType, Result, Set, Space};

use crate::ir::{Affine, Expr, Provenance, Scop, Symbol};

/// Removes the statements that have no instance for valid parameters, and returns their number.
pub fn remove_empty_domains(scop: &mut Scop) -> Result<usize> {
    let (valid_params, old_count) = (scop.valid_params(), scop.statements.len());
    let is_empty = |domain: &Set| domain.clone().intersect_params(&valid_params).is_empty();
    let flags = scop.statements.iter().map(|statement| is_empty(&statement.domain));
    let mut flags = flags.collect::<Result<Vec<_>>>()?.into_iter();
    scop.statements.retain(|_| flags.next() == Some(false));
    Ok(old_count - scop.statements.len())
}

/// Removes empty domains and coalesces the others. Drops the provenance of accesses, which a change
/// of dimensions would invalidate.
pub fn simplify_domains(scop: &mut Scop) -> Result<()> {
    remove_empty_domains(scop)?;
    for statement in &mut scop.statements {
        statement.domain = statement.domain.clone().coalesce().drop_unused_params().checked()?;
        for instruction in &mut statement.body.instructions {
            instruction.provenance = Provenance::default();
        }
    }
    Ok(())
}

/// Sets `scop.context` to the constraints on valid parameters that have small constants and involve
/// only parameters of domains and subscripts.
pub fn simplify_context(scop: &mut Scop) -> Result<()> {
    const LARGE: i64 = 1 << 20;
    let is_used = |name: Symbol| {
        scop.statements.iter().any(|statement| {
            statement.domain.find_dim_by_name(DimType::Param, name.name()).is_some()
                || statement.body.accesses().any(|(_, element)| element.has_symbol(name))
        })
    };
    let mut facts = Set::universe(Space::params_alloc(0));
    for constraint in scop.valid_params().remove_divs().unshifted_simple_hull().constraints()? {
        let Ok(value) = Expr::from_aff(&constraint.get_aff()) else { continue };
        let value = Affine::from(&value);
        let unused = |leaf: &Expr| !matches!(leaf, Expr::Symbol(name) if is_used(*name));
        if value.constant.unsigned_abs() < LARGE as u64 && !value.mentions(&unused) {
            let fact = if constraint.is_equality()? { value.zero(0) } else { value.nonnegative(0) };
            facts = facts.intersect(fact.params());
        }
    }
    scop.context = facts.checked()?;
    Ok(())
}
