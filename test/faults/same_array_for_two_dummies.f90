! One array is passed for both the input `source` and the output `residual`. That violates the
! aliasing rules for dummy arguments, but each element is read once before it is written, so the
! result must equal that for separate arrays. With separate arrays the fast version runs.
! FLAGS: -O3 -march=x86-64-v3 -ffp-contract=off
! OPTIONS: -lory-force
! FAST-VERSION: default in subtract_smoothed
subroutine subtract_smoothed(field, source, residual, nx, ny, nz)
  implicit none
  integer :: nx, ny, nz, i, j, k
  real(8) :: field(nx, ny, nz), source(nx, ny, nz), residual(nx, ny, nz), edge_sum(1024), corner_sum(1024)
  do k = 2, nz - 1
    do j = 2, ny - 1
      do i = 1, nx
        edge_sum(i) = field(i, j - 1, k) + field(i, j + 1, k) + field(i, j, k - 1) + field(i, j, k + 1)
        corner_sum(i) = field(i, j - 1, k - 1) + field(i, j + 1, k - 1) + field(i, j - 1, k + 1) + field(i, j + 1, k + 1)
      end do
      do i = 2, nx - 1
        residual(i, j, k) = source(i, j, k) - 0.5d0 * field(i, j, k) - 0.25d0 * (edge_sum(i - 1) + edge_sum(i + 1)) &
                            - 0.125d0 * (corner_sum(i - 1) + corner_sum(i) + corner_sum(i + 1))
      end do
    end do
  end do
end subroutine

program same_array_for_two_dummies
  implicit none
  integer, volatile :: sizes(3) = [10, 66, 130]
  real(8), allocatable :: field(:, :, :), in_place(:, :, :), source(:, :, :), expected(:, :, :)
  integer :: s, n
  do s = 1, size(sizes)
    n = sizes(s)
    allocate (field(n, n, n), source(n, n, n))
    call random_number(field)
    call random_number(source)
    in_place = source
    expected = source
    !dir$ noinline
    call subtract_smoothed(field, source, expected, n, n, n)
    !dir$ noinline
    call subtract_smoothed(field, in_place, in_place, n, n, n)
    print '(a,i0,a,i0)', 'n ', n, ' mismatch_count ', count(in_place /= expected)
    deallocate (field, source)
  end do
end program
