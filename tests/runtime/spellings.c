/* What each way of writing a setting comes to, for those too that only a GPU would show. */
#include "runtime/harness.h"
#include "settings/settings.h"

#include <math.h>

typedef struct spelling {
  const char *text;
  long long value;
} spelling;

static gl_settings settings;

static void read_options(gpulog_options options) {
  gl_buffer problem = {0};
  gl_settings_free(&settings);
  if (!gl_settings_read(&settings, &options, &problem))
    FAIL("%s", gl_buffer_text(&problem));
  gl_buffer_free(&problem);
}

static void read_variable(const char *variable, const char *text) {
  setenv(variable, text, 1);
  read_options((gpulog_options)GPULOG_OPTIONS_INIT);
  unsetenv(variable);
}

#define CHECK_SPELLINGS(variable, result, ...)                                                     \
  do {                                                                                             \
    const spelling all[] = {__VA_ARGS__};                                                          \
    for (size_t i = 0; i < COUNT(all); i++) {                                                      \
      read_variable(variable, all[i].text);                                                        \
      if ((long long)(result) != all[i].value)                                                     \
        FAIL("%s=\"%s\" gives %lld", variable, all[i].text, (long long)(result));                  \
    }                                                                                              \
  } while (0)

static void the_defaults_are_the_documented_ones(void) {
  unsetenv("GPULOG_DEVICES");
  read_options((gpulog_options)GPULOG_OPTIONS_INIT);
  CHECK(settings.text == stdout && !settings.given[GL_SET_FILE]);
  CHECK_EQUAL(settings.ring, 64 << 20);
  CHECK_EQUAL(settings.which_devices, GL_CURRENT_DEVICE);
  CHECK(!settings.flush_ns && !settings.timeout_ns);
  CHECK(settings.rescue && !settings.rescue_path);
  CHECK_EQUAL(settings.on_full, GPULOG_ON_FULL_WAIT);
  CHECK_EQUAL(settings.filters.level, GPULOG_LEVEL_INFO);
  CHECK_EQUAL(settings.job.rank, -1);
}

static void sizes(void) {
  CHECK_SPELLINGS("GPULOG_RING", settings.ring, {"4096", 4096}, {"4k", 4096}, {"1M", 1 << 20},
                  {"2MiB", 2 << 20}, {"2mb", 2 << 20}, {" 2 MB\n", 2 << 20}, {"2Mi", 2 << 20},
                  {"1.5G", 3 << 29}, {".5m", 1 << 19}, {"32GiB", 32LL << 30}, {"1e6", 1000000},
                  {"8192 bytes", 8192}, {"4097", 4112}, {"", 64 << 20}, {"  ", 64 << 20});
}

static void durations(void) {
  const long long second = 1000000000;
  CHECK_SPELLINGS("GPULOG_FLUSH", settings.flush_ns, {"100ms", second / 10},
                  {" 100 MS ", second / 10}, {"0.1", second / 10}, {"50us", 50000}, {"OFF", 0},
                  {"0", 0}, {"0ms", 0});
  CHECK_SPELLINGS("GPULOG_TIMEOUT", settings.timeout_ns, {"5", 5 * second}, {"5s", 5 * second},
                  {"5 Seconds", 5 * second}, {"2min", 120 * second}, {"1h", 3600 * second},
                  {"none", 0}, {"1e30", second * second});
}

static void words(void) {
  CHECK_SPELLINGS("GPULOG_LEVEL", settings.filters.level, {"trace", 0}, {"ALL", 0}, {" Debug ", 1},
                  {"INFO", 2}, {"warn", 3}, {"Warning", 3}, {"error", 4}, {"off", 5}, {"none", 5});
  CHECK_SPELLINGS("GPULOG_ON_FULL", settings.on_full, {"Drop", 0}, {" overwrite", 1}, {"WAIT ", 2});
  CHECK_SPELLINGS("GPULOG_TEXT", settings.text ? fileno(settings.text) : 0, {"STDOUT", 1},
                  {" stderr ", 2}, {"Off", 0}, {"none", 0}, {"0", 0});
  CHECK_SPELLINGS("GPULOG_RESCUE", settings.rescue + !!settings.rescue_path, {"ON", 1}, {"1", 1},
                  {"yes", 1}, {"True", 1}, {" off", 0}, {"0", 0}, {"No", 0}, {"./Rescue", 2});
  CHECK_TEXT(settings.rescue_path, "./Rescue");
  CHECK_SPELLINGS("GPULOG_RANK", settings.job.rank, {"0", 0}, {" 12 ", 12}, {"010", 10});
}

static void lists(void) {
  CHECK_SPELLINGS("GPULOG_DEVICES", settings.which_devices, {"Current", GL_CURRENT_DEVICE},
                  {" ALL", GL_ALL_DEVICES}, {"None", GL_LISTED_DEVICES}, {"0", GL_LISTED_DEVICES});
  CHECK_SPELLINGS("GPULOG_DEVICES", settings.devices, {"none", 0}, {"off", 0}, {"0", 1}, {"0,2", 5},
                  {" 2 , 0 ,", 5}, {"1,1", 2}, {"62", 1LL << 62});
  CHECK_SPELLINGS("GPULOG_BLOCK", settings.filters.blocks.count, {"All", 0}, {"3, 1:0:0", 2});
  CHECK_SPELLINGS("GPULOG_THREAD", settings.filters.threads.count, {"all", 0}, {"0-31,64,", 2});
  CHECK_SPELLINGS("GPULOG_SITE", settings.filters.sites.count, {"all", 0}, {"a.cu:8, src/b.cu", 2});
}

static void limits_for_production(void) {
  const long long second = 1000000000;
  CHECK_SPELLINGS("GPULOG_FILE_LIMIT", settings.file_limit, {"64k", 64 << 10},
                  {" 100 MB", 100 << 20}, {"1.5GiB", 3 << 29}, {"None", 0}, {"0", 0});
  CHECK_SPELLINGS("GPULOG_RATE", settings.rate.count, {"100", 100}, {" 10 / MIN ", 10}, {"Off", 0});
  CHECK_SPELLINGS("GPULOG_RATE", settings.rate.period_ns, {"100", second}, {"100/s", second},
                  {"5/Second", second}, {"10/min", 60 * second}, {"1/h", 3600 * second},
                  {"1/10s", 10 * second}, {"3 / 100 ms", second / 10});
  CHECK_SPELLINGS("GPULOG_RATE", settings.flush_ns, {"100", second / 10}, {"none", 0});
  CHECK_SPELLINGS("GPULOG_CONTROL", settings.flush_ns, {"levels", second / 10}, {"off", 0});
  CHECK_SPELLINGS("GPULOG_KERNEL", gl_globs_match(&settings.kernels, "ns::attn<float, 64>"),
                  {"All", true}, {" Attn ", true}, {"norm, at*", true}, {"attn<float,64>", true},
                  {"attn<half*", false}, {"att", false});
}

static void limits_that_make_no_sense_are_refused(void) {
  const char *const cases[][2] = {{"GPULOG_FILE_LIMIT", "100"}, {"GPULOG_FILE_LIMIT", "-1M"},
                                  {"GPULOG_FILE_LIMIT", "big"}, {"GPULOG_RATE", "-1"},
                                  {"GPULOG_RATE", "0.5"},       {"GPULOG_RATE", "10/"},
                                  {"GPULOG_RATE", "/s"},        {"GPULOG_RATE", "10/0s"},
                                  {"GPULOG_RATE", "10/moon"},   {"GPULOG_RATE", "0/s"}};
  const gpulog_options options = plain_options();
  for (size_t i = 0; i < COUNT(cases); i++) {
    setenv(cases[i][0], cases[i][1], 1);
    CHECK_FAILS(gpulog_init(&options), GPULOG_ERROR_SETTING,
                text_of("%s=\"%s\" is not valid: use ", cases[i][0], cases[i][1]));
    unsetenv(cases[i][0]);
  }
}

static gpulog_options every_field(void) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.ring = 1 << 20;
  options.devices = "1";
  options.flush = 0.25;
  options.timeout = 3;
  options.rescue = "off";
  options.on_full = GPULOG_ON_FULL_DROP;
  options.block = "7";
  options.thread = "9";
  return options;
}

static void fields_mean_what_variables_do(void) {
  unsetenv("GPULOG_DEVICES");
  setenv("GPULOG_RING", " ", 1);
  read_options(every_field());
  CHECK_EQUAL(settings.ring, 1 << 20);
  CHECK_EQUAL(settings.devices, 2);
  CHECK_EQUAL(settings.flush_ns, 250000000);
  CHECK_EQUAL(settings.timeout_ns, 3000000000);
  CHECK(!settings.rescue);
  CHECK_EQUAL(settings.on_full, GPULOG_ON_FULL_DROP);
  CHECK_EQUAL(settings.filters.blocks.items[0].first[0], 7);
  CHECK_EQUAL(settings.filters.threads.items[0].first[0], 9);
}

static void variables_win_over_fields(void) {
  const char *const variables[][2] = {{"GPULOG_RING", "2M"},   {"GPULOG_FLUSH", "off"},
                                      {"GPULOG_TIMEOUT", "1"}, {"GPULOG_RESCUE", "on"},
                                      {"GPULOG_BLOCK", "all"}, {"GPULOG_ON_FULL", "overwrite"},
                                      {"GPULOG_THREAD", "4"}};
  for (size_t i = 0; i < COUNT(variables); i++)
    setenv(variables[i][0], variables[i][1], 1);
  read_options(every_field());
  CHECK_EQUAL(settings.ring, 2 << 20);
  CHECK(!settings.devices && !settings.flush_ns && settings.rescue);
  CHECK_EQUAL(settings.timeout_ns, 1000000000);
  CHECK_EQUAL(settings.on_full, GPULOG_ON_FULL_OVERWRITE);
  CHECK_EQUAL(settings.filters.blocks.count, 0);
  CHECK_EQUAL(settings.filters.threads.items[0].first[0], 4);
}

static void extreme_times_do_not_turn_into_off(void) {
  gpulog_options options = GPULOG_OPTIONS_INIT;
  options.flush = 1e-12;
  options.timeout = INFINITY;
  read_options(options);
  CHECK_EQUAL(settings.flush_ns, 1000);
  CHECK_EQUAL(settings.timeout_ns, 1000000000000000000);
}

static void the_manual_has_a_row_for_each(void) {
  for (gl_setting which = 0; which < GL_SETTINGS; which++)
    CHECK(strstr(contents(MANUAL), text_of("\n| `%s`", gl_setting_variable(which))) ||
          strstr(contents(MANUAL), text_of(", `%s` |", gl_setting_variable(which))));
}

ISOLATED_MAIN(TEST(the_manual_has_a_row_for_each), TEST(the_defaults_are_the_documented_ones),
              TEST(sizes), TEST(durations), TEST(words), TEST(lists), TEST(limits_for_production),
              TEST(limits_that_make_no_sense_are_refused), TEST(fields_mean_what_variables_do),
              TEST(variables_win_over_fields), TEST(extreme_times_do_not_turn_into_off))
