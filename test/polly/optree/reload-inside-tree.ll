; A reload may be a leaf of a larger tree.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 2
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 3
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 3
; CHECK:      Stmt_def{{$}}
; CHECK:      new: [n] -> { Stmt_def[i0] -> MemRef_B[i0] };
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %v = fadd
; CHECK-NEXT: store
; CHECK-NEXT: }
; CHECK:      Stmt_i_latch{{$}}
; CHECK:      new: [n] -> { Stmt_i_latch[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %v = fadd
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %s = phi double [ 0.0, %entry ], [ %v, %i.latch ]
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  store double %s, ptr %B.cell
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %def, label %i.exit
def:
  %v = fadd double %s, 1.0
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
