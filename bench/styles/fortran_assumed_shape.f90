! Assumed-shape arrays, whose strides are known only at run time.
! FAST-VERSION: default
! TRANSFORMATIONS: register-tiled, vectorized, cache-tiled, packed
include '../support/bench.f90'

module style
  use bench
  implicit none
contains
  subroutine multiply(a, b, c)
    real(real64), intent(in) :: a(:, :), b(:, :)
    real(real64), intent(out) :: c(:, :)
    real(real64) :: total
    integer :: i, j, p
    do i = 1, size(c, 1)
      do j = 1, size(c, 2)
        total = 0
        do p = 1, size(a, 2)
          total = total + a(i, p) * b(p, j)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine

  include 'product_driver.inc'
