// Metadata nodes with an identity of their own, which the C API cannot make.
#include "shim.h"

#include "llvm/IR/Metadata.h"

using namespace llvm;

extern "C" LLVMValueRef LoryDistinctNode(LLVMContextRef C, bool NamesItself,
                                         const LLVMValueRef *Operands, size_t Count) {
  LLVMContext &Context = *unwrap(C);
  SmallVector<Metadata *> All(NamesItself ? 1 : 0, nullptr);
  for (LLVMValueRef Operand : ArrayRef(Operands, Count))
    All.push_back(unwrap<MetadataAsValue>(Operand)->getMetadata());
  MDNode *Node = MDNode::getDistinct(Context, All);
  if (NamesItself)
    Node->replaceOperandWith(0, Node);
  return wrap(MetadataAsValue::get(Context, Node));
}
