/* The built-in printf has a stack of its own, but the writer runs on its caller's. A kernel that
 * recurses or calls alloca may have used all of that, and its image does not say so. So a context
 * that has the writer keeps its limit on the stack above the one that the program sees. */
#ifndef GL_STACK_H
#define GL_STACK_H

/* For the current context. Returns 0 or an error. */
int gl_stack_make_room(void);

#endif
