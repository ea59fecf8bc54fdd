; `freeze` makes an overflowing `nsw` addition defined, so the model must check for the overflow.
; RUN: %opt -passes=lory -lory-print-model -disable-output %s 2>&1 | FileCheck %s

; CHECK-LABEL: model in frozen_bound
; CHECK: checking {{.*}} <= 2147483647
define void @frozen_bound(ptr %out, i32 %a, i32 %b) {
entry:
  %sum = add nsw i32 %a, %b
  %wide = sext i32 %sum to i64
  %bound = freeze i64 %wide
  br label %outer

outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner

inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %address = getelementptr i64, ptr %out, i64 %j
  store i64 %i, ptr %address
  %j.next = add nsw i64 %j, 1
  %continues = icmp slt i64 %j.next, %bound
  br i1 %continues, label %inner, label %latch

latch:
  %i.next = add nsw i64 %i, 1
  %repeats = icmp slt i64 %i.next, 100
  br i1 %repeats, label %outer, label %exit

exit:
  ret void
}
