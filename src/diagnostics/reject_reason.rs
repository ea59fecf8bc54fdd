//! Why a nest is left as it was, in the user's terms.

use thiserror::Error;

use crate::llvm::demangle;

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum RejectReason {
    #[error("it calls `{}`, which may have side effects", demangle(.0))]
    Call(String),
    #[error("it calls `{0}`, which may set errno")]
    Errno(String),
    #[error("it has inline assembly or calls through a pointer")]
    IndirectCall,
    #[error("a loop has a `{0}` hint, and so is left to LLVM")]
    Hint(&'static str),
    #[error("it has a volatile or atomic access")]
    OrderedAccess,
    #[error("it allocates on the stack")]
    StackAllocation,
    #[error("it has an instruction or a type that Lory cannot model")]
    Unsupported,
    #[error("it is entered or left by a computed goto, an asm goto or an exception")]
    UnsupportedControlFlow,
    #[error("the end of a loop depends on data, or is not linear in the loop counters")]
    LoopBound,
    #[error("it may leave early or take an error path, depending on data; test before the loops")]
    DataDependentExit,
    #[error("a branch depends on data")]
    DataDependentBranch,
    #[error("a later loop runs only under a condition")]
    ConditionalLoop,
    #[error("an address depends on data that the loops read")]
    IndirectAddress,
    #[error("a subscript is not linear in the loop counters")]
    Subscript,
    #[error("accesses run from one row of an array into the next")]
    CrossesRows,
    #[error("a block is copied or filled in a way that does not match the array's elements")]
    BlockTransfer,
    #[error("a bound or a pointer is loaded where that cannot be done early; copy it to a local")]
    GuardedLoad,
    #[error("the loops overwrite a bound or a pointer that they use")]
    OverwrittenBound,
    #[error("the fast version could never run: it would need {0}")]
    NeverValid(&'static str),
    #[error("it has more than {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
    #[error("it computes in x87 registers, whose rounding would change")]
    ExcessPrecision,
    #[error("it stores nothing")]
    NoStores,
    #[error("no faster order was found")]
    Unprofitable,
    /// The costs are in cycles, for assumed trip counts.
    #[error(
        "no faster order was found; estimated cycles: {best:.1e} for the best plan, {original:.1e} for the original"
    )]
    InsufficientGain { best: u64, original: u64 },
    #[error("its function has irreducible control flow, such as a goto into a loop")]
    IrreducibleControlFlow,
    /// A fixed limit of the front end, which no option raises.
    #[error("its bounds and subscripts are too complex to model")]
    ModelingLimit,
    #[error("an inner loop may be skipped, depending on data; if that is rare, try -lory-force")]
    SkippedLoop,
    #[error("it is too complex for the budget; raise -lory-max-ops")]
    Budget,
    #[error("of an internal error, which is worth reporting: {0}")]
    Internal(String),
}

impl RejectReason {
    /// The name of the variant, which identifies its remarks in optimization records.
    pub fn remark_name(&self) -> String {
        format!("{self:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
    }

    pub fn is_internal(&self) -> bool {
        matches!(self, Self::Internal(_))
    }

    /// Rejects the nest if `count` is over `limit`.
    pub fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit { Err(Self::TooLarge { what, limit }) } else { Ok(()) }
    }
}

impl From<isl_sys::Error> for RejectReason {
    fn from(error: isl_sys::Error) -> Self {
        match error {
            isl_sys::Error::Budget => Self::Budget,
            isl_sys::Error::Overflow => {
                Self::TooLarge { what: "bits in a bound or a subscript", limit: 64 }
            }
            isl_sys::Error::Isl(message) => Self::Internal(message),
        }
    }
}

impl From<inkwell::builder::BuilderError> for RejectReason {
    fn from(error: inkwell::builder::BuilderError) -> Self {
        Self::Internal(error.to_string())
    }
}
