; A DAG with 2^24 paths takes linear time.
; RUN: %print_optree %s | FileCheck %s
; RUN: %same_bits %s

; CHECK:      Instructions copied: 25
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_use{{$}}

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %def, label %i.exit
def:
  %v0 = fadd double 2.0, 1.0
  %v1 = fadd double %v0, %v0
  %v2 = fadd double %v1, %v1
  %v3 = fadd double %v2, %v2
  %v4 = fadd double %v3, %v3
  %v5 = fadd double %v4, %v4
  %v6 = fadd double %v5, %v5
  %v7 = fadd double %v6, %v6
  %v8 = fadd double %v7, %v7
  %v9 = fadd double %v8, %v8
  %v10 = fadd double %v9, %v9
  %v11 = fadd double %v10, %v10
  %v12 = fadd double %v11, %v11
  %v13 = fadd double %v12, %v12
  %v14 = fadd double %v13, %v13
  %v15 = fadd double %v14, %v14
  %v16 = fadd double %v15, %v15
  %v17 = fadd double %v16, %v16
  %v18 = fadd double %v17, %v17
  %v19 = fadd double %v18, %v18
  %v20 = fadd double %v19, %v19
  %v21 = fadd double %v20, %v20
  %v22 = fadd double %v21, %v21
  %v23 = fadd double %v22, %v22
  %v24 = fadd double %v23, %v23
  br label %use
use:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %v24, ptr %A.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
