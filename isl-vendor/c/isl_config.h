/* What isl's configure script finds on a POSIX system with GCC or Clang. */
#define HAVE___ATTRIBUTE__ 1
#define HAVE_DECL_FFS 1
#define HAVE_DECL_SNPRINTF 1
#define HAVE_DECL_STRCASECMP 1
#define HAVE_DECL_STRNCASECMP 1
#define USE_IMATH_FOR_MP 1
#define USE_SMALL_INT_OPT 1

#include <isl_config_post.h>
