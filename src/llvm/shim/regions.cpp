// LLVM's region tree, and the CFG utilities that keep it company.
#include "shim.h"

#include "llvm/Analysis/DominanceFrontier.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

extern "C" {

Region *LoryTopRegion(LoryFunction F) { return F.get<RegionInfoAnalysis>().getTopLevelRegion(); }

Region *LoryRegionParent(Region *R) { return R->getParent(); }

Region *LoryRegionChild(Region *R, size_t Index) {
  return Index < size_t(R->end() - R->begin()) ? R->begin()[Index].get() : nullptr;
}

BasicBlock *LoryRegionEntry(Region *R) { return R->getEntry(); }

BasicBlock *LoryRegionExit(Region *R) { return R->getExit(); }

bool LoryRegionContains(Region *R, BasicBlock *Block) { return R->contains(Block); }

void LoryRegionSetEntry(Region *R, BasicBlock *Block) { R->replaceEntry(Block); }

void LoryRegionSetExit(Region *R, BasicBlock *Block) { R->replaceExit(Block); }

void LoryRegionAdopt(Region *R, BasicBlock *Block) { R->getRegionInfo()->setRegionFor(Block, R); }

Region *LoryRegionOf(LoryFunction F, BasicBlock *Block) {
  return F.get<RegionInfoAnalysis>().getRegionFor(Block);
}

BasicBlock *LorySplitRegionEdges(LoryFunction F, BasicBlock *Block, BasicBlock *const *From,
                                 size_t Count, const char *Suffix) {
  return SplitBlockPredecessors(Block, ArrayRef(From, Count), Suffix,
                                &F.get<DominatorTreeAnalysis>(), &F.get<LoopAnalysis>());
}

void LoryBlockName(BasicBlock *Block, void *Into, void (*Set)(void *, LoryText)) {
  std::string Name;
  raw_string_ostream Stream(Name);
  Block->printAsOperand(Stream, /*PrintType=*/false);
  Set(Into, LoryText::of(Name));
}

bool LoryIsInLcssaForm(LoryFunction F) {
  auto &Loops = F.get<LoopAnalysis>();
  return all_of(Loops, [&](Loop *L) {
    return L->isRecursivelyLCSSAForm(F.get<DominatorTreeAnalysis>(), Loops);
  });
}

void LoryFormLcssa(LoryFunction F) {
  auto &Loops = F.get<LoopAnalysis>();
  for (Loop *L : Loops)
    formLCSSARecursively(*L, F.get<DominatorTreeAnalysis>(), &Loops, nullptr);
}

void LoryKeepOnlyRegions(LoryFunction F) {
  // The region tree points to the other three.
  F.get<PostDominatorTreeAnalysis>().recalculate(*F.IR);
  auto &Frontier = F.get<DominanceFrontierAnalysis>();
  Frontier.releaseMemory();
  Frontier.analyze(F.get<DominatorTreeAnalysis>());
  PreservedAnalyses Preserved;
  Preserved.preserve<RegionInfoAnalysis>();
  Preserved.preserve<DominatorTreeAnalysis>();
  Preserved.preserve<PostDominatorTreeAnalysis>();
  Preserved.preserve<DominanceFrontierAnalysis>();
  F.Analyses->invalidate(*F.IR, Preserved);
}
}
