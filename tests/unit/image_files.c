/* Lists the files of an image as cudacfg sees them, for tests/image_property.py. */
#include "base/path.h"
#include "base/pool.h"
#include "image/image.h"

static void show_nothing(const char *text)
{
	(void)text;
}

static void list(struct machine *machine, const char *dir)
{
	for_each (const char, name, fs_list(machine, dir, "")->names) {
		const char *path = path_join(dir, name);
		const char *target = machine->source->read_link(machine, path);
		const char *text = target ? NULL : fs_read_text(machine, path, 1000);

		printf("%s %s %s\n", path,
		       target ? "link"
		       : text ? "file"
		              : "folder",
		       str_or(target, str_or(text, "")));
		if (!target && !text)
			list(machine, path);
	}
}

int main(int argc, char **argv)
{
	struct error error = { "name an image" };
	struct image_request request = { machine_open(NULL, NULL), "x86_64", .show = show_nothing };
	struct image *image = argc == 2 ? image_open(argv[1], request, &error) : NULL;

	if (!image || !image_load(image, &error))
		return fprintf(stderr, "%s\n", error.message) > 0;
	list(image->machine, "/");
	return 0;
}
