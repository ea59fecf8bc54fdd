; A PHI is reloaded from where it was stored.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 3
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 3
; CHECK:      Stmt_def{{$}}
; CHECK:      new: [n] -> { Stmt_def[i0] -> MemRef_B[i0] };
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[i0] };
; CHECK:      Stmt_i_latch{{$}}
; CHECK:      new: [n] -> { Stmt_i_latch[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %t = fadd
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %s = phi double [ 0.0, %entry ], [ %t, %i.latch ]
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  store double %s, ptr %B.cell
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %def, label %i.exit
def:
  %t = fadd double %s, 1.0
  br label %use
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
