//! Expansion: gives each iteration its own copy of a scalar or a scratch array.
//!
//! An array is *private* in a loop if every value read from it in an iteration was written in that
//! iteration. In `for i { s = 0; for k { s += a[i][k]; } y[i] = s; }`, `s` is private in `i`, and
//! `s[i]` frees the iterations of `i` from each other. Where the last values can be seen later, a
//! new statement copies them out. Contraction takes back the storage that the plan does not need.

use isl_sys::{Result, Set};

use crate::analysis::ProgramOrder;
use crate::ir::{
    Affine, ArrayId, ArrayRef, Body, InstructionId, Scop, Statement, StmtId, Temporary,
};

/// One load or store.
type AccessPosition = (StmtId, InstructionId);

/// Expands the arrays that `requested` picks, in a nest whose dimensions are still the iterators.
/// Returns whether any was.
pub fn expand_arrays(scop: &mut Scop, requested: impl Fn(&Scop, ArrayId) -> bool) -> Result<bool> {
    let before = scop.temporaries.len();
    for array in scop.arrays.indices() {
        if requested(scop, array) && !scop.arrays[array].is_buffer() {
            let all = find_accesses(scop, array);
            let mut scopes = find_scopes(scop, &all, 0)?;
            let covers = |scopes: &[PrivatizationScope]| {
                scopes.iter().map(|scope| scope.sites.len()).sum::<usize>() == all.len()
            };
            if !covers(&scopes) {
                scopes.retain(|scope| scope.transposed_subscript.is_none());
            }
            let is_whole = covers(&scopes);
            let mut copies = Vec::new();
            // All are worked out first, while every site still names the array.
            let outs = scopes.iter().map(|scope| {
                let web = AccessWeb { nest: scop, sites: scope.sites };
                match is_whole {
                    true if !scop.arrays[array].is_live_out => Ok(Vec::new()),
                    true => web.last_writers(&AccessWeb { nest: scop, sites: &all }, 0),
                    // Other statements may look between the iterations of the outer loops.
                    false => web.last_writers(&web, scope.depth),
                }
            });
            let outs = outs.collect::<Result<Vec<_>>>()?;
            for (scope, last_writers) in scopes.iter().zip(outs) {
                copies.extend(privatize(scop, scope, last_writers));
            }
            copies.sort_by_key(|(after, _)| *after);
            for (after, copy) in copies.into_iter().rev() {
                scop.statements.insert(after + 1, copy);
            }
        }
    }
    Ok(scop.temporaries.len() > before)
}

fn find_accesses(scop: &Scop, array: ArrayId) -> Vec<AccessPosition> {
    let mut found = Vec::new();
    for (id, statement) in scop.statements.iter_enumerated() {
        let values = statement.body.instructions.iter_enumerated();
        let current =
            values.filter(|(_, value)| value.array_ref().is_some_and(|cell| cell.array == array));
        found.extend(current.map(|(node, _)| (id, node)));
    }
    found
}

/// A loop at `depth`, in which the array is private to each iteration of the outer `private` loops.
struct PrivatizationScope<'a> {
    sites: &'a [AccessPosition],
    depth: usize,
    private: usize,
    /// The subscript that tells the iterations apart already, so that only the layout can gain.
    transposed_subscript: Option<usize>,
}

/// Tries each loop at `depth` that holds some of `group`, and failing that the loops inside it.
fn find_scopes<'a>(
    scop: &Scop,
    group: &'a [AccessPosition],
    depth: usize,
) -> Result<Vec<PrivatizationScope<'a>>> {
    let loop_of =
        |site: &AccessPosition| scop.statements[site.0].loops.get(depth).map(|pair| pair.0);
    let mut scopes = Vec::new();
    'runs: for sites in
        group.chunk_by(|a, b| loop_of(a) == loop_of(b)).filter(|run| loop_of(&run[0]).is_some())
    {
        let web = AccessWeb { nest: scop, sites };
        let common = web.statement(sites[0]).common_depth(web.statement(sites[sites.len() - 1]));
        let is_observed = scop.arrays[web.cell(sites[0]).array].is_live_out
            || depth > 0
            || sites.len() < group.len();
        for private in
            (depth + 1..=common).rev().filter(|_| !(is_observed && web.has_uncertain_store()))
        {
            let transposed_subscript =
                web.row_subscript(private - 1).filter(|_| depth > 0 && web.has_recurrence());
            if (transposed_subscript.is_some() || web.benefits_from(private - 1))
                && web.is_private(private)?
            {
                scopes.push(PrivatizationScope { sites, depth, private, transposed_subscript });
                continue 'runs;
            }
        }
        scopes.extend(find_scopes(scop, sites, common)?);
    }
    Ok(scopes)
}

/// Moves the scope's accesses to a new buffer. Returns the copies out, each with its writer.
fn privatize(
    scop: &mut Scop,
    scope: &PrivatizationScope,
    last_writers: Vec<(AccessPosition, Set)>,
) -> Vec<(StmtId, Statement)> {
    let web = AccessWeb { nest: scop, sites: scope.sites };
    let (added, is_lane_last) = (web.new_subscripts(scope.private), web.has_recurrence());
    let source_loops = &web.statement(scope.sites[0]).loops[..scope.private];
    let private_in = source_loops.iter().map(|pair| pair.0).collect();
    let old = &scop.arrays[web.cell(scope.sites[0]).array];
    let array = scop.add_buffer("private", old.element, added.len() + old.dimensions.len());
    scop.temporaries.push(Temporary { array, private_in });
    // Lanes cannot run along a recurrence, so they will run across the iterations.
    let moved = |cell: &ArrayRef| {
        let mut subscripts = [&added[..], &cell.subscripts].concat();
        if is_lane_last {
            let tile_dim = subscripts.remove(
                scope.transposed_subscript.map_or_else(|| added.len() - 1, |row| added.len() + row),
            );
            subscripts.push(tile_dim);
        }
        ArrayRef { array, subscripts }
    };
    let copy_out = |((id, node), domain): (AccessPosition, Set)| {
        let (writer, store) = (&scop.statements[id], &scop.statements[id].body.instructions[node]);
        let cell = store.array_ref().expect("a store has an element");
        let statement_body = Body::copy(moved(cell), cell.clone(), store);
        (
            id,
            Statement {
                name: format!("{}_out", writer.name),
                domain,
                body: statement_body,
                ..writer.clone()
            },
        )
    };
    let copies = last_writers.into_iter().map(copy_out).collect();
    for (id, node) in scope.sites {
        let cell = scop.statements[*id].body.instructions[*node]
            .array_ref_mut()
            .expect("a site has an element");
        *cell = moved(cell);
    }
    copies
}

/// The accesses to one array within one loop.
struct AccessWeb<'a> {
    nest: &'a Scop,
    sites: &'a [AccessPosition],
}

impl AccessWeb<'_> {
    fn statement(&self, site: AccessPosition) -> &Statement {
        &self.nest.statements[site.0]
    }

    fn value(&self, site: AccessPosition) -> &crate::ir::Instruction {
        &self.statement(site).body.instructions[site.1]
    }

    fn cell(&self, site: AccessPosition) -> &ArrayRef {
        self.value(site).array_ref().expect("a site has an element")
    }

    fn stores(&self) -> impl Iterator<Item = AccessPosition> {
        self.sites.iter().copied().filter(|site| self.value(*site).is_store())
    }

    fn has_uncertain_store(&self) -> bool {
        self.stores().any(|site| self.value(site).predicate.is_some())
    }

    /// Whether a statement computes an element from another of the same array.
    fn has_recurrence(&self) -> bool {
        self.stores().any(|store| {
            self.sites.iter().any(|site| site.0 == store.0 && self.cell(*site) != self.cell(store))
        })
    }

    /// The subscript, other than the last, that follows the loop at `depth` alone in every access.
    fn row_subscript(&self, depth: usize) -> Option<usize> {
        let (_, rows) = self.cell(self.sites[0]).subscripts.split_last()?;
        (0..rows.len()).find(|position| {
            rows[*position].dimensions().eq([(depth, 1)])
                && self
                    .sites
                    .iter()
                    .all(|site| self.cell(*site).subscripts[*position] == rows[*position])
        })
    }

    /// The accesses to the program's arrays in the common loop at `depth`, stores first.
    fn neighbors(&self, depth: usize) -> Vec<(bool, &ArrayRef)> {
        let first = self.statement(self.sites[0]);
        let inside = self.nest.statements.iter().filter(|other| other.common_depth(first) > depth);
        let mut found: Vec<_> = (inside.flat_map(|other| other.body.accesses()))
            .filter(|(_, cell)| !self.nest.arrays[cell.array].is_buffer())
            .map(|(value, cell)| (value.is_store(), cell))
            .collect();
        found.sort_by_key(|(is_store, _)| !is_store);
        found
    }

    /// Whether the loop reuses these elements while it moves through another array's. A loop that
    /// moves through none, such as a time loop, would only multiply the storage. Where the loops only
    /// add up a total, what they read counts, for a sum of an inner loop. So does a pivot that is saved
    /// before its array changes.
    fn benefits_from(&self, depth: usize) -> bool {
        let is_total =
            self.neighbors(0).iter().all(|(store, cell)| !store || cell.subscripts.is_empty());
        let is_inner_sum = self.stores().any(|site| self.statement(site).rank() > depth + 1);
        let counts = |store: bool| store || (is_total && is_inner_sum);
        self.stores().next().is_some()
            && self.stores().all(|site| !self.cell(site).has_dimension(depth))
            && (self.saves_pivot(depth)
                || self
                    .neighbors(depth)
                    .iter()
                    .any(|(store, cell)| counts(*store) && cell.has_dimension(depth)))
    }

    fn saves_pivot(&self, depth: usize) -> bool {
        let neighbors = self.neighbors(depth);
        let is_updated =
            |array| neighbors.iter().any(|(store, cell)| *store && cell.array == array);
        let mut read = self.stores().flat_map(|site| self.statement(site).body.accesses());
        read.any(|(_, cell)| {
            cell.subscripts.len() > 1 && cell.has_dimension(depth) && is_updated(cell.array)
        })
    }

    fn program_order(&self) -> ProgramOrder<'_> {
        ProgramOrder::with_params(self.nest, self.nest.context.clone())
    }

    fn is_private(&self, depth: usize) -> Result<bool> {
        let program_order = self.program_order();
        for &load in self.sites.iter().filter(|site| !self.value(**site).is_store()) {
            if !program_order.is_defined_within(load.into(), depth)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// One subscript for each loop that gains, spelled and ordered as other arrays have it, so that
    /// the buffer is walked as they are.
    fn new_subscripts(&self, private: usize) -> Vec<Affine> {
        let mut chosen = Vec::new();
        for depth in (0..private).filter(|depth| self.benefits_from(*depth)) {
            let follows_loop = |subscript: &&Affine| {
                let last = subscript.dimensions().last();
                subscript.is_linear()
                    && last.is_some_and(|(position, step)| position == depth && step.abs() == 1)
            };
            let neighbors = self.neighbors(private - 1);
            let template_subscript = neighbors.iter().find_map(|(_, cell)| {
                cell.subscripts
                    .iter()
                    .rev()
                    .enumerate()
                    .find(|(_, subscript)| follows_loop(subscript))
            });
            chosen.push(
                template_subscript
                    .map_or((usize::MAX, Affine::dimension(depth)), |(position, item)| {
                        (position, item.clone())
                    }),
            );
        }
        chosen.sort_by_key(|(from_last, _)| std::cmp::Reverse(*from_last));
        chosen.into_iter().map(|(_, subscript)| subscript).collect()
    }

    /// For each store, the instances that no store of `others` overwrites later in the same iteration
    /// of the outer `shared` loops.
    fn last_writers(
        &self,
        others: &AccessWeb,
        shared: usize,
    ) -> Result<Vec<(AccessPosition, Set)>> {
        let (program_order, mut found) = (self.program_order(), Vec::new());
        for store in self.stores() {
            let last = program_order.find_final_instances(
                store.into(),
                others.stores().map(Into::into),
                shared,
            );
            if !last.is_empty()? {
                found.push((
                    store,
                    last.coalesce().detect_equalities().gist_params(&self.nest.context),
                ));
            }
        }
        Ok(found)
    }
}
