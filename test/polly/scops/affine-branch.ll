; An affine branch splits the domain.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_second[i0] : 3 <= i0 < n };
; CHECK: [n] -> { Stmt_second[i0] -> [i0, 0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_second[i0] -> MemRef_B[i0] };
; CHECK: [n] -> { Stmt_first[i0] : 0 <= i0 <= 2 and i0 < n };
; CHECK: [n] -> { Stmt_first[i0] -> [i0, 1] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_first[i0] -> MemRef_A[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %test, label %i.exit
test:
  %low = icmp slt i64 %i, 3
  br i1 %low, label %first, label %second
first:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double 0.5, ptr %A.cell
  br label %i.latch
second:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  store double 0.25, ptr %B.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
