/* Variables that were probably meant as settings. */
#ifndef GL_MISSPELT_H
#define GL_MISSPELT_H

/* Warns of each, but at only one call in a process. It needs gl_life. */
void gl_warn_of_misspelt_variables(void);

#endif
