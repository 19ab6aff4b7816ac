/* ask_library FILE FUNCTION: prints the number that a library gives. It serves where there is no
 * Python. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	void *library = argc == 3 ? dlopen(argv[1], RTLD_LAZY) : NULL;
	size_t (*function)(int *) = NULL;
	int stored = 0;

	if (library)
		*(void **)&function = dlsym(library, argv[2]);
	if (!function) {
		fprintf(stderr, "%s\n", argc == 3 ? dlerror() : "usage: ask_library FILE FUNCTION");
		return 1;
	}

	size_t returned = function(&stored);

	printf("%zu\n", strcmp(argv[2], "cudaRuntimeGetVersion") ? returned : (size_t)stored);
	return 0;
}
