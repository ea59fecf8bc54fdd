//! Gives each array a shape and an allocation that hold just what the nest touches, so that the program
//! is free of undefined behavior and any stray access meets a guard page or a canary.

use rand::{Rng, SeedableRng};

use super::style::{Access, Extents, Style, Type};
use super::trace::{self, Footprint};
use super::{Case, Run, aliasing};
use crate::compile::Language;
use crate::fuzz::nest::{BUFFERS, Expr, SIZES, Symbols};
use crate::fuzz::{Pick, Random};

const MAX_SCALARS: i64 = 300_000;
/// The fields in each struct of `Access::Field`.
const FIELD_COUNT: i64 = 3;
/// The distance between the elements of `Access::PageStride`, which leaves a whole page unused.
const PAGE_STRIDE_BYTES: i64 = 8192;

pub struct Array {
    pub name: char,
    pub element: Type,
    /// Added to each subscript, so that none is negative.
    pub shifts: Vec<i64>,
    /// For each dimension, its extent in terms of the sizes, or `None` if it is passed with the array.
    pub extents: Vec<Option<Expr>>,
    /// The distance between consecutive elements, in elements.
    pub stride: i64,
}

impl Array {
    pub fn global_name(&self, case: &Case) -> String {
        format!("{}_of_{}", self.name, case.number)
    }
}

/// One array in one run.
#[derive(Clone)]
pub struct Placement {
    pub extents: Vec<i64>,
    /// The elements to allocate.
    pub count: i64,
    /// The elements that a checked access accepts.
    pub length: i64,
    /// The earlier array that this one lies in, and at which element.
    pub host: Option<(usize, i64)>,
}

pub struct RunLayout {
    /// One for each array.
    pub placements: Vec<Placement>,
    /// Whether the source may access the descriptor.
    pub uses_descriptor: bool,
}

pub struct Layout {
    pub symbols: Symbols,
    pub restrict: bool,
    pub arrays: Vec<Array>,
    pub runs: Vec<RunLayout>,
}

impl Layout {
    /// `None` if the nest cannot be written in the case's style, or is too large at its sizes.
    pub fn compute(case: &Case) -> Option<Self> {
        let (symbols, style) = (Symbols::collect(&case.nest), &case.style);
        if !style.supports(&symbols) {
            return None;
        }
        let trace_run = |run: &Run| trace::compute_footprint(&case.nest, &run.sizes, style).ok();
        let footprints: Vec<_> = case.runs.iter().map(trace_run).collect::<Option<_>>()?;
        let arrays = symbols
            .arrays
            .keys()
            .map(|&name| compute_shape(case, &symbols, name, &footprints))
            .collect();
        let restrict = style.restrict && !symbols.has_swap;
        let mut layout = Self { symbols, restrict, arrays, runs: Vec::new() };
        let elementwise_pair = aliasing::find_elementwise_pair(&case.nest);
        for (run, footprint) in case.runs.iter().zip(&footprints) {
            let place_array = |array| compute_placement(style, array, run, footprint);
            let mut placements: Vec<_> = layout.arrays.iter().map(place_array).collect();
            let random = &mut Random::seed_from_u64(run.seed.into());
            match elementwise_pair {
                _ if style.access == Access::Global => {}
                Some(pair) if random.random() => {
                    layout.alias_pair(pair, footprint, &mut placements)
                }
                _ if !restrict => layout.overlap_arrays(&mut placements, random),
                _ => {}
            }
            if placements.iter().any(|placement| placement.count * style.lane_count() > MAX_SCALARS)
            {
                return None;
            }
            let mut indirect_names =
                style.indirection.iter().flat_map(|indirection| &indirection.names);
            let uses_descriptor = indirect_names.any(|&name| footprint.uses(name));
            layout.runs.push(RunLayout { placements, uses_descriptor });
        }
        Some(layout)
    }

    pub fn array_index(&self, name: char) -> usize {
        self.arrays.iter().position(|array| array.name == name).expect("each array is laid out")
    }

    pub fn array(&self, name: char) -> &Array {
        &self.arrays[self.array_index(name)]
    }

    /// Passes one array for both of `pair`, if their types and shapes agree.
    fn alias_pair(&self, pair: (char, char), footprint: &Footprint, placements: &mut [Placement]) {
        let (first, second) = (self.array(pair.0), self.array(pair.1));
        if (first.element, &first.shifts, &first.extents)
            == (second.element, &second.shifts, &second.extents)
            && footprint.ranges.get(&pair.0) == footprint.ranges.get(&pair.1)
        {
            let (host, guest) =
                (self.array_index(pair.0.min(pair.1)), self.array_index(pair.0.max(pair.1)));
            placements[guest] = Placement { host: Some((host, 0)), ..placements[host].clone() };
        }
    }

    /// In one run of five, overlaps two arrays of one type: wholly, in part, or end to end.
    fn overlap_arrays(&self, placements: &mut [Placement], random: &mut Random) {
        if placements.len() < 2 || !random.random_ratio(1, 5) {
            return;
        }
        let guest = random.random_range(1..placements.len());
        let host = random.random_range(0..guest);
        if self.arrays[guest].element == self.arrays[host].element {
            let count = placements[host].count;
            let offset = random.pick(&[0, 0, 1, count / 2, (count - 1).max(0), count]);
            placements[guest].host = Some((host, offset));
            placements[host].count = count.max(offset + placements[guest].count);
        }
    }
}

/// The extent that each dimension needs in one run; 0 for an array that is not touched.
fn compute_required_extents(footprint: &Footprint, name: char, shifts: &[i64]) -> Vec<i64> {
    let extent = |dimension: usize| {
        footprint.ranges.get(&name).map_or(0, |ranges| ranges[dimension].1 + shifts[dimension] + 1)
    };
    (0..shifts.len()).map(extent).collect()
}

fn compute_shape(case: &Case, symbols: &Symbols, name: char, footprints: &[Footprint]) -> Array {
    let access = case.style.access;
    let shift = |dimension: usize| {
        footprints
            .iter()
            .filter_map(|run| run.ranges.get(&name))
            .fold(0, |shift, ranges| (-ranges[dimension].0).max(shift))
    };
    let shifts: Vec<i64> = (0..symbols.arrays[&name]).map(shift).collect();
    let extent = |dimension: usize| {
        let min_extent = i64::from(case.style.has_declared_shapes());
        let required = footprints
            .iter()
            .map(|run| compute_required_extents(run, name, &shifts)[dimension].max(min_extent));
        let constant = Expr::Int(required.clone().fold(1, i64::max));
        let margin_over = |size: usize| {
            required
                .clone()
                .zip(&case.runs)
                .fold(0, |margin, (required, run)| (required - run.sizes[size]).max(margin))
        };
        let total = |size: &usize| {
            case.runs.iter().map(|run| run.sizes[*size] + margin_over(*size)).sum::<i64>()
        };
        match case.style.extents {
            _ if access == Access::Global => Some(constant),
            _ if dimension == 0 || access.is_view() => None,
            Extents::Passed => None,
            Extents::Constant => Some(constant),
            Extents::FromSizes => {
                let size = (0..SIZES.len()).min_by_key(total).expect("there are sizes");
                Some(Expr::Variable(SIZES[size]).plus(margin_over(size)))
            }
        }
    };
    let extents = (0..shifts.len()).map(extent).collect();
    let element = case.style.element_type(name, symbols);
    let stride = match access {
        Access::Field => FIELD_COUNT,
        Access::PageStride if shifts.len() == 1 => {
            PAGE_STRIDE_BYTES / (element.bytes() * case.style.lane_count())
        }
        _ => 1,
    };
    Array { name, element, shifts, extents, stride }
}

fn compute_placement(style: &Style, array: &Array, run: &Run, footprint: &Footprint) -> Placement {
    let access = style.access;
    let mut random = Random::seed_from_u64(run.seed.into());
    random.set_stream(if BUFFERS.contains(&array.name) { BUFFERS[0] } else { array.name }.into());
    let required = compute_required_extents(footprint, array.name, &array.shifts);
    let shortfall = i64::from(access.is_checked() && random.random_ratio(1, 15));
    let mut extent = |dimension: usize| match &array.extents[dimension] {
        Some(extent) => trace::evaluate_index(extent, &run.sizes),
        None if dimension == 0 => (required[0] - shortfall).max(0),
        None if style.has_declared_shapes() => {
            required[dimension].max(1) + random.pick(&[0, 0, 1, 5])
        }
        // Rows that are too short run into each other.
        None if random.random_ratio(1, 20) => {
            (required[dimension] - random.pick(&[1, 2, 99])).max(0)
        }
        None => required[dimension] + random.pick(&[0, 0, 1, 5]),
    };
    let extents: Vec<i64> = (0..required.len()).map(&mut extent).collect();
    let last = required
        .iter()
        .zip(&extents)
        .fold(0, |last, (required, extent)| last * extent + required - 1);
    let count = match access {
        Access::Global => extents.iter().product(),
        _ if required[0] == 0 => 0,
        _ if style.language == Language::Fortran => extents.iter().product::<i64>() * array.stride,
        _ => (last + 1) * array.stride,
    };
    Placement { extents, count, length: (count - shortfall).max(0), host: None }
}
