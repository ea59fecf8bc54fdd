//! The side table that ties a model to the IR.

use std::collections::{BTreeMap, HashMap};

use index_vec::IndexVec;
use inkwell::basic_block::BasicBlock;
use inkwell::values::InstructionValue;

use crate::ir::{ArrayId, Expr, Symbol, ValueId};
use crate::llvm::{Function, SourceLocation, TypeClass, Value};

/// What a [`ValueId`] stands for. All but an instruction of the region is available before it
/// executes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin<'ir> {
    /// A value of the IR, as it is.
    Ir(Value<'ir>),
    /// What a PHI of the region's entry block receives from outside.
    Entering(Value<'ir>),
    /// What a fixed address holds. See [`InvariantLoad`]. If a loop swaps the content, this is the
    /// first, and the model accounts for all stores to the same object.
    Load {
        address: ValueId,
        class: TypeClass,
        is_swapped: bool,
    },
    /// The block that stands for all that this call allocates. It exists once the checks have
    /// passed.
    Scratch(Value<'ir>),
    /// A copy of an instruction, on other operands.
    Computed {
        template: Value<'ir>,
        operands: Vec<ValueId>,
    },
    Offset {
        base: ValueId,
        bytes: Expr,
    },
    /// One pointer less another, as an `i64`.
    Distance {
        to: ValueId,
        from: ValueId,
    },
    /// An integer divided by a constant, as an `i64`. That nothing remains is checked.
    Quotient {
        of: ValueId,
        by: i64,
    },
    /// How many rows of `by` bytes make `of` bytes, as an `i64`. That nothing remains is checked.
    Rows {
        of: Expr,
        by: Expr,
    },
    /// A function of parameters, as an `i64`. That it does not overflow is checked.
    Polynomial(Expr),
    /// A length that is stored with each row of a table, and checked to be the same in all.
    RowLength(RowLength),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowLength {
    pub table: ValueId,
    pub stride: i64,
    /// The offset, within an entry, of the length, or of the pointer to the row's end.
    pub field: i64,
    /// The offset of the pointer to the row's start, if the length is a distance.
    pub start: Option<i64>,
    pub bits: u32,
}

/// The loads of one fixed address, which the model takes to give one value.
#[derive(Clone, Debug, Default)]
pub struct InvariantLoad<'ir> {
    /// Loads before the region. That they agree is checked.
    pub earlier: Vec<Value<'ir>>,
    /// A load, if the region reads the location. That it does not write it is checked.
    pub inside: Option<Value<'ir>>,
}

/// The minimum and the maximum of a subscript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SubscriptRange {
    pub low: Expr,
    pub high: Expr,
}

/// A load that is done before the region.
#[derive(Clone, Debug)]
pub struct HoistedLoad {
    pub value: ValueId,
    /// What must be branched on, in this order, before the load is safe.
    pub preconditions: Vec<Precondition>,
    /// For a [`RowLength`], the rows that it stands for.
    pub rows: Option<SubscriptRange>,
}

/// A run-time test that a hoisted load depends on.
#[derive(Clone, Debug)]
pub enum Precondition {
    /// The value and its inputs are computed, and the assumptions on each hold: it equals its
    /// loads before the region, the constant it is assumed to be, and so on.
    Validated(ValueId),
    Holds(Expr),
    /// If `is_executed`, each of `rows` has the hoisted `length`.
    EqualRowLengths {
        length: ValueId,
        is_executed: Expr,
        rows: SubscriptRange,
    },
    /// `stores` writes none of the hoisted `locations`.
    Unchanged {
        locations: Vec<ValueId>,
        stores: StoreRange,
    },
}

/// The elements of an array that may be written before a hoisted load.
#[derive(Clone, Debug)]
pub struct StoreRange {
    pub array: ArrayId,
    pub base: ValueId,
    pub strides: Vec<Expr>,
    /// Unless this holds, nothing is written and `extents` is arbitrary.
    pub is_executed: Expr,
    pub extents: Vec<SubscriptRange>,
}

impl Precondition {
    /// The values that the test uses.
    pub fn inputs(&self, values: &ValueTable) -> Vec<ValueId> {
        let (mut inputs, exprs): (_, Vec<_>) = match self {
            Self::Validated(id) => (vec![*id], Vec::new()),
            Self::Holds(condition) => (Vec::new(), vec![condition]),
            Self::EqualRowLengths { length, is_executed, rows } => {
                (vec![*length], vec![is_executed, &rows.low, &rows.high])
            }
            Self::Unchanged { locations, stores } => {
                let bounds = stores.extents.iter().flat_map(|range| [&range.low, &range.high]);
                let exprs = bounds.chain(&stores.strides).chain([&stores.is_executed]);
                ([&locations[..], &[stores.base]].concat(), exprs.collect())
            }
        };
        inputs.extend(exprs.into_iter().flat_map(|expr| values.params_of(expr)));
        inputs
    }
}

/// The memory that the source's accesses to one array touch.
#[derive(Clone, Debug)]
pub struct ArrayFootprint {
    /// The base pointer, or the row table.
    pub base: ValueId,
    pub extents: Vec<SubscriptRange>,
    pub is_written: bool,
    /// Arrays that are known to share no byte with it.
    pub disjoint_from: Vec<ArrayId>,
}

/// What the run-time checks need for the loads whose subscripts are not affine.
#[derive(Default)]
pub struct IndexChecks {
    /// Each with the symbols that stand for its minimum and its maximum in the other fields.
    pub tables: Vec<(IndexTable, [Symbol; 2])>,
    /// Where these hold, no index wraps.
    pub conditions: Vec<Expr>,
    /// Includes the tables.
    pub reads: Vec<IndexedRead>,
}

/// Integers of `bits` bits, at `base + offset + stride * entry` for each of `entries`.
#[derive(PartialEq, Eq)]
pub struct IndexTable {
    pub base: ValueId,
    pub offset: Expr,
    pub stride: i64,
    pub bits: u32,
    pub entries: SubscriptRange,
}

/// Memory that the region may read and must not write, as byte offsets from `base`.
pub struct IndexedRead {
    pub base: ValueId,
    pub bytes: SubscriptRange,
}

impl IndexChecks {
    /// The reads of the tables cover their offsets and entries.
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let bounds = self.reads.iter().flat_map(|read| [&read.bytes.low, &read.bytes.high]);
        self.conditions.iter().chain(bounds)
    }
}

/// Every value that a model names.
#[derive(Default)]
pub struct ValueTable<'ir> {
    origins: IndexVec<ValueId, Origin<'ir>>,
    ids: HashMap<Origin<'ir>, ValueId>,
    pub invariant_loads: BTreeMap<ValueId, InvariantLoad<'ir>>,
    /// By their names in isl.
    pub params: HashMap<Symbol, ValueId>,
    /// The inverse of `params`.
    pub param_names: HashMap<ValueId, Symbol>,
}

impl<'ir> ValueTable<'ir> {
    pub fn intern(&mut self, origin: Origin<'ir>) -> ValueId {
        *self.ids.entry(origin).or_insert_with_key(|origin| self.origins.push(origin.clone()))
    }

    pub fn find(&self, origin: &Origin<'ir>) -> Option<ValueId> {
        self.ids.get(origin).copied()
    }

    pub fn origin(&self, id: ValueId) -> &Origin<'ir> {
        &self.origins[id]
    }

    /// A value of the IR that has the same type and, where possible, the same meaning.
    pub fn representative(&self, id: ValueId) -> Option<Value<'ir>> {
        match self.origin(id) {
            Origin::Ir(template)
            | Origin::Entering(template)
            | Origin::Scratch(template)
            | Origin::Computed { template, .. } => Some(*template),
            Origin::Load { .. } => self.invariant_loads[&id]
                .earlier
                .first()
                .copied()
                .or(self.invariant_loads[&id].inside),
            Origin::Offset { base, .. } => self.representative(*base),
            Origin::Distance { .. }
            | Origin::Quotient { .. }
            | Origin::Rows { .. }
            | Origin::Polynomial(_)
            | Origin::RowLength(_) => None,
        }
    }

    /// A load before the region that provides the value of a hoisted location, until the two are
    /// compared.
    pub fn earlier_load(&self, id: ValueId) -> Option<Value<'ir>> {
        self.invariant_loads.get(&id)?.earlier.first().copied()
    }

    pub fn is_scratch(&self, id: ValueId) -> bool {
        matches!(self.origin(id), Origin::Scratch(_))
    }

    pub fn class(&self, id: ValueId) -> TypeClass {
        match self.origin(id) {
            Origin::RowLength(length) => TypeClass::Int(length.bits),
            Origin::Load { class, .. } => *class,
            Origin::Offset { .. } => TypeClass::Pointer,
            _ => self.representative(id).map_or(TypeClass::Int(64), Value::type_class),
        }
    }

    /// The parameters that an expression names.
    pub fn params_of(&self, expr: &Expr) -> Vec<ValueId> {
        match expr {
            Expr::Symbol(name) => self.params.get(name).copied().into_iter().collect(),
            Expr::Binary(_, a, b) => [a, b].iter().flat_map(|e| self.params_of(e)).collect(),
            Expr::Select(a, b, c) => [a, b, c].iter().flat_map(|e| self.params_of(e)).collect(),
            Expr::Constant(_) | Expr::Dimension(_) => Vec::new(),
        }
    }

    /// What a value is computed from.
    pub fn inputs(&self, id: ValueId) -> Vec<ValueId> {
        match self.origin(id) {
            Origin::Ir(_) | Origin::Entering(_) | Origin::Scratch(_) => Vec::new(),
            Origin::Load { .. } if self.invariant_loads[&id].inside.is_none() => Vec::new(),
            Origin::Load { address: of, .. } | Origin::Quotient { of, .. } => vec![*of],
            Origin::Computed { operands, .. } => operands.clone(),
            Origin::Offset { base, bytes } => [vec![*base], self.params_of(bytes)].concat(),
            Origin::Rows { of, by } => [self.params_of(of), self.params_of(by)].concat(),
            Origin::Polynomial(value) => self.params_of(value),
            Origin::Distance { to, from } => vec![*to, *from],
            Origin::RowLength(length) => vec![length.table],
        }
    }

    /// These values and all that they are computed from, inputs first.
    pub fn transitive_inputs(&self, roots: impl IntoIterator<Item = ValueId>) -> Vec<ValueId> {
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut found = std::collections::BTreeSet::new();
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.inputs(id));
            }
        }
        found.into_iter().collect()
    }
}

/// Where the region is, and all that versioning needs besides the model.
pub struct IrMapping<'ir> {
    pub function: Function<'ir>,
    pub values: ValueTable<'ir>,
    /// The start of the first loop.
    pub location: Option<SourceLocation<'ir>>,
    pub entry: BasicBlock<'ir>,
    pub entering: Vec<BasicBlock<'ir>>,
    /// The region's blocks, which a version bypasses.
    pub blocks: Vec<BasicBlock<'ir>>,
    pub exit: BasicBlock<'ir>,
    /// The region's loops, and the copies of them that run only when a loop of the region is empty.
    pub headers: Vec<BasicBlock<'ir>>,
    /// In dependence order.
    pub hoisted: Vec<HoistedLoad>,
    /// Values that the model takes to equal a constant.
    pub fixed: Vec<(ValueId, i64)>,
    /// Values whose checks the model relies on, though it may not name them.
    pub relied_on: Vec<ValueId>,
    pub footprints: BTreeMap<ArrayId, ArrayFootprint>,
    pub index_checks: IndexChecks,
    /// Scalars that hold a value when the region starts.
    pub initial: Vec<(ArrayId, ValueId)>,
    /// Scalars that an instruction's users read after the region.
    pub escaping: Vec<(ArrayId, Value<'ir>)>,
    /// The PHIs of the exit block, and what each receives from the fast version.
    pub exit_phis: Vec<(Value<'ir>, ExitValue)>,
    /// Local variables whose lives begin or end in the region.
    pub scoped: Vec<Value<'ir>>,
}

#[derive(Clone, Copy, Debug)]
pub enum ExitValue {
    Scalar(ArrayId),
    Invariant(ValueId),
}

impl<'ir> IrMapping<'ir> {
    /// What a running program calls the region.
    pub fn label(&self) -> String {
        let prefix = self.location.and_then(SourceLocation::file_and_line);
        let prefix = prefix.map(|(file, line)| format!("{file}:{line}: "));
        prefix.unwrap_or_default() + &self.function.name()
    }

    /// The instruction that an instruction came from.
    pub fn instruction(&self, id: ValueId) -> Option<InstructionValue<'ir>> {
        self.values.representative(id)?.instruction()
    }
}
