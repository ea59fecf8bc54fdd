; Edges that cannot be split stay, with a remark.
; RUN: %opt -passes='region-simplify,verify' -pass-remarks-missed=region-simplify -S %s 2>%t.remarks \
; RUN:   | FileCheck %s --check-prefix=IR --implicit-check-not=b.single_
; RUN: FileCheck %s <%t.remarks

; IR-LABEL: @indirect(
; CHECK: cannot unify the exiting edges of region entry => b because of an indirectbr
define void @indirect(ptr %where) {
entry:
  indirectbr ptr %where, [label %x, label %b]
x:
  br label %b
b:
  ret void
}

; CHECK: cannot unify the exiting edges of region entry => b because of a callbr
define void @asm_goto() {
entry:
  callbr void asm "", "!i"() to label %x [label %b]
x:
  br label %b
b:
  ret void
}

declare void @may_throw()
declare i32 @personality(...)

; CHECK-DAG: cannot unify the exiting edges of region loop => b because of an exception pad
; CHECK-DAG: cannot unify the entering edges of region b => exit because of an exception pad
define void @landing_pad(i1 %c) personality ptr @personality {
entry:
  br label %loop
loop:
  invoke void @may_throw() to label %x unwind label %b
x:
  invoke void @may_throw() to label %loop unwind label %b
b:
  landingpad { ptr, i32 } cleanup
  br i1 %c, label %y, label %exit
y:
  br label %exit
exit:
  ret void
}
