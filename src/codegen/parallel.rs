//! Emits a parallel loop, in which each thread takes chunks of iterations from one atomic counter.
//!
//! ```text
//! if (team_size > 1) fork(...) else { while ((first = fetch_add(next, chunk_size)) <= upper) body }
//! ```
//!
//! The loop is emitted once, for the caller's thread. [`super::worker`] then outlines it, so that the
//! OpenMP runtime can run it too.

use inkwell::AddressSpace;
use inkwell::AtomicOrdering::Monotonic;
use inkwell::AtomicRMWBinOp::{self, Add, Or};
use inkwell::values::{BasicValue, BasicValueEnum, InstructionValue, IntValue, PointerValue};

use super::runtime;
use super::versioning::collect_new_blocks;
use super::worker::Fork;
use super::{Emitter, Result, Slot};
use crate::ir::{Expr, ExprOp, Symbol};
use crate::loop_ast::ParallelLoop;
use crate::options::Backend;

/// Symbols of a parallel loop. No parameter or loop has a space in its name.
pub const THREADS: &str = "lory threads";
const TEAM_SIZE: &str = "team size";
const CHUNK_SIZE: &str = "chunk size";

pub fn symbol(name: &str) -> Expr {
    Expr::Symbol(Symbol::new(name))
}

/// The atomic counters that the threads of a parallel loop share.
struct ParallelCounters<'ir> {
    next: PointerValue<'ir>,
    thread_index: PointerValue<'ir>,
    domain_errors: PointerValue<'ir>,
}

impl<'ir> Emitter<'_, '_, 'ir> {
    /// Defines [`THREADS`]: 1 inside a parallel region or in a child of `fork` under libgomp, and
    /// otherwise limited so that the other threads' buffers fit in `spare_bytes`.
    pub(super) fn count_threads(
        &mut self,
        spare_bytes: &Expr,
        bytes_per_thread: &Expr,
    ) -> Result<()> {
        let mut is_serial = self.query_runtime("omp_in_parallel")?;
        let requested = match self.options.threads {
            0 => self.query_runtime("omp_get_max_threads")?,
            count => i64::from(count).into(),
        };
        if self.options.backend == Backend::Gnu {
            let ty = self.context.i32_type().fn_type(&[], false);
            let result = self.fast.call_runtime(runtime::IS_FORKED_CHILD, ty, &[])?;
            is_serial =
                is_serial.apply(ExprOp::Max, self.bind_result(runtime::IS_FORKED_CHILD, result)?);
        }
        let bytes_per_thread = bytes_per_thread.clone().apply(ExprOp::Max, 1);
        let max_threads = self.emit_quotient(spare_bytes, &bytes_per_thread)?.apply(ExprOp::Add, 1);
        self.define_symbol(
            THREADS,
            &is_serial.select(1.into(), requested.apply(ExprOp::Min, max_threads)),
        )
        .map(drop)
    }

    fn query_runtime(&mut self, name: &str) -> Result<Expr> {
        let result =
            self.fast.call_library(name, self.context.i32_type().fn_type(&[], false), &[])?;
        self.bind_result(name, result)
    }

    /// A symbol for the `i32` that the function `name` has returned.
    fn bind_result(&mut self, name: &str, result: Option<BasicValueEnum<'ir>>) -> Result<Expr> {
        let result = result.expect("the function returns an integer").into_int_value();
        let result = self.builder().build_int_z_extend(result, self.context.i64_type(), "")?;
        Ok(self.bind_symbol(&format!("result of {name}"), result))
    }

    /// Rounds toward zero. The symbol is valid until the next division.
    fn emit_quotient(&mut self, dividend: &Expr, divisor: &Expr) -> Result<Expr> {
        let (dividend, divisor) = (self.emit_integer(dividend)?, self.emit_integer(divisor)?);
        let quotient = self.builder().build_int_signed_div(dividend, divisor, "")?;
        Ok(self.bind_symbol("last quotient", quotient))
    }

    fn bind_symbol(&mut self, name: &str, value: IntValue<'ir>) -> Expr {
        self.variables.insert(Symbol::new(name), value);
        symbol(name)
    }

    fn define_symbol(&mut self, name: &str, value: &Expr) -> Result<IntValue<'ir>> {
        let value = self.emit_integer(value)?;
        self.bind_symbol(name, value);
        Ok(value)
    }

    pub(super) fn emit_parallel_loop(&mut self, parallel_loop: &ParallelLoop) -> Result<()> {
        let (i64_type, flag) = (self.context.i64_type(), self.context.bool_type());
        let [next, thread_index, domain_errors] =
            [0, 1, 2].map(|counter| self.slot(Slot::Counter(counter), i64_type.into()));
        let counters = ParallelCounters {
            next: next?,
            thread_index: thread_index?,
            domain_errors: domain_errors?,
        };
        self.builder()
            .build_store(counters.next, self.emit_integer(&parallel_loop.range.lower)?)?;
        for counter in [counters.thread_index, counters.domain_errors] {
            self.builder().build_store(counter, i64_type.const_zero())?;
        }
        let is_divisible = Expr::from(parallel_loop.granularity + 1)
            .apply(ExprOp::Le, parallel_loop.range.length());
        let is_shared = is_divisible.apply(ExprOp::And, parallel_loop.is_worthwhile.clone());
        let is_short = parallel_loop
            .range
            .length()
            .apply(ExprOp::Le, symbol(THREADS).apply(ExprOp::Mul, 2).apply(ExprOp::Sub, 1));
        let available = parallel_loop
            .can_hand_on
            .clone()
            .apply(ExprOp::And, is_short)
            .select(1.into(), symbol(THREADS));
        let size = self.define_symbol(TEAM_SIZE, &is_shared.select(available, 1.into()))?;
        let is_forked = self.emit_condition(&Expr::from(2).apply(ExprOp::Le, symbol(TEAM_SIZE)))?;

        let [(call, _), (blocks, _)] = self.emit_if(
            is_forked,
            |this| Ok((Some(this.emit_fork(size)?), Vec::new())),
            |this| {
                let (function, first) = (this.function.value(), this.current_block());
                let ((), blocks) = collect_new_blocks(function, first, || {
                    this.emit_thread_loop(parallel_loop, &counters)
                })?;
                Ok((None, blocks))
            },
        )?;
        self.forks.push(Fork { call: call.0.expect("the first arm forks"), blocks: blocks.1 });

        if self.domain_error.is_some() {
            let (builder, slot) = (self.builder(), self.slots[&Slot::DomainError]);
            let worker_errors =
                builder.build_load(i64_type, counters.domain_errors, "")?.into_int_value();
            let worker_errors = builder.build_int_truncate(worker_errors, flag, "")?;
            let earlier = builder.build_load(flag, slot, "")?.into_int_value();
            builder.build_store(slot, builder.build_or(earlier, worker_errors, "")?)?;
        }
        Ok(())
    }

    /// Calls the runtime, with null for the worker and for its argument.
    fn emit_fork(&self, size: IntValue<'ir>) -> Result<InstructionValue<'ir>> {
        let (int, pointer) =
            (self.context.i32_type(), self.context.ptr_type(AddressSpace::default()));
        let size = self.builder().build_int_truncate(size, int, "")?.into();
        let null = pointer.const_null().into();
        let call = |name: &str, operands: &[BasicValueEnum<'ir>], is_variadic: bool| {
            let fixed = &operands[..operands.len() - usize::from(is_variadic)];
            let types: Vec<_> = fixed.iter().map(|operand| operand.get_type().into()).collect();
            let operands: Vec<_> = operands.iter().map(|operand| (*operand).into()).collect();
            self.fast.call_library(
                name,
                self.context.void_type().fn_type(&types, is_variadic),
                &operands,
            )
        };
        match self.options.backend {
            Backend::Gnu => {
                call("GOMP_parallel", &[null, null, size, int.const_zero().into()], false)?
            }
            Backend::Llvm => {
                let location = self.emit_unknown_location()?.into();
                let ty = int.fn_type(&[pointer.into()], false);
                let caller = self.fast.call_library("__kmpc_global_thread_num", ty, &[location])?;
                let location = location.into_pointer_value().into();
                call(
                    "__kmpc_push_num_threads",
                    &[location, caller.expect("a thread number"), size],
                    false,
                )?;
                call(
                    "__kmpc_fork_call",
                    &[location, int.const_int(1, false).into(), null, null],
                    true,
                )?
            }
        };
        let restore = self.current_block().get_last_instruction();
        Ok(restore.and_then(InstructionValue::get_previous_instruction).expect("errno is restored"))
    }

    /// libomp's `ident_t` for an unknown source location.
    fn emit_unknown_location(&self) -> Result<PointerValue<'ir>> {
        const TEXT: &str = ";unknown;unknown;0;0;;";
        let text = self.builder().build_global_string_ptr(TEXT, "lory.text")?;
        let numbers = [0, 2, 0, TEXT.len() as u32].map(|number| self.lane(number).into());
        let fields = [&numbers[..], &[text.as_pointer_value().into()]].concat();
        let value = self.context.const_struct(&fields, false);
        let location = self.function.module().add_global(value.get_type(), None, "lory.location");
        location.set_initializer(&value);
        location.set_constant(true);
        location.set_linkage(inkwell::module::Linkage::Private);
        Ok(location.as_pointer_value())
    }

    fn emit_atomic_update(
        &self,
        operation: AtomicRMWBinOp,
        counter: PointerValue<'ir>,
        value: IntValue<'ir>,
    ) -> Result<IntValue<'ir>> {
        Ok(self.builder().build_atomicrmw(operation, counter, value, Monotonic)?)
    }

    /// Emits each thread's loop, with private registers and buffers. An inner parallel loop forks
    /// only if this one has not.
    fn emit_thread_loop(
        &mut self,
        parallel_loop: &ParallelLoop,
        counters: &ParallelCounters<'ir>,
    ) -> Result<()> {
        let (i64_type, flag) = (self.context.i64_type(), self.context.bool_type());
        let is_private = |slot: &Slot| !matches!(slot, Slot::Temporary(_));
        let outer_slots: Vec<_> = self.slots.extract_if(.., |slot, _| is_private(slot)).collect();
        let (outer_buffers, outer_threads) =
            (self.buffers.clone(), self.variables[&Symbol::new(THREADS)]);
        self.define_symbol(
            THREADS,
            &symbol(TEAM_SIZE).apply(ExprOp::Eq, 1).select(symbol(THREADS), 1.into()),
        )?;
        let domain_error = self.slot(Slot::DomainError, flag.into())?;
        self.builder().build_store(domain_error, flag.const_zero())?;
        if !parallel_loop.private.is_empty() {
            let thread_index =
                self.emit_atomic_update(Add, counters.thread_index, i64_type.const_int(1, false))?;
            let offset = self
                .bind_symbol("thread index", thread_index)
                .apply(ExprOp::Mul, self.bytes_per_thread.clone());
            for buffer in &parallel_loop.private {
                self.buffers.insert(*buffer, self.offset_pointer(outer_buffers[buffer], &offset)?);
            }
        }

        let (done, body, dispatch) = (
            self.new_block("lory.idle"),
            self.new_block("lory.work"),
            self.new_block("lory.next_chunk"),
        );
        self.builder().build_unconditional_branch(dispatch)?;
        self.builder().position_at_end(dispatch);
        self.dispatch_chunk(parallel_loop, counters.next)?;
        let has_work =
            Expr::Symbol(parallel_loop.first).apply(ExprOp::Le, parallel_loop.range.upper.clone());
        self.builder().build_conditional_branch(self.emit_condition(&has_work)?, body, done)?;
        self.builder().position_at_end(body);
        self.emit_nodes(&parallel_loop.body)?;
        let latch = self.builder().build_unconditional_branch(dispatch)?;
        let done_mark = self.context.metadata_string(crate::llvm::DONE_MARK);
        let done_mark = self.context.metadata_node(&[done_mark.into()]);
        self.attach(latch, "llvm.loop", self.function.self_referring_node(&[done_mark]));

        self.builder().position_at_end(done);
        if self.domain_error.is_some() {
            let has_error = self.builder().build_load(flag, domain_error, "")?.into_int_value();
            let has_error = self.builder().build_int_z_extend(has_error, i64_type, "")?;
            self.emit_atomic_update(Or, counters.domain_errors, has_error)?;
        }
        self.slots.retain(|slot, _| !is_private(slot));
        self.slots.extend(outer_slots);
        self.buffers = outer_buffers;
        self.bind_symbol(THREADS, outer_threads);
        Ok(())
    }

    /// Takes the next chunk. Guided chunks, of half the remaining iterations per thread, also balance
    /// a triangular domain.
    fn dispatch_chunk(
        &mut self,
        parallel_loop: &ParallelLoop,
        next: PointerValue<'ir>,
    ) -> Result<()> {
        let mut chunk_size = Expr::from(parallel_loop.max_chunk_size);
        if parallel_loop.is_even {
            let round_size = symbol(TEAM_SIZE).apply(ExprOp::Mul, parallel_loop.granularity);
            let length = parallel_loop
                .range
                .length()
                .apply(ExprOp::Add, round_size.clone())
                .apply(ExprOp::Sub, 1);
            let granules = self.emit_quotient(&length, &round_size)?.apply(ExprOp::Max, 1);
            chunk_size = granules
                .apply(ExprOp::Mul, parallel_loop.granularity)
                .apply(ExprOp::Min, chunk_size);
        } else if parallel_loop.max_chunk_size > parallel_loop.granularity {
            let next_iteration = self.builder().build_load(self.context.i64_type(), next, "")?;
            let load = next_iteration.as_instruction_value().expect("a load is an instruction");
            load.set_alignment(8).expect("8 is a power of two");
            load.set_atomic_ordering(Monotonic).expect("a load can be atomic");
            let next_iteration =
                self.bind_symbol("next iteration", next_iteration.into_int_value());
            let remaining = parallel_loop.range.upper.clone().apply(ExprOp::Sub, next_iteration);
            let granules = self.emit_quotient(
                &remaining,
                &symbol(TEAM_SIZE).apply(ExprOp::Mul, 2 * parallel_loop.granularity),
            )?;
            let guided_size =
                granules.apply(ExprOp::Max, 1).apply(ExprOp::Mul, parallel_loop.granularity);
            let is_serial = symbol(TEAM_SIZE).apply(ExprOp::Eq, 1);
            chunk_size =
                is_serial.select(chunk_size.clone(), guided_size.apply(ExprOp::Min, chunk_size));
        }
        let chunk_size = self.define_symbol(CHUNK_SIZE, &chunk_size)?;
        let first = self.emit_atomic_update(Add, next, chunk_size)?;
        let end = self
            .bind_symbol(parallel_loop.first.name(), first)
            .apply(ExprOp::Add, symbol(CHUNK_SIZE));
        self.define_symbol(parallel_loop.last.name(), &end.apply(ExprOp::Sub, 1)).map(drop)
    }
}
