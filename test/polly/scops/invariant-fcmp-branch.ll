; A branch on a loop-invariant floating-point comparison becomes a parameter of the domain.
; RUN: %print_scops %s | FileCheck %s --implicit-check-not=MayWriteAccess
; RUN: %same_bits %s

; CHECK:      Stmt_then
; CHECK-NEXT: Domain :=
; CHECK-NEXT: [n, [[PARAM:.*]]] -> { Stmt_then[i0] : {{.*}}[[PARAM]]

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %i.head
i.head:
  %i = phi i64 [ 0, %entry ], [ %i.next, %i.latch ]
  %i.more = icmp slt i64 %i, %n
  br i1 %i.more, label %test, label %i.exit
test:
  %is_large = fcmp ogt double %x, 4.0
  br i1 %is_large, label %then, label %i.latch
then:
  %A.element = getelementptr inbounds double, ptr %A, i64 %i
  store double 1.0, ptr %A.element
  br label %i.latch
i.latch:
  %i.next = add nuw nsw i64 %i, 1
  br label %i.head
i.exit:
  ret void
}
