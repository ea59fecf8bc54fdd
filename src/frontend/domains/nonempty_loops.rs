//! Assumes that the main loops have an iteration, which removes their guards from the domains.

use isl_sys::{DimType, Set};

use super::builder::{DomainBuilder, compute_iterations};
use crate::diagnostics::Result;
use crate::frontend::assumptions::is_convex;
use crate::llvm::BlockId;

impl DomainBuilder<'_, '_, '_> {
    /// Computes the domains under the assumption that the main loops have an iteration.
    pub fn compute_domains_of_nonempty_loops(&mut self) -> Result<()> {
        self.assume_loops_run()?;
        self.model.assumptions.nonempty_loop_params = self.model.assumptions.valid_params.clone();
        self.model.assumptions.valid_params = self
            .model
            .restart
            .nonempty_params
            .iter()
            .fold(self.model.assumptions.valid_params.clone(), Set::intersect);
        self.compute_domains()?;
        if self.model.restart.nonempty_params.is_none() && !self.model.restart.is_requested {
            let nonempty = self.model.compute_nonempty_params(0);
            self.model.restart.is_requested = is_convex(&nonempty)?
                && !self.model.assumptions.valid_params.is_subset(&nonempty)?;
            self.model.restart.nonempty_params =
                Some(nonempty).filter(|_| self.model.restart.is_requested);
        }
        Ok(())
    }

    /// Assumes that the main loops are not empty, which removes their guards and the copies that
    /// unswitching made for empty loops. A minor loop with a bound of its own may well be empty.
    fn assume_loops_run(&mut self) -> Result<()> {
        let (cfg, deepest) = (self.region.cfg, self.region.find_deepest_loops());
        let rank =
            |header: BlockId| match deepest.iter().position(|inner| cfg.encloses(header, *inner)) {
                Some(0) => 0,
                Some(_) => 1,
                None => 2,
            };
        let mut headers: Vec<_> = self.region.headers(cfg).collect();
        headers.sort_by_key(|header| rank(*header));
        for header in headers {
            let Some(exits) = self.compute_latch_exits(header)? else { continue };
            let last = self.region.depth(header) - 1;
            let skipped =
                exits.clone().fix_si(DimType::Set, last, -1).project_out(DimType::Set, last, 1);
            let runs = compute_iterations(exits)?.1.remove_divs().subtract(skipped).coalesce();
            if runs.involves_dims(DimType::Set, 0, last)? {
                continue;
            }
            let runs = runs.params().drop_unused_params();
            let narrowed = self.model.assumptions.valid_params.clone().intersect(&runs).coalesce();
            let known = self
                .model
                .assumptions
                .valid_params
                .clone()
                .drop_unused_params()
                .dim(DimType::Param)?;
            let is_safe = match rank(header) {
                0 => true,
                1 => runs.dim(DimType::Param)? == 1,
                _ => {
                    runs.dim(DimType::Param)? == 1
                        && narrowed.clone().drop_unused_params().dim(DimType::Param)? == known
                }
            };
            if is_safe && is_convex(&narrowed)? && !narrowed.is_empty()? {
                self.model.assumptions.valid_params = narrowed;
            }
        }
        Ok(())
    }
}
