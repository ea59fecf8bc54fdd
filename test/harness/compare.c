// The comparison itself: it must notice a difference, a crash and a silent program.
// RUN: %compare %s -DRESULT=7 | FileCheck %s --check-prefix=SAME
// RUN: %compare --passes='function(instcombine)' %s -DRESULT=7 | FileCheck %s --check-prefix=SAME
// RUN: not %compare %s '-DRESULT=OPTIMISED' 2>&1 | FileCheck %s --check-prefix=DIFFERS
// RUN: not %compare %s '-DRESULT=(OPTIMISED ? (abort(), 0) : 0)' 2>&1 | FileCheck %s --check-prefix=CRASH
// RUN: not %compare %s '-DRESULT=(exit(0), 0)' 2>&1 | FileCheck %s --check-prefix=SILENT
// SAME: result 7
// DIFFERS: line 1 of the output differs
// CRASH: SIGABRT
// SILENT: prints nothing
#include <stdio.h>
#include <stdlib.h>

#ifdef __OPTIMIZE__
#define OPTIMISED 1
#else
#define OPTIMISED 0
#endif

int main(void) { printf("result %d\n", RESULT); }
