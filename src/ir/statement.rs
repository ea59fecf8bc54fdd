//! Statements: a body that runs once for each point of an iteration domain.

use isl_sys::{Map, Result, Set};

use super::{
    AccessRelation, Affine, ArrayRef, Body, InstructionId, LoopId, SourceLoop, TripCount, sets,
};

/// The assumed width of the boundary that a sliding window leaves.
pub const BOUNDARY_WIDTH: f64 = 2.0;

#[derive(Clone, Debug)]
pub struct Statement {
    /// Such as `Stmt_body`: made of ASCII letters, digits and `_`.
    pub name: String,
    /// Its tuple is unnamed.
    pub domain: Set,
    /// One for each dimension of the domain.
    pub dimensions: Vec<IterationDimension>,
    /// The enclosing source loops, outermost first, with the value of each iterator.
    pub loops: Vec<(LoopId, Affine)>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct IterationDimension {
    pub name: String,
    /// Its value in terms of the statement's source iterators.
    pub in_source: Affine,
    pub trip_count: TripCount,
}

impl Statement {
    /// A statement whose dimensions are the iterators of `loops`, outermost first.
    pub fn new<'a>(
        name: String,
        domain: Set,
        loops: impl IntoIterator<Item = (LoopId, &'a SourceLoop)>,
        body: Body,
    ) -> Self {
        let describe = |(depth, (id, source_loop)): (usize, (LoopId, &SourceLoop))| {
            let dimension = IterationDimension {
                name: source_loop.name.clone(),
                in_source: Affine::dimension(depth),
                trip_count: TripCount::unknown(),
            };
            (dimension, (id, Affine::dimension(depth)))
        };
        let (dimensions, loops) = loops.into_iter().enumerate().map(describe).unzip();
        Self { name, domain, dimensions, loops, body }
    }

    /// A statement with the same name and instances that runs `body`.
    pub fn with_body(&self, body: Body) -> Self {
        Self {
            name: self.name.clone(),
            domain: self.domain.clone(),
            dimensions: self.dimensions.clone(),
            loops: self.loops.clone(),
            body,
        }
    }

    pub fn rank(&self) -> usize {
        self.dimensions.len()
    }

    /// The number of source loops around both statements.
    pub fn common_depth(&self, other: &Self) -> usize {
        self.loops.iter().zip(&other.loops).take_while(|(a, b)| a.0 == b.0).count()
    }

    /// A function that rises with the loop's iterator, within one iteration of the loops around it.
    pub fn iterator(&self, source_loop: LoopId) -> Option<Affine> {
        let depth = self.loops.iter().position(|(id, _)| *id == source_loop)?;
        // In a loop over one block, the block's start is left out.
        let block_numbers =
            self.loops[..depth].iter().filter(|(_, outer)| outer.dimensions().next().is_none());
        Some(block_numbers.fold(self.loops[depth].1.clone(), |iterator, (_, number)| {
            let terms = iterator.terms().filter(|(term, _)| Affine::from(*term) == *number);
            let factor: i64 = terms.map(|(_, factor)| factor).sum();
            iterator - number.clone() * factor
        }))
    }

    /// Whether every store stays on one element along the dimension.
    pub fn accumulates_along(&self, dimension: usize) -> bool {
        self.body.stores().all(|element| !element.has_dimension(dimension))
    }

    /// Maps each instance to its element of `array_ref`. Not restricted to the domain.
    pub fn build_relation(&self, array_ref: &ArrayRef) -> Map {
        sets::function_map_on(&array_ref.subscripts, &self.domain.get_space())
    }

    /// Moves the load or store `access` to the elements `target`, and records that it was moved.
    pub fn redirect_access(&mut self, access: InstructionId, target: AccessRelation) -> Result<()> {
        let instruction = &mut self.body[access];
        *instruction.array_ref_mut().expect("`access` is a load or a store") =
            target.to_array_ref(&self.domain)?;
        instruction.provenance.new = Some(target.relation);
        Ok(())
    }
}
