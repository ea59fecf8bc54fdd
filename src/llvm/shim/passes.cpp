// Puts passes that are written in Rust into LLVM's pass manager.
#include "shim.h"

#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

struct LoryPass;
using Elements = ArrayRef<PassBuilder::PipelineElement>;

enum class ExtensionPoint : uint32_t { PipelineStart, OptimizerEarly, OptimizerLast };

/// `Callbacks` in Rust.
struct LoryCallbacks {
  LoryPass *(*Parse)(LoryText Text, bool OnModule);
  LoryPass *(*DefaultPass)(ExtensionPoint Point, unsigned SpeedLevel, unsigned SizeLevel);
  bool (*Run)(const LoryPass *Pass, LoryFunction Function);
  void (*CleanUp)(LoryFunction Function);
  LoryText (*Text)(const LoryPass *Pass);
  void (*Drop)(LoryPass *Pass);
};

namespace {

const LoryCallbacks *Rust;

template <typename Derived> class RustPass : public PassInfoMixin<Derived> {
public:
  explicit RustPass(LoryPass *Pass) : Pass(Pass, Rust->Drop) {}

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << Rust->Text(Pass.get()).ref();
  }

protected:
  std::unique_ptr<LoryPass, void (*)(LoryPass *)> Pass;
};

struct OnFunction : RustPass<OnFunction> {
  using RustPass::RustPass;
  static StringRef name() { return "LoryFunctionPass"; }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    bool Changed = Rust->Run(Pass.get(), {&F, &Analyses});
    if (!Changed)
      return PreservedAnalyses::all();
    // A pass invalidates analyses as it changes the IR, so whatever is still cached is valid.
    return PreservedAnalyses::allInSet<AllAnalysesOn<Function>>();
  }
};

/// Visits the functions that the module had at the start, then cleans up those that it added.
struct OnModule : RustPass<OnModule> {
  using RustPass::RustPass;
  static StringRef name() { return "LoryPass"; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &ModuleAnalyses) {
    auto With = [&](Function *F) -> LoryFunction {
      return {F, &ModuleAnalyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()};
    };
    // Linking may erase a declaration, so only definitions are listed.
    SetVector<Function *> Original;
    for (Function &F : M)
      if (!F.isDeclarationForLinker())
        Original.insert(&F);
    bool Changed = false;
    for (Function *F : Original)
      Changed |= Rust->Run(Pass.get(), With(F));
    if (!Changed)
      return PreservedAnalyses::all();

    // GlobalsAA survives invalidation, yet a global's address may now be passed to a new function.
    ModuleAnalyses.invalidate(M, PreservedAnalyses::none());
    RecomputeGlobalsAAPass().run(M, ModuleAnalyses);
    for (Function &F : M)
      if (!F.isDeclarationForLinker() && !Original.contains(&F))
        Rust->CleanUp(With(&F));
    return PreservedAnalyses::none();
  }
};

std::string formatPipeline(StringRef Name, Elements Inner) {
  std::string Text = Name.str();
  for (const auto &Element : Inner)
    Text += (&Element == Inner.begin() ? "(" : ",") +
            formatPipeline(Element.Name, Element.InnerPipeline);
  return Inner.empty() ? Text : Text + ")";
}

bool parseFunctionPass(StringRef Name, FunctionPassManager &Passes, Elements Inner) {
  LoryPass *Pass = Rust->Parse(LoryText::of(formatPipeline(Name, Inner)), /*OnModule=*/false);
  if (Pass)
    Passes.addPass(OnFunction(Pass));
  return Pass;
}

/// Like LLVM's own, a function pass may stand in a module pipeline.
bool parseModulePass(StringRef Name, ModulePassManager &Passes, Elements Inner) {
  FunctionPassManager Nested;
  if (LoryPass *Pass = Rust->Parse(LoryText::of(formatPipeline(Name, Inner)), /*OnModule=*/true))
    Passes.addPass(OnModule(Pass));
  else if (parseFunctionPass(Name, Nested, Inner))
    Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Nested)));
  else
    return false;
  return true;
}

/// Later versions of LLVM pass the LTO phase too.
auto extend(ExtensionPoint Point) {
  return [Point](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
    if (LoryPass *Pass = Rust->DefaultPass(Point, Level.getSpeedupLevel(), Level.getSizeLevel()))
      Passes.addPass(OnModule(Pass));
  };
}

} // namespace

extern "C" void LorySetCallbacks(const LoryCallbacks *Callbacks) { Rust = Callbacks; }

extern "C" void LoryRegisterPasses(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback(parseModulePass);
  Builder.registerPipelineParsingCallback(parseFunctionPass);
  Builder.registerPipelineStartEPCallback(extend(ExtensionPoint::PipelineStart));
  Builder.registerOptimizerEarlyEPCallback(extend(ExtensionPoint::OptimizerEarly));
  Builder.registerOptimizerLastEPCallback(extend(ExtensionPoint::OptimizerLast));
  // The linker's pipeline for full LTO has none of the points above.
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(extend(ExtensionPoint::OptimizerEarly));
  Builder.registerFullLinkTimeOptimizationLastEPCallback(extend(ExtensionPoint::OptimizerLast));
}

extern "C" bool LoryRunPipeline(LoryFunction F, LoryText Pipeline) {
  FunctionPassManager Passes;
  if (errorToBool(PassBuilder().parsePassPipeline(Passes, Pipeline.ref())))
    return false;
  Passes.run(*F.IR, *F.Analyses);
  return true;
}
