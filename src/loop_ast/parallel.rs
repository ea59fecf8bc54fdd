//! Lowers chunked loops and wavefront-parallel tiles to parallel loops.

use isl_sys::{Result, Set};

use super::loops::derive_variable_constraints;
use super::{AstNode, ForLoop, LoopHint, LoweringContext};
use crate::ir::{Affine, ArrayId, Expr, ExprOp, Range, Symbol, sets};
use crate::schedule::tree::{Chunking, ParallelThreshold, ScheduleLoop, ScheduleTree};

/// Each thread repeatedly takes a chunk `first..=last` of `range`, and runs the body for it. The last
/// chunk may extend beyond `range`.
#[derive(Debug)]
pub struct ParallelLoop {
    pub first: Symbol,
    pub last: Symbol,
    pub range: Range,
    /// A chunk's size is a multiple of this, up to `max_chunk_size`.
    pub granularity: i64,
    pub max_chunk_size: i64,
    /// Whether chunks divide `range` evenly, or are half of an even share of the remainder.
    pub is_even: bool,
    /// Otherwise the caller's thread does all the work.
    pub is_worthwhile: Expr,
    /// Whether the inner parallel loops have enough work to be used instead when `range` is short.
    pub can_hand_on: Expr,
    /// The buffers of which each thread has its own.
    pub private: Vec<ArrayId>,
    pub body: Vec<AstNode>,
}

impl LoweringContext<'_> {
    pub(super) fn lower_parallel_chunks(
        &self,
        header: &ScheduleLoop,
        threshold: ParallelThreshold,
        chunking: Chunking,
        body: &ScheduleTree,
    ) -> Result<Vec<AstNode>> {
        let narrowest = ScheduleLoop { step: chunking.granularity, ..header.clone() };
        let Some((values, range)) = self.compute_range(&narrowest)? else { return Ok(Vec::new()) };
        let last = header.variable.derive("last");
        let [start, end] = [header.variable, last].map(Affine::symbol);
        let mut inside = self.clone();
        for (id, set) in &mut inside.instances.0 {
            let (value, rank) = (&header.dimension[id], sets::rank(set)?);
            let bounds = [value.clone() - &start, end.clone() - value];
            *set = bounds
                .iter()
                .fold(set.clone(), |set, bound| set.intersect(bound.nonnegative(rank)));
        }
        let facts = derive_variable_constraints(&narrowest, &values, &range.lower)?;
        let width = (end - start - (narrowest.step - 1)).nonnegative(0).params();
        inside.known = inside.known.intersect(facts).intersect(width);
        let can_hand_on = match body.has_threads() {
            true => self.instances.exceed_threshold(
                threshold,
                range.length().apply(ExprOp::Mul, 4),
                &self.known,
            )?,
            false => Expr::FALSE,
        };
        Ok(vec![AstNode::ParallelLoop(ParallelLoop {
            first: header.variable,
            last,
            range,
            granularity: narrowest.step,
            max_chunk_size: header.step,
            is_even: chunking.is_even,
            is_worthwhile: self.instances.exceed_threshold(threshold, 1.into(), &self.known)?,
            can_hand_on,
            private: self.plan.private_to(header, body),
            body: inside.lower(body)?,
        })])
    }

    /// A loop over the sums of tile indices, around a parallel loop that numbers the tiles of a box.
    pub(super) fn lower_wavefront_tiles(
        &self,
        tree: &ScheduleTree,
        threshold: ParallelThreshold,
    ) -> Result<Vec<AstNode>> {
        let (band, body) = tree.as_wavefront_band();
        let name = |header: &ScheduleLoop, part: &str| header.variable.derive(part);
        let [wave, tile, last] = ["sum", "tile", "last"].map(|part| name(band[0], part));
        let Some(mut tiles) = self.compute_tile_indices(&band)? else { return Ok(Vec::new()) };
        let sum = (0..band.len())
            .fold(Affine::from(0), |sum, position| sum + Affine::dimension(position));
        let waves = Range::of_values(&tiles, &sum, &self.known)?;
        tiles = tiles.intersect(sum.within(wave, 1, band.len()));

        let mut indices: Vec<Affine> =
            band.iter().map(|header| Affine::symbol(name(header, "index"))).collect();
        let free = indices.len() - 1;
        indices[free] =
            indices[..free].iter().fold(Affine::symbol(wave), |rest, bound| rest - bound);
        let mut inside = self.clone();
        for header in &band {
            inside.instances =
                inside.instances.within(&header.dimension, header.variable, header.step)?;
        }
        let mut nodes = inside.if_nonempty(|context| context.lower(body))?;
        for (header, index) in band.iter().zip(&indices).rev() {
            let origin = (index.clone() * header.step).to_expr();
            nodes = build_serial_loop(
                header.variable,
                Range { lower: origin.clone(), upper: origin },
                nodes,
            );
        }

        let (mut ranges, mut count, mut number) = (Vec::new(), Expr::from(1), Expr::from(0));
        for (position, index) in indices[..free].iter().enumerate() {
            let mut range = Range::of_values(&tiles, &Affine::dimension(position), &self.known)?;
            let length = range.length().apply(ExprOp::Max, 0);
            count = count.apply(ExprOp::Mul, length.clone());
            let offset = Affine::from(&number.apply(ExprOp::Mul, length)) - &range.lower;
            number = (offset.clone() + index).to_expr();
            if position + 1 == free {
                let claimed = (Affine::symbol(tile) - offset).to_expr();
                range.lower = range.lower.apply(ExprOp::Max, claimed.clone());
                range.upper = range.upper.apply(ExprOp::Min, claimed);
            }
            ranges.push(range);
        }
        for (header, range) in band.iter().zip(ranges).rev() {
            nodes = build_serial_loop(name(header, "index"), range, nodes);
        }
        let parallel_loop = ParallelLoop {
            first: tile,
            last,
            range: Range { lower: 0.into(), upper: count.apply(ExprOp::Sub, 1) },
            granularity: 1,
            max_chunk_size: 1,
            is_even: false,
            is_worthwhile: self.instances.exceed_threshold(
                threshold,
                waves.length(),
                &self.known,
            )?,
            can_hand_on: Expr::FALSE,
            private: self.plan.private_to(band[0], body),
            body: nodes,
        };
        Ok(build_serial_loop(wave, waves, vec![AstNode::ParallelLoop(parallel_loop)]))
    }

    /// A set that holds the indices of every tile with an instance.
    fn compute_tile_indices(&self, band: &[&ScheduleLoop]) -> Result<Option<Set>> {
        let mut found = Vec::new();
        for (id, set) in &self.instances.0 {
            let index = |header: &&ScheduleLoop| {
                Affine::from(&header.dimension[id].to_expr().apply(ExprOp::FloorDiv, header.step))
            };
            found
                .push(sets::image(set, &band.iter().map(index).collect::<Vec<_>>())?.remove_divs());
        }
        Ok(sets::union(found).map(|all| all.coalesce().remove_divs()))
    }
}

fn build_serial_loop(
    variable: Symbol,
    Range { lower, upper }: Range,
    body: Vec<AstNode>,
) -> Vec<AstNode> {
    let (variable, is_entered) = (variable, lower == upper);
    let (step, max_span, hint, interleave) = (1, None, LoopHint::DisableVectorization, 1);
    vec![AstNode::ForLoop(ForLoop {
        variable,
        lower,
        upper,
        step,
        is_entered,
        max_span,
        hint,
        interleave,
        body,
    })]
}
