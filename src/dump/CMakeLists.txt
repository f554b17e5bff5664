# All but main, so that the fuzz targets can link it.
add_library(gpulog_viewer STATIC
  check.c collapse.c console.c diff.c difference.c export.c help.c last.c launches.c limit.c
  log_output.c merge.c misses.c moment.c options.c pairing.c print.c recover.c repeats.c replay.c
  rescued.c selection.c sort.c sorter.c source.c stats.c store.c suggest.c summary.c trace.c value.c
  where.c where_parse.c)
target_link_libraries(gpulog_viewer PUBLIC gpulog_offline)

add_executable(gpulog-dump main.c)
target_link_libraries(gpulog-dump PRIVATE gpulog_viewer)
