/* What generated kernels share with the driver. System headers would slow down each compilation. */
#pragma once

#define KERNEL __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline, unused))

typedef __SIZE_TYPE__ size_t;
typedef double f64;
typedef float f32;
typedef __UINT64_TYPE__ u64;
typedef __INT64_TYPE__ i64;
typedef __UINT32_TYPE__ u32;
typedef __INT32_TYPE__ i32;
typedef __INT16_TYPE__ i16;
typedef __INT8_TYPE__ i8;
typedef __UINT8_TYPE__ u8;
typedef enum { NO_ARRAY, F64, F32, U64, U32, I32, I16, I8, U8 } Type;

enum { SIZE_COUNT = 7, MAX_ARRAYS = 16 };

typedef struct {
  Type type;
  int lane_count; /* scalars in each element */
  int extent[4];
  long count, length; /* elements allocated, and elements that a checked access accepts */
  int host;           /* if not 0, the array lies in array `host - 1`, from element `offset` */
  long offset;
  void *global, *data, *rows;
  char *memory; /* all that is hashed: the data, and the canaries between it and the guard pages */
  size_t bytes;
} Array;

/* An entry of the table from which a kernel may load its sizes and pointers. */
typedef struct {
  int size[SIZE_COUNT];
  void *data[MAX_ARRAYS];
} Descriptor;
enum { VALID_DESCRIPTOR = 2 };

/* Stores VALID_DESCRIPTOR. */
void select_descriptor(int *selector);
/* Adds the arrays to the hash. */
void observe(void);
/* Adds only the call to the hash. */
void count_call(void);
__attribute__((noreturn, cold)) void fail(void);

INLINE long check_index(long index, long limit) {
  if ((unsigned long)index >= (unsigned long)limit)
    fail();
  return index;
}

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(a, b)                                                                                 \
  do {                                                                                             \
    void *previous = (void *)a;                                                                    \
    a = (void *)b, b = previous;                                                                   \
  } while (0)

/* Integers wrap as unsigned, and are ordered as signed. */
#define SIGNED(x) _Generic((x), u32: (i32)(x), u64: (i64)(x), default: (x))
#define LESS(a, b) (SIGNED(a) < SIGNED(b))
#define DEFINE_SCALAR(T, quotient, root, logarithm, magnitude)                                     \
  INLINE T add_##T(T a, T b) { return a + b; }                                                     \
  INLINE T sub_##T(T a, T b) { return a - b; }                                                     \
  INLINE T mul_##T(T a, T b) { return a * b; }                                                     \
  INLINE T min_##T(T a, T b) { return LESS(a, b) ? a : b; }                                        \
  INLINE T max_##T(T a, T b) { return LESS(b, a) ? a : b; }                                        \
  INLINE T div_##T(T a, T b) { return quotient; }                                                  \
  INLINE T sqrt_##T(T a) { return root; }                                                          \
  INLINE T log_##T(T a) { return logarithm; }                                                      \
  INLINE T abs_##T(T a) { return magnitude; }
DEFINE_SCALAR(f64, a / b, __builtin_sqrt(a), __builtin_log(a), __builtin_fabs(a))
DEFINE_SCALAR(f32, a / b, __builtin_sqrtf(a), __builtin_logf(a), __builtin_fabsf(a))
DEFINE_SCALAR(u64, a / (b | 1), a ^ a >> 3, a >> 2, max_u64(a, -a))
DEFINE_SCALAR(u32, b ? a / b : a, a ^ a >> 3, a >> 2, max_u32(a, -a))

/* Calls that LLVM leaves in place: by value, by reference, and through another such call. */
#define CALLEE static __attribute__((noinline, unused))
#define DEFINE_CALLS(T)                                                                            \
  CALLEE T call_mul_##T(T a, T b) { return a * b; }                                                \
  CALLEE void accumulate_##T(T *sum, T term) { *sum += term; }                                     \
  INLINE T call_add_##T(T a, T b) { return accumulate_##T(&a, b), a; }                             \
  CALLEE int is_less_##T(T a, T b) { return LESS(a, b); }                                          \
  CALLEE T call_max_##T(T a, T b) { return is_less_##T(b, a) ? a : b; }
DEFINE_CALLS(f64)
DEFINE_CALLS(f32)
DEFINE_CALLS(u64)
DEFINE_CALLS(u32)

/* Records and vectors V of N scalars T, whose operations apply to each lane. */
#define LANES_2(F, f) F(f, x), F(f, y)
#define LANES_3(F, f) LANES_2(F, f), F(f, z)
#define LANES_4(F, f) LANES_3(F, f), F(f, w)
#define LANE_NAME(f, lane) lane
#define LANE_SPLAT(f, lane) a
#define LANE_UNARY(f, lane) f(a.lane)
#define LANE_BINARY(f, lane) f(a.lane, b.lane)
#define DEFINE_UNARY(f, V, T, N)                                                                   \
  INLINE V f##_##V(V a) { return (V){LANES_##N(LANE_UNARY, f##_##T)}; }
#define DEFINE_BINARY(f, V, T, N)                                                                  \
  INLINE V f##_##V(V a, V b) { return (V){LANES_##N(LANE_BINARY, f##_##T)}; }
#define DEFINE_AGGREGATE(V, T, N)                                                                  \
  INLINE V splat_##V(T a) { return (V){LANES_##N(LANE_SPLAT, )}; }                                 \
  DEFINE_UNARY(sqrt, V, T, N)                                                                      \
  DEFINE_UNARY(log, V, T, N)                                                                       \
  DEFINE_UNARY(abs, V, T, N)                                                                       \
  DEFINE_BINARY(add, V, T, N)                                                                      \
  DEFINE_BINARY(sub, V, T, N)                                                                      \
  DEFINE_BINARY(mul, V, T, N)                                                                      \
  DEFINE_BINARY(div, V, T, N)                                                                      \
  DEFINE_BINARY(min, V, T, N)                                                                      \
  DEFINE_BINARY(max, V, T, N)
#define DEFINE_RECORD(V, T, N)                                                                     \
  typedef struct {                                                                                 \
    T LANES_##N(LANE_NAME, );                                                                      \
  } V;                                                                                             \
  DEFINE_AGGREGATE(V, T, N)
#define DEFINE_VECTOR(V, T, N)                                                                     \
  typedef T V __attribute__((ext_vector_type(N)));                                                 \
  DEFINE_AGGREGATE(V, T, N)
