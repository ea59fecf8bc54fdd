//! The state that the transformations share while one variant of a nest is scheduled.

use isl_sys::Result;

use super::SearchEnvironment;
use super::subgraph::DependenceSubgraph;
use super::transformations::Decision;
use super::tree::ScheduleDimension;
use crate::cost::CostModel;
use crate::ir::{Affine, Scop, Symbol};
use crate::options::Options;
use crate::target::Target;

pub struct Scheduler<'a> {
    /// Transformations append their buffers and copy statements to it.
    pub scop: Scop,
    pub target: &'a Target,
    pub options: &'a Options,
    pub decisions: Vec<Decision>,
    environment: SearchEnvironment<'a>,
    symbol_count: usize,
}

impl<'a> Scheduler<'a> {
    pub fn new(scop: Scop, environment: &SearchEnvironment<'a>) -> Self {
        let SearchEnvironment { target, options, .. } = *environment;
        Self {
            scop,
            target,
            options,
            decisions: Vec::new(),
            environment: *environment,
            symbol_count: 0,
        }
    }

    pub fn cost_model(&self) -> CostModel<'_> {
        CostModel { scop: &self.scop, target: self.target }
    }

    /// Runs the transformation `name` on three quarters of the search's budget. Returns `None` if
    /// it is disabled or fails, and an error only if the search's own budget is spent.
    pub fn try_transformation<T>(
        &mut self,
        name: &'static str,
        transform: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let SearchEnvironment { options, failures, disabled, .. } = self.environment;
        if disabled.contains(&name) {
            return Ok(None);
        }
        let result = failures.try_step(name, options.budget() / 4 * 3, || Ok(transform(self)?));
        isl_sys::ensure_budget().map(|()| result)
    }

    /// A name that no parameter or other loop has.
    pub fn create_symbol(&mut self, name: &str) -> Symbol {
        self.symbol_count += 1;
        Symbol::numbered(name, self.symbol_count)
    }

    /// A new symbol, named after the dimension that `dimension` follows.
    pub fn create_loop_variable(
        &mut self,
        subgraph: &DependenceSubgraph,
        dimension: &ScheduleDimension,
    ) -> Symbol {
        let hottest = subgraph.hottest_subset();
        let dim =
            hottest.binding.pivot(dimension.get(&hottest.statement).unwrap_or(&Affine::default()));
        let dims = &self.scop.statements[hottest.statement].dimensions;
        let name = dim.map_or_else(String::new, |dim| dims[dim].name.clone());
        self.create_symbol(if name.is_empty() { "i" } else { &name })
    }

    /// The size of a cache tile's `index`-th loop: a multiple of `granularity` near `requested`, unless an
    /// option says otherwise.
    pub fn choose_tile_size(&self, index: usize, requested: i64, granularity: i64) -> i64 {
        let size = match self.options.tile_sizes.get(index) {
            Some(size) => size.get().into(),
            None if self.options.tiny_tiles => requested.min(2 * granularity + 3),
            None => requested,
        };
        (size / granularity).max(1) * granularity
    }
}
