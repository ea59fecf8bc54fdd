; An error block is assumed not to run.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: Assumed Context:
; CHECK-NEXT: [n] -> { : n <= 101 }
; CHECK: [n] -> { Stmt_body[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_body[i0] -> [i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_A[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %test, label %i.exit
test:
  %bad = icmp sgt i64 %i, 100
  br i1 %bad, label %fail, label %body
fail:
  call void @abort()
  unreachable
body:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double 0.5, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}

declare void @abort()
