! Forward substitution L * X = B for many right-hand sides; X overwrites B.
! Style: assumed-shape arrays, scalar accumulator.
! FAST-VERSION: default in kernel
! TRANSFORMATIONS: packed, register-tiled, vectorized, cache-tiled
include '../support/bench.f90'

module forward_solve_assumed_mod
  use bench
  implicit none
contains
  subroutine kernel(l, b)
    real(real64), intent(in) :: l(:, :)
    real(real64), intent(inout) :: b(:, :)
    real(real64) :: s
    integer :: i, j, k
    do j = 1, size(b, 2)
      do i = 1, size(b, 1)
        s = b(i, j)
        do k = 1, i - 1
          s = s - l(i, k) * b(k, j)
        end do
        b(i, j) = s / l(i, i)
      end do
    end do
  end subroutine

  subroutine run(extents)
    integer, intent(in) :: extents(:)
    integer :: n, nrhs
    real(real64), allocatable :: l(:, :), b(:, :)
    integer :: i
    n = extents(1)
    nrhs = extents(2)
    allocate (l(n, n), b(n, nrhs))
    call fill(l, size(l))
    call fill(b, size(b))
    do i = 1, n
      l(i, i) = l(i, i) + n + 1
    end do
    do while (timed_call())
      !dir$ noinline
      call kernel(l, b)
    end do
    call hash_values(b, size(b))
  end subroutine
end module

program forward_solve_assumed
  use forward_solve_assumed_mod
  implicit none
  call run_benchmark(run, full=[900, 640], sweep=[swept, swept], limit=2048, small=[ &
    0, 2, &
    1, 1, &
    3, 0, &
    7, 5, &
    33, 19, &
    113, 79])
end program
