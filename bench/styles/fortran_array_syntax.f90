! Allocatable arrays and array syntax.
! FAST-VERSION: default
! TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
include '../support/bench.f90'

module style
  use bench
  implicit none
contains
  subroutine multiply(a, b, c)
    real(real64), allocatable, intent(in) :: a(:, :), b(:, :)
    real(real64), allocatable, intent(inout) :: c(:, :)
    integer :: j, p
    c = 0
    do j = 1, size(c, 2)
      do p = 1, size(a, 2)
        c(:, j) = c(:, j) + a(:, p) * b(p, j)
      end do
    end do
  end subroutine

  include 'product_driver.inc'
