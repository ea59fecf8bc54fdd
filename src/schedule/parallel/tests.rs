//! How much independent work the plans offer.

use std::collections::BTreeMap;

use crate::ir::testing::examples::{FACTORIZATION, PRODUCT, SCRATCH_ROWS, STENCIL};
use crate::ir::{Expr, Symbol};
use crate::loop_ast::{AstNode, ForLoop, ParallelLoop};
use crate::options::Options;
use crate::schedule::Plan;
use crate::schedule::tests::{avx2, model};

fn options() -> Options {
    Options { parallel: true, ..Options::default() }
}

pub fn planned(text: &str) -> Plan {
    Plan::best(&model(text), &avx2(), &options()).expect("the nest has a plan")
}

/// The parameters and the loop variables.
#[derive(Clone)]
struct Values(BTreeMap<Symbol, i64>);

impl Values {
    fn of(&self, expr: &Expr) -> i64 {
        let value = |leaf: &Expr| match leaf {
            Expr::Symbol(name) => Some(self.0[name].into()),
            _ => None,
        };
        expr.substitute(&value).as_constant().expect("nothing overflows")
    }

    fn with(&self, name: Symbol, value: i64) -> Self {
        let mut more = self.clone();
        more.0.insert(name, value);
        more
    }

    fn iterations(&self, repeated: &ForLoop) -> impl Iterator<Item = Self> {
        let values = self.of(&repeated.lower)..=self.of(&repeated.upper);
        values.step_by(repeated.step as usize).map(|value| self.with(repeated.variable, value))
    }

    fn has_work(&self, steps: &[AstNode]) -> bool {
        steps.iter().any(|step| match step {
            AstNode::If { condition, then, otherwise } => {
                self.has_work(if self.of(condition) != 0 { then } else { otherwise })
            }
            AstNode::ForLoop(repeated) => {
                self.iterations(repeated).any(|at| at.has_work(&repeated.body))
            }
            AstNode::Block(_) | AstNode::ParallelLoop(_) | AstNode::Aligned(_) => true,
        })
    }

    /// How many threads the team can give work to.
    fn width(&self, team: &ParallelLoop) -> usize {
        let claims = self.of(&team.range.lower)..=self.of(&team.range.upper);
        let has_work = |first: &i64| {
            self.with(team.first, *first)
                .with(team.last, first + team.granularity - 1)
                .has_work(&team.body)
        };
        let busy = claims.step_by(team.granularity as usize).filter(has_work).count();
        if self.of(&team.is_worthwhile) != 0 { busy } else { 1 }
    }

    /// The width of each team, a third of the way through the loops around it.
    fn widths(&self, steps: &[AstNode]) -> Vec<usize> {
        let widths = |step: &AstNode| match step {
            AstNode::Block(_) | AstNode::Aligned(_) => Vec::new(),
            AstNode::If { condition, then, otherwise } => {
                self.widths(if self.of(condition) != 0 { then } else { otherwise })
            }
            AstNode::ForLoop(repeated) => {
                let place = self.iterations(repeated).nth(self.iterations(repeated).count() / 3);
                place.map_or(Vec::new(), |place| place.widths(&repeated.body))
            }
            AstNode::ParallelLoop(team)
                if self.of(&team.can_hand_on) != 0 && self.width(team) < 64 =>
            {
                self.with(team.first, 0).with(team.last, 0).widths(&team.body)
            }
            AstNode::ParallelLoop(team) => vec![self.width(team)],
        };
        steps.iter().flat_map(widths).collect()
    }
}

fn widths(text: &str, n: i64) -> Vec<usize> {
    let (_, program) = crate::pipeline::prepare(&model(text), planned(text)).unwrap();
    Values(
        [("n", n), ("m", 2), ("steps", 1000)]
            .map(|(name, value)| (Symbol::new(name), value))
            .into(),
    )
    .widths(&program)
}

#[track_caller]
fn occupies_64_cores(text: &str) {
    let widths = widths(text, 8192);
    assert!(widths.iter().min() >= Some(&64), "{widths:?}");
}

#[test]
fn a_large_product_occupies_64_cores() {
    occupies_64_cores(PRODUCT);
}

#[test]
fn a_large_stencil_occupies_64_cores() {
    occupies_64_cores(STENCIL);
}

#[test]
fn a_large_factorization_occupies_64_cores() {
    occupies_64_cores(FACTORIZATION);
}

#[test]
fn rows_with_a_scratch_array_occupy_64_cores() {
    occupies_64_cores(SCRATCH_ROWS);
}

#[test]
fn a_short_batch_of_large_products_occupies_64_cores() {
    let text = "
        for b: 0 <= b < m
          for i: 0 <= i < n
            for j: 0 <= j < n
              for k: 0 <= k < n
                C[b, i, j] = C[b, i, j] + A[b, i, k] * B[b, k, j]";
    occupies_64_cores(text);
}

#[test]
fn small_work_stays_on_one_thread() {
    for text in [PRODUCT, STENCIL, SCRATCH_ROWS] {
        assert_eq!(widths(text, 24).into_iter().max(), Some(1), "{text}");
    }
}

#[test]
fn a_floating_point_sum_is_not_split() {
    let text = "
        for i: 0 <= i < n
          for j: 0 <= j < n
            S[0] = S[0] + A[i, j] / B[i, j]";
    assert!(widths(text, 8192).is_empty());
}
