! With a run-time leading dimension, a triangle that starts at the diagonal looks like a sheared array.
! REMARK: register-tiled (j by
! FAST-VERSION: default
subroutine rank_update(n, k, a, lda, c, ldc)
  implicit none
  integer, intent(in) :: n, k, lda, ldc
  real(8), intent(in) :: a(lda, *)
  real(8), intent(inout) :: c(ldc, *)
  integer :: i, j, l
  do j = 1, n
    do l = 1, k
      do i = j, n
        c(i, j) = c(i, j) + a(j, l) * a(i, l)
      end do
    end do
  end do
end subroutine

program main
  implicit none
  integer, parameter :: sizes(5) = [0, 1, 9, 50, 131]
  integer, volatile :: n, lda, ldc
  integer :: at, i
  real(8), allocatable :: a(:), c(:)
  do at = 1, size(sizes)
    n = sizes(at)
    lda = n + 2
    ldc = n + 3
    a = [(1 / real(mod(7 * i, 23) + 3, 8), i = 1, lda * (n + 5))]
    c = [(1 / real(mod(5 * i, 19) + 7, 8), i = 1, ldc * n)]
    call rank_update((n), n + 5, a, (lda), c, (ldc))
    print '(z16)', iparity(ishftc(transfer(c, [0_8], size(c)), [(mod(i, 61), i = 1, size(c))]))
  end do
end program
