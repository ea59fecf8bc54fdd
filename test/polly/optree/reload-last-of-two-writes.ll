; Of two writes to a cell, the last counts.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 0
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 1
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %s = phi double [ 0.0, %entry ], [ 0.25, %i.latch ]
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  store double 0.5, ptr %B.cell
  %B.cell2 = getelementptr inbounds double, ptr %B, i64 %i
  store double %s, ptr %B.cell2
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %use, label %i.exit
use:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %s, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
