//! What threads may run at once.

use super::{VerifierContext, VerifierError, VerifierResult, require};
use crate::ir::{Affine, ArrayRef, sets};
use crate::schedule::tree::{LocalBuffer, LoopKind, ScheduleLoop, ScheduleTree};

impl VerifierContext<'_> {
    /// No pair may join two chunks, or two tiles of one wave.
    pub(super) fn verify_threads(&self, tree: &ScheduleTree) -> VerifierResult {
        match tree {
            ScheduleTree::ScheduleLoop(
                header @ ScheduleLoop { kind: LoopKind::ParallelChunks(_, chunking), .. },
                _,
            ) => {
                require(header.step % chunking.granularity == 0, VerifierError::Coverage)?;
                self.verify_order(&header.dimension, true)
            }
            ScheduleTree::ScheduleLoop(
                ScheduleLoop { kind: LoopKind::WavefrontParallel(_), .. },
                _,
            ) => {
                let (band, body) = tree.as_wavefront_band();
                require(!body.has_threads(), VerifierError::Coverage)?;
                for (header, conflict) in
                    band.iter().flat_map(|header| self.conflicts.iter().map(move |c| (header, c)))
                {
                    let [from, to] = [conflict.from, conflict.to]
                        .map(|id| self.build_schedule_map(&header.dimension, id));
                    require(
                        conflict.pairs.is_disjoint(&from.lex_gt_map(&to))?,
                        VerifierError::Race,
                    )?;
                }
                Ok(())
            }
            // Lanes run inside every loop, and a buffer's padding belongs to no one thread.
            ScheduleTree::RegisterTile(_, body)
            | ScheduleTree::LocalBuffer(LocalBuffer { copy_out: Some(_), .. }, body) => {
                require(!body.has_threads(), VerifierError::Race)
            }
            ScheduleTree::LocalBuffer(local, _) if local.copy_in.has_threads() => {
                self.verify_parallel_copy_in(local)
            }
            _ => Ok(()),
        }
    }

    /// A chunk of a copy-in must be whole iterations of a loop, which write different elements.
    fn verify_parallel_copy_in(&self, local: &LocalBuffer) -> VerifierResult {
        let ScheduleTree::ScheduleLoop(chunks, inner) = &*local.copy_in else {
            return Err(VerifierError::Race);
        };
        let ScheduleTree::ScheduleLoop(header, body) = &**inner else {
            return Err(VerifierError::Race);
        };
        require(
            matches!(chunks.kind, LoopKind::ParallelChunks(_, chunking) if chunking.granularity % header.step == 0 && chunks.step % chunking.granularity == 0)
                && chunks.dimension == header.dimension
                && chunks.grid == header.grid,
            VerifierError::Race,
        )?;
        let copies = self.instances.copies(local, false)?;
        let copies = copies.within(&header.dimension, header.variable, header.step)?;
        let written =
            copies.footprints(body, &|array_ref: &ArrayRef| array_ref.array == local.buffer)?;
        let Some(elements) = sets::union(written.into_iter().map(|item| item.elements)) else {
            return Ok(());
        };
        let rank = sets::rank(&elements)?;
        let gap = Affine::symbol(chunks.variable) - Affine::symbol(header.variable);
        let later = sets::project_out_symbols(
            elements.clone().intersect(gap.zero(rank)),
            [header.variable],
        );
        let later = later.intersect((gap - header.step).nonnegative(rank));
        require(elements.is_disjoint(&later)?, VerifierError::Race)
    }
}
