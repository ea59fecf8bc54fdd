//! A private, static build of isl behind a safe, owning API generated from isl's headers.
//!
//! Names keep isl's spelling less the type prefix: `isl_set_intersect(a, b)` is `a.intersect(b)`.
//! A keyword gains an underscore (`mod_`). The `isl_ctx` is implicit, one per thread.
//!
//! | In isl | Here |
//! |---|---|
//! | `__isl_take` | `self`, or `impl Into<T>`: a `T`, a `&T`, or a type that widens to `T` |
//! | `__isl_keep` | `&self` or `&T` |
//! | positions and counts | `usize` |
//! | `isl_bool`, `isl_size`, `isl_stat` | `Result<bool>`, `Result<usize>`, `Result<()>` |
//! | a name, or the result of `find_dim_*` | `Option` |
//!
//! A failed operation gives a null object, and so does any operation on one. The failure surfaces
//! at the first `Result`, which `checked` gives at any point. A plain number read from null is zero.

mod api;
mod context;
mod convert;
mod enums;
mod helpers;
mod object;

pub use api::*;
pub use context::{Error, Result, ensure_budget, operations_used, with_budget};
pub use enums::{DimType, ScheduleNodeType};
