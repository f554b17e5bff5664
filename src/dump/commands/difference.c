#include "dump/commands/commands.h"

#include "dump/findings/places.h"
#include "text/frame.h"

#include <inttypes.h>
#include <math.h>

static bool elements_differ(const options *settings, gpulog_argument a, gpulog_argument b) {
  if (a.type == GPULOG_TYPE_STRING || b.type == GPULOG_TYPE_STRING)
    return a.type != b.type || a.length != b.length || a.flags != b.flags ||
           memcmp(a.value.s, b.value.s, a.length) != 0;
  /* Addresses change from run to run; being null does not. */
  if (a.type == GPULOG_TYPE_POINTER && b.type == GPULOG_TYPE_POINTER)
    return !a.value.u != !b.value.u;
  long double x = number_of(&a);
  long double y = number_of(&b);
  if (x == y || (isnan(x) && isnan(y)))
    return false;
  if ((!is_float(a.type) && !is_float(b.type)) || !isfinite(x) || !isfinite(y))
    return true;
  return fabsl(x - y) >
         settings->absolute_tolerance + settings->relative_tolerance * GL_MAX(fabsl(x), fabsl(y));
}

bool records_differ(const options *settings, record_pair *records) {
  for (int side = 0; side < 2; side++)
    if (records->groups[side])
      read_lane(records->groups[side], records->lane, records->arguments[side]);
  if (!records->groups[0] || !records->groups[1])
    return true;
  const gl_site_definition *site = &records->groups[0]->site->is;
  /* No span takes the same time twice. */
  uint32_t count = site->kind == GPULOG_KIND_SPAN ? 0 : site->argument_count;
  for (records->argument = 0; records->argument < count; records->argument++) {
    const gpulog_argument *a = &records->arguments[0][records->argument];
    const gpulog_argument *b = &records->arguments[1][records->argument];
    uint32_t shared = GL_MIN(element_count(a), element_count(b));
    for (records->element = 0; records->element < shared; records->element++)
      if (elements_differ(settings, element_at(a, records->element),
                          element_at(b, records->element)))
        return true;
    if (element_count(a) != element_count(b))
      return true;
  }
  return false;
}

/* A host thread's own number is in grid_size[0]; see diff.c. */
static void append_whose(gl_buffer *out, const record_pair *records, const uint32_t launches[2]) {
  const int present = !records->groups[0];
  const gl_group *group = records->groups[present], *second = records->groups[1];
  const bool host = group->device == GPULOG_HOST;
  const uint32_t own = host ? group->grid_size[0] : launches[present];
  const uint32_t in_second = host ? (second ? second->grid_size[0] : own) : launches[1];
  if (group->rank)
    gl_buffer_printf(out, "rank %d ", group->rank);
  if (!host)
    append_integer(out, "device ", group->device);
  append_integer(out, host ? "host thread " : " launch ", own);
  if ((host || in_second) && in_second != own)
    gl_buffer_printf(out, " (%u in B)", in_second);
  if (host)
    return;
  append_text(out, " block ");
  append_block(out, group);
  append_text(out, " thread ");
  append_thread(out, group, records->lane);
}

static void append_element(gl_buffer *out, const gpulog_argument *argument, uint32_t index) {
  if (index >= element_count(argument)) {
    append_text(out, "absent");
  } else if (argument->type != GPULOG_TYPE_STRING) {
    gpulog_argument element = element_at(argument, index);
    append_number(out, element.type, number_of(&element));
  } else if (argument->flags & GPULOG_ARGUMENT_NULL) {
    append_text(out, "null");
  } else {
    append_text(out, "\"");
    append_excerpt(out, argument->value.s, argument->length);
    append_text(out, "\"");
  }
}

static void append_values(gl_buffer *out, const record_pair *records) {
  const gpulog_argument *first = &records->arguments[0][records->argument];
  uint32_t width = GL_MAX(first->width, 1);
  append_value_name(out, records->groups[0]->site, records->argument);
  if (first->flags & GPULOG_ARGUMENT_ARRAY)
    gl_buffer_printf(out, "[%u]", records->element / width);
  if (first->width)
    gl_buffer_printf(out, ".%c", "xyzw"[records->element % width]);
  append_text(out, " is ");
  append_element(out, first, records->element);
  append_text(out, " in A and ");
  append_element(out, &records->arguments[1][records->argument], records->element);
  append_text(out, " in B");
}

void describe_difference(gl_buffer *out, const record_pair *records, const uint32_t launches[2]) {
  int present = !records->groups[0];
  const gl_group *group = records->groups[present];
  gpulog_record record = gl_group_record(group, records->lane, records->arguments[present]);
  const gl_group *second = records->groups[1];
  append_whose(out, records, launches);
  gl_append_marks(out, group, true);
  if (second && gl_mark_count(second) &&
      memcmp(group->marks, second->marks, sizeof group->marks) != 0) {
    append_text(out, " (");
    gl_append_marks(out, second, false);
    append_text(out, " in B)");
  }
  if (*record.kernel) {
    append_text(out, " in ");
    append_excerpt(out, record.kernel, strlen(record.kernel));
  }
  if (*record.file)
    gl_buffer_printf(out, ", %s:%u", group->site->base_name, record.line);
  gl_buffer_printf(out, ", occurrence %" PRIu64 ": ", records->occurrence);
  if (records->groups[!present])
    append_values(out, records);
  else
    gl_buffer_printf(out, "only in %c", "AB"[present]);
  SCOPED gl_buffer message = {0};
  for (int side = 0; side < 2; side++) {
    if (!records->groups[side])
      continue;
    record = format_lane(&message, records->groups[side], records->lane, records->arguments[side]);
    gl_buffer_printf(out, "\n  %c: ", "AB"[side]);
    append_excerpt(out, record.message, record.message_length);
  }
  append_text(out, "\n");
}

void describe_pairs(gl_buffer *out, const pairing *sites) {
  gl_buffer_printf(out, "%12s %12s %12s %12s  site\n", "compared", "differ", "only in A",
                   "only in B");
  GL_EACH (pair, &sites->pairs) {
    const gl_site *site = either_site(pair);
    const gl_site *other = pair->sites[1];
    if (!pair->matched && !pair->only[0] && !pair->only[1])
      continue;
    gl_buffer_printf(out, "%12" PRIu64 " %12" PRIu64 " %12" PRIu64 " %12" PRIu64 " ", pair->matched,
                     pair->different, pair->only[0], pair->only[1]);
    if (*site->is.file)
      gl_buffer_printf(out, " %s:%u", site->base_name, site->is.line);
    if (other &&
        (other->is.line != site->is.line || strcmp(other->base_name, site->base_name) != 0))
      gl_buffer_printf(out, " (%s:%u in B)", other->base_name, other->is.line);
    append_text(out, " \"");
    append_excerpt(out, site->is.format, strlen(site->is.format));
    append_text(out, "\"");
    append_instance(out, site);
    append_text(out, "\n");
  }
}
