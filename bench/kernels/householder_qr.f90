! QR factorization by Householder reflections, which overwrite the lower triangle.
! Style: an assumed-size array with a leading dimension, sections and dot_product.
! FAST-VERSION: default in kernel
! TRANSFORMATIONS: fused, register-tiled, vectorized
include '../support/bench.f90'

module householder_qr_mod
  use bench
  implicit none
contains
  subroutine kernel(m, n, a, lda, diagonal)
    integer, intent(in) :: m, n, lda
    real(real64), intent(inout) :: a(lda, *)
    real(real64), intent(out) :: diagonal(n)
    real(real64) :: length, factor
    integer :: i, j, k
    do k = 1, n
      length = sign(sqrt(dot_product(a(k:m, k), a(k:m, k))), a(k, k))
      a(k:m, k) = a(k:m, k) / length
      a(k, k) = a(k, k) + 1
      do j = k + 1, n
        factor = -dot_product(a(k:m, k), a(k:m, j)) / a(k, k)
        do i = k, m
          a(i, j) = a(i, j) + factor * a(i, k)
        end do
      end do
      diagonal(k) = -length
    end do
  end subroutine

  subroutine run(extents)
    integer, intent(in) :: extents(:)
    real(real64), allocatable :: a(:, :), diagonal(:)
    allocate (a(extents(1) + 3, extents(2)), diagonal(extents(2)))
    call fill(a, size(a))
    do while (timed_call())
      !dir$ noinline
      call kernel(extents(1), extents(2), a, size(a, 1), diagonal)
    end do
    call hash_values(a, size(a))
    call hash_values(diagonal, size(diagonal))
  end subroutine
end module

program householder_qr
  use householder_qr_mod
  implicit none
  call run_benchmark(run, full=[1000, 800], sweep=[swept, swept], limit=2048, &
                     small=[3, 0, 1, 1, 7, 5, 37, 19, 131, 101])
end program
