! Explicit-shape arrays with lower bounds of zero.
! FAST-VERSION: default in kernel
! TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
include '../support/bench.f90'

module style
  use bench
  implicit none
contains
  subroutine kernel(m, n, k, a, b, c)
    integer, intent(in) :: m, n, k
    real(real64), intent(in) :: a(0:m - 1, 0:k - 1), b(0:k - 1, 0:n - 1)
    real(real64), intent(out) :: c(0:m - 1, 0:n - 1)
    integer :: i, j, p
    do j = 0, n - 1
      do i = 0, m - 1
        c(i, j) = 0
        do p = 0, k - 1
          c(i, j) = c(i, j) + a(i, p) * b(p, j)
        end do
      end do
    end do
  end subroutine

  subroutine multiply(a, b, c)
    real(real64), contiguous :: a(:, :), b(:, :), c(:, :)
    !dir$ noinline
    call kernel(size(c, 1), size(c, 2), size(a, 2), a, b, c)
  end subroutine

  include 'product_driver.inc'
