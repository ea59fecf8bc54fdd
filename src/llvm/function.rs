//! The function that a pass is working on.

use std::ffi::c_void;
use std::mem::ManuallyDrop;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::ContextRef;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::core::LLVMGetGlobalParent;
use inkwell::module::Module;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, FunctionValue};

use super::ffi::{RawFunction, Text};

unsafe extern "C" {
    fn LoryInvalidateAnalyses(function: RawFunction);
    fn LoryGetNote<'a>(function: RawFunction) -> Text<'a>;
    fn LorySetNote(function: RawFunction, text: Text);
    fn LoryRunAtStart(function: RawFunction);
    fn LoryRunAtExit(function: RawFunction);
    fn LoryLinkIR(function: RawFunction, ir: Text) -> bool;
    fn LoryRunPipeline(function: RawFunction, pipeline: Text) -> bool;
}

/// A function together with LLVM's analyses of it.
pub struct Function<'ir> {
    value: FunctionValue<'ir>,
    module: ManuallyDrop<Module<'ir>>,
    analyses: *mut c_void,
}

impl Clone for Function<'_> {
    fn clone(&self) -> Self {
        self.sibling(self.value)
    }
}

impl<'ir> Function<'ir> {
    /// # Safety
    /// The function and its analysis manager must live for `'ir`.
    pub(super) unsafe fn from_raw(raw: RawFunction) -> Self {
        // SAFETY: the caller guarantees that the function is alive, and the host's module is never dropped.
        unsafe {
            Self {
                value: FunctionValue::new(raw.ir).expect("the host passes a function"),
                module: ManuallyDrop::new(Module::new(LLVMGetGlobalParent(raw.ir))),
                analyses: raw.analyses,
            }
        }
    }

    /// What the shim takes as a `LoryFunction`.
    pub(super) fn raw(&self) -> RawFunction {
        RawFunction { ir: self.value.as_value_ref(), analyses: self.analyses }
    }

    /// Another function of the same module.
    pub fn sibling(&self, value: FunctionValue<'ir>) -> Self {
        // SAFETY: one analysis manager serves the whole module.
        unsafe { Self::from_raw(RawFunction { ir: value.as_value_ref(), analyses: self.analyses }) }
    }

    pub fn value(&self) -> FunctionValue<'ir> {
        self.value
    }

    pub fn module(&self) -> &Module<'ir> {
        &self.module
    }

    pub fn context(&self) -> ContextRef<'ir> {
        self.module.get_context()
    }

    pub fn name(&self) -> String {
        self.value.get_name().to_string_lossy().into_owned()
    }

    /// A builder at the very start, for stack slots.
    pub fn entry_builder(&self) -> Builder<'ir> {
        let builder = self.context().create_builder();
        let first = self.value.get_first_basic_block().and_then(BasicBlock::get_first_instruction);
        builder.position_before(&first.expect("a function has an instruction"));
        builder
    }

    /// Declares an intrinsic that is overloaded on `types`.
    ///
    /// # Panics
    /// If LLVM has none of that name.
    pub fn intrinsic(&self, name: &str, types: &[BasicTypeEnum<'ir>]) -> FunctionValue<'ir> {
        let declared =
            Intrinsic::find(name).and_then(|found| found.get_declaration(&self.module, types));
        declared.unwrap_or_else(|| panic!("LLVM has no intrinsic {name}"))
    }

    /// Whether it has one of LLVM's own attributes, such as `optsize`, or a string attribute.
    pub fn has_attribute(&self, name: &str) -> bool {
        match Attribute::get_named_enum_kind_id(name) {
            0 => self.string_attribute(name).is_some(),
            kind => self.value.get_enum_attribute(AttributeLoc::Function, kind).is_some(),
        }
    }

    pub fn string_attribute(&self, name: &str) -> Option<String> {
        let attribute = self.value.get_string_attribute(AttributeLoc::Function, name)?;
        Some(attribute.get_string_value().to_string_lossy().into_owned())
    }

    /// Sets one of LLVM's own attributes, which takes no value, or a string attribute.
    pub fn set_attribute(&self, name: &str, value: &str) {
        let attribute = match Attribute::get_named_enum_kind_id(name) {
            0 => self.context().create_string_attribute(name, value),
            kind => self.context().create_enum_attribute(kind, 0),
        };
        self.value.add_attribute(AttributeLoc::Function, attribute);
    }

    /// Discards every cached analysis. Whoever changes the IR must call this, and must hold no
    /// handle into an analysis when it does.
    pub fn invalidate_analyses(&self) {
        // SAFETY: the function and its manager are alive.
        unsafe { LoryInvalidateAnalyses(self.raw()) }
    }

    /// What a pass has noted since the IR last changed.
    pub fn note(&self) -> String {
        // SAFETY: the text is copied while its analysis is cached.
        unsafe { LoryGetNote(self.raw()) }.read().into_owned()
    }

    pub fn set_note(&self, text: &str) {
        // SAFETY: the shim copies the text.
        unsafe { LorySetNote(self.raw(), text.into()) }
    }

    /// Has the program call this function, which takes no arguments, before its constructors.
    pub fn run_at_start(&self) {
        // SAFETY: the function is alive.
        unsafe { LoryRunAtStart(self.raw()) }
    }

    /// Has the program call this function, which takes no arguments, when it exits.
    pub fn run_at_exit(&self) {
        // SAFETY: the function is alive.
        unsafe { LoryRunAtExit(self.raw()) }
    }

    /// Links textual IR into the module. Its external definitions become internal, and an earlier
    /// copy of them is renamed.
    ///
    /// # Panics
    /// If the text is not valid IR.
    pub fn link_ir(&self, ir: &str) {
        // SAFETY: the function is alive, and the shim copies the text.
        let linked = unsafe { LoryLinkIR(self.raw(), ir.into()) };
        assert!(linked, "LLVM cannot link the IR");
    }

    /// Runs function passes, written as for `opt -passes=`.
    ///
    /// # Panics
    /// If LLVM cannot parse the pipeline.
    pub fn run_passes(&self, pipeline: &str) {
        self.invalidate_analyses();
        // SAFETY: the function and its manager are alive.
        let parsed = unsafe { LoryRunPipeline(self.raw(), pipeline.into()) };
        assert!(parsed, "LLVM cannot parse the pipeline `{pipeline}`");
    }
}
