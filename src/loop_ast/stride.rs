//! Lets a loop step over the values at which nothing runs, as in one color of a checkerboard.

use isl_sys::{Result, Set};

use super::LoweringContext;
use crate::ir::{Affine, Expr, ExprOp, Symbol, sets};
use crate::schedule::tree::ScheduleLoop;

/// The values `offset + step * n`.
pub struct LoopStride {
    pub step: i64,
    offset: Affine,
}

impl LoweringContext<'_> {
    pub(super) fn find_stride(&self, header: &ScheduleLoop) -> Result<Option<LoopStride>> {
        let mut images = Vec::new();
        for (id, set) in &self.instances.0 {
            if !(header.is_point_loop() && self.scop.statements[*id].domain.involves_locals()?) {
                return Ok(None);
            }
            images.push(sets::image(set, std::slice::from_ref(&header.dimension[id]))?);
        }
        let Some(values) = sets::union(images) else { return Ok(None) };
        let found = values.get_stride_info(0);
        let step = found.get_stride().to_i64()?;
        if step < 2 {
            return Ok(None);
        }
        let Ok(offset) = Expr::from_aff(&found.get_offset()) else { return Ok(None) };
        let stride = LoopStride { step, offset: Affine::from(&offset) };
        let on_stride = stride.compute_distance_to_next(Affine::dimension(0)).zero(1);
        Ok((!stride.offset.has_dimensions() && values.is_subset(&on_stride)?).then_some(stride))
    }
}

impl LoopStride {
    /// How far `value` is short of the next of these values.
    fn compute_distance_to_next(&self, value: Affine) -> Affine {
        let gap = self.offset.clone() - value;
        gap.clone() - Affine::from(&gap.to_expr().apply(ExprOp::FloorDiv, self.step)) * self.step
    }

    pub fn round_up(&self, lower: &Expr) -> Expr {
        (self.compute_distance_to_next(lower.into()) + lower).to_expr()
    }

    pub fn build_constraint(&self, variable: Symbol) -> Set {
        self.compute_distance_to_next(Affine::symbol(variable)).zero(0).params()
    }
}
