//! The array elements that loads and stores access: as subscripts, and as isl relations.

use std::hash::{Hash, Hasher};

use isl_sys::{Map, Result, Set};

use super::{Affine, ArrayId, Symbol, sets};

/// One array element.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ArrayRef {
    pub array: ArrayId,
    pub subscripts: Vec<Affine>,
}

impl ArrayRef {
    /// The only element of an array without dimensions.
    pub fn scalar(array: ArrayId) -> Self {
        Self { array, subscripts: Vec::new() }
    }

    pub fn map(&self, change: impl Fn(&Affine) -> Affine) -> Self {
        Self { array: self.array, subscripts: self.subscripts.iter().map(change).collect() }
    }

    /// The element this many elements further along its row.
    pub fn offset_in_row(&self, by: i64) -> Self {
        let mut moved = self.clone();
        moved.subscripts.last_mut().into_iter().for_each(|last| last.constant += by);
        moved
    }

    pub fn has_symbol(&self, name: Symbol) -> bool {
        self.subscripts.iter().any(|subscript| subscript.has_symbol(name))
    }

    pub fn has_dimension(&self, position: usize) -> bool {
        self.subscripts.iter().any(|subscript| subscript.has_dimension(position))
    }

    /// `self - other` in each subscript, if they are elements of one array at a constant distance.
    pub fn offset_from(&self, other: &Self) -> Option<Vec<i64>> {
        let pairs = self.subscripts.iter().zip(&other.subscripts);
        (self.array == other.array).then(|| pairs.map(|(a, b)| a.offset_from(b)).collect())?
    }
}

/// The element that each instance of a statement accesses, in the form that isl computes with.
#[derive(Clone, Debug)]
pub struct AccessRelation {
    pub array: ArrayId,
    /// From instances to subscripts. Single-valued, and defined on at least the statement's domain.
    pub relation: Map,
}

impl AccessRelation {
    /// The subscripts, simplified for the instances `domain`.
    pub fn to_array_ref(&self, domain: &Set) -> Result<ArrayRef> {
        Ok(ArrayRef { array: self.array, subscripts: sets::functions_of(&self.relation, domain)? })
    }
}

/// The history of a load or store, in the source iterators. It is only printed: the instruction's
/// [`ArrayRef`] defines what is accessed, and comparisons and hashes ignore the provenance.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The access of the source program. `None` if a pass added the access.
    pub original: Option<AccessRelation>,
    /// The relation that a pass moved the access to, or added it with.
    pub new: Option<Map>,
}

impl PartialEq for Provenance {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Provenance {}

impl Hash for Provenance {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
