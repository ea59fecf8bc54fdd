//! Optimization remarks, as `-Rpass` shows and `-fsave-optimization-record` saves them.

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::marker::PhantomData;
use std::ptr::{NonNull, null_mut};

use inkwell::llvm_sys::debuginfo::{
    LLVMDIFileGetFilename, LLVMDILocationGetInlinedAt, LLVMDILocationGetLine,
    LLVMDILocationGetScope, LLVMDIScopeGetFile, LLVMInstructionGetDebugLoc,
};
use inkwell::llvm_sys::prelude::LLVMMetadataRef;
use inkwell::values::{AsValueRef, InstructionValue};

use super::Function;
use super::ffi::{RawFunction, Text};

const DEFAULT_PASS: &CStr = c"lory";

#[repr(u32)]
#[derive(Clone, Copy, Debug)]
enum RemarkKind {
    Passed,
    Missed,
}

#[repr(C)]
struct RawRemark<'a> {
    kind: RemarkKind,
    pass: *const c_char,
    name: Text<'a>,
    location: LLVMMetadataRef,
    arguments: *const [Text<'a>; 2],
    argument_count: usize,
}

unsafe extern "C" {
    fn LoryRemarksEnabled(function: RawFunction, pass: Text) -> bool;
    fn LoryEmitRemark(function: RawFunction, remark: &RawRemark);
}

/// A place in the source, or none. It outlives the instruction that it came from.
#[derive(Clone, Copy, Debug)]
pub struct SourceLocation<'ir> {
    raw: LLVMMetadataRef,
    context: PhantomData<&'ir ()>,
}

impl SourceLocation<'_> {
    /// # Safety
    /// `raw` must be null or a `DILocation`.
    pub(super) unsafe fn from_raw(raw: LLVMMetadataRef) -> Self {
        Self { raw, context: PhantomData }
    }

    /// For a place in a standard library, where it was inlined. Rust's loops all start in one.
    pub fn in_users_code(self) -> Self {
        const LIBRARIES: [&str; 4] = ["/rustc/", "/rustlib/", "library/core/src/", "/include/c++/"];
        let caller = |inner: &Self| {
            // SAFETY: a location was inlined at another, or at null.
            let raw = unsafe { LLVMDILocationGetInlinedAt(NonNull::new(inner.raw)?.as_ptr()) };
            Some(Self { raw, ..*inner })
        };
        let is_users =
            |(file, _): (String, _)| !LIBRARIES.iter().any(|library| file.contains(library));
        let mut callers = std::iter::successors(Some(self), caller);
        callers.find(|location| location.file_and_line().is_some_and(is_users)).unwrap_or(self)
    }

    pub fn file_and_line(self) -> Option<(String, u32)> {
        // SAFETY: a location has a scope, and a file's name has the length given.
        unsafe {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(self.raw.as_mut()?)).as_mut()?;
            let mut length = 0;
            let name = NonNull::new(LLVMDIFileGetFilename(file, &mut length).cast_mut())?;
            let name = std::slice::from_raw_parts(name.as_ptr().cast(), length as usize);
            Some((String::from_utf8_lossy(name).into_owned(), LLVMDILocationGetLine(self.raw)))
        }
    }
}

impl<'ir> From<InstructionValue<'ir>> for SourceLocation<'ir> {
    fn from(instruction: InstructionValue<'ir>) -> Self {
        // SAFETY: an instruction's location is null or a `DILocation`.
        unsafe { Self::from_raw(LLVMInstructionGetDebugLoc(instruction.as_value_ref())) }
    }
}

/// A message made of plain text and named arguments:
/// `Remark::passed("Optimized").at(location).text("tiled ").argument("Loops", "i, j").emit(function)`.
#[must_use]
#[derive(Debug)]
pub struct Remark<'ir> {
    kind: RemarkKind,
    pass: &'static CStr,
    name: String,
    location: Option<SourceLocation<'ir>>,
    arguments: Vec<(&'static str, String)>,
}

impl<'ir> Remark<'ir> {
    fn new(kind: RemarkKind, name: String) -> Self {
        Self { kind, pass: DEFAULT_PASS, name, location: None, arguments: Vec::new() }
    }

    /// Something was done. `name` identifies the remark in records, in CamelCase.
    pub fn passed(name: impl Into<String>) -> Self {
        Self::new(RemarkKind::Passed, name.into())
    }

    /// Something was left undone.
    pub fn missed(name: impl Into<String>) -> Self {
        Self::new(RemarkKind::Missed, name.into())
    }

    /// Whether remarks are enabled; if not, a costly message need not be built.
    pub fn is_enabled(function: &Function) -> bool {
        // SAFETY: the function is alive.
        unsafe { LoryRemarksEnabled(function.raw(), (&*DEFAULT_PASS.to_string_lossy()).into()) }
    }

    /// Attributes it to a pass other than `lory`.
    pub fn by(self, pass: &'static CStr) -> Self {
        Self { pass, ..self }
    }

    /// Without a location, it points at the function.
    pub fn at(self, location: impl Into<SourceLocation<'ir>>) -> Self {
        Self { location: Some(location.into()), ..self }
    }

    pub fn text(self, text: impl Display) -> Self {
        self.argument("String", text)
    }

    pub fn argument(mut self, key: &'static str, value: impl Display) -> Self {
        self.arguments.push((key, value.to_string()));
        self
    }

    pub fn emit(self, function: &Function<'ir>) {
        let arguments: Vec<[Text; 2]> =
            self.arguments.iter().map(|(key, value)| [(*key).into(), (&**value).into()]).collect();
        let raw = RawRemark {
            kind: self.kind,
            pass: self.pass.as_ptr(),
            name: self.name.as_str().into(),
            location: self.location.map_or(null_mut(), |location| location.raw),
            arguments: arguments.as_ptr(),
            argument_count: arguments.len(),
        };
        // SAFETY: all that `raw` points to outlives the call.
        unsafe { LoryEmitRemark(function.raw(), &raw) }
    }
}
