/* Turns the user's filters into the form that kernels test. */
#ifndef GL_RULES_H
#define GL_RULES_H

#include "settings/settings.h"

#include <gpulog/detail/layout.h>

/* Sets the binding's switches, adds the rules' flags to it, and returns how many rules there are.
 */
uint32_t gl_compile_filters(const gl_filters *filters, gl_binding *binding,
                            gl_rule rules[GL_RULES]);

#endif
