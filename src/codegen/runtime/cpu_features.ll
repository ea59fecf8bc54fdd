; Detects AVX2 on x86-64, including the operating system's support for the YMM registers.
;
; Each module has a private copy. Among shared copies, rustc's ThinLTO keeps that of whichever
; module finishes first, which is not reproducible.

; -1 until the first query, then the result. Threads that race store the same value.
@__lory_avx2_state = internal global i32 -1, align 4

; Returns 1 if AVX2 instructions can execute, otherwise 0.
define i32 @__lory_has_avx2() noinline nounwind {
entry:
  %cached = load atomic i32, ptr @__lory_avx2_state monotonic, align 4
  %is_cached = icmp sge i32 %cached, 0
  br i1 %is_cached, label %return_cached, label %query_leaves

return_cached:
  ret i32 %cached

query_leaves:
  %leaf0 = call { i32, i32, i32, i32 } asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 0, i32 0)
  %max_leaf = extractvalue { i32, i32, i32, i32 } %leaf0, 0
  %has_leaf7 = icmp uge i32 %max_leaf, 7
  br i1 %has_leaf7, label %query_avx, label %store_result

query_avx:
  ; SSE3, SSSE3, SSE4.1, SSE4.2, POPCNT, OSXSAVE and AVX are bits 0, 9, 19, 20, 23, 27 and 28 of ECX.
  ; XGETBV faults without OSXSAVE.
  %leaf1 = call { i32, i32, i32, i32 } asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 1, i32 0)
  %features = extractvalue { i32, i32, i32, i32 } %leaf1, 2
  %required_features = and i32 %features, u0x18980201
  %has_avx = icmp eq i32 %required_features, u0x18980201
  br i1 %has_avx, label %query_avx2, label %store_result

query_avx2:
  ; Bits 1 and 2 of XCR0 are set if the operating system saves the XMM and YMM registers.
  %xcr0 = call { i32, i32 } asm sideeffect "xgetbv", "={ax},={dx},{cx}"(i32 0)
  %saved_state = extractvalue { i32, i32 } %xcr0, 0
  %vector_state = and i32 %saved_state, 6
  %saves_ymm = icmp eq i32 %vector_state, 6
  ; AVX2 is bit 5 of EBX.
  %leaf7 = call { i32, i32, i32, i32 } asm sideeffect "cpuid", "={ax},={bx},={cx},={dx},0,2"(i32 7, i32 0)
  %extended_features = extractvalue { i32, i32, i32, i32 } %leaf7, 1
  %avx2_bit = and i32 %extended_features, 32
  %has_avx2 = icmp ne i32 %avx2_bit, 0
  %is_usable = and i1 %saves_ymm, %has_avx2
  br label %store_result

store_result:
  %is_supported = phi i1 [ false, %query_leaves ], [ false, %query_avx ], [ %is_usable, %query_avx2 ]
  %result = zext i1 %is_supported to i32
  store atomic i32 %result, ptr @__lory_avx2_state monotonic, align 4
  ret i32 %result
}
