//! One run of the comparison: batches of programs, on several threads, added up in one report.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::config::BuildConfig;
use super::diagnostics::{Failure, Remark};
use super::generate::Generator;
use super::program::{Case, Program};
use super::report::Report;
use super::shrink::shrink;
use super::toolchain::{Runtime, Toolchain};
use super::trial::{Trial, save_reproducer};
use super::{Parameters, csmith};
use crate::compile::Machine;
use crate::{packages, process, workspace};

/// Nests in one file, which share the start-up of the compilers and the linker.
const BATCH_SIZE: u64 = 16;

pub struct Campaign<'a> {
    parameters: &'a Parameters,
    plugin: &'a Path,
    /// Holds the runtime and the failing programs.
    output_directory: PathBuf,
    runtime: Runtime,
    report: Mutex<Report>,
    failure_count: AtomicUsize,
}

impl<'a> Campaign<'a> {
    pub fn run(parameters: &'a Parameters, plugin: &'a Path) -> Result<Report> {
        packages::ensure(&[
            packages::FORTRAN,
            packages::TEST,
            if parameters.csmith { packages::CSMITH } else { &[] },
            if parameters.aarch64 { packages::AARCH64 } else { &[] },
        ])?;
        let default_directory = workspace::target_dir().join("fuzz");
        let output_directory =
            std::path::absolute(parameters.output.as_ref().unwrap_or(&default_directory))?;
        let runtime = if parameters.aarch64 {
            Runtime::build(output_directory.join("runtime-aarch64"), Machine::Aarch64)?
        } else {
            Runtime::build(output_directory.join("runtime"), Machine::Baseline)?
        };
        let (report, failure_count) = Default::default();
        let campaign =
            Self { parameters, plugin, output_directory, runtime, report, failure_count };

        let batch_size = if parameters.csmith { 1 } else { BATCH_SIZE };
        let threads = rayon::ThreadPoolBuilder::new().num_threads(parameters.jobs).build()?;
        threads.install(|| {
            (0..parameters.count.div_ceil(batch_size)).par_bridge().try_for_each(|batch_index| {
                let config = BuildConfig::random(parameters, batch_index);
                let first = batch_index * batch_size;
                if parameters.csmith {
                    campaign.run_csmith_program(config, first)?;
                } else {
                    campaign.run_batch(&config, first..parameters.count.min(first + batch_size))?;
                }
                process::progress(&campaign.lock_report().summary());
                anyhow::Ok(())
            })
        })?;
        process::progress("");
        Ok(std::mem::take(&mut campaign.lock_report()))
    }

    fn lock_report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().expect("no thread panicked")
    }

    fn run_batch(&self, config: &BuildConfig, numbers: Range<u64>) -> Result<()> {
        let toolchain = Toolchain { plugin: self.plugin, runtime: &self.runtime, config };
        let generator = Generator::new(&self.parameters.family)?;
        let cases: Vec<_> = numbers
            .map(|number| generator.generate_case(self.parameters.seed, number, config.language))
            .collect();
        for (case, result) in cases.iter().zip(compare_cases(toolchain, &cases)?) {
            let mut features = case.list_features();
            features.extend(config.is_instrumented.then_some("monitored accesses"));
            self.lock_report().record(&case.family, &features, &result.remarks);
            if let Some(failure) = result.failure {
                self.shrink_and_save(toolchain, case.clone(), failure)?;
            }
        }
        Ok(())
    }

    fn shrink_and_save(
        &self,
        toolchain: Toolchain,
        mut case: Case,
        mut failure: Failure,
    ) -> Result<()> {
        let find_same_failure = |case: &Case| {
            let result = compare_cases(toolchain, slice::from_ref(case)).ok()?.pop()?;
            result.failure.filter(|other| other.kind == failure.kind)
        };
        if !failure.kind.is_hang()
            && self.failure_count.fetch_add(1, Ordering::Relaxed) < self.parameters.shrink
        {
            case = shrink(case, |case| find_same_failure(case).is_some());
            failure = find_same_failure(&case).unwrap_or(failure);
        }
        let name = format!("nest-{}-{}", self.parameters.seed, case.number);
        let program = Program::emit(slice::from_ref(&case));
        self.save_failure(toolchain, &name, &program, Some(case.number), &failure)
    }

    fn save_failure(
        &self,
        toolchain: Toolchain,
        name: &str,
        program: &Program,
        case: Option<u64>,
        failure: &Failure,
    ) -> Result<()> {
        let directory = self.output_directory.join(name);
        save_reproducer(toolchain, program, case, failure, &directory)?;
        process::progress("");
        eprintln!("{:?}: {}", failure.kind, directory.display());
        self.lock_report().failures.push((failure.kind, directory));
        Ok(())
    }

    fn run_csmith_program(&self, mut config: BuildConfig, number: u64) -> Result<()> {
        config.flags.push(csmith::INCLUDE_FLAG.to_owned());
        let toolchain = Toolchain { plugin: self.plugin, runtime: &self.runtime, config: &config };
        let seed = self.parameters.seed.wrapping_mul(1_000_000).wrapping_add(number);
        let program = csmith::generate_program(seed)?;
        let failure = match Trial::build(toolchain, &program)? {
            Ok(trial) if !trial.terminates(csmith::TIMEOUT)? => return Ok(()),
            Ok(trial) => {
                let remarks = trial.remarks.iter().filter(|remark| !remark.in_header);
                self.lock_report().record("csmith", &[], &remarks.cloned().collect::<Vec<_>>());
                let difference = trial.compare(None, || program.clone())?;
                difference.or(trial.remarks.iter().find_map(Remark::to_failure))
            }
            Err(failure) => Some(failure),
        };
        failure.map_or(Ok(()), |failure| {
            self.save_failure(toolchain, &format!("csmith-{seed}"), &program, None, &failure)
        })
    }
}

struct CaseResult {
    remarks: Vec<Remark>,
    failure: Option<Failure>,
}

/// Compiles the cases as one file, or one by one if the compiler fails on that.
fn compare_cases(toolchain: Toolchain, cases: &[Case]) -> Result<Vec<CaseResult>> {
    let program = Program::emit(cases);
    let trial = match Trial::build(toolchain, &program)? {
        Ok(trial) => trial,
        Err(failure) if cases.len() == 1 => {
            return Ok(vec![CaseResult { remarks: Vec::new(), failure: Some(failure) }]);
        }
        Err(failure) => {
            let results = cases.chunks(1).map(|case| Ok(compare_cases(toolchain, case)?.remove(0)));
            let mut results = results.collect::<Result<Vec<_>>>()?;
            if results.iter().all(|result| result.failure.is_none()) {
                let detail = format!("only together with the next nests\n{}", failure.detail);
                results[0].failure = Some(Failure { detail, ..failure });
            }
            return Ok(results);
        }
    };
    let compare_case = |(index, case): (usize, &Case)| {
        // A remark in a header, or without a line, counts for the first case.
        let is_own = |remark: &&Remark| {
            let owner = program.lines.iter().position(|lines| lines.contains(&remark.line));
            owner.filter(|_| !remark.in_header).unwrap_or(0) == index
        };
        let remarks: Vec<_> = trial.remarks.iter().filter(is_own).cloned().collect();
        let isolate_case = || Program::emit(slice::from_ref(case));
        let difference = trial.compare(Some(case.number), isolate_case).with_context(|| {
            let Program { kernels, driver, .. } = isolate_case();
            format!(
                "the generator made an invalid program:\n{kernels}{}",
                driver.unwrap_or_default()
            )
        })?;
        let failure = difference.or(remarks.iter().find_map(Remark::to_failure));
        Ok(CaseResult { remarks, failure })
    };
    cases.iter().enumerate().map(compare_case).collect()
}
