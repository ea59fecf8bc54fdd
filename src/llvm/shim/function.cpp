// Whole-function services: the analysis cache, linking and library calls.
#include "shim.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {

/// Text that is cached with a function's analyses, and so lasts until its IR changes.
struct Note : AnalysisInfoMixin<Note> {
  struct Result {
    std::string Text;
  };
  static inline AnalysisKey Key;
  Result run(Function &, FunctionAnalysisManager &) { return {}; }
};

std::string &getNote(LoryFunction F) {
  F.Analyses->registerPass([] { return Note(); });
  return F.get<Note>().Text;
}

/// Puts the address of `F` in `Section`, or returns false if the object format is not ELF. flang
/// lowers `llvm.global_ctors` and `llvm.global_dtors` to `.ctors` and `.dtors`, which lld ignores.
bool addToElfArray(Function &F, StringRef Section) {
  Module &M = *F.getParent();
  if (!Triple(M.getTargetTriple()).isOSBinFormatELF())
    return false;
  auto *Entry = new GlobalVariable(M, F.getType(), /*isConstant=*/false,
                                   GlobalValue::InternalLinkage, &F, F.getName() + ".entry");
  Entry->setSection(Section);
  Entry->setAlignment(M.getDataLayout().getPointerABIAlignment(F.getAddressSpace()));
  appendToUsed(M, {Entry});
  return true;
}

} // namespace

extern "C" {

void LoryInvalidateAnalyses(LoryFunction F) {
  F.Analyses->invalidate(*F.IR, PreservedAnalyses::none());
}

LoryText LoryGetNote(LoryFunction F) { return LoryText::of(getNote(F)); }

void LorySetNote(LoryFunction F, LoryText Text) { getNote(F) = Text.ref(); }

void LoryRunAtStart(LoryFunction F) {
  if (!addToElfArray(*F.IR, ".init_array.101"))
    appendToGlobalCtors(*F.IR->getParent(), F.IR, 101);
}

void LoryRunAtExit(LoryFunction F) {
  if (!addToElfArray(*F.IR, ".fini_array"))
    appendToGlobalDtors(*F.IR->getParent(), F.IR, 65535);
}

/// Whether `Call` reaches the C library's function of its name, with that function's prototype.
bool LoryIsLibraryCall(LoryFunction F, CallBase *Call) {
  auto &Library = F.get<TargetLibraryAnalysis>();
  Function *Callee = Call->getCalledFunction();
  if (!Callee || !Callee->isDeclarationForLinker() || Call->isNoBuiltin())
    return false;
  // LLVM's table lacks some of libm, such as `lround`.
  LibFunc Known;
  return !Library.getLibFunc(Callee->getName(), Known) ||
         (Library.getLibFunc(*Callee, Known) && Library.has(Known));
}

bool LoryLinkIR(LoryFunction F, LoryText IR) {
  Module &Into = *F.IR->getParent();
  LLVMContext &Context = Into.getContext();
  // Text is parsed only in a context that keeps names.
  bool DiscardsNames = Context.shouldDiscardValueNames();
  Context.setDiscardValueNames(false);
  SMDiagnostic Diagnostic;
  std::unique_ptr<Module> Parsed = parseAssemblyString(IR.ref().str(), Diagnostic, Context);
  Context.setDiscardValueNames(DiscardsNames);
  if (!Parsed)
    return false;
  Parsed->setDataLayout(Into.getDataLayout());
  auto Internalize = [](Module &Linked, const StringSet<> &Names) {
    for (StringRef Name : Names.keys())
      if (Function *Added = Linked.getFunction(Name);
          Added && !Added->isDeclaration() && Added->hasExternalLinkage())
        Added->setLinkage(GlobalValue::InternalLinkage);
  };
  return !Linker::linkModules(Into, std::move(Parsed), Linker::None, Internalize);
}

bool LoryGetLoopProperty(Instruction *Latch, size_t Index, LoryText *Name, uint64_t *Argument) {
  MDNode *Properties = Latch->getMetadata(LLVMContext::MD_loop);
  if (!Properties || Index >= Properties->getNumOperands())
    return false;
  auto *Property = dyn_cast_or_null<MDTuple>(Properties->getOperand(Index));
  if (Property && Property->getNumOperands() > 0)
    if (auto *Text = dyn_cast_or_null<MDString>(Property->getOperand(0)))
      *Name = LoryText::of(Text->getString());
  if (Property && Property->getNumOperands() == 2)
    if (auto *Number = mdconst::dyn_extract_or_null<ConstantInt>(Property->getOperand(1)))
      *Argument = Number->getLimitedValue();
  return true;
}
}
