//! LLVM's tree of single-entry single-exit regions, open for editing.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

use inkwell::basic_block::BasicBlock;
use inkwell::llvm_sys::prelude::LLVMBasicBlockRef;

use super::Function;
use super::ffi::{RawFunction, Text};

type RawRegion = NonNull<c_void>;

#[allow(improper_ctypes, reason = "a string is opaque to the shim")]
unsafe extern "C" {
    fn LoryTopRegion(function: RawFunction) -> RawRegion;
    fn LoryRegionOf(function: RawFunction, block: LLVMBasicBlockRef) -> Option<RawRegion>;
    fn LoryRegionParent(region: RawRegion) -> Option<RawRegion>;
    fn LoryRegionChild(region: RawRegion, index: usize) -> Option<RawRegion>;
    fn LoryRegionEntry(region: RawRegion) -> LLVMBasicBlockRef;
    fn LoryRegionExit(region: RawRegion) -> LLVMBasicBlockRef;
    fn LoryRegionContains(region: RawRegion, block: LLVMBasicBlockRef) -> bool;
    fn LoryRegionSetEntry(region: RawRegion, block: LLVMBasicBlockRef);
    fn LoryRegionSetExit(region: RawRegion, block: LLVMBasicBlockRef);
    fn LoryRegionAdopt(region: RawRegion, block: LLVMBasicBlockRef);
    fn LorySplitRegionEdges(
        function: RawFunction,
        block: LLVMBasicBlockRef,
        from: *const LLVMBasicBlockRef,
        count: usize,
        suffix: *const c_char,
    ) -> LLVMBasicBlockRef;
    fn LoryBlockName(
        block: LLVMBasicBlockRef,
        into: &mut String,
        set: extern "C" fn(&mut String, Text),
    );
    fn LoryIsInLcssaForm(function: RawFunction) -> bool;
    fn LoryFormLcssa(function: RawFunction);
    fn LoryKeepOnlyRegions(function: RawFunction);
}

/// The region tree of a function. When it is dropped after an edit, it and the dominator trees
/// stay cached, other analyses are discarded, and LCSSA form is restored if it held.
pub struct RegionTree<'f, 'ir> {
    function: &'f Function<'ir>,
    /// Known from the first edit on.
    was_in_lcssa_form: std::cell::OnceCell<bool>,
}

/// The blocks from an entry up to, but not including, an exit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region<'tree, 'ir> {
    raw: RawRegion,
    tree: PhantomData<&'tree BasicBlock<'ir>>,
}

/// A block's name, or its number, such as `%3`.
pub fn block_name(block: BasicBlock) -> String {
    extern "C" fn set(name: &mut String, text: Text) {
        name.push_str(&text.read());
    }
    let mut name = block.get_name().to_string_lossy().into_owned();
    if name.is_empty() {
        // SAFETY: the block is alive.
        unsafe { LoryBlockName(block.as_mut_ptr(), &mut name, set) };
    }
    name
}

// SAFETY, for every call below: the tree keeps the function and its region analysis alive, and a
// region or a block cannot outlive the tree or the IR.
impl<'f, 'ir> RegionTree<'f, 'ir> {
    pub fn new(function: &'f Function<'ir>) -> Self {
        Self { function, was_in_lcssa_form: Default::default() }
    }

    /// The whole function, which has no exit.
    pub fn top(&self) -> Region<'_, 'ir> {
        Region::new(unsafe { LoryTopRegion(self.function.raw()) })
    }

    /// The smallest region around a block; none if the block is unreachable.
    pub fn region_of(&self, block: BasicBlock<'ir>) -> Option<Region<'_, 'ir>> {
        unsafe { LoryRegionOf(self.function.raw(), block.as_mut_ptr()) }.map(Region::new)
    }

    /// Leads the edges from `from` to `block` through a new block, which becomes part of `owner`.
    /// The edges must be ones that can be split.
    pub fn split_predecessors(
        &self,
        block: BasicBlock<'ir>,
        from: &[BasicBlock<'ir>],
        suffix: &CStr,
        owner: Region<'_, 'ir>,
    ) -> BasicBlock<'ir> {
        let (function, block) = (self.function.raw(), block.as_mut_ptr());
        let from: Vec<_> = from.iter().map(BasicBlock::as_mut_ptr).collect();
        self.was_in_lcssa_form.get_or_init(|| unsafe { LoryIsInLcssaForm(function) });
        unsafe {
            let new =
                LorySplitRegionEdges(function, block, from.as_ptr(), from.len(), suffix.as_ptr());
            let created = BasicBlock::new(new).expect("the edges can be split");
            LoryRegionAdopt(owner.raw, new);
            created
        }
    }
}

impl Drop for RegionTree<'_, '_> {
    fn drop(&mut self) {
        let Some(&lcssa) = self.was_in_lcssa_form.get() else { return };
        // Loop info is computed afresh, since dividing a header's back edges makes two loops of one.
        unsafe { LoryKeepOnlyRegions(self.function.raw()) };
        if lcssa {
            unsafe { LoryFormLcssa(self.function.raw()) };
        }
    }
}

impl<'ir> Region<'_, 'ir> {
    fn new(raw: RawRegion) -> Self {
        Self { raw, tree: PhantomData }
    }

    pub fn parent(self) -> Option<Self> {
        unsafe { LoryRegionParent(self.raw) }.map(Self::new)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| unsafe { LoryRegionChild(self.raw, index) }).map(Self::new)
    }

    pub fn entry(self) -> BasicBlock<'ir> {
        unsafe { BasicBlock::new(LoryRegionEntry(self.raw)) }.expect("a region has an entry")
    }

    pub fn exit(self) -> Option<BasicBlock<'ir>> {
        unsafe { BasicBlock::new(LoryRegionExit(self.raw)) }
    }

    pub fn contains(self, block: BasicBlock<'ir>) -> bool {
        unsafe { LoryRegionContains(self.raw, block.as_mut_ptr()) }
    }

    pub fn set_entry(self, block: BasicBlock<'ir>) {
        unsafe { LoryRegionSetEntry(self.raw, block.as_mut_ptr()) }
    }

    pub fn set_exit(self, block: BasicBlock<'ir>) {
        unsafe { LoryRegionSetExit(self.raw, block.as_mut_ptr()) }
    }
}
