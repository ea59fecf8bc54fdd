//! `-lory-report`: counters in the program, and a function that prints them when it exits.

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::module::Linkage;
use inkwell::values::{FunctionValue, PointerValue};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, IntPredicate};

use super::Result;
use crate::frontend::IrMapping;
use crate::llvm::Function;

const STANDARD_ERROR: u64 = 2;

/// The counters of one nest, each with the outcome that it counts.
#[derive(Default)]
pub struct RuntimeCounters<'ir> {
    counters: Vec<(String, PointerValue<'ir>)>,
}

impl<'ir> RuntimeCounters<'ir> {
    /// Emits code that counts one outcome.
    pub fn count(
        &mut self,
        function: &Function<'ir>,
        builder: &Builder<'ir>,
        outcome: &str,
    ) -> Result<()> {
        let long = function.context().i64_type();
        let known = self.counters.iter().find(|(known, _)| known == outcome).map(|found| found.1);
        let counter = known.unwrap_or_else(|| {
            let global = function.module().add_global(long, None, "lory.count");
            global.set_linkage(Linkage::Internal);
            global.set_initializer(&long.const_zero());
            global.set_alignment(8);
            self.counters.push((outcome.to_owned(), global.as_pointer_value()));
            global.as_pointer_value()
        });
        let increment = long.const_int(1, false);
        builder.build_atomicrmw(
            AtomicRMWBinOp::Add,
            counter,
            increment,
            AtomicOrdering::Monotonic,
        )?;
        Ok(())
    }

    /// A new block that counts one outcome on the way to `next`.
    pub fn detour(
        &mut self,
        function: &Function<'ir>,
        outcome: &str,
        next: BasicBlock<'ir>,
    ) -> Result<BasicBlock<'ir>> {
        let block = function.context().prepend_basic_block(next, "lory.failed");
        let builder = function.context().create_builder();
        builder.position_at_end(block);
        self.count(function, &builder, outcome)?;
        builder.build_unconditional_branch(next)?;
        Ok(block)
    }

    /// Emits a function that prints a line for each outcome that occurred, the last counter first.
    pub fn emit_report_function(self, source: &IrMapping<'ir>) -> Result<FunctionValue<'ir>> {
        let function = &source.function;
        let (context, module) = (function.context(), function.module());
        let (int, long) = (context.i32_type(), context.i64_type());
        let pointer = context.ptr_type(AddressSpace::default());
        let print_type = int.fn_type(&[int.into(), pointer.into()], true);
        let print = module.get_function("dprintf");
        let print = print.unwrap_or_else(|| module.add_function("dprintf", print_type, None));
        let print = print.as_global_value().as_pointer_value();
        let no_arguments = context.void_type().fn_type(&[], false);
        let printer = module.add_function("lory.report", no_arguments, Some(Linkage::Internal));

        let builder = context.create_builder();
        builder.position_at_end(context.append_basic_block(printer, ""));
        let text = |text: &str| builder.build_global_string_ptr(text, "lory.text");
        let nest = text(&source.label())?.as_pointer_value();
        let format = text("lory: %s: %llu x %s\n")?.as_pointer_value();
        for (outcome, counter) in self.counters.iter().rev() {
            let [occurred, next] = [""; 2].map(|name| context.append_basic_block(printer, name));
            let count = builder.build_load(long, *counter, "")?.into_int_value();
            let has_occurred =
                builder.build_int_compare(IntPredicate::NE, count, long.const_zero(), "")?;
            builder.build_conditional_branch(has_occurred, occurred, next)?;
            builder.position_at_end(occurred);
            let stream = int.const_int(STANDARD_ERROR, false);
            let outcome = text(outcome)?.as_pointer_value();
            let arguments =
                [stream.into(), format.into(), nest.into(), count.into(), outcome.into()];
            builder.build_indirect_call(print_type, print, &arguments, "")?;
            builder.build_unconditional_branch(next)?;
            builder.position_at_end(next);
        }
        builder.build_return(None)?;
        Ok(printer)
    }
}
