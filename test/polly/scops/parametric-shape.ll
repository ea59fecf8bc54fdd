; A row length that is a parameter is recovered.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_body[i0, i1] : 0 <= i0 < n and 0 <= i1 < n };
; CHECK: [n] -> { Stmt_body[i0, i1] -> [i0, i1] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0, i1] -> MemRef_A[i0, i1] };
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
  %j.more = icmp slt i64 %j, %n
  br i1 %j.more, label %body, label %j.exit
body:
  %row = mul nsw i64 %i, %n
  %k = add nsw i64 %row, %j
  %A.cell = getelementptr inbounds double, ptr %A, i64 %k
  %a = load double, ptr %A.cell
  %v = fadd double %a, 1.0
  %A.cell2 = getelementptr inbounds double, ptr %A, i64 %k
  store double %v, ptr %A.cell2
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
