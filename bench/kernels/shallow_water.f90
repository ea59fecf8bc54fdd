! Linear shallow-water equations on a staggered grid, with closed walls and a varying depth.
! Style: module-level allocatable fields with halo bounds, do concurrent, boundary sections.
! FAST-VERSION: forced in kernel
! TRANSFORMATIONS: time-tiled
include '../support/bench.f90'

module shallow_water_mod
  use bench
  implicit none
  real(real64), allocatable :: height(:, :), depth(:, :), u(:, :), v(:, :)
contains
  subroutine kernel(steps, nx, ny, dt)
    integer, intent(in) :: steps, nx, ny
    real(real64), intent(in) :: dt
    real(real64), parameter :: gravity = 9.81_real64
    integer :: step, i, j
    do step = 1, steps
      do concurrent (j = 1:ny, i = 1:nx)
        u(i, j) = u(i, j) - gravity * dt * (height(i + 1, j) - height(i, j))
        v(i, j) = v(i, j) - gravity * dt * (height(i, j + 1) - height(i, j))
      end do
      u(nx, 1:ny) = 0
      v(1:nx, ny) = 0
      do j = 1, ny
        do i = 1, nx
          height(i, j) = height(i, j) &
                         - dt * depth(i, j) * ((u(i, j) - u(i - 1, j)) + (v(i, j) - v(i, j - 1)))
        end do
      end do
    end do
  end subroutine

  subroutine run(extents)
    integer, intent(in) :: extents(:)
    integer :: nx, ny
    nx = extents(2)
    ny = extents(3)
    allocate (height(nx + 1, ny + 1), depth(nx, ny))
    allocate (u(0:nx, ny), v(nx, 0:ny), source=0.0_real64)
    call fill(height, size(height))
    call fill(depth, size(depth))
    depth = depth + 2
    do while (timed_call())
      !dir$ noinline
      call kernel(extents(1), nx, ny, 0.05_real64)
    end do
    call hash_values(height, size(height))
    call hash_values(u, size(u))
    call hash_values(v, size(v))
    deallocate (height, depth, u, v)
  end subroutine
end module

program shallow_water
  use shallow_water_mod
  implicit none
  call run_benchmark(run, full=[40, 1500, 1400], sweep=[10, swept, swept], limit=2048, &
                     small=[2, 1, 1, 0, 5, 3, 3, 9, 7, 5, 19, 37, 29, 131, 83])
end program
