# All but main, so that the fuzz targets can link it. Each folder uses only those above it.
add_library(gpulog_viewer STATIC
  common/console.c common/log_output.c common/store.c common/suggest.c common/value.c
  filter/misses.c filter/moment.c filter/selection.c filter/where.c filter/where_bind.c filter/where_parse.c
  pairing/launches.c pairing/pairing.c pairing/threads.c
  input/merge.c input/repeats.c input/rescued.c input/sorter.c input/source.c
  tensor/element.c tensor/layout.c tensor/tiles.c
  trace/tracks.c
  options/help.c options/options.c
  stages/collapse.c stages/export.c stages/join.c stages/last.c stages/limit.c stages/neighbours.c
  stages/print.c stages/recover.c stages/sort.c stages/stats.c stages/summary.c stages/tensor.c
  stages/trace.c
  commands/check.c commands/diff.c commands/difference.c commands/replay.c)
target_link_libraries(gpulog_viewer PUBLIC gpulog_offline)
add_subdirectory(html)

add_executable(gpulog-dump main.c)
target_link_libraries(gpulog-dump PRIVATE gpulog_viewer)
