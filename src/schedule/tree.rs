//! A plan's schedule tree.
//!
//! A node says how to order whatever instances reach it, and holds no bounds: any subtree can be
//! put inside one more loop as it is. A loop's variable is a symbol, so the sets of instances inside
//! it need no division, and what is proved of them holds wherever the tiles start.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use isl_sys::Set;

use crate::ir::{Affine, ArrayId, Binding, Body, Scop, StmtId, Symbol, TripCount};

/// For each statement, a function of its instance.
pub type ScheduleDimension = Rc<BTreeMap<StmtId, Affine>>;

#[derive(Clone, Debug)]
pub enum ScheduleTree {
    /// At most one instance of each leaf, in order, for each of the enclosing lanes.
    Block(Vec<Leaf>),
    Sequence(Vec<ScheduleTree>),
    /// Passes on only a part of these statements' instances.
    Filter(BTreeMap<StmtId, Subdomain>, Box<ScheduleTree>),
    ScheduleLoop(ScheduleLoop, Box<ScheduleTree>),
    RegisterTile(RegisterTile, Box<ScheduleTree>),
    LocalBuffer(LocalBuffer, Box<ScheduleTree>),
}

#[derive(Clone, Debug)]
pub struct Leaf {
    pub statement: StmtId,
    /// The statement's body, less what a [`Stage`] has taken over.
    pub body: Rc<Body>,
}

#[derive(Clone, Debug)]
pub struct Subdomain {
    pub instances: Set,
    /// One for each dimension of the statement.
    pub trip_counts: Vec<TripCount>,
}

/// Each iteration runs the instances with `variable <= direction < variable + step`.
#[derive(Clone, Debug)]
pub struct ScheduleLoop {
    pub variable: Symbol,
    pub dimension: ScheduleDimension,
    pub step: i64,
    /// A symbol from which the variable is a whole number of steps away.
    pub grid: Option<Symbol>,
    pub kind: LoopKind,
}

/// Why a loop is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    Sequential,
    /// Sequential, and too short to be worth vector code.
    Short,
    /// It carries only dependences that a vectorizer can honor.
    Vectorizable,
    /// It carries no dependence.
    Independent,
    /// It steps from one set of lanes to the next.
    TileStart,
    CacheTile,
    TimeTile,
    Fusion,
    Split,
    Wavefront,
    /// Threads run its iterations at once, and may narrow the step.
    ParallelChunks(ParallelThreshold, Chunking),
    /// With the loops of this role right inside it, a band whose tiles threads run in waves.
    WavefrontParallel(ParallelThreshold),
}

/// How wide the strips are that threads take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunking {
    /// Each is a multiple of this.
    pub granularity: i64,
    /// Whether each thread takes an equal one. Otherwise they start wide and shrink.
    pub is_even: bool,
}

/// Threads pay where the statement `lead` has this many instances.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParallelThreshold {
    pub hottest_statement: StmtId,
    pub min_instances: i64,
}

impl LoopKind {
    pub fn parallel_threshold(self) -> Option<ParallelThreshold> {
        match self {
            Self::ParallelChunks(share, _) | Self::WavefrontParallel(share) => Some(share),
            _ => None,
        }
    }
}

/// A register tile: runs its body once for several values of each lane. The lanes move to the
/// inside of every loop of the body: each block runs for each jammed lane in turn, the outermost
/// slowest, and each of its statements for all vector lanes at once.
#[derive(Clone, Debug)]
pub struct RegisterTile {
    pub dimensions: Vec<RegisterTileDimension>,
    pub remainder: Remainder,
}

/// The values `origin <= direction < origin + size`.
#[derive(Clone, Debug)]
pub struct RegisterTileDimension {
    pub symbol: Symbol,
    pub tile_start: Symbol,
    pub dimension: ScheduleDimension,
    pub size: i64,
    /// The number of values in one vector; 1 for a jammed lane.
    pub width: u32,
}

/// What happens where some lane has no instance.
#[derive(Clone, Debug)]
pub enum Remainder {
    /// The lanes become scalar loops.
    ScalarLoops,
    /// The empty lanes run too, on padding in buffers.
    Padded,
    Separate(Box<ScheduleTree>),
    /// No lane is empty: an enclosing tile without dimensions has a remainder for that case.
    Absent,
}

/// Keeps values in a buffer while its body runs.
#[derive(Clone, Debug)]
pub struct LocalBuffer {
    pub buffer: ArrayId,
    /// The statement that fills the buffer. It has an instance for each value of the users' keys.
    pub copy: StmtId,
    pub users: Vec<BufferUser>,
    pub copy_in: Box<ScheduleTree>,
    /// Copies back what the body wrote.
    pub copy_out: Option<Box<ScheduleTree>>,
    /// One for each dimension of the buffer.
    pub layout: Vec<BufferExtent>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferUser {
    pub statement: StmtId,
    /// The instance of the copy that provides for each instance of the user.
    pub key: Vec<Affine>,
    pub writes: bool,
}

/// How large a dimension of a stage's buffer is.
#[derive(Clone, Debug)]
pub enum BufferExtent {
    /// It spans the values of this dimension of the copy, and will be shifted to start at zero.
    Key(usize),
    RegisterTile(i64),
    /// One entry for each `size` values of a dimension of the copy, which lie less than `limit` past
    /// the symbol `block`.
    Panels {
        key: usize,
        size: i64,
        limit: i64,
        block: Symbol,
    },
}

/// The directions that enclosing loops and lanes have fixed, with the symbol that each equals.
#[derive(Clone, Debug, Default)]
pub struct SchedulePath(pub Vec<(ScheduleDimension, Symbol)>);

impl SchedulePath {
    pub fn with(&self, dimension: &ScheduleDimension, symbol: Symbol) -> Self {
        let mut longer = self.clone();
        longer.0.push((dimension.clone(), symbol));
        longer
    }

    /// The path for the children of `tree`.
    pub fn inside(&self, tree: &ScheduleTree) -> Self {
        match tree {
            ScheduleTree::ScheduleLoop(header, _) if header.is_point_loop() => {
                self.with(&header.dimension, header.variable)
            }
            ScheduleTree::RegisterTile(tile, _) => tile
                .dimensions
                .iter()
                .fold(self.clone(), |path, lane| path.with(&lane.dimension, lane.symbol)),
            _ => self.clone(),
        }
    }

    pub fn binding(&self, scop: &Scop, statement: StmtId) -> Binding {
        let mut binding = Binding::new(scop.statements[statement].rank());
        for (dimension, symbol) in &self.0 {
            if let Some(function) = dimension.get(&statement) {
                binding.fix(function, Affine::symbol(*symbol));
            }
        }
        binding
    }

    /// Whether the statement runs for just one value of `symbol`, once the other symbols are fixed.
    pub fn singles_out(&self, scop: &Scop, statement: StmtId, symbol: Symbol) -> bool {
        let binding = self.binding(scop, statement);
        self.0.iter().any(|(dimension, own)| {
            let gap = |function| binding.apply(function) - Affine::symbol(*own);
            dimension.get(&statement).is_some_and(|function| gap(function).has_symbol(symbol))
        })
    }

    /// The leaf's code in terms of the symbols.
    pub fn bind(&self, scop: &Scop, leaf: &Leaf) -> Body {
        let binding = self.binding(scop, leaf.statement);
        leaf.body.map(|function| binding.apply(function))
    }
}

impl ScheduleLoop {
    pub fn new(variable: Symbol, dimension: &ScheduleDimension, step: i64, role: LoopKind) -> Self {
        Self { variable, dimension: dimension.clone(), step, grid: None, kind: role }
    }

    /// Whether the variable is the direction's value. Otherwise a loop or a lane inside has it.
    pub fn is_point_loop(&self) -> bool {
        matches!(
            self.kind,
            LoopKind::Sequential | LoopKind::Short | LoopKind::Vectorizable | LoopKind::Independent
        )
    }

    pub fn around(self, body: ScheduleTree) -> ScheduleTree {
        ScheduleTree::ScheduleLoop(self, Box::new(body))
    }
}

impl RegisterTileDimension {
    /// Whether it has so many vectors that its edge is worth vector code too.
    pub fn has_vector_remainder(&self) -> bool {
        self.width > 1 && self.size >= 4 * i64::from(self.width)
    }

    /// The loop that steps over the origins.
    pub fn tile_loop(&self) -> ScheduleLoop {
        ScheduleLoop::new(self.tile_start, &self.dimension, self.size, LoopKind::TileStart)
    }
}

impl RegisterTile {
    pub fn new(lanes: Vec<RegisterTileDimension>) -> Self {
        Self { dimensions: lanes, remainder: Remainder::ScalarLoops }
    }

    pub fn around(self, body: ScheduleTree) -> ScheduleTree {
        ScheduleTree::RegisterTile(self, Box::new(body))
    }

    /// The same order of execution as `self.around(body)`, with scalar loops for the lanes.
    pub fn as_loops(&self, body: &ScheduleTree) -> ScheduleTree {
        let wrap = |lanes: &[RegisterTileDimension], body: ScheduleTree| {
            lanes.iter().rev().fold(body, |body, lane| {
                ScheduleLoop::new(lane.symbol, &lane.dimension, 1, LoopKind::Short).around(body)
            })
        };
        match body {
            ScheduleTree::Block(_) => wrap(&self.dimensions, body.clone()),
            // An unrolled loop is rolled up again. Vector lanes are independent, so they may stay inside.
            ScheduleTree::ScheduleLoop(
                origins @ ScheduleLoop { kind: LoopKind::TileStart, .. },
                unrolled,
            ) if let ScheduleTree::RegisterTile(inner, block) = &**unrolled
                && self.dimensions.iter().all(|lane| lane.width > 1) =>
            {
                let rolled = wrap(&inner.dimensions, wrap(&self.dimensions, (**block).clone()));
                // A contracted temporary may move with the origins.
                let mut cells = block.leaves().flat_map(|leaf| leaf.body.accesses());
                let is_needed = cells.any(|(_, cell)| cell.has_symbol(origins.variable));
                if is_needed { origins.clone().around(rolled) } else { rolled }
            }
            _ => {
                let mut tree = body.clone();
                tree.children_mut().into_iter().for_each(|child| *child = self.as_loops(child));
                tree
            }
        }
    }
}

impl ScheduleTree {
    pub fn leaf(scop: &Scop, statement: StmtId) -> Self {
        Self::Block(vec![Leaf {
            statement,
            body: Rc::new(scop.statements[statement].body.clone()),
        }])
    }

    /// One after the other, with neighboring blocks joined.
    pub fn sequence(parts: impl IntoIterator<Item = ScheduleTree>) -> Self {
        let mut joined: Vec<ScheduleTree> = Vec::new();
        for part in parts {
            match (joined.last_mut(), part) {
                (Some(Self::Block(leaves)), Self::Block(more)) => leaves.extend(more),
                (_, part) => joined.push(part),
            }
        }
        if joined.len() == 1 { joined.remove(0) } else { Self::Sequence(joined) }
    }

    /// The subtrees that run the program's statements, without copies and edges.
    pub fn children(&self) -> &[ScheduleTree] {
        match self {
            Self::Block(_) => &[],
            Self::Sequence(parts) => parts,
            Self::Filter(_, body)
            | Self::ScheduleLoop(_, body)
            | Self::RegisterTile(_, body)
            | Self::LocalBuffer(_, body) => std::slice::from_ref(body),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut ScheduleTree> {
        self.subtrees_mut(false)
    }

    /// The children and, if asked, copies and edges too.
    pub fn subtrees_mut(&mut self, all: bool) -> Vec<&mut ScheduleTree> {
        match self {
            Self::Block(_) => Vec::new(),
            Self::Sequence(parts) => parts.iter_mut().collect(),
            Self::RegisterTile(tile, body) => match &mut tile.remainder {
                Remainder::Separate(edge) if all => vec![body, edge],
                _ => vec![body],
            },
            Self::LocalBuffer(LocalBuffer { copy_in: fill, copy_out: drain, .. }, body) => {
                let copies = std::iter::once(fill).chain(drain).filter(|_| all);
                copies.chain([body]).map(|tree| &mut **tree).collect()
            }
            Self::Filter(_, body) | Self::ScheduleLoop(_, body) => vec![body],
        }
    }

    /// This node and its descendants through [`Self::children`], parents first.
    pub fn nodes(&self) -> Vec<&ScheduleTree> {
        std::iter::once(self).chain(self.children().iter().flat_map(Self::nodes)).collect()
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        self.nodes().into_iter().flat_map(|node| match node {
            Self::Block(leaves) => leaves.as_slice(),
            _ => &[],
        })
    }

    pub fn statements(&self) -> BTreeSet<StmtId> {
        self.leaves().map(|leaf| leaf.statement).collect()
    }

    pub fn loops(&self) -> impl Iterator<Item = &ScheduleLoop> {
        self.nodes().into_iter().filter_map(|node| match node {
            Self::ScheduleLoop(header, _) => Some(header),
            _ => None,
        })
    }

    /// Visits each leaf below [`Self::children`], with the path to it.
    pub fn for_each_leaf(
        &mut self,
        path: &SchedulePath,
        visit: &mut impl FnMut(&mut Leaf, &SchedulePath),
    ) {
        let inside = path.inside(self);
        if let Self::Block(leaves) = self {
            leaves.iter_mut().for_each(|leaf| visit(leaf, path));
        }
        self.children_mut().into_iter().for_each(|child| child.for_each_leaf(&inside, visit));
    }

    /// Whether `array` is a temporary that no statement outside this tree accesses, so that a loop
    /// around the tree may contract it.
    pub fn owns_temporary(&self, scop: &Scop, array: ArrayId) -> bool {
        if scop.temporary(array).is_none() {
            return false;
        }
        let inside = self.statements();
        // The copies of local buffers have no source loops, and run where their users do.
        scop.statements.iter_enumerated().all(|(id, statement)| {
            inside.contains(&id)
                || statement.loops.is_empty()
                || statement.body.accesses().all(|(_, array_ref)| array_ref.array != array)
        })
    }

    /// Whether it is a register tile that only chooses between the tiles inside it and a remainder.
    pub fn is_dimensionless_tile(&self) -> bool {
        matches!(self, Self::RegisterTile(tile, _) if tile.dimensions.is_empty())
    }

    pub fn has_threads(&self) -> bool {
        self.loops().any(|header| header.kind.parallel_threshold().is_some())
    }

    /// The loops at the root that run in waves, and their body.
    pub fn as_wavefront_band(&self) -> (Vec<&ScheduleLoop>, &ScheduleTree) {
        let (mut band, mut body) = (Vec::new(), self);
        while let Self::ScheduleLoop(
            header @ ScheduleLoop { kind: LoopKind::WavefrontParallel(_), .. },
            inner,
        ) = body
        {
            band.push(header);
            body = inner;
        }
        (band, body)
    }

    /// The loops and the block of a perfect nest.
    pub fn as_perfect_nest(&self) -> Option<(Vec<&ScheduleLoop>, &[Leaf])> {
        match self {
            Self::Block(leaves) => Some((Vec::new(), leaves)),
            Self::ScheduleLoop(header, body) => {
                let (mut loops, leaves) = body.as_perfect_nest()?;
                loops.insert(0, header);
                Some((loops, leaves))
            }
            _ => None,
        }
    }
}
