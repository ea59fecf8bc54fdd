//! Reads families.nests, and makes each family's choices.

use rand::Rng;
use syn::BinOp;

use crate::fuzz::Random;
use crate::fuzz::nest::{Block, Exit, Expr, Loop, Op, SCALARS, Stmt};
use crate::fuzz::program::StyleHints;

#[derive(Clone)]
pub struct Family(syn::ItemFn);

impl Family {
    pub fn load_all() -> Vec<Family> {
        let file = syn::parse_file(include_str!("families.nests")).expect("the families parse");
        let functions = file.items.into_iter().filter_map(|item| match item {
            syn::Item::Fn(function) => Some(Family(function)),
            _ => None,
        });
        functions.collect()
    }

    pub fn name(&self) -> String {
        self.0.sig.ident.to_string()
    }

    pub fn weight(&self) -> usize {
        if self.find_attribute("often").is_some() { 4 } else { 1 }
    }

    pub fn style_hints(&self) -> StyleHints {
        let indirect_size = self.find_attribute("indirect").map(|attribute| {
            let size: syn::Ident = attribute.parse_args().expect("`indirect` takes one size");
            parse_letter(&size.to_string())
        });
        StyleHints { indirect_size, page_stride: self.find_attribute("page_stride").is_some() }
    }

    fn find_attribute(&self, name: &str) -> Option<&syn::Attribute> {
        self.0.attrs.iter().find(|attribute| attribute.path().is_ident(name))
    }

    pub fn instantiate(&self, random: &mut Random) -> Block {
        Parser { random }.parse_block(&self.0.block)
    }
}

struct Parser<'a> {
    random: &'a mut Random,
}

impl Parser<'_> {
    fn parse_block(&mut self, block: &syn::Block) -> Block {
        let statements = block.stmts.iter().flat_map(|stmt| match stmt {
            syn::Stmt::Expr(stmt, _) => self.parse_statement(stmt),
            _ => panic!("a family declares nothing"),
        });
        statements.collect()
    }

    fn parse_statement(&mut self, stmt: &syn::Expr) -> Block {
        match stmt {
            syn::Expr::Block(inner) => self.parse_block(&inner.block),
            syn::Expr::ForLoop(for_loop) => vec![Stmt::Loop(self.parse_loop(for_loop))],
            syn::Expr::Assign(assign) => {
                vec![Stmt::Assign(self.parse_expr(&assign.left), self.parse_expr(&assign.right))]
            }
            syn::Expr::Binary(update) => {
                vec![Stmt::Assign(self.parse_expr(&update.left), self.parse_expr(stmt))]
            }
            syn::Expr::Call(call) if identifier_of(&call.func) == "swap" => vec![Stmt::Swap],
            syn::Expr::Call(call) if identifier_of(&call.func) == "fail" => {
                vec![Stmt::Exit(Exit::Fail)]
            }
            syn::Expr::Return(_) => vec![Stmt::Exit(Exit::Return)],
            syn::Expr::Break(_) => vec![Stmt::Exit(Exit::Break)],
            syn::Expr::If(branch) => {
                let then = self.parse_block(&branch.then_branch);
                let otherwise =
                    branch.else_branch.as_ref().map(|(_, stmt)| self.parse_statement(stmt));
                let otherwise = otherwise.unwrap_or_default();
                match identifier_of(&branch.cond).as_str() {
                    "maybe" if self.random.random() => then,
                    "maybe" => otherwise,
                    _ => vec![Stmt::If(self.parse_expr(&branch.cond), then, otherwise)],
                }
            }
            _ => panic!("a family has an unknown kind of statement"),
        }
    }

    fn parse_loop(&mut self, for_loop: &syn::ExprForLoop) -> Loop {
        let (range, downward) = match &*for_loop.expr {
            syn::Expr::Call(reversed) => (&reversed.args[0], true),
            range => (range, false),
        };
        let (
            syn::Pat::Ident(counter),
            syn::Expr::Range(syn::ExprRange { start: Some(from), end: Some(to), .. }),
        ) = (&*for_loop.pat, range)
        else {
            panic!("a family's loop needs a counter and two bounds")
        };
        let (counter, body) =
            (parse_letter(&counter.ident.to_string()), self.parse_block(&for_loop.body));
        Loop {
            counter,
            from: self.parse_expr(from),
            to: self.parse_expr(to),
            step: 1,
            downward,
            body,
        }
    }

    fn parse_expr(&mut self, expr: &syn::Expr) -> Expr {
        match expr {
            syn::Expr::Paren(inner) => self.parse_expr(&inner.expr),
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(number), .. }) => {
                Expr::Int(number.base10_parse().expect("a small integer"))
            }
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Float(number), .. }) => {
                Expr::Real(number.base10_parse().expect("a plain decimal"))
            }
            syn::Expr::Path(_) => match parse_letter(&identifier_of(expr)) {
                array @ 'A'..='Z' => Expr::Element(array, Vec::new()),
                scalar if SCALARS.contains(&scalar) => Expr::Scalar(scalar),
                variable => Expr::Variable(variable),
            },
            syn::Expr::Index(element) => match self.parse_expr(&element.expr) {
                Expr::Element(array, outer) => {
                    Expr::Element(array, [outer, vec![self.parse_expr(&element.index)]].concat())
                }
                _ => panic!("only arrays have subscripts"),
            },
            syn::Expr::Binary(binary) => {
                let (left, right) = (self.parse_expr(&binary.left), self.parse_expr(&binary.right));
                match binary.op {
                    BinOp::Gt(_) => right.apply(Op::Less, left),
                    BinOp::Ge(_) => right.apply(Op::LessEqual, left),
                    op => left.apply(parse_operator(op), right),
                }
            }
            syn::Expr::Call(call) => self.parse_call(call),
            _ => panic!("a family has an unknown kind of expression"),
        }
    }

    fn parse_call(&mut self, call: &syn::ExprCall) -> Expr {
        let mut arguments: Vec<_> =
            call.args.iter().map(|argument| self.parse_expr(argument)).collect();
        let op = match identifier_of(&call.func).as_str() {
            "any" => return arguments.swap_remove(self.random.random_range(0..arguments.len())),
            "min" => Op::Min,
            "max" => Op::Max,
            "sqrt" => Op::Sqrt,
            "log" => Op::Log,
            "abs" => Op::Abs,
            "select" => Op::Select,
            other => panic!("a family calls the unknown function {other}"),
        };
        Expr::Apply(op, arguments)
    }
}

fn parse_operator(op: BinOp) -> Op {
    match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => Op::Add,
        BinOp::Sub(_) | BinOp::SubAssign(_) => Op::Sub,
        BinOp::Mul(_) | BinOp::MulAssign(_) => Op::Mul,
        BinOp::Div(_) => Op::Div,
        BinOp::Rem(_) => Op::Rem,
        BinOp::Lt(_) => Op::Less,
        BinOp::Le(_) => Op::LessEqual,
        BinOp::Eq(_) => Op::Equal,
        BinOp::Ne(_) => Op::NotEqual,
        BinOp::And(_) => Op::And,
        _ => panic!("a family has an unknown operator"),
    }
}

/// The identifier that `expr` is, or nothing.
fn identifier_of(expr: &syn::Expr) -> String {
    match expr {
        syn::Expr::Path(path) => path.path.get_ident().map(ToString::to_string).unwrap_or_default(),
        _ => String::new(),
    }
}

fn parse_letter(name: &str) -> char {
    name.parse().unwrap_or_else(|_| panic!("the name {name} is not one letter"))
}
