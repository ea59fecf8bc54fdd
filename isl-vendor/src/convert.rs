//! Conversion of arguments to C and of results from it.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use crate::{Error, Result, ScheduleNodeType, context};

/// A pointer to an isl object. It also makes its holder neither `Send` nor `Sync`.
pub(crate) type Raw = *mut c_void;

pub(crate) fn c_string(text: &str) -> Option<CString> {
    CString::new(text)
        .inspect_err(|_| context::record_invalid_argument(c"a string contains NUL"))
        .ok()
}

pub(crate) fn c_index(index: usize) -> Option<c_int> {
    c_int::try_from(index)
        .inspect_err(|_| context::record_invalid_argument(c"a position or count is too large"))
        .ok()
}

/// What a wrapper returns when an argument is unusable.
pub(crate) trait Failure {
    fn failure() -> Self;
}

pub(crate) trait FromIsl<C> {
    /// # Safety
    /// A pointer is null or valid for this type, and an object's reference passes to the result.
    unsafe fn from_isl(value: C) -> Self;
}

impl<T> Failure for Result<T> {
    fn failure() -> Self {
        Err(Error::last())
    }
}

impl<T> Failure for Option<T> {
    fn failure() -> Self {
        None
    }
}

/// isl's statuses, truth values, sizes and enumerations are all negative on failure.
fn non_negative(value: c_int) -> Result<usize> {
    usize::try_from(value).ok().filter(|_| !context::is_exhausted()).ok_or_else(Error::last)
}

macro_rules! from_isl {
    ($($c:ty => $rust:ty, |$value:ident| $conversion:expr;)*) => {$(
        impl FromIsl<$c> for $rust {
            unsafe fn from_isl($value: $c) -> Self {
                $conversion
            }
        }
    )*};
}

from_isl! {
    c_int => Result<usize>, |size| non_negative(size);
    c_int => Result<bool>, |truth| Ok(non_negative(truth)? != 0);
    c_int => Result<()>, |status| non_negative(status).map(drop);
    c_int => Result<ScheduleNodeType>, |kind| Ok(ScheduleNodeType::ALL[non_negative(kind)?]);
    c_int => Option<usize>, |position| position.try_into().ok();
    *const c_char => Option<String>, |text| {
        // SAFETY: a string from isl ends in NUL.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
    };
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        from_isl! { $number => $number, |number| number; }

        impl Failure for $number {
            fn failure() -> Self {
                Self::default()
            }
        }
    )*};
}

numbers!(i32, u32, i64, f64);
