//! Exact data flow: which store a load sees, and whether an element changes between two points.
//!
//! The stores that may precede a load fall into *rounds*, from the most recent to the oldest:
//! earlier items of the load's own loop body, earlier iterations of that loop, earlier items of
//! the enclosing body, and so on. Each round serves the instances that no earlier round served.
//!
//! ```text
//! for i { S: s = 0;  for k { T: s = s + 1 } }
//! ```
//!
//! For the load in `T`, the round "earlier iterations of `k`" gives `T[i, k] -> T[i, k - 1]` and
//! leaves `k = 0`, which the round "earlier items in `i`" serves with `S[i]`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use isl_sys::{Map, Result, Set};

use super::{ProgramOrder, ProgramPoint};
use crate::ir::{ArrayId, StmtId};

/// A store that some instances of a load see.
#[derive(Clone, Debug)]
pub struct ReachingStore {
    pub point: ProgramPoint,
    /// Instances of the load to instances of the store: to the one last for a must-write, and for
    /// a may-write to all that follow the last must-write.
    pub instances: Map,
    /// Whether the store is a must-write.
    pub is_must_write: bool,
    /// The two instances are in the same iteration of exactly this many loops.
    pub depth: usize,
}

/// Where the value that a load reads comes from.
#[derive(Clone, Debug)]
pub struct ValueFlow {
    /// Most recent first. A store has an entry for each depth at which it is seen.
    pub sources: Vec<ReachingStore>,
    /// The instances that may see the element's contents from before the nest, if there are any.
    pub unwritten: Option<Set>,
}

/// Greater is more recent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Round {
    depth: usize,
    /// Earlier iterations of the next loop, rather than an earlier item.
    carried: bool,
    /// The earlier item's position.
    item: StmtId,
}

impl ProgramOrder<'_> {
    /// The stores that a load sees.
    pub fn compute_value_flow(&self, load: ProgramPoint) -> Result<ValueFlow> {
        self.find_last_writers(load, self.array_ref(load).array, self.access_relation(load), 0)
    }

    /// Whether each instance of `load` reads a value that was stored in the same iteration of the
    /// outer `depth` loops.
    pub fn is_defined_within(&self, load: ProgramPoint, depth: usize) -> Result<bool> {
        let (array, elements) = (self.array_ref(load).array, self.access_relation(load));
        Ok(self.find_last_writers(load, array, elements, depth)?.unwritten.is_none())
    }

    /// The instances of `store` whose element none of `other_stores` writes later in the same
    /// iteration of the outer `depth` loops.
    pub fn find_final_instances(
        &self,
        store: ProgramPoint,
        other_stores: impl IntoIterator<Item = ProgramPoint>,
        depth: usize,
    ) -> Set {
        let later =
            other_stores.into_iter().filter(|&other| self.may_precede_within(store, other, depth));
        later.fold(self.valid_instances(store.stmt), |instances, other| {
            let pairs = self.find_conflicts(&self.access_relation(store), other);
            instances.subtract(pairs.intersect(self.before_within(store, other, depth)).domain())
        })
    }

    /// Maps the domain of `elements` to the instances of `access` that touch the same element.
    pub fn find_conflicts(&self, elements: &Map, access: ProgramPoint) -> Map {
        elements.clone().apply_range(self.access_relation(access).reverse())
    }

    /// The stores that a load of `elements` at `point` would see, of those in the same iteration of the
    /// outer `min_depth` loops. Requires that the statements' dimensions are their source iterators.
    pub fn find_last_writers(
        &self,
        sink: ProgramPoint,
        array: ArrayId,
        mut elements: Map,
        min_depth: usize,
    ) -> Result<ValueFlow> {
        let mut sources = Vec::new();
        for (Reverse(round), stores) in self.rounds(sink, array) {
            if round.depth < min_depth {
                break;
            }
            let found = self.find_latest_in_round(sink, &elements, round, &stores)?;
            let first_new = sources.len();
            sources.extend(found);
            let mut served =
                sources[first_new..].iter().filter(|source| source.is_must_write).peekable();
            if served.peek().is_some() {
                elements = served.fold(elements, |rest, source| {
                    rest.subtract_domain(source.instances.clone().domain())
                });
                elements = elements.coalesce();
                if self.is_always_empty(&elements.clone().domain())? {
                    return Ok(ValueFlow { sources, unwritten: None });
                }
            }
        }
        Ok(ValueFlow { sources, unwritten: Some(elements.domain().checked()?) })
    }

    fn rounds(
        &self,
        sink: ProgramPoint,
        array: ArrayId,
    ) -> BTreeMap<Reverse<Round>, Vec<ProgramPoint>> {
        let mut rounds = BTreeMap::<_, Vec<_>>::new();
        for &store in self.writes(array) {
            let shared = self.shared_loops(store.stmt, sink.stmt);
            let carried =
                (0..shared).map(|depth| Round { depth, carried: true, item: StmtId::new(0) });
            let earlier = (store < sink).then(|| Round {
                depth: shared,
                carried: false,
                item: self.position(store.stmt, shared),
            });
            for round in carried.chain(earlier) {
                rounds.entry(Reverse(round)).or_default().push(store);
            }
        }
        rounds
    }

    fn find_latest_in_round(
        &self,
        sink: ProgramPoint,
        elements: &Map,
        round: Round,
        stores: &[ProgramPoint],
    ) -> Result<Vec<ReachingStore>> {
        let depth = round.depth;
        let mut candidates = Vec::new();
        for &point in stores.iter().rev() {
            let earlier = if round.carried {
                self.carried(point.stmt, sink.stmt, depth).reverse()
            } else {
                self.same_iteration(sink.stmt, point.stmt, depth)
            };
            let pairs = self.find_conflicts(elements, point).intersect(earlier);
            if self.is_always_empty(&pairs.clone().domain())? {
                continue;
            }
            let is_must_write = self.instruction(point).is_must_write();
            let instances = if is_must_write && self.depth(point.stmt) > depth {
                pairs.lexmax()
            } else {
                pairs
            };
            candidates.push(ReachingStore { point, instances, is_must_write, depth });
        }
        if candidates.len() < 2 {
            return Ok(candidates);
        }
        let mut latest = Vec::new();
        for candidate in &candidates {
            let mut instances = candidate.instances.clone();
            for competitor in candidates.iter().filter(|competitor| {
                competitor.is_must_write && competitor.point != candidate.point
            }) {
                let overwritten =
                    self.before_within(candidate.point, competitor.point, depth).reverse();
                instances =
                    instances.subtract(competitor.instances.clone().apply_range(overwritten));
            }
            if !self.is_always_empty(&instances.clone().domain())? {
                latest.push(ReachingStore { instances: instances.coalesce(), ..*candidate });
            }
        }
        Ok(latest)
    }

    /// The instances at the end of `live_range` for which one of the `accesses` touches the instance's
    /// element in `elements` strictly inside the live range, or `None` if that never happens.
    pub fn find_touched_during(
        &self,
        live_range: &LiveRange,
        elements: &Map,
        accesses: impl IntoIterator<Item = ProgramPoint>,
    ) -> Result<Option<Set>> {
        let mut touched: Option<Set> = None;
        for point in accesses {
            if !self.may_be_during(live_range, point) {
                continue;
            }
            let same_element = self.find_conflicts(elements, point);
            if same_element.plain_is_empty()? {
                continue;
            }
            let found = same_element.intersect(self.during(live_range, point)).domain();
            if !self.is_always_empty(&found)? {
                touched = Some(touched.into_iter().fold(found, Set::union));
            }
        }
        Ok(touched)
    }

    /// Each instance at the end of `live_range` to the instances of `point` that run strictly inside it.
    pub fn during(&self, live_range: &LiveRange, point: ProgramPoint) -> Map {
        let after_start = self
            .before_within(live_range.start, point, live_range.depth)
            .intersect_range(self.domain(point.stmt));
        let before_end = self.before_within(point, live_range.end, live_range.depth).reverse();
        live_range.instances.clone().apply_range(after_start).intersect(before_end)
    }

    /// Whether the shape of the nest lets a program point run inside a live range.
    pub fn may_be_during(&self, live_range: &LiveRange, point: ProgramPoint) -> bool {
        self.may_precede_within(live_range.start, point, live_range.depth)
            && self.may_precede_within(point, live_range.end, live_range.depth)
    }
}

/// The stretches of time from instances of one point to later instances of another.
#[derive(Clone, Debug)]
pub struct LiveRange {
    pub start: ProgramPoint,
    pub end: ProgramPoint,
    /// Each instance of `end` to its instances of `start`.
    pub instances: Map,
    /// Both are in the same iteration of at least this many shared loops.
    pub depth: usize,
}

impl ReachingStore {
    /// From the store to the load that sees it.
    pub fn live_range(&self, load: ProgramPoint) -> LiveRange {
        LiveRange {
            start: self.point,
            end: load,
            instances: self.instances.clone(),
            depth: self.depth,
        }
    }
}

#[cfg(test)]
mod tests {
    use isl_sys::DimType;

    use super::*;
    use crate::ir::testing::scop;

    /// Checks the flow into the last load of the text.
    fn check(text: &str, sources: &[&str], unwritten: Option<&str>) {
        let scop = scop("n", text);
        let program_order = ProgramOrder::new(&scop);
        let load =
            scop.arrays.indices().flat_map(|array| program_order.reads(array)).max().unwrap();
        let flow = program_order.compute_value_flow(*load).unwrap();
        assert_eq!(flow.sources.len(), sources.len(), "{flow:?}");
        for (source, expected) in flow.sources.iter().zip(sources) {
            let expected = Map::read_from_str(&format!("[n] -> {{ {expected} }}"));
            let store_name = &scop.statements[source.point.stmt].name;
            assert_eq!(expected.get_tuple_name(DimType::Out).as_ref(), Some(store_name));
            let expected = expected.reset_tuple_id(DimType::In).reset_tuple_id(DimType::Out);
            let expected = expected.intersect_domain(program_order.domain(load.stmt));
            assert!(source.instances.is_equal(&expected).unwrap(), "{flow:?}");
        }
        let expected = unwritten
            .map(|set| Set::read_from_str(&format!("[n] -> {{ {set} }}")).reset_tuple_id());
        match (&flow.unwritten, expected) {
            (Some(actual), Some(expected)) => {
                assert!(actual.is_equal(&expected).unwrap(), "{actual}")
            }
            (actual, expected) => assert!(actual.is_none() && expected.is_none(), "{actual:?}"),
        }
    }

    #[test]
    fn an_accumulator_sees_its_last_update_or_its_start() {
        let text = "
            for i: 0 <= i < n
              s = 0
              for k: 0 <= k < i
                s = s + 1";
        check(text, &["S1[i, k] -> S1[i, k - 1] : k > 0", "S1[i, 0] -> S0[i]"], None);
    }

    #[test]
    fn the_stores_of_one_loop_compete() {
        let text = "
            for i: 0 <= i < n
              s = 0
              if i < 3
                s = 1
            A[0] = s";
        let sources = ["S2[] -> S1[n - 1] : 0 < n <= 3", "S2[] -> S0[n - 1] : n > 3"];
        check(text, &sources, Some("S2[] : n <= 0"));
    }

    #[test]
    fn a_may_write_kills_nothing() {
        let text = "
            A[0] = 0
            for i: 0 <= i < n
              A[0] = 1 when $p
            B[0] = A[0]";
        check(text, &["S2[] -> S1[i] : 0 <= i < n", "S2[] -> S0[]"], None);
    }

    #[test]
    fn a_load_sees_the_later_of_two_stores_in_its_statement() {
        check("A[0] = 1; A[0] = 2; B[0] = A[0]; A[0] = 3", &["S0[] -> S0[]"], None);
    }
}
