// A child of fork runs on one thread, whether a fast version or the program started libgomp's threads.
// RUN: %clang -O3 -mllvm -polly-parallel -Rpass=lory -c %S/Inputs/product.c -o %t.o 2>&1 | FileCheck %s
// RUN: gcc -fopenmp %s %t.o -o %t
// RUN: env OMP_NUM_THREADS=2 %t
// RUN: env OMP_NUM_THREADS=2 %t own-threads
// CHECK: optimized: parallel
#include "Inputs/product.h"
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 300, TIMEOUT_SECONDS = 20 };
double left[SIZE * SIZE] = {3}, right[SIZE * SIZE] = {3}, result[SIZE * SIZE];
void product(OPERANDS);

int main(int argument_count, char **arguments) {
  if (argument_count > 1) {
#pragma omp parallel
    getpid();
  } else {
    product(SIZE, left, right, result);
  }
  if (fork() == 0) {
    alarm(TIMEOUT_SECONDS);
    result[0] = 0;
    product(SIZE, left, right, result);
    _exit(result[0] != 9);
  }
  int status;
  return wait(&status) < 0 || status != 0;
}
