//! What LLVM knows about a function's target.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use inkwell::llvm_sys::LLVMCallConv;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::values::InstructionOpcode;

use super::ffi::RawFunction;
use super::{Function, Value};
use crate::options::Options;
use crate::target;
use crate::target::{FloatTypes, NO_GATHER_FEATURES, Target};

#[repr(C)]
#[derive(Default)]
struct CostFacts {
    preferred_vector_bits: u32,
    vector_registers: u32,
    is_x86: bool,
    has_divergent_branches: bool,
    has_cheap_fma: bool,
    has_c_library: bool,
    /// As with 32-bit Arm's NEON, which flushes subnormals to zero.
    has_inexact_vectors: bool,
    has_masked_stores: [bool; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct FloatFacts {
    fused_types: FloatTypes,
    excess_precision_types: FloatTypes,
}

/// Prefixes of the x86 CPUs on which AVX's masked stores may be microcoded: AMD's, and the generic
/// names, which include AMD's.
const SLOW_MASKED_STORE_CPUS: [&str; 5] = ["znver", "bdver", "btver", "x86-64", "generic"];

/// Attributes of functions in which a call is unsafe or changes the register state: interrupt
/// handlers, and AArch64 functions in streaming mode or with ZA state.
const CALL_FREE_ATTRIBUTES: [&str; 10] = [
    "interrupt",
    "signal",
    "no_caller_saved_registers",
    "aarch64_pstate_sm_enabled",
    "aarch64_pstate_sm_body",
    "aarch64_pstate_sm_compatible",
    "aarch64_new_za",
    "aarch64_in_za",
    "aarch64_out_za",
    "aarch64_inout_za",
];

const INTERRUPT_CONVENTIONS: [u32; 4] = [
    LLVMCallConv::LLVMX86INTRCallConv as u32,
    LLVMCallConv::LLVMMSP430INTRCallConv as u32,
    LLVMCallConv::LLVMAVRINTRCallConv as u32,
    LLVMCallConv::LLVMAVRSIGNALCallConv as u32,
];

unsafe extern "C" {
    fn LoryIsLibraryCall(function: RawFunction, call: LLVMValueRef) -> bool;
    fn LoryGetCostFacts(function: RawFunction, facts: &mut CostFacts);
    fn LoryGetFloatFacts(function: RawFunction, facts: &mut FloatFacts);
}

impl Function<'_> {
    fn query_cost_facts(&self) -> CostFacts {
        let mut facts = CostFacts::default();
        // SAFETY: the function and its manager are alive.
        unsafe { LoryGetCostFacts(self.raw(), &mut facts) };
        facts
    }

    /// The query instantiates a back end, so its result is cached for each subtarget.
    fn query_float_facts(&self) -> FloatFacts {
        static CACHE: Mutex<BTreeMap<String, FloatFacts>> = Mutex::new(BTreeMap::new());
        let attributes = ["target-cpu", "tune-cpu", "target-features", "use-soft-float"];
        let subtarget = attributes.map(|name| self.string_attribute(name));
        let key = format!("{} {subtarget:?}", self.triple());
        let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        *cache.entry(key).or_insert_with(|| {
            let mut facts = FloatFacts::default();
            // SAFETY: the function is alive.
            unsafe { LoryGetFloatFacts(self.raw(), &mut facts) };
            facts
        })
    }

    pub fn runs_on_gpu(&self) -> bool {
        self.query_cost_facts().has_divergent_branches
    }

    /// The C library's function that gives the address of `errno`, if the target has a known one.
    pub fn errno_locator(&self) -> Option<&'static str> {
        const LOCATORS: [(&str, &str); 7] = [
            ("-android", "__errno"),
            ("-linux", "__errno_location"),
            ("-apple-", "__error"),
            ("-freebsd", "__error"),
            ("-netbsd", "__errno"),
            ("-openbsd", "__errno"),
            ("-windows-gnu", "_errno"),
        ];
        let triple = self.triple();
        let (_, name) = LOCATORS.into_iter().find(|(system, _)| triple.contains(system))?;
        self.reaches_library(name).then_some(name)
    }

    fn triple(&self) -> String {
        self.module().get_triple().as_str().to_string_lossy().into_owned()
    }

    /// The first component of the target triple.
    pub fn architecture(&self) -> String {
        self.triple().split('-').next().unwrap_or_default().to_owned()
    }

    /// `MAP_PRIVATE | MAP_ANONYMOUS`, if the target has `mmap`.
    pub fn anonymous_map_flags(&self) -> Option<u32> {
        let triple = self.triple();
        if triple.contains("-linux") {
            let is_mips_like = triple.starts_with("mips") || triple.starts_with("xtensa");
            return Some(if is_mips_like { 0x802 } else { 0x22 });
        }
        (triple.contains("-apple-") || triple.contains("bsd")).then_some(0x1002)
    }

    /// Whether `call` reaches the C library's function of its name, according to
    /// `TargetLibraryInfo`. A function that the module defines never does.
    pub fn is_library_call(&self, call: Value) -> bool {
        // SAFETY: the function is alive, and `call` is a call.
        call.is(InstructionOpcode::Call) && unsafe { LoryIsLibraryCall(self.raw(), call.raw()) }
    }

    /// Whether generated code may add a call to this function.
    pub fn may_call_functions(&self) -> bool {
        !CALL_FREE_ATTRIBUTES.iter().any(|name| self.has_attribute(name))
            && !INTERRUPT_CONVENTIONS.contains(&self.value().get_call_conventions())
    }

    /// Whether generated code may call `mmap`, given a C library. Code in a section of its own may
    /// run while the library is inaccessible, and a nonblocking function makes no system call.
    fn may_map_memory(&self) -> bool {
        let is_in_text = self
            .value()
            .get_section()
            .is_none_or(|name| name.is_empty() || name.to_bytes().starts_with(b".text"));
        let is_nonblocking = |caller| self.sibling(caller).has_attribute("sanitize_realtime");
        is_in_text
            && self.may_call_functions()
            && self.errno_locator().is_some()
            && self.anonymous_map_flags().is_some()
            && ["mmap", "munmap", "getpid"].iter().all(|name| self.reaches_library(name))
            && !self.find_transitive_callers().into_iter().any(is_nonblocking)
    }

    /// Whether the module leaves `name` to the C library.
    fn reaches_library(&self, name: &str) -> bool {
        let module = self.module();
        module.get_global(name).is_none()
            && module.get_function(name).is_none_or(|known| known.count_basic_blocks() == 0)
    }

    pub fn target(&self, options: &Options) -> Target {
        let facts = self.query_cost_facts();
        // LLVM prefers 256 bits on most CPUs with AVX-512, for the sake of code that is only
        // partly vector code. A dense kernel gains from the full width, unless the user forbids it.
        let has_avx512 = facts.is_x86 && facts.vector_registers == 32;
        let has_vectors = facts.vector_registers > 0 && !facts.has_inexact_vectors;
        let vector_bytes = if !has_vectors || self.has_attribute("noimplicitfloat") {
            0
        } else if has_avx512 && !self.has_attribute("prefer-vector-width") {
            64
        } else {
            facts.preferred_vector_bits / 8
        };
        let cpus = ["tune-cpu", "target-cpu"].map(|name| self.string_attribute(name));
        let [l1, l2, l3] = target::cache_bytes(cpus.iter().flatten().map(String::as_str));
        let vector_bytes = options.vector_bytes.map_or(vector_bytes, |width| width.0);
        let FloatFacts { fused_types, excess_precision_types } = self.query_float_facts();
        let has_slow_avx_masks =
            cpus.iter().flatten().next().is_none_or(|cpu| {
                SLOW_MASKED_STORE_CPUS.iter().any(|prefix| cpu.starts_with(prefix))
            });
        let has_avx =
            self.string_attribute("target-features").is_some_and(|list| list.contains("+avx"));
        Target {
            added_features: if has_avx { NO_GATHER_FEATURES } else { &[] },
            baseline: None,
            vector_bytes,
            vector_registers: options.vector_registers.unwrap_or(facts.vector_registers),
            has_fma: facts.has_cheap_fma,
            fused_types,
            excess_precision_types,
            masked_stores: facts.has_masked_stores,
            has_fast_masked_stores: facts.has_masked_stores.contains(&true)
                && (!facts.is_x86 || has_avx512 || !has_slow_avx_masks),
            // On x86, `-lory-vector-bytes=64` asks for the plans of AVX-512.
            has_cross_lane_shuffles: facts.is_x86 && vector_bytes == 64,
            l1_bytes: options.l1_bytes.unwrap_or(l1),
            l2_bytes: options.l2_bytes.unwrap_or(l2),
            l3_bytes: options.l3_bytes.unwrap_or(l3),
            may_allocate: facts.has_c_library && self.may_map_memory(),
        }
    }
}
