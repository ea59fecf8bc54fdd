//! Outlines a parallel loop, and has the OpenMP runtime run it.
//!
//! The caller puts the function's arguments and its own floating-point environment in a frame. The
//! runtime calls a *worker* on each thread, which unpacks the frame.

use inkwell::AddressSpace;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::module::Linkage;
use inkwell::types::StructType;
use inkwell::values::{BasicValueEnum, FunctionValue, InstructionValue};

use super::Result;
use super::outline::attributes;
use crate::llvm;
use crate::llvm::{Function, value_of};
use crate::options::Backend;

/// A parallel loop as it was emitted. A branch leads either to `call` or to `blocks`.
pub struct Fork<'ir> {
    /// Calls the OpenMP runtime, with null for the worker and for its frame.
    pub call: InstructionValue<'ir>,
    /// The loop for the caller's thread, its only entry first.
    pub blocks: Vec<BasicBlock<'ir>>,
}

/// Gives each of `forks`, inner ones first, a worker. `version_blocks` is updated as `outline`
/// replaces blocks with calls.
pub fn connect_forks<'ir>(
    function: &Function<'ir>,
    mut forks: Vec<Fork<'ir>>,
    version_blocks: &mut Vec<BasicBlock<'ir>>,
    backend: Backend,
    outline: impl Fn(&[BasicBlock<'ir>]) -> Result<Function<'ir>>,
) -> Result<()> {
    while !forks.is_empty() {
        let fork = forks.remove(0);
        fork.hoist_thread_locals(function);
        let replacement = fork.connect_worker(function, &outline(&fork.blocks)?, backend)?;
        let lists = forks.iter_mut().map(|outer| &mut outer.blocks).chain([&mut *version_blocks]);
        for blocks in lists.filter(|blocks| blocks.contains(&fork.blocks[0])) {
            blocks.retain(|block| !fork.blocks.contains(block));
            blocks.push(replacement);
        }
    }
    Ok(())
}

impl<'ir> Fork<'ir> {
    /// Has the runtime call `body`, the outlined loop. Returns the block that calls it directly.
    fn connect_worker(
        &self,
        function: &Function<'ir>,
        body: &Function<'ir>,
        backend: Backend,
    ) -> Result<BasicBlock<'ir>> {
        let builder = function.context().create_builder();
        let direct_call = llvm::using_instructions(body.value())[0];
        builder.position_before(&self.call);
        let mut fields = vec![read_environment(function, &builder)?];
        let arguments = value_of(direct_call).operands().take(body.value().count_params() as usize);
        fields.extend(arguments.map(llvm::Value::basic));
        let types: Vec<_> = fields.iter().map(BasicValueEnum::get_type).collect();
        let layout = function.context().struct_type(&types, false);
        let frame = function.entry_builder().build_alloca(layout, "lory.frame")?;
        for (index, field) in (0..).zip(fields) {
            builder.build_store(builder.build_struct_gep(layout, frame, index, "")?, field)?;
        }

        // libomp passes two thread numbers first, and takes two operands before the worker.
        let skipped = if backend == Backend::Llvm { 2 } else { 0 };
        let worker = emit_worker(body, layout, skipped)?;
        self.call.set_operand(skipped, worker.as_global_value().as_pointer_value());
        self.call.set_operand(skipped + 1, frame);
        Ok(direct_call.get_parent().expect("the call is in a block"))
    }

    /// Computes the addresses of thread-local variables before the fork, on the caller's thread.
    fn hoist_thread_locals(&self, function: &Function<'ir>) {
        let builder = &function.context().create_builder();
        let branch = llvm::predecessors(self.blocks[0])[0].get_terminator();
        builder.position_before(&branch.expect("a branch selects the fork"));
        let users: Vec<_> =
            self.blocks.iter().flat_map(|block| llvm::instructions(*block)).collect();
        for (user, instruction) in
            users.into_iter().filter_map(|user| Some((user, user.instruction()?)))
        {
            let operands = (0..).zip(user.operands().collect::<Vec<_>>());
            for (index, operand) in operands.filter(|(_, operand)| operand.is_thread_dependent()) {
                if user.callee().is_some_and(|name| name.starts_with("llvm.threadlocal.address")) {
                    instruction.remove_from_basic_block();
                    builder.insert_instruction(&instruction, None);
                } else {
                    instruction.set_operand(index, llvm::build_freeze(builder, operand.basic()));
                }
            }
        }
    }
}

/// Emits the function that the runtime calls, with the frame after `skipped` other arguments.
fn emit_worker<'ir>(
    body: &Function<'ir>,
    layout: StructType<'ir>,
    skipped: u32,
) -> Result<FunctionValue<'ir>> {
    let (context, builder) = (body.context(), body.context().create_builder());
    let parameters = vec![context.ptr_type(AddressSpace::default()).into(); skipped as usize + 1];
    let worker = body.module().add_function(
        &format!("{}.worker", body.name()),
        context.void_type().fn_type(&parameters, false),
        Some(Linkage::Internal),
    );
    attributes::inherit(&body.sibling(worker), body);
    body.sibling(worker).copy_placement_from(body);
    builder.position_at_end(context.append_basic_block(worker, ""));
    let frame = worker.get_last_param().expect("the frame").into_pointer_value();
    let mut fields = Vec::new();
    for (index, ty) in (0..).zip(layout.get_field_types()) {
        fields.push(builder.build_load(
            ty,
            builder.build_struct_gep(layout, frame, index, "")?,
            "",
        )?);
    }
    let previous = read_environment(body, &builder)?;
    builder.build_call(declare_environment_intrinsic(body, "set"), &[fields[0].into()], "")?;
    let arguments: Vec<_> = fields[1..].iter().map(|field| (*field).into()).collect();
    builder.build_call(body.value(), &arguments, "")?;
    builder.build_call(declare_environment_intrinsic(body, "set"), &[previous.into()], "")?;
    builder.build_return(None)?;
    Ok(worker)
}

fn read_environment<'ir>(
    function: &Function<'ir>,
    builder: &Builder<'ir>,
) -> Result<BasicValueEnum<'ir>> {
    let call = builder.build_call(declare_environment_intrinsic(function, "get"), &[], "")?;
    Ok(call.try_as_basic_value().unwrap_basic())
}

/// The intrinsic that gets or sets rounding and flushing, in a form that needs no library on x86 and Arm.
fn declare_environment_intrinsic<'ir>(function: &Function<'ir>, verb: &str) -> FunctionValue<'ir> {
    let (state, bits) = match &*function.architecture() {
        "x86_64" | "i386" | "i486" | "i586" | "i686" => ("fpenv", 256),
        "aarch64" | "arm64" => ("fpmode", 32),
        _ => ("fpmode", function.index_bits()),
    };
    let ty =
        bits.try_into().ok().and_then(|bits| function.context().custom_width_int_type(bits).ok());
    function.intrinsic(&format!("llvm.{verb}.{state}"), &[ty.expect("a width").into()])
}
