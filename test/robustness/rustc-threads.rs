// rustc runs the plugin on a thread for each unit of code, and the library is the same every time.
// REQUIRES: rustc-llvm22
// DEFINE: %{build} = env LORY_OPTIONS=-lory-force %rustc --crate-type=rlib --crate-name=nests \
// DEFINE:   -Copt-level=3 -Ccodegen-units=4 -Cdebuginfo=1 -Cremark=lory -Zdeduplicate-diagnostics=no %s
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{build} -Zno-parallel-backend 2>&1 | FileCheck %s && mv libnests.rlib serial
// RUN: %{build} 2>&1 | FileCheck %s && cmp libnests.rlib serial
// CHECK-COUNT-4: loop nest optimized
macro_rules! units {
    ($($name:ident $side:literal),*) => {$(
        pub mod $name {
            #[inline(never)]
            pub fn add_transposed(a: &mut [[f64; $side]; $side], b: &[[f64; $side]; $side]) {
                for i in 0..$side {
                    for j in 0..$side {
                        a[i][j] += b[j][i];
                    }
                }
            }
        }
    )*};
}

units!(a 300, b 400, c 500, d 600);
