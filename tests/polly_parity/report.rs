//! Reads what `print<polly-function-scops>` and `print<polly-optree>` print.

use std::collections::BTreeMap;

use isl_sys::{Map, Set};

#[derive(Default)]
pub struct Nest {
    /// The function, the entry block and the exit block.
    pub region_id: [String; 3],
    /// What each parameter stands for, in the order of the context's.
    pub params: Vec<String>,
    /// The context and the assumed context.
    pub required: Vec<Set>,
    pub invalid: Option<Set>,
    pub shapes: BTreeMap<String, Shape>,
    pub statements: BTreeMap<String, Statement>,
    pub counters: Vec<String>,
    /// The statements after forwarding, if it changed any.
    pub forwarded: BTreeMap<String, Statement>,
}

#[derive(PartialEq)]
pub struct Shape {
    /// The size of each dimension; that of the first is `*`.
    pub sizes: Vec<String>,
    pub element_bytes: i64,
    /// The bytes between neighbors along the last dimension.
    pub stride: String,
}

#[derive(Default)]
pub struct Statement {
    pub domain: Option<Set>,
    pub schedule: Option<Map>,
    /// Each access's kind and latest relation.
    pub accesses: Vec<(String, Map)>,
}

/// The nests in the output of both printers.
pub fn parse(models: &str, forwardings: &str) -> Vec<Nest> {
    let mut nests: Vec<_> = models.split("    Function: ").skip(1).map(model).collect();
    for text in forwardings.split("Printing analysis ").skip(1) {
        let quoted: Vec<_> = text.split('\'').collect();
        let (entry, exit) = quoted[3].split_once(" => ").expect("a region");
        let nest = nests.iter_mut().find(|nest| nest.region_id == [quoted[5], entry, exit]);
        let nest = nest.expect("both printers see the same nests");
        nest.counters = text.lines().skip(2).take(6).map(|line| line.trim().into()).collect();
        nest.forwarded = text
            .split_once("After statements {")
            .map(|(_, rest)| statements(rest))
            .unwrap_or_default();
    }
    nests
}

fn model(text: &str) -> Nest {
    let (head, body) = text.split_once("    Statements {").expect("a list of statements");
    let mut nest = Nest { statements: statements(body), ..Nest::default() };
    let mut lines = head.lines().map(str::trim);
    nest.region_id[0] = lines.next().unwrap_or_default().into();
    while let Some(line) = lines.next() {
        let mut set = || Set::read_from_str(lines.next().unwrap_or_default());
        match line.split_once(':').unwrap_or((line, "")) {
            ("Context" | "Assumed Context", _) => nest.required.push(set()),
            ("Invalid Context", _) => nest.invalid = Some(set()),
            ("Region", blocks) => {
                let (entry, exit) = blocks.trim()[1..].split_once("---%").expect("two blocks");
                nest.region_id[1..].clone_from_slice(&[entry.into(), exit.into()]);
            }
            (label, value) if label == format!("p{}", nest.params.len()) => {
                nest.params.push(value.trim().into())
            }
            ("Arrays {", _) => {
                nest.shapes = lines.by_ref().take_while(|line| *line != "}").map(shape).collect()
            }
            _ => {}
        }
    }
    nest
}

/// Reads a line such as `double MemRef_A[*][%m]; // Element size 8`.
fn shape(line: &str) -> (String, Shape) {
    let (declaration, units) = line.split_once("; // Element size ").expect("an element size");
    let declaration = &declaration[declaration.find("MemRef").expect("an array")..];
    let declaration = declaration.split(" [BasePtrOrigin").next().unwrap_or_default();
    let (bytes, stride) = units.split_once(", stride ").unwrap_or((units, units));
    let mut parts = declaration.split('[').map(|part| part.trim_end_matches(']').to_owned());
    let name = parts.next().unwrap_or_default();
    (
        name,
        Shape {
            sizes: parts.collect(),
            element_bytes: bytes.parse().expect("a size"),
            stride: stride.into(),
        },
    )
}

fn statements(text: &str) -> BTreeMap<String, Statement> {
    let mut found: Vec<(String, Statement)> = Vec::new();
    let mut lines = text.lines().map(|line| line.trim().trim_end_matches(';'));
    while let Some(line) = lines.next() {
        if line.starts_with("Stmt") {
            found.push((line.into(), Statement::default()));
        }
        let Some((_, statement)) = found.last_mut() else { continue };
        let mut next = || lines.next().unwrap_or_default();
        match (line.split_once(" :="), line.strip_prefix("new: ")) {
            (Some(("Domain", _)), _) => statement.domain = Some(Set::read_from_str(next())),
            (Some(("Schedule", _)), _) => statement.schedule = Some(Map::read_from_str(next())),
            (Some((kind, _)), _) => {
                statement.accesses.push((kind.into(), Map::read_from_str(next())))
            }
            (_, Some(relation)) => {
                statement.accesses.last_mut().expect("an access").1 = Map::read_from_str(relation)
            }
            _ => {}
        }
    }
    found.into_iter().collect()
}
