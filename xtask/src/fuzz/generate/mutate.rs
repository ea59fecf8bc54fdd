//! Small random changes to a nest. None needs to keep its meaning: the result is a new program,
//! which looks to the scheduler like one that it knows.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::freeform::{ARITHMETIC, NestBuilder};
use crate::fuzz::nest::{
    Block, COUNTERS, Cursor, Exit, Expr, Loop, Op, SIZES, Stmt, Symbols, THRESHOLD,
    walk_expressions, walk_statements,
};
use crate::fuzz::{Pick, Random};

/// Writes the nest with other array layouts and loop orders, which should still be optimized.
pub fn rearrange(nest: &mut Block, random: &mut Random) {
    for (array, rank) in Symbols::collect(nest).arrays {
        if rank > 1 && random.random_ratio(1, 5) {
            let other = random.random_range(0..rank - 1);
            walk_expressions(nest, &mut |part, _| match part {
                Expr::Element(name, subscripts) if *name == array => {
                    subscripts.swap(other, rank - 1)
                }
                _ => {}
            });
        }
    }
    walk_statements(nest, &mut |mut cursor| {
        if let Stmt::Loop(outer) = cursor.stmt()
            && random.random_ratio(1, 5)
        {
            interchange(outer);
        }
    });
}

fn interchange(outer: &mut Loop) {
    if let [Stmt::Loop(inner)] = &mut outer.body[..]
        && !inner.from.uses(outer.counter)
        && !inner.to.uses(outer.counter)
    {
        let mut inner = inner.clone();
        outer.body = std::mem::take(&mut inner.body);
        inner.body = vec![Stmt::Loop(outer.clone())];
        *outer = inner;
    }
}

/// Changes one statement, bound, subscript or operator.
pub fn perturb(nest: &mut Block, random: &mut Random) {
    let arrays: Vec<_> = Symbols::collect(nest).arrays.into_iter().collect();
    if arrays.is_empty() {
        return;
    }
    let mut statement_count = 0;
    walk_statements(nest, &mut |_| statement_count += 1);
    let mut countdown = random.random_range(0..statement_count);
    walk_statements(nest, &mut |mut cursor| {
        countdown -= 1;
        if countdown != -1 {
            return;
        }
        let builder =
            &mut NestBuilder { random, arrays: &arrays, counters: cursor.counters.to_vec() };
        match (builder.random.random_ratio(2, 5), cursor.stmt()) {
            (false, Stmt::Loop(for_loop)) => perturb_loop(for_loop, builder),
            (false, assignment @ Stmt::Assign(..)) => perturb_assignment(assignment, builder),
            _ => {
                let (mutate, _) = BLOCK_MUTATIONS
                    .choose_weighted(builder.random, |entry| entry.1)
                    .expect("the weights are positive");
                mutate(&mut cursor, builder);
            }
        }
    });
}

/// A change to the block at a cursor.
type BlockMutation = fn(&mut Cursor, &mut NestBuilder);

/// Each mutation with its weight.
const BLOCK_MUTATIONS: &[(BlockMutation, u32)] = &[
    (insert_assignment, 6),
    (guard_statement, 4),
    (swap_statements, 2),
    (insert_counted_exit, 4),
    (insert_data_dependent_exit, 1),
    (insert_guarded_division, 2),
    (insert_copy_loop, 3),
    (insert_size_store, 2),
];

fn insert_assignment(cursor: &mut Cursor, builder: &mut NestBuilder) {
    cursor.index += builder.random.random_range(0..2);
    cursor.insert_before(builder.random_assignment());
}

fn guard_statement(cursor: &mut Cursor, builder: &mut NestBuilder) {
    *cursor.stmt() = guard(builder.random_condition(), cursor.stmt().clone());
}

fn swap_statements(cursor: &mut Cursor, _: &mut NestBuilder) {
    cursor.block.swap(cursor.index, cursor.index.saturating_sub(1));
}

/// Inserts an exit that is taken if the counters reach `THRESHOLD`.
fn insert_counted_exit(cursor: &mut Cursor, builder: &mut NestBuilder) {
    let position = builder.random_counter().apply(Op::Add, builder.random_counter());
    let comparison = builder.random.pick(&[Op::Less, Op::Equal]);
    let condition = Expr::Variable(THRESHOLD).apply(comparison, position);
    cursor.insert_before(guard(condition, random_exit(builder)));
}

fn insert_data_dependent_exit(cursor: &mut Cursor, builder: &mut NestBuilder) {
    let magnitude = Expr::Apply(Op::Abs, vec![builder.random_element()]);
    let tolerance = Expr::Real(builder.random.pick(&[0.0001, 0.002, 0.05]));
    cursor.insert_before(guard(magnitude.apply(Op::Less, tolerance), random_exit(builder)));
}

fn random_exit(builder: &mut NestBuilder) -> Stmt {
    match builder.random.random_range(0..7) {
        0 | 1 => Stmt::Observe,
        2 | 3 => Stmt::Exit(Exit::Fail),
        4 if !builder.counters.is_empty() => Stmt::Exit(Exit::Break),
        _ => Stmt::Exit(Exit::Return),
    }
}

/// Inserts `if 0 < abs(x - y) { target += value / (x - y) }`.
fn insert_guarded_division(cursor: &mut Cursor, builder: &mut NestBuilder) {
    let divisor = builder.random_element().apply(Op::Sub, builder.random_element());
    let is_nonzero = Expr::Int(0).apply(Op::Less, Expr::Apply(Op::Abs, vec![divisor.clone()]));
    let (target, quotient) =
        (builder.random_element(), builder.random_value(0).apply(Op::Div, divisor));
    let update = Stmt::Assign(target.clone(), target.apply(Op::Add, quotient));
    cursor.insert_before(guard(is_nonzero, update));
}

/// Inserts a loop that clears or copies part of a row, which a style may write as a block transfer.
fn insert_copy_loop(cursor: &mut Cursor, builder: &mut NestBuilder) {
    let Some(&counter) = COUNTERS.iter().find(|counter| !builder.counters.contains(counter)) else {
        return;
    };
    let [target, source] = [0, builder.random.pick(&[0, 0, 1, 2])].map(|offset| {
        let mut element = builder.random_element();
        if let Expr::Element(_, subscripts) = &mut element {
            subscripts.pop();
            subscripts.push(Expr::Variable(counter).plus(offset));
        }
        element
    });
    let value = if builder.random.random_ratio(1, 3) { Expr::Int(0) } else { source };
    let to = match builder.random.random_range(0..8) {
        0 => builder.random_counter(),
        1 | 2 => Expr::Int(builder.random.pick(&[2, 3, 4, 8, 17])),
        _ => builder.random_size(),
    };
    let (from, body) = (Expr::Int(0), vec![Stmt::Assign(target, value)]);
    cursor.insert_before(Stmt::Loop(Loop { counter, from, to, step: 1, downward: false, body }));
}

/// Inserts a store to a size, whose value never exceeds the largest initial size or 8.
fn insert_size_store(cursor: &mut Cursor, builder: &mut NestBuilder) {
    let name = builder.random.pick(&SIZES[..3]);
    let value = match builder.random.random_range(0..4) {
        0 => Expr::Variable(name).apply(Op::Max, Expr::Int(1)).plus(-1),
        1 => builder.random_size().apply(Op::Min, builder.random_counter().plus(9)),
        2 => Expr::Int(8),
        _ => builder.random_size(),
    };
    cursor.insert_before(Stmt::SetSize(name, value));
}

fn guard(condition: Expr, stmt: Stmt) -> Stmt {
    Stmt::If(condition, vec![stmt], vec![])
}

fn perturb_loop(for_loop: &mut Loop, builder: &mut NestBuilder) {
    let (from, to) = (for_loop.from.clone(), for_loop.to.clone());
    let offset = builder.random.pick(&[-1, 1, 1, 2]);
    match builder.random.random_range(0..12) {
        0 | 1 => for_loop.from = from.plus(offset),
        2 | 3 => for_loop.to = to.plus(-offset),
        4 => for_loop.from = builder.random_counter().plus(offset),
        5 => for_loop.to = builder.random_counter().plus(offset),
        6 => for_loop.to = builder.random_size(),
        7 => for_loop.to = Expr::Int(builder.random.pick(&[2, 3, 4, 8, 17, 32])),
        8 => for_loop.to = to.apply(Op::Min, builder.random_counter().plus(offset + 5)),
        9 => (for_loop.step, for_loop.downward) = (builder.random.random_range(2..4), false),
        _ => (for_loop.step, for_loop.downward) = (1, !for_loop.downward),
    }
}

fn perturb_assignment(assignment: &mut Stmt, builder: &mut NestBuilder) {
    let is_mutable =
        |part: &Expr| matches!(part, Expr::Element(..) | Expr::Apply(..)) && !part.is_index();
    let mut part_count = 0;
    for expression in assignment.expressions() {
        expression.walk(&mut |part| part_count += i32::from(is_mutable(part)));
    }
    let mut countdown = builder.random.random_range(0..part_count.max(1));
    for expression in assignment.expressions() {
        expression.walk(&mut |part| {
            if !is_mutable(part) {
                return;
            }
            countdown -= 1;
            match part {
                _ if countdown != -1 => {}
                Expr::Element(array, subscripts) => perturb_element(array, subscripts, builder),
                Expr::Apply(op, _) if ARITHMETIC.contains(op) && builder.random.random() => {
                    *op = builder.random.pick(&ARITHMETIC);
                }
                _ => {
                    *part = part
                        .clone()
                        .apply(builder.random.pick(&ARITHMETIC), builder.random_value(0))
                }
            }
        });
    }
}

fn perturb_element(array: &mut char, subscripts: &mut [Expr], builder: &mut NestBuilder) {
    let (rank, dimension) = (subscripts.len(), builder.random.random_range(0..subscripts.len()));
    let old = subscripts[dimension].clone();
    match builder.random.random_range(0..16) {
        0..5 => subscripts[dimension] = old.plus(builder.random.pick(&[-2, -1, -1, 1, 1, 2, 9])),
        5 | 6 => subscripts[dimension] = builder.random_counter(),
        7 => subscripts[dimension] = old.apply(Op::Add, builder.random_counter()),
        8 => subscripts[dimension] = Expr::Int(2).apply(Op::Mul, old),
        9 => subscripts[dimension] = old.apply(Op::Div, Expr::Int(2)),
        10 => subscripts[dimension] = Expr::Apply(Op::Truncate, vec![old.plus(220)]),
        11 | 12 => subscripts.swap(dimension, (dimension + 1) % rank),
        _ => {
            let peers: Vec<_> = builder.arrays.iter().filter(|peer| peer.1 == rank).collect();
            *array = builder.random.pick(&peers).0;
        }
    }
}
