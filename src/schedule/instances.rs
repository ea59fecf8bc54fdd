//! The statement instances that reach a node of a plan.

use std::collections::BTreeMap;

use isl_sys::{Result, Set};

use super::tree::{
    Leaf, LocalBuffer, RegisterTile, Remainder, ScheduleDimension, SchedulePath, ScheduleTree,
};
use crate::ir::{Affine, ArrayId, ArrayRef, Expr, Scop, StmtId, Symbol, sets};

/// Sets whose parameters include the variables of the enclosing loops.
#[derive(Clone, Debug)]
pub struct Instances(pub BTreeMap<StmtId, Set>);

/// A load or store of a subtree, with all the cells that it touches there.
pub struct Footprint {
    pub array: ArrayId,
    pub writes: bool,
    pub elements: Set,
}

impl Instances {
    pub fn all(scop: &Scop, tree: &ScheduleTree) -> Self {
        let domain = |id: StmtId| (id, scop.statements[id].domain.clone());
        Self(tree.statements().into_iter().map(domain).collect())
    }

    /// Those that `tree` takes.
    pub fn of(&self, tree: &ScheduleTree) -> Self {
        let filter = if let ScheduleTree::Filter(parts, _) = tree { Some(parts) } else { None };
        let taken = |id: StmtId| {
            let set = self.0.get(&id)?.clone();
            let part = filter.and_then(|parts| parts.get(&id));
            Some((id, if let Some(part) = part { set.intersect(&part.instances) } else { set }))
        };
        Self(tree.statements().into_iter().filter_map(taken).collect())
    }

    /// Those of one iteration of a loop.
    pub fn within(
        &self,
        dimension: &ScheduleDimension,
        variable: Symbol,
        step: i64,
    ) -> Result<Self> {
        let mut inside = self.clone();
        for (id, set) in &mut inside.0 {
            *set = set.clone().intersect(dimension[id].within(variable, step, sets::rank(set)?));
        }
        Ok(inside)
    }

    /// The instances of the copy that fill the stage's buffer, or that drain it.
    pub fn copies(&self, stage: &LocalBuffer, drained: bool) -> Result<Self> {
        let users = stage.users.iter().filter(|user| user.writes || !drained);
        let keys =
            users.filter_map(|user| Some(sets::image(self.0.get(&user.statement)?, &user.key)));
        let all = sets::union(keys.collect::<Result<Vec<_>>>()?);
        Ok(Self(all.map(|set| (stage.copy, set.coalesce())).into_iter().collect()))
    }

    /// The parameter values for which there is any instance.
    pub fn params(&self) -> Option<Set> {
        sets::union(self.0.values().map(|set| set.clone().params())).map(Set::coalesce)
    }

    /// Visits each leaf's instances, without fixing the loops on the way. Copies are left out.
    pub fn for_each_leaf(
        &self,
        tree: &ScheduleTree,
        path: &SchedulePath,
        visit: &mut impl FnMut(&Leaf, &Set, &SchedulePath) -> Result<()>,
    ) -> Result<()> {
        let (own, inside) = (self.of(tree), path.inside(tree));
        if let ScheduleTree::Block(leaves) = tree {
            for leaf in leaves {
                own.0.get(&leaf.statement).map_or(Ok(()), |set| visit(leaf, set, path))?;
            }
        }
        tree.children().iter().try_for_each(|child| own.for_each_leaf(child, &inside, visit))
    }

    /// The parameter values for which some lane of `tile` is empty.
    pub fn with_empty_lanes(
        &self,
        scop: &Scop,
        tile: &ScheduleTree,
        path: &SchedulePath,
    ) -> Result<Option<Set>> {
        let has_lanes = |node: &&ScheduleTree| {
            matches!(node, ScheduleTree::RegisterTile(..)) && !node.is_dimensionless_tile()
        };
        // A tile without dimensions is full if the tiles inside it are.
        let tiles = if has_lanes(&tile) { vec![tile] } else { tile.nodes() };
        let (mut found, mut visited) = (Vec::new(), std::collections::BTreeSet::new());
        for tile in tiles.into_iter().filter(has_lanes) {
            self.for_each_leaf(tile, path, &mut |leaf, instances, path| {
                if visited.insert(leaf.statement) {
                    found.push(empty_lanes(scop, leaf.statement, instances, path, tile)?.params());
                }
                Ok(())
            })?;
        }
        Ok(sets::union(found).map(Set::coalesce))
    }

    /// Whether the empty lanes of `tile`, if they ran, would write no cell that the others touch.
    pub fn padding_is_unused(
        &self,
        scop: &Scop,
        tile: &ScheduleTree,
        path: &SchedulePath,
    ) -> Result<bool> {
        let mut is_unused = true;
        self.for_each_leaf(tile, path, &mut |leaf, instances, path| {
            let empty = empty_lanes(scop, leaf.statement, instances, path, tile)?;
            for stored in leaf.body.stores() {
                let padding = sets::image(
                    &empty.clone().intersect_params(&scop.context),
                    &stored.subscripts,
                )?;
                for used in self.footprints(tile, &|cell| cell.array == stored.array)? {
                    is_unused &= used.elements.is_disjoint(&padding)?;
                }
            }
            Ok(())
        })?;
        Ok(is_unused)
    }

    /// What `tree` touches of the arrays that `wanted` picks, copies and edges included.
    pub fn footprints(
        &self,
        tree: &ScheduleTree,
        wanted: &impl Fn(&ArrayRef) -> bool,
    ) -> Result<Vec<Footprint>> {
        let own = self.of(tree);
        let mut found = Vec::new();
        match tree {
            ScheduleTree::Block(leaves) => {
                for leaf in leaves {
                    let Some(set) = own.0.get(&leaf.statement) else { continue };
                    for (value, cell) in leaf.body.accesses().filter(|(_, cell)| wanted(cell)) {
                        let cells = sets::image(set, &cell.subscripts)?;
                        found.push(Footprint {
                            array: cell.array,
                            writes: value.is_store(),
                            elements: cells,
                        });
                    }
                }
            }
            ScheduleTree::ScheduleLoop(header, body) => {
                let inside = own.within(&header.dimension, header.variable, header.step)?;
                found = inside.footprints(body, wanted)?;
                for footprint in &mut found {
                    footprint.elements =
                        sets::project_out_symbols(footprint.elements.clone(), [header.variable]);
                }
                return Ok(found);
            }
            ScheduleTree::RegisterTile(
                RegisterTile { remainder: Remainder::Separate(edge), .. },
                _,
            ) => {
                found = own.footprints(edge, wanted)?;
            }
            ScheduleTree::LocalBuffer(stage, _) => {
                found = own.copies(stage, false)?.footprints(&stage.copy_in, wanted)?;
                if let Some(drain) = &stage.copy_out {
                    found.extend(own.copies(stage, true)?.footprints(drain, wanted)?);
                }
            }
            _ => {}
        }
        for child in tree.children() {
            found.extend(own.footprints(child, wanted)?);
        }
        Ok(found)
    }
}

/// The points that the lanes run although they are not among the leaf's `instances`.
/// `path` leads to the leaf.
fn empty_lanes(
    scop: &Scop,
    statement: StmtId,
    instances: &Set,
    path: &SchedulePath,
    tile: &ScheduleTree,
) -> Result<Set> {
    let lanes = if let ScheduleTree::RegisterTile(header, _) = tile {
        header.dimensions.as_slice()
    } else {
        &[]
    };
    // Lanes that take turns are never full.
    if lanes.iter().any(|lane| path.singles_out(scop, statement, lane.symbol)) {
        return Ok(instances.clone());
    }
    let binding = path.binding(scop, statement);
    let rank = binding.values.len();
    // Sends a point to its twin in the first lane.
    let mut to_first: Vec<Affine> = (0..rank).map(Affine::dimension).collect();
    let mut all_lanes = Affine::from(0).zero(rank);
    for lane in lanes {
        let function = &lane.dimension[&statement];
        let offset = function.clone() - Affine::symbol(lane.tile_start);
        let symbol = Expr::Symbol(lane.symbol);
        for (value, bound) in to_first.iter_mut().zip(&binding.values) {
            *value = value.clone() - offset.clone() * bound.coefficient(&symbol).unwrap_or(0);
        }
        all_lanes = all_lanes.intersect(function.within(lane.tile_start, lane.size, rank));
    }
    let map = sets::function_map(&to_first, rank);
    let run = instances.clone().apply(&map).apply(map.reverse()).intersect(all_lanes);
    run.subtract(instances).checked()
}
