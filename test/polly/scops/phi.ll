; A PHI that is used elsewhere owns two scalars.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_i_head[i0] : 0 <= i0 <= n; Stmt_i_head[0] : n < 0 };
; CHECK: [n] -> { Stmt_i_head[i0] -> [i0, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_i_head[i0] -> MemRef_s__phi[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_i_head[i0] -> MemRef_s[] };
; CHECK: [n] -> { Stmt_body[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_body[i0] -> [i0, 1] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_B[i0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_s[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_A[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_body[i0] -> MemRef_t[] };
; CHECK: [n] -> { Stmt_i_latch[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_i_latch[i0] -> [i0, 2] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_i_latch[i0] -> MemRef_t[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_i_latch[i0] -> MemRef_s__phi[] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %s = phi double [ 0.0, %entry ], [ %t, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %body, label %i.exit
body:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %b = load double, ptr %B.cell
  %t = fadd double %s, %b
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %t, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
