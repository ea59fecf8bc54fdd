//! Makes comparisons affine whose sides contain products of parameters, as in `p < w * h`.

use super::ScalarEvolution;
use crate::diagnostics::Result;
use crate::frontend::mapping::Origin;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, SymbolicValue};

impl ScalarEvolution<'_, '_, '_> {
    /// Makes the sides of a comparison affine, if only their invariant terms are not affine.
    /// A product gets its parameter where it ends a loop, and keeps it in the loop's guards.
    pub(super) fn name_products(
        &mut self,
        sides: [&mut SymbolicValue; 2],
        ends_loop: bool,
    ) -> Result<()> {
        let is_fixed = |term: &[Variable]| !term.is_empty() && term.iter().all(Variable::is_param);
        let is_linear = |side: &SymbolicValue| side.poly.filter(|term| !is_fixed(term)).is_affine();
        if (sides[0].poly.clone() - &sides[1].poly).is_affine()
            || !sides.iter().all(|side| is_linear(side))
        {
            return Ok(());
        }
        for side in sides.into_iter().filter(|side| !side.poly.is_affine()) {
            let fixed = side.poly.filter(is_fixed);
            let factor = fixed.content();
            let product = fixed.map_coefficients(|coefficient| coefficient / factor);
            if ends_loop && !self.restart.products.contains_key(&product) {
                let value = Origin::Polynomial(self.symbols.build_expr(&product)?);
                self.restart.products.insert(product.clone(), self.symbols.values.intern(value));
            }
            if let Some(&id) = self.restart.products.get(&product) {
                side.poly =
                    side.poly.clone() - fixed + Polynomial::from(Variable::Param(id)) * factor;
                side.assumptions.insert(Assumption::Invariant(id));
            }
        }
        Ok(())
    }

    /// Divides the sides of a comparison by the stride that they share, as in `row < base + h * w`
    /// where `row` advances by `w`.
    pub(super) fn cancel_stride(&self, sides: [&mut SymbolicValue; 2]) {
        let steps = (sides[0].poly.clone() - &sides[1].poly).coefficients().unwrap_or_default();
        let Some((_, step)) = steps.last_key_value().filter(|(_, step)| step.degree() > 0) else {
            return;
        };
        let stride = step.primitive().0;
        let quotients = sides
            .each_ref()
            .map(|side| side.poly.divide_if_exact(&stride).filter(Polynomial::is_affine));
        if let [Some(a), Some(b)] = quotients {
            sides[0].assumptions.insert(Assumption::NonNegative(stride - 1));
            (sides[0].poly, sides[1].poly) = (a, b);
        }
    }
}
