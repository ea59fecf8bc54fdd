; An operation that can be copied is not reloaded, even if an operand is gone.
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
  %v = fadd double %b, 1.0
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
