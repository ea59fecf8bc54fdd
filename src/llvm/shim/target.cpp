// Facts about a function's target, from the cost model and from the back end.
#include "shim.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

/// `CostFacts` in Rust.
struct LoryCostFacts {
  uint32_t PreferredVectorBits, VectorRegisters;
  bool IsX86, HasDivergentBranches, HasCheapFma, HasCLibrary, HasInexactVectors;
  /// For elements of 1, 2, 4 and 8 bytes.
  bool HasMaskedStores[4];
};

/// `FloatFacts` in Rust. Each array is for `float`, then `double`.
struct LoryFloatFacts {
  bool FusesMultiplyAdd[2], HasExcessPrecision[2];
};

extern "C" {

/// Null in a host without the x86 back end.
[[gnu::weak, gnu::visibility("default")]] void LLVMInitializeX86AsmParser();

/// Returns whether the host can emit inline assembly for the x86 function `F`. flang does not
/// register the parser itself.
bool LoryEnableX86InlineAssembly(LoryFunction F) {
  std::string Error;
  const Target *Backend = TargetRegistry::lookupTarget(F.IR->getParent()->getTargetTriple(), Error);
  if (Backend && !Backend->hasMCAsmParser() && LLVMInitializeX86AsmParser)
    LLVMInitializeX86AsmParser();
  return Backend && Backend->hasMCAsmParser();
}

void LoryGetCostFacts(LoryFunction F, LoryCostFacts *Facts) {
  auto &Costs = F.get<TargetIRAnalysis>();
  auto &Library = F.get<TargetLibraryAnalysis>();
  LLVMContext &Context = F.IR->getContext();
  Type *Double = Type::getDoubleTy(Context);
  IntrinsicCostAttributes Fma(Intrinsic::fma, Double, {Double, Double, Double});

  Facts->PreferredVectorBits = Costs.getRegisterBitWidth(TTI::RGK_FixedWidthVector).getFixedValue();
  Facts->VectorRegisters = Costs.getNumberOfRegisters(Costs.getRegisterClassForType(true));
  Facts->IsX86 = Triple(F.IR->getParent()->getTargetTriple()).isX86();
  Facts->HasDivergentBranches = Costs.hasBranchDivergence(F.IR);
  Facts->HasCheapFma =
      Costs.getIntrinsicInstrCost(Fma, TTI::TCK_RecipThroughput) < TTI::TCC_Expensive;
  Facts->HasCLibrary = Library.has(LibFunc_calloc) && Library.has(LibFunc_free);
  Facts->HasInexactVectors = Costs.isFPVectorizationPotentiallyUnsafe();
  for (unsigned Index = 0; Index < 4; ++Index) {
    unsigned Bits = 8 << Index, Lanes = std::max(Facts->PreferredVectorBits, 128u) / Bits;
    auto *Vector = FixedVectorType::get(Type::getIntNTy(Context, Bits), Lanes);
#if LLVM_VERSION_MAJOR >= 21
    Facts->HasMaskedStores[Index] = Costs.isLegalMaskedStore(Vector, Align(Bits / 8), 0);
#else
    Facts->HasMaskedStores[Index] = Costs.isLegalMaskedStore(Vector, Align(Bits / 8));
#endif
  }
}

/// Leaves `Facts` unchanged if the host has no back end for the module's triple.
void LoryGetFloatFacts(LoryFunction F, LoryFloatFacts *Facts) {
  const auto &TripleName = F.IR->getParent()->getTargetTriple();
  std::string Error;
  const Target *Backend = TargetRegistry::lookupTarget(TripleName, Error);
  if (!Backend)
    return;
  // The subtarget comes from the function's attributes.
  std::unique_ptr<TargetMachine> Machine(
      Backend->createTargetMachine(TripleName, "", "", TargetOptions(), std::nullopt));
  const TargetSubtargetInfo *Subtarget = Machine ? Machine->getSubtargetImpl(*F.IR) : nullptr;
  const TargetLowering *Lowering = Subtarget ? Subtarget->getTargetLowering() : nullptr;
  if (!Lowering)
    return;
#if LLVM_VERSION_MAJOR >= 20
  MachineModuleInfo ModuleInfo(Machine.get());
#else
  MachineModuleInfo ModuleInfo(static_cast<LLVMTargetMachine *>(Machine.get()));
#endif
  MachineFunction &Lowered = ModuleInfo.getOrCreateMachineFunction(*F.IR);
  bool HasX87 =
      Triple(TripleName).isX86() && !Lowering->useSoftFloat() && Subtarget->checkFeatures("+x87");
  const MVT Types[] = {MVT::f32, MVT::f64};
  const char *SseFeatures[] = {"+sse", "+sse2"};
  for (unsigned Index = 0; Index < 2; ++Index) {
    // Instruction selection lowers `llvm.fmuladd` by this hook.
    Facts->FusesMultiplyAdd[Index] =
        Lowering->isFMAFasterThanFMulAndFAdd(Lowered, EVT(Types[Index]));
    Facts->HasExcessPrecision[Index] = HasX87 && !Subtarget->checkFeatures(SseFeatures[Index]);
  }
}
}
