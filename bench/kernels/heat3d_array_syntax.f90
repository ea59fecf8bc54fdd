! Explicit time stepping of the 3D heat equation (7-point stencil), copying back after each step.
! Style: assumed-shape arrays and array-section syntax.
! FAST-VERSION: forced in kernel
! TRANSFORMATIONS: time-tiled, register-tiled
include '../support/bench.f90'

module heat3d_array_syntax_mod
  use bench
  implicit none
contains
  subroutine kernel(steps, r, u, v)
    integer, intent(in) :: steps
    real(real64), intent(in) :: r
    real(real64), intent(inout) :: u(:, :, :), v(:, :, :)
    integer :: t, l, m, n
    l = size(u, 1) - 1
    m = size(u, 2) - 1
    n = size(u, 3) - 1
    do t = 1, steps
      v(2:l, 2:m, 2:n) = (1 - 6 * r) * u(2:l, 2:m, 2:n) &
                         + r * (((u(1:l-1, 2:m, 2:n) + u(3:l+1, 2:m, 2:n)) &
                                 + (u(2:l, 1:m-1, 2:n) + u(2:l, 3:m+1, 2:n))) &
                                + (u(2:l, 2:m, 1:n-1) + u(2:l, 2:m, 3:n+1)))
      u(2:l, 2:m, 2:n) = v(2:l, 2:m, 2:n)
    end do
  end subroutine

  subroutine run(extents)
    integer, intent(in) :: extents(:)
    integer :: steps, nx, ny, nz
    real(real64), allocatable :: u(:, :, :), v(:, :, :)
    steps = extents(1)
    nx = extents(2)
    ny = extents(3)
    nz = extents(4)
    allocate (u(nx, ny, nz), v(nx, ny, nz))
    call fill(u, size(u))
    call fill(v, size(v))
    do while (timed_call())
      !dir$ noinline
      call kernel(steps, 0.11_real64, u, v)
    end do
    call hash_values(u, size(u))
  end subroutine
end module

program heat3d_array_syntax
  use heat3d_array_syntax_mod
  implicit none
  call run_benchmark(run, full=[20, 200, 190, 170], sweep=[10, swept, swept, swept], limit=256, small=[ &
    2, 0, 0, 0, &
    2, 1, 1, 1, &
    0, 3, 5, 3, &
    1, 3, 3, 3, &
    5, 9, 7, 11, &
    7, 75, 19, 37])
end program
