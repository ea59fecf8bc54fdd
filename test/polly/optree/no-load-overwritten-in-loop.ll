; An earlier instance of the user may overwrite the cell.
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
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  %v = load double, ptr %A.cell
  br label %j.head
j.head:
  %j = phi i64 [ 0, %def ], [ %j.next, %j.latch ]
  %j.more = icmp slt i64 %j, %n
  br i1 %j.more, label %use, label %j.exit
use:
  %w = fadd double %v, 1.0
  %A.cell2 = getelementptr inbounds double, ptr %A, i64 %j
  store double %w, ptr %A.cell2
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
