//! Turns panics into values, so that a bug in Lory costs one nest and not the compilation.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static LAST_MESSAGE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Keeps panics off standard error, unless `LORY_BACKTRACE` is set.
pub fn silence() {
    let print = std::env::var_os("LORY_BACKTRACE").map(|_| panic::take_hook());
    panic::set_hook(Box::new(move |info| {
        LAST_MESSAGE.set(Some(info.to_string().replace('\n', " ")));
        if let Some(print) = &print {
            print(info);
        }
    }));
}

/// The result of `work`, or one line about its panic.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| LAST_MESSAGE.take().unwrap_or_else(|| "panicked".to_owned()))
}
