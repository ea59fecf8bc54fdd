// -lory-report counts each version, and names the check that failed.
// RUN: %clang -O3 -g -mllvm -lory-report %s %S/Inputs/product.c -o %t
// RUN: %t 2>&1 | FileCheck %s --implicit-check-not=lory
// CHECK: lory: {{.*}}product.c:2: product: 2 x fast version
// CHECK: lory: {{.*}}product.c:2: product: 1 x original code; the fast version needs arrays that do not overlap
// CHECK: lory: {{.*}}product.c:2: product: 5 x original code; the fast version needs a larger problem
//
// RUN: %clang -O3 %s %S/Inputs/product.c -o %t
// RUN: %t 2>&1 | count 0

void product(int n, double *c, const double *a, const double *b);

enum { N = 150 };
double a[N * N], c[N * N];

int main(void) {
  product(N, c, a, a);
  product(N, c, a, a);
  product(N, c, a, c);
  for (int i = 0; i < 5; i++)
    product(2, c, a, a);
}
