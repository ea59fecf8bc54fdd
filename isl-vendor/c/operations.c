#include <isl_ctx_private.h>

/* isl can limit and reset its operation counter, but has no function that reads it. */
unsigned long *isl_ctx_operation_counter(isl_ctx *ctx) { return &ctx->operations; }
