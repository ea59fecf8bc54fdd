! Under -ffp-contract=fast, flang's default, the fast version fuses the same product of a * b - c
! * d as the original code does.
! FLAGS: -O3 -march=x86-64-v3 -ffp-contract=fast
! FAST-VERSION: default
subroutine compute_distances(n, points, centers, point_scales, center_scales, distances)
  implicit none
  integer :: n, i, j, k
  real(8) :: points(n, n), centers(n, n), point_scales(n), center_scales(n), distances(n, n), total
  do i = 1, n
    do j = 1, n
      total = 0
      do k = 1, n
        total = total + (points(i, k) * point_scales(k) - centers(k, j) * center_scales(k))**2
      end do
      distances(i, j) = total
    end do
  end do
end subroutine

program main
  implicit none
  integer, volatile :: matrix_size = 200
  integer :: n, i
  real(8), allocatable :: points(:), centers(:), distances(:)
  n = matrix_size
  points = [(mod(37 * i, 1009) / 1009d0, i = 1, n * n)]
  centers = [(mod(53 * i, 997) / 997d0, i = 1, n * n)]
  distances = 0 * points
  call compute_distances(n, points, centers, centers(1:n), points(1:n), distances)
  print '(z16.16)', iparity(transfer(distances, [0_8]))
end program
