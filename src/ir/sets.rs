//! Between [`Affine`] and isl. Sets here have unnamed tuples, and symbols are isl parameters.

use isl_sys::{
    Aff, BasicMap, BasicSet, Constraint, DimType, Map, PwAff, PwMultiAff, Result, Set, Space,
};

use super::{Affine, Expr, ExprOp, Symbol};

impl Affine {
    /// The value of `function` on `domain`. Pieces outside `domain` are dropped.
    pub fn from_pw_aff(function: PwAff, domain: &Set) -> Result<Self> {
        let simple = if function.n_piece()? > 1 { function.gist(domain) } else { function };
        Ok(Self::from(&Expr::from_pw_aff(&simple)?))
    }

    /// The linear part as a function of `rank` dimensions.
    pub fn to_aff(&self, rank: usize) -> Aff {
        let names = self.terms().filter_map(|(term, _)| match term {
            Expr::Symbol(name) => Some(name.name()),
            _ => None,
        });
        let space = names.fold(Space::set_alloc(0, rank), Space::add_param_id);
        // Symbols sort first, so a symbol's index among the terms is its index in the space.
        let start = Aff::zero_on_domain(space).set_constant_val(self.constant);
        self.terms().enumerate().fold(start, |aff, (index, (term, factor))| match term {
            Expr::Symbol(_) => aff.set_coefficient_val(DimType::Param, index, factor),
            Expr::Dimension(position) => aff.set_coefficient_val(DimType::In, *position, factor),
            _ => aff,
        })
    }

    pub fn to_pw_aff(&self, rank: usize) -> PwAff {
        self.terms().fold(self.to_aff(rank).into(), |sum: PwAff, (term, factor)| {
            match convert_opaque_term(term, rank) {
                Some(value) => sum.add(value.scale_val(factor)),
                None => sum,
            }
        })
    }

    /// Where the value is at least zero.
    pub fn nonnegative(&self, rank: usize) -> Set {
        if self.is_linear() {
            (-self.clone() - 1).to_aff(rank).neg_basic_set().into()
        } else {
            self.to_pw_aff(rank).nonneg_set()
        }
    }

    pub fn zero(&self, rank: usize) -> Set {
        if self.is_linear() {
            self.to_aff(rank).zero_basic_set().into()
        } else {
            self.to_pw_aff(rank).zero_set()
        }
    }

    /// Where `origin <= self < origin + size`.
    pub fn within(&self, origin: Symbol, size: i64, rank: usize) -> Set {
        let offset = self.clone() - Affine::symbol(origin);
        if size == 1 {
            return offset.zero(rank);
        }
        offset.nonnegative(rank).intersect((-offset + (size - 1)).nonnegative(rank))
    }
}

fn convert_opaque_term(term: &Expr, rank: usize) -> Option<PwAff> {
    let convert = |expr: &Expr| Affine::from(expr).to_pw_aff(rank);
    Some(match term {
        Expr::Constant(_) | Expr::Symbol(_) | Expr::Dimension(_) => return None,
        Expr::Select(condition, yes, no) => convert(condition).cond(convert(yes), convert(no)),
        Expr::Binary(op, a, b) => {
            let (a, b) = (convert(a), convert(b));
            match op {
                ExprOp::Add => a.add(b),
                ExprOp::Sub => a.sub(b),
                ExprOp::Mul => a.mul(b),
                ExprOp::FloorDiv => a.div(b).floor(),
                ExprOp::Min | ExprOp::And => a.min(b),
                ExprOp::Max | ExprOp::Or => a.max(b),
                ExprOp::Eq => a.eq_set(b).indicator_function(),
                ExprOp::Le => a.le_set(b).indicator_function(),
            }
        }
    })
}

pub fn rank(set: &Set) -> Result<usize> {
    set.dim(DimType::Set)
}

/// The map from `rank` dimensions to the values of `functions`.
pub fn function_map(functions: &[Affine], rank: usize) -> Map {
    let start = Map::from_domain(Set::universe(Space::set_alloc(0, rank)));
    functions.iter().fold(start, |map, function| {
        map.flat_range_product(Map::from_pw_aff(function.to_pw_aff(rank)))
    })
}

/// [`function_map`] on the set space `space`, with its parameters in the same order.
pub fn function_map_on(functions: &[Affine], space: &Space) -> Map {
    if let Some(map) = build_linear_map(functions, space) {
        return map;
    }
    let start = Map::from_domain(Set::universe(space));
    let rank = space.dim(DimType::Set).unwrap_or(0);
    functions.iter().fold(start, |map, function| {
        map.flat_range_product(Map::from_pw_aff(function.to_pw_aff(rank).align_params(space)))
    })
}

/// One equality for each function, which is much cheaper than a product of maps. `None` unless all
/// terms are dimensions or parameters of `space`.
fn build_linear_map(functions: &[Affine], space: &Space) -> Option<Map> {
    let map_space = space.clone().from_domain().add_dims(DimType::Out, functions.len());
    let mut map = BasicMap::universe(&map_space);
    for (output, function) in functions.iter().enumerate() {
        let mut equality = Constraint::alloc_equality(&map_space)
            .set_coefficient_val(DimType::Out, output, -1)
            .set_constant_val(function.constant);
        for (term, factor) in function.terms() {
            let (kind, position) = match term {
                Expr::Dimension(position) => (DimType::In, *position),
                Expr::Symbol(symbol) => {
                    (DimType::Param, space.find_dim_by_name(DimType::Param, symbol.name())?)
                }
                _ => return None,
            };
            equality = equality.set_coefficient_val(kind, position, factor);
        }
        map = map.add_constraint(equality);
    }
    Some(map.into())
}

/// The outputs of the single-valued `map` as functions of its inputs, simplified for `domain`.
pub fn functions_of(map: &Map, domain: &Set) -> Result<Vec<Affine>> {
    let output_count = map.dim(DimType::Out)?;
    if output_count == 0 {
        return Ok(Vec::new());
    }
    let functions = map.clone().as_pw_multi_aff();
    (0..output_count).map(|index| Affine::from_pw_aff(functions.get_at(index), domain)).collect()
}

/// The one quasi-affine function, defined everywhere, that contains `map`, if there is one.
pub fn find_single_function(map: &Map) -> Result<Option<Map>> {
    let hull = Map::from_basic_map(map.clone().affine_hull());
    if !hull.is_single_valued()? {
        return Ok(None);
    }
    Ok(match PwMultiAff::from_map(hull).pieces()?.as_slice() {
        [(_, function)] => Some(Map::from_multi_aff(function)),
        _ => None,
    })
}

/// The values that `functions` take on `set`.
pub fn image(set: &Set, functions: &[Affine]) -> Result<Set> {
    set.clone().apply(function_map(functions, rank(set)?)).checked()
}

/// `set` moved by `distance` along its dimension `position`.
pub fn translate(set: &Set, position: usize, distance: i64) -> Result<Set> {
    let shift = |index| Affine::dimension(index) + if index == position { distance } else { 0 };
    image(set, &(0..rank(set)?).map(shift).collect::<Vec<_>>())
}

pub fn union(sets: impl IntoIterator<Item = Set>) -> Option<Set> {
    sets.into_iter().reduce(|all, next| all.union(next))
}

/// Lets the symbols take any value.
pub fn project_out_symbols(set: Set, symbols: impl IntoIterator<Item = Symbol>) -> Set {
    symbols.into_iter().fold(set, |set, name| set.project_out_param_id(name.name()))
}

/// Expressions that are at least zero on all of `set`, which must have no existential variables.
pub fn inequalities(set: &BasicSet) -> Result<Vec<Affine>> {
    let mut found = Vec::new();
    for constraint in set.constraints()? {
        let value = Affine::from(&Expr::from_aff(&constraint.get_aff())?);
        if constraint.is_equality()? {
            found.push(-value.clone());
        }
        found.push(value);
    }
    Ok(found)
}

/// Inequalities that hold on all of `set`.
pub fn hull(set: &Set) -> Result<Vec<Affine>> {
    inequalities(&set.clone().remove_divs().simple_hull())
}

/// The minimum of a linear function on a set that is not empty, over all parameter values.
pub fn minimum(set: &Set, function: &Affine) -> Result<Option<i64>> {
    if let Some(constant) = function.as_constant() {
        return Ok(Some(constant));
    }
    let value = set.min_val(&function.to_aff(rank(set)?));
    Ok(if value.is_int()? { value.to_i64().ok() } else { None })
}

/// `set` without divisions, in as few parts and bounds as the parameters `known` allow.
pub fn simplified(set: Set, known: &Set) -> Result<Set> {
    let mut set = set.remove_divs().coalesce();
    if set.n_basic_set()? > 1 {
        set = set.intersect_params(known.clone().remove_divs().unshifted_simple_hull()).coalesce();
    }
    Ok(set.gist_params(known).remove_divs().coalesce())
}
