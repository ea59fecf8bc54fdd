//! Metadata nodes with an identity of their own.

use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMValueRef};
use inkwell::values::{AsValueRef, MetadataValue};

use super::Function;

unsafe extern "C" {
    fn LoryDistinctNode(
        context: LLVMContextRef,
        names_itself: bool,
        operands: *const LLVMValueRef,
        count: usize,
    ) -> LLVMValueRef;
}

impl<'ir> Function<'ir> {
    /// A node that starts with itself, as a loop's hints and an alias scope do.
    pub fn self_referring_node(&self, operands: &[MetadataValue<'ir>]) -> MetadataValue<'ir> {
        self.distinct_node(true, operands)
    }

    pub fn access_group(&self) -> MetadataValue<'ir> {
        self.distinct_node(false, &[])
    }

    fn distinct_node(
        &self,
        names_itself: bool,
        operands: &[MetadataValue<'ir>],
    ) -> MetadataValue<'ir> {
        let operands: Vec<_> = operands.iter().map(AsValueRef::as_value_ref).collect();
        let context = self.context().raw();
        // SAFETY: the operands are metadata of this context, and so is the result.
        unsafe {
            MetadataValue::new(LoryDistinctNode(
                context,
                names_itself,
                operands.as_ptr(),
                operands.len(),
            ))
        }
    }
}
