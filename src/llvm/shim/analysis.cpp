// Facts about values, loops, dominators and aliasing.
#include "shim.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

struct LoryBlock {
  BasicBlock *IR, *Dominator, *Header, *OuterHeader;
  const DILocation *Start;
  bool HasMark;
};

struct LoryFlags {
  bool NoSignedWrap, NoUnsignedWrap, Disjoint, NonNegative, SameSign;
  bool Ordered, TouchesMemory, HasSideEffects, Unmovable, NoBuiltin, MayUnwind;
  uint32_t FastMath;
};

struct LoryOffsetTerm {
  Value *Index;
  int64_t Scale;
};

extern "C" {

/// Fills in the reachable blocks in reverse post-order. Gives none for irreducible control flow.
size_t LoryDescribeBlocks(LoryFunction F, LoryText Mark, LoryBlock *Blocks) {
  auto &Dominators = F.get<DominatorTreeAnalysis>();
  auto &Loops = F.get<LoopAnalysis>();
  ReversePostOrderTraversal<Function *> Order(F.IR);
  if (containsIrreducibleCFG<BasicBlock *>(Order, Loops))
    return 0;
  size_t Count = 0;
  for (BasicBlock *Block : Order) {
    LoryBlock &Out = Blocks[Count++] = {Block, nullptr, nullptr, nullptr, nullptr, false};
    if (auto *Dominator = Dominators[Block]->getIDom())
      Out.Dominator = Dominator->getBlock();
    Loop *Innermost = Loops.getLoopFor(Block);
    if (Innermost)
      Out.Header = Innermost->getHeader();
    if (Out.Header != Block)
      continue;
    if (Loop *Outer = Innermost->getParentLoop())
      Out.OuterHeader = Outer->getHeader();
    Out.Start = Innermost->getStartLoc().get();
    Out.HasMark = findOptionMDForLoop(Innermost, Mark.ref());
  }
  return Count;
}

unsigned LoryGetLoopDepth(LoryFunction F) {
  unsigned Depth = 0;
  for (Loop *Each : F.get<LoopAnalysis>().getLoopsInPreorder())
    Depth = std::max(Depth, Each->getLoopDepth());
  return Depth;
}

void LoryGetFlags(Instruction *I, LoryFlags *Flags) {
  *Flags = {};
  if (isa<OverflowingBinaryOperator, TruncInst>(I)) {
    Flags->NoSignedWrap = I->hasNoSignedWrap();
    Flags->NoUnsignedWrap = I->hasNoUnsignedWrap();
  }
  Flags->NonNegative = isa<PossiblyNonNegInst>(I) && I->hasNonNeg();
  if (auto *Or = dyn_cast<PossiblyDisjointInst>(I))
    Flags->Disjoint = Or->isDisjoint();
#if LLVM_VERSION_MAJOR >= 20
  if (auto *Compare = dyn_cast<ICmpInst>(I))
    Flags->SameSign = Compare->hasSameSign();
#endif
  Flags->Ordered = I->isVolatile() || I->isAtomic();
  Flags->TouchesMemory = I->mayReadOrWriteMemory();
  Flags->HasSideEffects = I->mayHaveSideEffects();
  if (auto *Call = dyn_cast<CallBase>(I)) {
    Flags->MayUnwind = Call->mayThrow();
    Flags->Unmovable = Call->isInlineAsm() || Call->isConvergent() || Call->cannotDuplicate() ||
                       Call->hasOperandBundles() || Call->isMustTailCall() || Call->isStrictFP();
    Flags->NoBuiltin = Call->isNoBuiltin();
  }
}

bool LoryGetConstantBits(Value *V, uint64_t *Bits) {
  APInt Pattern;
  if (auto *Integer = dyn_cast<ConstantInt>(V))
    Pattern = Integer->getValue();
  else if (auto *Float = dyn_cast<ConstantFP>(V))
    Pattern = Float->getValueAPF().bitcastToAPInt();
  else
    return false;
  if (V->getType()->isVectorTy() || Pattern.getBitWidth() > 64)
    return false;
  *Bits = Pattern.getZExtValue();
  return true;
}

Value *LoryGetCaseValue(SwitchInst *Switch, unsigned Successor) {
  return SwitchInst::CaseIt::fromSuccessorIndex(Switch, Successor)->getCaseValue();
}

LoryText LoryGetVariableName(Value *V) {
  SmallVector<DbgVariableRecord *> Records;
#if LLVM_VERSION_MAJOR >= 22
  findDbgValues(V, Records);
#else
  SmallVector<DbgValueInst *> Intrinsics;
  findDbgValues(Intrinsics, V, &Records);
#endif
  return LoryText::of(Records.empty() ? "" : Records.front()->getVariable()->getName());
}

/// Zero for a type without a fixed size.
uint64_t LoryGetAllocSize(LoryFunction F, Type *T) {
  if (!T->isSized() || T->isScalableTy())
    return 0;
  return F.IR->getParent()->getDataLayout().getTypeAllocSize(T).getFixedValue();
}

unsigned LoryGetIndexBits(LoryFunction F) {
  return F.IR->getParent()->getDataLayout().getIndexSizeInBits(0);
}

/// Writes at most one term for each operand, the constant one first. Zero if `V` is no plain GEP.
size_t LoryGetOffsetTerms(LoryFunction F, Value *V, LoryOffsetTerm *Terms) {
  auto *Address = dyn_cast<GEPOperator>(V);
  if (!Address || !V->getType()->isPointerTy() || Address->getPointerAddressSpace() != 0)
    return 0;
#if LLVM_VERSION_MAJOR >= 20
  SmallMapVector<Value *, APInt, 4> Variable;
#else
  MapVector<Value *, APInt> Variable;
#endif
  APInt Constant(LoryGetIndexBits(F), 0);
  if (Constant.getBitWidth() > 64 ||
      !Address->collectOffset(F.IR->getParent()->getDataLayout(), Constant.getBitWidth(), Variable,
                              Constant))
    return 0;
  size_t Count = 0;
  Terms[Count++] = {nullptr, Constant.getSExtValue()};
  for (auto &[Index, Scale] : Variable)
    Terms[Count++] = {Index, Scale.getSExtValue()};
  return Count;
}

/// Working programs violate `restrict` and Fortran's rules for dummy arguments, so a `noalias`
/// argument is distinct only from the objects that the function itself creates.
bool LoryAreDistinctObjects(LoryFunction F, Value *A, Value *B) {
  SmallVector<const Value *> ObjectsOfA, ObjectsOfB;
  getUnderlyingObjects(A, ObjectsOfA, nullptr, 0);
  getUnderlyingObjects(B, ObjectsOfB, nullptr, 0);
  auto IsNoAliasArgument = [](const Value *Object) {
    auto *Parameter = dyn_cast<Argument>(Object);
    return Parameter && Parameter->hasNoAliasAttr();
  };
  auto IsLocal = [](const Value *Object) {
    return isa<AllocaInst>(Object) || isNoAliasCall(Object);
  };
  if ((any_of(ObjectsOfA, IsNoAliasArgument) && !all_of(ObjectsOfB, IsLocal)) ||
      (any_of(ObjectsOfB, IsNoAliasArgument) && !all_of(ObjectsOfA, IsLocal)))
    return false;
  return F.get<AAManager>().isNoAlias(MemoryLocation::getBeforeOrAfter(A),
                                      MemoryLocation::getBeforeOrAfter(B));
}

bool LoryIsDereferenceable(LoryFunction F, Value *Pointer, uint64_t Bytes, BasicBlock *At) {
  // A sanitizer reports a speculated load as a race, or as an access to poisoned memory.
  for (auto Sanitizer : {Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                         Attribute::SanitizeMemTag, Attribute::SanitizeThread})
    if (F.IR->hasFnAttribute(Sanitizer))
      return false;
  return isDereferenceableAndAlignedPointer(Pointer, Align(1), APInt(LoryGetIndexBits(F), Bytes),
                                            F.IR->getParent()->getDataLayout(), &At->front(),
                                            nullptr, &F.get<DominatorTreeAnalysis>());
}
}
