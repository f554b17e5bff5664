# The examples, and what the docs show of them.
gpulog_add_script_test(examples/first_nan_on_cpu first_nan.sh cpu)
gpulog_add_script_test(examples/code_in_the_docs code_in_the_docs.sh)

gpulog_add_gpu_script(examples/first_nan first_nan.sh gpu)
foreach(name hello overrun deadlock race memcheck ranks service training)
  gpulog_add_gpu_script(examples/${name} ${name}.sh)
endforeach()
if(TARGET gpulog-run)
  gpulog_add_gpu_script(examples/guide guide.sh)
endif()
