//! A static control part: a nest whose control flow and subscripts are affine under assumptions.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use isl_sys::{Set, Space};

use super::{
    Array, ArrayId, Dimension, Expr, Instruction, LoopId, MemoryKind, Opcode, ParamId, Statement,
    StmtId, Storage, Symbol, Type,
};

#[derive(Clone, Debug)]
pub struct Scop {
    /// In source order, so the statements of one loop are adjacent.
    pub statements: IndexVec<StmtId, Statement>,
    pub arrays: IndexVec<ArrayId, Array>,
    pub loops: IndexVec<LoopId, SourceLoop>,
    pub params: IndexVec<ParamId, Param>,
    /// The parameter values that can occur at all. Never checked.
    pub param_ranges: Set,
    /// The parameter values for which the IR is equivalent to the source. Checked at run time.
    pub assumed: Set,
    /// Further run-time conditions on the parameters, which need not be affine.
    pub conditions: Vec<Condition>,
    /// A convex superset of [`Self::valid_params`] that is cheap to compute with. Scheduling,
    /// verification and lowering rely on no more than this.
    pub context: Set,
    /// The buffers that stand for expanded scalars and scratch arrays.
    pub temporaries: Vec<Temporary>,
    /// The source loops that LLVM cannot vectorize as they are.
    pub non_vectorizable_loops: Vec<LoopId>,
    /// Statements that check the data before anything is stored.
    pub inspectors: Vec<Statement>,
    /// Whether the source skips inner loops on a condition that no schedule could hoist.
    pub skips_loops: bool,
    /// Whether calls may set `errno` to different values, and so must keep their order.
    pub has_ordered_errno: bool,
    /// False under a sanitizer that would report a load which the source does not make.
    pub may_speculate_loads: bool,
}

/// An integer that is invariant in the nest.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name in isl: unique, and made of ASCII letters, digits and `_`.
    pub name: Symbol,
}

/// A loop of the source. Its iterator counts 0, 1, 2, ...
#[derive(Clone, Debug, Default)]
pub struct SourceLoop {
    /// The source name of the induction variable, or empty.
    pub name: String,
}

/// A run-time condition under which the IR is equivalent to the source.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Evaluated with overflow checks; an overflow counts as false.
    pub holds: Expr,
    /// What is assumed, in the user's terms.
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Temporary {
    pub array: ArrayId,
    /// Source loops across whose iterations no value flows through it.
    pub private_in: Vec<LoopId>,
}

impl Default for Scop {
    /// No statements, and no constraints on the parameters.
    fn default() -> Self {
        let universe = Set::universe(Space::params_alloc(0));
        Self {
            statements: IndexVec::new(),
            arrays: IndexVec::new(),
            loops: IndexVec::new(),
            params: IndexVec::new(),
            param_ranges: universe.clone(),
            assumed: universe.clone(),
            conditions: Vec::new(),
            context: universe,
            temporaries: Vec::new(),
            non_vectorizable_loops: Vec::new(),
            inspectors: Vec::new(),
            skips_loops: false,
            has_ordered_errno: false,
            may_speculate_loads: true,
        }
    }
}

impl Scop {
    /// The parameter values under which the optimized code may run.
    pub fn valid_params(&self) -> Set {
        self.param_ranges.clone().intersect(&self.assumed)
    }

    /// The instructions of all statements and inspectors.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let statements = self.statements.iter().chain(&self.inspectors);
        statements.flat_map(|statement| &statement.body.instructions)
    }

    /// Whether `instruction` is one of the source's, as opposed to a constant, an index or the
    /// transfer of a value between statements.
    pub fn is_source_instruction(&self, instruction: &Instruction) -> bool {
        let kind = instruction.original_array().map(|array| self.arrays[array].kind);
        instruction.source.is_some()
            && match instruction.opcode {
                Opcode::Load(_) => kind != Some(MemoryKind::Value),
                Opcode::Store(_) => kind == Some(MemoryKind::Array),
                Opcode::Compute(..) => true,
                _ => false,
            }
    }

    /// Replaces each key of `replacements` by one or more statements with the same loops. All
    /// but the first get a suffix to their name. Renumbers the statements, and returns the ids of
    /// the replacements.
    pub fn replace_statements(
        &mut self,
        replacements: BTreeMap<StmtId, Vec<Statement>>,
    ) -> Vec<StmtId> {
        let mut new_ids = Vec::new();
        let mut added_count = 0;
        for (old_id, parts) in replacements {
            let first_id = old_id + added_count;
            for (index, mut part) in parts.into_iter().enumerate() {
                if index == 0 {
                    self.statements[first_id] = part;
                } else {
                    part.name = self.find_unused_name(&part.name);
                    self.statements.insert(first_id + index, part);
                    added_count += 1;
                }
                new_ids.push(first_id + index);
            }
        }
        new_ids
    }

    /// `stem`, with a suffix if a statement has that name already.
    pub fn find_unused_name(&self, stem: &str) -> String {
        let is_unused = |name: &String| self.statements.iter().all(|other| other.name != *name);
        let suffixed = (1..).map(|suffix| format!("{stem}_{suffix}"));
        std::iter::once(stem.into())
            .chain(suffixed)
            .find(is_unused)
            .expect("the suffixes are unbounded")
    }

    /// Removes the statements without instructions, renumbers the others, and returns the number removed.
    pub fn remove_empty_statements(&mut self) -> usize {
        let old_count = self.statements.len();
        self.statements.retain(|statement| !statement.body.instructions.is_empty());
        old_count - self.statements.len()
    }

    /// Adds a row-major buffer whose extents are not yet known.
    pub fn add_buffer(&mut self, name: &str, element: Type, rank: usize) -> ArrayId {
        let unknown = Dimension { stride: Expr::Symbol(Symbol::new("unallocated stride")) };
        let mut dimensions = vec![unknown; rank];
        if let Some(last) = dimensions.last_mut() {
            last.stride = i64::from(element.bytes()).into();
        }
        self.arrays.push(Array {
            name: format!("{name}{}", self.arrays.len()),
            kind: MemoryKind::Array,
            element,
            dimensions,
            storage: Storage::Buffer { extents: Vec::new() },
            is_live_out: false,
        })
    }

    /// Adds a row-major buffer with these `extents`.
    pub fn add_sized_buffer(&mut self, name: &str, element: Type, extents: Vec<Expr>) -> ArrayId {
        let buffer = self.add_buffer(name, element, extents.len());
        self.arrays[buffer].set_dense_strides(&extents);
        self.arrays[buffer].storage = Storage::Buffer { extents };
        buffer
    }

    /// Whether the array is the buffer of a packing step.
    pub fn is_local_buffer(&self, array: ArrayId) -> bool {
        self.arrays[array].is_buffer() && self.temporary(array).is_none()
    }

    pub fn temporary(&self, array: ArrayId) -> Option<&Temporary> {
        self.temporaries.iter().find(|temporary| temporary.array == array)
    }
}
