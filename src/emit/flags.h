/* The flags that make a build use one stack and nothing else. */
#ifndef CUDACFG_FLAGS_H
#define CUDACFG_FLAGS_H

#include "emit/view.h"

/* For gcc and clang; the first suits nvcc too. */
struct strlist stack_cflags(const struct stack *stack);
struct strlist stack_libs(const struct stack *stack);
/* For nvcc. */
struct strlist stack_nvcc_cflags(const struct stack *stack);
struct strlist stack_nvcc_libs(const struct stack *stack);

/* The same for a project, with its headers and architectures. */
struct strlist view_cflags(const struct view *view);
struct strlist view_nvcc_cflags(const struct view *view);

/* Fail with the reason if a path of the stack cannot stand in a linker's flags, or in nvcc's. */
bool stack_check_libs(const struct stack *stack, struct error *error);
bool stack_check_nvcc(const struct stack *stack, struct error *error);

#endif
