// What every file of the shim shares. The shim exposes what LLVM's C API lacks and decides nothing.
//
// No file may have a static constructor: nothing may touch the C++ ABI before the host's version
// has been checked.
#ifndef LORY_SHIM_H
#define LORY_SHIM_H

#include "llvm-c/Types.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/PassManager.h"

/// Borrowed text: `Text` in Rust.
struct LoryText {
  const char *Data;
  size_t Length;

  static LoryText of(llvm::StringRef Text) { return {Text.data(), Text.size()}; }
  llvm::StringRef ref() const { return {Data, Length}; }
};

/// A function with its analyses: `RawFunction` in Rust.
struct LoryFunction {
  llvm::Function *IR;
  llvm::FunctionAnalysisManager *Analyses;

  template <typename Analysis> typename Analysis::Result &get() const {
    return Analyses->getResult<Analysis>(*IR);
  }
};

#endif
