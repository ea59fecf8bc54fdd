! Prints a hash of the bits of a matrix product.
subroutine multiply(n, c, a, b)
  integer, intent(in) :: n
  real(8), intent(in) :: a(n, n), b(n, n)
  real(8), intent(inout) :: c(n, n)
  integer :: i, j, k
  do i = 1, n
    do j = 1, n
      do k = 1, n
        c(i, j) = c(i, j) + a(i, k) * b(k, j)
      end do
    end do
  end do
end subroutine

program main
  integer, volatile :: n = 150
  real(8), allocatable :: a(:), b(:), c(:)
  integer(8) :: hash
  integer :: i
  allocate(a(n * n), b(n * n), c(n * n))
  do i = 1, n * n
    a(i) = 1d0 / (1 + mod(i * i, 97))
    b(i) = 0.1d0 * mod(i * 7, 31) - 1.3d0
  end do
  c = 0
  call multiply(n + 0, c, a, b)
  hash = 0
  do i = 1, n * n
    hash = ieor(ishftc(hash, 7), transfer(c(i), hash))
  end do
  print '(z16)', hash
end program
