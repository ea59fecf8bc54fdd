//! The types that cross into the shim: see `shim/shim.h`.

use std::borrow::Cow;
use std::ffi::c_void;
use std::marker::PhantomData;

use inkwell::llvm_sys::prelude::LLVMValueRef;

/// Borrowed text.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    data: *const u8,
    length: usize,
    owner: PhantomData<&'a [u8]>,
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self { data: text.as_ptr(), length: text.len(), owner: PhantomData }
    }
}

impl<'a> Text<'a> {
    pub(super) fn read(self) -> Cow<'a, str> {
        if self.length == 0 {
            return Cow::Borrowed("");
        }
        // SAFETY: whoever made the text keeps its bytes alive for `'a`.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(self.data, self.length) })
    }
}

/// A function and its analysis manager.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct RawFunction {
    pub(super) ir: LLVMValueRef,
    pub(super) analyses: *mut c_void,
}
