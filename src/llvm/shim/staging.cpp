// Building code outside the function that will run it, then verifying and moving or deleting it.
#include "shim.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

/// The module's last function and last variable at some time; null for an empty list.
struct LoryCheckpoint {
  Function *LastFunction;
  GlobalVariable *LastVariable;
};

namespace {

template <typename Range, typename Element> auto getElementsAfter(Range &&All, Element *Last) {
  return make_pointer_range(
      make_range(Last ? std::next(Last->getIterator()) : All.begin(), All.end()));
}

void eraseFunction(LoryFunction F) {
  F.Analyses->clear(*F.IR, F.IR->getName());
  F.IR->eraseFromParent();
}

bool isDefinedElsewhere(Value *V, Function *F) {
  if (auto *Definition = dyn_cast<Instruction>(V))
    return Definition->getFunction() != F;
  return isa<Argument>(V) && cast<Argument>(V)->getParent() != F;
}

} // namespace

extern "C" {

void LoryCreateCheckpoint(LoryFunction F, LoryCheckpoint *Checkpoint) {
  Module &M = *F.IR->getParent();
  *Checkpoint = {&*std::prev(M.end()), M.global_empty() ? nullptr : &*std::prev(M.global_end())};
}

/// Erases the functions and variables that were added after `Checkpoint`.
void LoryRollBack(LoryFunction F, const LoryCheckpoint *Checkpoint) {
  Module &M = *F.IR->getParent();
  SmallVector<Function *> Functions(getElementsAfter(M, Checkpoint->LastFunction));
  SmallVector<GlobalVariable *> Variables(getElementsAfter(M.globals(), Checkpoint->LastVariable));
  for (Function *Added : Functions) {
    F.Analyses->clear(*Added, Added->getName());
    Added->dropAllReferences();
  }
  for (GlobalVariable *Added : Variables)
    Added->dropAllReferences();
  auto Erase = [](GlobalValue *Added) {
    Added->removeDeadConstantUsers();
    if (Added->use_empty())
      Added->eraseFromParent();
  };
  for_each(Functions, Erase);
  for_each(Variables, Erase);
}

/// Verifies the functions that were added after `Checkpoint`, and reports the first error.
void LoryVerifyAddedFunctions(LoryFunction F, const LoryCheckpoint *Checkpoint, void *Result,
                              void (*Report)(void *Result, LoryText Message)) {
  std::string Message;
  raw_string_ostream Stream(Message);
  for (Function *Added : getElementsAfter(*F.IR->getParent(), Checkpoint->LastFunction))
    if (!Added->isDeclaration() && verifyFunction(*Added, &Stream))
      return Report(Result, LoryText::of(Message));
}

/// Replaces `F`, which has no parameter and no use, with a function that has a parameter for each
/// value of another function that it uses. Reports those values in order.
Function *LoryCaptureInputs(LoryFunction F, void *Result, void (*Report)(void *Result, Value *)) {
  SetVector<Value *> Inputs;
  for (Instruction &I : instructions(*F.IR))
    for (Value *Operand : I.operands())
      if (isDefinedElsewhere(Operand, F.IR))
        Inputs.insert(Operand);
  SmallVector<Type *> Types(map_range(Inputs, [](Value *Input) { return Input->getType(); }));
  Function *Closed =
      Function::Create(FunctionType::get(F.IR->getReturnType(), Types, false), F.IR->getLinkage(),
                       F.IR->getAddressSpace(), "", F.IR->getParent());
  Closed->copyAttributesFrom(F.IR);
  Closed->setSubprogram(F.IR->getSubprogram());
  Closed->takeName(F.IR);
  Closed->splice(Closed->end(), F.IR);
  DenseMap<Value *, Argument *> Parameters;
  for (auto [Input, Parameter] : zip(Inputs, Closed->args())) {
    Parameter.setName(Input->getName());
    Parameters[Input] = &Parameter;
    Report(Result, Input);
  }
  for (Instruction &I : instructions(*Closed))
    for (Use &Operand : I.operands())
      if (Argument *Parameter = Parameters.lookup(Operand))
        Operand = Parameter;
  eraseFunction(F);
  return Closed;
}

/// Moves the blocks of `F` before `Position`, with `Arguments` for its parameters, and erases `F`.
void LorySpliceFunction(LoryFunction F, Value *const *Arguments, BasicBlock *Position) {
  for (Argument &Parameter : F.IR->args())
    Parameter.replaceAllUsesWith(Arguments[Parameter.getArgNo()]);
  F.Analyses->clear(*F.IR, F.IR->getName());
  Position->getParent()->splice(Position->getIterator(), F.IR);
  eraseFunction(F);
}

Function *LoryExtractBlocks(LoryFunction F, BasicBlock *const *Blocks, size_t Count,
                            LoryText Name) {
  CodeExtractor Extractor(ArrayRef(Blocks, Count), &F.get<DominatorTreeAnalysis>(),
                          /*AggregateArgs=*/false, /*BFI=*/nullptr, /*BPI=*/nullptr, /*AC=*/nullptr,
                          /*AllowVarArgs=*/false, /*AllowAlloca=*/true);
  Function *Extracted = Extractor.extractCodeRegion(CodeExtractorAnalysisCache(*F.IR));
  if (!Extracted)
    return nullptr;
  Extracted->setName(Name.ref());
  if (DISubprogram *Subprogram = Extracted->getSubprogram()) {
    constexpr unsigned NameOperand = 2;
    MDString *Text = MDString::get(F.IR->getContext(), Extracted->getName());
    Subprogram->replaceOperandWith(NameOperand, Text);
    Subprogram->replaceLinkageName(Text);
  }
  return Extracted;
}

/// Gives `To` the section and the partition of `From`.
void LoryCopyPlacement(LoryFunction From, LoryFunction To) {
  To.IR->setSection(From.IR->getSection());
  To.IR->setPartition(From.IR->getPartition());
}

/// Fails if `F` has no profile.
bool LoryGetProfileCount(LoryFunction F, BasicBlock *Block, uint64_t *Count) {
  if (!F.IR->hasProfileData())
    return false;
  *Count = F.get<BlockFrequencyAnalysis>().getBlockProfileCount(Block).value_or(0);
  return true;
}

double LoryGetRelativeFrequency(LoryFunction F, BasicBlock *Block) {
  auto &Frequencies = F.get<BlockFrequencyAnalysis>();
  return double(Frequencies.getBlockFreq(Block).getFrequency()) /
         double(Frequencies.getEntryFreq().getFrequency());
}

void LorySetEntryCount(LoryFunction F, uint64_t Count) { F.IR->setEntryCount(Count); }
}
