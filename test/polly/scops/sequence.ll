; Loops in a row are ordered.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_first[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_first[i0] -> [0, i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_first[i0] -> MemRef_A[i0] };
; CHECK: [n] -> { Stmt_second[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_second[i0] -> [1, i0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_second[i0] -> MemRef_A[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_second[i0] -> MemRef_B[1 + i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %first, label %i.exit
first:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double 0.5, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  br label %j.head
j.head:
  %j = phi i64 [ 0, %i.exit ], [ %j.next, %j.latch ]
  %j.more = icmp slt i64 %j, %n
  br i1 %j.more, label %second, label %j.exit
second:
  %A.cell2 = getelementptr inbounds double, ptr %A, i64 %j
  %a = load double, ptr %A.cell2
  %j.shifted = add nsw i64 %j, 1
  %B.cell = getelementptr inbounds double, ptr %B, i64 %j.shifted
  store double %a, ptr %B.cell
  br label %j.latch
j.latch:
  %j.next = add nuw nsw i64 %j, 1
  br label %j.head
j.exit:
  ret void
}
