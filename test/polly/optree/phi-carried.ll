; A PHI that carries a stored value round a loop is reloaded.
; RUN: %print_optree -polly-optree-normalize-phi %s | FileCheck %s
; RUN: %same_bits -polly-optree-normalize-phi %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 0
; CHECK-NEXT: Reloads: 2
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 2
; CHECK:      Stmt_j_head{{$}}
; CHECK:      new: [n] -> { Stmt_j_head[i0, i1] -> MemRef_A[i0, i1] };
; CHECK:      Stmt_j_latch_last{{$}}
; CHECK:      new: [n] -> { Stmt_j_latch_last[i0, i1] -> MemRef_A[i0, i1] };
; CHECK:      Instructions {
; CHECK-NEXT: %v = fadd
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %start, label %i.exit
start:
  %A.cell = getelementptr inbounds [16 x double], ptr %A, i64 %i, i64 0
  %first = load double, ptr %A.cell
  br label %j.head
j.head:
  %j = phi i64 [ 0, %start ], [ %j.next, %j.latch ]
  %s = phi double [ %first, %start ], [ %v, %j.latch ]
  %v = fadd double %s, 1.0
  %j.shifted = add nsw i64 %j, 1
  %A.cell2 = getelementptr inbounds [16 x double], ptr %A, i64 %i, i64 %j.shifted
  store double %v, ptr %A.cell2
  br label %j.latch
j.latch:
  %j.next = add nuw nsw i64 %j, 1
  %j.more = icmp slt i64 %j.next, 8
  br i1 %j.more, label %j.head, label %j.exit
j.exit:
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
