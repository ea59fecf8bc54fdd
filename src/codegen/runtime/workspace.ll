; Workspace for fast versions. It comes from mmap, and one block is cached for reuse.
;
; A block starts with a 64-byte header that holds its size. Ownership moves only through atomic
; exchanges, so threads, signal handlers and forked children need no lock. errno is preserved.
; runtime/mod.rs substitutes the words in braces.

@__lory_workspace_cache = linkonce_odr hidden global ptr null, align 8

; Unloading a shared library must not leak its cached block.
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @__lory_clear_workspace_cache, ptr null }]

declare ptr @mmap(ptr, {size}, i32, i32, i32, {offset_types})
declare i32 @munmap(ptr, {size})
declare ptr @{errno_locator}()

; Returns at least %bytes bytes, aligned to 64 and not cleared, or null. %bytes is below 2 GiB.
define linkonce_odr hidden ptr @__lory_acquire_workspace({size} %bytes) noinline nounwind {
entry:
  %required = add {size} %bytes, 64
  %cached = atomicrmw xchg ptr @__lory_workspace_cache, ptr null acq_rel, align {pointer_bytes}
  %is_empty = icmp eq ptr %cached, null
  br i1 %is_empty, label %map, label %check_size

check_size:
  %cached_size = load {size}, ptr %cached, align 8
  %fits = icmp ule {size} %required, %cached_size
  br i1 %fits, label %done, label %discard

discard:
  call void @__lory_unmap_workspace(ptr %cached)
  br label %map

map:
  ; A multiple of 64 KiB, so that a slowly growing problem reuses the block.
  %padded = add {size} %required, 65535
  %size = and {size} %padded, -65536
  %errno = call ptr @{errno_locator}()
  %saved_errno = load i32, ptr %errno, align 4
  ; PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS
  %mapped = call ptr @mmap(ptr null, {size} %size, i32 3, i32 {map_flags}, i32 -1, {offset_zeros})
  store volatile i32 %saved_errno, ptr %errno, align 4
  %address = ptrtoint ptr %mapped to {size}
  %has_failed = icmp eq {size} %address, -1
  br i1 %has_failed, label %failed, label %write_header

write_header:
  store {size} %size, ptr %mapped, align 8
  br label %done

done:
  %block = phi ptr [ %cached, %check_size ], [ %mapped, %write_header ]
  %workspace = getelementptr inbounds i8, ptr %block, i32 64
  ret ptr %workspace

failed:
  ret ptr null
}

; Caches the block of %workspace if it has at most 8 MiB, and unmaps the one that is left over.
define linkonce_odr hidden void @__lory_release_workspace(ptr %workspace) noinline nounwind {
entry:
  %block = getelementptr inbounds i8, ptr %workspace, i32 -64
  %size = load {size}, ptr %block, align 8
  %is_cacheable = icmp ule {size} %size, 8388608
  br i1 %is_cacheable, label %cache, label %done

cache:
  %replaced = atomicrmw xchg ptr @__lory_workspace_cache, ptr %block acq_rel, align {pointer_bytes}
  br label %done

done:
  %surplus = phi ptr [ %block, %entry ], [ %replaced, %cache ]
  call void @__lory_unmap_workspace(ptr %surplus)
  ret void
}

define linkonce_odr hidden void @__lory_clear_workspace_cache() nounwind {
  %cached = atomicrmw xchg ptr @__lory_workspace_cache, ptr null acq_rel, align {pointer_bytes}
  call void @__lory_unmap_workspace(ptr %cached)
  ret void
}

; %block may be null.
define linkonce_odr hidden void @__lory_unmap_workspace(ptr %block) noinline nounwind {
entry:
  %is_null = icmp eq ptr %block, null
  br i1 %is_null, label %done, label %unmap

unmap:
  %size = load {size}, ptr %block, align 8
  %errno = call ptr @{errno_locator}()
  %saved_errno = load i32, ptr %errno, align 4
  %status = call i32 @munmap(ptr %block, {size} %size)
  store volatile i32 %saved_errno, ptr %errno, align 4
  br label %done

done:
  ret void
}
