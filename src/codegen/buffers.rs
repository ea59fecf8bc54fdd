//! Storage for a plan's buffers, and the square root's `errno`.

use inkwell::values::PointerValue;

use super::parallel::{THREADS, symbol};
use super::versioning::workspace::{ALIGNMENT, MAX_BYTES, align_size};
use super::{Emitter, Result, Slot};
use crate::diagnostics::RejectReason;
use crate::frontend::IrMapping;
use crate::ir::{ArrayId, Condition, Expr, ExprOp};
use crate::llvm::build_copy;
use crate::schedule::Plan;
use crate::schedule::tree::ScheduleTree;
use crate::target::{MAX_STACK_BUFFER_BYTES, MIN_WORKSPACE_BOUND};

/// The address space of a skewed buffer may be this many times its data. The rest is never accessed.
const SKEWED_SPAN_FACTOR: i64 = 3;

/// In the workspace, shared buffers come first, then the private ones of each thread in turn.
struct Layout {
    /// The buffers on the stack, with their sizes in bytes.
    stack_buffers: Vec<(ArrayId, u32)>,
    /// The other buffers, with their offsets in the workspace.
    offsets: Vec<(ArrayId, Expr)>,
    /// The size of the workspace for one thread.
    bytes: Expr,
    bytes_per_thread: Expr,
}

/// Puts the smallest buffers of constant size on the stack. Not with threads: outlining would
/// give each call of a worker its own copy of a shared buffer.
fn compute_layout(plan: &Plan) -> Layout {
    let private_to = |node: &ScheduleTree| match node {
        ScheduleTree::ScheduleLoop(header, body) if header.kind.parallel_threshold().is_some() => {
            plan.private_to(header, body)
        }
        _ => Vec::new(),
    };
    let private: Vec<ArrayId> = plan.tree.nodes().into_iter().flat_map(private_to).collect();
    let mut buffers: Vec<_> = plan.buffers().collect();
    let has_threads = plan.tree.has_threads();
    let constant_size = |(buffer, bytes): &(ArrayId, Expr)| match bytes {
        Expr::Constant(bytes) if !has_threads => Some((*buffer, u32::try_from(*bytes).ok()?)),
        _ => None,
    };
    let mut stack_buffers: Vec<_> = buffers.iter().filter_map(constant_size).collect();
    stack_buffers.sort_by_key(|(_, bytes)| *bytes);
    let mut stack_bytes = 0;
    stack_buffers.retain(|(_, bytes)| {
        stack_bytes += u64::from(*bytes);
        stack_bytes <= MAX_STACK_BUFFER_BYTES
    });
    buffers.retain(|(buffer, _)| stack_buffers.iter().all(|(on_stack, _)| on_stack != buffer));
    buffers.sort_by_key(|(buffer, _)| private.contains(buffer));
    let (mut end, mut bytes_per_thread, mut offsets) = (Expr::from(0), Expr::from(0), Vec::new());
    for (buffer, bytes) in buffers {
        offsets.push((buffer, end.clone()));
        let bytes = align_size(bytes);
        if private.contains(&buffer) {
            bytes_per_thread = bytes_per_thread.apply(ExprOp::Add, bytes.clone());
        }
        end = end.apply(ExprOp::Add, bytes);
    }
    Layout { stack_buffers, offsets, bytes: end, bytes_per_thread }
}

/// The condition that bounds the workspace, and keeps its size from overflowing.
pub fn build_size_limit(plan: &Plan) -> Option<Condition> {
    let Layout { bytes, offsets, .. } = compute_layout(plan);
    let holds = bytes.apply(ExprOp::Le, MAX_BYTES);
    (!offsets.is_empty())
        .then(|| Condition { holds, reason: "its buffers to take less than 2 GiB".to_owned() })
}

/// The condition that expanded, skewed and lane buffers are in proportion to the data that the nest
/// accesses. Packed buffers are bounded by their tile sizes.
pub fn build_workspace_bound(plan: &Plan, mapping: &IrMapping) -> Option<Condition> {
    let temporaries = plan.buffers().filter(|(buffer, _)| {
        plan.is_outer_loop_vectorized() || plan.scop.temporary(*buffer).is_some()
    });
    let bytes = temporaries.fold(Expr::from(0), |sum, (_, bytes)| sum.apply(ExprOp::Add, bytes));
    let mut data_bytes = Expr::from(0);
    for (array, footprint) in &mapping.footprints {
        let element_bytes = Expr::from(i64::from(plan.scop.arrays[*array].element.bytes()));
        let array_bytes = footprint.extents.iter().fold(element_bytes, |product, range| {
            let span = range.high.clone().apply(ExprOp::Sub, range.low.clone());
            product.apply(ExprOp::Mul, span.apply(ExprOp::Add, 1).apply(ExprOp::Max, 0))
        });
        data_bytes = data_bytes.apply(ExprOp::Add, array_bytes);
    }
    if plan.transformations.contains(&"layout-skewing") {
        data_bytes = data_bytes.apply(ExprOp::Mul, SKEWED_SPAN_FACTOR);
    }
    let is_small = bytes.clone().apply(ExprOp::Le, MIN_WORKSPACE_BOUND);
    let holds = is_small.apply(ExprOp::Or, bytes.apply(ExprOp::Le, data_bytes));
    let reason = "its buffers to be in proportion to its data".to_owned();
    (holds != Expr::TRUE).then_some(Condition { holds, reason })
}

impl<'ir> Emitter<'_, '_, 'ir> {
    /// Returns the workspace to release, if the plan needs one. The buffers are not initialized.
    pub(super) fn allocate_buffers(&mut self, plan: &Plan) -> Result<Option<PointerValue<'ir>>> {
        let flag = self.context.bool_type();
        let domain_error = self.slot(Slot::DomainError, flag.into())?;
        self.builder().build_store(domain_error, flag.const_zero())?;
        let Layout { stack_buffers, offsets, mut bytes, bytes_per_thread } = compute_layout(plan);
        if !offsets.is_empty() && !plan.target.may_allocate {
            let limit = MAX_STACK_BUFFER_BYTES as usize;
            return Err(RejectReason::TooLarge {
                what: "bytes of buffers, and may not allocate",
                limit,
            });
        }
        for (buffer, bytes) in stack_buffers {
            let ty = self.context.i8_type().array_type(bytes);
            let slot = self.function.entry_builder().build_alloca(ty, "lory.buffer")?;
            let alloca = slot.as_instruction().expect("a slot is an instruction");
            alloca.set_alignment(ALIGNMENT as u32).expect("the alignment is a power of two");
            self.buffers.insert(buffer, slot);
        }
        if plan.tree.has_threads() {
            let spare_bytes = Expr::from(MAX_BYTES).apply(ExprOp::Sub, bytes.clone());
            self.count_threads(&spare_bytes, &bytes_per_thread)?;
            let other_threads = symbol(THREADS).apply(ExprOp::Sub, 1);
            bytes = bytes
                .apply(ExprOp::Add, other_threads.apply(ExprOp::Mul, bytes_per_thread.clone()));
            self.bytes_per_thread = bytes_per_thread;
        }
        let bytes = (!offsets.is_empty()).then(|| self.emit_integer(&bytes)).transpose()?;
        let Some(workspace) = self.fast.acquire_workspace(bytes)? else { return Ok(None) };
        for (buffer, offset) in offsets {
            self.buffers.insert(buffer, self.offset_pointer(workspace, &offset)?);
        }
        Ok(Some(workspace))
    }

    /// Lets the C library set `errno`, if a square root of the original would have.
    pub(super) fn report_domain_error(&mut self) -> Result<()> {
        let Some(call) = self.domain_error.and_then(|source| self.fast.instruction(source)) else {
            return Ok(());
        };
        let has_error = self.builder().build_load(
            self.context.bool_type(),
            self.slots[&Slot::DomainError],
            "",
        )?;
        let operand = |position| {
            call.get_operand(position)
                .and_then(|operand| operand.value())
                .expect("a call has operands")
        };
        let negative = operand(0).get_type().into_float_type().const_float(-1.0);
        let emit_failing_call = |this: &mut Self| {
            Ok(_ = build_copy(this.builder(), call, &[negative.into(), operand(1)]))
        };
        self.emit_if(has_error.into_int_value(), emit_failing_call, |_| Ok(())).map(drop)
    }
}
