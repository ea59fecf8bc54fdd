//! Finds the instruction that a rejection's remark points at.

use super::{FunctionInfo, classify_instruction};
use crate::diagnostics::RejectReason;
use crate::llvm::{BlockId, Value, instructions};

impl<'ir> FunctionInfo<'ir> {
    pub fn record_failed_access(&self, access: Value<'ir>, reason: &RejectReason) {
        self.failed_access.set(Some((access, reason.clone())));
    }

    /// The instruction in the loop of `header` that caused `reason`, if a single one did.
    pub fn find_offender(&self, header: BlockId, reason: &RejectReason) -> Option<Value<'ir>> {
        let failed_access = self.failed_access.take().filter(|(_, recorded)| recorded == reason);
        let is_offender = |instruction: &Value<'ir>| match reason {
            RejectReason::Call(name) | RejectReason::Errno(name) => {
                instruction.callee().as_ref() == Some(name)
            }
            _ => {
                failed_access.as_ref().is_some_and(|(access, _)| access == instruction)
                    || classify_instruction(&self.function, *instruction).err().as_ref()
                        == Some(reason)
            }
        };
        let blocks = self.cfg.loop_blocks(header);
        blocks.flat_map(|block| instructions(self.cfg[block].ir)).find(is_offender)
    }
}
