//! Chooses the language, target, mode and flags of one batch.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::{KernelLanguage, Parameters, Pick, Random};
use crate::compile::{
    FORCED, Language, Machine, TARGETS, TINY_STRIPS, TINY_TILES, VECTORIZED, strings,
};

/// Operation budgets with their weights. A few nests take most of the time. Small budgets stop
/// those early, in every stage and at arbitrary points; one batch in ten has the default.
const BUDGETS: &[(Option<u32>, u32)] = &[(Some(250_000), 7), (Some(700_000), 2), (None, 1)];
/// Makes LLVM emit fewer copies of each loop after Lory has run, which saves a tenth of the time.
const COMPACT_CODE_FLAGS: [&str; 6] = [
    "-mllvm",
    "-unroll-runtime=false",
    "-mllvm",
    "-force-vector-interleave=1",
    "-mllvm",
    "-enable-epilogue-vectorization=false",
];

pub struct BuildConfig {
    pub language: Language,
    pub machine: Machine<'static>,
    /// Lory's options.
    pub options: Vec<String>,
    /// The compiler's flags, with and without Lory.
    pub flags: Vec<String>,
    /// Whether each load and store of the kernels calls runtime/monitor.c.
    pub is_instrumented: bool,
}

impl BuildConfig {
    /// The result depends on `parameters` and `batch_index` alone. The language and the
    /// instrumentation alternate, so that any ten consecutive batches have each combination.
    pub fn random(parameters: &Parameters, batch_index: u64) -> Self {
        let mut random = Random::seed_from_u64(!parameters.seed);
        random.set_stream(batch_index);
        // The cross toolchain has neither an OpenMP nor a Fortran runtime.
        let is_c_only = parameters.aarch64 || parameters.csmith;
        let language = match parameters.language {
            Some(KernelLanguage::Fortran) => Language::Fortran,
            None if !is_c_only && batch_index % 5 == 2 => Language::Fortran,
            _ => Language::C,
        };
        let threads = if parameters.aarch64 { TINY_TILES } else { TINY_STRIPS };
        let modes = [
            TINY_TILES,
            TINY_TILES,
            TINY_TILES,
            threads,
            FORCED,
            FORCED,
            VECTORIZED,
            VECTORIZED,
            &[],
        ];
        let mode = random.pick(&modes);
        let (machine, target) = random.pick(TARGETS);
        let mut options = strings(&[mode, target].concat());
        if parameters.csmith {
            options.push("-polly-process-unprofitable".to_owned());
        } else {
            let (budget, _) = BUDGETS
                .choose_weighted(&mut random, |entry| entry.1)
                .expect("the weights are positive");
            options.extend(budget.map(|operations| format!("-lory-max-ops={operations}")));
        }
        let mut flags = random_flags(language, &mut random);
        if parameters.aarch64 {
            // LLVM would otherwise unfuse the multiply-adds of sums in the loops that Lory rejects.
            flags.extend(strings(&["-mllvm", "-force-ordered-reductions=false"]));
        }
        let has_sanitizer = parameters.flags.iter().any(|flag| flag.starts_with("-fsanitize"));
        Self {
            language,
            machine: if parameters.aarch64 { Machine::Aarch64 } else { machine },
            options: [options, parameters.options.clone()].concat(),
            flags: [flags, parameters.flags.clone()].concat(),
            is_instrumented: batch_index % 2 == 1 && !parameters.csmith && !has_sanitizer,
        }
    }
}

fn random_flags(language: Language, random: &mut Random) -> Vec<String> {
    let mut flags = vec!["-w"];
    let mut optional_flags = vec!["-fwrapv", "-g"];
    if language == Language::C {
        flags.push(random.pick(&["-ffp-contract=off", "-ffp-contract=on", "-ffp-contract=on"]));
        optional_flags.extend(["-fno-math-errno", "-fno-strict-aliasing"]);
    }
    flags.extend(optional_flags.into_iter().filter(|_| random.random_ratio(1, 8)));
    if random.random_ratio(3, 4) {
        flags.extend(COMPACT_CODE_FLAGS);
    }
    strings(&flags)
}
