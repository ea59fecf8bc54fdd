; A value is written at its definition and read once in each user.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: [n] -> { Stmt_def[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_def[i0] -> [i0, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_def[i0] -> MemRef_B[i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_def[i0] -> MemRef_v[] };
; CHECK: [n] -> { Stmt_first[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_first[i0] -> [i0, 1] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_first[i0] -> MemRef_v[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_first[i0] -> MemRef_A[i0] };
; CHECK: [n] -> { Stmt_second[i0] : 0 <= i0 < n };
; CHECK: [n] -> { Stmt_second[i0] -> [i0, 2] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_second[i0] -> MemRef_v[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_second[i0] -> MemRef_C[i0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %def, label %i.exit
def:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %v = load double, ptr %B.cell
  br label %first
first:
  %w = fmul double %v, %v
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %w, ptr %A.cell
  br label %second
second:
  %C.cell = getelementptr inbounds double, ptr %C, i64 %i
  store double %v, ptr %C.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
