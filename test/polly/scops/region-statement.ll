; A branch on data makes a region statement with may-writes.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_test__TO__join[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_test__TO__join[i0] -> [i0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_test__TO__join[i0] -> MemRef_B[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_test__TO__join[i0] -> MemRef_C[i0] };
; CHECK: MayWriteAccess
; CHECK-NEXT: [n] -> { Stmt_test__TO__join[i0] -> MemRef_A[1 + i0] };
; CHECK: MayWriteAccess
; CHECK-NEXT: [n] -> { Stmt_test__TO__join[i0] -> MemRef_A[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %test, label %i.exit
test:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %b = load double, ptr %B.cell
  %C.cell = getelementptr inbounds double, ptr %C, i64 %i
  store double %b, ptr %C.cell
  %low = fcmp olt double %b, 0.5
  br i1 %low, label %first, label %second
first:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double 0.5, ptr %A.cell
  br label %join
second:
  %i.shifted = add nsw i64 %i, 1
  %A.cell2 = getelementptr inbounds double, ptr %A, i64 %i.shifted
  store double 0.25, ptr %A.cell2
  br label %join
join:
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
