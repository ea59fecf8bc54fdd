//! Every option, in one table.

mod parse;
mod value;

pub use parse::{PREFIXES, record_argument};
pub use value::{Backend, Granularity, PassName, SearchName, VectorBytes};

use regex_lite::Regex;
use value::OptionValue;

/// One option, as the parser and the host's `--help` see it.
pub struct Row {
    pub name: &'static str,
    pub help: &'static str,
    /// Whether the name alone turns it on.
    pub is_flag: bool,
    set: fn(&mut Options, &str) -> Result<(), String>,
}

/// A row is `"name" field: Type = default`, then `, named: default` where the named passes differ.
macro_rules! options {
    ($(#[doc = $help:literal] $name:literal $field:ident: $type:ty = $default:expr
        $(, named: $named:expr)?;)*) => {
        /// The settings of one pass. The default is that of `lory`.
        #[derive(Clone, Debug)]
        pub struct Options {
            $(#[doc = $help] pub $field: $type,)*
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Options {
            /// The defaults of the passes that have Polly's names.
            pub fn for_named_passes() -> Self {
                Self { $($($field: $named,)?)* ..Self::default() }
            }
        }

        pub const TABLE: &[Row] = &[$(Row {
            name: $name,
            help: $help,
            is_flag: <$type>::IS_FLAG,
            set: |options, text| options.$field.set(text),
        },)*];
    };
}

options! {
    /// Optimize functions that are not annotated
    "polly" enabled: bool = true;
    /// Model nests that are unlikely to gain
    "polly-process-unprofitable" process_unprofitable: bool = false, named: true;
    /// Name statements, arrays and parameters after LLVM's values
    "polly-use-llvm-names" use_llvm_names: bool = false, named: true;
    /// Run only on functions that match one of these regular expressions
    "polly-only-func" only_functions: Vec<Regex> = Vec::new();
    /// Skip functions that match one of these regular expressions
    "polly-ignore-func" ignored_functions: Vec<Regex> = Vec::new();
    /// How basic blocks are split into statements: bb, scalar-indep or store
    "polly-stmt-granularity" granularity: Granularity = Granularity::Store,
        named: Granularity::ScalarIndependence;
    /// Load invariant values once, before the nest
    "polly-invariant-load-hoisting" invariant_load_hoisting: bool = true, named: false;
    /// Model reads of scalars that the nest does not write
    "polly-analyze-read-only-scalars" analyze_read_only_scalars: bool = false, named: true;
    /// Assume that the main loops are not empty, and model only what the results depend on
    "lory-simplify-model" simplify_model: bool = true, named: false;
    /// Give a remark for every part of a nest that is rejected, not only for the whole
    "lory-report-parts" report_parts: bool = false;
    /// Assume that error paths are not taken, and check that at run time
    "polly-allow-error-blocks" allow_error_blocks: bool = true;
    /// Model branches on data
    "polly-allow-nonaffine-branches" allow_nonaffine_branches: bool = true;
    /// Analyze array contents in order to forward loads
    "polly-optree-analyze-known" optree_analyze_known: bool = true;
    /// Replace PHIs by their incoming values in that analysis
    "polly-optree-normalize-phi" optree_normalize_phi: bool = false;
    /// Budget of isl operations for that analysis; 0 means no limit
    "polly-optree-max-ops" optree_max_ops: u64 = 1_000_000;
    /// Cache tile sizes, outermost loop first, in place of the computed ones
    "polly-tile-sizes" tile_sizes: Vec<std::num::NonZeroU32> = Vec::new();
    /// Run fast versions on several threads; the program must link an OpenMP runtime
    "polly-parallel" parallel: bool = false;
    /// Number of threads; 0 leaves it to the runtime and OMP_NUM_THREADS
    "polly-num-threads" threads: u32 = 0;
    /// The OpenMP runtime's interface: GNU, which both runtimes offer, or LLVM
    "polly-omp-backend" backend: Backend = Backend::Gnu;
    /// Run the fast version whatever the profitability check and the cost model say
    "lory-force" force: bool = false;
    /// Use tiny cache tiles, so that small tests cross tile boundaries
    "lory-tiny-tiles" tiny_tiles: bool = false;
    /// Budget of isl operations for each pass and each candidate plan of a nest; 0 means no limit
    "lory-max-ops" max_ops: u64 = 5_000_000;
    /// In portable x86-64 code, compile fast versions for AVX2 and test the processor at run time
    "lory-cpu-dispatch" cpu_dispatch: bool = true;
    /// Width of a vector in bytes, in place of the target's; 0 means no vectors
    "lory-vector-bytes" vector_bytes: Option<VectorBytes> = None;
    /// Number of vector registers, in place of the target's
    "lory-vector-registers" vector_registers: Option<u32> = None;
    /// Size of one core's first-level data cache, in place of the target's
    "lory-l1-bytes" l1_bytes: Option<u64> = None;
    /// Size of one core's second-level cache, in place of the target's
    "lory-l2-bytes" l2_bytes: Option<u64> = None;
    /// Size of the last-level cache, in place of the target's
    "lory-l3-bytes" l3_bytes: Option<u64> = None;
    /// Print each nest's model and assumptions to standard error
    "lory-print-model" print_model: bool = false;
    /// Print each nest's plan to standard error
    "lory-print-plan" print_plan: bool = false;
    /// Print the IR, the candidate plans or the loop AST after these passes, or after all
    "lory-print-after" print_after: Vec<PassName> = Vec::new();
    /// Leave out these searches for a plan: vectorize, schedule
    "lory-skip-searches" skipped_searches: Vec<SearchName> = Vec::new();
    /// Have the program say, when it exits, how often each version ran and which check failed
    "lory-report" report: bool = false;
    /// Have the program run both versions of each nest and stop at the first difference
    "lory-verify" verify: bool = false;
}

impl Options {
    /// The number of isl operations that one step may use.
    pub fn budget(&self) -> u64 {
        if self.max_ops == 0 { u64::MAX } else { self.max_ops }
    }

    /// Whether `-lory-print-after` names this pass.
    pub fn prints_after(&self, pass_name: &str) -> bool {
        self.print_after.iter().any(|name| name.0 == pass_name || *name == PassName::ALL)
    }

    /// Whether `-polly-only-func` and `-polly-ignore-func` let this function through.
    pub fn selects(&self, function: &str) -> bool {
        let matches = |patterns: &[Regex]| patterns.iter().any(|regex| regex.is_match(function));
        (self.only_functions.is_empty() || matches(&self.only_functions))
            && !matches(&self.ignored_functions)
    }
}
