// Copying function bodies, and inlining calls.
#include "shim.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {

Function *createEmptyCopy(Function &F) {
  Function *Copy = Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage,
                                    F.getAddressSpace(), "lory.copy", F.getParent());
  Copy->copyAttributesFrom(&F);
  Copy->setSubprogram(F.getSubprogram());
  return Copy;
}

/// The copy shares its scopes with `From`, so its debug locations need no new subprogram.
void copyBody(Function &From, Function &To) {
  ValueToValueMapTy Copies;
  for (auto [Old, New] : zip(From.args(), To.args()))
    Copies[&Old] = &New;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : From)
    Copies[&Block] = Blocks.emplace_back(CloneBasicBlock(&Block, Copies, "", &To));
  remapInstructionsInBlocks(Blocks, Copies);
  // A pass that follows a shared assignment ID would edit the debug records of `From` too.
  DenseMap<DIAssignID *, DIAssignID *> AssignmentIds;
  for (Instruction &I : instructions(To))
    at::remapAssignID(AssignmentIds, I);
}

void moveBody(Function &From, Function &To) {
  To.splice(To.end(), &From);
  for (auto [Old, New] : zip(From.args(), To.args()))
    Old.replaceAllUsesWith(&New);
}

} // namespace

extern "C" {

/// The definition that `Call` is certain to reach, if LLVM can inline it there. Otherwise null.
Function *LoryGetInlinableCallee(Value *Call) {
  auto *Site = dyn_cast<CallInst>(Call);
  Function *Callee = Site ? Site->getCalledFunction() : nullptr;
  if (!Callee || Callee->isDeclaration() || Callee->isInterposable() || Callee->isVarArg() ||
      Callee->hasGC() || Site->isMustTailCall() || Site->hasOperandBundles() ||
      Site->getCallingConv() != Callee->getCallingConv())
    return nullptr;
  bool IsCompatible = AttributeFuncs::areInlineCompatible(*Site->getCaller(), *Callee);
  return IsCompatible && isInlineViable(*Callee).isSuccess() ? Callee : nullptr;
}

/// Copies `F` without the `noalias` attributes of its parameters.
Function *LoryCopyFunction(LoryFunction F) {
  Function *Copy = createEmptyCopy(*F.IR);
  copyBody(*F.IR, *Copy);
  for (Argument &Parameter : Copy->args())
    Parameter.removeAttr(Attribute::NoAlias);
  return Copy;
}

void LoryEraseFunction(LoryFunction F) {
  F.Analyses->clear(*F.IR, F.IR->getName());
  F.IR->eraseFromParent();
}

/// Replaces `Call` with the body of `Copy`, a copy of its callee.
bool LoryInlineCall(CallInst *Call, Function *Copy) {
  Function *Caller = Call->getCaller(), *Callee = Call->getCalledFunction();
  for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
    Call->removeParamAttr(Index, Attribute::NoAlias);
  Call->setCalledFunction(Copy);
  InlineFunctionInfo Info;
  if (!InlineFunction(*Call, Info).isSuccess()) {
    Call->setCalledFunction(Callee);
    return false;
  }
  AttributeFuncs::mergeAttributesForInlining(*Caller, *Callee);
  return true;
}

/// Moves the body of `F` to a new function, which it returns, and leaves a copy in `F`.
Function *LorySaveBody(LoryFunction F) {
  F.Analyses->clear(*F.IR, F.IR->getName());
  Function *Backup = createEmptyCopy(*F.IR);
  moveBody(*F.IR, *Backup);
  copyBody(*Backup, *F.IR);
  return Backup;
}

/// Replaces the body and the attributes of `F` with those of `Backup`, which becomes empty.
void LoryRestoreBody(LoryFunction F, Function *Backup) {
  F.Analyses->clear(*F.IR, F.IR->getName());
  for (BasicBlock &Block : *F.IR)
    Block.dropAllReferences();
  while (!F.IR->empty())
    F.IR->begin()->eraseFromParent();
  moveBody(*Backup, *F.IR);
  F.IR->setAttributes(Backup->getAttributes());
  if (!Backup->hasPersonalityFn())
    F.IR->setPersonalityFn(nullptr);
}

bool LoryHasBlockAddress(LoryFunction F) {
  return any_of(*F.IR, [](BasicBlock &Block) { return Block.hasAddressTaken(); });
}

/// The trip count of the loop at `Header` by its first exit that has a constant one, or 0.
unsigned LoryGetConstantTripCount(LoryFunction F, BasicBlock *Header) {
  Loop *Counted = F.get<LoopAnalysis>().getLoopFor(Header);
  SmallVector<BasicBlock *> Exiting;
  Counted->getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting)
    if (unsigned Count = F.get<ScalarEvolutionAnalysis>().getSmallConstantTripCount(Counted, Block))
      return Count;
  return 0;
}

void LoryForbidContraction(Instruction *Operation) { Operation->setHasAllowContract(false); }
}
