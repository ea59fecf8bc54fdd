// The host's services: its command line, output, remarks and time trace.
#include "shim.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

using OptionCallback = void (*)(LoryText Name, LoryText Value);

namespace {

/// Hands each occurrence to Rust as text.
class ForwardedOption : public cl::opt<std::string> {
public:
  template <typename... Modifiers>
  ForwardedOption(OptionCallback Given, const Modifiers &...All) : opt(All...), Given(Given) {}

private:
  OptionCallback Given;
  // Options outlive LLVM's table of them. The chain shows leak checkers that this is meant.
  static inline ForwardedOption *Latest = nullptr;
  [[maybe_unused]] ForwardedOption *Previous = std::exchange(Latest, this);

  bool handleOccurrence(unsigned, StringRef, StringRef Value) override {
    Given(LoryText::of(ArgStr), LoryText::of(Value));
    return false;
  }
};

struct RemarkArgument {
  LoryText Key, Value;
};

struct Remark {
  enum : uint32_t { Passed, Missed } Kind;
  const char *Pass;
  LoryText Name;
  const DILocation *Location;
  const RemarkArgument *Arguments;
  size_t ArgumentCount;
};

template <typename Diagnostic> void emit(Function &F, const Remark &Given) {
  DiagnosticLocation Location = Given.Location ? DiagnosticLocation(DebugLoc(Given.Location))
                                               : DiagnosticLocation(F.getSubprogram());
  Diagnostic Built(Given.Pass, Given.Name.ref(), Location, &F.getEntryBlock());
  for (const auto &Argument : ArrayRef(Given.Arguments, Given.ArgumentCount))
    Built << ore::NV(Argument.Key.ref(), Argument.Value.ref());
  OptimizationRemarkEmitter(&F).emit(Built);
}

} // namespace

extern "C" {

void LoryRemoveOptions(LoryText Prefix) {
  SmallVector<cl::Option *> Found;
  for (auto &Entry : cl::getRegisteredOptions())
    if (Entry.second->ArgStr.starts_with(Prefix.ref()) && !is_contained(Found, Entry.second))
      Found.push_back(Entry.second);
  for (cl::Option *Option : Found)
    Option->removeArgument();
}

bool LoryHasOption(LoryText Name) { return cl::getRegisteredOptions().count(Name.ref()); }

void LoryAddOption(LoryText Name, LoryText Help, bool NeedsValue, OptionCallback Given) {
  new ForwardedOption(Given, Name.ref(), cl::desc(Help.ref()),
                      NeedsValue ? cl::ValueRequired : cl::ValueOptional);
}

void LoryAddOptionPrefix(LoryText Prefix, OptionCallback Given) {
  new ForwardedOption(Given, Prefix.ref(), cl::AlwaysPrefix, cl::ReallyHidden);
}

void LoryPrint(LoryText Text) { (outs() << Text.ref()).flush(); }

/// Reports `Symbol` unchanged if it is not mangled.
void LoryDemangle(LoryText Symbol, void *Result, void (*Report)(void *Result, LoryText Name)) {
  std::string Name = demangle(Symbol.ref());
  Report(Result, LoryText::of(Name));
}

bool LoryStatisticsEnabled() { return AreStatisticsEnabled(); }

bool LoryRemarksEnabled(LoryFunction F, LoryText Pass) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(*F.IR, Pass.ref());
}

void LoryEmitRemark(LoryFunction F, const Remark *Given) {
  switch (Given->Kind) {
  case Remark::Passed:
    return emit<OptimizationRemark>(*F.IR, *Given);
  case Remark::Missed:
    return emit<OptimizationRemarkMissed>(*F.IR, *Given);
  }
}

TimeTraceScope *LoryBeginTrace(LoryText Name) { return new TimeTraceScope(Name.ref()); }

void LoryEndTrace(TimeTraceScope *Scope) { delete Scope; }
}
