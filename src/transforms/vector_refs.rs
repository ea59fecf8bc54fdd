//! The elements of a vector access, and a map from them that finds overlaps without a full scan.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::ir::{Affine, ArrayId, ArrayRef};

/// `width` elements from `first`, each `step` further in the subscripts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VectorRef {
    pub first: ArrayRef,
    pub step: Vec<i64>,
    pub width: u32,
}

impl VectorRef {
    /// The same elements from the last to the first.
    pub fn reversed(&self) -> Self {
        let step = self.step.iter().map(|step| -step).collect();
        Self { first: self.lane_ref(self.width - 1), step, width: self.width }
    }

    pub fn single(element: &ArrayRef) -> Self {
        Self { first: element.clone(), step: vec![0; element.subscripts.len()], width: 1 }
    }

    pub fn lane_ref(&self, lane: u32) -> ArrayRef {
        let pairs = self.first.subscripts.iter().zip(&self.step);
        let subscripts = pairs.map(|(first, step)| first.clone() + step * i64::from(lane));
        ArrayRef { array: self.first.array, subscripts: subscripts.collect() }
    }

    #[cfg(test)]
    fn may_overlap(&self, other: &Self) -> bool {
        self.first.array == other.first.array
            && self.find_overlapping_offsets(other).iter().all(|offsets| offsets.contains(&0))
    }

    /// For each subscript, the constants that may be added to it in `other` for the two to overlap.
    fn find_overlapping_offsets(&self, other: &Self) -> Vec<RangeInclusive<i64>> {
        let offsets = |position: usize| {
            let [(low, high), (other_low, other_high)] = [self, other].map(|elements| {
                let last = elements.step[position] * i64::from(elements.width - 1);
                (last.min(0), last.max(0))
            });
            match self.first.subscripts[position].offset_from(&other.first.subscripts[position]) {
                Some(offset) => offset + low - other_high..=offset + high - other_low,
                None => i64::MIN..=i64::MAX,
            }
        };
        (0..self.step.len()).map(offsets).collect()
    }

    /// The reference without the constant terms of its subscripts, and those terms.
    fn split_constants(&self) -> (Self, Vec<i64>) {
        let first = self.first.map(Affine::without_constant);
        let constants = self.first.subscripts.iter().map(|subscript| subscript.constant).collect();
        (Self { first, step: self.step.clone(), width: self.width }, constants)
    }
}

/// The entries whose references differ only in their constant terms, by those terms.
type Group<T> = BTreeMap<Vec<i64>, T>;

/// Unrolled code has many references in few groups, and a query visits only the nearby entries of
/// each group.
pub struct VectorRefMap<T>(BTreeMap<ArrayId, BTreeMap<VectorRef, Group<T>>>);

impl<T> Default for VectorRefMap<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> VectorRefMap<T> {
    pub fn get(&self, elements: &VectorRef) -> Option<&T> {
        let (base, constants) = elements.split_constants();
        self.0.get(&base.first.array)?.get(&base)?.get(&constants)
    }

    pub fn insert(&mut self, elements: VectorRef, value: T) {
        let (base, constants) = elements.split_constants();
        self.0
            .entry(base.first.array)
            .or_default()
            .entry(base)
            .or_default()
            .insert(constants, value);
    }

    /// Removes the entries that may overlap `elements`, and returns how many there were.
    pub fn remove_overlapping(&mut self, elements: &VectorRef) -> usize {
        let mut removed_count = 0;
        self.0.entry(elements.first.array).or_default().retain(|base, group| {
            for constants in find_keys_in_box(group, &elements.find_overlapping_offsets(base)) {
                group.remove(&constants);
                removed_count += 1;
            }
            !group.is_empty()
        });
        removed_count
    }
}

/// The keys of `group` whose coordinates lie in `ranges`, by a skip scan.
fn find_keys_in_box<T>(group: &Group<T>, ranges: &[RangeInclusive<i64>]) -> Vec<Vec<i64>> {
    let (mut found, mut cursor) = (Vec::new(), Vec::new());
    while let Some((key, _)) = group.range(cursor..).next() {
        let outside = key.iter().zip(ranges).position(|(value, range)| !range.contains(value));
        let prefix_length = outside.unwrap_or(key.len());
        cursor = key[..prefix_length].to_vec();
        match outside {
            Some(position) if key[position] < *ranges[position].start() => {
                cursor.push(*ranges[position].start());
                continue;
            }
            Some(_) => {}
            None => found.push(key.clone()),
        }
        // Skip every key that starts with the prefix.
        let Some(last) = cursor.last_mut() else { break };
        *last += 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{VectorRef, VectorRefMap};
    use crate::ir::{Affine, ArrayId, ArrayRef};

    #[test]
    fn map_removes_exactly_the_overlapping_entries() {
        let mut references = Vec::new();
        for (row_base, step, width) in [(0, [0, 1], 4), (0, [-1, 0], 2), (1, [0, 0], 1)] {
            for (row, column) in (-2..3).flat_map(|row| (-6..7).map(move |column| (row, column))) {
                let subscripts =
                    vec![Affine::dimension(row_base) + row, Affine::dimension(2) + column];
                let first = ArrayRef { array: ArrayId::new(0), subscripts };
                references.push(VectorRef { first, step: step.into(), width });
            }
        }
        for query in references.iter().step_by(7) {
            let mut map = VectorRefMap::default();
            references.iter().for_each(|elements| map.insert(elements.clone(), ()));
            map.remove_overlapping(query);
            for elements in &references {
                assert_eq!(
                    map.get(elements).is_none(),
                    query.may_overlap(elements),
                    "{elements:?}"
                );
            }
        }
    }
}
