; A PHI in the exit block of several exiting edges is written and never read.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_body[i0] : 0 <= i0 <= 7 };
; CHECK: [n] -> { Stmt_body[i0] -> [0, i0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_B[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_A[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_b[] };
; CHECK: [n] -> { Stmt_test_last[] };
; CHECK: [n] -> { Stmt_test_last[] -> [1, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_test_last[] -> MemRef_b[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_test_last[] -> MemRef_v[] };
; CHECK: [n] -> { Stmt_other[] : n <= 4 };
; CHECK: [n] -> { Stmt_other[] -> [2, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_other[] -> MemRef_C[1] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_other[] -> MemRef_v[] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  br label %body
body:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %b = load double, ptr %B.cell
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %b, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  %i.more = icmp slt i64 %i.next, 8
  br i1 %i.more, label %i.head, label %test
test:
  %small = icmp slt i64 %n, 5
  br i1 %small, label %other, label %after
other:
  %C.cell = getelementptr inbounds double, ptr %C, i64 1
  %c = load double, ptr %C.cell
  br label %after
after:
  %v = phi double [ %b, %test ], [ %c, %other ]
  fence seq_cst
  %C.cell2 = getelementptr inbounds double, ptr %C, i64 0
  store double %v, ptr %C.cell2
  ret void
}
