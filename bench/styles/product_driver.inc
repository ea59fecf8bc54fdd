! The driver of the Fortran styles, included in a module that defines `multiply`.
  subroutine run(extents)
    integer, intent(in) :: extents(:)
    real(real64), allocatable :: a(:, :), b(:, :), c(:, :)
    allocate (a(extents(1), extents(3)), b(extents(3), extents(2)), c(extents(1), extents(2)))
    call fill(a, size(a))
    call fill(b, size(b))
    call fill(c, size(c))
    do while (timed_call())
      !dir$ noinline
      call multiply(a, b, c)
    end do
    call hash_values(c, size(c))
  end subroutine
end module

program product
  use style
  implicit none
  call run_benchmark(run, full=[640, 700, 600], sweep=[swept, swept, swept], limit=720, &
                     small=[1, 1, 1, 3, 5, 2, 7, 5, 9, 101, 131, 77])
end program
