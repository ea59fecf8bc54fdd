! What is assumed about Fortran's descriptors holds in some calls and is broken in others.
! FORCED-REMARK: time-tiled
! FAST-VERSION: forced in copies_back in_place
module kernels
  implicit none
  real(8), allocatable :: u(:, :), v(:, :)
contains
  ! The lower bounds are assumed to be 1.
  subroutine copies_back(n, steps)
    integer, intent(in) :: n, steps
    integer :: t, i, j
    do t = 1, steps
      do j = 2, n - 1
        do i = 2, n - 1
          v(i, j) = 0.3d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) - u(i, j + 1))
        end do
      end do
      u(:, :) = v(:, :)
    end do
  end subroutine

  ! The first dimension is assumed to be contiguous, and the array statement has a temporary.
  subroutine in_place(a, steps)
    real(8), intent(inout) :: a(:, :)
    integer, intent(in) :: steps
    integer :: t, n
    n = size(a, 2)
    do t = 1, steps
      a(:, 2:n - 1) = 0.4d0 * (a(:, 1:n - 2) - a(:, 3:n))
    end do
  end subroutine

  subroutine transposes(a, b)
    complex(8), intent(in) :: a(:, :)
    complex(8), intent(inout) :: b(:, :)
    integer :: i, j
    do i = 1, size(b, 1)
      do j = 1, size(b, 2)
        b(i, j) = b(i, j) + conjg(a(j, modulo(i - 2, size(b, 1)) + 1))
      end do
    end do
  end subroutine
end module

program descriptors
  use kernels
  implicit none
  complex(8), allocatable :: z(:, :)
  integer :: n, first, i
  do n = 1, 31, 6
    do first = 0, 1
      allocate (u(first:n, first:n), v(first:n, first:n))
      u(:, :) = reshape([(mod(i * i, 101) / 103d0, i = 1, size(u))], shape(u))
      v(:, :) = 1 - u
      z = cmplx(u, v, 8)
      !dir$ noinline
      call copies_back(n, 5)
      !dir$ noinline
      call in_place(u(::first + 1, :), 4)
      !dir$ noinline
      call transposes(cmplx(v, u, 8), z(::first + 1, :))
      print *, n, iparity(transfer(u, [0_8])), iparity(transfer(z, [0_8]))
      deallocate (u, v)
    end do
  end do
end program
