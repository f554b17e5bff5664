// Sites whose homes in the table collide. A hash picks the homes of real ones, so these are made at
// run time: real descriptions, each with its own line, and a home that the test chooses.
#include "simulated/ring.h"

using namespace simulated;
using namespace gpulog_detail;

struct crowded_site {
  static constexpr site_source get() {
    return {GL_STYLE_MESSAGE, GPULOG_LEVEL_INFO, 0, "crowd.cu", "kernel", "site %u", "", ""};
  }
};

// Each takes three cells, or one.
struct made_site {
  description<3 * GL_CELL_BYTES> long_form;
  description<GL_CELL_BYTES / 2> short_form;
  site_facts facts;
};

static std::vector<made_site> crowd;

template <>
site_facts gpulog_detail::facts_of<crowded_site>(const field_list<field<unsigned>> &fields) {
  return crowd[fields.first.value].facts;
}

template <gl_u32 Size> static site_facts make(description<Size> &out, gl_u32 line, gl_u32 home) {
  site_source source = crowded_site::get();
  const std::string function(Size - description_size(source, 1) + length_of(source.function), 'f');
  source.function = function.c_str();
  source.line = line;
  out = describe<Size, GPULOG_TYPE_UINT32>(source);
  return {out.bytes, key_of(out.bytes), home, Size, GPULOG_LEVEL_INFO};
}

static void log_from(unsigned site) {
  gpulog_detail::log<crowded_site, true>(0, "", site);
}

static void check_lines(const ring &log) {
  for (const record &one : log.records)
    CHECK_EQUAL(one.line, one.first + 1);
}

static void sites_that_race_for_the_same_cells_keep_their_own_descriptions() {
  crowd.resize(40);
  for (uint64_t seed = 1; seed <= 4; seed++) {
    for (unsigned i = 0; i < crowd.size(); i++) {
      const auto home = gl_u32(100 + token(i, seed) % 4);
      crowd[i].facts =
          i % 3 ? make(crowd[i].short_form, i + 1, home) : make(crowd[i].long_form, i + 1, home);
    }
    ring log(roomy);
    log.run_while_reading({{4}, {32}, seed}, [] {
      for (unsigned i = 0; i < 5; i++)
        log_from(unsigned(token(thread_number(), i) % crowd.size()));
    });
    CHECK_EQUAL(log.read().delivered, 128 * 5);
    check_lines(log);
  }
}

static void sites_that_find_no_cell_are_counted_as_lost() {
  constexpr unsigned most = GL_MAX_PROBES / 3;
  crowd.resize(most + 5);
  for (unsigned i = 0; i < crowd.size(); i++)
    crowd[i].facts = make(crowd[i].long_form, i + 1, GL_CELLS - GL_MAX_PROBES - 1);
  ring log(roomy);
  log.run_unread({{1}, {2}, 1, 1, true}, [] {
    for (unsigned i = 0; i < crowd.size(); i++)
      log_from(i);
  });
  const gpulog_stats stats = log.read();
  // Sites step over some free cells.
  CHECK(stats.delivered > most && stats.delivered <= 2 * most);
  CHECK_EQUAL(stats.delivered + stats.lost, 2 * crowd.size());
  CHECK_CONTAINS(log.notices.at(0).message.c_str(), "table of sites is full");
  check_lines(log);
}

TEST_MAIN(TEST(sites_that_race_for_the_same_cells_keep_their_own_descriptions),
          TEST(sites_that_find_no_cell_are_counted_as_lost))
