//! Loops whose bound is a product of sizes, as in `for (p = 0; p < w * h; p++)`.
//!
//! The product becomes a parameter of its own. If such a loop runs along an array that is elsewhere
//! seen as rows of `w` elements, it is *delinearized*: its iterator `p` becomes `w * y + x`, with a
//! loop for each of `y` and `x`. So is a loop over a whole container, whose size is assumed to be
//! such a product.

use std::collections::BTreeSet;

use super::delinearization::infer_strides;
use super::references::{AccessCollector, Reference, pointers_of};
use crate::diagnostics::Result;
use crate::frontend::domains::DelinearizedLoop;
use crate::frontend::mapping::Origin;
use crate::frontend::scalar_evolution::evaluate::ok_unless_fatal;
use crate::frontend::symbols::polynomial::{Polynomial, Variable};
use crate::frontend::symbols::symbolic::{Assumption, Base, Constraint};
use crate::frontend::symbols::table::add_inner_dimensions;
use crate::llvm::BlockId;

impl<'ir> AccessCollector<'_, '_, 'ir> {
    /// A length in bytes of an array with these strides, which `users` access. One that has nothing
    /// to do with their loops, such as a whole container's, is assumed to cover some number of
    /// rows.
    pub(super) fn round_to_rows(
        &mut self,
        length: &Polynomial,
        strides: &[Polynomial],
        users: &[BlockId],
    ) -> Result<Polynomial> {
        let [row, _, ..] = strides else { return Ok(length.clone()) };
        if !length.is_invariant()
            || !length.is_affine()
            || length.degree() == 0
            || length.divide_if_exact(row).is_some()
        {
            return Ok(length.clone());
        }
        let mut related: BTreeSet<_> = strides.iter().flat_map(Polynomial::params).collect();
        let headers: BTreeSet<_> =
            users.iter().flat_map(|block| self.region.loops(*block)).collect();
        for header in headers {
            let last = ok_unless_fatal(self.model.evaluator().compute_last_iteration(*header))?
                .unwrap_or_default();
            related.extend(self.model.solver().expand_products(&last).params());
        }
        if length.params().any(|id| related.contains(&id)) {
            return Ok(length.clone());
        }
        let rows = Origin::Rows {
            of: self.model.symbols.build_expr(length)?,
            by: self.model.symbols.build_expr(row)?,
        };
        Ok(row.clone() * Variable::Param(self.model.symbols.values.intern(rows)))
    }

    /// Delinearizes the loops that would run from one row into the next.
    pub(super) fn delinearize_loops(&mut self) -> Result<()> {
        if self.model.domains.closed.len() < 3 {
            return Ok(());
        }
        for header in self.model.domains.closed.keys().copied().collect::<Vec<_>>() {
            let counts = self.factor_trip_count(header)?;
            if counts.len() > 1 && counts.iter().all(Polynomial::is_affine) {
                self.delinearize_loop(header, &counts)?;
            }
        }
        Ok(())
    }

    fn references_in(&self, header: BlockId) -> impl Iterator<Item = &Reference<'ir>> {
        self.memory.references.iter().filter(move |r| self.region.cfg.encloses(header, r.block))
    }

    /// Whether a loop is innermost, and all its blocks have its domain.
    fn is_branch_free(&self, header: BlockId) -> bool {
        let domain = self.model.domains.blocks[&header].domain;
        let is_inside = |block: BlockId| self.region.cfg.encloses(header, block);
        let mut blocks = self.model.domains.blocks.iter().filter(|(block, _)| is_inside(**block));
        let mut edges =
            self.model.domains.edges.iter().filter(|((a, b), _)| is_inside(*a) && is_inside(*b));
        let is_flat = |reference: &Reference| {
            matches!(reference.base, Base::Fixed(_) | Base::Periodic { row: None, .. })
        };
        blocks.all(|(_, reached)| reached.domain == domain)
            && edges.all(|(_, edge)| edge.domain == domain)
            && self.references_in(header).all(is_flat)
    }

    /// The factors of a loop's trip count that one of its arrays shows, outermost first.
    fn factor_trip_count(&mut self, header: BlockId) -> Result<Vec<Polynomial>> {
        if !self.is_branch_free(header) {
            return Ok(Vec::new());
        }
        let iterator = Variable::Iterator(self.region.depth(header) - 1);
        let is_flat = |reference: &Reference| {
            reference.offset.variables().all(|variable| variable == iterator || variable.is_param())
        };
        let may_cross = |r: &&Reference| is_flat(r) || !self.model.restart.products.is_empty();
        // References that differ only by a constant have the same shape.
        let mut shapes = BTreeSet::new();
        let is_new = |r: &&Reference| {
            shapes.insert((r.base.clone(), r.ty.bytes(), r.offset.filter(|term| !term.is_empty())))
        };
        for reference in
            self.references_in(header).filter(may_cross).filter(is_new).cloned().collect::<Vec<_>>()
        {
            let step = reference.offset.coefficients().and_then(|mut all| all.remove(&iterator));
            let Some(step) = step.filter(|step| step.as_constant() > Some(0)) else { continue };
            let is_peer = |other: &&Reference| {
                pointers_of(&other.base).contains(&pointers_of(&reference.base)[0])
                    && !self.region.cfg.encloses(header, other.block)
            };
            let peers = self.memory.references.iter().filter(is_peer);
            let (offsets, users): (Vec<_>, Vec<_>) =
                peers.map(|peer| (peer.offset.clone(), peer.block)).unzip();
            let offsets: Vec<_> = offsets.iter().chain([&reference.offset]).collect();
            let strides = infer_strides(self.model, &offsets, reference.ty.bytes().into())?;
            if strides[0].degree() == 0 {
                continue;
            }
            let Some(last) =
                ok_unless_fatal(self.model.evaluator().compute_last_iteration(header))?
                    .filter(Polynomial::is_invariant)
            else {
                break;
            };
            let mut length = self.model.solver().expand_products(&(last + 1)) * &step;
            if is_flat(&reference) {
                length = self.round_to_rows(&length, &strides, &users)?;
            }
            let Some(mut rest) = length.divide_if_exact(&step) else { continue };
            let mut counts = Vec::new();
            for row in strides.iter().filter_map(|stride| stride.divide_if_exact(&step)) {
                if let Some(rows) =
                    rest.divide_if_exact(&row).filter(|rows| rows.degree().min(row.degree()) > 0)
                {
                    counts.push(rows);
                    rest = row;
                }
            }
            if !counts.is_empty() {
                return Ok([counts, vec![rest]].concat());
            }
        }
        Ok(Vec::new())
    }

    fn delinearize_loop(&mut self, header: BlockId, counts: &[Polynomial]) -> Result<()> {
        let outer = self.region.depth(header) - 1;
        let mut domain = add_inner_dimensions(
            &self.model.domains.sets[self.model.domains.closed[&header]],
            outer + counts.len(),
        )?;
        let mut index = Polynomial::default();
        for (depth, count) in (outer..).zip(counts) {
            domain = domain.intersect(self.model.symbols.build_counter_range(
                depth,
                count,
                outer + counts.len(),
            )?);
            index = index * count + Variable::Iterator(depth);
            self.model
                .assumptions
                .add_assumptions([Assumption::NonNegative(count.clone() - 1)], header);
        }
        let last = self.model.evaluator().compute_last_iteration(header)?;
        let is_empty = self.model.symbols.build_set(&Constraint::NonNegative(last).negated(), 0)?;
        self.model.solver().assume_empty(is_empty)?;
        let domain = self.model.domains.sets.push(domain);
        self.model
            .domains
            .delinearized
            .insert(header, DelinearizedLoop { domain, extra_loops: counts.len() - 1, index });
        let mut references = std::mem::take(&mut self.memory.references);
        for reference in references.iter_mut().filter(|r| self.region.cfg.encloses(header, r.block))
        {
            reference.offset = self
                .model
                .domains
                .substitute_delinearized_iterators(&reference.offset, reference.block)?;
            reference.domain = domain;
        }
        self.memory.references = references;
        Ok(())
    }
}
