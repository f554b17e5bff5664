# These run the compilers themselves, since what a compiler says or emits is what they check.
foreach(name architectures flags headers machine_code mistakes no_library no_yield redirect
    wrappers)
  gpulog_add_script_test(compile/${name} ${name}.sh)
endforeach()
