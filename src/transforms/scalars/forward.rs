//! Operand-tree forwarding: removes the reads of scalars by obtaining their values in place.
//!
//! No forwarding changes what any element holds, so all are decided on the unchanged model.

use std::iter::Sum;

use isl_sys::{Error, Result, Set, with_budget};

use super::is_scalar;
use super::trace::Tracer;
use super::tree::{Forwarder, SpliceResult};
use crate::analysis::ProgramPoint;
use crate::ir::{InstructionId, Opcode, Operation, Scop, StmtId};
use crate::options::Options;

/// How often a domain may be halved in order to tell a PHI's incoming values apart.
const MAX_CUTS: usize = 3;

/// What forwarding did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ForwardCounts {
    pub instructions: usize,
    pub known_loads: usize,
    pub reloads: usize,
    pub read_only: usize,
    pub trees: usize,
    pub statements: usize,
    /// Whether the analysis of array contents ran out of its budget.
    pub out_of_budget: bool,
}

impl Sum for ForwardCounts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            instructions: a.instructions + b.instructions,
            known_loads: a.known_loads + b.known_loads,
            reloads: a.reloads + b.reloads,
            read_only: a.read_only + b.read_only,
            trees: a.trees + b.trees,
            statements: a.statements + b.statements,
            out_of_budget: a.out_of_budget || b.out_of_budget,
        })
    }
}

/// The three times that `lory` forwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ForwardingPhase {
    BeforeCoalescing,
    AfterCoalescing,
    Peeling,
}

#[derive(Clone, Copy)]
pub struct Rules {
    /// Load values from the array elements that hold them.
    pub known: bool,
    /// Look through PHIs at their incoming values.
    pub through_phis: bool,
    /// Prefer a reload to a copy, keep costly work out of deeper loops, and make no piecewise access.
    pub prefer_reload: bool,
    /// A tree may end in a scalar that is unchanged since it was read.
    pub scalar_leaves: bool,
    /// Leave the loads that only feed other scalars, which coalescing removes.
    keep_copies: bool,
    /// Leave the scalars with several stores, for which nothing has changed since the last try.
    keep_variables: bool,
    /// Split a statement whose instances read values from different statements, and repeat
    /// operations of other iterations. Both would hide a promoted element, so they come last.
    pub peel: bool,
}

impl Rules {
    pub fn for_lory(options: &Options, phase: ForwardingPhase) -> Self {
        Self {
            known: options.optree_analyze_known,
            through_phis: true,
            prefer_reload: true,
            scalar_leaves: phase != ForwardingPhase::BeforeCoalescing,
            keep_copies: phase == ForwardingPhase::BeforeCoalescing,
            keep_variables: phase == ForwardingPhase::AfterCoalescing,
            peel: phase == ForwardingPhase::Peeling,
        }
    }
}

/// The pass `polly-optree`. It leaves dead code to [`super::simplify`].
pub fn forward_operand_trees(scop: &mut Scop, options: &Options) -> Result<ForwardCounts> {
    let rules = Rules {
        known: options.optree_analyze_known,
        through_phis: options.optree_normalize_phi,
        prefer_reload: false,
        scalar_leaves: false,
        keep_copies: false,
        keep_variables: false,
        peel: false,
    };
    let (counts, _) = forward(scop, rules, options)?;
    super::statistics::record_forwarding(scop, &counts)?;
    Ok(counts)
}

/// Also returns the statements that changed.
pub fn forward(
    scop: &mut Scop,
    rules: Rules,
    options: &Options,
) -> Result<(ForwardCounts, Vec<StmtId>)> {
    let budget = Some(options.optree_max_ops).filter(|&budget| rules.known && budget > 0);
    let attempt = with_budget(budget.unwrap_or(u64::MAX), || plan_forwarding(scop, rules));
    let out_of_budget = budget.is_some() && matches!(attempt, Err(Error::Budget));
    let mut decisions = if out_of_budget {
        plan_forwarding(scop, Rules { known: false, ..rules })
    } else {
        attempt
    }?;

    let counts = decisions.iter().flat_map(|(_, parts)| parts).map(|part| part.counts).sum();

    let parts = decisions.iter().flat_map(|(_, parts)| parts);
    for root in parts.flat_map(|part| part.moved_sqrts.clone()).collect::<Vec<_>>() {
        release_sqrt(scop, &mut decisions, root);
    }
    let replacements = decisions
        .into_iter()
        .map(|(stmt, parts)| (stmt, parts.into_iter().map(|part| part.statement).collect()));
    let changed = scop.replace_statements(replacements.collect());
    Ok((ForwardCounts { out_of_budget, ..counts }, changed))
}

/// Makes a square root removable, now that a copy of it sets `errno`.
fn release_sqrt(
    scop: &mut Scop,
    replacements: &mut [(StmtId, Vec<SpliceResult>)],
    root: ProgramPoint,
) {
    let parts =
        replacements.iter_mut().filter(|(stmt, _)| *stmt == root.stmt).flat_map(|(_, parts)| parts);
    let rewritten = parts.map(|part| &mut part.statement.body[part.new_ids[root.inst]]);
    for inst in rewritten.chain([&mut scop.statements[root.stmt].body[root.inst]]) {
        if let Opcode::Compute(operation, _) = &mut inst.opcode {
            *operation = Operation::Intrinsic("llvm.sqrt".into());
        }
    }
}

/// The parts that replace each statement that changes.
fn plan_forwarding(scop: &Scop, rules: Rules) -> Result<Vec<(StmtId, Vec<SpliceResult>)>> {
    let mut tracer = Tracer::new(scop);
    let mut decisions = Vec::new();
    for stmt in scop.statements.indices() {
        let loads = find_forwardable_loads(&tracer, stmt, rules);
        if loads.is_empty() {
            continue;
        }
        let domain = scop.statements[stmt].domain.clone();
        let whole = Forwarder::new(&mut tracer, rules, stmt, domain).forward(&loads)?;
        let goals: Vec<_> = whole.cuts.iter().map(|(load, _)| *load).collect();
        let mut peeler = Peeler { tracer: &mut tracer, rules, stmt, loads: &loads, goals: &goals };
        let peeled = if rules.peel { peeler.cut(&whole, MAX_CUTS)? } else { None };
        let parts = peeled.or_else(|| (!whole.forwarded.is_empty()).then(|| vec![whole]));
        decisions.extend(parts.map(|parts| (stmt, parts)));
    }
    Ok(decisions)
}

/// The loads of scalars that other statements write.
fn find_forwardable_loads(tracer: &Tracer, stmt: StmtId, rules: Rules) -> Vec<InstructionId> {
    let statement = tracer.statement(stmt);
    let is_copy = |user: InstructionId| {
        statement.body[user].array().is_some_and(|array| is_scalar(tracer.scop, array))
    };
    let is_only_copied = |load| {
        statement
            .body
            .instructions
            .iter_enumerated()
            .all(|(id, user)| user.inputs().all(|input| input != load) || is_copy(id))
    };
    let is_forwardable = |&inst: &InstructionId| {
        let Some(scalar) = tracer.loaded_scalar(ProgramPoint { stmt, inst }) else { return false };
        let writes = tracer.program_order.writes(scalar);
        let is_local = writes.iter().any(|write| write.stmt == stmt && write.inst < inst);
        let is_kept = (rules.keep_variables && writes.len() > 1)
            || (rules.keep_copies && is_only_copied(inst));
        !(writes.is_empty() || is_local || is_kept)
    };
    statement.body.ids().filter(is_forwardable).collect()
}

/// Splits a statement's domain until the `goals` among its `loads` are forwarded in every part.
struct Peeler<'a, 'b> {
    tracer: &'b mut Tracer<'a>,
    rules: Rules,
    stmt: StmtId,
    loads: &'b [InstructionId],
    goals: &'b [InstructionId],
}

impl Peeler<'_, '_> {
    fn cut(&mut self, whole: &SpliceResult, cuts_left: usize) -> Result<Option<Vec<SpliceResult>>> {
        let cut = whole.cuts.iter().find(|(load, _)| self.goals.contains(load));
        let Some((_, recent)) = cut.filter(|_| cuts_left > 0) else { return Ok(None) };
        let Some(later) = self.part(recent.clone(), cuts_left - 1)? else { return Ok(None) };
        let earlier = self.part(whole.statement.domain.clone().subtract(recent), cuts_left - 1)?;
        Ok(earlier.map(|earlier| earlier.into_iter().chain(later).collect()))
    }

    fn part(&mut self, domain: Set, cuts_left: usize) -> Result<Option<Vec<SpliceResult>>> {
        let domain = domain.coalesce().remove_redundancies();
        let rewrite =
            Forwarder::new(self.tracer, self.rules, self.stmt, domain).forward(self.loads)?;
        if self.goals.iter().all(|goal| rewrite.forwarded.contains(goal)) {
            return Ok(Some(vec![rewrite]));
        }
        self.cut(&rewrite, cuts_left)
    }
}
