//! Packs the builder's state into a model and its side table.

use isl_sys::{DimType, Set, Space};

use super::arrays::MemoryModel;
use super::detection::InstructionKind;
use super::domains::loop_copies::find_empty_loop_copies;
use super::hoisting::{LoadHoister, PendingLoad};
use super::mapping::{ExitValue, IrMapping};
use super::model::PartialModel;
use super::operations::may_speculate_loads;
use super::region::RegionInfo;
use super::statements::assembler::Boundary;
use super::style::ParameterRange;
use super::symbols::polynomial::{Polynomial, Variable};
use super::symbols::symbolic::Constraint;
use crate::diagnostics::{RejectReason, Result};
use crate::ir::{Condition, Opcode, Param, Scop, Symbol, ValueId};
use crate::llvm::TypeClass;

/// The results of a successful attempt, besides the [`PartialModel`].
pub struct ModelParts<'ir> {
    /// Has only statements and loops.
    pub scop: Scop,
    pub memory: MemoryModel<'ir>,
    pub boundary: Boundary<'ir>,
    pub invariants: Vec<ValueId>,
    pub loads: Vec<PendingLoad<'ir>>,
}

pub struct Finalizer<'a, 'ir> {
    region: &'a RegionInfo<'a, 'ir>,
    model: PartialModel<'a, 'ir>,
    memory: MemoryModel<'ir>,
    boundary: Boundary<'ir>,
}

impl<'a, 'ir> Finalizer<'a, 'ir> {
    pub fn finalize(
        model: PartialModel<'a, 'ir>,
        parts: ModelParts<'ir>,
    ) -> Result<(Scop, IrMapping<'ir>)> {
        let ModelParts { scop, memory, boundary, invariants, loads } = parts;
        Self { region: model.region, model, memory, boundary }.finish(scop, invariants, loads)
    }

    fn finish(
        mut self,
        mut scop: Scop,
        mut relied_on: Vec<ValueId>,
        loads: Vec<PendingLoad<'ir>>,
    ) -> Result<(Scop, IrMapping<'ir>)> {
        if scop.statements.is_empty() {
            return Err(RejectReason::NoStores);
        }
        let hoisted = LoadHoister::new(&mut self.model, &self.memory)
            .order_hoisted_loads(loads, &relied_on)?;
        let mut used = self.model.assumptions.valid_params.clone().drop_unused_params().get_space();
        let mut note = |space: Space| used = used.clone().params().align_params(space);
        for statement in &scop.statements {
            note(statement.domain.clone().drop_unused_params().get_space());
            for instruction in &statement.body.instructions {
                if let Opcode::Index(function) = &instruction.opcode {
                    note(function.to_pw_aff(statement.rank()).get_space());
                } else if let Some(original) = &instruction.provenance.original {
                    note(original.relation.clone().drop_unused_params().get_space());
                }
            }
        }
        let mut params: Vec<_> = self
            .model
            .symbols
            .isl_params
            .clone()
            .into_iter()
            .map(|id| self.model.symbols.param_name(id))
            .collect();
        params.retain(|name| used.find_dim_by_name(DimType::Param, name.name()).is_some());
        let space =
            params.iter().fold(Space::unit(), |space, name| space.add_param_id(name.name()));
        for statement in &mut scop.statements {
            statement.domain =
                statement.domain.clone().drop_unused_params().align_params(&space).checked()?;
        }
        // The ranges slow isl down, so only a model that is meant to cover them states them.
        let bounded =
            if self.model.style.parameters == ParameterRange::All { &params[..] } else { &[] };
        let param_ranges =
            self.compute_param_ranges(bounded)?.drop_unused_params().align_params(&space);
        let assumed = self
            .model
            .assumptions
            .valid_params
            .clone()
            .drop_unused_params()
            .align_params(&space)
            .checked()?;
        let mut others = self.model.assumptions.bounded_params.clone();
        others.extend(
            self.memory
                .exprs(&self.model)
                .flat_map(|expr| self.model.symbols.values.params_of(expr)),
        );
        let others: Vec<_> = others
            .into_iter()
            .map(|id| self.model.symbols.param_name(id))
            .filter(|name| !params.contains(name))
            .collect();
        params.extend(others);
        relied_on.extend(params.iter().map(|name| self.model.symbols.values.params[name]));
        relied_on.extend(self.boundary.exit_phis.iter().filter_map(|(_, value)| match value {
            ExitValue::Invariant(id) => Some(*id),
            ExitValue::Scalar(_) => None,
        }));

        let (cfg, region) = (self.region.cfg, self.region);
        // The loops of a specialized region are modeled again.
        let is_last_version = self.model.restart.specialization.next.is_none();
        let headers = region
            .headers(cfg)
            .filter(|_| is_last_version)
            .chain(find_empty_loop_copies(&mut self.model)?)
            .map(|header| cfg[header].ir)
            .collect();
        let is_marker = |value: &_| self.region.classify(*value) == Ok(InstructionKind::Lifetime);
        let scoped = self
            .region
            .instructions()
            .filter(is_marker)
            .flat_map(|marker| marker.operands().find(|variable| variable.instruction().is_some()))
            .collect();
        let source = IrMapping {
            function: self.region.function.sibling(self.region.function.value()),
            location: region.headers(cfg).next().map(|header| cfg.loop_info(header).start),
            entry: cfg[region.entry].ir,
            entering: region.entering(cfg).map(|from| cfg[from].ir).collect(),
            blocks: region.blocks.iter().map(|block| cfg[*block].ir).collect(),
            exit: cfg[region.exit].ir,
            headers,
            hoisted,
            fixed: self
                .model
                .restart
                .fixed
                .into_iter()
                .filter(|(id, _)| relied_on.contains(id))
                .collect(),
            relied_on,
            footprints: self.memory.footprints,
            index_checks: self.memory.index_checks,
            initial: self.boundary.initial,
            escaping: self.boundary.escaping,
            exit_phis: self.boundary.exit_phis,
            scoped,
            values: self.model.symbols.values,
        };
        let conditions = self.model.assumptions.checks.into_iter().map(|check| Condition {
            holds: check.holds,
            reason: check.sites[0].1.text().to_owned(),
        });
        let params = params.into_iter().map(|name| Param { name }).collect();
        let (arrays, conditions) = (self.memory.arrays, conditions.collect());
        let scop = Scop { has_ordered_errno: self.region.has_ordered_errno, ..scop };
        let may_speculate_loads = may_speculate_loads(self.region.function);
        Ok((
            Scop { params, arrays, param_ranges, assumed, conditions, may_speculate_loads, ..scop },
            source,
        ))
    }

    /// The ranges of the types of `params`.
    fn compute_param_ranges(&mut self, params: &[Symbol]) -> Result<Set> {
        let mut tests = Vec::new();
        for id in params.iter().map(|name| self.model.symbols.values.params[name]) {
            let TypeClass::Int(bits) = self.model.symbols.values.class(id) else { continue };
            let (param, max) =
                (Polynomial::from(Variable::Param(id)), (1 << (bits - 1).max(1)) - 1);
            let above_min =
                if bits == 1 { param.clone() } else { param.clone() + max + i128::from(bits < 64) };
            tests.extend([above_min, -param + max].map(Constraint::NonNegative));
        }
        Ok(self.model.symbols.build_set(&Constraint::All(tests), 0)?.params())
    }
}
