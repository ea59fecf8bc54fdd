! Four-index tensor contraction r(a,b,i,j) += t(a,e,i,m) * w(m,b,e,j), summed over e and m.
! Style: explicit-shape arrays, accumulation in memory.
! FAST-VERSION: default in kernel
! TRANSFORMATIONS: cache-tiled, packed, register-tiled, vectorized
include '../support/bench.f90'

module ring_contraction_mod
  use bench
  implicit none
contains
  subroutine kernel(no, nv, t, w, r)
    integer, intent(in) :: no, nv
    real(real64), intent(in) :: t(nv, nv, no, no), w(no, nv, nv, no)
    real(real64), intent(inout) :: r(nv, nv, no, no)
    integer :: a, b, e, i, j, m
    do j = 1, no
      do i = 1, no
        do b = 1, nv
          do a = 1, nv
            do m = 1, no
              do e = 1, nv
                r(a, b, i, j) = r(a, b, i, j) + t(a, e, i, m) * w(m, b, e, j)
              end do
            end do
          end do
        end do
      end do
    end do
  end subroutine

  subroutine run(extents)
    integer, intent(in) :: extents(:)
    integer :: no, nv
    real(real64), allocatable :: t(:, :, :, :), w(:, :, :, :), r(:, :, :, :)
    no = extents(1)
    nv = extents(2)
    allocate (t(nv, nv, no, no), w(no, nv, nv, no), r(nv, nv, no, no))
    call fill(t, size(t))
    call fill(w, size(w))
    call fill(r, size(r))
    do while (timed_call())
      !dir$ noinline
      call kernel(no, nv, t, w, r)
    end do
    call hash_values(r, size(r))
  end subroutine
end module

program ring_contraction
  use ring_contraction_mod
  implicit none
  call run_benchmark(run, full=[14, 48], sweep=[6, swept], limit=256, small=[ &
    0, 3, &
    1, 1, &
    3, 5, &
    5, 7, &
    7, 13, &
    2, 71])
end program
