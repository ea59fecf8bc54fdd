; An inner bound may depend on an outer iterator.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_body[i0, i1] : i0 < n and 0 <= i1 < i0 };
; CHECK: [n] -> { Stmt_body[i0, i1] -> [i0, i1] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0, i1] -> MemRef_B[i1, i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0, i1] -> MemRef_A[i0, i1] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %j.head, label %i.exit
j.head:
  %j = phi i64 [ 0, %i.head ], [ %j.next, %j.latch ]
  %j.more = icmp slt i64 %j, %i
  br i1 %j.more, label %body, label %j.exit
body:
  %B.cell = getelementptr inbounds [16 x double], ptr %B, i64 %j, i64 %i
  %b = load double, ptr %B.cell
  %A.cell = getelementptr inbounds [16 x double], ptr %A, i64 %i, i64 %j
  store double %b, ptr %A.cell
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
