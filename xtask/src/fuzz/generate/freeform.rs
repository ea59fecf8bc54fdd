//! Random loops, statements and expressions that follow no family.

use rand::Rng;

use crate::fuzz::nest::{Block, COUNTERS, Expr, Loop, Op, SCALARS, SIZES, Stmt};
use crate::fuzz::{Pick, Random};

const ARRAYS: [(char, usize); 7] =
    [('A', 2), ('B', 2), ('C', 2), ('D', 2), ('X', 1), ('Y', 1), ('T', 3)];
const MAX_DEPTH: usize = 4;
pub const ARITHMETIC: [Op; 8] =
    [Op::Add, Op::Add, Op::Add, Op::Sub, Op::Mul, Op::Mul, Op::Min, Op::Max];

pub fn generate_nest(random: &mut Random) -> Block {
    let arrays: Vec<_> = (0..random.random_range(2..6)).map(|_| random.pick(&ARRAYS)).collect();
    let mut builder = NestBuilder { random, arrays: &arrays, counters: Vec::new() };
    (0..builder.random.pick(&[1, 1, 1, 2, 2, 3])).map(|_| builder.random_loop()).collect()
}

/// Generates code for a position where `counters` are in scope.
pub struct NestBuilder<'a> {
    pub random: &'a mut Random,
    /// The arrays to use, with their ranks.
    pub arrays: &'a [(char, usize)],
    pub counters: Vec<char>,
}

impl NestBuilder<'_> {
    fn random_loop(&mut self) -> Stmt {
        let counter = COUNTERS[self.counters.len()];
        let (mut from, mut to) =
            (Expr::Int(self.random.pick(&[0, 0, 0, 1, 2])), self.random_size());
        match self.random.random_range(0..12) {
            0 => from = self.random_counter().plus(self.random.pick(&[0, 1])),
            1 => to = self.random_counter().plus(self.random.pick(&[0, 1])),
            2 => to = to.plus(-1),
            3 => to = to.apply(Op::Min, self.random_counter().plus(self.random.random_range(1..9))),
            _ => {}
        }
        let downward = self.random.random_ratio(1, 8);
        let step = if downward { 1 } else { self.random.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 2, 3]) };
        self.counters.push(counter);
        let body =
            (0..self.random.pick(&[1, 1, 1, 2, 2, 3])).map(|_| self.random_statement()).collect();
        self.counters.pop();
        Stmt::Loop(Loop { counter, from, to, step, downward, body })
    }

    fn random_statement(&mut self) -> Stmt {
        let percent_loops: [u32; MAX_DEPTH + 1] = [100, 80, 35, 8, 0];
        if self.random.random_ratio(percent_loops[self.counters.len()], 100) {
            self.random_loop()
        } else if self.random.random_ratio(1, 8) {
            let otherwise =
                (0..self.random.pick(&[0, 0, 1])).map(|_| self.random_assignment()).collect();
            Stmt::If(self.random_condition(), vec![self.random_assignment()], otherwise)
        } else {
            self.random_assignment()
        }
    }

    pub fn random_assignment(&mut self) -> Stmt {
        let target = if self.random.random_ratio(1, 5) {
            self.random_scalar()
        } else {
            self.random_element()
        };
        let mut value = self.random_value(2);
        if self.random.random() {
            value = target.clone().apply(self.random.pick(&ARITHMETIC), value);
        }
        Stmt::Assign(target, value)
    }

    pub fn random_condition(&mut self) -> Expr {
        let comparison = self.random.pick(&[Op::Less, Op::LessEqual, Op::Equal, Op::NotEqual]);
        match self.random.random_range(0..9) {
            0..3 => self.random_element().apply(Op::Less, self.random_value(0)),
            3 => {
                let modulus = Expr::Int(self.random.random_range(2..4));
                self.random_subscript().apply(Op::Rem, modulus).apply(Op::Equal, Expr::Int(0))
            }
            4 => self
                .random_condition()
                .apply(self.random.pick(&[Op::And, Op::Or]), self.random_condition()),
            5 => self.random_subscript().apply(comparison, self.random_size()),
            6 => Expr::Int(self.random.random_range(0..4)).apply(comparison, self.random_counter()),
            _ => self.random_counter().apply(comparison, self.random_subscript()),
        }
    }

    pub fn random_value(&mut self, depth: usize) -> Expr {
        match self.random.random_range(0..if depth == 0 { 10 } else { 30 }) {
            0..7 => self.random_element(),
            7 | 8 => self.random_scalar(),
            9 if self.random.random() => self.random_counter(),
            9 => Expr::Real(self.random.pick(&[0.25, 0.5, 1.5, 0.3, 0.97])),
            10 => Expr::Apply(
                self.random.pick(&[Op::Sqrt, Op::Sqrt, Op::Abs, Op::Abs, Op::Log]),
                vec![self.random_value(depth - 1)],
            ),
            11 => Expr::Apply(
                Op::Select,
                vec![self.random_condition(), self.random_value(0), self.random_value(0)],
            ),
            12 => self.random_value(depth - 1).apply(Op::Div, self.random_element()),
            _ => self
                .random_value(depth - 1)
                .apply(self.random.pick(&ARITHMETIC), self.random_value(depth - 1)),
        }
    }

    /// Prefers distinct counters, as real subscripts do.
    pub fn random_element(&mut self) -> Expr {
        let (array, rank) = self.random.pick(self.arrays);
        let mut subscripts: Vec<Expr> = Vec::new();
        for _ in 0..rank {
            let is_distinct = |new: &Expr| {
                !COUNTERS.iter().any(|&c| new.uses(c) && subscripts.iter().any(|old| old.uses(c)))
            };
            let subscript = (0..3).map(|_| self.random_subscript()).find(is_distinct);
            subscripts.push(subscript.unwrap_or_else(|| self.random_subscript()));
        }
        Expr::Element(array, subscripts)
    }

    fn random_subscript(&mut self) -> Expr {
        match self.random.random_range(0..30) {
            0..5 => self.random_counter().plus(self.random.pick(&[-2, -1, -1, 1, 1, 2])),
            5 => self.random_counter().apply(Op::Add, self.random_counter()),
            6 => Expr::Int(2).apply(Op::Mul, self.random_counter()),
            7 => self.random_size().apply(Op::Sub, self.random_counter()),
            8 => Expr::Int(self.random.random_range(0..3)),
            _ => self.random_counter(),
        }
    }

    pub fn random_counter(&mut self) -> Expr {
        if self.counters.is_empty() {
            return Expr::Int(0);
        }
        Expr::Variable(self.random.pick(&self.counters))
    }

    pub fn random_size(&mut self) -> Expr {
        Expr::Variable(self.random.pick(&SIZES[..3]))
    }

    fn random_scalar(&mut self) -> Expr {
        Expr::Scalar(self.random.pick(&SCALARS[..3]))
    }
}
