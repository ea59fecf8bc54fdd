project('app', 'c', default_options: ['buildtype=release', 'werror=true'])
lory = dependency('lory-22')
flags = run_command('pkg-config', '--cflags', 'lory-22', check: true).stdout().split()
assert(meson.get_compiler('c').has_multi_arguments(flags))
executable('app', 'main.c', 'product.c', dependencies: lory,
  c_args: ['-Xclang', '-mllvm', '-Xclang', '--lory-report'])
