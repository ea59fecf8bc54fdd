//! A loop nest as a tree, free of element types and of source style.
//!
//! Every name is one letter. Capitals are arrays, and the tables below class the others.

use std::collections::BTreeMap;

/// Extents of any size, a small one such as a filter's, a count of time steps, and a threshold that
/// is seldom reached.
pub const SIZES: [char; 7] = ['m', 'n', 'p', 'q', RADIUS, STEPS, THRESHOLD];
pub const RADIUS: char = 'r';
pub const STEPS: char = 'h';
pub const THRESHOLD: char = 'e';
pub const SCALARS: [char; 5] = ['a', 'b', 's', 'w', 'z'];
pub const COUNTERS: [char; 10] = ['i', 'j', 'k', 'l', 't', 'x', 'y', 'c', 'u', 'v'];
/// The two arrays that `Stmt::Swap` exchanges. They have one type and one shape.
pub const BUFFERS: [char; 2] = ['U', 'V'];

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Min,
    Max,
    Less,
    LessEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Select,
    Sqrt,
    /// May set `errno` to either of two values.
    Log,
    Abs,
    /// An index reduced to eight bits.
    Truncate,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Expr {
    Int(i64),
    Real(f64),
    /// A size or a loop counter.
    Variable(char),
    Scalar(char),
    Element(char, Vec<Expr>),
    Apply(Op, Vec<Expr>),
}

/// Counts from `from` to just below `to`, or if `downward` over the same values in reverse.
#[derive(Clone, PartialEq, Debug)]
pub struct Loop {
    pub counter: char,
    pub from: Expr,
    pub to: Expr,
    /// 1 in a downward loop.
    pub step: i64,
    pub downward: bool,
    pub body: Block,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Exit {
    /// Calls a function that does not return.
    Fail,
    Return,
    /// Leaves the innermost loop.
    Break,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Stmt {
    Assign(Expr, Expr),
    Loop(Loop),
    If(Expr, Block, Block),
    /// Stores an index into one of `SIZES`.
    SetSize(char, Expr),
    Swap,
    /// Calls a function that hashes the arrays and returns.
    Observe,
    Exit(Exit),
}

pub type Block = Vec<Stmt>;

impl Loop {
    /// Whether the body is straight-line code whose subscripts are affine in the counter. The first
    /// and the last iteration then reach every extreme subscript.
    pub fn has_affine_body(&self) -> bool {
        let is_irregular = |part: &Expr| match part {
            Expr::Element(_, subscripts) => {
                subscripts.iter().any(|subscript| subscript.coefficient(self.counter).is_none())
            }
            _ => matches!(part, Expr::Apply(Op::Select, _)),
        };
        self.body.iter().all(|stmt| match stmt {
            Stmt::Assign(target, value) => !target.any(&is_irregular) && !value.any(&is_irregular),
            _ => false,
        })
    }

    /// Whether the counter increases by one in each iteration.
    pub fn has_unit_step(&self) -> bool {
        !self.downward && self.step == 1
    }
}

impl Expr {
    pub fn apply(self, op: Op, right: Expr) -> Expr {
        Expr::Apply(op, vec![self, right])
    }

    pub fn plus(self, offset: i64) -> Expr {
        match (self, offset) {
            (same, 0) => same,
            (Expr::Int(value), _) => Expr::Int(value + offset),
            (other, ..0) => other.apply(Op::Sub, Expr::Int(-offset)),
            (other, _) => other.apply(Op::Add, Expr::Int(offset)),
        }
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::Element(_, operands) | Expr::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// Whether `test` holds for this expression or one inside it.
    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.any(test))
    }

    /// Calls `visit` on the expressions inside this one, and then on this one.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        if let Expr::Element(_, operands) | Expr::Apply(_, operands) = self {
            operands.iter_mut().for_each(|operand| operand.walk(visit));
        }
        visit(self);
    }

    pub fn uses(&self, variable: char) -> bool {
        self.any(&|part| *part == Expr::Variable(variable))
    }

    pub fn substituted(&self, variable: char, value: &Expr) -> Expr {
        let mut result = self.clone();
        result.substitute(variable, value);
        result
    }

    pub fn substitute(&mut self, variable: char, value: &Expr) {
        self.walk(&mut |part| {
            if *part == Expr::Variable(variable) {
                *part = value.clone();
            }
        });
    }

    /// Whether sizes and counters alone decide the value, in integer arithmetic that cannot trap.
    pub fn is_index(&self) -> bool {
        !self.any(&|part| match part {
            Expr::Int(_) | Expr::Variable(_) => false,
            Expr::Apply(Op::Div | Op::Rem, operands) => !matches!(operands[1], Expr::Int(1..)),
            Expr::Apply(op, _) => matches!(op, Op::Select | Op::Sqrt | Op::Log | Op::Abs),
            _ => true,
        })
    }

    /// Whether this is an element that advances by one, along its last dimension, with `counter`.
    pub fn is_consecutive(&self, counter: char) -> bool {
        matches!((self, self.operands()), (Expr::Element(..), [outer @ .., last])
            if last.coefficient(counter) == Some(1)
                && !outer.iter().any(|subscript| subscript.uses(counter)))
    }

    /// How much an index grows with `counter`, if that is a constant.
    pub fn coefficient(&self, counter: char) -> Option<i64> {
        match (self, self.operands()) {
            _ if !self.uses(counter) => Some(0),
            (Expr::Variable(_), _) => Some(1),
            (Expr::Apply(Op::Add, _), [a, b]) => {
                Some(a.coefficient(counter)? + b.coefficient(counter)?)
            }
            (Expr::Apply(Op::Sub, _), [a, b]) => {
                Some(a.coefficient(counter)? - b.coefficient(counter)?)
            }
            (Expr::Apply(Op::Mul, _), [Expr::Int(factor), a]) => {
                Some(factor * a.coefficient(counter)?)
            }
            _ => None,
        }
    }
}

impl Stmt {
    /// The statement's own expressions, without those of the statements inside it.
    pub fn expressions(&mut self) -> Vec<&mut Expr> {
        match self {
            Stmt::Assign(target, value) => vec![target, value],
            Stmt::Loop(Loop { from, to, .. }) => vec![from, to],
            Stmt::If(operand, ..) | Stmt::SetSize(_, operand) => vec![operand],
            Stmt::Swap | Stmt::Observe | Stmt::Exit(_) => vec![],
        }
    }
}

/// A statement's position, with the counters of the loops around it, outermost first.
pub struct Cursor<'a> {
    pub block: &'a mut Block,
    pub index: usize,
    pub counters: &'a [char],
}

impl Cursor<'_> {
    pub fn insert_before(&mut self, stmt: Stmt) {
        self.block.insert(self.index, stmt);
    }

    pub fn stmt(&mut self) -> &mut Stmt {
        &mut self.block[self.index]
    }
}

/// Calls `visit` on each statement, innermost and last first, so that it may replace the statement.
pub fn walk_statements(block: &mut Block, visit: &mut impl FnMut(Cursor)) {
    fn walk(block: &mut Block, counters: &[char], visit: &mut impl FnMut(Cursor)) {
        for index in (0..block.len()).rev() {
            match &mut block[index] {
                Stmt::Loop(Loop { counter, body, .. }) => {
                    walk(body, &[counters, &[*counter]].concat(), visit)
                }
                Stmt::If(_, then, otherwise) => {
                    walk(then, counters, visit);
                    walk(otherwise, counters, visit);
                }
                _ => {}
            }
            visit(Cursor { block, index, counters });
        }
    }
    walk(block, &[], visit);
}

/// Calls `visit` on every expression, at any depth, with the counters in scope.
pub fn walk_expressions(block: &mut Block, visit: &mut impl FnMut(&mut Expr, &[char])) {
    walk_statements(block, &mut |mut cursor| {
        let counters = cursor.counters;
        for expression in cursor.stmt().expressions() {
            expression.walk(&mut |part| visit(part, counters));
        }
    });
}

/// The names that a nest uses.
#[derive(Default)]
pub struct Symbols {
    /// Each array's rank.
    pub arrays: BTreeMap<char, usize>,
    pub written_arrays: Vec<char>,
    pub scalars: Vec<char>,
    pub written_sizes: Vec<char>,
    /// Whether the nest has a division, a square root or a logarithm of data.
    pub has_partial_operation: bool,
    pub has_swap: bool,
}

impl Symbols {
    pub fn collect(block: &Block) -> Self {
        let (mut symbols, mut block) = (Self::default(), block.clone());
        walk_expressions(&mut block, &mut |part, _| match part {
            Expr::Element(name, subscripts) => drop(symbols.arrays.insert(*name, subscripts.len())),
            Expr::Scalar(name) if !symbols.scalars.contains(name) => symbols.scalars.push(*name),
            Expr::Apply(Op::Div | Op::Sqrt | Op::Log, _) => {
                symbols.has_partial_operation |= !part.is_index()
            }
            _ => {}
        });
        walk_statements(&mut block, &mut |mut cursor| match cursor.stmt() {
            Stmt::Assign(Expr::Element(name, _), _) => symbols.written_arrays.push(*name),
            Stmt::SetSize(name, _) => symbols.written_sizes.push(*name),
            Stmt::Swap => symbols.has_swap = true,
            _ => {}
        });
        if let Some(&rank) = BUFFERS.iter().find_map(|name| symbols.arrays.get(name)) {
            symbols.arrays.extend(BUFFERS.map(|name| (name, rank)));
            symbols.written_arrays.extend(BUFFERS);
        }
        symbols
    }
}
