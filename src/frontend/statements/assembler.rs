//! Assembles statements, the scalars that they exchange, and their order.

use std::collections::{BTreeMap, HashMap};

use isl_sys::Set;

use super::cases::split_by_phase;
use super::partition::Partitioner;
use super::statement_builder::StatementBuilder;
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::arrays::MemoryModel;
use crate::frontend::domains::DomainId;
use crate::frontend::mapping::ExitValue;
use crate::frontend::model::PartialModel;
use crate::frontend::region::RegionInfo;
use crate::frontend::style::{DomainStyle, Liveness, ScalarStyle};
use crate::frontend::symbols::symbolic::Phase;
use crate::frontend::uses::ValueUses;
use crate::ir::{
    AccessRelation, Affine, Array, ArrayId, Body, Instruction, LoopId, MemoryKind, Opcode, Scop,
    SourceLoop, Statement, Storage, ValueId,
};
use crate::llvm::{BlockId, TypeClass, Value, phis};

const MAX_STATEMENTS: usize = 2048;

/// How scalars enter and leave the region.
#[derive(Default)]
pub struct Boundary<'ir> {
    pub initial: Vec<(ArrayId, ValueId)>,
    pub escaping: Vec<(ArrayId, Value<'ir>)>,
    pub exit_phis: Vec<(Value<'ir>, ExitValue)>,
}

/// Builds the statements, and adds their scalars to `memory`.
pub struct StatementAssembler<'m, 'a, 'ir> {
    pub region: &'a RegionInfo<'a, 'ir>,
    pub model: &'m mut PartialModel<'a, 'ir>,
    pub uses: ValueUses<'ir>,
    pub memory: &'m mut MemoryModel<'ir>,
    scalars: HashMap<(Value<'ir>, MemoryKind), ArrayId>,
    pub boundary: Boundary<'ir>,
}

impl<'m, 'a, 'ir> StatementAssembler<'m, 'a, 'ir> {
    pub fn new(
        model: &'m mut PartialModel<'a, 'ir>,
        uses: ValueUses<'ir>,
        memory: &'m mut MemoryModel<'ir>,
    ) -> Self {
        Self {
            region: model.region,
            model,
            uses,
            memory,
            scalars: HashMap::new(),
            boundary: Boundary::default(),
        }
    }

    fn partitioner(&self) -> Partitioner<'_, 'a, 'ir> {
        Partitioner {
            region: self.region,
            model: self.model,
            uses: &self.uses,
            memory: self.memory,
        }
    }

    pub(super) fn intern_scalar(&mut self, value: Value<'ir>, kind: MemoryKind) -> Result<ArrayId> {
        if let Some(known) = self.scalars.get(&(value, kind)) {
            return Ok(*known);
        }
        let name = self
            .model
            .symbols
            .create_array_name(Some(value), if kind == MemoryKind::Phi { "__phi" } else { "" });
        let (element, id) =
            (self.model.symbols.convert_type(value)?, self.model.symbols.intern_value(value));
        let visible = kind == MemoryKind::ExitPhi;
        let array = self.memory.arrays.push(Array {
            name,
            kind,
            element,
            dimensions: Vec::new(),
            storage: Storage::Scalar { value: id },
            is_live_out: visible,
        });
        self.scalars.insert((value, kind), array);
        if self.region.defining_block(value).is_none() && kind == MemoryKind::Value {
            self.boundary.initial.push((array, id));
        }
        Ok(array)
    }

    pub fn build_statements(&mut self) -> Result<Vec<StatementBuilder<'ir>>> {
        let mut builders = vec![self.build_prologue()?];
        let mut defined = Vec::new();
        let units = self.partitioner().merge_blocks();
        for (index, unit) in units.iter().enumerate() {
            let label = |block: BlockId| {
                self.region.cfg[block].ir.get_name().to_string_lossy().into_owned()
            };
            let mut given = label(unit[0]);
            if self.partitioner().is_branch_region(unit) && !given.is_empty() {
                given = format!(
                    "{given}__TO__{}",
                    label(units.get(index + 1).map_or(self.region.exit, |next| next[0]))
                );
            }
            let stem = self.model.symbols.names.stem("Stmt", &given);
            for part in self.partitioner().partition_unit(unit)? {
                let transfer = part
                    .instructions
                    .first()
                    .and_then(|first| self.memory.mem_intrinsics.get(first));
                let delinearized = self
                    .model
                    .domains
                    .delinearized_loop(unit[0])
                    .map(|fold| (fold.domain, fold.extra_loops));
                let (domain, extra) = transfer
                    .map(|t| (t.domain, t.loops))
                    .or(delinearized)
                    .unwrap_or((self.model.domains.blocks[&unit[0]].domain, 0));
                let mut builder = StatementBuilder::new(
                    stem.clone() + &part.suffix,
                    unit[0],
                    domain,
                    self.region.depth(unit[0]) + extra,
                );
                for &instruction in &part.instructions {
                    self.add_instruction(&mut builder, instruction, unit)?;
                    defined.push((builders.len(), instruction));
                }
                for write in &part.phi_writes {
                    self.add_phi_write(&mut builder, write)?;
                }
                builders.push(builder);
            }
        }
        builders.push(self.build_epilogue()?);
        for (index, value) in defined {
            if let Some(&array) = self.scalars.get(&(value, MemoryKind::Value)) {
                let value_id = builders[index].values[&value];
                self.access_scalar(&mut builders[index], array, Some(value_id), None);
            }
        }
        self.split_aggregates(&mut builders)?;
        builders.retain(|builder| {
            builder.body.effects().next().is_some()
                || self.model.style.liveness == Liveness::AllInstructions
                    && !builder.accesses.is_empty()
        });
        RejectReason::check_limit("statements", builders.len(), MAX_STATEMENTS)?;
        Ok(builders)
    }

    fn create_boundary_statement(&self, name: &str) -> StatementBuilder<'ir> {
        StatementBuilder::new(name.to_owned(), self.region.exit, DomainId::new(0), 0)
    }

    /// Gives the PHIs of the entry block their first values.
    fn build_prologue(&mut self) -> Result<StatementBuilder<'ir>> {
        let mut builder = self.create_boundary_statement("Stmt_before");
        for phi in phis(self.region.cfg[self.region.entry].ir)
            .filter(|phi| self.uses.needed.contains(phi))
            .collect::<Vec<_>>()
        {
            let (array, first) = (
                self.intern_scalar(phi, MemoryKind::Phi)?,
                self.model.evaluator().intern_entering_value(phi),
            );
            if self.model.style.scalars == ScalarStyle::Source {
                self.boundary.initial.push((array, first));
                continue;
            }
            let value_id = match self.region.find_entering_value(phi) {
                Some(value) => self.build_value(&mut builder, value)?,
                None => builder.body.push(Instruction::new(
                    Opcode::Invariant(first),
                    Vec::new(),
                    self.memory.arrays[array].element,
                )),
            };
            self.access_scalar(&mut builder, array, Some(value_id), None);
        }
        Ok(builder)
    }

    /// Makes visible what later code uses, and computes that part of it which has no statement.
    fn build_epilogue(&mut self) -> Result<StatementBuilder<'ir>> {
        let (mut builder, exit) = (self.create_boundary_statement("Stmt_after"), self.region.exit);
        for value in self.uses.escaping.clone() {
            let array = self.export_value(&mut builder, value)?;
            self.boundary.escaping.push((array, value));
        }
        for phi in phis(self.region.cfg[exit].ir) {
            let received = match self.model.domains.incoming(phi, exit)[..] {
                [(value, _)]
                    if self
                        .region
                        .defining_block(self.model.fold_trivial_phis(value))
                        .is_none() =>
                {
                    ExitValue::Invariant(
                        self.model.symbols.intern_value(self.model.fold_trivial_phis(value)),
                    )
                }
                [(value, _)] => ExitValue::Scalar(self.export_value(&mut builder, value)?),
                _ => ExitValue::Scalar(self.intern_scalar(phi, MemoryKind::ExitPhi)?),
            };
            self.boundary.exit_phis.push((phi, received));
        }
        Ok(builder)
    }

    fn export_value(
        &mut self,
        epilogue: &mut StatementBuilder<'ir>,
        value: Value<'ir>,
    ) -> Result<ArrayId> {
        let resolved = self.model.fold_trivial_phis(value);
        let has_statement = self.uses.needed.contains(&resolved);
        let array =
            self.intern_scalar(if has_statement { resolved } else { value }, MemoryKind::Value)?;
        if !has_statement && !self.memory.arrays[array].is_live_out {
            let value_id = self.build_value(epilogue, value)?;
            self.access_scalar(epilogue, array, Some(value_id), None);
        }
        self.memory.arrays[array].is_live_out = true;
        Ok(array)
    }

    /// Creates one statement for each case of each of `builders`.
    pub fn assemble(&mut self, builders: &[StatementBuilder<'ir>]) -> Result<Scop> {
        let mut scop = Scop::default();
        let mut loop_ids: BTreeMap<(BlockId, usize), LoopId> = BTreeMap::new();
        let mut simplified: BTreeMap<DomainId, Set> = BTreeMap::new();
        for builder in builders {
            let headers = self.region.loops(builder.block);
            let extra = self
                .model
                .domains
                .delinearized_loop(builder.block)
                .map_or(0, |fold| fold.extra_loops);
            let id_of = |depth: usize| {
                let header = headers[depth.min(headers.len() - 1)];
                *loop_ids.entry((header, depth)).or_insert_with(|| self.add_loop(&mut scop, header))
            };
            let mut loops: Vec<_> = (0..headers.len() + extra).map(id_of).collect();
            loops.resize_with(builder.depth, || scop.loops.push(SourceLoop::default()));
            let whole = &self.model.domains.sets[builder.domain];
            let parts = match self.model.style.domains {
                DomainStyle::Source => vec![whole.clone()],
                DomainStyle::Split => {
                    let whole = simplified
                        .entry(builder.domain)
                        .or_insert_with(|| self.model.simplify_domain(whole))
                        .clone();
                    self.split_by_subscript_case(builder, &whole)?.unwrap_or(vec![whole])
                }
            };
            for (domain, phase) in split_by_phase(builder, &parts)? {
                let name = self.model.symbols.names.unique(builder.name.clone());
                let body = self.instantiate_body(builder, &domain, phase)?;
                let loops = loops.iter().map(|&id| (id, &scop.loops[id]));
                scop.statements.push(Statement::new(name, domain, loops, body));
            }
        }
        RejectReason::check_limit("statements", scop.statements.len(), MAX_STATEMENTS)?;
        Ok(scop)
    }

    /// Side exits and reloaded bounds or pointers keep LLVM from vectorizing a loop.
    fn add_loop(&self, scop: &mut Scop, header: BlockId) -> LoopId {
        let counters =
            phis(self.region.cfg[header].ir).filter(|phi| self.model.cache.known.contains_key(phi));
        let name =
            counters.map(Value::variable_name).find(|name| !name.is_empty()).unwrap_or_default();
        let cfg = self.region.cfg;
        let leaves = |block: &BlockId| {
            cfg[*block].successors.iter().any(|next| !cfg.encloses(header, *next))
        };
        let reloads = self.model.cache.loads_by_location.values().flatten().any(|(load, block)| {
            cfg.encloses(header, *block)
                && matches!(load.type_class(), TypeClass::Int(_) | TypeClass::Pointer)
        });
        let id = scop.loops.push(SourceLoop { name });
        let had_call = self.region.function_info.has_inlined_call(header);
        if reloads || had_call || cfg.loop_blocks(header).filter(leaves).count() > 1 {
            scop.non_vectorizable_loops.push(id);
        }
        id
    }

    /// The body of `builder` with the subscripts and indices that it has on `domain`, in `phase`.
    fn instantiate_body(
        &self,
        builder: &StatementBuilder<'ir>,
        domain: &Set,
        phase: Option<Phase>,
    ) -> Result<Body> {
        let mut body = builder.body.clone();
        for (&id, placements) in &builder.accesses {
            let (_, AccessRelation { array, relation }) = placements
                .iter()
                .find(|(candidate, _)| candidate.is_none() || *candidate == phase)
                .ok_or(RejectReason::Subscript)?;
            let mut relation = relation.clone();
            if relation.n_basic_map()? > 1 {
                let context = domain.clone().intersect_params(&self.model.assumptions.valid_params);
                let simple = relation.clone().gist_domain(context).coalesce();
                // A subscript that wraps may name one element only with the bounds that were
                // dropped.
                if simple.is_single_valued()? {
                    relation = simple;
                }
            }
            let access = AccessRelation { array: *array, relation };
            *body[id].array_ref_mut().expect("only accesses have placements") =
                access.to_array_ref(domain)?;
            body[id].provenance.original = Some(access);
        }
        for (&id, function) in &builder.indices {
            body[id].opcode = Opcode::Index(Affine::from_pw_aff(function.clone(), domain)?);
        }
        Ok(body)
    }
}
