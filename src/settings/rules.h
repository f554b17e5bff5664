/* Turns the user's filters into the form that kernels test. */
#ifndef GL_RULES_H
#define GL_RULES_H

#include "settings/settings.h"

#include <gpulog/detail/layout.h>

/* Sets the binding's switches, adds the rules' flags to it, and returns how many rules there are.
 */
uint32_t gl_compile_filters(const gl_filters *filters, gl_binding *binding,
                            gl_rule rules[GL_RULES]);

/* The lanes that is_on in device.cuh would have chosen, had the kernel known these filters. */
uint32_t gl_wanted_lanes(const gl_filters *filters, const gl_group *group);

#endif
