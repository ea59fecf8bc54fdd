//! Conversions between polynomials, isl objects and run-time expressions.

use std::collections::BTreeMap;

use isl_sys::{Aff, DimType, PwAff, Set, Space, Val};

use super::names::NameGenerator;
use super::polynomial::{Polynomial, Variable};
use super::symbolic::{Constraint, SymbolicValue};
use crate::diagnostics::{RejectReason, Result};
use crate::frontend::MAX_CASES;
use crate::frontend::mapping::{Origin, ValueTable};
use crate::frontend::region::RegionInfo;
use crate::ir::{Expr, ExprOp, Symbol, Type, ValueId};
use crate::llvm::{TypeClass, Value};

/// The maximum number of parameters that bounds and subscripts may have.
const MAX_PARAMS: usize = 40;

fn narrow(coefficient: i128) -> Result<i64> {
    coefficient.try_into().map_err(|_| RejectReason::Subscript)
}

/// A set on fewer iterators, with no constraint on the rest.
pub fn add_inner_dimensions(set: &Set, depth: usize) -> Result<Set> {
    Ok(set.clone().add_dims(DimType::Set, depth - set.dim(DimType::Set)?))
}

/// The invariant values of a region, and those of them that are isl parameters.
pub struct SymbolTable<'a, 'ir> {
    region: &'a RegionInfo<'a, 'ir>,
    pub values: ValueTable<'ir>,
    pub names: NameGenerator,
    /// The dimensions of `param_space`. There are at most [`MAX_PARAMS`].
    pub isl_params: Vec<ValueId>,
    pub param_space: Space,
    /// The piecewise functions that `Variable::Piece` indexes, each with its number of iterators.
    pub pieces: Vec<(PwAff, usize)>,
    /// The base and the offset of each `Origin::Offset`.
    pub offsets: BTreeMap<ValueId, (ValueId, Polynomial)>,
    /// One value for each `Type::Other`.
    other_types: Vec<Value<'ir>>,
}

impl<'a, 'ir> SymbolTable<'a, 'ir> {
    pub fn new(
        region: &'a RegionInfo<'a, 'ir>,
        values: ValueTable<'ir>,
        names: NameGenerator,
    ) -> Self {
        let (isl_params, pieces, offsets, other_types) = Default::default();
        Self {
            region,
            values,
            names,
            isl_params,
            param_space: Space::unit(),
            pieces,
            offsets,
            other_types,
        }
    }

    pub fn intern_offset_pointer(&mut self, base: ValueId, offset: &Polynomial) -> Result<ValueId> {
        if offset.is_zero() {
            return Ok(base);
        }
        let bytes = self.build_expr(offset)?;
        let id = self.values.intern(Origin::Offset { base, bytes });
        self.offsets.insert(id, (base, offset.clone()));
        Ok(id)
    }

    /// The base and the offset that a value was loaded from.
    pub fn find_load_address(&self, id: ValueId) -> Option<(ValueId, Polynomial)> {
        match self.values.origin(id) {
            Origin::Load { address, .. } => Some(
                self.offsets.get(address).cloned().unwrap_or((*address, Polynomial::default())),
            ),
            Origin::Quotient { of, .. } => self.find_load_address(*of),
            _ => None,
        }
    }

    pub fn create_array_name(&mut self, value: Option<Value<'ir>>, suffix: &str) -> String {
        let stem = self.names.stem("MemRef", &value.map(Value::label).unwrap_or_default());
        self.names.unique(stem + suffix)
    }

    pub fn intern_value(&mut self, value: Value<'ir>) -> ValueId {
        self.values.intern(Origin::Ir(value))
    }

    pub fn convert_type(&mut self, value: Value<'ir>) -> Result<Type> {
        Ok(match value.type_class() {
            TypeClass::Int(bits) => Type::Int { bits },
            TypeClass::F32 => Type::F32,
            TypeClass::F64 => Type::F64,
            _ => {
                let bytes = self.region.function.size_of(value).ok_or(RejectReason::Unsupported)?;
                // One value stands for each type, so that equal types compare equal.
                let like = self.other_types.iter().copied().find(|known| known.ty() == value.ty());
                self.other_types.extend(like.is_none().then_some(value));
                Type::Other { like: self.intern_value(like.unwrap_or(value)), bytes }
            }
        })
    }

    /// The space of the iterators of this many loops.
    pub fn iterator_space(&self, depth: usize) -> Space {
        self.param_space.clone().set_from_params().add_dims(DimType::Set, depth)
    }

    pub fn param_name(&mut self, id: ValueId) -> Symbol {
        if let Some(name) = self.values.param_names.get(&id) {
            return *name;
        }
        let given = self.values.representative(id).map(|value| value.label()).unwrap_or_default();
        let name = Symbol::new(&self.names.param(&given));
        self.values.params.insert(name, id);
        self.values.param_names.insert(id, name);
        name
    }

    /// Whether isl has been told of a parameter.
    pub fn is_isl_param(&self, id: ValueId) -> bool {
        self.isl_params.contains(&id)
    }

    /// A polynomial of degree one, as a function of `depth` iterators.
    pub fn build_pw_aff(&mut self, polynomial: &Polynomial, depth: usize) -> Result<PwAff> {
        if !polynomial.is_affine() {
            return Err(RejectReason::Subscript);
        }
        for id in polynomial.params() {
            if !self.is_isl_param(id) {
                self.isl_params.push(id);
                RejectReason::check_limit("parameters", self.isl_params.len(), MAX_PARAMS)?;
                let name = self.param_name(id);
                self.param_space = self.param_space.clone().add_param_id(name.name());
            }
        }
        let mut plain = Aff::zero_on_domain(self.iterator_space(depth));
        let mut pieces = Vec::new();
        for (monomial, coefficient) in polynomial.terms() {
            let coefficient = Val::from(narrow(coefficient)?);
            match *monomial {
                [] => plain = plain.set_constant_val(coefficient),
                [Variable::Iterator(position)] if position < depth => {
                    plain = plain.set_coefficient_val(DimType::In, position, coefficient);
                }
                [Variable::Param(id)] => {
                    let position =
                        self.isl_params.iter().position(|known| *known == id).unwrap_or(0);
                    plain = plain.set_coefficient_val(DimType::Param, position, coefficient);
                }
                [Variable::Piece(index)] if self.pieces[index].1 <= depth => {
                    let (piece, piece_depth) = self.pieces[index].clone();
                    pieces.push(
                        piece.add_dims(DimType::In, depth - piece_depth).scale_val(coefficient),
                    );
                }
                _ => return Err(RejectReason::Subscript),
            }
        }
        Ok(pieces.into_iter().fold(PwAff::from(plain), PwAff::add))
    }

    /// A polynomial that equals a function of iterators.
    pub fn intern_piecewise(&mut self, function: PwAff, max_cases: usize) -> Result<Polynomial> {
        let function = function.coalesce();
        let depth = function.dim(DimType::In)?;
        let pieces = function.pieces()?;
        RejectReason::check_limit("cases in one bound or subscript", pieces.len(), max_cases)?;
        if let [(_, only)] = &pieces[..]
            && only.dim(DimType::Div)? == 0
            && only.get_denominator_val().is_one()?
        {
            let mut polynomial = Polynomial::from(i128::from(only.get_constant_val().to_i64()?));
            for kind in [DimType::Param, DimType::In] {
                for index in 0..only.dim(kind)? {
                    let name = only.get_dim_name(kind, index).filter(|_| kind == DimType::Param);
                    let variable = name.map_or(Variable::Iterator(index), |name| {
                        Variable::Param(self.values.params[&Symbol::new(&name)])
                    });
                    polynomial = polynomial
                        + Polynomial::from(variable)
                            * i128::from(only.get_coefficient_val(kind, index).to_i64()?);
                }
            }
            return Ok(polynomial);
        }
        self.pieces.push((function, depth));
        Ok(Variable::Piece(self.pieces.len() - 1).into())
    }

    /// The value of a function of an exact value, which is affine.
    pub fn apply_function(
        &mut self,
        value: SymbolicValue,
        depth: usize,
        function: impl FnOnce(PwAff) -> PwAff,
    ) -> Result<SymbolicValue> {
        let result = function(self.build_pw_aff(&value.poly, depth)?);
        Ok(SymbolicValue { poly: self.intern_piecewise(result, MAX_CASES)?, ..value })
    }

    /// Where an affine test holds.
    pub fn build_set(&mut self, test: &Constraint, depth: usize) -> Result<Set> {
        let (parts, is_all) = match test {
            Constraint::NonNegative(polynomial) => {
                return Ok(self.build_pw_aff(polynomial, depth)?.nonneg_set());
            }
            Constraint::Zero(polynomial) => {
                return Ok(self.build_pw_aff(polynomial, depth)?.zero_set());
            }
            Constraint::All(parts) => (parts, true),
            Constraint::Any(parts) => (parts, false),
        };
        let mut set = if is_all {
            Set::universe(self.iterator_space(depth))
        } else {
            Set::empty(self.iterator_space(depth))
        };
        for part in parts {
            let part = self.build_set(part, depth)?;
            set = if is_all { set.intersect(part) } else { set.union(part) };
            RejectReason::check_limit("cases in one condition", set.n_basic_set()?, 4 * MAX_CASES)?;
        }
        Ok(set)
    }

    /// Where the iterator `index` of `depth` counts from 0 to below `count`.
    pub fn build_counter_range(
        &mut self,
        index: usize,
        count: &Polynomial,
        depth: usize,
    ) -> Result<Set> {
        let iterator = Polynomial::from(Variable::Iterator(index));
        let is_below = Constraint::less(&iterator, count);
        self.build_set(&Constraint::All(vec![Constraint::NonNegative(iterator), is_below]), depth)
    }

    /// A polynomial of parameters alone, for evaluation at run time.
    pub fn build_expr(&mut self, polynomial: &Polynomial) -> Result<Expr> {
        let mut sum = Expr::from(0);
        for (monomial, coefficient) in polynomial.filter(|monomial| !monomial.is_empty()).terms() {
            let mut product = Expr::from(1);
            for variable in monomial {
                let factor = match *variable {
                    Variable::Param(id) => Expr::Symbol(self.param_name(id)),
                    Variable::Piece(index) if self.pieces[index].1 == 0 => {
                        Expr::from_pw_aff(&self.pieces[index].0)?
                    }
                    _ => return Err(RejectReason::Subscript),
                };
                product = product.apply(ExprOp::Mul, factor);
            }
            sum = sum.add_multiple(product, narrow(coefficient)?);
        }
        Ok(sum.add_multiple(1.into(), narrow(polynomial.constant_term())?))
    }
}
