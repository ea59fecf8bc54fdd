//! Which instances of an instruction may execute before the first execution of a load.

use std::collections::HashMap;

use isl_sys::{DimType, Map, Set};

use crate::diagnostics::Result;
use crate::frontend::domains::DomainId;
use crate::frontend::symbols::table::add_inner_dimensions;
use crate::llvm::BlockId;

/// A position in the region. The derived order is the order within one loop iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site<'a> {
    pub block: BlockId,
    /// The index of the instruction in `block`.
    pub index: usize,
    pub domain: DomainId,
    /// The headers of the region's loops around `block`, outermost first.
    pub loops: &'a [BlockId],
}

impl Site<'_> {
    fn count_common_loops(&self, other: &Self) -> usize {
        self.loops.iter().zip(other.loops).take_while(|(a, b)| a == b).count()
    }

    fn is_above(&self, other: &Self) -> bool {
        (self.block, self.index) < (other.block, other.index)
    }
}

/// Answers queries on the execution order, and caches the isl results by domain.
pub struct ExecutionOrder {
    valid_params: Set,
    first_iteration_depths: HashMap<DomainId, usize>,
    /// Keyed by both domains, the number of common loops, and the order within an iteration.
    prefixes: HashMap<(DomainId, DomainId, usize, bool), Option<DomainId>>,
}

type Domains = index_vec::IndexVec<DomainId, Set>;

impl ExecutionOrder {
    pub fn new(valid_params: Set) -> Self {
        Self { valid_params, first_iteration_depths: HashMap::new(), prefixes: HashMap::new() }
    }

    /// The number of outer loops that are in their first iteration when `load` first executes.
    fn find_first_iteration_depth(&mut self, domains: &Domains, load: &Site) -> Result<usize> {
        if let Some(depth) = self.first_iteration_depths.get(&load.domain) {
            return Ok(*depth);
        }
        let mut depth = load.loops.len();
        while depth > 0 {
            let first = fix_first_iteration(&domains[load.domain], depth);
            if self.valid_params.is_subset(&first.params())? {
                break;
            }
            depth -= 1;
        }
        self.first_iteration_depths.insert(load.domain, depth);
        Ok(depth)
    }

    /// Adds to `domains` the instances of `site` that precede the first execution of `load`.
    /// Returns `None` if there are none.
    pub fn find_prefix(
        &mut self,
        domains: &mut Domains,
        site: &Site,
        load: &Site,
    ) -> Result<Option<DomainId>> {
        let (common, is_above) = (site.count_common_loops(load), site.is_above(load));
        if common == 0 {
            return Ok(is_above.then_some(site.domain));
        }
        let is_first_iteration = common <= self.find_first_iteration_depth(domains, load)?;
        if is_first_iteration && !is_above {
            return Ok(None);
        }
        let key = (site.domain, load.domain, common, is_above);
        if let Some(prefix) = self.prefixes.get(&key) {
            return Ok(*prefix);
        }
        let instances = &domains[site.domain];
        let prefix = if is_first_iteration {
            fix_first_iteration(instances, common)
        } else {
            let loads = domains[load.domain].clone();
            let inner = loads.dim(DimType::Set)? - common;
            let loads = loads.project_out(DimType::Set, common, inner);
            let mut later = find_later_iterations(&loads, common);
            if !is_above {
                later = later.union(loads);
            }
            instances.clone().subtract(add_inner_dimensions(&later, instances.dim(DimType::Set)?)?)
        };
        let prefix = prefix.intersect_params(&self.valid_params).coalesce();
        let prefix = (!prefix.is_empty()?).then(|| domains.push(prefix));
        self.prefixes.insert(key, prefix);
        Ok(prefix)
    }

    /// Whether `first` may execute before `second`, given that both precede `load`.
    pub fn may_precede(
        &mut self,
        domains: &Domains,
        first: &Site,
        second: &Site,
        load: &Site,
    ) -> Result<bool> {
        let single_iteration_loops =
            first.count_common_loops(load).min(self.find_first_iteration_depth(domains, load)?);
        Ok(first.is_above(second) || first.count_common_loops(second) > single_iteration_loops)
    }
}

fn fix_first_iteration(domain: &Set, loop_count: usize) -> Set {
    (0..loop_count).fold(domain.clone(), |set, depth| set.fix_si(DimType::Set, depth, 0))
}

/// The points that are lexicographically greater than some point of `iterations`.
fn find_later_iterations(iterations: &Set, loop_count: usize) -> Set {
    let mut same_outer = Map::universe(iterations.get_space().map_from_set());
    let mut later = Set::empty(iterations.get_space());
    for depth in 0..loop_count {
        let step = same_outer.clone().order_lt(DimType::In, depth, DimType::Out, depth);
        later = later.union(iterations.clone().apply(step));
        same_outer = same_outer.equate(DimType::In, depth, DimType::Out, depth);
    }
    later.coalesce()
}
