; A memset overwrites too.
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
  %v = load double, ptr %B.cell
  br label %write
write:
  call void @llvm.memset.p0.i64(ptr align 8 %B, i8 0, i64 32, i1 false)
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
