; A read-only value needs no access if none is modeled.
; RUN: %print_optree -polly-analyze-read-only-scalars=false %s | FileCheck %s
; RUN: %same_bits -polly-analyze-read-only-scalars=false %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      Instructions {
; CHECK-NEXT: %v = fadd
; CHECK-NEXT: store
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %def, label %i.exit
def:
  %v = fadd double %x, 1.0
  br label %use
use:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %v, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
