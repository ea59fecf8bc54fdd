//! The assumptions of a model, and the run-time checks that establish them.

pub mod bounds;
pub mod solver;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use isl_sys::{PwAff, Set, Space};

use super::domains::DomainId;
use super::symbols::symbolic::{Assumption, Constraint};
use crate::diagnostics::{RejectReason, Result};
use crate::ir::{Expr, ExprOp, ValueId};
use crate::llvm::BlockId;
use bounds::{FunctionOnDomain, Precision};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssumptionKind {
    Termination,
    ErrorPath,
    NoWrap,
    /// No wrap in the computation of this address of a hoisted load.
    Address(ValueId),
    /// The buffers that the loop with this header swaps have equal sizes.
    EqualPhases(BlockId),
    Shape,
    Loaded,
}

impl AssumptionKind {
    pub fn text(self) -> &'static str {
        match self {
            Self::Termination => "every loop to end",
            Self::ErrorPath => "no early exit and no call on an error path",
            Self::NoWrap | Self::Address(_) => "no counter or subscript to wrap around",
            Self::EqualPhases(_) => "swapped buffers of equal sizes",
            Self::Shape => "subscripts to stay within their rows",
            Self::Loaded => "the loops to load every bound and pointer",
        }
    }
}

pub enum Predicate {
    Assumption(Assumption),
    Holds(Constraint),
    Within(Set),
}

/// Something that must be true throughout a domain, by default that of its block.
pub struct PendingAssumption {
    domain: Option<DomainId>,
    block: BlockId,
    predicate: Predicate,
    reason: AssumptionKind,
}

/// A condition that is evaluated at run time.
pub struct RuntimeCheck {
    pub holds: Expr,
    /// The blocks that rely on it, and why. Never empty.
    pub sites: Vec<(BlockId, AssumptionKind)>,
}

pub struct AssumptionSet {
    /// The parameter values for which the model holds, if all `checks` pass.
    pub valid_params: Set,
    /// The part of `valid_params` that only says that loops are not empty.
    pub nonempty_loop_params: Set,
    /// The block that relies on the assumption being resolved, and why.
    pub site: (BlockId, AssumptionKind),
    /// The kind of the last assumption that reduced `valid_params`.
    pub narrowed_by: Option<AssumptionKind>,
    pending: VecDeque<PendingAssumption>,
    /// What must hold once the model uses a load from one of these addresses.
    address_assumptions: BTreeMap<ValueId, Vec<(Assumption, BlockId)>>,
    pub needed_values: BTreeSet<ValueId>,
    /// The addresses of hoisted loads that are correct only under an assumption.
    pub conditional_addresses: BTreeSet<ValueId>,
    /// The resolved assumptions, each with the first block that relies on it.
    discharged: BTreeMap<(DomainId, AssumptionKind, Assumption), BlockId>,
    pub checks: Vec<RuntimeCheck>,
    /// Indices into `checks`, by the condition, or by its left side if the right is a constant
    /// limit.
    check_indices: HashMap<(Expr, bool), usize>,
    /// Parameters that cannot be negative.
    unsigned_params: BTreeSet<ValueId>,
    /// Parameters whose bounded magnitude made a check unnecessary.
    pub bounded_params: BTreeSet<ValueId>,
    /// Cached minima and maxima.
    ranges: BTreeMap<(FunctionOnDomain, Precision), (PwAff, PwAff)>,
    /// For each hoisted row length, the row indices at which the region uses it.
    pub row_uses: BTreeMap<ValueId, Vec<(FunctionOnDomain, BlockId)>>,
}

impl AssumptionSet {
    pub fn new(entry: BlockId) -> Self {
        Self {
            valid_params: Set::universe(Space::unit()),
            nonempty_loop_params: Set::universe(Space::unit()),
            site: (entry, AssumptionKind::NoWrap),
            narrowed_by: None,
            pending: VecDeque::new(),
            address_assumptions: BTreeMap::new(),
            needed_values: BTreeSet::new(),
            conditional_addresses: BTreeSet::new(),
            discharged: BTreeMap::new(),
            checks: Vec::new(),
            check_indices: HashMap::new(),
            unsigned_params: BTreeSet::new(),
            bounded_params: BTreeSet::new(),
            ranges: BTreeMap::new(),
            row_uses: BTreeMap::new(),
        }
    }

    pub fn add_assumption(
        &mut self,
        domain: Option<DomainId>,
        block: BlockId,
        predicate: Predicate,
        reason: AssumptionKind,
    ) {
        self.pending.push_back(PendingAssumption { domain, block, predicate, reason });
    }

    pub fn add_assumptions(
        &mut self,
        assumptions: impl IntoIterator<Item = Assumption>,
        block: BlockId,
    ) {
        for assumption in assumptions {
            self.add_assumption(
                None,
                block,
                Predicate::Assumption(assumption),
                AssumptionKind::NoWrap,
            );
        }
    }

    pub fn add_address_assumption(
        &mut self,
        address: ValueId,
        assumption: Assumption,
        block: BlockId,
    ) {
        if self.needed_values.contains(&address) {
            self.add_assumption(
                None,
                block,
                Predicate::Assumption(assumption),
                AssumptionKind::Address(address),
            );
        } else {
            self.address_assumptions.entry(address).or_default().push((assumption, block));
        }
    }

    pub fn add_check(&mut self, holds: Expr) -> Result<()> {
        let site = self.site;
        match holds.as_constant() {
            Some(0) => return Err(RejectReason::NeverValid(site.1.text())),
            Some(_) => {}
            None => {
                let checks = &mut self.checks;
                let key = split_limit(&holds).map_or(&holds, |(varying, _)| varying);
                let index = *self
                    .check_indices
                    .entry((key.clone(), split_limit(&holds).is_some()))
                    .or_insert(checks.len());
                if index == checks.len() {
                    checks.push(RuntimeCheck { holds, sites: Vec::new() });
                } else if split_limit(&holds) < split_limit(&checks[index].holds) {
                    // Of two checks that differ only in their limits, the stricter suffices.
                    checks[index].holds = holds;
                }
                checks[index].sites.push(site);
            }
        }
        Ok(())
    }
}

/// Whether a set is one polyhedron, without strides.
pub fn is_convex(set: &Set) -> Result<bool> {
    Ok(set.n_basic_set()? == 1 && !set.involves_locals()?)
}

/// The two sides of a condition `expr <= constant`.
fn split_limit(condition: &Expr) -> Option<(&Expr, i64)> {
    let Expr::Binary(ExprOp::Le, varying, limit) = condition else { return None };
    Some((varying, limit.as_constant()?))
}
