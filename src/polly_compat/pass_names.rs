//! Polly's names for the passes.

/// What a pass does to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PollyPass {
    Optree,
    Simplify,
    Delicm,
    Schedule,
    Generate,
    Detection,
    Model,
    Dependences,
    Ast,
}

/// A pass, and whether it prints its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PassInvocation {
    pub pass: PollyPass,
    pub prints: bool,
}

const NAMES: &[(&str, PollyPass)] = &[
    ("print<polly-detect>", PollyPass::Detection),
    ("print<polly-function-scops>", PollyPass::Model),
    ("polly-optree", PollyPass::Optree),
    ("print<polly-optree>", PollyPass::Optree),
    ("polly-simplify", PollyPass::Simplify),
    ("print<polly-simplify>", PollyPass::Simplify),
    ("polly-delicm", PollyPass::Delicm),
    ("print<polly-delicm>", PollyPass::Delicm),
    ("print<polly-dependences>", PollyPass::Dependences),
    ("polly-opt-isl", PollyPass::Schedule),
    ("print<polly-ast>", PollyPass::Ast),
    ("polly-codegen", PollyPass::Generate),
];

fn step(name: &str) -> Option<PassInvocation> {
    let (_, pass_kind) = NAMES.iter().find(|(known, _)| *known == name)?;
    Some(PassInvocation { pass: *pass_kind, prints: name.starts_with("print<") })
}

/// The steps of one pass or of `scop(...)`; `None` for any other text.
pub fn parse(text: &str) -> Option<Result<Vec<PassInvocation>, String>> {
    // LLVM first asks about the bare name.
    if text == "scop" {
        return Some(Ok(Vec::new()));
    }
    let Some(list) = text.strip_prefix("scop(").and_then(|rest| rest.strip_suffix(')')) else {
        return step(text).map(|step| Ok(vec![step]));
    };
    let unknown = |name| {
        let names: Vec<_> = NAMES.iter().map(|(name, _)| *name).collect();
        format!("unknown pass '{name}' in scop(...); the passes are {}", names.join(", "))
    };
    Some(list.split(',').map(|name| step(name).ok_or_else(|| unknown(name))).collect())
}

/// The steps among `steps` that change a model or its plan, without their printing, as text that
/// [`parse_invocations`] reads.
pub fn serialize_invocations(steps: &[PassInvocation]) -> String {
    let silent = |invocation: &PassInvocation| {
        let names = NAMES.iter().filter(|(_, pass_kind)| *pass_kind == invocation.pass);
        names.map(|(name, _)| *name).find(|name| !name.starts_with("print<"))
    };
    steps.iter().filter_map(silent).collect::<Vec<_>>().join(",")
}

pub fn parse_invocations(text: &str) -> Vec<PassInvocation> {
    text.split(',').filter_map(step).collect()
}
