//! The builds with Lory that each program is tested in.

use super::ProgramKind;
use super::directives::Directives;
use super::expectations::Expectations;
use crate::compile::{
    FORCED, Language, Machine, Source, TARGETS, TINY_STRIPS, TINY_TILES, VECTORIZED, strings,
};

/// One C program in this many also runs on AArch64.
const AARCH64_INTERVAL: usize = 5;

/// One build of a program with Lory.
pub struct Variant {
    pub machine: Machine<'static>,
    /// Compiler flags, which the reference build gets too.
    pub flags: Vec<String>,
    pub options: Vec<String>,
    pub expectations: Expectations,
}

impl Variant {
    fn new(
        (machine, target_options): (Machine<'static>, &[&str]),
        mode_options: &[&str],
        directives: &Directives,
        expectations: Expectations,
    ) -> Self {
        let mut options = strings(&[mode_options, target_options].concat());
        options.extend_from_slice(&directives.options);
        if !expectations.fast_versions.is_empty() {
            options.push("-lory-report".to_owned());
        }
        Self { machine, flags: directives.flags.clone(), options, expectations }
    }
}

pub fn create_variants(
    source: &Source,
    kind: ProgramKind,
    directives: &Directives,
) -> Vec<Variant> {
    match kind {
        ProgramKind::Fault => create_fault_variants(directives),
        ProgramKind::Test | ProgramKind::Benchmark => create_mode_variants(source, directives),
    }
}

/// The counters of `-lory-report` are atomic operations that change the generated code, so the
/// first variant has none.
fn create_fault_variants(directives: &Directives) -> Vec<Variant> {
    let mut expectations =
        vec![Expectations { fast_versions: Vec::new(), ..directives.default.clone() }];
    if !directives.default.fast_versions.is_empty() {
        expectations.push(directives.default.for_any_target());
    }
    let create = |expected| Variant::new((Machine::Baseline, &[]), &[], directives, expected);
    expectations.into_iter().map(create).collect()
}

/// Pairs each mode with a different target. A hash of the program's name selects the pairing.
fn create_mode_variants(source: &Source, directives: &Directives) -> Vec<Variant> {
    let name_hash: usize = source.name().bytes().map(usize::from).sum();
    let modes = [
        (&[][..], directives.default.clone()),
        (FORCED, directives.forced.clone()),
        (TINY_TILES, directives.forced.for_any_target()),
        (TINY_STRIPS, directives.forced.for_any_target()),
        (VECTORIZED, Expectations::default()),
    ];
    let mut variants = Vec::new();
    for (index, (mode_options, expectations)) in modes.into_iter().enumerate() {
        // Remarks and the cost model's decisions depend on the target, so they are checked on one.
        let is_target_specific = expectations != expectations.for_any_target()
            || (mode_options.is_empty() && !expectations.fast_versions.is_empty());
        let target = if is_target_specific {
            (Machine::AVX2, &[][..])
        } else {
            TARGETS[(name_hash + index) % TARGETS.len()]
        };
        variants.push(Variant::new(target, mode_options, directives, expectations));
    }
    let is_portable = source.language == Language::C && directives.flags.is_empty();
    if cfg!(target_arch = "x86_64") && is_portable && name_hash.is_multiple_of(AARCH64_INTERVAL) {
        let expectations = directives.forced.for_any_target();
        variants.push(Variant::new((Machine::Aarch64, &[]), FORCED, directives, expectations));
    }
    // lld is faster than GNU ld.
    if matches!(source.language, Language::C | Language::Cxx | Language::Fortran) {
        variants.iter_mut().for_each(|variant| variant.flags.push("-fuse-ld=lld".to_owned()));
    }
    variants
}
