; The region tree is updated in place, and dominators, loops and LCSSA form stay valid.
; RUN: %opt -passes='function(region-simplify,verify<regions>,verify<domtree>,verify<loops>,print<regions>,print<loops>)' \
; RUN:   -verify-region-info -verify-dom-info -print-region-style=bb -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=LCSSA <%t.ll
; RUN: %compare --passes=region-simplify %s

; Two loops share a header. The inner region gets a new entry, which its parent then starts at,
; and the loop becomes two.
; CHECK:      [1] header.single_entry => exit
; CHECK:        header.single_entry, header, latch,
; CHECK-NEXT:   [2] header => latch
; CHECK:          header, {{$}}
; CHECK:      Loop at depth 1 containing: %header.single_entry<header>
; CHECK-NEXT:   Loop at depth 2 containing: %header<header>
; LCSSA:      latch:
; LCSSA-NEXT:   %next.lcssa = phi i32 [ %next, %header ]
define i32 @shared_header(i32 %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %header ], [ %twice, %latch ]
  %next = add i32 %i, 1
  %low = and i32 %next, 3
  %again = icmp ne i32 %low, 0
  br i1 %again, label %header, label %latch
latch:
  %twice = mul i32 %next, 2
  %more = icmp slt i32 %twice, %n
  br i1 %more, label %header, label %exit
exit:
  %result = phi i32 [ %twice, %latch ]
  ret i32 %result
}

; A region that ended at the old entry of its neighbor ends at the new one.
; CHECK:      [1] entry => exit
; CHECK-DAG:    [2] left => loop.single_entry
; CHECK-DAG:    [2] loop => exit.single_exit
define i32 @outside_region(i32 %n) {
entry:
  switch i32 %n, label %right [ i32 0, label %left
                                i32 1, label %exit ]
left:
  %spin = phi i32 [ 0, %entry ], [ %spun, %left ]
  %spun = add i32 %spin, 1
  %spinning = icmp slt i32 %spun, 5
  br i1 %spinning, label %left, label %loop
right:
  br label %loop
loop:
  %i = phi i32 [ %spun, %left ], [ 1, %right ], [ %next, %loop ]
  %next = mul i32 %i, 3
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %result = phi i32 [ -1, %entry ], [ %next, %loop ]
  ret i32 %result
}

@format = constant [10 x i8] c"%d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %a = call i32 @shared_header(i32 100)
  %b = call i32 @outside_region(i32 0)
  %c = call i32 @outside_region(i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
