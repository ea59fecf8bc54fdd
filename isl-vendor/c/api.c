/* The headers that are bound, with their ownership annotations kept through preprocessing. */
#define __isl_give __isl_give
#define __isl_take __isl_take
#define __isl_keep __isl_keep

#include <isl/aff.h>
#include <isl/constraint.h>
#include <isl/fixed_box.h>
#include <isl/flow.h>
#include <isl/id.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/lp.h>
#include <isl/map.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/schedule.h>
#include <isl/schedule_node.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/stride_info.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <isl/val.h>
