//! Evaluates integers, pointers and conditions to polynomials in the iterators and the invariants.
//!
//! Evaluation is lazy, and uses the domains that are known so far to resolve PHIs. A result carries
//! the assumptions under which it is exact. They are added to the model only where it is used.

pub mod address_alternatives;
mod arithmetic;
mod conditions;
mod division;
pub mod evaluate;
mod freeze;
pub mod index_operands;
pub mod invariants;
mod periodic;
mod piecewise;
mod products;
mod recurrences;
mod reloads;
pub mod row_tables;
mod scratch;
pub mod specialization;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::assumptions::AssumptionSet;
use super::domains::BlockDomains;
use super::model::RestartState;
use super::region::RegionInfo;
use super::symbols::polynomial::Polynomial;
use super::symbols::symbolic::SymbolicValue;
use super::symbols::table::SymbolTable;
use crate::diagnostics::RejectReason;
use crate::ir::ValueId;
use crate::llvm::{BlockId, Value};

/// Borrows the tables that evaluation reads and extends.
pub struct ScalarEvolution<'m, 'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub symbols: &'m mut SymbolTable<'a, 'ir>,
    pub domains: &'m BlockDomains<'a, 'ir>,
    pub assumptions: &'m mut AssumptionSet,
    pub cache: &'m mut EvaluationCache<'ir>,
    pub restart: &'m mut RestartState<'ir>,
}

/// The results of evaluation.
#[derive(Default)]
pub struct EvaluationCache<'ir> {
    pub known: HashMap<Value<'ir>, SymbolicValue>,
    /// The keys of `known`, in insertion order.
    journal: Vec<Value<'ir>>,
    failed: HashMap<Value<'ir>, RejectReason>,
    pub invariants: HashMap<Value<'ir>, ValueId>,
    /// The values for which the analysis of invariance has started. Those not in `invariants` vary.
    variant: HashSet<Value<'ir>>,
    /// The operand that each `select` or PHI is assumed to take, while an address is evaluated.
    decided: HashMap<Value<'ir>, Value<'ir>>,
    /// Conditions with known values, while a recurrence is evaluated.
    facts: Vec<(Value<'ir>, bool)>,
    /// The locations that a loop swaps, and the store that writes each.
    pub rewritten: BTreeMap<ValueId, Value<'ir>>,
    /// The recursion depth.
    nesting: usize,
    evaluations: usize,
    last_iterations: BTreeMap<BlockId, Polynomial>,
    /// Every invariant factor of a multiplication.
    pub scales_seen: BTreeSet<Polynomial>,
    pub loads_by_location: BTreeMap<ValueId, Vec<(Value<'ir>, BlockId)>>,
    /// Row pointers that are loaded from a fixed entry of a row table, and a block that uses each.
    pub single_rows: BTreeMap<ValueId, BlockId>,
}

impl<'ir> EvaluationCache<'ir> {
    fn insert(&mut self, value: Value<'ir>, result: SymbolicValue) {
        self.known.insert(value, result);
        self.journal.push(value);
    }

    fn checkpoint(&self) -> usize {
        self.journal.len()
    }

    /// Removes the results since `checkpoint` for which `is_invalid` is true.
    fn roll_back(&mut self, checkpoint: usize, is_invalid: impl Fn(&SymbolicValue) -> bool) {
        for value in self.journal.split_off(checkpoint) {
            if self.known.get(&value).is_none_or(&is_invalid) {
                self.known.remove(&value);
            } else {
                self.journal.push(value);
            }
        }
    }

    /// An evaluation that failed may succeed once more domains are known.
    pub fn clear_failures(&mut self) {
        (self.failed, self.variant) = Default::default();
    }
}
