; An inner loop's PHI is written before the loop and at its latch.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_i_head_last[i0] : 0 <= i0 <= n; Stmt_i_head_last[0] : n < 0 };
; CHECK: [n] -> { Stmt_i_head_last[i0] -> [i0, 0, 0, 0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_i_head_last[i0] -> MemRef_s__phi[] };
; CHECK: [n] -> { Stmt_j_head[i0, i1] : 0 <= i0 < n and 0 <= i1 <= 7 };
; CHECK: [n] -> { Stmt_j_head[i0, i1] -> [i0, 1, i1, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_j_head[i0, i1] -> MemRef_s__phi[] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_j_head[i0, i1] -> MemRef_B[i0, i1] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_j_head[i0, i1] -> MemRef_t[] };
; CHECK: [n] -> { Stmt_j_latch_last[i0, i1] : 0 <= i0 < n and 0 <= i1 <= 7 };
; CHECK: [n] -> { Stmt_j_latch_last[i0, i1] -> [i0, 1, i1, 1] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_j_latch_last[i0, i1] -> MemRef_t[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_j_latch_last[i0, i1] -> MemRef_s__phi[] };
; CHECK: [n] -> { Stmt_use[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_use[i0] -> [i0, 2, 0, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_use[i0] -> MemRef_t[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_use[i0] -> MemRef_A[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %j.head, label %i.exit
j.head:
  %j = phi i64 [ 0, %i.head ], [ %j.next, %j.latch ]
  %s = phi double [ 0.0, %i.head ], [ %t, %j.latch ]
  %B.cell = getelementptr inbounds [16 x double], ptr %B, i64 %i, i64 %j
  %b = load double, ptr %B.cell
  %t = fadd double %s, %b
  br label %j.latch
j.latch:
  %j.next = add nuw nsw i64 %j, 1
  %j.more = icmp slt i64 %j.next, 8
  br i1 %j.more, label %j.head, label %use
use:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %t, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
