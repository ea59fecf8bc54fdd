//! Compares two models of one nest, as sets.
//!
//! If both have the same parameters and array shapes, they are compared for all parameter values.
//! Otherwise they are compared for a few, with elements as byte offsets.

use std::collections::BTreeMap;

use isl_sys::{DimType, Map, Result, Set, Space, UnionMap};

use crate::report::{Nest, Statement};
use crate::scev::Sample;

const SAMPLES_TRIED: u64 = 200;
const SAMPLES_USED: usize = 3;

/// How the two differ, or `None` if no parameter values suit both.
pub fn differences(ours: &Nest, theirs: &Nest, module: &str) -> Result<Option<Vec<String>>> {
    let function = module.split("\ndefine ").find(|text| {
        text.lines().take(1).any(|line| line.contains(&format!("@{}(", ours.region_id[0])))
    });
    let sample = |seed| Some(Sample { seed, function: function.unwrap_or_default() });
    let is_symbolic = params(ours) == params(theirs)
        && ours
            .shapes
            .iter()
            .all(|(name, shape)| theirs.shapes.get(name).is_none_or(|other| other == shape));
    let samples: Vec<_> =
        if is_symbolic { vec![None] } else { (0..SAMPLES_TRIED).map(sample).collect() };
    let (mut found, mut used) = (BTreeMap::new(), 0);
    for sample in samples {
        let [Some(a), Some(b)] = [ours, theirs].map(|nest| View::new(nest, sample)) else {
            continue;
        };
        let valid = a.valid().intersect(b.valid());
        if used < SAMPLES_USED && !valid.is_empty()? {
            used += 1;
            compare(&a.facts(&valid), &b.facts(&valid), &mut found)?;
        }
    }
    let counters = ours.counters.iter().zip(&theirs.counters).filter(|(a, b)| a != b);
    let counters = counters.map(|(a, b)| format!("{a}, but Polly has {b}"));
    Ok((used > 0).then(|| found.into_values().chain(counters).collect()))
}

/// Each parameter's name in isl, and its meaning.
fn params(nest: &Nest) -> BTreeMap<String, &str> {
    let name = |position| nest.required[0].get_dim_name(DimType::Param, position);
    nest.params
        .iter()
        .enumerate()
        .filter_map(|(position, value)| Some((name(position)?, value.as_str())))
        .collect()
}

/// Relations, by what they describe.
type Facts = BTreeMap<String, UnionMap>;

fn compare(ours: &Facts, theirs: &Facts, found: &mut BTreeMap<String, String>) -> Result<()> {
    let nothing = UnionMap::empty(Space::unit());
    for subject in ours.keys().chain(theirs.keys()) {
        let [a, b] = [ours, theirs].map(|facts| facts.get(subject).unwrap_or(&nothing));
        if !a.is_equal(b)? {
            let [extra, missing] =
                [(a, b), (b, a)].map(|(all, some)| all.clone().subtract(some).coalesce());
            found
                .entry(subject.clone())
                .or_insert(format!("{subject}: only we have {extra}, only Polly has {missing}"));
        }
    }
    Ok(())
}

/// A nest at one sample of the parameters, or at all of them.
struct View<'a> {
    nest: &'a Nest,
    /// The sample's parameter values.
    values: Option<Set>,
    /// For a sample, each element to its bytes.
    bytes: Option<UnionMap>,
}

impl<'a> View<'a> {
    fn new(nest: &'a Nest, sample: Option<Sample>) -> Option<Self> {
        let Some(sample) = sample else { return Some(Self { nest, values: None, bytes: None }) };
        let mut values = Set::universe(nest.required[0].get_space());
        for (name, meaning) in params(nest) {
            let position = values.find_dim_by_name(DimType::Param, &name)?;
            values = values.fix_val(DimType::Param, position, sample.evaluate(meaning)?);
        }
        let mut bytes = UnionMap::empty(Space::unit());
        for (name, shape) in &nest.shapes {
            let (mut stride, mut terms, mut subscripts) =
                (sample.evaluate(&shape.stride)?, String::new(), Vec::new());
            for (level, size) in shape.sizes.iter().enumerate().rev() {
                terms += &format!(" - {stride} * o{level}");
                subscripts.insert(0, format!("o{level}"));
                stride *= if level > 0 { sample.evaluate(size)? } else { 1 };
            }
            let (cell, size) = (subscripts.join(", "), shape.element_bytes);
            bytes = bytes.union(Map::read_from_str(&format!(
                "{{ {name}[{cell}] -> {name}[b] : 0 <= b{terms} < {size} }}"
            )));
        }
        Some(Self { nest, values: Some(values), bytes: Some(bytes) })
    }

    fn valid(&self) -> Set {
        let required =
            self.nest.required.iter().chain(&self.values).cloned().reduce(Set::intersect);
        let valid = self.nest.invalid.iter().fold(required.expect("a context"), Set::subtract);
        if self.values.is_some() { valid.project_out_all_params() } else { valid }
    }

    fn restrict(&self, relation: UnionMap, valid: &Set) -> UnionMap {
        match &self.values {
            Some(values) => relation.intersect_params(values).project_out_all_params(),
            None => relation.intersect_params(valid),
        }
    }

    fn facts(&self, valid: &Set) -> Facts {
        let mut facts = Facts::new();
        let mut add = |subject: String, relation: UnionMap| {
            let earlier = facts.remove(&subject);
            facts.insert(subject, earlier.into_iter().fold(relation, UnionMap::union));
        };
        let mut schedule = UnionMap::empty(Space::unit());
        for (name, statement) in &self.nest.statements {
            let Statement { domain: Some(domain), schedule: Some(time), .. } = statement else {
                continue;
            };
            let restrict = |relation: &Map| {
                self.restrict(relation.clone().intersect_domain(domain).into(), valid)
            };
            add(format!("the domain of {name}"), restrict(&Map::from_domain(domain)));
            schedule = schedule.union(restrict(time));
            let forwarded = self.nest.forwarded.get(name).unwrap_or(statement);
            for (phase, statement) in [("at first", statement), ("after forwarding", forwarded)] {
                for (kind, relation) in &statement.accesses {
                    add(
                        format!("{kind} of {name} {phase}"),
                        self.bytes.iter().fold(restrict(relation), UnionMap::apply_range),
                    );
                }
            }
        }
        add("the order".into(), schedule.clone().lex_lt_union_map(schedule));
        facts
    }
}
