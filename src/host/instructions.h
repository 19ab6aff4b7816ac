/*
 * Numbers that a library's functions give, read from their x86-64 or aarch64 instructions so that
 * nothing has to be run. This matches a few patterns, and is no disassembler: the bounds are what
 * tell the wanted number from others. For any other processor, the answer is -1.
 */
#ifndef CUDACFG_INSTRUCTIONS_H
#define CUDACFG_INSTRUCTIONS_H

#include "host/elffile.h"

/* The one constant within the bounds that the function returns; -1 if there is none, or several. */
long function_returned_constant(struct elf_file *file, const char *function, long least, long most);

/*
 * The first accepted constant that the function stores through a pointer, itself or at the start of
 * a function that it calls; -1 if there is none.
 */
long function_stored_constant(struct elf_file *file, const char *function, bool (*accept)(long));

#endif
