; What a program built with -lory-verify calls. %list points to the first of a chain of records.
; Each record is followed by its range as it was at first, and then as the fast version left it.
%lory.record = type { ptr, ptr, i64, i64 } ; next, address, bytes, size of a floating-point cell or 0

@lory.differs = private constant [91 x i8] c"lory: %s: the fast version differs from the original at %p, byte %lld of an array's range\0A\00"
@lory.no.memory = private constant [34 x i8] c"lory: no memory for -lory-verify\0A\00"

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @abort()
declare i32 @dprintf(i32, ptr, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i64 @llvm.smax.i64(i64, i64)

define void @lory.save(ptr %list, i64 %start, i64 %count, i64 %cell) "lory-generated" {
  %address = inttoptr i64 %start to ptr
  %bytes = call i64 @llvm.smax.i64(i64 %count, i64 0)
  %twice = shl i64 %bytes, 1
  %size = add i64 %twice, 32
  %record = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %record, null
  br i1 %failed, label %fail, label %fill
fail:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @lory.no.memory)
  call void @abort()
  unreachable
fill:
  %next = load ptr, ptr %list
  %with.next = insertvalue %lory.record poison, ptr %next, 0
  %with.address = insertvalue %lory.record %with.next, ptr %address, 1
  %with.bytes = insertvalue %lory.record %with.address, i64 %bytes, 2
  %fields = insertvalue %lory.record %with.bytes, i64 %cell, 3
  store %lory.record %fields, ptr %record
  store ptr %record, ptr %list
  %before = getelementptr %lory.record, ptr %record, i64 1
  call void @llvm.memcpy.p0.p0.i64(ptr %before, ptr %address, i64 %bytes, i1 false)
  ret void
}

; Keeps the fast version's results or, if %undo, puts back what was there. Ranges may interleave,
; so all are kept before any is put back.
define void @lory.copy(ptr %list, i1 %undo) "lory-generated" {
entry:
  br label %walk
walk:
  %link = phi ptr [ %list, %entry ], [ %record, %copy ]
  %record = load ptr, ptr %link
  %ended = icmp eq ptr %record, null
  br i1 %ended, label %done, label %copy
copy:
  %fields = load %lory.record, ptr %record
  %address = extractvalue %lory.record %fields, 1
  %bytes = extractvalue %lory.record %fields, 2
  %before = getelementptr %lory.record, ptr %record, i64 1
  %fast = getelementptr i8, ptr %before, i64 %bytes
  %to = select i1 %undo, ptr %address, ptr %fast
  %from = select i1 %undo, ptr %before, ptr %address
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %bytes, i1 false)
  br label %walk
done:
  ret void
}

; Whether the byte at %offset is part of a NaN, whose sign and payload are arbitrary.
define i1 @lory.is.nan(ptr %range, i64 %offset, i64 %cell) "lory-generated" {
  %mask = sub i64 0, %cell
  %start = and i64 %offset, %mask
  %at = getelementptr i8, ptr %range, i64 %start
  switch i64 %cell, label %other [ i64 4, label %single
                                   i64 8, label %double ]
single:
  %f = load float, ptr %at, align 1
  %f.is.nan = fcmp uno float %f, %f
  ret i1 %f.is.nan
double:
  %d = load double, ptr %at, align 1
  %d.is.nan = fcmp uno double %d, %d
  ret i1 %d.is.nan
other:
  ret i1 false
}

; Stops the program unless memory is as the fast version left it. Empties the list.
define void @lory.compare(ptr %list, ptr %nest) "lory-generated" {
entry:
  br label %walk
walk:
  %record = load ptr, ptr %list
  %ended = icmp eq ptr %record, null
  br i1 %ended, label %done, label %range
range:
  %fields = load %lory.record, ptr %record
  %next = extractvalue %lory.record %fields, 0
  %address = extractvalue %lory.record %fields, 1
  %bytes = extractvalue %lory.record %fields, 2
  %before = getelementptr %lory.record, ptr %record, i64 1
  %fast = getelementptr i8, ptr %before, i64 %bytes
  br label %more
more:
  %offset = phi i64 [ 0, %range ], [ %following, %byte ], [ %following, %unequal ]
  %remains = icmp slt i64 %offset, %bytes
  br i1 %remains, label %byte, label %release
byte:
  %original.at = getelementptr i8, ptr %address, i64 %offset
  %fast.at = getelementptr i8, ptr %fast, i64 %offset
  %original.byte = load i8, ptr %original.at
  %fast.byte = load i8, ptr %fast.at
  %following = add i64 %offset, 1
  %same = icmp eq i8 %original.byte, %fast.byte
  br i1 %same, label %more, label %unequal
unequal:
  %cell = extractvalue %lory.record %fields, 3
  %original.is.nan = call i1 @lory.is.nan(ptr %address, i64 %offset, i64 %cell)
  %fast.is.nan = call i1 @lory.is.nan(ptr %fast, i64 %offset, i64 %cell)
  %excused = and i1 %original.is.nan, %fast.is.nan
  br i1 %excused, label %more, label %fail
fail:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @lory.differs, ptr %nest, ptr %original.at, i64 %offset)
  call void @abort()
  unreachable
release:
  store ptr %next, ptr %list
  call void @free(ptr %record)
  br label %walk
done:
  ret void
}
