//! Verifies what local buffers contain.
//!
//! A copy-in defines each element of its buffer as an expression over the program's arrays. With
//! every access to a buffer replaced by that definition, a leaf must be its statement again.

use std::collections::{BTreeSet, HashSet};

use isl_sys::Set;

use super::terms::{StoreCounts, Term, TermTable};
use super::{VerifierContext, VerifierError, VerifierResult, require};
use crate::ir::{Affine, ArrayRef, Binding, Body, Expr, ExprOp, Instruction, Opcode, Symbol, sets};
use crate::schedule::tree::{Leaf, LocalBuffer, ScheduleLoop, ScheduleTree};

/// The contents of a buffer, as functions of an instance of its copy.
#[derive(Clone)]
pub struct BufferContents<'a> {
    local: &'a LocalBuffer,
    element: ArrayRef,
    /// Its last instruction is the value of `element`.
    value: Body,
    /// Whether the copy-out writes only the elements that masked stores have written.
    is_copy_out_masked: bool,
    /// The loops of the copy-in on whose variables `element` depends.
    panel_loops: Vec<&'a ScheduleLoop>,
}

impl BufferContents<'_> {
    /// The array element that `element` stands for, if the copy-in does nothing but load it.
    fn source_ref(&self) -> Option<&ArrayRef> {
        match self.value.instructions.raw.as_slice() {
            [load] if load.predicate.is_none() => load.array_ref(),
            _ => None,
        }
    }

    /// Whether `array_ref` is in the plane of the buffer that tracks store masks.
    fn is_mask_state(&self, array_ref: &ArrayRef) -> bool {
        self.is_copy_out_masked
            && array_ref.array == self.local.buffer
            && array_ref.subscripts[0] == 1.into()
    }
}

impl<'a> VerifierContext<'a> {
    /// Verifies the copies of `local`, which is in use throughout `body`.
    pub(super) fn verify_copies(
        &self,
        local: &'a LocalBuffer,
        body: &ScheduleTree,
    ) -> Result<BufferContents<'a>, VerifierError> {
        let copy_in = get_only_body(&local.copy_in)?;
        let (store, element) =
            copy_in.indexed_stores().next().ok_or(VerifierError::BufferContents)?;
        let value = copy_in.slice(|id, _| id == copy_in[store].operands[0]);
        let depends_on = |header: &&ScheduleLoop| element.has_symbol(header.variable);
        let panel_loops = local.copy_in.loops().filter(depends_on).collect();
        let mut contents = BufferContents {
            local,
            element: element.clone(),
            value,
            is_copy_out_masked: false,
            panel_loops,
        };
        let is_pure = |instruction: &Instruction| {
            instruction.is_speculatable()
                && instruction.predicate.is_none()
                && instruction.array() != Some(local.buffer)
        };
        // The value must not change with a variable that is set after the copy.
        let later_symbols = collect_symbols(body);
        let is_invariant = |function: &Affine| {
            !function.mentions(
                &|leaf| matches!(leaf, Expr::Symbol(symbol) if later_symbols.contains(symbol)),
            )
        };
        require(
            element.array == local.buffer
                && copy_in[store].is_unconditional()
                && contents.value.instructions.iter().all(is_pure)
                && contents
                    .value
                    .instructions
                    .iter()
                    .flat_map(Instruction::functions)
                    .all(is_invariant)
                && has_distinct_elements(&contents, self.scop.statements[local.copy].rank()),
            VerifierError::BufferContents,
        )?;
        let instances = self.instances.copies(local, false)?;
        if let Some(copy_out) = &local.copy_out {
            contents.is_copy_out_masked = verify_copy_out(&contents, get_only_body(copy_out)?)?;
            let source_ref = contents.source_ref().ok_or(VerifierError::BufferContents)?;
            for copies in instances.0.values() {
                let to_home = sets::function_map(&source_ref.subscripts, sets::rank(copies)?);
                require(to_home.intersect_domain(copies).is_injective()?, VerifierError::Shared)?;
            }
            let instances = self.instances.copies(local, true)?;
            Self { instances, conflicts: Vec::new(), ..self.clone() }.verify(copy_out)?;
        }
        require(
            copy_in.stores().skip(1).all(|other| contents.is_mask_state(other)),
            VerifierError::BufferContents,
        )?;
        Self { instances, conflicts: Vec::new(), ..self.clone() }.verify(&local.copy_in)?;
        Ok(contents)
    }

    /// `leaf` must do what its statement does, given the contents of the enclosing buffers.
    pub(super) fn verify_leaf_body(&self, leaf: &Leaf) -> VerifierResult {
        let statement = &self.scop.statements[leaf.statement];
        let instances = self.instances.0.get(&leaf.statement);
        let is_copy = leaf.statement.index() >= self.statement_count;
        let Some(instances) = instances.filter(|_| !is_copy && *leaf.body != statement.body) else {
            return Ok(());
        };
        let binding = self.path.binding(self.scop, leaf.statement);
        let expected = statement.body.map(|function| binding.apply(function));
        let mut matcher = LeafMatcher {
            context: self,
            leaf,
            instances,
            binding,
            expected: &expected,
            functions: HashSet::new(),
            terms: TermTable::default(),
        };
        matcher.functions.extend(expected.instructions.iter().map(Instruction::functions));
        matcher.verify()
    }
}

struct LeafMatcher<'a, 'c> {
    context: &'a VerifierContext<'c>,
    leaf: &'a Leaf,
    instances: &'a Set,
    binding: Binding,
    /// The statement's body in terms of the loops' symbols.
    expected: &'a Body,
    /// The subscripts and indices of `expected`.
    functions: HashSet<&'a [Affine]>,
    terms: TermTable,
}

impl<'a> LeafMatcher<'a, '_> {
    fn verify(&mut self) -> VerifierResult {
        let (mut expected_effects, mut expected_loads) = (Vec::new(), HashSet::new());
        let (mut terms, mut stores): (Vec<Term>, _) = (Vec::new(), StoreCounts::default());
        for original in &self.expected.instructions {
            let instruction = original.with_inputs(|input| terms[input.index()]);
            let term = self.terms.intern(&instruction, &stores);
            expected_effects.extend(instruction.has_effect().then_some(term));
            expected_loads.extend(instruction.is_load().then_some((
                term,
                stores.total,
                instruction.predicate,
            )));
            terms.push(term);
            stores.record(&instruction);
        }

        let mut expected_effects = expected_effects.into_iter();
        let (mut terms, mut stores): (Vec<Term>, _) = (Vec::new(), StoreCounts::default());
        for original in &self.leaf.body.instructions {
            let mut instruction = original.with_inputs(|input| terms[input.index()]);
            let buffer = self
                .context
                .buffers
                .iter()
                .find(|contents| Some(contents.local.buffer) == original.array());
            match buffer.zip(original.array_ref()) {
                None => instruction = instruction.map(&|function| self.binding.apply(function)),
                Some((contents, array_ref)) if contents.is_mask_state(array_ref) => {
                    terms.push(self.terms.intern(&instruction, &stores));
                    continue;
                }
                Some((contents, _)) if contents.local.copy_out.is_none() => {
                    let key = self.find_key(contents, original)?;
                    terms.push(self.intern_packed_value(contents, &key, original)?);
                    continue;
                }
                Some((contents, _)) => {
                    let (key, source_ref) =
                        (self.find_key(contents, original)?, contents.source_ref());
                    require(
                        contents.value.instructions[0].ty == original.ty,
                        VerifierError::BufferContents,
                    )?;
                    let source_ref =
                        source_ref.expect("a buffer that is copied out has a source element");
                    *instruction.array_ref_mut().expect("it is an access") =
                        source_ref.map(|subscript| subscript.at(&key));
                }
            }
            let mut instruction = self.normalize_functions(instruction)?;
            let expected = instruction.has_effect().then(|| expected_effects.next()).flatten();
            if buffer.is_some_and(|contents| contents.is_copy_out_masked) {
                instruction
                    .operands
                    .extend(expected.and_then(|store| self.terms.definition(store).store_mask()));
            }
            let term = self.terms.intern(&instruction, &stores);
            let is_expected = match instruction.opcode {
                Opcode::Load(_) => {
                    expected_loads.contains(&(term, stores.total, instruction.predicate))
                }
                _ => !instruction.has_effect() || expected == Some(term),
            };
            require(is_expected, VerifierError::BufferContents)?;
            terms.push(term);
            stores.record(&instruction);
        }
        require(expected_effects.next().is_none(), VerifierError::BufferContents)
    }

    /// The instance of the copy that fills the element of `access`, in terms of the loops' symbols.
    fn find_key(
        &self,
        contents: &BufferContents,
        access: &Instruction,
    ) -> Result<Vec<Affine>, VerifierError> {
        let statement = self.leaf.statement;
        let matches_element = |key: &[Affine]| {
            Some(&contents.element.map(|subscript| subscript.at(key))) == access.array_ref()
        };
        // The copy and its user must divide the lanes into the same panels.
        let matches_panels = |key: &[Affine]| {
            contents.panel_loops.iter().all(|copy_loop| {
                self.context.loops.iter().any(|user_loop| {
                    (user_loop.variable, user_loop.step, user_loop.grid)
                        == (copy_loop.variable, copy_loop.step, copy_loop.grid)
                        && user_loop.dimension[&statement]
                            == copy_loop.dimension[&contents.local.copy].at(key)
                })
            })
        };
        let user = contents.local.users.iter().find(|user| {
            user.statement == statement
                && (user.writes || !access.is_store())
                && matches_element(&user.key)
                && matches_panels(&user.key)
        });
        let key = &user.ok_or(VerifierError::BufferContents)?.key;
        Ok(key.iter().map(|function| self.binding.apply(function)).collect())
    }

    /// The term of what `load` reads from a read-only buffer. No store of the body reaches the
    /// elements that it was computed from, or the buffer would be stale.
    fn intern_packed_value(
        &mut self,
        contents: &BufferContents,
        key: &[Affine],
        load: &Instruction,
    ) -> Result<Term, VerifierError> {
        let mut terms: Vec<Term> = Vec::new();
        for original in &contents.value.instructions {
            let instruction = original
                .with_inputs(|input| terms[input.index()])
                .map(&|function| function.at(key));
            let instruction = self.normalize_functions(instruction)?;
            terms.push(self.terms.intern(&instruction, &StoreCounts::default()));
        }
        let value = terms
            .pop()
            .filter(|value| load.is_load() && self.terms.definition(*value).ty == load.ty);
        value.ok_or(VerifierError::BufferContents)
    }

    /// Respells the subscripts or the index of `instruction` as the statement does, if they are equal
    /// on the leaf's instances.
    fn normalize_functions(
        &self,
        mut instruction: Instruction,
    ) -> Result<Instruction, VerifierError> {
        if instruction.functions().is_empty() || self.functions.contains(instruction.functions()) {
            return Ok(instruction);
        }
        let symbol_values =
            self.context.fix_symbols(self.leaf, self.instances, &self.context.path)?;
        let evaluate =
            |functions| sets::function_map(functions, 0).intersect_params(&symbol_values);
        for candidate in &self.expected.instructions {
            let is_comparable = std::mem::discriminant(&candidate.opcode)
                == std::mem::discriminant(&instruction.opcode)
                && candidate.array() == instruction.array();
            if is_comparable
                && evaluate(candidate.functions()).is_equal(&evaluate(instruction.functions()))?
            {
                instruction.opcode = candidate.opcode.clone();
                break;
            }
        }
        Ok(instruction)
    }
}

fn get_only_body(copy: &ScheduleTree) -> Result<&Body, VerifierError> {
    match copy.leaves().collect::<Vec<_>>().as_slice() {
        [leaf] => Ok(&leaf.body),
        _ => Err(VerifierError::BufferContents),
    }
}

/// The variables of the loops and the lanes of `tree`.
fn collect_symbols(tree: &ScheduleTree) -> BTreeSet<Symbol> {
    let symbols = tree.nodes().into_iter().flat_map(|node| match node {
        ScheduleTree::ScheduleLoop(header, _) => vec![header.variable],
        ScheduleTree::RegisterTile(tile, _) => {
            tile.dimensions.iter().map(|lane| lane.symbol).collect()
        }
        _ => Vec::new(),
    });
    symbols.collect()
}

/// Whether the subscripts of the buffer determine the panel and each of the `rank` dimensions.
fn has_distinct_elements(contents: &BufferContents, rank: usize) -> bool {
    let subscripts = &contents.element.subscripts;
    let has_dimension = |dimension: usize| {
        subscripts
            .iter()
            .any(|subscript| subscript.is_linear() && subscript.dimensions().eq([(dimension, 1)]))
    };
    let has_panel_number = |header: &&ScheduleLoop| {
        header.grid.is_some_and(|grid| {
            let offset = Affine::symbol(header.variable) - Affine::symbol(grid);
            subscripts
                .contains(&Affine::from(&offset.to_expr().apply(ExprOp::FloorDiv, header.step)))
        })
    };
    (0..rank).all(has_dimension) && contents.panel_loops.iter().all(has_panel_number)
}

/// `copy_out` must store each element to its source element. Returns whether it does so under a mask.
fn verify_copy_out(contents: &BufferContents, copy_out: &Body) -> Result<bool, VerifierError> {
    let effects: Vec<_> = copy_out.effects().map(|id| &copy_out[id]).collect();
    let [store] = effects.as_slice() else { return Err(VerifierError::BufferContents) };
    let load = &copy_out[store.stored_value().ok_or(VerifierError::BufferContents)?];
    let is_inverse = store.array_ref() == contents.source_ref()
        && load.opcode == Opcode::Load(contents.element.clone())
        && store.predicate.or(load.predicate).is_none()
        && store.ty == contents.value.instructions[0].ty;
    let has_planes = contents.element.subscripts[0] == 0.into();
    require(
        is_inverse && (has_planes || !store.is_if_converted_store()),
        VerifierError::BufferContents,
    )?;
    Ok(store.is_if_converted_store())
}
