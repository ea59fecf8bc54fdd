//! Chooses the loops whose calls are worth inlining, without changing the IR.

use std::collections::HashMap;

use inkwell::values::{FunctionValue, InstructionOpcode as LlvmOpcode};

use super::rounding;
use crate::codegen::outline;
use crate::codegen::versioning::is_frame_intrinsic;
use crate::frontend::detection::{
    FunctionInfo, MAX_INSTRUCTIONS, MIN_SINGLE_LOOP_OPERATIONS, classify_instruction,
};
use crate::llvm::{self, BlockId, Function, Value};
use crate::passes::lory::is_exempt;

/// The maximum number of instructions in all the selected loops of a function, after inlining.
const MAX_TOTAL_INSTRUCTIONS: usize = 2 * MAX_INSTRUCTIONS;

/// The maximum growth of the caller's frame for one loop.
const MAX_STACK_BYTES: usize = 4096;

/// The maximum length of a chain of calls. It also ends the analysis of recursive functions.
const MAX_CALL_DEPTH: usize = 4;

/// A callee with more levels of loops is a nest of its own, which is optimized where it is defined.
const MAX_CALLEE_LOOP_DEPTH: usize = 1;

/// Attributes that affect rounding or the instruction set, and so must equal the caller's.
const MATCHING_ATTRIBUTES: &str = "target-cpu target-features use-soft-float denormal-fp-math \
    denormal-fp-math-f32 unsafe-fp-math no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math \
    no-trapping-math approx-func-fp-math reciprocal-estimates no-builtins";

/// Attributes of callees whose frame, entry or exit is observable, or that are already optimized.
const EXCLUDING_ATTRIBUTES: [&str; 5] = [
    "naked",
    "noreturn",
    "presplitcoroutine",
    "instrument-function-entry-inlined",
    outline::VERSIONED,
];

/// The size of some blocks once their calls are inlined.
#[derive(Clone, Copy, Default)]
struct InlinedSize {
    instruction_count: usize,
    call_count: usize,
    stack_bytes: usize,
    /// Counts the loops of the function around the blocks too.
    loop_depth: usize,
}

pub struct CallSelector<'ir> {
    caller: Function<'ir>,
    /// `None` for a callee that cannot be inlined, or that is being measured.
    callee_sizes: HashMap<FunctionValue<'ir>, Option<InlinedSize>>,
    call_depth: usize,
}

impl<'ir> CallSelector<'ir> {
    pub fn new(caller: &Function<'ir>) -> Self {
        let callee_sizes = HashMap::from([(caller.value(), None)]);
        Self { caller: caller.clone(), callee_sizes, call_depth: 0 }
    }

    /// The outermost loops that hold inlinable calls and no other obstacle.
    pub fn select_loops(&mut self, function_info: &FunctionInfo<'ir>) -> Vec<BlockId> {
        let cfg = &function_info.cfg;
        let (mut selected, mut budget) = (Vec::new(), MAX_TOTAL_INSTRUCTIONS);
        for header in cfg.ids().filter(|id| cfg[*id].loop_info.is_some()) {
            let has_call = |id: BlockId| {
                llvm::instructions(cfg[id].ir)
                    .any(|call| call.is(LlvmOpcode::Call) && call.external_callee().is_none())
            };
            if selected.last().is_some_and(|outer| cfg.encloses(*outer, header))
                || !cfg.loop_blocks(header).any(has_call)
            {
                continue;
            }
            let Some(size) = self.measure_blocks(function_info, cfg.loop_blocks(header)) else {
                continue;
            };
            let is_nest = size.loop_depth > cfg[header].loops.len();
            if size.call_count > 0
                && size.instruction_count <= budget
                && (is_nest || size.instruction_count >= MIN_SINGLE_LOOP_OPERATIONS)
            {
                budget -= size.instruction_count;
                selected.push(header);
            }
        }
        selected
    }

    /// Whether `instruction` is a call that is inlined if its loop is selected.
    pub fn is_selected(&mut self, instruction: Value<'ir>) -> bool {
        self.measure_call(instruction).is_some()
    }

    /// `None` if an obstacle would remain outside error paths, or a limit would be exceeded.
    fn measure_blocks(
        &mut self,
        function_info: &FunctionInfo<'ir>,
        blocks: impl Iterator<Item = BlockId>,
    ) -> Option<InlinedSize> {
        let (function, mut size) = (&function_info.function, InlinedSize::default());
        for id in blocks {
            let block = &function_info.cfg[id];
            if function_info.has_hint(id) || block.loop_info.as_ref().is_some_and(|l| l.is_done) {
                return None;
            }
            size.loop_depth = size.loop_depth.max(block.loops.len());
            for instruction in llvm::instructions(block.ir) {
                size.instruction_count += 1;
                if let Some(callee) = self.measure_call(instruction) {
                    size.instruction_count += callee.instruction_count;
                    size.call_count += 1;
                    size.stack_bytes += callee.stack_bytes;
                    size.loop_depth = size.loop_depth.max(block.loops.len() + callee.loop_depth);
                } else if instruction.is(LlvmOpcode::Alloca) && block.predecessors.is_empty() {
                    size.stack_bytes += function.get_allocated_bytes(instruction)?;
                } else if is_frame_intrinsic(instruction)
                    || !rounding::can_make_explicit(instruction)
                    || !instruction.is(LlvmOpcode::Return)
                        && classify_instruction(function, instruction).is_err()
                        && function_info.can_return(id)
                {
                    return None;
                }
            }
            if size.instruction_count > MAX_INSTRUCTIONS || size.stack_bytes > MAX_STACK_BYTES {
                return None;
            }
        }
        Some(size)
    }

    fn measure_call(&mut self, call: Value<'ir>) -> Option<InlinedSize> {
        let callee = self.caller.find_inlinable_callee(call)?;
        if call.flags().is_unmovable {
            return None;
        }
        if let Some(size) = self.callee_sizes.get(&callee.value()) {
            return *size;
        }
        self.callee_sizes.insert(callee.value(), None);
        self.call_depth += 1;
        let size = self.measure_callee(&callee);
        self.call_depth -= 1;
        self.callee_sizes.insert(callee.value(), size);
        size
    }

    fn measure_callee(&mut self, callee: &Function<'ir>) -> Option<InlinedSize> {
        let matches_caller =
            |name| callee.string_attribute(name) == self.caller.string_attribute(name);
        if self.call_depth > MAX_CALL_DEPTH
            || is_exempt(callee)
            || EXCLUDING_ATTRIBUTES.iter().any(|name| callee.has_attribute(name))
            || !MATCHING_ATTRIBUTES.split(' ').all(matches_caller)
            || callee.loop_depth() > MAX_CALLEE_LOOP_DEPTH
        {
            return None;
        }
        let callee_info = FunctionInfo::analyze(callee)?;
        let size = self.measure_blocks(&callee_info, callee_info.cfg.ids())?;
        (size.loop_depth <= MAX_CALLEE_LOOP_DEPTH).then_some(size)
    }
}
