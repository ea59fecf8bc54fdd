; A value that is used after the nest keeps its write.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 0
; CHECK-NEXT: Known loads forwarded: 1
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      new: { Stmt_use[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %v = load
; CHECK-NEXT: store
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  br label %def
def:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %v = load double, ptr %B.cell
  br label %use
use:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %v, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, 8
  br i1 %i.more, label %i.head, label %after
after:
  fence seq_cst
  %C.cell = getelementptr inbounds double, ptr %C, i64 0
  store double %v, ptr %C.cell
  ret void
}
