//! Reads the text form of a model.

use std::collections::BTreeMap;
use std::iter::Peekable;

use isl_sys::{Map, PwAff, Set};

use crate::ir::{
    AccessRelation, Affine, Array, ArrayId, BinaryOp, Body, Dimension, Expr, ExprOp,
    FloatPredicate, Instruction, InstructionId, LoopId, MemoryKind, Opcode, Operation, Param, Scop,
    SourceLoop, Statement, Storage, Symbol, Type, ValueId,
};

/// The model of `text`, with the comma-separated parameters `params`.
pub fn scop(params: &str, text: &str) -> Scop {
    let anything = Set::read_from_str(&format!("[{params}] -> {{ : }}"));
    let names = params.split(',').map(str::trim).filter(|name| !name.is_empty());
    let scop = Scop {
        params: names.map(|name| Param { name: Symbol::new(name) }).collect(),
        param_ranges: anything.clone(),
        assumed: anything,
        ..Scop::default()
    };
    let mut parser =
        Parser { scop, params, values: Vec::new(), loops: Vec::new(), constraints: vec!["true"] };
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut lines =
        lines.map(|line| (line.len() - line.trim_start().len(), line.trim())).peekable();
    parser.items(&mut lines, 0);
    parser.scop
}

struct Parser<'a> {
    scop: Scop,
    params: &'a str,
    /// The name behind each [`ValueId`].
    values: Vec<String>,
    loops: Vec<LoopId>,
    constraints: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn items(
        &mut self,
        lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
        min_indent: usize,
    ) {
        while let Some((indent, line)) = lines.next_if(|(indent, _)| *indent >= min_indent) {
            if let Some((name, bounds)) =
                line.strip_prefix("for ").and_then(|rest| rest.split_once(':'))
            {
                let id = self.scop.loops.push(SourceLoop { name: name.into() });
                self.loops.push(id);
                self.constraints.push(bounds);
                self.items(lines, indent + 1);
                self.constraints.pop();
                self.loops.pop();
            } else if let Some(condition) = line.strip_prefix("if ") {
                self.constraints.push(condition);
                self.items(lines, indent + 1);
                self.constraints.pop();
            } else if let Some(name) = line.strip_prefix("visible ") {
                let array = self.array(name, 0);
                self.scop.arrays[array].is_live_out = true;
            } else {
                let statement = self.statement(line);
                self.scop.statements.push(statement);
            }
        }
    }

    fn statement(&mut self, line: &'a str) -> Statement {
        let name = format!("S{}", self.scop.statements.len());
        let iterators: Vec<_> =
            self.loops.iter().map(|&id| self.scop.loops[id].name.as_str()).collect();
        let head = format!("[{}] -> {{ [{}]", self.params, iterators.join(", "));
        let domain =
            Set::read_from_str(&format!("{head} : ({}) }}", self.constraints.join(") and (")));
        let domain = domain.checked().expect("the constraints parse");
        let loops = self.loops.iter().map(|&id| (id, &self.scop.loops[id]));
        let statement = Statement::new(name, domain, loops, Body::default());
        let mut parser =
            LineParser { model: self, head, statement, locals: BTreeMap::new(), rest: line };
        parser.assignment();
        while parser.eat(";") {
            parser.assignment();
        }
        assert_eq!(parser.rest, "", "in `{line}`");
        parser.statement
    }

    fn value(&mut self, name: &str) -> ValueId {
        let known = self.values.iter().position(|other| other == name);
        ValueId::new(known.unwrap_or_else(|| {
            self.values.push(name.into());
            self.values.len() - 1
        }))
    }

    /// Rows are as long as the first parameter.
    fn array(&mut self, name: &str, rank: usize) -> ArrayId {
        if let Some(id) = self.scop.arrays.position(|array| array.name == name) {
            return id;
        }
        let value = self.value(name);
        let row = self.scop.params.first().map_or(1024.into(), |param| Expr::Symbol(param.name));
        let stride = |inner| {
            (0..inner).fold(Expr::from(8), |bytes, _| bytes.apply(ExprOp::Mul, row.clone()))
        };
        let (kind, storage) = match rank {
            0 => (MemoryKind::Value, Storage::Scalar { value }),
            _ => (MemoryKind::Array, Storage::Strided { base: value }),
        };
        let dimensions = (0..rank).rev().map(|inner| Dimension { stride: stride(inner) }).collect();
        self.scop.arrays.push(Array {
            name: name.into(),
            kind,
            element: Type::F64,
            dimensions,
            storage,
            is_live_out: rank > 0,
        })
    }
}

struct LineParser<'a, 'b> {
    model: &'b mut Parser<'a>,
    /// The start of every isl object of this statement.
    head: String,
    statement: Statement,
    locals: BTreeMap<&'a str, InstructionId>,
    rest: &'a str,
}

impl<'a> LineParser<'a, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(is_end).unwrap_or(self.rest.len()));
        self.rest = rest.trim_start();
        taken
    }

    fn word(&mut self) -> &'a str {
        self.take_until(|letter| !letter.is_alphanumeric() && !"_.".contains(letter))
    }

    fn enclosed(&mut self, close: char) -> &'a str {
        let inside = self.take_until(|letter| letter == close);
        self.eat(&close.to_string());
        inside
    }

    fn assignment(&mut self) {
        if self.eat("%") {
            let name = self.word();
            assert!(self.eat("="));
            let value = self.expression(0);
            self.locals.insert(name, value);
            return;
        }
        let access = self.access();
        assert!(self.eat("="));
        let value = self.expression(0);
        let predicate = self.eat("when").then(|| self.expression(0));
        let store = self.push_access(access, Some(value));
        self.statement.body[store].predicate = predicate;
    }

    fn access(&mut self) -> AccessRelation {
        let name = self.word();
        let subscripts = if self.eat("[") { self.enclosed(']') } else { "" };
        let array = self.model.array(name, subscripts.split_terminator(',').count());
        let relation = Map::read_from_str(&format!("{} -> [{subscripts}] }}", self.head));
        AccessRelation { array, relation }
    }

    /// Appends a store of `stored`, or a load if that is `None`.
    fn push_access(
        &mut self,
        access: AccessRelation,
        stored: Option<InstructionId>,
    ) -> InstructionId {
        let array_ref = access.to_array_ref(&self.statement.domain).expect("the subscripts parse");
        let mut instruction =
            Instruction { align: 8, ..Instruction::access(array_ref, stored, Type::F64) };
        instruction.provenance.original = Some(access);
        self.statement.body.push(instruction)
    }

    fn expression(&mut self, min_precedence: u8) -> InstructionId {
        let operators = [
            ("<", 0, Operation::FloatCompare(FloatPredicate::Olt)),
            ("+", 1, Operation::Binary(BinaryOp::FAdd)),
            ("-", 1, Operation::Binary(BinaryOp::FSub)),
            ("*", 2, Operation::Binary(BinaryOp::FMul)),
            ("/", 2, Operation::Binary(BinaryOp::FDiv)),
        ];
        let mut left = self.atom();
        while let Some((_, precedence, operation)) = operators
            .iter()
            .find(|(token, precedence, _)| *precedence >= min_precedence && self.eat(token))
        {
            let right = self.expression(precedence + 1);
            left = self.compute(operation.clone(), vec![left, right]);
        }
        left
    }

    fn atom(&mut self) -> InstructionId {
        for (opening, operation) in [
            ("(", None),
            ("sqrt(", Some(Operation::SqrtWithErrno)),
            ("freeze(", Some(Operation::Freeze)),
        ] {
            if self.eat(opening) {
                let inner = self.expression(0);
                assert!(self.eat(")"));
                return operation.map_or(inner, |operation| self.compute(operation, vec![inner]));
            }
        }
        if self.eat("%") {
            let name = self.word();
            return self.locals[name];
        }
        let opcode = if self.eat("$") {
            let name = self.word();
            Opcode::Invariant(self.model.value(name))
        } else if self.eat("@(") {
            let text = self.enclosed(')');
            let function = PwAff::read_from_str(&format!("{} -> [({text})] }}", self.head));
            Opcode::Index(
                Affine::from_pw_aff(function, &self.statement.domain).expect("the index parses"),
            )
        } else if self.rest.starts_with(|letter: char| letter.is_ascii_digit()) {
            Opcode::Constant(self.word().parse::<f64>().expect("a number").to_bits().into())
        } else {
            let access = self.access();
            return self.push_access(access, None);
        };
        self.statement.body.push(Instruction::new(opcode, Vec::new(), Type::F64))
    }

    fn compute(&mut self, operation: Operation, operands: Vec<InstructionId>) -> InstructionId {
        let ty =
            if matches!(operation, Operation::FloatCompare(_)) { Type::BOOL } else { Type::F64 };
        self.statement.body.push(Instruction::compute(operation, operands, ty))
    }
}
