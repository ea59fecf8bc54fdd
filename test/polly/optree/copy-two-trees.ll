; One statement can receive several trees.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 2
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 2
; CHECK:      Stmt_use{{$}}
; CHECK:      Instructions {
; CHECK-NEXT: %a = fadd
; CHECK-NEXT: %b = fmul
; CHECK-NEXT: %v = fsub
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
  %a = fadd double 2.0, 1.0
  %b = fmul double 3.0, 5.0
  br label %use
use:
  %v = fsub double %a, %b
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %v, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
