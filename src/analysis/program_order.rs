//! When accesses happen: the source order as relations between statement instances.

use std::cell::OnceCell;
use std::cmp::Ordering;

use index_vec::IndexVec;
use isl_sys::{DimType, Map, PwAff, Result, Set};

use crate::ir::{
    Affine, ArrayId, ArrayRef, Instruction, InstructionId, Scop, Statement, StmtId, sets,
};

/// The point in a statement at which an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProgramPoint {
    pub stmt: StmtId,
    pub inst: InstructionId,
}

impl From<(StmtId, InstructionId)> for ProgramPoint {
    fn from((stmt, inst): (StmtId, InstructionId)) -> Self {
        Self { stmt, inst }
    }
}

impl ProgramPoint {
    /// The point of a statement's first instruction, which no other instruction of it precedes.
    pub fn start(stmt: StmtId) -> Self {
        Self { stmt, inst: InstructionId::new(0) }
    }
}

/// An index of the source order of a [`Scop`] and of the accesses to each array.
pub struct ProgramOrder<'a> {
    pub scop: &'a Scop,
    reads: IndexVec<ArrayId, Vec<ProgramPoint>>,
    writes: IndexVec<ArrayId, Vec<ProgramPoint>>,
    /// The results of [`Self::unrestricted_relation`] and [`Self::access_relation`].
    relations: IndexVec<StmtId, IndexVec<InstructionId, [OnceCell<Map>; 2]>>,
    /// The parameter values that the answers must hold for.
    params: Set,
}

impl<'a> ProgramOrder<'a> {
    /// For the parameter values under which the optimized code may run.
    pub fn new(scop: &'a Scop) -> Self {
        Self::with_params(scop, scop.valid_params())
    }

    pub fn with_params(scop: &'a Scop, params: Set) -> Self {
        let mut reads = IndexVec::from_vec(vec![Vec::new(); scop.arrays.len()]);
        let mut writes = reads.clone();
        let mut relations = IndexVec::new();
        for (stmt, Statement { body, .. }) in scop.statements.iter_enumerated() {
            for (inst, array_ref) in body.indexed_accesses() {
                let points = if body[inst].is_store() { &mut writes } else { &mut reads };
                points[array_ref.array].push(ProgramPoint { stmt, inst });
            }
            relations.push(body.ids().map(|_| Default::default()).collect());
        }
        Self { scop, reads, writes, relations, params }
    }

    /// The loads from an array, in textual order.
    pub fn reads(&self, array: ArrayId) -> &[ProgramPoint] {
        &self.reads[array]
    }

    /// The stores to an array, in textual order.
    pub fn writes(&self, array: ArrayId) -> &[ProgramPoint] {
        &self.writes[array]
    }

    pub fn instruction(&self, point: ProgramPoint) -> &'a Instruction {
        &self.scop.statements[point.stmt].body[point.inst]
    }

    /// The element that the load or store at `point` accesses.
    pub fn array_ref(&self, point: ProgramPoint) -> &'a ArrayRef {
        self.instruction(point).array_ref().expect("`point` is a load or a store")
    }

    pub fn domain(&self, stmt: StmtId) -> &'a Set {
        &self.scop.statements[stmt].domain
    }

    /// The element that each instance of an access touches, restricted to the statement's domain.
    pub fn access_relation(&self, point: ProgramPoint) -> Map {
        let restrict =
            || self.unrestricted_relation(point).intersect_domain(self.domain(point.stmt));
        self.relations[point.stmt][point.inst][1].get_or_init(restrict).clone()
    }

    /// [`Self::access_relation`] without the constraints of the domain.
    pub fn unrestricted_relation(&self, point: ProgramPoint) -> Map {
        let build = || self.scop.statements[point.stmt].build_relation(self.array_ref(point));
        self.relations[point.stmt][point.inst][0].get_or_init(build).clone()
    }

    /// The domain of `stmt`, for the parameter values that matter.
    pub fn valid_instances(&self, stmt: StmtId) -> Set {
        self.domain(stmt).clone().intersect_params(&self.params)
    }

    /// Whether a set is empty wherever the model holds.
    pub fn is_always_empty(&self, set: &Set) -> Result<bool> {
        Ok(set.is_empty()? || set.clone().intersect_params(&self.params).is_empty()?)
    }

    /// The number of loops around a statement.
    pub fn depth(&self, stmt: StmtId) -> usize {
        self.scop.statements[stmt].loops.len()
    }

    /// The number of loops around both statements.
    pub fn shared_loops(&self, a: StmtId, b: StmtId) -> usize {
        self.scop.statements[a].common_depth(&self.scop.statements[b])
    }

    /// The first statement of the loop or statement, nested in `depth` loops, that contains `stmt`.
    pub fn position(&self, stmt: StmtId, depth: usize) -> StmtId {
        let earlier = (0..stmt.index()).rev().map(StmtId::new);
        earlier.take_while(|&other| self.shared_loops(other, stmt) > depth).last().unwrap_or(stmt)
    }

    /// Maps instances of `a` to those of `b` with the same first `depth` iterators. Like all the
    /// relations below, it is not restricted to the domains.
    pub fn same_iteration(&self, a: StmtId, b: StmtId, depth: usize) -> Map {
        self.pair(a, b).same_iteration(depth)
    }

    /// Maps instances of `a` to those of `b` in a later iteration of the shared loop at `level`,
    /// and the same iteration of the loops around it.
    pub fn carried(&self, a: StmtId, b: StmtId, level: usize) -> Map {
        let pair = self.pair(a, b);
        pair.constrain_less(pair.same_iteration(level), level)
    }

    /// Instances of `a` to the instances of `b` that run later.
    pub fn before(&self, a: ProgramPoint, b: ProgramPoint) -> Map {
        self.before_within(a, b, 0)
    }

    /// Whether [`Self::before_within`] has any pairs.
    pub fn may_precede_within(&self, a: ProgramPoint, b: ProgramPoint, depth: usize) -> bool {
        let shared = self.shared_loops(a.stmt, b.stmt);
        shared > depth || (shared == depth && a < b)
    }

    /// The part of [`Self::before`] that stays in one iteration of `depth` shared loops.
    pub fn before_within(&self, a: ProgramPoint, b: ProgramPoint, depth: usize) -> Map {
        self.pair(a.stmt, b.stmt).before(a.cmp(&b), depth)
    }

    fn pair(&self, source: StmtId, sink: StmtId) -> StatementPair<'a> {
        StatementPair { source: &self.scop.statements[source], sink: &self.scop.statements[sink] }
    }

    /// Maps the instances of each statement to timestamps in one space, not restricted to the
    /// domains. A loop body with one item gets no dimension, and zeros pad the end.
    pub fn build_flat_schedules(&self) -> IndexVec<StmtId, Map> {
        let statements = &self.scop.statements;
        let build_timestamp = |stmt: StmtId| {
            let mut timestamp = Vec::new();
            for depth in 0..=self.depth(stmt) {
                let is_sibling = |&other: &StmtId| self.shared_loops(other, stmt) >= depth;
                let siblings = statements.indices().filter(is_sibling);
                let mut items: Vec<_> = siblings.map(|other| self.position(other, depth)).collect();
                items.dedup();
                if items.len() > 1 {
                    let position = self.position(stmt, depth);
                    timestamp
                        .push(Affine::from(items.partition_point(|&item| item < position) as i64));
                }
                timestamp.extend(
                    statements[stmt].loops.get(depth).map(|(_, iterator)| iterator.clone()),
                );
            }
            timestamp
        };
        let timestamps: Vec<Vec<Affine>> = statements.indices().map(build_timestamp).collect();
        let length = timestamps.iter().map(Vec::len).max().unwrap_or(0);
        let to_map = |(mut timestamp, statement): (Vec<Affine>, &Statement)| {
            timestamp.resize(length, 0.into());
            sets::function_map_on(&timestamp, &statement.domain.get_space())
        };
        timestamps.into_iter().zip(statements).map(to_map).collect()
    }
}

/// Builds the relations from instances of `source` to instances of `sink` that the source order defines.
pub(super) struct StatementPair<'a> {
    pub source: &'a Statement,
    pub sink: &'a Statement,
}

impl StatementPair<'_> {
    /// The pairs whose `source` instance runs first, within one iteration of the outer `depth` loops.
    /// `textual_order` compares `source` with `sink` within one iteration of all shared loops.
    pub fn before(&self, textual_order: Ordering, depth: usize) -> Map {
        let shared = self.source.common_depth(self.sink);
        let mut same = self.same_iteration(depth.min(shared));
        let mut before = Map::empty(same.get_space());
        for level in depth..shared {
            before = before.union(self.constrain_less(same.clone(), level));
            same = self.constrain_equal(same, level);
        }
        if shared >= depth && textual_order.is_lt() { same.union(before) } else { before }
    }

    fn same_iteration(&self, depth: usize) -> Map {
        let universe = |statement: &Statement| Set::universe(statement.domain.get_space());
        let all = Map::from_domain_and_range(universe(self.source), universe(self.sink));
        (0..depth).fold(all, |pairs, level| self.constrain_equal(pairs, level))
    }

    fn constrain_equal(&self, pairs: Map, level: usize) -> Map {
        match self.find_dimensions(level) {
            Some((from, to)) => pairs.equate(DimType::In, from, DimType::Out, to),
            None => {
                let [from, to] = self.build_iterators(level);
                pairs.intersect(from.eq_map(to))
            }
        }
    }

    fn constrain_less(&self, pairs: Map, level: usize) -> Map {
        match self.find_dimensions(level) {
            Some((from, to)) => pairs.order_lt(DimType::In, from, DimType::Out, to),
            None => {
                let [from, to] = self.build_iterators(level);
                pairs.intersect(from.lt_map(to))
            }
        }
    }

    /// The dimension of each statement that equals the iterator of its loop at `level`, if both have one.
    fn find_dimensions(&self, level: usize) -> Option<(usize, usize)> {
        let find = |statement: &Statement| {
            let iterator = &statement.loops[level].1;
            let (dimension, _) = iterator.dimensions().next()?;
            (*iterator == Affine::dimension(dimension)).then_some(dimension)
        };
        find(self.source).zip(find(self.sink))
    }

    fn build_iterators(&self, level: usize) -> [PwAff; 2] {
        [self.source, self.sink]
            .map(|statement| statement.loops[level].1.to_pw_aff(statement.rank()))
    }
}
