//! Gives each buffer its extents, and shifts its subscripts to start at zero.
//!
//! A temporary is *contracted* on the way: where each iteration of a loop around all its accesses has
//! elements of its own, one iteration's elements are enough.

use isl_sys::{Result, Set};

use super::tree::{BufferExtent, RegisterTile, Remainder, ScheduleLoop, ScheduleTree};
use super::{Instances, Plan};
use crate::ir::{
    Affine, ArrayId, ArrayRef, BoundSet, Expr, ExprOp, Range, Scop, StmtId, Storage, Symbol,
    Temporary, sets,
};

/// The part of one dimension that needs storage at one time.
#[derive(Clone)]
pub struct StorageRange {
    pub start: Affine,
    pub length: Expr,
}

impl Plan {
    /// Returns the windows of each temporary, for the verifier.
    pub fn allocate_buffers(&mut self) -> Result<Vec<(ArrayId, Vec<StorageRange>)>> {
        let mut contracted = Vec::new();
        for temporary in self.scop.temporaries.clone() {
            let (windows, parallel_loops) = contract_temporary(&self.scop, &self.tree, &temporary)?;
            let is_shared =
                is_written_in_other_parallel_loop(&self.tree, temporary.array, &parallel_loops);
            self.private_temporaries.extend(
                parallel_loops.into_iter().map(|parallel_loop| (temporary.array, parallel_loop)),
            );
            assign_storage(&mut self.scop, &mut self.tree, temporary.array, &windows, is_shared);
            contracted.push((temporary.array, windows));
        }
        let instances = Instances::all(&self.scop, &self.tree);
        allocate_local_buffers(&mut self.scop, &mut self.tree, &instances, &mut Vec::new())?;
        Ok(contracted)
    }

    /// The buffers of which each thread of the loop `header` needs its own.
    pub fn private_to(&self, header: &ScheduleLoop, body: &ScheduleTree) -> Vec<ArrayId> {
        let current = self
            .private_temporaries
            .iter()
            .filter(|(_, parallel_loop)| *parallel_loop == header.variable);
        let mut found: Vec<ArrayId> = current.map(|(array, _)| *array).collect();
        let mut body = body.clone();
        let mut pending = vec![&mut body];
        while let Some(tree) = pending.pop() {
            if let ScheduleTree::LocalBuffer(local_buffer, _) = tree {
                found.push(local_buffer.buffer);
            }
            pending.extend(tree.subtrees_mut(true));
        }
        found.retain(|buffer| !self.scop.arrays[*buffer].is_register());
        found
    }

    /// The buffers that the plan uses, with their sizes in bytes.
    pub fn buffers(&self) -> impl Iterator<Item = (ArrayId, Expr)> {
        self.scop.arrays.iter_enumerated().filter_map(|(id, array)| match &array.storage {
            Storage::Buffer { extents } if !extents.is_empty() => {
                let bytes = Expr::from(i64::from(array.element.bytes()));
                Some((
                    id,
                    extents
                        .iter()
                        .fold(bytes, |size, extent| size.apply(ExprOp::Mul, extent.clone())),
                ))
            }
            _ => None,
        })
    }
}

fn allocate_local_buffers(
    scop: &mut Scop,
    tree: &mut ScheduleTree,
    instances: &Instances,
    variables: &mut Vec<Symbol>,
) -> Result<()> {
    let has_buffers = |node: &&ScheduleTree| {
        matches!(
            node,
            ScheduleTree::LocalBuffer(..)
                | ScheduleTree::RegisterTile(
                    RegisterTile { remainder: Remainder::Separate(_), .. },
                    _
                )
        )
    };
    if !tree.nodes().iter().any(has_buffers) {
        return Ok(());
    }
    let mut inside = instances.of(tree);
    match tree {
        ScheduleTree::ScheduleLoop(header, _) => {
            inside = inside.within(&header.dimension, header.variable, header.step)?;
            variables.push(header.variable);
        }
        ScheduleTree::RegisterTile(
            RegisterTile { remainder: Remainder::Separate(edge), .. },
            _,
        ) => allocate_local_buffers(scop, edge, &inside, variables)?,
        ScheduleTree::LocalBuffer(local_buffer, _) => {
            let copies = inside.copies(local_buffer, false)?;
            let fit = |key: usize| {
                compute_storage_range(
                    &sets::image(&copies.0[&local_buffer.copy], &[Affine::dimension(key)])?,
                    variables,
                )
            };
            let from_zero = |length| StorageRange { start: 0.into(), length };
            let windows = local_buffer.layout.iter().map(|extent| match *extent {
                BufferExtent::Key(key) => fit(key),
                BufferExtent::RegisterTile(size) => Ok(from_zero(size.into())),
                BufferExtent::Panels { key, size, limit, ref block } => {
                    let (StorageRange { start, length }, block) =
                        (fit(key)?, Affine::symbol(*block));
                    let panels = |values: Expr| values.apply(ExprOp::FloorDiv, size);
                    // The values may start well into the block, if other statements fill the rest.
                    let skipped = (start - block).to_expr().apply(ExprOp::Max, 0);
                    let count = panels(length.apply(ExprOp::Add, 2 * size - 1));
                    Ok(StorageRange {
                        start: Affine::from(&panels(skipped)),
                        length: count.apply(ExprOp::Min, limit / size),
                    })
                }
            });
            let (buffer, windows) = (local_buffer.buffer, windows.collect::<Result<Vec<_>>>()?);
            assign_storage(scop, tree, buffer, &windows, false);
        }
        _ => {}
    }
    tree.children_mut()
        .into_iter()
        .try_for_each(|child| allocate_local_buffers(scop, child, &inside, variables))
}

/// Storage for a one-dimensional set that moves with the loop `variables`.
fn compute_storage_range(values: &Set, variables: &[Symbol]) -> Result<StorageRange> {
    let limits = BoundSet::of(&values.clone().remove_divs().simple_hull())?;
    restrict_to_tree(
        &sets::project_out_symbols(values.clone(), variables.iter().copied()),
        limits.shortest_span(),
    )
}

/// Storage for all of `values`, or for `length` of them from a `start` that moves.
fn restrict_to_tree(values: &Set, moving: Option<(i64, Affine)>) -> Result<StorageRange> {
    if let Some((..=1, start)) = moving {
        return Ok(StorageRange { start, length: 1.into() });
    }
    let whole = Range::of(&values.clone().remove_divs().coalesce())?;
    let length = whole.length().apply(ExprOp::Max, 1);
    Ok(match moving {
        None => StorageRange { start: Affine::from(&whole.lower), length },
        // Short enough to provide for in full, which keeps the strides constant.
        Some((short @ ..=32, start)) => StorageRange { start, length: short.into() },
        Some((limit, start)) => StorageRange {
            start: Affine::from(&start.to_expr().apply(ExprOp::Max, whole.lower)),
            length: length.apply(ExprOp::Min, limit),
        },
    })
}

/// The temporary's windows, and the variables of the loops around them that threads share.
fn contract_temporary(
    scop: &Scop,
    root: &ScheduleTree,
    temporary: &Temporary,
) -> Result<(Vec<StorageRange>, Vec<Symbol>)> {
    let array_refs = |id: StmtId| {
        let accesses = scop.statements[id].body.accesses();
        accesses
            .filter(|(_, array_ref)| array_ref.array == temporary.array)
            .map(move |(_, array_ref)| (id, array_ref))
    };
    let accesses: Vec<(StmtId, &ArrayRef)> =
        root.statements().into_iter().flat_map(array_refs).collect();
    let mut moving = vec![None; scop.arrays[temporary.array].dimensions.len()];
    let (mut tree, mut parallel_loops, mut outside_waves) = (root, Vec::new(), None);
    loop {
        if tree.as_wavefront_band().0.is_empty() {
            outside_waves = None;
        } else if outside_waves.is_none() {
            outside_waves = Some((moving.clone(), parallel_loops.clone()));
        }
        match tree {
            ScheduleTree::ScheduleLoop(header, _) => {
                let owned = (0..moving.len()).find_map(|position| {
                    Some((position, find_subscript_start(header, &accesses, position)?))
                });
                let is_source_loop = |source_loop| {
                    accesses.iter().all(|(id, _)| {
                        scop.statements[*id].iterator(source_loop).as_ref()
                            == Some(&header.dimension[id])
                    })
                };
                match owned {
                    Some((position, start)) => moving[position] = Some((header.step, start)),
                    None if temporary.private_in.iter().copied().any(is_source_loop) => {}
                    // Wavefronts interleave the iterations of all their loops.
                    None => {
                        (moving, parallel_loops) =
                            outside_waves.unwrap_or((moving, parallel_loops));
                        break;
                    }
                }
                parallel_loops.extend(header.kind.parallel_threshold().map(|_| header.variable));
            }
            ScheduleTree::LocalBuffer(..)
            | ScheduleTree::RegisterTile(
                RegisterTile { remainder: Remainder::Separate(_), .. },
                _,
            ) => break,
            _ => {}
        }
        let mut users = tree.children().iter().filter(|child| {
            child.statements().into_iter().any(|id| array_refs(id).next().is_some())
        });
        let (Some(only), None) = (users.next(), users.next()) else { break };
        tree = only;
    }
    let window = |(position, moving): (usize, Option<(i64, Affine)>)| {
        let values = accesses.iter().map(|(id, array_ref)| {
            sets::image(&scop.statements[*id].domain, &array_ref.subscripts[position..=position])
        });
        let values =
            sets::union(values.collect::<Result<Vec<_>>>()?).expect("a temporary is accessed");
        restrict_to_tree(&sets::simplified(values, &scop.context)?, moving)
    };
    Ok((moving.into_iter().enumerate().map(window).collect::<Result<_>>()?, parallel_loops))
}

/// The first value of a subscript in one iteration, if the loop follows it in every access.
fn find_subscript_start(
    header: &ScheduleLoop,
    accesses: &[(StmtId, &ArrayRef)],
    position: usize,
) -> Option<Affine> {
    [1, -1].into_iter().find_map(|sign| {
        let mut rests = accesses.iter().map(|(id, array_ref)| {
            array_ref.subscripts[position].clone() - header.dimension[id].clone() * sign
        });
        let rest = rests
            .next()
            .filter(|rest| !rest.has_dimensions() && rests.all(|other| other == *rest))?;
        let first = Affine::symbol(header.variable) + if sign > 0 { 0 } else { header.step - 1 };
        Some(first * sign + rest)
    })
}

/// Whether threads store to the array in a loop other than those of its `owners`.
fn is_written_in_other_parallel_loop(
    tree: &ScheduleTree,
    array: ArrayId,
    owners: &[Symbol],
) -> bool {
    tree.nodes().into_iter().any(|node| {
        matches!(node, ScheduleTree::ScheduleLoop(header, _) if header.kind.parallel_threshold().is_some() && !owners.contains(&header.variable))
            && node.leaves().flat_map(|leaf| leaf.body.stores()).any(|array_ref| array_ref.array == array)
    })
}

/// Records the buffer's shape, and rewrites its elements in `tree`. One element needs no memory, unless
/// threads share it.
fn assign_storage(
    scop: &mut Scop,
    tree: &mut ScheduleTree,
    buffer: ArrayId,
    windows: &[StorageRange],
    is_shared: bool,
) {
    let array = &mut scop.arrays[buffer];
    let extents: Vec<Expr> = windows.iter().map(|window| window.length.clone()).collect();
    array.set_dense_strides(&extents);
    if extents.iter().any(|length| *length != 1.into()) {
        array.storage = Storage::Buffer { extents };
    } else if is_shared {
        array.storage = Storage::Buffer { extents: vec![1.into()] };
    }
    shift_subscripts(tree, buffer, windows);
}

fn shift_subscripts(tree: &mut ScheduleTree, buffer: ArrayId, windows: &[StorageRange]) {
    if let ScheduleTree::Block(leaves) = tree {
        for leaf in leaves {
            let array_refs = std::rc::Rc::make_mut(&mut leaf.body)
                .instructions
                .iter_mut()
                .filter_map(|value| value.array_ref_mut());
            for array_ref in array_refs.filter(|array_ref| array_ref.array == buffer) {
                for (subscript, window) in array_ref.subscripts.iter_mut().zip(windows) {
                    *subscript = if window.length == 1.into() {
                        0.into()
                    } else {
                        subscript.clone() - &window.start
                    };
                }
            }
        }
    }
    tree.subtrees_mut(true).into_iter().for_each(|child| shift_subscripts(child, buffer, windows));
}
