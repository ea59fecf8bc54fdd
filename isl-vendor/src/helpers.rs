//! Conversions between types, and the parts of an object as a vector.

use crate::api::*;
use crate::{Error, Result};

impl From<i64> for Val {
    fn from(value: i64) -> Self {
        Self::int_from_si(value)
    }
}

impl From<&str> for Id {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl Val {
    /// Fails unless the value is an integer that fits.
    pub fn to_i64(&self) -> Result<i64> {
        if self.is_int()? && self.cmp_si(i64::MIN) >= 0 && self.cmp_si(i64::MAX) <= 0 {
            Ok(self.get_num_si())
        } else {
            Err(Error::Overflow)
        }
    }
}

macro_rules! upcasts {
    ($($narrow:ident => $($wide:ident::$convert:ident),+;)*) => {$($(
        impl From<$narrow> for $wide {
            #[inline]
            fn from(object: $narrow) -> Self {
                Self::$convert(object)
            }
        }

        impl From<&$narrow> for $wide {
            #[inline]
            fn from(object: &$narrow) -> Self {
                Self::$convert(object)
            }
        }
    )+)*};
}

upcasts! {
    Space => LocalSpace::from_space;
    Point => BasicSet::from_point, Set::from_point, UnionSet::from_point;
    BasicSet => Set::from_basic_set, UnionSet::from_basic_set;
    Set => UnionSet::from_set;
    BasicMap => Map::from_basic_map, UnionMap::from_basic_map;
    Map => UnionMap::from_map;
    Aff => PwAff::from_aff, MultiAff::from_aff, MultiPwAff::from_aff, UnionPwAff::from_aff;
    PwAff => PwMultiAff::from_pw_aff, MultiPwAff::from_pw_aff, UnionPwAff::from_pw_aff;
    MultiAff => PwMultiAff::from_multi_aff, MultiPwAff::from_multi_aff, UnionPwMultiAff::from_multi_aff;
    PwMultiAff => MultiPwAff::from_pw_multi_aff, UnionPwMultiAff::from_pw_multi_aff;
    MultiPwAff => MultiUnionPwAff::from_multi_pw_aff;
    UnionPwAff => UnionPwMultiAff::from_union_pw_aff, MultiUnionPwAff::from_union_pw_aff;
}

macro_rules! parts {
    ($($whole:ident::$method:ident = $get_list:ident -> $part:ident;)*) => {$(
        impl $whole {
            pub fn $method(&self) -> Result<Vec<$part>> {
                let list = self.$get_list();
                (0..list.size()?).map(|index| list.get_at(index).checked()).collect()
            }
        }
    )*};
}

parts! {
    BasicSet::constraints = get_constraint_list -> Constraint;
    BasicMap::constraints = get_constraint_list -> Constraint;
    Set::basic_sets = get_basic_set_list -> BasicSet;
    Map::basic_maps = get_basic_map_list -> BasicMap;
    UnionSet::sets = get_set_list -> Set;
    UnionMap::maps = get_map_list -> Map;
    UnionPwAff::pw_affs = get_pw_aff_list -> PwAff;
    UnionPwMultiAff::pw_multi_affs = get_pw_multi_aff_list -> PwMultiAff;
}
