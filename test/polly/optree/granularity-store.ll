; Forwarding separates the statements that stores delimit.
; RUN: %print_optree -polly-stmt-granularity=store %s | FileCheck %s
; RUN: %same_bits -polly-stmt-granularity=store %s

; CHECK:      Instructions copied: 1
; CHECK-NEXT: Known loads forwarded: 1
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 1
; CHECK:      Stmt_body_b{{$}}
; CHECK:      new: [n] -> { Stmt_body_b[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %b = load
; CHECK-NEXT: %v = fmul
; CHECK-NEXT: %w = fadd
; CHECK-NEXT: store
; CHECK-NEXT: }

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
  %v = fmul double %b, 2.0
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %v, ptr %A.cell
  %w = fadd double %v, 1.0
  %C.cell = getelementptr inbounds double, ptr %C, i64 %i
  store double %w, ptr %C.cell
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
