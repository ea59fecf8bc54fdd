// A function of the program's own is not the C library's, whatever its name.
// DEFINE: %{check} = %clang -O3 -w -mllvm -lory-force -Rpass=lory -Rpass-missed=lory -c %s -o %t.o
// RUN: %{check} -DNAME=sqrt -DLINKAGE=static 2>&1 | FileCheck %s
// RUN: %{check} -DNAME=exp -DLINKAGE=static 2>&1 | FileCheck %s
// RUN: %{check} -DNAME=erfc -DLINKAGE=static 2>&1 | FileCheck %s
// RUN: %{check} -DNAME=exp -DLINKAGE='__attribute__((weak))' 2>&1 | FileCheck %s
// RUN: %{check} -DNAME=exp -fno-builtin-exp 2>&1 | FileCheck %s
// CHECK: not optimized because it calls
// RUN: %{check} -DNAME=exp 2>&1 | FileCheck %s --check-prefix=LIBRARY
// RUN: %{check} -DNAME=erfc 2>&1 | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: loop nest optimized

#ifdef LINKAGE
volatile double previous;
__attribute__((noinline)) LINKAGE double NAME(double value) { return previous += value; }
#else
double NAME(double);
#endif

void apply(int n, const double *in, double *out) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      out[i * n + j] = NAME(in[i * n + j]);
}
