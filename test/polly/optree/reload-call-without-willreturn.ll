; A call that touches no memory and cannot unwind is modeled even without `willreturn`. Its result is
; reloaded from the array that holds it, and the call is not copied. `lory` declines the loop.
; RUN: %print_optree %s | FileCheck %s
; RUN: %opt -passes=lory -polly-process-unprofitable -pass-remarks-missed=lory -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=LORY

; CHECK: Instructions copied: 0
; CHECK: Reloads: 1
; LORY: it calls `evaluate`

declare double @evaluate(i64) nounwind memory(none)

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B) {
entry:
  br label %for

for:
  %j = phi i64 [ 0, %entry ], [ %j.next, %inc ]
  %continues = icmp slt i64 %j, %n
  br i1 %continues, label %bodyA, label %exit

bodyA:
  %value = call double @evaluate(i64 %j)
  %A.j = getelementptr inbounds double, ptr %A, i64 %j
  store double %value, ptr %A.j
  br label %bodyB

bodyB:
  %B.j = getelementptr inbounds double, ptr %B, i64 %j
  store double %value, ptr %B.j
  br label %inc

inc:
  %j.next = add nuw nsw i64 %j, 1
  br label %for

exit:
  br label %return

return:
  ret void
}
