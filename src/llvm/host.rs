//! The host's command line, output and time trace.

use std::ffi::{c_int, c_void};
use std::io::{Write, stderr};
use std::sync::Once;

use super::ffi::Text;
use crate::diagnostics::statistics;
use crate::options;

type Callback = extern "C" fn(Text, Text);

unsafe extern "C" {
    fn LoryRemoveOptions(prefix: Text);
    fn LoryHasOption(name: Text) -> bool;
    fn LoryAddOption(name: Text<'static>, help: Text<'static>, needs_value: bool, given: Callback);
    fn LoryAddOptionPrefix(prefix: Text<'static>, given: Callback);
    fn LoryPrint(text: Text);
    fn LoryDemangle(
        symbol: Text,
        result: *mut c_void,
        report: unsafe extern "C" fn(*mut c_void, Text),
    );
    safe fn LoryStatisticsEnabled() -> bool;
    fn LoryBeginTrace(name: Text) -> *mut c_void;
    fn LoryEndTrace(scope: *mut c_void);
    safe fn atexit(callback: extern "C" fn()) -> c_int;
    safe fn _exit(status: c_int) -> !;
}

/// Writes to the host's standard output.
pub fn print(text: &str) {
    // SAFETY: the text outlives the call.
    unsafe { LoryPrint(text.into()) }
}

/// Writes to standard error. Unlike `eprint!`, it does not panic when that is closed.
pub fn print_to_stderr(text: &str) {
    stderr().write_all(text.as_bytes()).ok();
}

/// The source name of a C++, Rust or Fortran function. Any other `symbol` is returned unchanged.
pub fn demangle(symbol: &str) -> String {
    unsafe extern "C" fn report(result: *mut c_void, name: Text) {
        // SAFETY: `result` is the variable below.
        unsafe { *result.cast::<String>() = name.read().into_owned() }
    }
    // flang writes names in lower case, and `P` before that of the procedure.
    if let Some((_, name)) = symbol.strip_prefix("_Q").and_then(|rest| rest.rsplit_once('P')) {
        return name.to_owned();
    }
    let mut name = symbol.to_owned();
    // Unit tests have no host.
    if !cfg!(test) {
        // SAFETY: the symbol and the result outlive the call.
        unsafe { LoryDemangle(symbol.into(), std::ptr::from_mut(&mut name).cast(), report) };
    }
    name
}

/// Exits the host on a usage error, with one line and no stack dump.
pub fn exit_with_error(message: &str) -> ! {
    print_to_stderr(&format!("lory: error: {message}\n"));
    _exit(1)
}

/// Runs a stage, which `-ftime-trace` shows under this name.
pub fn traced<T>(name: &str, stage: impl FnOnce() -> T) -> T {
    struct TraceScope(*mut c_void);
    impl Drop for TraceScope {
        fn drop(&mut self) {
            // SAFETY: the scope is ended once.
            unsafe { LoryEndTrace(self.0) }
        }
    }
    // Unit tests have no host.
    if cfg!(test) {
        return stage();
    }
    // SAFETY: LLVM copies the name.
    let _scope = TraceScope(unsafe { LoryBeginTrace(name.into()) });
    stage()
}

/// Takes over the built-in Polly's options, which keeps it off, and adds the rest of the table.
pub(super) fn register_options() {
    // SAFETY: the names and help texts are static, and no name is registered twice.
    unsafe {
        // Another copy of the plugin has registered them.
        if LoryHasOption(options::PREFIXES[0].into()) {
            return;
        }
        LoryRemoveOptions("polly".into());
        for row in options::TABLE {
            LoryAddOption(row.name.into(), row.help.trim().into(), !row.is_flag, record_option);
        }
        let (name, help) = ("lory".into(), "The same as -polly".into());
        LoryAddOption(name, help, false, record_option);
        for prefix in options::PREFIXES {
            LoryAddOptionPrefix(prefix.into(), record_option);
        }
    }
}

/// `name` may be a bare prefix, with the rest of the argument in `value`.
extern "C" fn record_option(name: Text, value: Text) {
    let (name, value) = (name.read(), value.read());
    let separator = if value.is_empty() || options::PREFIXES.contains(&&*name) { "" } else { "=" };
    options::record_argument(format!("{name}{separator}{value}"));
}

/// A release build of LLVM prints no statistics, so under `-stats` Lory prints its own.
pub(super) fn report_statistics_at_exit() {
    extern "C" fn report() {
        print_to_stderr(&statistics::report());
    }
    static ARMED: Once = Once::new();
    if LoryStatisticsEnabled() {
        ARMED.call_once(|| _ = atexit(report));
    }
}
