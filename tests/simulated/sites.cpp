// Sites whose homes in the table collide. A hash picks the home, so these are made at run time:
// real descriptions, each with its own line, and a name that is changed until the home is the one
// wanted.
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

template <gl_u32 Size>
static site_facts make(description<Size> &out, gl_u32 line, gl_u32 home, gl_u32 spread) {
  site_source source = crowded_site::get();
  std::string function(Size - description_size(source, 1) + length_of(source.function), 'f');
  source.function = function.c_str();
  source.line = line;
  for (uint64_t state = line;;) {
    function[next_random(&state) % 16] = char('a' + next_random(&state) % 26);
    out = describe<Size, GPULOG_TYPE_UINT32>(source);
    if (gl_site_home(key_of(out.bytes)) - home < spread)
      return {out.bytes, key_of(out.bytes)};
  }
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
  for (unsigned i = 0; i < crowd.size(); i++)
    crowd[i].facts = i % 3 ? make(crowd[i].short_form, i + 1, 100, 16)
                           : make(crowd[i].long_form, i + 1, 100, 16);
  for (uint64_t seed = 1; seed <= 4; seed++) {
    ring log(roomy);
    log.run_while_reading({{4}, {32}, seed}, [] {
      for (unsigned i = 0; i < 5; i++)
        log_from(unsigned(token(thread_number(), i) % crowd.size()));
    });
    CHECK_EQUAL(log.read().delivered, 128 * 5);
    check_lines(log);
  }
}

static void sites_that_find_no_cell_carry_their_descriptions() {
  // These need more cells than all their searches can reach.
  crowd.resize((GL_MAX_PROBES + 256) / 3 + 20);
  for (unsigned i = 0; i < crowd.size(); i++)
    crowd[i].facts = make(crowd[i].long_form, i + 1, GL_CELLS - GL_MAX_PROBES - 256, 256);
  ring log(4 * tiny);
  log.run_unread({{1}, {2}, 1, 1, true}, [] {
    for (unsigned i = 0; i < crowd.size(); i++)
      log_from(i);
  });
  CHECK_EQUAL(log.read().delivered, 2 * crowd.size());
  CHECK(log.notices.empty());
  check_lines(log);
  log.run_unread({{1}, {2}, 1, 1, true}, [] {
    for (unsigned i = 0; i < crowd.size(); i++)
      gpulog_detail::log<crowded_site, true, true>(1, "", i);
  });
  log.read();
  CHECK(log.records.size() + 2 >= 3 * crowd.size()); // keys can collide
}

TEST_MAIN(TEST(sites_that_race_for_the_same_cells_keep_their_own_descriptions),
          TEST(sites_that_find_no_cell_carry_their_descriptions))
