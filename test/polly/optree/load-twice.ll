; Two loads feed one tree.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 2
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[i0] };
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[1 + i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %b = load
; CHECK-NEXT: %c = load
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
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %b = load double, ptr %B.cell
  %i.shifted = add nsw i64 %i, 1
  %B.cell2 = getelementptr inbounds double, ptr %B, i64 %i.shifted
  %c = load double, ptr %B.cell2
  %v = fadd double %b, %c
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
