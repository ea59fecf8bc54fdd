// Changes to control flow and to SSA form.
#include "shim.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

extern "C" {

BasicBlock *LorySplitPredecessors(BasicBlock *Block, BasicBlock *const *From, size_t Count) {
  return SplitBlockPredecessors(Block, ArrayRef(From, Count), ".lory");
}

void LorySetSuccessor(BasicBlock *Block, BasicBlock *Successor) {
  ReplaceInstWithInst(Block->getTerminator(), BranchInst::Create(Successor));
}

void LoryStartLifetime(AllocaInst *Variable, BasicBlock *Block) {
  IRBuilder<>(Block->getTerminator()).CreateLifetimeStart(Variable);
}

void LoryEndLifetime(AllocaInst *Variable, BasicBlock *Block) {
  IRBuilder<>(Block->getTerminator()).CreateLifetimeEnd(Variable);
}

void LoryMarkLoop(LoryFunction F, BasicBlock *Header, LoryText Mark, unsigned Number) {
  if (Loop *Marked = F.get<LoopAnalysis>().getLoopFor(Header);
      Marked && Marked->getHeader() == Header)
    addStringMetadataToLoop(Marked, Mark.ref().str().c_str(), Number);
}

void LoryAddDefinitions(Instruction *Original, BasicBlock *const *Blocks, Value *const *Values,
                        size_t Count) {
  SSAUpdater Updater;
  Updater.Initialize(Original->getType(), Original->getName());
  Updater.AddAvailableValue(Original->getParent(), Original);
  for (size_t Index = 0; Index < Count; ++Index)
    Updater.AddAvailableValue(Blocks[Index], Values[Index]);
  SmallVector<Use *> Uses(make_pointer_range(Original->uses()));
  for (Use *U : Uses) {
    auto *User = cast<Instruction>(U->getUser());
    if (isa<PHINode>(User) || User->getParent() != Original->getParent())
      Updater.RewriteUse(*U);
  }
  Updater.UpdateDebugValues(Original);
}

void LoryPromoteSlots(LoryFunction F, AllocaInst *const *Slots, size_t Count) {
  SmallVector<AllocaInst *> Promotable;
  copy_if(ArrayRef(Slots, Count), std::back_inserter(Promotable), isAllocaPromotable);
  PromoteMemToReg(Promotable, F.get<DominatorTreeAnalysis>());
}

bool LoryIsThreadDependent(Value *V) {
  auto *C = dyn_cast<Constant>(V);
  return C && C->isThreadDependent();
}

Instruction *LoryCloneWithoutPoisonFlags(Instruction *Original) {
  Instruction *Copy = Original->clone();
  Copy->dropPoisonGeneratingAnnotations();
  Copy->dropUBImplyingAttrsAndMetadata();
  return Copy;
}
}
