//! Chooses an array's strides and base, and checks that its subscripts fit them.

use std::cmp::Reverse;

use isl_sys::DimType;

use super::builder::{ArrayBuilder, Member};
use super::descriptors::{assume_contiguous, find_descriptor_dimension};
use super::references::Reference;
use super::strides;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::assumptions::AssumptionKind;
use crate::frontend::assumptions::bounds::{FunctionOnDomain, PolynomialRange};
use crate::frontend::mapping::SubscriptRange;
use crate::frontend::model::PartialModel;
use crate::frontend::symbols::polynomial::{Polynomial, Variable, gcd};
use crate::frontend::symbols::symbolic::Constraint;
use crate::ir::{Expr, ExprOp};

/// A constant stride of fewer elements than this makes a dimension only if the rows surely fit.
const MIN_ASSUMED_ROW: i128 = 16;

/// Whether subscripts at unrelated offsets along one dimension may become separate arrays. Their
/// address ranges are likely to overlap unless the dimension is the innermost.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Separation {
    Allowed,
    Forbidden,
}

/// Whether nothing shows which of two strides is the longer.
fn are_unrelated(outer: &Polynomial, inner: &Polynomial) -> bool {
    inner.degree() > 0 && outer.divide_if_exact(inner).is_none()
}

/// The strides of an array with these offsets, outermost first. The last is a constant.
pub(super) fn infer_strides(
    model: &mut PartialModel<'_, '_>,
    offsets: &[&Polynomial],
    bytes: i128,
) -> Result<Vec<Polynomial>> {
    let steps = offsets
        .iter()
        .map(|offset| offset.filter(|m| matches!(m, [variable] if !variable.is_param())).content());
    let step = steps.fold(0, gcd);
    let unit = if step % bytes == 0 { bytes } else { step };
    let mut found = strides::find_candidates(offsets, unit, &model.cache.scales_seen)
        .filter(|_| unit >= bytes)
        .ok_or(RejectReason::Subscript)?;
    found.sort_by_key(|(stride, variable)| {
        let rank =
            stride.as_constant().or_else(|| find_descriptor_dimension(&model.symbols, stride));
        (Reverse(stride.degree()), Reverse(rank), *variable)
    });
    // flang's copy for contiguous arrays shows the element size. Otherwise the fields do.
    let last_field = offsets.iter().map(|offset| offset.constant_term()).max();
    let element_bytes = if step == 0 { last_field.unwrap_or(0).max(0) + bytes } else { step };
    if bytes > 1 {
        assume_contiguous(model, found.iter().map(|(stride, _)| stride), element_bytes);
    }
    let signed = found.into_iter().map(|(stride, _)| {
        Ok(if model.solver().seems_negative(&stride)? { -stride } else { stride })
    });
    signed.chain([Ok(unit.into())]).collect()
}

type ComputeRange = fn(&mut PartialModel, &[FunctionOnDomain]) -> Result<PolynomialRange>;

impl<'ir> ArrayBuilder<'_, '_, 'ir> {
    /// For each reference, the part of its offset that goes into the base pointer: what no
    /// subscript can hold, a lower bound that all share, and an unrelated distance along the rows,
    /// as of one of several arrays in a workspace.
    pub(super) fn compute_base_shifts(
        &mut self,
        members: &[&Member],
        bytes: u32,
    ) -> Result<Vec<Polynomial>> {
        let offsets: Vec<_> = members.iter().map(|(reference, _)| &reference.offset).collect();
        let strides = infer_strides(self.model, &offsets, bytes.into())?;
        let (subscripts, mut shifts): (Vec<_>, Vec<_>) =
            offsets.iter().map(|offset| strides::compute_subscripts(offset, &strides)).unzip();
        let may_move_base = members.iter().all(|(_, row)| row.is_none());
        let is_read_only = members.iter().all(|(reference, _)| !reference.site.is_write);
        for (index, stride) in strides.iter().enumerate() {
            if may_move_base {
                let column: Vec<_> = subscripts.iter().map(|list| &list[index]).collect();
                let parts = self.find_movable_terms(
                    &column,
                    if index + 1 == strides.len() || is_read_only {
                        Separation::Allowed
                    } else {
                        Separation::Forbidden
                    },
                );
                for (shift, part) in shifts.iter_mut().zip(parts) {
                    *shift = part * stride + &*shift;
                }
            }
        }
        let fits = |shift: &Polynomial| shift.is_zero() || may_move_base && shift.is_invariant();
        if shifts.iter().all(fits) { Ok(shifts) } else { Err(RejectReason::Subscript) }
    }

    /// What goes into the base of each of one dimension's subscripts.
    fn find_movable_terms(
        &mut self,
        subscripts: &[&Polynomial],
        separation: Separation,
    ) -> Vec<Polynomial> {
        let is_unrelated = |term: &[Variable]| matches!(term, [Variable::Param(id)] if !self.model.symbols.is_isl_param(*id));
        let parts: Vec<_> = subscripts.iter().map(|item| item.filter(is_unrelated)).collect();
        let is_shared = parts.iter().all(|part| *part == parts[0]);
        let has_bound = self.lower_bounds.record(&self.model.symbols, subscripts, &parts);
        let swept =
            subscripts.iter().zip(&parts).filter(|(subscript, _)| !subscript.is_invariant());
        let swept: std::collections::BTreeSet<_> = swept.map(|(_, part)| part).collect();
        let is_moved = |part: &Polynomial| match separation == Separation::Allowed && !has_bound {
            true => swept.contains(part),
            false => is_shared,
        };
        parts
            .iter()
            .map(|part| if is_moved(part) { part.clone() } else { Polynomial::default() })
            .collect()
    }

    /// The references to an array, with one row length. If the array is written, rows of two
    /// lengths would overlap, so two that are loaded from different records are assumed to be
    /// equal.
    pub(super) fn unify_row_lengths(
        &mut self,
        mut members: Vec<Member<'ir>>,
    ) -> Result<Vec<Member<'ir>>> {
        if members.iter().all(|(r, _)| !r.site.is_write) {
            return Ok(members);
        }
        let offsets: Vec<_> = members.iter().map(|(reference, _)| &reference.offset).collect();
        let strides = infer_strides(self.model, &offsets, members[0].0.ty.bytes().into())?;
        let subscripts: Vec<_> =
            offsets.iter().map(|offset| strides::compute_subscripts(offset, &strides).0).collect();
        let are_alternatives = |index: &usize| {
            are_unrelated(&strides[*index], &strides[index + 1])
                && subscripts.iter().all(|list| list[*index].is_zero() || list[index + 1].is_zero())
        };
        let Some(index) = (0..strides.len() - 1).find(are_alternatives) else { return Ok(members) };
        let loaded = |stride: &Polynomial| {
            stride
                .as_scaled_param()
                .filter(|(id, _)| self.model.symbols.find_load_address(*id).is_some())
        };
        let both = loaded(&strides[index]).zip(loaded(&strides[index + 1]));
        let ((kept, _), (replaced, _)) =
            both.filter(|(a, b)| a.1 == b.1).ok_or(RejectReason::CrossesRows)?;
        let (kept, replaced) = (Polynomial::from(Variable::Param(kept)), Variable::Param(replaced));
        self.model.assumptions.site = (members[0].0.block, AssumptionKind::Shape);
        let is_same =
            self.model.symbols.build_expr(&(kept.clone() - replaced))?.apply(ExprOp::Eq, 0);
        self.model.assumptions.add_check(is_same)?;
        for (reference, _) in &mut members {
            reference.offset = reference.offset.substitute(replaced, &kept);
        }
        self.unify_row_lengths(members)
    }

    /// Subscripts in which none lies wholly outside its row: `[i][n - 1 - j]`, not `[i + 1][-1 -
    /// j]`.
    pub(super) fn normalize_subscripts(
        &mut self,
        reference: &Reference,
        strides: &[Polynomial],
    ) -> Result<Vec<Polynomial>> {
        let (mut subscripts, left) = strides::compute_subscripts(&reference.offset, strides);
        if !left.is_zero() {
            return Err(RejectReason::Subscript);
        }
        let domain = self.model.domains.sets[reference.domain].clone();
        for inner in (1..strides.len()).rev() {
            let Some(size) = strides::compute_dimension_size(&strides[inner - 1], &strides[inner])
            else {
                continue;
            };
            for _ in 0..3 {
                let subscript = subscripts[inner].clone();
                let (carry, somewhere_inside) = match size.as_constant() {
                    _ if subscript.terms().any(|(_, coefficient)| coefficient < 0) => {
                        (-1, Constraint::NonNegative(subscript.clone()))
                    }
                    Some(size) if 2 * subscript.constant_term() > size => {
                        (1, Constraint::less(&subscript, &size.into()))
                    }
                    _ => break,
                };
                let inside =
                    self.model.symbols.build_set(&somewhere_inside, domain.dim(DimType::Set)?)?;
                if !inside
                    .intersect_params(&self.model.assumptions.valid_params)
                    .is_disjoint(&domain)?
                {
                    break;
                }
                subscripts[inner] = subscript - size.clone() * carry;
                subscripts[inner - 1] = subscripts[inner - 1].clone() + carry;
            }
        }
        Ok(subscripts)
    }

    /// Checks that distinct subscripts mean distinct elements, and returns the extents. The inner
    /// error is the position of a constant stride that rows do not fit.
    pub(super) fn check_subscripts_fit(
        &mut self,
        members: &[Member],
        subscripts: &[Vec<Polynomial>],
        strides: &[Polynomial],
        bytes: u32,
    ) -> Result<Result<Vec<SubscriptRange>, usize>> {
        let mut check = |compute_range: ComputeRange| {
            self.check_ranges_fit(members, subscripts, strides, bytes, compute_range)
        };
        match check(|model, uses| model.solver().compute_range(uses)) {
            // The approximate range of a subscript such as `4 * i` is up to 3 too wide.
            Err(RejectReason::CrossesRows) => {
                check(|model, uses| model.solver().compute_exact_range(uses))
            }
            result => result,
        }
    }

    fn check_ranges_fit(
        &mut self,
        members: &[Member],
        subscripts: &[Vec<Polynomial>],
        strides: &[Polynomial],
        bytes: u32,
        compute_range: ComputeRange,
    ) -> Result<Result<Vec<SubscriptRange>, usize>> {
        let (mut extents, mut margins, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        let is_written = members.iter().any(|(reference, _)| reference.site.is_write);
        let mut reach = Polynomial::from(i128::from(bytes));
        for (index, stride) in strides.iter().enumerate().rev() {
            let uses: Vec<FunctionOnDomain> = members
                .iter()
                .zip(subscripts)
                .map(|((r, _), list)| (r.domain, list[index].clone()))
                .collect();
            let range = compute_range(self.model, &uses)?;
            extents.insert(0, self.model.solver().build_subscript_range(&range)?);
            let span = range.high - range.low;
            reach = reach + span.clone() * stride;
            let is_ragged =
                !span.is_invariant() && uses.iter().any(|(_, index)| !index.is_invariant());
            spans.insert(0, span.clone());
            let Some(outer) = index.checked_sub(1) else { break };
            let size = strides::compute_dimension_size(&strides[outer], stride);
            let products = (self.model.solver().expand_products(&span) - &span) * stride;
            if is_written
                && products.divide(&strides[outer]).0.degree() > 0
                && strides[outer].degree() > 0
            {
                return Err(RejectReason::CrossesRows);
            }
            let spare = size.as_ref().map(|size| size.clone() - span - 1);
            let spare =
                spare.filter(|spare| spare.params().all(|id| self.model.symbols.is_isl_param(id)));
            let (always, never) = match spare {
                Some(spare) => (
                    self.model.solver().is_non_negative(&spare)?,
                    self.model.solver().is_non_negative(&(-spare - 1))?,
                ),
                None => (false, false),
            };
            let is_short =
                size.and_then(|size| size.as_constant()).is_some_and(|size| size < MIN_ASSUMED_ROW);
            match strides[outer].as_constant() {
                // Tiles of which the last is shorter are no rows.
                Some(_) if always && is_ragged => return Ok(Err(outer)),
                _ if always => {}
                Some(_) if is_short || never => return Ok(Err(outer)),
                // Elements that are only read may share their bytes.
                _ if !is_written => margins.push(strides[outer].clone()),
                None if never => return Err(RejectReason::CrossesRows),
                _ => margins.push(strides[outer].clone() - &reach),
            }
        }
        let is_a_guess = |pair: &[Polynomial]| are_unrelated(&pair[0], &pair[1]);
        if is_written && strides.windows(2).any(is_a_guess) {
            self.check_fit_in_any_order(strides, &spans, bytes)?;
        } else {
            margins.iter().try_for_each(|margin| self.model.solver().check_non_negative(margin))?;
        }
        Ok(Ok(extents))
    }

    /// Checks that each dimension steps over all that the shorter strides reach, whichever those
    /// are.
    fn check_fit_in_any_order(
        &mut self,
        strides: &[Polynomial],
        spans: &[Polynomial],
        bytes: u32,
    ) -> Result<()> {
        let mut dimensions = Vec::new();
        for (stride, span) in strides.iter().zip(spans).filter(|(_, span)| !span.is_zero()) {
            self.model.solver().check_non_negative(stride)?;
            dimensions.push((
                self.model.symbols.build_expr(stride)?,
                self.model.symbols.build_expr(span)?,
            ));
        }
        for (index, (stride, span)) in dimensions.iter().enumerate() {
            let others = dimensions[..index].iter().chain(&dimensions[index + 1..]).cloned();
            let reach = others.fold(Expr::from(i64::from(bytes)), |reach, (other, other_span)| {
                let is_shorter = other.clone().apply(ExprOp::Le, stride.clone());
                let covered = is_shorter.select(other_span.apply(ExprOp::Mul, other), 0.into());
                reach.apply(ExprOp::Add, covered)
            });
            let is_single = span.clone().apply(ExprOp::Le, 0);
            self.model
                .assumptions
                .add_check(is_single.apply(ExprOp::Or, reach.apply(ExprOp::Le, stride.clone())))?;
        }
        Ok(())
    }
}
