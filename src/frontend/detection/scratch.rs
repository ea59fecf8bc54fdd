//! Blocks that a loop allocates as scratch space: variable-length arrays and array temporaries.

use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::llvm::Value;

/// The maximum number of addresses that may be derived from one block.
const MAX_ADDRESSES: usize = 64;

fn is_call_to(call: Value, names: &[&str]) -> bool {
    call.is(LlvmOpcode::Call)
        && !call.flags().no_builtin
        && call.external_callee().is_some_and(|name| names.contains(&&*name))
}

fn is_deallocation(call: Value) -> bool {
    is_call_to(call, &["free", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm"])
}

/// Whether a call or an `alloca` allocates a block whose address is never stored, passed on or returned.
pub fn is_allocation(call: Value) -> bool {
    if !call.is(LlvmOpcode::Alloca) && !is_call_to(call, &["malloc", "_Znwm", "_Znam"]) {
        return false;
    }
    let mut addresses = vec![call];
    for index in 0..MAX_ADDRESSES {
        let Some(&address) = addresses.get(index) else { return true };
        for user in address.users() {
            let is_transfer = || {
                user.callee().is_some_and(|name| {
                    name.starts_with("llvm.mem") || name.starts_with("llvm.lifetime.")
                })
            };
            match user.opcode() {
                _ if addresses.contains(&user) => {}
                Some(LlvmOpcode::GetElementPtr | LlvmOpcode::Phi) => addresses.push(user),
                Some(LlvmOpcode::Load | LlvmOpcode::ICmp | LlvmOpcode::PtrToInt) => {}
                Some(LlvmOpcode::Store) if user.operand(0) != address => {}
                Some(LlvmOpcode::Call) if is_deallocation(user) || is_transfer() => {}
                _ => return false,
            }
        }
    }
    false
}

/// Whether a call releases such a block, or else null.
pub fn is_release(call: Value) -> bool {
    is_deallocation(call) && {
        let block = call.operand(0);
        is_allocation(block) || block.is(LlvmOpcode::Phi) && block.operands().any(is_allocation)
    }
}
