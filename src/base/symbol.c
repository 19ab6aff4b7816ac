#include "base/symbol.h"

#include <string.h>

/* ISO C has no cast from an object's pointer to a function's. */
bool symbol_bind(void *library, const char *name, void *pointer)
{
	void *address = dlsym(library, name);

	if (address)
		memcpy(pointer, &address, sizeof(address));
	return address;
}
