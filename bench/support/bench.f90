! What the Fortran benchmarks share: inputs, hashing, timing and the command line, as in bench.h.
module bench
  use iso_fortran_env, only: error_unit, int64, real64
  implicit none
  private
  public :: real64, swept, fill, hash_values, timed_call, run_benchmark

  integer, parameter :: swept = -1, repeats_per_run = 32, size_limit_status = 3
  integer(int64), parameter :: mask = 4294967295_int64
  ! 64-bit FNV-1a, kept in two 32-bit halves so that no integer overflows.
  integer(int64), parameter :: basis(2) = [int(z'cbf29ce4', int64), int(z'84222325', int64)]

  ! How often a run makes its timed calls, and how many of those have begun.
  integer :: repeats = 1, begun = 0
  integer(int64) :: hash(2) = basis, state = 1, ticks = 0, started = 0

  abstract interface
    subroutine run_interface(extents)
      integer, intent(in) :: extents(:)
    end subroutine
  end interface

contains

  subroutine fill(x, n)
    integer, intent(in) :: n
    real(real64), intent(out) :: x(n)
    integer :: i
    do i = 1, n
      state = iand(state * 1664525 + 1013904223, mask)
      x(i) = shiftr(state, 8) / 16777259.0_real64 - 0.5_real64
    end do
  end subroutine

  subroutine hash_values(x, n)
    integer, intent(in) :: n
    real(real64), intent(in) :: x(n)
    integer(int64) :: hi, lo, bits
    integer :: i, byte
    hi = hash(1)
    lo = hash(2)
    do i = 1, n
      bits = transfer(x(i), bits)
      do byte = 0, 7
        lo = ieor(lo, ibits(bits, 8 * byte, 8))
        hi = iand(hi * 435 + lo * 256 + shiftr(lo * 435, 32), mask)
        lo = iand(lo * 435, mask)
      end do
    end do
    hash = [hi, lo]
  end subroutine

  ! `do while (timed_call())` repeats its body and times it.
  logical function timed_call()
    integer(int64) :: finished
    if (begun == 0) call system_clock(started)
    timed_call = begun < repeats
    begun = begun + 1
    if (timed_call) return
    call system_clock(finished)
    ticks = ticks + (finished - started)
    begun = 0
  end function

  subroutine run_shape(run, extents, total_repeats)
    procedure(run_interface) :: run
    integer, intent(in) :: extents(:), total_repeats
    integer, volatile :: opaque(size(extents))
    integer :: left
    opaque = extents
    left = total_repeats
    do while (left > 0)
      repeats = min(left, repeats_per_run)
      call run(opaque + 0)
      left = left - repeats
    end do
    print '(2z8.8)', hash
    hash = basis
  end subroutine

  integer function integer_argument(position)
    integer, intent(in) :: position
    character(32) :: text
    integer :: status
    call get_command_argument(position, text)
    read (text, *, iostat=status) integer_argument
    if (status /= 0) call usage()
  end function

  subroutine usage()
    write (error_unit, '(a)') 'usage: program [small | size N REPEATS]'
    stop 2, quiet = .true.
  end subroutine

  ! `small` holds its shapes one after another.
  subroutine run_benchmark(run, full, small, sweep, limit)
    procedure(run_interface) :: run
    integer, intent(in) :: full(:), small(:), sweep(:), limit
    character(32) :: text
    integer(int64) :: rate
    integer :: first, n
    ! Starts the OpenMP runtime, as bench.h does.
    !$omp parallel private(rate)
    call system_clock(count_rate=rate)
    !$omp end parallel
    call get_command_argument(1, text)
    select case (text)
    case ('')
      call run_shape(run, full, 1)
    case ('small')
      do first = 1, size(small), size(full)
        call run_shape(run, small(first:first + size(full) - 1), 1)
      end do
    case ('size')
      n = integer_argument(2)
      if (n > limit) stop size_limit_status, quiet = .true.
      call run_shape(run, merge(n, sweep, sweep == swept), integer_argument(3))
    case default
      call usage()
    end select
    call system_clock(count_rate=rate)
    write (text, '(f32.9)') real(ticks, real64) / rate
    write (error_unit, '(2a)') 'seconds ', trim(adjustl(text))
  end subroutine
end module
