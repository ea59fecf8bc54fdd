//! Verifies the passes that remove predicates: zero-skip guards, speculated loads and if-converted
//! stores.

use std::collections::{BTreeSet, HashSet};

use super::terms::{StoreCounts, Term, TermTable};
use super::{VerifierError, VerifierResult, require};
use crate::ir::{
    Affine, ArrayRef, Instruction, InstructionId, Opcode, Operation, Scop, Statement, Type, sets,
};

/// What one statement does, in terms that are shared with its other version.
#[derive(Default)]
struct Trace {
    /// The instructions with side effects, in order. Their inputs are terms.
    effects: Vec<Instruction>,
    loads: Vec<Load>,
}

struct Load {
    /// Its predicate is a term.
    instruction: Instruction,
    term: Term,
    /// The number of stores that precede it.
    store_count: usize,
}

/// `speculated` must compute what `source` does wherever its inspectors pass, load only elements
/// that `source` accesses, and store only to elements that `source` stores to.
pub fn verify_speculation(source: &Scop, speculated: &Scop) -> VerifierResult {
    require(source.statements.len() == speculated.statements.len(), VerifierError::Rewrite)?;
    let pairs = || source.statements.iter().zip(&speculated.statements);
    if pairs().all(|(before, after)| before.body == after.body) {
        return Ok(());
    }
    let mut verifier =
        SpeculationVerifier { source, terms: TermTable::default(), traces: Vec::new() };
    for statement in &source.statements {
        let inspected = find_inspected_conditions(statement, speculated)?;
        let trace = verifier.trace_statement(statement, &inspected);
        verifier.traces.push(trace);
    }
    for (index, (before, after)) in pairs().enumerate() {
        require(
            before.loops == after.loops && before.domain.is_equal(&after.domain)?,
            VerifierError::Coverage,
        )?;
        let actual = verifier.trace_statement(after, &[]);
        verifier.verify_trace(before, &verifier.traces[index], &actual)?;
    }
    Ok(())
}

struct SpeculationVerifier<'a> {
    source: &'a Scop,
    terms: TermTable,
    /// For each statement of `source`.
    traces: Vec<Trace>,
}

impl SpeculationVerifier<'_> {
    /// The instructions `assumed` are taken to be true.
    fn trace_statement(&mut self, statement: &Statement, assumed: &[InstructionId]) -> Trace {
        let (mut trace, mut stores) = (Trace::default(), StoreCounts::default());
        let always = Instruction::new(Opcode::Constant(1), Vec::new(), Type::BOOL);
        let always = self.terms.intern(&always, &stores);
        let mut terms: Vec<Term> = Vec::new();
        for (id, original) in statement.body.instructions.iter_enumerated() {
            let mut instruction = original.with_inputs(|input| terms[input.index()]);
            instruction.predicate.take_if(|predicate| *predicate == always);
            let term = match (&instruction.opcode, instruction.operands.as_slice()) {
                _ if assumed.contains(&id) => always,
                (Opcode::Compute(Operation::Select, _), &[condition, chosen, _])
                    if condition == always =>
                {
                    chosen
                }
                _ => self.terms.intern(&instruction, &stores),
            };
            terms.push(term);
            stores.record(&instruction);
            if instruction.has_effect() {
                trace.effects.push(instruction);
            } else if instruction.is_load() {
                trace.loads.push(Load { instruction, term, store_count: stores.total });
            }
        }
        trace
    }

    fn verify_trace(
        &self,
        statement: &Statement,
        expected: &Trace,
        actual: &Trace,
    ) -> VerifierResult {
        let source_loads: HashSet<_> = expected
            .loads
            .iter()
            .map(|load| (load.term, load.store_count, load.instruction.predicate))
            .collect();
        let source_positions: HashSet<_> =
            expected.loads.iter().map(|load| (load.term, load.store_count)).collect();
        let mut unpredicated_loads = HashSet::new();
        for Load { instruction: load, term, store_count } in &actual.loads {
            require(source_positions.contains(&(*term, *store_count)), VerifierError::ExtraAccess)?;
            if !source_loads.contains(&(*term, *store_count, load.predicate)) {
                require(load.predicate.is_none(), VerifierError::Rewrite)?;
                require(self.source.may_speculate_loads, VerifierError::ExtraAccess)?;
                self.require_accessed(statement, load, |other| other.align >= load.align)?;
            }
            unpredicated_loads.extend(load.predicate.is_none().then_some((*term, *store_count)));
        }
        require(expected.effects.len() == actual.effects.len(), VerifierError::Rewrite)?;
        let mut store_count = 0;
        for (before, after) in expected.effects.iter().zip(&actual.effects) {
            if before != after {
                let old_value =
                    self.match_if_conversion(before, after).ok_or(VerifierError::Rewrite)?;
                require(
                    unpredicated_loads.contains(&(old_value, store_count)),
                    VerifierError::StaleValue,
                )?;
                let is_register =
                    after.array().is_some_and(|array| self.source.arrays[array].is_register());
                match after.store_mask() {
                    Some(mask) => {
                        require(Some(mask) == before.predicate, VerifierError::ExtraAccess)?
                    }
                    None if is_register => {}
                    None => self.require_accessed(statement, after, Instruction::is_store)?,
                }
            }
            store_count += usize::from(before.is_store());
        }
        Ok(())
    }

    /// If `after` stores the value of `before` where that one's predicate holds, and elsewhere a load
    /// of the same element, returns that load.
    fn match_if_conversion(&self, before: &Instruction, after: &Instruction) -> Option<Term> {
        let (predicate, select) = (before.predicate?, self.terms.definition(after.stored_value()?));
        let (Opcode::Compute(Operation::Select, _), &[condition, new, old]) =
            (&select.opcode, select.operands.as_slice())
        else {
            return None;
        };
        let frozen = self.terms.definition(predicate);
        let is_unfrozen = matches!(frozen.opcode, Opcode::Compute(Operation::Freeze, _))
            && frozen.operands == [condition];
        let load = self.terms.definition(old);
        ((condition == predicate || is_unfrozen)
            && (&after.opcode, after.ty, after.predicate) == (&before.opcode, before.ty, None)
            && new == before.operands[0]
            && load.is_load()
            && (load.array_ref(), load.ty) == (before.array_ref(), before.ty))
            .then_some(old)
    }

    /// Each element of `access` in `statement` must be the target of an unconditional access of the
    /// source that is as wide and passes `filter`.
    fn require_accessed(
        &self,
        statement: &Statement,
        access: &Instruction,
        filter: impl Fn(&Instruction) -> bool,
    ) -> VerifierResult {
        let compute_elements = |statement: &Statement, array_ref: &ArrayRef| {
            sets::image(&statement.domain, &array_ref.subscripts)
        };
        let array_ref = access.array_ref().ok_or(VerifierError::Rewrite)?;
        let mut unproven =
            compute_elements(statement, array_ref)?.intersect_params(self.source.valid_params());
        for (other_statement, trace) in self.source.statements.iter().zip(&self.traces) {
            for other in
                trace.effects.iter().chain(trace.loads.iter().map(|load| &load.instruction))
            {
                if let Some(other_ref) =
                    other.array_ref().filter(|other| other.array == array_ref.array)
                    && other.is_unconditional()
                    && other.ty.bytes() >= access.ty.bytes()
                    && filter(other)
                {
                    unproven = unproven.subtract(compute_elements(other_statement, other_ref)?);
                    if unproven.is_empty()? {
                        return Ok(());
                    }
                }
            }
        }
        Err(VerifierError::ExtraAccess)
    }
}

/// The predicates of stores of `statement` that an inspector of `scop` requires of all its instances.
fn find_inspected_conditions(
    statement: &Statement,
    scop: &Scop,
) -> Result<Vec<InstructionId>, VerifierError> {
    let stores = statement.body.instructions.iter().filter(|instruction| instruction.is_store());
    let conditions: BTreeSet<_> = stores.filter_map(|store| store.predicate).collect();
    let mut inspected = Vec::new();
    for condition in conditions.into_iter().filter(|_| !scop.inspectors.is_empty()) {
        let mut test = statement.body.slice(|id, _| id == condition);
        test.push(Instruction::new(
            Opcode::Require,
            vec![test.instructions.last_idx()],
            Type::BOOL,
        ));
        let is_written = |array| {
            scop.instructions().any(|other| other.is_store() && other.array() == Some(array))
        };
        if test.accesses().any(|(_, array_ref)| is_written(array_ref.array)) {
            continue;
        }
        // An inspector has one dimension for each that its condition depends on.
        let is_used = |dimension: &usize| {
            let mut functions = test.instructions.iter().flat_map(Instruction::functions);
            functions.any(|function| function.has_dimension(*dimension))
        };
        let used: Vec<Affine> =
            (0..statement.rank()).filter(is_used).map(Affine::dimension).collect();
        for inspector in scop.inspectors.iter().filter(|inspector| inspector.rank() == used.len()) {
            if inspector.body.map(|function| function.at(&used)) == test
                && inspector.domain.is_equal(&sets::image(&statement.domain, &used)?)?
            {
                inspected.push(condition);
            }
        }
    }
    Ok(inspected)
}
