//! What is known about a loop before its number of lanes is chosen.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::IndexVec;
use isl_sys::{DimType, Result, Set};

use super::phases::{InstructionMap, Phase, PhaseMap, list_passed_values};
use crate::analysis::data_sharing::{DataSharing, PrivateArray};
use crate::analysis::footprints::AccessRun;
use crate::analysis::loop_forest::LoopSpan;
use crate::ir::{
    ArrayId, Expr, Instruction, InstructionId, Opcode, Operation, Range, Scop, Stride, Type, sets,
};
use crate::target::Target;

/// The longest record, in elements, for which LLVM's loop vectorizer makes good code.
const MAX_INTERLEAVE_FACTOR: i64 = 4;

pub struct LoopAnalysis {
    pub span: LoopSpan,
    pub sharing: BTreeMap<ArrayId, DataSharing>,
    pub phases: PhaseMap,
    pub varying: InstructionMap<bool>,
    /// The private arrays that need a copy for each lane, with the range of each subscript.
    pub expanded: BTreeMap<ArrayId, Vec<Range>>,
}

impl LoopAnalysis {
    pub fn new(
        scop: &Scop,
        span: &LoopSpan,
        sharing: BTreeMap<ArrayId, DataSharing>,
    ) -> Result<Self> {
        let phases = super::phases::assign_phases(scop, span, &sharing);
        let (varying, varying_arrays) = find_varying_values(scop, span, &sharing, &phases);
        let mut expanded = BTreeMap::new();
        for (array, class) in &sharing {
            let DataSharing::Private(PrivateArray { runs, .. }) = class else { continue };
            let phases_of = |run: &AccessRun| {
                run.instructions.iter().map(|id| phases[&run.statement][*id]).collect::<Vec<_>>()
            };
            let used: BTreeSet<_> = runs.iter().flat_map(phases_of).flatten().collect();
            let is_serial = used.len() == 1 && used.iter().all(|phase| phase.is_serial());
            if varying_arrays.contains(array) && !is_serial {
                expanded.insert(*array, compute_subscript_ranges(scop, runs)?);
            }
        }
        Ok(Self { span: span.clone(), sharing, phases, varying, expanded })
    }

    pub fn expanded_arrays(&self) -> impl Iterator<Item = &PrivateArray> {
        self.expanded.keys().filter_map(|array| match &self.sharing[array] {
            DataSharing::Private(private) => Some(private),
            _ => None,
        })
    }

    fn list_instructions<'a>(
        &'a self,
        scop: &'a Scop,
    ) -> impl Iterator<Item = (&'a Instruction, Option<Phase>, bool)> {
        self.span.statement_ids().flat_map(move |id| {
            let instructions = scop.statements[id].body.instructions.iter_enumerated();
            instructions.map(move |(at, instruction)| {
                (instruction, self.phases[&id][at], self.varying[&id][at])
            })
        })
    }

    /// Whether LLVM's loop vectorizer takes the loop: it is innermost, and carries nothing but
    /// scalars that are reductions in any order or values of the previous iteration.
    pub fn is_vectorized_by_llvm(&self, scop: &Scop) -> bool {
        let is_supported = |(instruction, phase, _): (&Instruction, Option<Phase>, bool)| {
            let is_serial = phase.is_some_and(Phase::is_serial);
            match &instruction.opcode {
                Opcode::Load(array_ref) | Opcode::Store(array_ref) => {
                    let (array, bytes) =
                        (&scop.arrays[array_ref.array], i64::from(instruction.ty.bytes()));
                    let max_stride =
                        if instruction.predicate.is_some() { 1 } else { MAX_INTERLEAVE_FACTOR };
                    let stride = array.stride(array_ref, &Expr::Dimension(self.span.depth));
                    let is_dense =
                        matches!(stride, Stride::Bytes(step) if step.abs() <= max_stride * bytes);
                    array.is_register()
                        || is_dense && !is_serial && !self.expanded.contains_key(&array_ref.array)
                }
                Opcode::Compute(Operation::Opaque(_) | Operation::IndexedLoad(_), _) => false,
                Opcode::Compute(_, flags) if is_serial => {
                    matches!(instruction.ty, Type::Int { bits: 2.. }) || flags.allow_reassociation()
                }
                _ => !instruction.sets_errno(),
            }
        };
        self.span.is_innermost(scop)
            && !scop.non_vectorizable_loops.contains(&self.span.id)
            && self.list_instructions(scop).all(is_supported)
    }

    /// Whether serial phases hold much of the arithmetic. An out-of-order core already overlaps the
    /// rest with them, and lanes would only add transfers.
    pub fn is_mostly_serial(&self, scop: &Scop) -> bool {
        let (mut count, mut serial_count) = (0, 0);
        for (instruction, phase, is_varying) in self.list_instructions(scop) {
            if is_varying && matches!(instruction.opcode, Opcode::Compute(..)) {
                count += 1;
                serial_count += usize::from(phase.is_some_and(Phase::is_serial));
            }
        }
        3 * serial_count > count
    }

    /// Whether the lane buffers hold only types that can be loaded and stored as vectors.
    fn can_store_lanes(&self, scop: &Scop) -> bool {
        self.span.statement_ids().all(|id| {
            let (body, phases) = (&scop.statements[id].body, &self.phases[&id]);
            let passed = list_passed_values(body, phases).filter(|value| self.varying[&id][*value]);
            let copied = body
                .indexed_accesses()
                .filter(|(_, array_ref)| self.expanded.contains_key(&array_ref.array));
            let mut types = passed.chain(copied.map(|(access, _)| access)).map(|id| body[id].ty);
            types.all(has_vector_accesses)
        })
    }

    /// The number of lanes that fill a vector of the element size that the loop uses most.
    /// `None` if there is no vector work, or a type has no vector form.
    pub fn choose_width(&self, scop: &Scop, target: &Target) -> Option<u32> {
        let (mut counts, mut has_vector_phase) = (BTreeMap::<u32, usize>::new(), false);
        for (instruction, phase, is_varying) in self.list_instructions(scop) {
            if !is_varying || phase.is_some_and(Phase::is_serial) {
                continue;
            }
            has_vector_phase |= phase.is_some();
            match instruction.ty {
                ty if !has_vector_form(ty) => return None,
                ty if !has_vector_accesses(ty) && instruction.array().is_some() => return None,
                Type::BOOL => {}
                // Floating-point work dominates that on counters and flags.
                ty @ (Type::F32 | Type::F64) => *counts.entry(ty.bytes()).or_default() += 4,
                ty => *counts.entry(ty.bytes()).or_default() += 1,
            }
        }
        let (element_bytes, _) = counts.into_iter().max_by_key(|(_, count)| *count)?;
        let width = target.vector_bytes / element_bytes;
        (width > 1 && has_vector_phase && self.can_store_lanes(scop)).then_some(width)
    }

    /// Whether the instances of every statement are the same in most runs of `width` consecutive
    /// iterations. A triangular or periodic domain would always take the scalar remainder.
    pub fn has_full_tiles(&self, scop: &Scop, width: u32) -> Result<bool> {
        let depth = self.span.depth;
        let (mut present, mut uneven) = (Vec::new(), Vec::new());
        for statement in self.span.statements(scop) {
            let (domain, rank) = (&statement.domain, statement.rank());
            let next = sets::translate(domain, depth, 1)?;
            let to_iterations =
                |set: Set| set.project_out(DimType::Set, depth + 1, rank - depth - 1);
            uneven.push(to_iterations(
                next.clone().subtract(domain).union(domain.clone().subtract(next)),
            ));
            present.push(to_iterations(domain.clone()));
        }
        let Some((present, uneven)) = sets::union(present).zip(sets::union(uneven)) else {
            return Ok(false);
        };
        let even = present.coalesce().subtract(uneven.coalesce()).intersect_params(&scop.context);
        let later = sets::translate(&even, depth, i64::from(width - 2))?;
        Ok(!even.is_disjoint(&later)?)
    }
}

fn has_vector_form(ty: Type) -> bool {
    !matches!(ty, Type::Other { .. } | Type::Int { bits: 65.. })
}

/// An `i1` qualifies because lane buffers hold it extended.
fn has_vector_accesses(ty: Type) -> bool {
    has_vector_form(ty) && (ty.has_no_padding() || ty == Type::BOOL)
}

fn compute_subscript_ranges(scop: &Scop, runs: &[AccessRun]) -> Result<Vec<Range>> {
    let rank = runs[0].first.subscripts.len();
    if rank == 0 {
        return Ok(Vec::new());
    }
    let elements = runs.iter().map(|run| run.build_relation(scop).range().remove_divs());
    let elements = sets::union(elements).expect("a private array is accessed").coalesce();
    let compute_range = |position: usize| {
        let values = elements.clone().project_out(DimType::Set, position + 1, rank - position - 1);
        Range::of(&sets::simplified(values.project_out(DimType::Set, 0, position), &scop.context)?)
    };
    (0..rank).map(compute_range).collect()
}

/// Marks the instructions of `span` whose results may differ between lanes, and returns the
/// scalars that hold such values.
fn find_varying_values(
    scop: &Scop,
    span: &LoopSpan,
    sharing: &BTreeMap<ArrayId, DataSharing>,
    phases: &PhaseMap,
) -> (InstructionMap<bool>, BTreeSet<ArrayId>) {
    let may_be_uniform = |array: ArrayId| {
        scop.arrays[array].is_register() && matches!(sharing[&array], DataSharing::Private(_))
    };
    let mut arrays: BTreeSet<_> =
        sharing.keys().copied().filter(|id| !may_be_uniform(*id)).collect();
    loop {
        let (known_count, mut values) = (arrays.len(), InstructionMap::new());
        for id in span.statement_ids() {
            let body = &scop.statements[id].body;
            let mut varying = IndexVec::<InstructionId, bool>::new();
            for (instruction, phase) in body.instructions.iter().zip(&phases[&id]) {
                let is_varying = phase.is_some_and(Phase::is_serial)
                    || instruction.inputs().any(|input| varying[input])
                    || instruction.functions().iter().any(|index| index.has_dimension(span.depth))
                    || instruction.array().is_some_and(|array| arrays.contains(&array));
                varying.push(is_varying);
            }
            let stores = body.indexed_stores().filter(|(store, _)| varying[*store]);
            arrays.extend(stores.map(|(_, array_ref)| array_ref.array));
            values.insert(id, varying);
        }
        if arrays.len() == known_count {
            return (values, arrays);
        }
    }
}
