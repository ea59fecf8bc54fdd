; Detects a child of fork. libgomp waits there for the parent's threads, which no longer exist.
;
; The process ID is recorded at load time, because the program's own OpenMP code may start those
; threads before any fast version runs.

@__lory_initial_pid = linkonce_odr hidden global i32 0, align 4

declare i32 @getpid()

define void @__lory_record_pid() nounwind {
  %pid = call i32 @getpid()
  store volatile i32 %pid, ptr @__lory_initial_pid, align 4
  ret void
}

; Returns 1 in a child of fork, and also before the constructor has run; otherwise 0.
define linkonce_odr hidden i32 @__lory_is_forked_child() noinline nounwind {
  %initial = load volatile i32, ptr @__lory_initial_pid, align 4
  %pid = call i32 @getpid()
  %differs = icmp ne i32 %pid, %initial
  %result = zext i1 %differs to i32
  ret i32 %result
}
