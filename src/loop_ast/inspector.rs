//! The loops that look at the data before a plan runs.

use isl_sys::Result;

use super::{AstNode, LoweringContext, for_each_block};
use crate::ir::{Affine, Opcode, Symbol};
use crate::schedule::Instances;
use crate::schedule::tree::{LoopKind, ScheduleDimension, ScheduleLoop, ScheduleTree};

impl LoweringContext<'_> {
    pub(super) fn lower_inspectors(&self) -> Result<Vec<AstNode>> {
        let mut nodes = Vec::new();
        for statement in &self.scop.inspectors {
            let mut scop = self.scop.clone();
            let id = scop.statements.push(statement.clone());
            let tree =
                (0..statement.rank()).rfold(ScheduleTree::leaf(&scop, id), |body, position| {
                    let dimension =
                        ScheduleDimension::new([(id, Affine::dimension(position))].into());
                    ScheduleLoop::new(
                        Symbol::numbered("inspected", position),
                        &dimension,
                        1,
                        LoopKind::Short,
                    )
                    .around(body)
                });
            let instances = Instances::all(&scop, &tree);
            nodes.extend(LoweringContext { scop: &scop, instances, ..self.clone() }.lower(&tree)?);
        }
        Ok(nodes)
    }
}

/// The nodes that may still give up for the original code, and the rest.
pub fn split_inspectors(program: &[AstNode]) -> (&[AstNode], &[AstNode]) {
    let inspects = |node: &AstNode| {
        let mut found = false;
        for_each_block(std::slice::from_ref(node), &mut |block| {
            found |=
                block.instructions.iter().any(|instruction| instruction.opcode == Opcode::Require);
        });
        found
    };
    program.split_at(program.iter().rposition(inspects).map_or(0, |last| last + 1))
}
