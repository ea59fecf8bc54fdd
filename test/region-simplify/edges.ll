; Regions get the blocks that they lack, and simple ones are left alone.
; RUN: %opt -passes='region-simplify,verify' -S %s | FileCheck %s
; RUN: %opt -passes='function(polly-region-simplify)' -S %s | FileCheck %s
; RUN: %opt -passes='print<region-simplify>' -disable-output %s \
; RUN:   | FileCheck %s --check-prefix=PRINT --strict-whitespace --match-full-lines --implicit-check-not=Region
; RUN: %opt -passes='region-simplify,print<region-simplify>' -disable-output %s | count 0
; RUN: %opt -passes=region-simplify -stats -disable-output %s 2>&1 | FileCheck %s --check-prefix=STATS
; RUN: %if llvm19 %{ %opt19 -passes='verify,region-simplify' -S %s | FileCheck %s %}
; RUN: %compare --passes=region-simplify %s

; STATS: 1 region-simplify - Number of created entries
; STATS: 5 region-simplify - Number of created exits

; PRINT:Region: a => b.single_exit1 Edges:	Entering: [a.single_entry -> a], Exiting: [b.single_exit -> b.single_exit1]
; PRINT:Region: entry => b Edges:	Exiting: [b.single_exit1 -> b]
; CHECK-LABEL: @both(
; CHECK:      a.single_entry:
; CHECK-NEXT:   [[IN:%.*]] = phi i32 [ {{[12]}}, %{{[pq]}} ], [ {{[12]}}, %{{[pq]}} ]
; CHECK-NEXT:   br label %a
; CHECK:      a:
; CHECK-NEXT:   phi i32 [ [[IN]], %a.single_entry ]
; CHECK:      b.single_exit:
; CHECK-NEXT:   phi i32
; CHECK-NEXT:   br label %b.single_exit1
define i32 @both(i32 %n) {
entry:
  switch i32 %n, label %p [ i32 0, label %b
                            i32 1, label %q ]
p:
  %is2 = icmp eq i32 %n, 2
  br i1 %is2, label %q, label %a
q:
  %is1 = icmp eq i32 %n, 1
  br i1 %is1, label %b, label %a
a:
  %in = phi i32 [ 1, %p ], [ 2, %q ]
  %is3 = icmp eq i32 %n, 3
  br i1 %is3, label %x, label %y
x:
  br label %b
y:
  br label %b
b:
  %out = phi i32 [ 7, %entry ], [ 8, %q ], [ 9, %x ], [ %in, %y ]
  ret i32 %out
}

; Two edges from one block count as two, and the function's entry gets no entering block.
; PRINT:Region: entry => b Edges:	Exiting: [b.single_exit -> b]
; CHECK-LABEL: @repeated_edge(
; CHECK-NEXT: entry:
; CHECK-NEXT:   switch i32 %n, label %b.single_exit [
; CHECK-NEXT:     i32 1, label %b.single_exit
define i32 @repeated_edge(i32 %n) {
entry:
  switch i32 %n, label %b [ i32 1, label %b
                            i32 2, label %x ]
x:
  br label %b
b:
  %out = phi i32 [ 4, %entry ], [ 4, %entry ], [ 5, %x ]
  ret i32 %out
}

; An edge from an unreachable block does not count.
; CHECK-LABEL: @already_simple(
; CHECK-NOT: .single_
; CHECK: ret i32
define i32 @already_simple(i32 %n) {
entry:
  br label %loop
dead:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %dead ], [ %next, %loop ]
  %next = add i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; The first region's new exit block is the second's only way in.
; PRINT:Region: %1 => %4 Edges:	Exiting: [.single_exit -> %4]
; PRINT:Region: %4 => %6 Edges:	Entering: [.single_exit -> %4], Exiting: [.single_exit1 -> %6]
define i32 @unnamed(i32 %0) {
  %2 = icmp eq i32 %0, 1
  br i1 %2, label %3, label %4
3:
  br label %4
4:
  br i1 %2, label %5, label %6
5:
  br label %6
6:
  %7 = phi i32 [ 1, %4 ], [ 2, %5 ]
  ret i32 %7
}

@format = constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = call i32 @both(i32 %n)
  %b = call i32 @repeated_edge(i32 %n)
  %c = call i32 @already_simple(i32 %n)
  %d = call i32 @unnamed(i32 %n)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  %next = add i32 %n, 1
  %more = icmp slt i32 %next, 6
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}
