//! Groups references into arrays, and gives each reference its subscripts.

use std::collections::{BTreeMap, BTreeSet};

use isl_sys::{DimType, Map, Set};

use super::delinearization::infer_strides;
use super::descriptors::LowerBounds;
use super::liveness::is_dead_after_region;
use super::references::Reference;
use super::{ArrayStore, MemoryModel};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::assumptions::AssumptionKind;
use crate::frontend::assumptions::bounds::FunctionOnDomain;
use crate::frontend::mapping::ArrayFootprint;
use crate::frontend::model::PartialModel;

use crate::frontend::scalar_evolution::row_tables::{compute_step, split_entry};
use crate::frontend::symbols::polynomial::{Polynomial, gcd};
use crate::frontend::symbols::symbolic::Base;
use crate::ir::{AccessRelation, Array, ArrayId, Dimension, MemoryKind, Storage, Type, ValueId};

const MAX_ARRAYS: usize = 256;

/// What the references to one object share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Object {
    Pointer(ValueId),
    Rows { table: ValueId, stride: i64, field: i64 },
}

/// A reference, with its row if it has one.
pub type Member<'ir> = (Reference<'ir>, Option<Polynomial>);

/// Replaces the references of a [`MemoryModel`] with arrays and subscripts.
pub struct ArrayBuilder<'m, 'a, 'ir> {
    pub model: &'m mut PartialModel<'a, 'ir>,
    pub memory: &'m mut MemoryModel<'ir>,
    pub(super) lower_bounds: LowerBounds,
}

impl<'m, 'a, 'ir> ArrayBuilder<'m, 'a, 'ir> {
    pub fn new(model: &'m mut PartialModel<'a, 'ir>, memory: &'m mut MemoryModel<'ir>) -> Self {
        Self { model, memory, lower_bounds: LowerBounds::default() }
    }

    pub fn build_arrays(&mut self) -> Result<()> {
        for (object, members) in self.group_by_object()? {
            let mut parts: BTreeMap<(u32, Polynomial), Vec<Member>> = BTreeMap::new();
            let sizes: BTreeSet<_> = members.iter().map(|(r, _)| r.ty.bytes()).collect();
            for bytes in sizes {
                let same_shape: Vec<_> =
                    members.iter().filter(|(r, _)| r.ty.bytes() == bytes).collect();
                for (shift, (reference, row)) in
                    self.compute_base_shifts(&same_shape, bytes)?.into_iter().zip(same_shape)
                {
                    let offset = reference.offset.clone() - &shift;
                    let member = (Reference { offset, ..reference.clone() }, row.clone());
                    parts.entry((bytes, shift)).or_default().push(member);
                }
            }
            let mut built: Vec<(ArrayId, Vec<Reference>)> = Vec::new();
            for ((_, shift), members) in parts {
                let same_shape = self.unify_row_lengths(members.clone())?;
                let array =
                    self.build_array(object, &shift, &same_shape).inspect_err(|reason| {
                        let most_complex = members
                            .iter()
                            .map(|(reference, _)| reference)
                            .max_by_key(|reference| reference.offset.degree());
                        let function_info = self.model.region.function_info;
                        most_complex.inspect(|reference| {
                            function_info.record_failed_access(reference.site.instruction, reason)
                        });
                    })?;
                let unshifted = |(r, _): &Member<'ir>| Reference {
                    offset: r.offset.clone() + &shift,
                    ..r.clone()
                };
                let references: Vec<_> = members.iter().map(unshifted).collect();
                let disjoint = built.iter().filter(|(_, other)| {
                    matches!(object, Object::Pointer(_)) && interleave(&references, other)
                });
                let disjoint = disjoint.map(|(other, _)| *other).collect();
                self.memory
                    .footprints
                    .entry(array)
                    .and_modify(|footprint| footprint.disjoint_from = disjoint);
                built.push((array, references));
            }
        }
        self.lower_bounds.assume_defaults(&mut self.model.restart);
        RejectReason::check_limit("arrays", self.memory.arrays.len(), MAX_ARRAYS)
    }

    /// The references by object, in the order of first use.
    fn group_by_object(&mut self) -> Result<Vec<(Object, Vec<Member<'ir>>)>> {
        let mut entry_sizes: BTreeMap<ValueId, i128> = BTreeMap::new();
        for reference in &self.memory.references {
            if let Base::Row { table, offset } = &reference.base {
                let size = entry_sizes.entry(*table).or_default();
                *size = gcd(*size, compute_step(offset));
            }
        }
        let mut objects: Vec<(Object, Vec<Member>)> = Vec::new();
        let mut indices = BTreeMap::new();
        for reference in std::mem::take(&mut self.memory.references) {
            let entry = match &reference.base {
                Base::Row { table, offset } => Some((*table, offset.clone())),
                Base::Fixed(pointer) => self
                    .model
                    .symbols
                    .find_load_address(*pointer)
                    .filter(|(table, _)| entry_sizes.contains_key(table)),
                Base::Periodic { .. } => None,
            };
            let row = entry.and_then(|(table, offset)| {
                Some((table, split_entry(&offset, entry_sizes[&table])?))
            });
            let (object, row) = match (row, &reference.base) {
                (Some((table, (index, stride, field))), base) => {
                    // One row that was loaded by itself belongs with the table's other rows.
                    if let Base::Fixed(pointer) = base {
                        self.model.cache.single_rows.insert(*pointer, reference.block);
                    }
                    (Object::Rows { table, stride, field }, Some(index))
                }
                (None, Base::Fixed(pointer)) => (Object::Pointer(*pointer), None),
                (None, _) => return Err(RejectReason::IndirectAddress),
            };
            let index = *indices.entry(object).or_insert(objects.len());
            if index == objects.len() {
                objects.push((object, Vec::new()));
            }
            objects[index].1.push((reference, row));
        }
        Ok(objects)
    }

    fn build_array(
        &mut self,
        object: Object,
        shift: &Polynomial,
        members: &[Member<'ir>],
    ) -> Result<ArrayId> {
        let element = members
            .iter()
            .map(|(r, _)| r.ty)
            .find(|ty| !matches!(ty, Type::Int { .. }))
            .unwrap_or(members[0].0.ty);
        let offsets: Vec<_> = members.iter().map(|(reference, _)| &reference.offset).collect();
        self.model.assumptions.site = (members[0].0.block, AssumptionKind::Shape);
        let mut strides = infer_strides(self.model, &offsets, element.bytes().into())?;
        let (mut subscripts, mut extents) = loop {
            let subscripts = members
                .iter()
                .map(|(r, _)| self.normalize_subscripts(r, &strides))
                .collect::<Result<Vec<_>>>()?;
            match self.check_subscripts_fit(members, &subscripts, &strides, element.bytes())? {
                Ok(extents) => break (subscripts, extents),
                Err(too_short) => strides.remove(too_short),
            };
        };
        if strides.len() > 1
            && subscripts.iter().all(|list| list.last().is_some_and(Polynomial::is_zero))
        {
            strides.pop();
            extents.pop();
            subscripts.iter_mut().for_each(|list| drop(list.pop()));
        }
        let (storage, base, named) = match object {
            Object::Pointer(pointer) => {
                let base = self.model.symbols.intern_offset_pointer(pointer, shift)?;
                (Storage::Strided { base }, base, pointer)
            }
            Object::Rows { table, stride, field } => {
                let rows: Vec<FunctionOnDomain> = members
                    .iter()
                    .map(|(r, row)| (r.domain, row.clone().unwrap_or_default()))
                    .collect();
                let unconditional = rows
                    .iter()
                    .zip(members)
                    .filter(|(_, (reference, _))| reference.is_unconditional);
                let unconditional: Vec<_> = unconditional.map(|(row, _)| row.clone()).collect();
                extents.insert(0, self.model.solver().compute_loaded_rows(&unconditional, &rows)?);
                strides.insert(0, i128::from(stride).into());
                subscripts.iter_mut().zip(rows).for_each(|(list, (_, row))| list.insert(0, row));
                let base =
                    self.model.symbols.intern_offset_pointer(table, &i128::from(field).into())?;
                (Storage::Rows { table: base }, base, table)
            }
        };
        let dimensions = strides
            .iter()
            .map(|stride| Ok(Dimension { stride: self.model.symbols.build_expr(stride)? }))
            .collect::<Result<_>>()?;
        let name = self
            .model
            .symbols
            .create_array_name(self.model.symbols.values.representative(named), "");
        let pointer = self.model.symbols.values.representative(named);
        let is_dead = matches!(storage, Storage::Strided { .. })
            && pointer.is_some_and(|pointer| is_dead_after_region(self.model.region, pointer));
        let array = self.memory.arrays.push(Array {
            name,
            kind: MemoryKind::Array,
            element,
            dimensions,
            storage,
            is_live_out: !is_dead,
        });
        let is_written = members.iter().any(|(reference, _)| reference.site.is_write);
        self.memory
            .footprints
            .insert(array, ArrayFootprint { base, extents, is_written, disjoint_from: Vec::new() });
        for ((reference, _), subscripts) in members.iter().zip(subscripts) {
            let depth = self.model.domains.sets[reference.domain].dim(DimType::Set)?;
            let mut relation =
                Map::from_domain(Set::universe(self.model.symbols.iterator_space(depth)));
            for subscript in &subscripts {
                relation = relation.flat_range_product(Map::from_pw_aff(
                    self.model.symbols.build_pw_aff(subscript, depth)?,
                ));
            }
            let location = AccessRelation {
                array,
                relation: relation.set_tuple_name(DimType::Out, &self.memory.arrays[array].name),
            };
            self.memory
                .placements
                .entry(reference.site)
                .or_default()
                .push((reference.phase, location));
            if reference.site.is_write {
                self.memory.stores.push(ArrayStore {
                    instruction: reference.site.instruction,
                    block: reference.block,
                    domain: reference.domain,
                    array,
                    subscripts,
                    is_unconditional: reference.is_unconditional,
                });
            }
        }
        Ok(array)
    }
}

/// Whether two groups of references touch different fields of the same records.
pub fn interleave(a: &[Reference], b: &[Reference]) -> bool {
    let record = a.iter().chain(b).map(|reference| compute_step(&reference.offset)).fold(0, gcd);
    if record == 0 {
        return a.is_empty() || b.is_empty();
    }
    let find_fields = |references: &[Reference]| -> BTreeSet<_> {
        references
            .iter()
            .map(|r| (r.offset.constant_term().rem_euclid(record), i128::from(r.ty.bytes())))
            .collect()
    };
    let ends_before = |(start, bytes): &(i128, i128), (next, _): &(i128, i128)| {
        (next - start).rem_euclid(record) >= *bytes
    };
    let (a, b) = (find_fields(a), find_fields(b));
    a.iter().all(|x| b.iter().all(|y| ends_before(x, y) && ends_before(y, x)))
}
