//! Expressions in C's notation.

use std::fmt::{self, Display, Formatter};

use super::{Expr, ExprOp};

/// How tightly an expression's outermost operator binds.
fn precedence(expr: &Expr) -> u8 {
    match expr {
        Expr::Select(..) => 0,
        Expr::Binary(ExprOp::Or, ..) => 1,
        Expr::Binary(ExprOp::And, ..) => 2,
        Expr::Binary(ExprOp::Eq | ExprOp::Le, ..) => 3,
        Expr::Binary(ExprOp::Add | ExprOp::Sub, ..) => 4,
        Expr::Binary(ExprOp::Mul, ..) => 5,
        _ => 6,
    }
}

/// Each operation is in parentheses. The alternate form, `{:#}`, has only those that it needs.
impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (is_terse, level) = (out.alternate(), precedence(self));
        let part = |part: &Expr, min_precedence: u8| match is_terse {
            true if precedence(part) < min_precedence => format!("({part:#})"),
            true => format!("{part:#}"),
            false => part.to_string(),
        };
        let operation = match self {
            Self::Constant(value) => return write!(out, "{value}"),
            Self::Symbol(name) => return write!(out, "{name}"),
            Self::Dimension(level) => return write!(out, "i{level}"),
            Self::Select(condition, yes, no) => {
                format!("{} ? {} : {}", part(condition, 1), part(yes, 1), part(no, 0))
            }
            Self::Binary(op, a, b) => {
                let mut call = |name| write!(out, "{name}({}, {})", part(a, 0), part(b, 0));
                let sign = match op {
                    ExprOp::FloorDiv => return call("floord"),
                    ExprOp::Min => return call("min"),
                    ExprOp::Max => return call("max"),
                    ExprOp::Add => "+",
                    ExprOp::Sub => "-",
                    ExprOp::Mul => "*",
                    ExprOp::Eq => "==",
                    ExprOp::Le => "<=",
                    ExprOp::And => "&&",
                    ExprOp::Or => "||",
                };
                format!("{} {sign} {}", part(a, level), part(b, level + 1))
            }
        };
        if is_terse { write!(out, "{operation}") } else { write!(out, "({operation})") }
    }
}

/// `dividend / divisor`, with the factors that they share canceled.
pub fn quotient(dividend: &Expr, divisor: &Expr) -> String {
    let (mut above, mut below) = (Product::of(dividend), Product::of(divisor));
    below.factors.retain(|factor| {
        above
            .factors
            .iter()
            .position(|other| other == factor)
            .map(|found| above.factors.remove(found))
            .is_none()
    });
    if above.constant.checked_rem(below.constant) == Some(0) {
        above.constant /= std::mem::replace(&mut below.constant, 1);
    }
    match below.into_expr() {
        Expr::Constant(1) => above.into_expr().to_string(),
        below => format!("({} / {below})", above.into_expr()),
    }
}

struct Product {
    constant: i64,
    factors: Vec<Expr>,
}

impl Product {
    fn of(expr: &Expr) -> Self {
        if let Expr::Binary(ExprOp::Mul, a, b) = expr {
            let (a, b) = (Self::of(a), Self::of(b));
            if let Some(constant) = a.constant.checked_mul(b.constant) {
                return Self { constant, factors: [a.factors, b.factors].concat() };
            }
        }
        match expr.as_constant() {
            Some(constant) => Self { constant, factors: Vec::new() },
            None => Self { constant: 1, factors: vec![expr.clone()] },
        }
    }

    fn into_expr(self) -> Expr {
        self.factors
            .into_iter()
            .fold(self.constant.into(), |product: Expr, factor| product.apply(ExprOp::Mul, factor))
    }
}
