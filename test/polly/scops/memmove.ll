; A memmove within one array reads each cell before it writes it.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_body[i0, i1] : 0 <= i0 < n and 0 <= i1 <= 3 };
; CHECK: [n] -> { Stmt_body[i0, i1] -> [i0, i1] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0, i1] -> MemRef_A[i0, 3 - i1] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0, i1] -> MemRef_A[i0, 4 - i1] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %body, label %i.exit
body:
  %from = getelementptr inbounds [16 x double], ptr %A, i64 %i, i64 0
  %to = getelementptr inbounds [16 x double], ptr %A, i64 %i, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 32, i1 false)
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
