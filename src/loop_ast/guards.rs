//! Turns a condition around a loop's whole body into a bound of the loop.
//!
//! Bounds are found without divisions, so one that depends on the parity of an outer loop's variable
//! is left as a condition, and would keep LLVM from vectorizing.

use super::{AstNode, ForLoop};
use crate::ir::{Affine, Expr, ExprOp, Symbol};

pub fn fold_into_bound(mut for_loop: ForLoop) -> ForLoop {
    if let [AstNode::If { condition, then, otherwise }] = for_loop.body.as_mut_slice()
        && let Some(last) = find_last_value(condition, for_loop.variable)
        && otherwise.is_empty()
    {
        for_loop.body = std::mem::take(then);
        for_loop.upper = for_loop.upper.apply(ExprOp::Min, last);
        for_loop.is_entered = false;
    }
    for_loop
}

/// Splits a loop whose body is `if (variable <= bound) a else b` into a loop for each arm.
pub fn split_at_condition(mut whole: ForLoop) -> Vec<ForLoop> {
    let [AstNode::If { condition, then, otherwise }] = whole.body.as_mut_slice() else {
        return vec![whole];
    };
    let Some(last) = find_last_value(condition, whole.variable) else { return vec![whole] };
    let (then, otherwise) = (std::mem::take(then), std::mem::take(otherwise));
    let distance = (Affine::from(&last) - &whole.lower + whole.step).to_expr();
    let count = distance.apply(ExprOp::Max, 0).apply(ExprOp::FloorDiv, whole.step);
    let rest = whole.lower.clone().add_multiple(count, whole.step);
    let build_part =
        |lower, upper, body| ForLoop { lower, upper, body, is_entered: false, ..whole };
    vec![
        build_part(whole.lower.clone(), whole.upper.clone().apply(ExprOp::Min, last), then),
        build_part(rest, whole.upper.clone(), otherwise),
    ]
}

/// The greatest value of `variable` for which `condition` holds, if it holds for all below too.
fn find_last_value(condition: &Expr, variable: Symbol) -> Option<Expr> {
    let Expr::Binary(ExprOp::Le, small, large) = condition else { return None };
    let (slack, variable) = (Affine::from(&**large) - &**small, Expr::Symbol(variable));
    let coefficient = slack.coefficient(&variable).filter(|coefficient| *coefficient < 0)?;
    Some(slack.replace(&variable, &0.into()).to_expr().apply(ExprOp::FloorDiv, -coefficient))
}
