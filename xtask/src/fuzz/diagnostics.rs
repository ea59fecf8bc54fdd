//! The remarks of a compilation, and the ways in which a comparison fails.

use crate::compile::INTERNAL_ERROR;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FailureKind {
    CompilerCrash,
    CompilerHang,
    /// Lory caught a panic, an isl error or an illegal plan. The program is right, but Lory is not.
    InternalError,
    ProgramCrash,
    ProgramHang,
    WrongResult,
    /// A load, a store or a floating-point exception that neither `-O0` nor plain `-O3` has.
    NewLoad,
    NewStore,
    NewException,
}

impl FailureKind {
    /// The failure that runtime/monitor.c reports by `exit_code`, or else a crash.
    pub fn from_exit_code(exit_code: Option<i32>) -> Self {
        match exit_code {
            Some(10) => Self::NewLoad,
            Some(11) => Self::NewStore,
            Some(12) => Self::NewException,
            _ => Self::ProgramCrash,
        }
    }

    pub fn is_hang(self) -> bool {
        matches!(self, Self::CompilerHang | Self::ProgramHang)
    }
}

pub struct Failure {
    pub kind: FailureKind,
    pub detail: String,
}

#[derive(Clone)]
pub struct Remark {
    pub line: usize,
    pub in_header: bool,
    pub passed: bool,
    pub text: String,
}

impl Remark {
    /// Parses `file.c:12:3: remark: text [-Rpass=lory]`.
    pub fn parse(diagnostic: &str) -> Option<Self> {
        let (location, rest) = diagnostic.split_once(": remark: ")?;
        let (text, flag) = rest.rsplit_once(" [-R")?;
        let line = location.rsplit(':').nth(1)?.parse().ok()?;
        let in_header = location.contains(".h:");
        Some(Self { line, in_header, passed: flag.starts_with("pass="), text: text.to_owned() })
    }

    pub fn to_failure(&self) -> Option<Failure> {
        let is_internal = self.text.contains(INTERNAL_ERROR);
        is_internal.then(|| Failure { kind: FailureKind::InternalError, detail: self.text.clone() })
    }
}
