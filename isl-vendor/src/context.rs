//! The thread's `isl_ctx`: its errors and its budget of operations.

use std::ffi::{CStr, c_char, c_int, c_ulong};
use std::fmt;

use crate::convert::{FromIsl, Raw};

const ON_ERROR_CONTINUE: c_int = 1;
const ERROR_INVALID: c_int = 5;
const ERROR_QUOTA: c_int = 6;
const UNLIMITED: u64 = u64::MAX;

unsafe extern "C" {
    fn isl_ctx_alloc() -> Raw;
    fn isl_ctx_free(context: Raw);
    fn isl_options_set_on_error(context: Raw, action: c_int) -> c_int;
    fn isl_ctx_last_error(context: Raw) -> c_int;
    fn isl_ctx_last_error_msg(context: Raw) -> *const c_char;
    fn isl_handle_error(
        context: Raw,
        error: c_int,
        message: *const c_char,
        file: *const c_char,
        line: c_int,
    );
    fn isl_ctx_get_max_operations(context: Raw) -> c_ulong;
    fn isl_ctx_set_max_operations(context: Raw, limit: c_ulong);
    fn isl_ctx_operation_counter(context: Raw) -> *mut c_ulong;
}

/// Holds a live context, which is all that the calls in its methods need to be safe.
struct Context(Raw);

thread_local! {
    static CONTEXT: Context = Context::new();
}

impl Context {
    fn new() -> Self {
        let context = Self(unsafe { isl_ctx_alloc() });
        assert!(!context.0.is_null(), "out of memory for an isl context");
        unsafe { isl_options_set_on_error(context.0, ON_ERROR_CONTINUE) };
        context.set_limit(UNLIMITED);
        context
    }

    fn used(&self) -> u64 {
        unsafe { *isl_ctx_operation_counter(self.0) }
    }

    fn set_used(&self, operations: u64) {
        unsafe { *isl_ctx_operation_counter(self.0) = operations };
    }

    /// The value of the counter at which operations start to fail.
    fn limit(&self) -> u64 {
        unsafe { isl_ctx_get_max_operations(self.0) }
    }

    fn set_limit(&self, limit: u64) {
        // To isl, zero means no limit.
        unsafe { isl_ctx_set_max_operations(self.0, limit.max(1)) };
    }

    fn is_exhausted(&self) -> bool {
        self.used() >= self.limit()
    }

    fn record_error(&self, kind: c_int, message: &'static CStr) {
        unsafe { isl_handle_error(self.0, kind, message.as_ptr(), c"".as_ptr(), 0) };
    }

    fn last_error(&self) -> Error {
        if self.is_exhausted() || unsafe { isl_ctx_last_error(self.0) } == ERROR_QUOTA {
            return Error::Budget;
        }
        let message: Option<String> = unsafe { FromIsl::from_isl(isl_ctx_last_error_msg(self.0)) };
        Error::Isl(message.unwrap_or_else(|| "unknown failure".into()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // isl keeps the context if an object still refers to it.
        unsafe { isl_ctx_free(self.0) };
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The operations allowed by [`with_budget`] ran out.
    Budget,
    /// A number does not fit 64 bits.
    Overflow,
    Isl(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The thread's latest failure.
    pub(crate) fn last() -> Self {
        CONTEXT.with(Context::last_error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Budget => formatter.write_str("the budget of isl operations ran out"),
            Self::Overflow => formatter.write_str("a number does not fit 64 bits"),
            Self::Isl(message) => write!(formatter, "isl failed: {message}"),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) fn raw() -> Raw {
    CONTEXT.with(|context| context.0)
}

pub(crate) fn record_invalid_argument(message: &'static CStr) {
    CONTEXT.with(|context| context.record_error(ERROR_INVALID, message));
}

/// Whether the budget has run out. No answer is trusted then, in case isl overlooked a failed step.
pub(crate) fn is_exhausted() -> bool {
    CONTEXT.with(Context::is_exhausted)
}

/// Fails if the budget has run out, even where a caller has passed over that error.
pub fn ensure_budget() -> Result<()> {
    if is_exhausted() { Err(Error::Budget) } else { Ok(()) }
}

/// The number of isl operations (allocations and pivots) that this thread has performed.
pub fn operations_used() -> u64 {
    CONTEXT.with(Context::used)
}

/// Runs `work`, in which isl fails with [`Error::Budget`] once it has used `max_operations`.
///
/// Budgets nest: an inner one is capped by the outer one and charged to it.
pub fn with_budget<T>(max_operations: u64, work: impl FnOnce() -> T) -> T {
    let limit = operations_used().saturating_add(max_operations).min(CONTEXT.with(Context::limit));
    let _scope = LimitScope::enter(limit);
    work()
}

/// Runs `work` free of charge, so that printing an object never makes a budget run out.
pub(crate) fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    let used = operations_used();
    let _scope = LimitScope::enter(UNLIMITED);
    let result = work();
    CONTEXT.with(|context| context.set_used(used));
    result
}

/// Restores the outer limit when dropped.
struct LimitScope {
    outer: u64,
}

impl LimitScope {
    fn enter(limit: u64) -> Self {
        CONTEXT.with(|context| {
            let outer = context.limit();
            context.set_limit(limit);
            Self { outer }
        })
    }
}

impl Drop for LimitScope {
    fn drop(&mut self) {
        CONTEXT.with(|context| {
            // A null object that leaves the scope must still be blamed on the budget.
            if context.is_exhausted() {
                context.record_error(ERROR_QUOTA, c"out of operations");
            }
            context.set_limit(self.outer);
        });
    }
}
