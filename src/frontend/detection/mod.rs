//! Finds the parts of a function that may have a model, by looking at control flow and at the
//! kinds of instruction alone. Whether bounds and subscripts are affine is the builder's question.

mod candidates;
mod hints;
mod instruction_kind;
mod offender;
mod regions;
mod scratch;
mod single_loops;

pub use candidates::{Candidate, Worklist};
pub use instruction_kind::{Errno, InstructionKind, classify_instruction, is_complex_arithmetic};
pub use regions::find_maximal_regions;
pub use single_loops::MIN_SINGLE_LOOP_OPERATIONS;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;

use index_vec::IndexVec;
use inkwell::values::InstructionOpcode as LlvmOpcode;

use crate::diagnostics::RejectReason;
use crate::llvm::{BlockId, Cfg, Function, Value, instructions, loop_properties};

pub const MAX_DEPTH: usize = 8;
pub const MAX_INSTRUCTIONS: usize = 12_000;

/// The property of a loop in which a call has been inlined.
pub const INLINED_MARK: &str = "lory.inlined";

/// What detection knows about a function. Any change to control flow makes it stale.
pub struct FunctionInfo<'ir> {
    pub function: Function<'ir>,
    pub cfg: Cfg<'ir>,
    reject_reasons: IndexVec<BlockId, OnceCell<Option<RejectReason>>>,
    returning: OnceCell<BTreeSet<BlockId>>,
    assumes_calls_return: bool,
    /// The last access that could not be modeled, and why.
    failed_access: Cell<Option<(Value<'ir>, RejectReason)>>,
}

/// The code on the paths from `entry` to `exit`. An edge from one of its blocks to any block but
/// these and the exit is a side exit, which the model assumes is not taken. Edges from elsewhere
/// into its middle do not matter, since the fast version starts at the entry.
#[derive(Clone, Debug)]
pub struct CandidateRegion {
    pub entry: BlockId,
    pub exit: BlockId,
    pub blocks: BTreeSet<BlockId>,
    /// How many loops surround it.
    pub outer_depth: usize,
    pub kind: RegionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// Consecutive sibling loops. A side exit between them may be the normal path.
    LoopRun,
    /// A region of LLVM's region tree. Each side exit leads to an error block.
    SingleExit,
}

impl<'ir> FunctionInfo<'ir> {
    /// `None` for a function with irreducible control flow.
    pub fn analyze(function: &Function<'ir>) -> Option<Self> {
        let cfg = Cfg::of(function)?;
        let mut reject_reasons: IndexVec<BlockId, _> = cfg.ids().map(|_| OnceCell::new()).collect();
        for (latch, subject) in hints::find_hinted_latches(&cfg) {
            reject_reasons[latch] = Some(RejectReason::Hint(subject)).into();
        }
        let function = function.sibling(function.value());
        Some(Self {
            function,
            cfg,
            reject_reasons,
            returning: OnceCell::new(),
            assumes_calls_return: false,
            failed_access: Cell::new(None),
        })
    }

    /// As [`Self::analyze`], but accepts [`InstructionKind::CallWithoutWillReturn`], as Polly does.
    pub fn analyze_assuming_calls_return(function: &Function<'ir>) -> Option<Self> {
        Some(Self { assumes_calls_return: true, ..Self::analyze(function)? })
    }

    /// Why the block cannot be in a model.
    pub fn reject_reason(&self, block: BlockId) -> Option<&RejectReason> {
        // Outside all loops, an allocated block is no scratch space.
        let find_reason =
            |instruction: Value<'ir>| match classify_instruction(&self.function, instruction) {
                Ok(
                    kind @ (InstructionKind::Allocate
                    | InstructionKind::Free
                    | InstructionKind::StackScope),
                ) if self.cfg[block].loops.is_empty() => {
                    let callee =
                        instruction.callee().filter(|_| kind != InstructionKind::StackScope);
                    Some(callee.map_or(RejectReason::StackAllocation, RejectReason::Call))
                }
                Ok(InstructionKind::CallWithoutWillReturn) if !self.assumes_calls_return => {
                    instruction.callee().map(RejectReason::Call)
                }
                other => other.err(),
            };
        let find = || instructions(self.cfg[block].ir).find_map(find_reason);
        self.reject_reasons[block].get_or_init(find).as_ref()
    }

    /// Whether `block` is the latch of a loop with a hint.
    pub fn has_hint(&self, block: BlockId) -> bool {
        matches!(self.reject_reasons[block].get(), Some(Some(RejectReason::Hint(_))))
    }

    /// Whether the loop at `header` has [`INLINED_MARK`].
    pub fn has_inlined_call(&self, header: BlockId) -> bool {
        let branches =
            self.cfg.latches(header).filter_map(|id| self.cfg[id].terminator.instruction());
        branches.flat_map(loop_properties).any(|(name, _)| name == INLINED_MARK)
    }

    /// The first call of `region` that may set `errno`, if the order of such calls decides its value.
    pub fn find_ordered_errno_call(&self, region: &CandidateRegion) -> Option<String> {
        let all = region.blocks.iter().flat_map(|block| instructions(self.cfg[*block].ir));
        let mut calls = all.filter(|call| call.is(LlvmOpcode::Call)).filter_map(|call| {
            Some((call, classify_instruction(&self.function, call).ok()?.errno()?))
        });
        let (first, value) = calls.next()?;
        let is_ordered = value == Errno::DomainOrRange || calls.any(|(_, other)| other != value);
        first.callee().filter(|_| is_ordered)
    }

    /// Whether the function can return after this block. If not, it is on an error path.
    pub fn can_return(&self, block: BlockId) -> bool {
        let returns = |id: &BlockId| self.cfg[*id].terminator.is(LlvmOpcode::Return);
        let find = || {
            find_reachable_blocks(self.cfg.ids().filter(returns), |id| {
                self.cfg[id].predecessors.clone()
            })
        };
        self.returning.get_or_init(find).contains(&block)
    }

    /// How many levels of loops a loop has, itself included.
    pub fn loop_nest_depth(&self, header: BlockId) -> usize {
        let deepest = self.cfg.loop_blocks(header).map(|id| self.cfg[id].loops.len()).max();
        deepest.unwrap_or(0) + 1 - self.cfg[header].loops.len()
    }

    /// Where control goes when a loop ends normally.
    fn find_loop_exit(&self, header: BlockId) -> Option<BlockId> {
        let sources = self.cfg.latches(header).chain(self.cfg.loop_blocks(header));
        let targets = sources.flat_map(|from| self.cfg[from].successors.iter().copied());
        let exits: Vec<_> = targets.filter(|to| !self.cfg.encloses(header, *to)).collect();
        exits.iter().find(|to| self.can_return(**to)).or(exits.first()).copied()
    }

    /// The region from one loop to a later sibling, or to the same loop.
    pub fn find_region_of_loops(
        &self,
        first: BlockId,
        last: BlockId,
    ) -> Result<CandidateRegion, RejectReason> {
        let exit = self.find_loop_exit(last).ok_or(RejectReason::LoopBound)?;
        let end = self.cfg.loop_info(last).end;
        let region = self.find_region(first, exit, |block| block < end)?;
        let region = CandidateRegion { kind: RegionKind::LoopRun, ..region };
        if region.blocks.contains(&last) { Ok(region) } else { Err(RejectReason::ConditionalLoop) }
    }

    /// The region between two blocks at one level of the loop forest, made of `allowed` blocks.
    pub fn find_region(
        &self,
        entry: BlockId,
        exit: BlockId,
        allowed: impl Fn(BlockId) -> bool,
    ) -> Result<CandidateRegion, RejectReason> {
        let cfg = &self.cfg;
        let is_allowed = |block: BlockId| block >= entry && block != exit && allowed(block);
        let reached = find_reachable_blocks([entry], |block| match self.reject_reason(block) {
            Some(_) => Vec::new(),
            None => cfg[block].successors.iter().copied().filter(|to| is_allowed(*to)).collect(),
        });
        let is_usable =
            |block: &BlockId| reached.contains(block) && self.reject_reason(*block).is_none();
        let usable_before = |block: BlockId| -> Vec<_> {
            cfg[block].predecessors.iter().copied().filter(is_usable).collect()
        };
        let blocks = find_reachable_blocks(usable_before(exit), usable_before);
        let outer_depth = cfg[entry].loops.len() - usize::from(cfg[entry].loop_info.is_some());
        let region =
            CandidateRegion { entry, exit, blocks, outer_depth, kind: RegionKind::SingleExit };

        let find_reason_in = |within: &dyn Fn(BlockId) -> bool| {
            let found =
                reached.iter().filter(|block| within(**block)).find_map(|b| self.reject_reason(*b));
            found.cloned().unwrap_or(RejectReason::DataDependentExit)
        };
        for &header in reached.iter().filter(|block| cfg[**block].loop_info.is_some()) {
            let matters = region.blocks.contains(&header) || region.depth(cfg, header) > 1;
            if matters && !cfg.latches(header).any(|latch| region.blocks.contains(&latch)) {
                return Err(find_reason_in(&|block| cfg.encloses(header, block)));
            }
        }
        if !region.blocks.contains(&entry) {
            return Err(find_reason_in(&|block| self.can_return(block)));
        }
        self.check_limits(&region)?;
        Ok(region)
    }

    fn check_limits(&self, region: &CandidateRegion) -> Result<(), RejectReason> {
        let cfg = &self.cfg;
        let can_be_split = |from: BlockId| {
            matches!(
                cfg[from].terminator.opcode(),
                Some(LlvmOpcode::Br | LlvmOpcode::Switch | LlvmOpcode::Invoke)
            )
        };
        let starts_with_pad =
            instructions(cfg[region.exit].ir).any(|i| i.is(LlvmOpcode::LandingPad));
        if region.entering(cfg).next().is_none()
            || !region.entering(cfg).all(can_be_split)
            || starts_with_pad
        {
            return Err(RejectReason::UnsupportedControlFlow);
        }
        let depth = region.blocks.iter().map(|block| region.depth(cfg, *block)).max();
        RejectReason::check_limit("levels of loops", depth.unwrap_or(0), MAX_DEPTH)?;
        let size = region.blocks.iter().map(|block| instructions(cfg[*block].ir).count()).sum();
        RejectReason::check_limit("instructions", size, MAX_INSTRUCTIONS)
    }
}

impl CandidateRegion {
    /// The region's loops around a block, outermost first.
    pub fn loops<'a>(&self, cfg: &'a Cfg, block: BlockId) -> &'a [BlockId] {
        let loops = &cfg[block].loops;
        if block == self.exit { &[] } else { &loops[self.outer_depth.min(loops.len())..] }
    }

    pub fn depth(&self, cfg: &Cfg, block: BlockId) -> usize {
        self.loops(cfg, block).len()
    }

    pub fn headers<'a>(&'a self, cfg: &'a Cfg) -> impl Iterator<Item = BlockId> + 'a {
        self.blocks.iter().copied().filter(|block| cfg[*block].loop_info.is_some())
    }

    /// The blocks from which control enters.
    pub fn entering<'a>(&self, cfg: &'a Cfg) -> impl Iterator<Item = BlockId> + use<'a> {
        let entry = self.entry;
        cfg[entry].predecessors.iter().copied().filter(move |from| *from < entry)
    }
}

/// The starting blocks and all that `next` leads to from them.
pub fn find_reachable_blocks(
    start: impl IntoIterator<Item = BlockId>,
    next: impl Fn(BlockId) -> Vec<BlockId>,
) -> BTreeSet<BlockId> {
    let mut pending: Vec<_> = start.into_iter().collect();
    let mut found = BTreeSet::new();
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(next(block));
        }
    }
    found
}
