! Advice fits Fortran.
! RUN: mkdir -p %t && cd %t
! RUN: %flang -O2 -Rpass-missed=lory -c %s 2>&1 | FileCheck %s --implicit-check-not=const
subroutine fill(n, a)
  integer :: n, i, j
  real :: a(n, n)
  real, external :: evaluate
  do j = 1, n
    do i = 1, n
      ! CHECK: :[[@LINE+1]]:{{.*}} calls `evaluate_`, {{.*}}; define it in this file
      a(i, j) = evaluate(a(i, j))
    end do
  end do
end subroutine
