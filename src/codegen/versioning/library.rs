//! Calls to the C library, the OpenMP runtime and the support functions.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::FunctionType;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue, PointerValue};

use super::{FastPath, Result};
use crate::codegen::runtime;

impl<'ir> FastPath<'_, 'ir> {
    /// Calls a function that cannot unwind, and leaves `errno` as it was.
    pub fn call_library(
        &self,
        name: &str,
        ty: FunctionType<'ir>,
        operands: &[BasicMetadataValueEnum<'ir>],
    ) -> Result<Option<BasicValueEnum<'ir>>> {
        let callee = self.declare_library_function(name, ty);
        if self.function.errno_locator().is_none() {
            return self.emit_call(callee, ty, operands);
        }
        let errno = self.errno_address()?;
        let saved = self.builder.build_load(self.function.context().i32_type(), errno, "errno")?;
        let result = self.emit_call(callee, ty, operands)?;
        // If LLVM assumes that the callee preserves `errno`, it drops a plain store.
        self.builder
            .build_store(errno, saved)?
            .set_volatile(true)
            .expect("a store can be volatile");
        Ok(result)
    }

    /// Calls a support function of [`runtime`], which leaves `errno` unchanged.
    pub fn call_runtime(
        &self,
        name: &str,
        ty: FunctionType<'ir>,
        operands: &[BasicMetadataValueEnum<'ir>],
    ) -> Result<Option<BasicValueEnum<'ir>>> {
        self.emit_call(runtime::declare(&self.function, name, ty), ty, operands)
    }

    fn declare_library_function(&self, name: &str, ty: FunctionType<'ir>) -> FunctionValue<'ir> {
        let module = self.function.module();
        module.get_function(name).unwrap_or_else(|| module.add_function(name, ty, None))
    }

    /// `ty` may differ from the type with which the program has declared `callee`.
    fn emit_call(
        &self,
        callee: FunctionValue<'ir>,
        ty: FunctionType<'ir>,
        operands: &[BasicMetadataValueEnum<'ir>],
    ) -> Result<Option<BasicValueEnum<'ir>>> {
        let call = self.builder.build_indirect_call(
            ty,
            callee.as_global_value().as_pointer_value(),
            operands,
            "",
        )?;
        let no_unwind = Attribute::get_named_enum_kind_id("nounwind");
        call.add_attribute(
            AttributeLoc::Function,
            self.function.context().create_enum_attribute(no_unwind, 0),
        );
        Ok(call.try_as_basic_value().basic())
    }

    pub fn errno_address(&self) -> Result<PointerValue<'ir>> {
        let locator_type =
            self.function.context().ptr_type(AddressSpace::default()).fn_type(&[], false);
        let name = self.function.errno_locator().expect("the target has an errno locator");
        let address =
            self.emit_call(self.declare_library_function(name, locator_type), locator_type, &[])?;
        Ok(address.expect("errno has an address").into_pointer_value())
    }
}
