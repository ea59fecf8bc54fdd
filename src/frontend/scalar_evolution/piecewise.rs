//! Builds one value from the values of several cases, as a PHI or a `select` merges them.

use inkwell::values::InstructionOpcode as LlvmOpcode;
use isl_sys::{DimType, PwAff, Set};

use super::ScalarEvolution;
use super::evaluate::{NOT_AFFINE, ok_unless_fatal};
use crate::diagnostics::Result;
use crate::frontend::MAX_CASES;
use crate::frontend::symbols::polynomial::Polynomial;
use crate::frontend::symbols::symbolic::{Constraint, SymbolicValue};
use crate::llvm::{BlockId, TypeClass};

impl<'ir> ScalarEvolution<'_, '_, 'ir> {
    /// A value in the form of a general one, which it equals on this edge. LLVM turns `j + 1` into
    /// 1 on a path where it has found `j` to be 0.
    pub(super) fn generalize_value(
        &mut self,
        special: &SymbolicValue,
        general: &SymbolicValue,
        class: TypeClass,
        (from, to): (BlockId, BlockId),
    ) -> Result<Option<SymbolicValue>> {
        let cfg = self.region.cfg;
        let path = std::iter::successors(Some(from), |ancestor| cfg[*ancestor].dominator);
        let only_edge = |ancestor: BlockId| {
            Some((*cfg[ancestor].predecessors.first()?, ancestor))
                .filter(|_| cfg[ancestor].predecessors.len() == 1)
        };
        let edges = path.take_while(|ancestor| *ancestor > self.region.entry).filter_map(only_edge);
        let known: Vec<_> = edges
            .chain([(from, to)])
            .filter_map(|(from, to)| self.region.find_equality_on_edge(from, to))
            .collect();
        for (tested, held) in known {
            let is_counter = |header: BlockId| self.region.loops(to).contains(&header);
            if !tested.is(LlvmOpcode::Phi)
                || tested.type_class() != class
                || !self.region.defining_block(tested).is_some_and(is_counter)
            {
                continue;
            }
            let Some(counter) = ok_unless_fatal(self.evaluate_integer(tested, from))? else {
                continue;
            };
            let zero = counter.poly.clone() - i128::from(held);
            if special.base == general.base
                && (general.poly.clone() - &special.poly).divide_if_exact(&zero).is_some()
            {
                let held =
                    SymbolicValue::exactly(i128::from(held)).combine(counter, zero, true, true);
                return Ok(Some(special.clone().combine(held, general.poly.clone(), true, true)));
            }
        }
        Ok(None)
    }

    /// A value that suits every case. LLVM turns `j * n + i` into `i` on a path where `j` is 0.
    pub(super) fn find_general_case(
        &mut self,
        cases: &[(Set, SymbolicValue)],
    ) -> Result<Option<SymbolicValue>> {
        let Some((_, general)) = cases.iter().max_by_key(|(_, value)| value.poly.terms().count())
        else {
            return Ok(None);
        };
        let mut result = general.clone();
        for (taken, value) in cases {
            let difference = general.poly.clone() - &value.poly;
            let zeros =
                if difference.is_affine() { vec![difference] } else { difference.by_params() };
            let same = ok_unless_fatal(self.symbols.build_set(
                &Constraint::All(zeros.into_iter().map(Constraint::Zero).collect()),
                taken.dim(DimType::Set)?,
            ))?;
            if !same.map_or(Ok(false), |same| taken.is_subset(&same))? {
                return Ok(None);
            }
            result = result.combine(value.clone(), general.poly.clone(), true, true);
        }
        Ok(Some(result))
    }

    /// The value that is each of these on its own set. The sets are disjoint.
    pub(super) fn build_piecewise(
        &mut self,
        cases: Vec<(Set, SymbolicValue)>,
        depth: usize,
    ) -> Result<SymbolicValue> {
        let is_periodic = cases.iter().any(|(set, _)| set.involves_locals() == Ok(true));
        let offsets = cases.iter().map(|(_, value)| &value.poly).collect();
        let stride = self.find_common_stride(offsets, is_periodic);
        let mut function: Option<PwAff> = None;
        let mut result = SymbolicValue::exactly(0);
        for (set, value) in cases {
            let case = self
                .symbols
                .build_pw_aff(&value.poly.divide_if_exact(&stride).ok_or(NOT_AFFINE)?, depth)?
                .intersect_domain(set);
            function = Some(function.into_iter().fold(case, PwAff::union_add));
            result = result.combine(value, Polynomial::default(), true, true);
        }
        Ok(SymbolicValue {
            poly: self.symbols.intern_piecewise(function.ok_or(NOT_AFFINE)?, MAX_CASES)? * stride,
            ..result
        })
    }

    /// What to take out of row offsets such as `n * i` and `0`, so that the row is what varies.
    /// Periodic offsets may be those of buffers, whatever the program multiplies by.
    fn find_common_stride(&self, offsets: Vec<&Polynomial>, is_periodic: bool) -> Polynomial {
        let are_rows = |stride: &Polynomial| {
            offsets
                .iter()
                .all(|offset| offset.divide_if_exact(stride).is_some_and(|row| row.is_affine()))
        };
        let are_buffers = is_periodic && offsets.iter().all(|offset| offset.is_invariant());
        let strides = self
            .cache
            .scales_seen
            .iter()
            .chain(offsets.iter().copied().filter(|_| are_buffers))
            .filter(|scale| scale.degree() > 0)
            .map(|scale| scale.primitive().0);
        strides.rev().find(are_rows).unwrap_or(1.into())
    }
}
