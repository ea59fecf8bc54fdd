; A store of the loaded value changes nothing.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 0
; CHECK-NEXT: Known loads forwarded: 2
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 2
; CHECK:      Stmt_write{{$}}
; CHECK:      new: [n] -> { Stmt_write[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %v = load
; CHECK-NEXT: store
; CHECK-NEXT: }
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_B[i0] };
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
  br label %write
write:
  %B.cell2 = getelementptr inbounds double, ptr %B, i64 %i
  store double %v, ptr %B.cell2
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
