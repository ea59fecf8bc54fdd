; Parts whose accesses interleave stay together.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_body[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_body[i0] -> [i0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_B[i0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_C[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_A[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_B[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %body, label %i.exit
body:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %b = load double, ptr %B.cell
  %C.cell = getelementptr inbounds double, ptr %C, i64 %i
  %c = load double, ptr %C.cell
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %b, ptr %A.cell
  %B.cell2 = getelementptr inbounds double, ptr %B, i64 %i
  store double %c, ptr %B.cell2
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
