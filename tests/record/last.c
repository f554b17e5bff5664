#include "record/last.h"
#include "support/batches.h"

static gl_group warp_at(uint32_t line, uint32_t launch, uint32_t index) {
  gl_site_definition definition = define_site("", NULL, 0);
  definition.line = line;
  gl_group group = make_group(intern_site(definition), 1, NULL);
  group.launch = launch;
  group.block[0] = index / 32;
  group.warp = (uint16_t)(index % 32);
  return group;
}

static void add(gl_last *last, gl_group group) {
  gl_last_add(last, &group);
}

static const char *finish(gl_last *last, size_t launch_limit) {
  static gl_buffer out;
  out.size = 0;
  gl_last_report(last, launch_limit, &out);
  gl_last_destroy(last);
  return gl_buffer_text(&out);
}

static void the_odd_warp_comes_first(void) {
  gl_last *last = gl_last_create();
  for (uint32_t i = 0; i < 4224; i++)
    add(last, warp_at(71, 1, i));
  for (uint32_t i = 0; i < 4224; i++)
    if (i != 17 * 32 + 3)
      add(last, warp_at(8, 1, i));
  const char *report = finish(last, 0);
  CHECK_TEXT(report, "Where each warp last logged:\n"
                     "rank 0, device 0, launch 1:\n"
                     "  1 warp (block 17, warp 3) at ring.cu:71\n"
                     "  4,223 warps at ring.cu:8\n"
                     "This report cannot tell a finished warp from a stuck one.\n");
}

static void sites_of_one_line_count_together(void) {
  gl_last *last = gl_last_create();
  gl_group groups[] = {warp_at(71, 1, 33), warp_at(71, 1, 2)};
  groups[0].site = intern_site(define_site("another instance", NULL, 0));
  for (size_t i = 0; i < 2; i++) {
    groups[i].grid_size[1] = 2;
    add(last, groups[i]);
  }
  const char *report = finish(last, 0);
  CHECK_CONTAINS(report, "(no record from 8,446 of its 8,448 warps):\n"
                         "  2 warps (block 0:0:0, warp 2; block 1:0:0, warp 1) at ring.cu:71\n");
}

static void calls_with_no_file_are_known_by_their_formats(void) {
  gl_last *last = gl_last_create();
  for (uint32_t i = 0; i < 3; i++) {
    gl_site_definition definition = define_site(i == 1 ? "waits at 100%%\n" : "done\n", NULL, 0);
    definition.kind = GPULOG_KIND_PRINT;
    definition.file = "";
    gl_group group = warp_at(0, 1, i);
    group.site = intern_site(definition);
    add(last, group);
  }
  const char *report = finish(last, 0);
  CHECK_CONTAINS(report, "  1 warp (block 0, warp 1) at \"waits at 100%%\\n\"\n"
                         "  2 warps (block 0, warp 0; block 0, warp 2) at \"done\\n\"\n");
}

static void the_launches_that_logged_last_are_shown(void) {
  gl_last *last = gl_last_create();
  gl_group other_device = warp_at(3, 1, 0);
  other_device.device = 1;
  add(last, warp_at(1, 1, 0));
  add(last, warp_at(2, 2, 0));
  add(last, other_device);
  add(last, warp_at(4, 1, 0));
  const char *report = finish(last, 2);
  CHECK_CONTAINS(report, "ring.cu:4\nrank 0, device 1, launch 1");
  CHECK_CONTAINS(report, "ring.cu:3\n1 earlier launch is not shown.\n");
  CHECK_LACKS(report, "launch 2");
}

static void a_loss_makes_it_incomplete_and_is_no_place(void) {
  gl_last *last = gl_last_create();
  gl_site_definition definition = define_site("", NULL, 0);
  definition.kind = GPULOG_KIND_LOSS;
  add(last, make_group(intern_site(definition), 1, NULL));
  add(last, on_host(warp_at(1, 1, 0), 0));
  gl_group filtered = warp_at(1, 1, 0);
  filtered.selected = 0;
  add(last, filtered);
  const char *report = finish(last, 0);
  CHECK_CONTAINS(report, "There is no record from any warp.\nIt is incomplete: records were lost");
}

static void a_span_counts_by_its_time(void) {
  gl_site_definition definition = define_site("load", NULL, 0);
  definition.kind = GPULOG_KIND_SPAN;
  definition.line = 60;
  gl_last *last = gl_last_create();
  for (uint32_t index = 0; index < 2; index++) {
    gl_group group = warp_at(71, 1, index);
    add(last, group);
    group.site = intern_site(definition);
    group.time_ns += index ? 5 : -5;
    add(last, group);
  }
  const char *report = finish(last, 0);
  CHECK_CONTAINS(report, "warp 0) at ring.cu:71");
  CHECK_CONTAINS(report, "warp 1) at ring.cu:60");
}

static void early_launches_give_way(void) {
  gl_last *last = gl_last_create();
  gl_group group = warp_at(71, 0, 0);
  while (group.launch++ < 70000)
    add(last, group);
  const char *report = finish(last, 1);
  CHECK_CONTAINS(report, "launch 70000");
  CHECK_CONTAINS(report, "left out");
}

static void a_huge_launch_is_cut_short(void) {
  gl_last *last = gl_last_create();
  gl_group group = warp_at(71, 1, 0);
  for (; group.launch <= 2; group.launch++)
    for (group.block[0] = 0; group.block[0] < (group.launch == 1 ? 300000 : 1600000);
         group.block[0]++)
      add(last, group);
  add(last, warp_at(88, 2, 0));
  const char *report = finish(last, 0);
  CHECK_CONTAINS(report, "1 warp (block 0, warp 0) at ring.cu:88\n  1,572,863 warps");
  CHECK_CONTAINS(report, "left out");
  CHECK_LACKS(report, "launch 1");
}

TEST_MAIN(TEST(the_odd_warp_comes_first), TEST(sites_of_one_line_count_together),
          TEST(calls_with_no_file_are_known_by_their_formats),
          TEST(the_launches_that_logged_last_are_shown),
          TEST(a_loss_makes_it_incomplete_and_is_no_place), TEST(a_span_counts_by_its_time),
          TEST(early_launches_give_way), TEST(a_huge_launch_is_cut_short))
