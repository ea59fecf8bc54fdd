//! A snapshot of a function's blocks, loops and dominators.

use std::collections::HashMap;
use std::ops::{Index, Range};

use index_vec::{IndexVec, define_index_type};
use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMMetadataRef, LLVMValueRef};

use super::ffi::{RawFunction, Text};
use super::{Function, SourceLocation, Value, value_of};

/// The property of a loop that Lory has versioned or generated.
pub const DONE_MARK: &str = "lory.done";

#[repr(C)]
struct RawBlock {
    ir: LLVMBasicBlockRef,
    dominator: LLVMBasicBlockRef,
    header: LLVMBasicBlockRef,
    outer_header: LLVMBasicBlockRef,
    start: LLVMMetadataRef,
    has_mark: bool,
}

unsafe extern "C" {
    fn LoryDescribeBlocks(function: RawFunction, mark: Text, blocks: *mut RawBlock) -> usize;
    fn LoryGetLoopDepth(function: RawFunction) -> u32;
    fn LoryAreDistinctObjects(function: RawFunction, a: LLVMValueRef, b: LLVMValueRef) -> bool;
    fn LoryIsDereferenceable(
        function: RawFunction,
        pointer: LLVMValueRef,
        bytes: u64,
        block_id: LLVMBasicBlockRef,
    ) -> bool;
}

define_index_type! {
    /// Only back edges lead to a lower number, and a loop's blocks are numbered consecutively.
    /// A loop is named by its header.
    pub struct BlockId = u32;
}

pub struct Block<'ir> {
    pub ir: BasicBlock<'ir>,
    pub terminator: Value<'ir>,
    /// As the terminator lists them.
    pub successors: Vec<BlockId>,
    /// Each once.
    pub predecessors: Vec<BlockId>,
    pub dominator: Option<BlockId>,
    /// The enclosing loops, outermost first.
    pub loops: Vec<BlockId>,
    /// Present if the block is a header.
    pub loop_info: Option<LoopInfo<'ir>>,
}

pub struct LoopInfo<'ir> {
    /// One past its last block.
    pub end: BlockId,
    pub start: SourceLocation<'ir>,
    pub line: Option<u32>,
    pub is_done: bool,
}

/// The reachable blocks. Any change to control flow makes it stale.
pub struct Cfg<'ir> {
    blocks: IndexVec<BlockId, Block<'ir>>,
    ids: HashMap<LLVMBasicBlockRef, BlockId>,
    /// The preorder numbers of each block's subtree of the dominator tree.
    subtrees: IndexVec<BlockId, Range<usize>>,
}

impl<'ir> Index<BlockId> for Cfg<'ir> {
    type Output = Block<'ir>;

    fn index(&self, id: BlockId) -> &Block<'ir> {
        &self.blocks[id]
    }
}

impl<'ir> Cfg<'ir> {
    /// `None` if some cycle has two entries.
    pub fn of(function: &Function<'ir>) -> Option<Self> {
        let mut raw: Vec<RawBlock> =
            Vec::with_capacity(function.value().count_basic_blocks() as usize);
        // SAFETY: there is room for every block, and the shim says how many it filled in.
        unsafe {
            let count = LoryDescribeBlocks(function.raw(), DONE_MARK.into(), raw.as_mut_ptr());
            raw.set_len(count);
        }
        let mut keyed = with_nesting(&raw);
        keyed.sort_by_cached_key(|(position, loops)| [&loops[..], &[*position]].concat());
        let ids: HashMap<_, _> = keyed
            .iter()
            .enumerate()
            .map(|(id, (block_id, _))| (raw[*block_id].ir, BlockId::new(id)))
            .collect();
        let describe = |(position, loops): &(usize, Vec<usize>)| {
            let block = &raw[*position];
            // SAFETY: the shim gave a block, and null or a location.
            let (ir, start) = unsafe {
                (BasicBlock::new(block.ir)?, SourceLocation::from_raw(block.start).in_users_code())
            };
            let terminator = value_of(ir.get_terminator()?);
            let line = start.file_and_line().map(|(_, line)| line).filter(|line| *line > 0);
            let facts = LoopInfo { end: ids[&block.ir], start, line, is_done: block.has_mark };
            Some(Block {
                ir,
                terminator,
                successors: terminator
                    .successors()
                    .iter()
                    .map(|to| ids[&to.as_mut_ptr()])
                    .collect(),
                predecessors: Vec::new(),
                dominator: ids.get(&block.dominator).copied(),
                loops: loops.iter().map(|header| ids[&raw[*header].ir]).collect(),
                loop_info: (block.header == block.ir).then_some(facts),
            })
        };
        let mut blocks: IndexVec<BlockId, _> = keyed.iter().map(describe).collect::<Option<_>>()?;
        for id in blocks.indices() {
            for successor in blocks[id].successors.clone() {
                if blocks[successor].predecessors.last() != Some(&id) {
                    blocks[successor].predecessors.push(id);
                }
            }
            for header in blocks[id].loops.clone() {
                blocks[header].loop_info.as_mut()?.end = id + 1;
            }
        }
        let subtrees = number_dominator_tree(&blocks);
        (!blocks.is_empty()).then_some(Self { blocks, ids, subtrees })
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    /// `None` for an unreachable block.
    pub fn id(&self, block: BasicBlock<'ir>) -> Option<BlockId> {
        self.ids.get(&block.as_mut_ptr()).copied()
    }

    /// The block of an instruction.
    pub fn defining_block(&self, value: Value<'ir>) -> Option<BlockId> {
        self.id(value.block()?)
    }

    /// # Panics
    /// If the block is no header.
    pub fn loop_info(&self, header: BlockId) -> &LoopInfo<'ir> {
        self[header].loop_info.as_ref().expect("a loop's header")
    }

    /// Records that the loop with this header has a version that is yet to be connected.
    pub fn mark_done(&mut self, header: BasicBlock<'ir>) {
        if let Some(info) = self.id(header).and_then(|id| self.blocks[id].loop_info.as_mut()) {
            info.is_done = true;
        }
    }

    /// Whether `header` heads a loop that contains `block`.
    pub fn encloses(&self, header: BlockId, block: BlockId) -> bool {
        self[header].loop_info.as_ref().is_some_and(|facts| (header..facts.end).contains(&block))
    }

    pub fn loop_blocks(&self, header: BlockId) -> impl Iterator<Item = BlockId> + use<> {
        (header.index()..self.loop_info(header).end.index()).map(BlockId::new)
    }

    pub fn latches(&self, header: BlockId) -> impl Iterator<Item = BlockId> {
        self[header].predecessors.iter().copied().filter(move |from| *from >= header)
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.subtrees[a].contains(&self.subtrees[b].start)
    }
}

/// The preorder numbers of each block's subtree. A dominator has a lower id than its children.
fn number_dominator_tree(blocks: &IndexVec<BlockId, Block>) -> IndexVec<BlockId, Range<usize>> {
    let mut sizes: IndexVec<BlockId, usize> = blocks.iter().map(|_| 1).collect();
    for (id, block) in blocks.iter_enumerated().rev() {
        if let Some(dominator) = block.dominator {
            sizes[dominator] += sizes[id];
        }
    }
    // Each range grows as the block's children are numbered.
    let mut subtrees: IndexVec<BlockId, Range<usize>> = IndexVec::new();
    for (id, block) in blocks.iter_enumerated() {
        let start = block.dominator.map_or(0, |dominator| {
            subtrees[dominator].end += sizes[id];
            subtrees[dominator].end - sizes[id]
        });
        subtrees.push(start..start + 1);
    }
    subtrees
}

/// Each block's position, with those of the headers around it.
fn with_nesting(blocks: &[RawBlock]) -> Vec<(usize, Vec<usize>)> {
    let mut chains: HashMap<LLVMBasicBlockRef, Vec<usize>> = HashMap::new();
    let chain = |(position, block): (usize, &RawBlock)| {
        if block.header == block.ir {
            let outer = chains.get(&block.outer_header).cloned().unwrap_or_default();
            chains.insert(block.ir, [outer, vec![position]].concat());
        }
        (position, chains.get(&block.header).cloned().unwrap_or_default())
    };
    blocks.iter().enumerate().map(chain).collect()
}

impl<'ir> Function<'ir> {
    /// The maximum number of loops around any block.
    pub fn loop_depth(&self) -> usize {
        // SAFETY: the function is alive.
        unsafe { LoryGetLoopDepth(self.raw()) as usize }
    }

    /// Whether `a` and `b` provably point into different objects. `noalias` arguments and alias
    /// metadata are no proof.
    pub fn are_distinct_objects(&self, a: Value<'ir>, b: Value<'ir>) -> bool {
        assert!(a.ty().is_pointer_type() && b.ty().is_pointer_type());
        // SAFETY: both are live pointers.
        unsafe { LoryAreDistinctObjects(self.raw(), a.raw(), b.raw()) }
    }

    /// Whether `bytes` bytes at `pointer` may be loaded speculatively on entry to the block
    /// `block_id`. Always false under a sanitizer that forbids speculation.
    pub fn is_dereferenceable(
        &self,
        pointer: Value<'ir>,
        bytes: u64,
        block_id: BasicBlock<'ir>,
    ) -> bool {
        assert!(pointer.ty().is_pointer_type());
        // SAFETY: the pointer and the block are alive.
        unsafe { LoryIsDereferenceable(self.raw(), pointer.raw(), bytes, block_id.as_mut_ptr()) }
    }
}
