; A value that cannot be copied is reloaded from where it was stored.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 0
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 1
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}
; CHECK:      new: [n] -> { Stmt_use[i0] -> MemRef_C[i0] };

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
  %k = bitcast double %b to i64
  %odd = or i64 %k, 1
  %v = sdiv i64 1000, %odd
  %p = getelementptr inbounds i64, ptr %C, i64 %i
  store i64 %v, ptr %p
  br label %use
use:
  %w = sitofp i64 %v to double
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %w, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
