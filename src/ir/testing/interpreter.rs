//! Runs a model in source order. A value is a hash of how it was computed, so two runs agree only
//! if every element received the same operations on the same inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use index_vec::IndexVec;

use crate::analysis::ProgramOrder;
use crate::ir::{
    Affine, ArrayRef, BinaryOp, Body, Expr, InstructionId, MemoryKind, Opcode, Operation, Scop,
};

/// Iterators stay below this in the models that are run.
const ITERATIONS: i64 = 7;

type Element = (String, Vec<i64>);

/// Panics unless, for these parameter values, `after` leaves the same visible results and `errno`
/// as `before`, stores only to memory that `before` stores to, and loads only memory that `before`
/// accesses. Predicates get pseudo-random values, so this also compares the conditions of accesses.
pub fn assert_same_behavior(before: &Scop, after: &Scop, params: &[i64]) {
    let (expected, actual) = (Interpreter::run(before, params), Interpreter::run(after, params));
    for array in before.arrays.iter().filter(|array| array.is_live_out) {
        let written = expected.memory.keys().chain(actual.memory.keys());
        for element in written.filter(|element| element.0 == array.name) {
            // Code after the nest uses a scalar only if the nest has defined it.
            if array.kind == MemoryKind::Array || expected.memory.contains_key(element) {
                assert_eq!(
                    expected.load(element),
                    actual.load(element),
                    "{element:?} at {params:?}"
                );
            }
        }
    }
    assert_eq!(expected.sqrt_operands, actual.sqrt_operands, "errno at {params:?}");
    assert!(actual.touched.is_subset(&expected.touched), "a new access at {params:?}");
    assert!(actual.stored.is_subset(&expected.stored), "a new store at {params:?}");
}

struct Interpreter<'a> {
    scop: &'a Scop,
    params: &'a [i64],
    memory: BTreeMap<Element, u64>,
    /// The elements of real memory that were loaded or stored, and those that were stored.
    touched: BTreeSet<Element>,
    stored: BTreeSet<Element>,
    /// The operands of the square roots that may set `errno`.
    sqrt_operands: BTreeSet<Vec<u64>>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn enumerate_points(rank: usize) -> impl Iterator<Item = Vec<i64>> {
    let decode = move |code: i64| {
        (0..rank as u32).map(|digit| code / ITERATIONS.pow(digit) % ITERATIONS).collect()
    };
    (0..ITERATIONS.pow(rank as u32)).map(decode)
}

impl<'a> Interpreter<'a> {
    fn run(scop: &'a Scop, params: &'a [i64]) -> Self {
        let mut interpreter = Self {
            scop,
            params,
            memory: BTreeMap::new(),
            touched: BTreeSet::new(),
            stored: BTreeSet::new(),
            sqrt_operands: BTreeSet::new(),
        };
        let program_order = ProgramOrder::new(scop);
        let mut instances = Vec::new();
        for (id, statement) in scop.statements.iter_enumerated() {
            let domain = Expr::from_set(&statement.domain).unwrap();
            for point in enumerate_points(statement.rank()) {
                if interpreter.evaluate(&domain, &point) == 0 {
                    continue;
                }
                let mut timestamp = Vec::new();
                for (depth, (_, iterator)) in statement.loops.iter().enumerate() {
                    let position = program_order.position(id, depth).index() as i64;
                    timestamp.extend([position, interpreter.apply(iterator, &point)]);
                }
                timestamp.push(id.index() as i64);
                instances.push((timestamp, &statement.body, point));
            }
        }
        instances.sort_by(|a, b| a.0.cmp(&b.0));
        for (_, body, point) in instances {
            interpreter.execute(body, &point);
        }
        interpreter
    }

    fn execute(&mut self, body: &Body, point: &[i64]) {
        let mut values = IndexVec::<InstructionId, u64>::new();
        for instruction in &body.instructions {
            if instruction.predicate.is_some_and(|predicate| values[predicate].is_multiple_of(2)) {
                values.push(0);
                continue;
            }
            let operands: Vec<u64> =
                instruction.operands.iter().map(|&operand| values[operand]).collect();
            values.push(match &instruction.opcode {
                Opcode::Constant(bits) => hash(("constant", bits)),
                Opcode::Invariant(value) => hash(("invariant", value)),
                Opcode::Index(function) => hash(("index", self.apply(function, point))),
                Opcode::Load(array_ref) => {
                    let element = self.touch(array_ref, point);
                    self.load(&element)
                }
                Opcode::Store(array_ref) => {
                    let element = self.touch(array_ref, point);
                    let is_masked_off = operands.get(1).is_some_and(|mask| mask.is_multiple_of(2));
                    if self.touched.contains(&element) && !is_masked_off {
                        self.stored.insert(element.clone());
                    }
                    self.memory.insert(element, operands[0]);
                    0
                }
                Opcode::Compute(Operation::SqrtWithErrno, _) => {
                    self.sqrt_operands.insert(operands.clone());
                    hash((Operation::Intrinsic("llvm.sqrt".into()), operands))
                }
                // A condition is true if it is odd.
                Opcode::Compute(Operation::Select, _) => {
                    operands[if operands[0] % 2 == 1 { 1 } else { 2 }]
                }
                Opcode::Compute(Operation::Binary(BinaryOp::Or), _) => operands[0] | operands[1],
                Opcode::Compute(operation, _) => hash((operation, operands)),
                other => panic!("{other:?} does not occur in a statement"),
            });
        }
    }

    fn touch(&mut self, array_ref: &ArrayRef, point: &[i64]) -> Element {
        let array = &self.scop.arrays[array_ref.array];
        let subscripts = array_ref.subscripts.iter().map(|subscript| self.apply(subscript, point));
        let element = (array.name.clone(), subscripts.collect());
        if array.kind == MemoryKind::Array {
            self.touched.insert(element.clone());
        }
        element
    }

    fn apply(&self, function: &Affine, point: &[i64]) -> i64 {
        self.evaluate(&function.to_expr(), point)
    }

    fn evaluate(&self, expr: &Expr, point: &[i64]) -> i64 {
        let value = |leaf: &Expr| match leaf {
            Expr::Dimension(position) => Some(point[*position].into()),
            Expr::Symbol(name) => Some(
                self.params[self.scop.params.position(|param| param.name == *name)?.index()].into(),
            ),
            _ => None,
        };
        expr.substitute(&value).as_constant().expect("every symbol is a parameter")
    }

    fn load(&self, element: &Element) -> u64 {
        self.memory.get(element).copied().unwrap_or_else(|| hash(element))
    }
}
