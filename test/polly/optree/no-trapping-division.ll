; A division that may trap is not copied.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: ForwardOpTree executed, but did not modify anything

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
  %q = sdiv i64 1000, %odd
  %v = sitofp i64 %q to double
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
