; Different instances may find the value in different cells.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 0
; CHECK-NEXT: Known loads forwarded: 1
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[20 + i0] : 0 <= i0 <= 2 and i0 < n; Stmt_use[i0] -> MemRef_B[i0] : 3 <= i0 < n };
; CHECK:      Instructions {
; CHECK-NEXT: %v = load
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
  %v = load double, ptr %B.cell
  %i.shifted = add nsw i64 %i, 20
  %B.cell2 = getelementptr inbounds double, ptr %B, i64 %i.shifted
  store double %v, ptr %B.cell2
  %low = icmp slt i64 %i, 3
  br i1 %low, label %first, label %second
first:
  %B.cell3 = getelementptr inbounds double, ptr %B, i64 %i
  store double 0.5, ptr %B.cell3
  br label %use
second:
  %i.shifted2 = add nsw i64 %i, 20
  %B.cell4 = getelementptr inbounds double, ptr %B, i64 %i.shifted2
  store double 0.25, ptr %B.cell4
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
