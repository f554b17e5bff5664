# The library's end. The program is added once the library exists.
gpulog_add_part(rescue channel.c rescuer.c spawn.c)
target_include_directories(gpulog_rescue SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
