find_path(GPULOG_PCRE2_INCLUDE pcre2.h REQUIRED)
find_library(GPULOG_PCRE2 pcre2-8 REQUIRED)

# Python takes these too.
gpulog_add_part(names names/element.c names/names.c names/steps.c)

# All but main, so that the fuzz targets can link it. Each folder uses only those above it.
add_library(gpulog_viewer STATIC $<TARGET_OBJECTS:gpulog_names>
  common/console.c common/log_output.c common/numbering.c common/pager.c common/quoting.c common/store.c
  common/suggest.c common/value.c
  filter/dtype.c filter/grep.c filter/last_launches.c filter/misses.c filter/moment.c
  filter/nearest.c filter/selection.c filter/where.c filter/where_bind.c filter/where_parse.c
  pairing/launches.c pairing/pairing.c pairing/threads.c
  input/merge.c input/named.c input/sorter.c input/source.c
  tensor/layout.c tensor/matrices.c tensor/output.c tensor/programs.c tensor/slice.c tensor/tiles.c
  options/options.c options/table.c
  stages/collapse.c stages/distinct.c stages/export.c stages/join.c stages/last.c
  stages/limit.c stages/neighbours.c stages/print.c stages/recover.c stages/sort.c stages/stats.c
  stages/stats_output.c stages/summary.c stages/tensor.c stages/trace.c
  findings/findings.c findings/places.c findings/stage.c findings/tally.c
  findings/tensors.c findings/wording.c
  commands/check.c commands/diff.c commands/difference.c commands/replay.c)
target_link_libraries(gpulog_viewer PUBLIC gpulog_offline ${GPULOG_PCRE2})
target_include_directories(gpulog_viewer SYSTEM PUBLIC ${GPULOG_PCRE2_INCLUDE})
add_subdirectory(html)

add_executable(gpulog-dump main.c)
target_link_libraries(gpulog-dump PRIVATE gpulog_viewer)
