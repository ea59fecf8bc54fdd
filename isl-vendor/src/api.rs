//! The generated types and methods.

#![allow(
    clippy::should_implement_trait,
    clippy::too_many_arguments,
    clippy::wrong_self_convention,
    reason = "names and signatures are isl's"
)]

use std::ffi::{c_char, c_int, c_long, c_ulong};

use crate::convert::{Failure, FromIsl, Raw, c_index, c_string};
use crate::object::{self, object};
use crate::{DimType, Error, Result, ScheduleNodeType, context};

/// The options of this thread's context.
pub struct Options;

include!(concat!(env!("OUT_DIR"), "/api.rs"));

impl Id {
    /// An identifier without a user pointer: equal names give equal identifiers and stable hashes.
    pub fn new(name: &str) -> Self {
        unsafe extern "C" {
            fn isl_id_alloc(context: Raw, name: *const c_char, user: Raw) -> Raw;
        }
        let Some(name) = c_string(name) else { return Self::failure() };
        // SAFETY: isl copies the name and gives a new reference.
        unsafe { Self::from_isl(isl_id_alloc(context::raw(), name.as_ptr(), std::ptr::null_mut())) }
    }
}

macro_rules! pieces {
    ($function:ident, $value:ident, $foreach:ident) => {
        impl $function {
            /// The disjoint parts of the domain, each with the function's value on it.
            pub fn pieces(&self) -> Result<Vec<(Set, $value)>> {
                type Pieces = Vec<(Set, $value)>;
                type Visit = extern "C" fn(Raw, Raw, &mut Pieces) -> c_int;
                #[allow(improper_ctypes, reason = "isl only hands the reference back")]
                unsafe extern "C" {
                    fn $foreach(function: Raw, visit: Visit, pieces: &mut Pieces) -> c_int;
                }
                extern "C" fn push(domain: Raw, value: Raw, pieces: &mut Pieces) -> c_int {
                    pieces.push((Set(domain), $value(value)));
                    if domain.is_null() || value.is_null() { -1 } else { 0 }
                }
                if self.is_null() {
                    return Failure::failure();
                }
                let mut pieces = Vec::new();
                // SAFETY: the function is live, and the callback owns the objects it is given.
                unsafe { Result::<()>::from_isl($foreach(self.0, push, &mut pieces)) }?;
                Ok(pieces)
            }
        }
    };
}

pieces!(PwAff, Aff, isl_pw_aff_foreach_piece);
pieces!(PwMultiAff, MultiAff, isl_pw_multi_aff_foreach_piece);
