//! Follows a nest's control flow at given sizes, to find the subscripts that it can reach.
//!
//! The result is exact where sizes and counters decide the control flow. Both arms of a
//! data-dependent branch are followed, and an exit that may not be taken is ignored.

use std::collections::BTreeMap;

use super::style::{Index, Style};
use crate::compile::Language;
use crate::fuzz::nest::{BUFFERS, Block, Exit, Expr, Loop, Op, SIZES, Stmt};

/// Limits the statement instances in one run.
const MAX_WORK: i64 = 400_000;

pub struct Footprint {
    /// For each array that is accessed, the minimum and the maximum subscript in each dimension.
    pub ranges: BTreeMap<char, Vec<(i64, i64)>>,
    /// One bit for the letter of each variable that is read or written.
    used_variables: u128,
}

impl Footprint {
    /// Whether the run may access the size or the array `name`.
    pub fn uses(&self, name: char) -> bool {
        self.used_variables >> name as u32 & 1 == 1 || self.ranges.contains_key(&name)
    }
}

#[derive(PartialEq, Debug)]
pub enum TraceError {
    TooLong,
    /// The index type cannot hold a value.
    Wraps,
    /// A size is written under data-dependent control, or a `break` is outside any loop.
    Unsupported,
}

pub fn compute_footprint(
    nest: &Block,
    sizes: &[i64],
    style: &Style,
) -> Result<Footprint, TraceError> {
    if has_break_outside_loop(nest) {
        return Err(TraceError::Unsupported);
    }
    let mut tracer = Tracer::new(sizes, style);
    tracer.trace_block(nest)?;
    let ranges = (0u8..).map(char::from).zip(tracer.ranges).filter(|entry| !entry.1.is_empty());
    let mut footprint =
        Footprint { ranges: ranges.collect(), used_variables: tracer.used_variables };
    if let Some(shared) = footprint.ranges.get(&BUFFERS[0]).cloned() {
        footprint.ranges.insert(BUFFERS[1], shared);
    }
    Ok(footprint)
}

/// The value of an index that uses no counter.
pub fn evaluate_index(index: &Expr, sizes: &[i64]) -> i64 {
    Tracer::new(sizes, &Style::PLAIN).evaluate(index).expect("a long holds any value")
}

fn has_break_outside_loop(block: &Block) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::If(_, then, otherwise) => {
            has_break_outside_loop(then) || has_break_outside_loop(otherwise)
        }
        _ => *stmt == Stmt::Exit(Exit::Break),
    })
}

struct Tracer {
    index: Index,
    /// Fortran evaluates a loop's bounds once, and both arms of `merge`.
    is_fortran: bool,
    variables: [i64; 128],
    /// Whether the current statement is under a data-dependent branch.
    is_conditional: bool,
    /// Whether a data-dependent `break` may have left a loop around the current statement.
    may_have_left_loop: bool,
    work: i64,
    /// The fields of `Footprint`, with the ranges indexed by letter.
    ranges: [Vec<(i64, i64)>; 128],
    used_variables: u128,
}

impl Tracer {
    fn new(sizes: &[i64], style: &Style) -> Self {
        let mut variables = [0; 128];
        for (&size, &value) in SIZES.iter().zip(sizes) {
            variables[size as usize] = value;
        }
        Self {
            index: style.index,
            is_fortran: style.language == Language::Fortran,
            variables,
            is_conditional: false,
            may_have_left_loop: false,
            work: 0,
            ranges: [const { Vec::new() }; 128],
            used_variables: 0,
        }
    }

    /// Returns the exit that is certainly taken, if there is one.
    fn trace_block(&mut self, block: &Block) -> Result<Option<Exit>, TraceError> {
        for stmt in block {
            self.add_work(1)?;
            if let Some(exit) = self.trace_statement(stmt)? {
                return Ok(Some(exit));
            }
        }
        Ok(None)
    }

    fn trace_statement(&mut self, stmt: &Stmt) -> Result<Option<Exit>, TraceError> {
        let is_certain = !self.is_conditional && !self.may_have_left_loop;
        match stmt {
            Stmt::Assign(target, value) => {
                self.record_accesses(target).and(self.record_accesses(value))?
            }
            Stmt::Loop(for_loop) => return self.trace_loop(for_loop),
            Stmt::If(condition, then, otherwise) if condition.is_index() => {
                let arm = if self.evaluate(condition)? != 0 { then } else { otherwise };
                return self.trace_block(arm);
            }
            Stmt::If(condition, then, otherwise) => {
                self.record_accesses(condition)?;
                let was_conditional = std::mem::replace(&mut self.is_conditional, true);
                self.trace_block(then)?;
                self.trace_block(otherwise)?;
                self.is_conditional = was_conditional;
            }
            Stmt::SetSize(name, value) if is_certain => {
                self.variables[*name as usize] = self.evaluate(value)?;
                self.used_variables |= 1 << *name as u32;
            }
            Stmt::SetSize(..) => return Err(TraceError::Unsupported),
            Stmt::Exit(exit) if is_certain => return Ok(Some(*exit)),
            Stmt::Exit(exit) => self.may_have_left_loop |= *exit == Exit::Break,
            Stmt::Swap | Stmt::Observe => {}
        }
        Ok(None)
    }

    fn add_work(&mut self, work: i64) -> Result<(), TraceError> {
        self.work += work;
        if self.work > MAX_WORK { Err(TraceError::TooLong) } else { Ok(()) }
    }

    fn trace_loop(&mut self, for_loop: &Loop) -> Result<Option<Exit>, TraceError> {
        let (mut from, mut to) = (self.evaluate(&for_loop.from)?, self.evaluate(&for_loop.to)?);
        let (mut counter, mut step) =
            if for_loop.downward { (to - 1, -1) } else { (from, for_loop.step) };
        let trip_count = (to - from + for_loop.step - 1).div_euclid(for_loop.step);
        if trip_count > 2 && for_loop.has_affine_body() {
            step *= trip_count - 1;
            self.add_work(trip_count * for_loop.body.len() as i64)?;
        }
        let (may_have_left_outer_loop, mut exit) = (self.may_have_left_loop, None);
        while exit.is_none() {
            if self.index == Index::Byte && from.max(to) + for_loop.step > 255 {
                return Err(TraceError::Wraps);
            }
            let is_done = if for_loop.downward { counter < from } else { counter >= to };
            if is_done {
                break;
            }
            self.variables[for_loop.counter as usize] = counter;
            // Traced instances cost the generator far more than they cost the program.
            self.add_work(5)?;
            exit = self.trace_block(&for_loop.body)?;
            counter += step;
            match (self.is_fortran, for_loop.downward) {
                (true, _) => {}
                (false, true) => from = self.evaluate(&for_loop.from)?,
                (false, false) => to = self.evaluate(&for_loop.to)?,
            }
        }
        self.may_have_left_loop = may_have_left_outer_loop;
        Ok(exit.filter(|exit| *exit != Exit::Break))
    }

    fn record_accesses(&mut self, value: &Expr) -> Result<(), TraceError> {
        match (value, value.operands()) {
            (Expr::Variable(_), _) => self.evaluate(value).map(drop),
            (Expr::Element(array, _), subscripts) => {
                let key = if *array == BUFFERS[1] { BUFFERS[0] } else { *array };
                self.ranges[key as usize].resize(subscripts.len(), (i64::MAX, i64::MIN));
                for (dimension, subscript) in subscripts.iter().enumerate() {
                    let index = self.evaluate(subscript)?;
                    let range = &mut self.ranges[key as usize][dimension];
                    if index < range.0 {
                        range.0 = index;
                    }
                    if index > range.1 {
                        range.1 = index;
                    }
                }
                Ok(())
            }
            (Expr::Apply(Op::Select, _), [condition, then, otherwise])
                if condition.is_index() && !self.is_fortran =>
            {
                let arm = if self.evaluate(condition)? != 0 { then } else { otherwise };
                self.record_accesses(arm)
            }
            (_, operands) => operands.iter().try_for_each(|operand| self.record_accesses(operand)),
        }
    }

    fn evaluate(&mut self, index: &Expr) -> Result<i64, TraceError> {
        let value = match (index, index.operands()) {
            (Expr::Int(value), _) => *value,
            (Expr::Variable(name), _) => {
                self.used_variables |= 1 << *name as u32;
                self.variables[*name as usize]
            }
            (Expr::Apply(Op::Truncate, _), [operand]) => self.evaluate(operand)?.rem_euclid(256),
            (Expr::Apply(op, _), [left, right]) => {
                evaluate_binary(*op, self.evaluate(left)?, self.evaluate(right)?)
            }
            _ => unreachable!("{index:?} is not an index"),
        };
        if value < 0 && self.index.is_unsigned() { Err(TraceError::Wraps) } else { Ok(value) }
    }
}

fn evaluate_binary(op: Op, left: i64, right: i64) -> i64 {
    match op {
        Op::Add => left + right,
        Op::Sub => left - right,
        Op::Mul => left * right,
        Op::Div => left / right,
        Op::Rem => left % right,
        Op::Min => left.min(right),
        Op::Max => left.max(right),
        Op::Less => i64::from(left < right),
        Op::LessEqual => i64::from(left <= right),
        Op::Equal => i64::from(left == right),
        Op::NotEqual => i64::from(left != right),
        Op::And => i64::from(left != 0 && right != 0),
        Op::Or => i64::from(left != 0 || right != 0),
        Op::Select | Op::Sqrt | Op::Log | Op::Abs | Op::Truncate => {
            unreachable!("{op:?} is not binary")
        }
    }
}
