; An invariant load that no bound or address needs is a leaf too, and is not repeated.
; RUN: %print_optree -polly-invariant-load-hoisting=true %s | FileCheck %s --implicit-check-not=MemRef_B
; RUN: %same_bits -polly-invariant-load-hoisting=true %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      Instructions {
; CHECK-NEXT: %v = fmul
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
  %factor = load double, ptr %B
  %v = fmul double %factor, 2.0
  br label %j.head
j.head:
  %j = phi i64 [ 0, %def ], [ %j.next, %j.latch ]
  %j.more = icmp slt i64 %j, %n
  br i1 %j.more, label %use, label %j.exit
use:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %j
  store double %v, ptr %A.cell
  br label %j.latch
j.latch:
  %j.next = add nuw nsw i64 %j, 1
  br label %j.head
j.exit:
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
