//! The plugin's entry point, and the callbacks through which LLVM's pass manager runs Rust.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use inkwell::llvm_sys::core::LLVMGetVersion;

use super::ffi::{RawFunction, Text};
use super::{Function, Remark, host};
use crate::diagnostics::panics;

const LLVM_MAJOR: &str = env!("LORY_LLVM_MAJOR");
const PLUGIN_API_VERSION: u32 = if cfg!(feature = "llvm22") { 2 } else { 1 };

/// Where in a pipeline a pass stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// It may add functions and change others than the one it visits.
    Module,
    Function,
}

/// Where in the default pipeline a pass can join.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code, reason = "the shim makes them")]
pub enum ExtensionPoint {
    PipelineStart,
    /// After inlining and before vectorization.
    OptimizerEarly,
    OptimizerLast,
}

/// A pass, which visits one function at a time.
pub struct Pass {
    /// How a pipeline spells it.
    pub text: String,
    /// Returns whether the IR changed. It must leave no stale analysis behind.
    pub run: Box<dyn Fn(&Function) -> bool>,
}

/// The passes that the plugin offers.
pub struct Registry {
    /// The pass for one element of a pipeline, if it is ours.
    pub parse: fn(&str, Level) -> Option<Pass>,
    /// The module pass to add to the default pipeline at this speed level and size level.
    pub default_pass: fn(ExtensionPoint, u32, u32) -> Option<Pass>,
    /// Runs on each function that a module pass has added.
    pub clean_up: fn(&Function),
}

static REGISTRY: OnceLock<Registry> = OnceLock::new();

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(feature = "llvm22")]
    before_code_generation: *const c_void,
}

#[repr(C)]
struct Callbacks {
    parse: extern "C" fn(Text, bool) -> Option<Box<Pass>>,
    default_pass: extern "C" fn(ExtensionPoint, u32, u32) -> Option<Box<Pass>>,
    run: extern "C" fn(&Pass, RawFunction) -> bool,
    clean_up: extern "C" fn(RawFunction),
    text: extern "C" fn(&Pass) -> Text,
    drop: extern "C" fn(Box<Pass>),
}

static CALLBACKS: Callbacks = Callbacks {
    parse: parse_pass,
    default_pass,
    run: run_pass,
    clean_up,
    text: pass_text,
    drop: drop_pass,
};

unsafe extern "C" {
    #[allow(improper_ctypes, reason = "a pass is opaque to the shim")]
    safe fn LorySetCallbacks(callbacks: &'static Callbacks);
    fn LoryRegisterPasses(builder: *mut c_void);
}

/// Defines the library's entry point, for the given [`Registry`].
#[macro_export]
macro_rules! export_plugin {
    ($registry:expr) => {
        #[allow(unsafe_code)]
        #[unsafe(export_name = "llvmGetPassPluginInfo")]
        extern "C" fn plugin_info() -> $crate::llvm::PluginInfo {
            $crate::llvm::PluginInfo::new($registry)
        }
    };
}

impl PluginInfo {
    pub fn new(registry: Registry) -> Self {
        REGISTRY.get_or_init(|| registry);
        Self {
            api_version: PLUGIN_API_VERSION,
            name: c"Lory".as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register: LoryRegisterPasses,
            #[cfg(feature = "llvm22")]
            before_code_generation: std::ptr::null(),
        }
    }
}

/// Options must exist before the host parses its own, which can be before it calls the entry point.
#[cfg_attr(not(test), used, unsafe(link_section = ".init_array"))]
#[cfg_attr(test, allow(dead_code))]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the C API is the same in every version.
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if major.to_string() != LLVM_MAJOR {
        host::exit_with_error(&format!(
            "this plugin was built for LLVM {LLVM_MAJOR}, but the compiler has LLVM {major}"
        ));
    }
    panics::silence();
    LorySetCallbacks(&CALLBACKS);
    host::register_options();
}

fn create(make: impl FnOnce(&Registry) -> Option<Pass>) -> Option<Box<Pass>> {
    host::report_statistics_at_exit();
    panics::catch(|| make(REGISTRY.get()?)).ok()?.map(Box::new)
}

extern "C" fn parse_pass(text: Text, on_module: bool) -> Option<Box<Pass>> {
    let level = if on_module { Level::Module } else { Level::Function };
    create(|registry| (registry.parse)(&text.read(), level))
}

extern "C" fn default_pass(
    point: ExtensionPoint,
    speed_level: u32,
    size_level: u32,
) -> Option<Box<Pass>> {
    create(|registry| (registry.default_pass)(point, speed_level, size_level))
}

extern "C" fn run_pass(pass: &Pass, raw: RawFunction) -> bool {
    visit(raw, &pass.run)
}

extern "C" fn clean_up(raw: RawFunction) {
    visit(raw, |function| REGISTRY.get().map(|registry| (registry.clean_up)(function)).is_some());
}

fn visit(raw: RawFunction, run: impl FnOnce(&Function) -> bool) -> bool {
    // SAFETY: the pass manager keeps both alive during the call.
    let function = unsafe { Function::from_raw(raw) };
    panics::catch(|| run(&function)).unwrap_or_else(|message| {
        function.invalidate_analyses();
        crate::diagnostics::remarks::warn_of_internal_error(&function, &message);
        let remark = Remark::missed("InternalError").text("internal error: ");
        remark.argument("Error", message).emit(&function);
        true
    })
}

extern "C" fn pass_text(pass: &Pass) -> Text<'_> {
    pass.text.as_str().into()
}

extern "C" fn drop_pass(_pass: Box<Pass>) {}
