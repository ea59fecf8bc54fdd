; Independent trees of one block go to different users.
; RUN: %print_optree -polly-stmt-granularity=bb %s | FileCheck %s
; RUN: %same_bits -polly-stmt-granularity=bb %s

; CHECK:      Instructions copied: 0
; CHECK-NEXT: Known loads forwarded: 2
; CHECK-NEXT: Reloads: 0
; CHECK-NEXT: Read-only accesses copied: 0
; CHECK-NEXT: Operand trees forwarded: 2
; CHECK:      Stmt_first{{$}}
; CHECK:      new: [n] -> { Stmt_first[i0] -> MemRef_B[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %b = load
; CHECK-NEXT: store
; CHECK-NEXT: }
; CHECK:      Stmt_second{{$}}
; CHECK:      new: [n] -> { Stmt_second[i0] -> MemRef_C[i0] };
; CHECK:      Instructions {
; CHECK-NEXT: %c = load
; CHECK-NEXT: store
; CHECK-NEXT: }

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %def, label %i.exit
def:
  %B.cell = getelementptr inbounds double, ptr %B, i64 %i
  %b = load double, ptr %B.cell
  %C.cell = getelementptr inbounds double, ptr %C, i64 %i
  %c = load double, ptr %C.cell
  br label %first
first:
  %A.cell = getelementptr inbounds double, ptr %A, i64 %i
  store double %b, ptr %A.cell
  br label %second
second:
  %i.shifted = add nsw i64 %i, 20
  %A.cell2 = getelementptr inbounds double, ptr %A, i64 %i.shifted
  store double %c, ptr %A.cell2
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
