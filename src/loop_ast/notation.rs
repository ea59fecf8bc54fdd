//! Bounds and subscripts as a person would write them inside the loops around them.

use isl_sys::DimType;

use crate::ir::{Affine, Expr, ExprOp, Scop, Symbol};

struct Variable {
    symbol: Symbol,
    name: Symbol,
    lower_bound: Option<i64>,
}

pub struct Notation<'a> {
    scop: &'a Scop,
    /// Of the enclosing loops.
    variables: Vec<Variable>,
}

impl<'a> Notation<'a> {
    pub fn new(scop: &'a Scop) -> Self {
        Self { scop, variables: Vec::new() }
    }

    /// Returns the loop's name: `i.8.block` loses its number unless `i.block` is taken.
    pub fn enter(&mut self, symbol: Symbol, lower: &Expr) -> Symbol {
        let label = Symbol::new(symbol.label());
        let name = if self.is_taken(label) { symbol } else { label };
        let lower_bound = self.find_lower_bound(&(&self.simplify(lower)).into());
        self.variables.push(Variable { symbol, name, lower_bound });
        name
    }

    pub fn leave(&mut self) {
        self.variables.pop();
    }

    pub fn format_expr(&self, expr: &Expr) -> String {
        let rename = |leaf: &Expr| Some(Expr::Symbol(self.find_variable(leaf)?.name));
        format!("{:#}", self.simplify(expr).substitute(&rename))
    }

    fn is_taken(&self, name: Symbol) -> bool {
        let mut statements = self.scop.statements.iter();
        self.variables.iter().any(|other| other.name == name)
            || self
                .scop
                .arrays
                .iter()
                .any(|array| array.name.trim_start_matches("MemRef_") == name.name())
            || statements.any(|statement| {
                statement.domain.find_dim_by_name(DimType::Param, name.name()).is_some()
                    || statement.body.accesses().any(|(_, array_ref)| array_ref.has_symbol(name))
            })
    }

    fn find_variable(&self, leaf: &Expr) -> Option<&Variable> {
        let Expr::Symbol(symbol) = leaf else { return None };
        self.variables.iter().rfind(|variable| variable.symbol == *symbol)
    }

    /// A lower bound that follows from where the loops start.
    fn find_lower_bound(&self, value: &Affine) -> Option<i64> {
        value.terms().try_fold(value.constant, |sum, (term, factor)| {
            let lower_bound = self.find_variable(term)?.lower_bound.filter(|_| factor > 0)?;
            sum.checked_add(lower_bound.checked_mul(factor)?)
        })
    }

    fn simplify(&self, expr: &Expr) -> Expr {
        let is_at_least =
            |a: &Expr, b: &Expr| self.find_lower_bound(&(Affine::from(a) - b)) >= Some(0);
        match expr {
            Expr::Select(condition, yes, no) => {
                self.simplify(condition).select(self.simplify(yes), self.simplify(no))
            }
            Expr::Binary(op, a, b) => match (op, self.simplify(a), self.simplify(b)) {
                (ExprOp::Max, a, b) if is_at_least(&a, &b) => a,
                (ExprOp::Max, a, b) if is_at_least(&b, &a) => b,
                (ExprOp::Le | ExprOp::Eq, a, b) => move_negative_terms(*op, Affine::from(&b) - &a),
                (_, a, b) => Affine::from(&a.apply(*op, b)).to_expr(),
            },
            leaf => leaf.clone(),
        }
    }
}

/// `0 <= n - j - 8` as `j + 8 <= n`.
fn move_negative_terms(comparison: ExprOp, gap: Affine) -> Expr {
    let negative = gap.terms().filter(|(_, factor)| *factor < 0);
    let moved = negative.fold(Affine::from(gap.constant.min(0)), |sum, (term, factor)| {
        sum + Affine::from(term) * factor
    });
    (-moved.clone()).to_expr().apply(comparison, (gap - moved).to_expr())
}
