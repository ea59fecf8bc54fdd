//! Says in a few words what a plan does.

use super::Plan;
use super::tree::{LoopKind, ScheduleDimension, ScheduleTree};
use crate::analysis::Reduction;
use crate::ir::StmtId;

impl Plan {
    /// The mechanisms in use, each with the loops that it applies to.
    pub fn summary(&self) -> Vec<(&'static str, Vec<String>)> {
        let mut found: Vec<(&'static str, Vec<String>)> = Vec::new();
        let mut note = |mechanism: &'static str, subject: Option<String>| {
            let index = found.iter().position(|known| known.0 == mechanism).unwrap_or_else(|| {
                found.push((mechanism, Vec::new()));
                found.len() - 1
            });
            let subjects = &mut found[index].1;
            subjects.extend(subject.filter(|name| !name.is_empty() && !subjects.contains(name)));
        };
        if !self.scop.temporaries.is_empty() {
            note("expanded", None);
        }
        for node in self.tree.nodes() {
            match node {
                ScheduleTree::Sequence(parts) if self.separates_siblings(parts) => {
                    note("distributed", None)
                }
                ScheduleTree::ScheduleLoop(header, body) => {
                    let subject = self.find_loop_name(&header.dimension, body);
                    let tile = || self.describe_size(&header.dimension, body, header.step);
                    match header.kind {
                        LoopKind::CacheTile => note("cache-tiled", tile()),
                        LoopKind::TimeTile => note("time-tiled", tile()),
                        LoopKind::Fusion => note("fused", subject),
                        LoopKind::Split => note("split", subject),
                        LoopKind::ParallelChunks(..) => note("parallel", subject),
                        LoopKind::WavefrontParallel(_) => note("parallel in waves", subject),
                        LoopKind::Wavefront => note("wavefront", subject),
                        _ if body.loops().any(|inner| {
                            self.is_outside(&inner.dimension, &header.dimension, body)
                        }) =>
                        {
                            note("interchanged", subject);
                        }
                        _ => {}
                    }
                    let reduces =
                        |id: StmtId| Reduction::find(&self.scop.statements[id].body).is_some();
                    if header.kind == LoopKind::Split && body.statements().into_iter().any(reduces)
                    {
                        note("reordered", None);
                    }
                }
                ScheduleTree::RegisterTile(tile, body) => {
                    for tile_dim in &tile.dimensions {
                        let describe = |size| self.describe_size(&tile_dim.dimension, body, size);
                        note("register-tiled", describe(tile_dim.size));
                        if tile_dim.width > 1 {
                            note("vectorized", describe(tile_dim.width.into()));
                        }
                    }
                }
                ScheduleTree::LocalBuffer(..) => note("packed", None),
                _ => {}
            }
        }
        for (transformation, mechanism) in
            [("node-splitting", "node-split"), ("layout-skewing", "skewed")]
        {
            if self.transformations.contains(&transformation) {
                note(mechanism, None);
            }
        }
        if self.is_outer_loop_vectorized() {
            found.retain(|(mechanism, _)| matches!(*mechanism, "vectorized" | "parallel"));
            let vectorized = found.iter_mut().filter(|(mechanism, _)| *mechanism == "vectorized");
            vectorized.for_each(|(mechanism, _)| *mechanism = "outer-loop-vectorized");
        }
        found
    }

    /// The deepest statement of `body` and the dimension of it that `dimension` follows.
    fn find_followed_dim(
        &self,
        dimension: &ScheduleDimension,
        body: &ScheduleTree,
    ) -> Option<(StmtId, usize)> {
        let deepest =
            body.statements().into_iter().max_by_key(|id| self.scop.statements[*id].rank())?;
        Some((deepest, dimension.get(&deepest)?.dimensions().last()?.0))
    }

    fn find_loop_name(&self, dimension: &ScheduleDimension, body: &ScheduleTree) -> Option<String> {
        self.find_followed_dim(dimension, body)
            .map(|(id, dim)| self.scop.statements[id].dimensions[dim].name.clone())
    }

    /// `i by 8`, or `loop 1 by 8` with the loop's depth if it has no name.
    fn describe_size(
        &self,
        dimension: &ScheduleDimension,
        body: &ScheduleTree,
        size: i64,
    ) -> Option<String> {
        let (_, depth) = self.find_followed_dim(dimension, body)?;
        let name = self.find_loop_name(dimension, body).filter(|name| !name.is_empty());
        Some(format!("{} by {size}", name.unwrap_or_else(|| format!("loop {}", depth + 1))))
    }

    /// Whether the source has the loop of `first` around that of `second`.
    fn is_outside(
        &self,
        first: &ScheduleDimension,
        second: &ScheduleDimension,
        body: &ScheduleTree,
    ) -> bool {
        self.find_followed_dim(first, body)
            .zip(self.find_followed_dim(second, body))
            .is_some_and(|(a, b)| a < b)
    }

    /// Whether two parts have statements that the source keeps in one innermost common loop which the
    /// parts both repeat.
    fn separates_siblings(&self, parts: &[ScheduleTree]) -> bool {
        parts.windows(2).any(|pair| {
            let [a, b] = [&pair[0], &pair[1]]
                .map(|part| part.leaves().next().map(|leaf| &self.scop.statements[leaf.statement]));
            let own_loops = pair[0]
                .loops()
                .filter(|header| header.is_point_loop() || header.kind == LoopKind::TileStart)
                .count();
            a.zip(b).is_some_and(|(a, b)| a.common_depth(b) + own_loops > a.loops.len())
        })
    }
}
