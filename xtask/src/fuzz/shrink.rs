//! Makes a failing case smaller, one step at a time, for as long as it fails in the same way.

use super::nest::{Block, Cursor, Expr, Op, Stmt, walk_expressions, walk_statements};
use super::program::{Bounds, Case, Layout, Style};

/// The most candidates that are tried for one failure.
const MAX_ATTEMPTS: usize = 250;

pub fn shrink(mut case: Case, still_fails: impl Fn(&Case) -> bool) -> Case {
    let passes =
        [remove_runs, remove_statements, simplify_style, simplify_expressions, halve_sizes];
    let mut attempt_count = 0;
    loop {
        let before = case.clone();
        for pass in passes {
            // After a success the list is made anew, and the earlier candidates are not retried.
            let mut position = 0;
            while let Some(candidate) = pass(&case).into_iter().nth(position) {
                let is_eligible = candidate != case
                    && attempt_count < MAX_ATTEMPTS
                    && Layout::compute(&candidate).is_some();
                attempt_count += usize::from(is_eligible);
                if is_eligible && still_fails(&candidate) {
                    case = candidate;
                } else {
                    position += 1;
                }
            }
        }
        if case == before {
            return case;
        }
    }
}

fn remove_runs(case: &Case) -> Vec<Case> {
    case.runs.iter().map(|run| Case { runs: vec![run.clone()], ..case.clone() }).collect()
}

fn halve_sizes(case: &Case) -> Vec<Case> {
    let halve_size = |size: usize| {
        let mut smaller = case.clone();
        smaller.runs.iter_mut().for_each(|run| run.sizes[size] /= 2);
        smaller
    };
    (0..case.runs[0].sizes.len()).map(halve_size).collect()
}

fn simplify_style(case: &Case) -> Vec<Case> {
    let changes: &[fn(&mut Style)] = &[
        |style| style.indirection = None,
        |style| style.aggregate = None,
        |style| style.access = Style::PLAIN.access,
        |style| style.other_types.clear(),
        |style| style.index = Style::PLAIN.index,
        |style| style.bounds = Bounds::Arguments,
        |style| style.live_out.clear(),
        |style| style.constants.clear(),
        |style| style.restrict = Style::PLAIN.restrict,
        |style| style.block_transfers = false,
        |style| style.helper_calls = false,
        |style| style.traps = false,
        |style| style.extents = Style::PLAIN.extents,
        |style| style.arithmetic = Style::PLAIN.arithmetic,
    ];
    let apply_change = |change: &fn(&mut Style)| {
        let mut candidate = case.clone();
        change(&mut candidate.style);
        candidate
    };
    changes.iter().map(apply_change).collect()
}

/// The cases in which `edit` is made at one position, outermost positions first. `edit` is given a test
/// to call at each position, which holds at the chosen one.
fn edit_each_position(
    case: &Case,
    edit: impl Fn(&mut Block, &mut dyn FnMut() -> bool),
) -> Vec<Case> {
    let mut candidates = Vec::new();
    for chosen in 1.. {
        let (mut candidate, mut position) = (case.clone(), 0);
        edit(&mut candidate.nest, &mut || {
            position += 1;
            position == chosen
        });
        if position < chosen {
            break;
        }
        candidates.push(candidate);
    }
    candidates.reverse();
    candidates
}

fn remove_statements(case: &Case) -> Vec<Case> {
    edit_each_position(case, |nest, is_chosen| {
        walk_statements(nest, &mut |mut cursor: Cursor| {
            if let Some(block) = list_replacements(cursor.stmt()).into_iter().find(|_| is_chosen())
            {
                cursor.block.splice(cursor.index..=cursor.index, block);
            }
        });
    })
}

fn list_replacements(stmt: &Stmt) -> Vec<Block> {
    match stmt {
        Stmt::Loop(for_loop) => {
            let mut once = for_loop.body.clone();
            walk_statements(&mut once, &mut |mut cursor| {
                for expression in cursor.stmt().expressions() {
                    expression.substitute(for_loop.counter, &for_loop.from);
                }
            });
            vec![once, vec![]]
        }
        Stmt::If(_, then, otherwise) => vec![otherwise.clone(), then.clone(), vec![]],
        _ => vec![vec![]],
    }
}

/// Replaces an operation by one of its operands.
fn simplify_expressions(case: &Case) -> Vec<Case> {
    edit_each_position(case, |nest, is_chosen| {
        walk_expressions(nest, &mut |part, _| {
            if let Expr::Apply(op, operands) = part
                && let Some(operand) =
                    operands.iter().skip(usize::from(*op == Op::Select)).find(|_| is_chosen())
            {
                *part = operand.clone();
            }
        });
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::Language;
    use crate::fuzz::generate::Generator;
    use crate::fuzz::nest::Symbols;

    #[test]
    fn only_what_causes_the_failure_remains() {
        let case = Generator::new("staggered_fields").unwrap().generate_case(1, 0, Language::C);
        let small = shrink(case, |case| Symbols::collect(&case.nest).written_arrays.contains(&'H'));
        assert!(
            matches!(&small.nest[..], [Stmt::Assign(_, value)] if !matches!(value, Expr::Apply(..)))
        );
        assert_eq!((small.runs.len(), small.style), (1, Style::PLAIN));
    }
}
