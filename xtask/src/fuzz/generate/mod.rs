//! Makes random cases: a nest, a source style, and the sizes to run it at.

mod families;
mod freeform;
mod mutate;

use rand::{Rng, SeedableRng};

use super::nest::{Block, RADIUS, SIZES, STEPS, Symbols, THRESHOLD};
use super::program::{Bounds, Case, Layout, Run, Sizes, Style, trace};
use super::{Pick, Random};
use crate::compile::Language;
use families::Family;

const FREE_FORM: &str = "free_form";
const FREE_FORM_WEIGHT: usize = 12;
const RUNS_PER_CASE: usize = 6;

pub struct Generator {
    /// `None` stands for a free-form nest.
    choices: Vec<Option<Family>>,
}

impl Generator {
    /// A generator of the families whose name contains `filter`.
    pub fn new(filter: &str) -> anyhow::Result<Self> {
        let families = Family::load_all();
        let names: Vec<_> = families.iter().map(Family::name).collect();
        let weighted =
            families.iter().flat_map(|family| vec![Some(family.clone()); family.weight()]);
        let mut choices: Vec<_> = weighted.chain(vec![None; FREE_FORM_WEIGHT]).collect();
        choices.retain(|choice| name_of(choice.as_ref()).contains(filter));
        let names = names.join(" ");
        anyhow::ensure!(!choices.is_empty(), "`{filter}` is in none of: {names} {FREE_FORM}");
        Ok(Self { choices })
    }

    /// The case depends on the arguments alone.
    pub fn generate_case(&self, seed: u64, number: u64, language: Language) -> Case {
        let mut random = Random::seed_from_u64(seed);
        random.set_stream(number);
        let family = self.choices[random.random_range(0..self.choices.len())].as_ref();
        let hints = family.map(Family::style_hints).unwrap_or_default();
        loop {
            let nest = random_nest(family, &mut random);
            let style = Style::random(&nest, language, hints, &mut random);
            if !style.supports(&Symbols::collect(&nest)) {
                continue;
            }
            let runs = random_runs(&nest, &style, &mut random);
            let case = Case { number, family: name_of(family), nest, style, runs };
            if case.runs.len() == RUNS_PER_CASE && Layout::compute(&case).is_some() {
                return case;
            }
        }
    }
}

fn name_of(family: Option<&Family>) -> String {
    family.map_or(FREE_FORM.to_owned(), Family::name)
}

fn random_nest(family: Option<&Family>, random: &mut Random) -> Block {
    let mut nest = match family {
        Some(family) => family.instantiate(random),
        None => freeform::generate_nest(random),
    };
    mutate::rearrange(&mut nest, random);
    for _ in 0..random.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3, 5]) {
        mutate::perturb(&mut nest, random);
    }
    nest
}

/// Draws sizes until enough of them are small enough and suit the style's index type.
fn random_runs(nest: &Block, style: &Style, random: &mut Random) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for _ in 0..3 * RUNS_PER_CASE {
        let sizes = match runs.first() {
            Some(first) if style.bounds == Bounds::Constant => Some(first.sizes),
            _ => reduce_sizes(nest, style, random_sizes(runs.len() < 2, random)),
        };
        runs.extend(sizes.map(|sizes| Run { sizes, seed: random.random() }));
        if runs.len() == RUNS_PER_CASE {
            break;
        }
    }
    runs
}

/// Reduces the largest size until the run is short enough.
fn reduce_sizes(nest: &Block, style: &Style, mut sizes: Sizes) -> Option<Sizes> {
    loop {
        match trace::compute_footprint(nest, &sizes, style) {
            Ok(_) => return Some(sizes),
            Err(trace::TraceError::Wraps | trace::TraceError::Unsupported) => return None,
            Err(trace::TraceError::TooLong) => {
                let extents = sizes.iter_mut().zip(SIZES).filter(|&(_, name)| name != THRESHOLD);
                let largest = extents.map(|(size, _)| size).max().filter(|size| **size > 0)?;
                *largest = *largest * 2 / 3;
            }
        }
    }
}

fn random_sizes(large: bool, random: &mut Random) -> Sizes {
    let extent = |random: &mut Random| match random.random_range(if large { 4 } else { 0 }..10) {
        0 => random.random_range(0..3),
        1..4 => random.random_range(3..13),
        4 => random.pick(&[16, 24, 32, 48, 64]),
        5..8 => random.random_range(13..41),
        _ => random.random_range(41..71),
    };
    let square = random.random_ratio(1, 4).then(|| extent(random));
    SIZES.map(|size| match size {
        RADIUS => random.pick(&[0, 1, 2, 3, 3, 3, 4, 5]),
        STEPS => random.pick(&[0, 1, 2, 3, 4, 5, 7, 10, 13, 27]),
        THRESHOLD if random.random_ratio(1, 4) => random.random_range(0..60),
        THRESHOLD => 1000,
        _ => square.unwrap_or_else(|| extent(random)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_family_gives_a_case_that_depends_on_the_seed_alone() {
        for name in Family::load_all().iter().map(Family::name).chain([FREE_FORM.to_owned()]) {
            let generator = Generator::new(&name).unwrap();
            for language in [Language::C, Language::Fortran] {
                let generate = |seed| generator.generate_case(seed, 7, language);
                assert!(generate(1) == generate(1), "{name}");
                assert!(generate(1) != generate(2), "{name}");
            }
        }
    }
}
