! Adds the derivatives along both axes of one tiny spectral element, called millions of times.
! Style: explicit-shape arrays of run-time size; call overhead matters.
! FAST-VERSION: default in kernel
! TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
include '../support/bench.f90'

module tiny_element_derivative_mod
  use bench
  implicit none
contains
  subroutine kernel(n, d, u, du)
    integer, intent(in) :: n
    real(real64), intent(in) :: d(n, n), u(n, n)
    real(real64), intent(inout) :: du(n, n)
    integer :: i, j, k
    do j = 1, n
      do i = 1, n
        do k = 1, n
          du(i, j) = du(i, j) + (d(i, k) * u(k, j) + d(j, k) * u(i, k))
        end do
      end do
    end do
  end subroutine

  subroutine run(extents)
    integer, intent(in) :: extents(:)
    integer :: steps, elements, n
    real(real64), allocatable :: d(:, :), u(:, :, :), du(:, :, :)
    integer :: t, e
    steps = extents(1)
    elements = extents(2)
    n = extents(3)
    allocate (d(n, n), u(n, n, elements), du(n, n, elements))
    call fill(d, size(d))
    call fill(u, size(u))
    call fill(du, size(du))
    do while (timed_call())
      do t = 1, steps
        do e = 1, elements
          !dir$ noinline
          call kernel(n, d, u(:, :, e), du(:, :, e))
        end do
      end do
    end do
    call hash_values(du, size(du))
  end subroutine
end module

program tiny_element_derivative
  use tiny_element_derivative_mod
  implicit none
  call run_benchmark(run, full=[28000, 64, 5], sweep=[1, 4, swept], limit=1024, small=[ &
    1, 2, 0, &
    2, 3, 1, &
    3, 5, 3, &
    2, 3, 7, &
    1, 2, 19, &
    1, 1, 71])
end program
