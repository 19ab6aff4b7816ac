/* Functions of libraries that are loaded at run time. */
#ifndef CUDACFG_SYMBOL_H
#define CUDACFG_SYMBOL_H

#include <dlfcn.h>
#include <stdbool.h>

/* Fills the function pointer at `pointer` by dlsym(). Without the symbol, it stays as it is. */
bool symbol_bind(void *library, const char *name, void *pointer);

#endif
