//! Counters that `-stats` prints.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Counters = BTreeMap<(&'static str, &'static str), usize>;

fn counters() -> MutexGuard<'static, Counters> {
    static COUNTERS: Mutex<Counters> = Mutex::new(BTreeMap::new());
    COUNTERS.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    static IS_COUNTING: Cell<bool> = const { Cell::new(true) };
}

/// Repeats work that has been counted before.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_COUNTING.set(self.0);
        }
    }
    let _restore = Restore(IS_COUNTING.replace(false));
    work()
}

/// Adds to a pass's counter, which its description identifies.
pub fn add(pass: &'static str, description: &'static str, count: usize) {
    if count > 0 && IS_COUNTING.get() {
        *counters().entry((pass, description)).or_default() += count;
    }
}

/// The counters that are not zero, in LLVM's layout.
pub fn report() -> String {
    let line = |((pass, description), count)| format!("{count:>6} {pass} - {description}\n");
    counters().clone().into_iter().map(line).collect()
}
