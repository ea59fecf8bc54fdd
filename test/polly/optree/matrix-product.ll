; The hoisted factor of a matrix product returns to the inner loop.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 1
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 1
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0, i1, i2] -> MemRef_A[i0, i1] };
; CHECK:      Instructions {
; CHECK-NEXT: %a = load
; CHECK-NEXT: %t = fmul
; CHECK-NEXT: %b = load
; CHECK-NEXT: %c = load
; CHECK-NEXT: %v = call
; CHECK-NEXT: store
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %k.head, label %i.exit
k.head:
  %k = phi i64 [ 0, %i.head ], [ %k.next, %k.latch ]
  %k.more = icmp slt i64 %k, %n
  br i1 %k.more, label %def, label %k.exit
def:
  %A.cell = getelementptr inbounds [16 x double], ptr %A, i64 %i, i64 %k
  %a = load double, ptr %A.cell
  %t = fmul double %a, %x
  br label %j.head
j.head:
  %j = phi i64 [ 0, %def ], [ %j.next, %j.latch ]
  %j.more = icmp slt i64 %j, %n
  br i1 %j.more, label %use, label %j.exit
use:
  %B.cell = getelementptr inbounds [16 x double], ptr %B, i64 %k, i64 %j
  %b = load double, ptr %B.cell
  %C.cell = getelementptr inbounds [16 x double], ptr %C, i64 %i, i64 %j
  %c = load double, ptr %C.cell
  %v = call double @llvm.fmuladd.f64(double %t, double %b, double %c)
  %C.cell2 = getelementptr inbounds [16 x double], ptr %C, i64 %i, i64 %j
  store double %v, ptr %C.cell2
  br label %j.latch
j.latch:
  %j.next = add nuw nsw i64 %j, 1
  br label %j.head
j.exit:
  br label %k.latch
k.latch:
  %k.next = add nuw nsw i64 %k, 1
  br label %k.head
k.exit:
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
