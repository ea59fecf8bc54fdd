//! What all isl object types share: ownership, null and printing.

use std::ffi::c_char;
use std::fmt;

use crate::context;
use crate::convert::{FromIsl, Raw};

/// Declares a type that owns one reference to an isl object, or is null.
macro_rules! object {
    ($name:ident, $copy:ident, $free:ident, $($print:ident)?) => {
        pub struct $name(Raw);

        unsafe extern "C" {
            fn $copy(object: Raw) -> Raw;
            fn $free(object: Raw) -> Raw;
            $(fn $print(printer: Raw, object: Raw) -> Raw;)?
        }

        impl $name {
            /// Whether the computation of this object failed.
            #[inline]
            pub fn is_null(&self) -> bool {
                self.0.is_null()
            }

            /// The object, or the reason why it is null.
            #[inline]
            pub fn checked(self) -> Result<Self> {
                if self.is_null() { Err(Error::last()) } else { Ok(self) }
            }

            #[inline]
            #[allow(dead_code, reason = "isl has no function that takes some of the types")]
            fn release(self) -> Raw {
                std::mem::ManuallyDrop::new(self).0
            }
        }

        impl Failure for $name {
            #[inline]
            fn failure() -> Self {
                Self(std::ptr::null_mut())
            }
        }

        impl FromIsl<Raw> for $name {
            #[inline]
            unsafe fn from_isl(raw: Raw) -> Self {
                let object = Self(raw);
                if context::is_exhausted() { Self::failure() } else { object }
            }
        }

        impl Clone for $name {
            #[inline]
            fn clone(&self) -> Self {
                // SAFETY: the object is live.
                if self.is_null() { Self::failure() } else { Self(unsafe { $copy(self.0) }) }
            }
        }

        impl Drop for $name {
            #[inline]
            fn drop(&mut self) {
                // SAFETY: the reference is ours, and isl's destructors accept null.
                unsafe { $free(self.0) };
            }
        }

        impl From<&$name> for $name {
            #[inline]
            fn from(object: &$name) -> Self {
                object.clone()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                let print: &[object::Print] = &[$($print)?];
                // SAFETY: the printing function is that of this type.
                unsafe { object::write(formatter, self.0, stringify!($name), print.first().copied()) }
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(self, formatter)
            }
        }
    };
}
pub(crate) use object;

pub(crate) type Print = unsafe extern "C" fn(printer: Raw, object: Raw) -> Raw;

unsafe extern "C" {
    fn isl_printer_to_str(context: Raw) -> Raw;
    fn isl_printer_get_str(printer: Raw) -> *mut c_char;
    fn isl_printer_free(printer: Raw) -> Raw;
    fn free(memory: Raw);
}

/// Writes an object in isl's notation, or the name of its type if isl cannot print it.
///
/// # Safety
/// `object` is null, or live and of the type that `print` expects.
pub(crate) unsafe fn write(
    formatter: &mut fmt::Formatter,
    object: Raw,
    type_name: &str,
    print: Option<Print>,
) -> fmt::Result {
    if object.is_null() {
        return formatter.pad("null");
    }
    let text = print.and_then(|print| {
        // SAFETY: the printer and the string are ours, and each is freed once.
        context::unmetered(|| unsafe {
            let printer = print(isl_printer_to_str(context::raw()), object);
            let characters = isl_printer_get_str(printer);
            let text = Option::<String>::from_isl(characters.cast_const());
            free(characters.cast());
            isl_printer_free(printer);
            text
        })
    });
    formatter.pad(text.as_deref().unwrap_or(type_name))
}
