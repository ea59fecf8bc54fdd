; A PHI with one edge that is not from an error block stands for that edge's value.
; RUN: %print_scops %s | FileCheck %s
; RUN: %same_bits %s

; CHECK: Assumed Context:
; CHECK-NEXT: [n] -> { : n > 0 }
; CHECK: [n] -> { Stmt_ok[] };
; CHECK: [n] -> { Stmt_ok[] -> [0, 0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_ok[] -> MemRef_phi__phi[] };
; CHECK: [n] -> { Stmt_merge[] };
; CHECK: [n] -> { Stmt_merge[] -> [1, 0] };
; CHECK: ReadAccess
; CHECK-NEXT: [n] -> { Stmt_merge[] -> MemRef_phi__phi[] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_merge[] -> MemRef_A[0] };
; CHECK: [n] -> { Stmt_loop[i0] : n = 1 and 0 <= i0 <= 1025 };
; CHECK: [n] -> { Stmt_loop[i0] -> [2, i0] };
; CHECK: MustWriteAccess
; CHECK-NEXT: [n] -> { Stmt_loop[i0] -> MemRef_A[0] };

define void @kernel(i64 %n, ptr noalias %A, ptr noalias %B, ptr noalias %C, double %x) {
entry:
  br label %test
test:
  %bad = icmp sle i64 %n, 0
  br i1 %bad, label %error, label %ok
error:
  call void @report()
  br label %merge
ok:
  br label %merge
merge:
  %phi = phi i64 [ 0, %error ], [ 1, %ok ]
  %A.cell = getelementptr inbounds double, ptr %A, i64 0
  store double 0.5, ptr %A.cell
  %equal = icmp eq i64 %phi, %n
  br i1 %equal, label %loop, label %done
loop:
  %i = phi i64 [ 0, %merge ], [ %i.next, %loop ]
  %A.cell2 = getelementptr inbounds double, ptr %A, i64 0
  store double 0.25, ptr %A.cell2
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp sle i64 %i, 1024
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare void @report()
