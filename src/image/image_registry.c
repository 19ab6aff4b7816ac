/* The part of image.h that has skopeo fetch an image, so that logins, mirrors and proxies work. */
#include "image/image.h"

#include <limits.h>

#include "base/child.h"
#include "base/notice.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/tree.h"
#include "host/scratch.h"

enum {
	INSPECT_SECONDS = 120,
	/* The layers are there twice for a while: as they came, and unpacked. */
	ROOM_PER_BYTE = 3,
};

static void show_line(const char *line, void *context)
{
	const struct image *image = context;

	if (str_starts(line, "Copying"))
		image->request.show(str_fmt("skopeo: %.40s", line));
}

/* Its output; NULL with its last words as the error. */
static const char *ask_skopeo(struct image *image, struct strlist arguments, int seconds,
                              struct error *error)
{
	struct child child = { STRLIST(fs_which(image->request.host, "skopeo")), .seconds = seconds,
		               .on_line = show_line, .context = image };

	if (!child.argv.count) {
		fail(error,
		     "that needs skopeo; install it, or check the file that `docker save` writes");
		return NULL;
	}
	strlist_add_all(&child.argv, arguments);

	struct child_result result = child_run(&child);
	struct strlist lines = strlist_split(result.output, "\n");
	const char *last = lines.count ? lines.items[lines.count - 1] : "";

	image->request.show(NULL);
	if (child_succeeded(&result))
		return result.output;
	fail(error, "skopeo %s%s%s", child_end_text(&result), *last ? ": " : "",
	     str_or(str_after(last, " msg="), last));
	return NULL;
}

/* Its warnings are mixed into its output. */
static const json_t *inspect(struct image *image, const char *option, struct error *error)
{
	const char *output =
		ask_skopeo(image, STRLIST("inspect", "--raw", option, "--", image->reference),
	                   INSPECT_SECONDS, error);
	const char *start = str_starts(output, "{") ? output : strstr(str_or(output, ""), "\n{");
	const json_t *json =
		start ? tree_keep(json_loads(start, JSON_DISABLE_EOF_CHECK, NULL)) : NULL;

	if (output && !json)
		fail(error, "skopeo printed no JSON");
	return json;
}

static const char *without_tag(const char *reference)
{
	const char *name = str_until(reference, "@");

	return str_fmt("%.*s%s", (int)(strrchr(name, '/') + 1 - name), name,
	               str_until(strrchr(name, '/') + 1, ":"));
}

bool image_inspect(struct image *image, struct error *error)
{
	if (image->request.is_offline)
		return fail(error, "that needs the network, and --offline was given");
	notice("asking the registry, through skopeo");
	image->reference = image->name;

	const json_t *manifest = inspect(image, NULL, error);

	if (tree_at(manifest, "manifests")) {
		const json_t *entry = image_choose_platform(image, manifest, error);

		if (!entry)
			return false;
		image->reference = str_fmt("%s@%s", without_tag(image->name),
		                           str_or(tree_text(entry, "digest"), ""));
		manifest = inspect(image, NULL, error);
	}

	const json_t *config = manifest ? inspect(image, "--config", error) : NULL;

	image_list_layers(image, manifest);
	return config && image_read_config(image, config, error);
}

static bool copy_and_use(struct image *image, const char *dir,
                         bool (*use)(struct image *, struct error *), struct error *error)
{
	return ask_skopeo(image,
	                  STRLIST("copy", "--remove-signatures",
	                          "--dest-oci-accept-uncompressed-layers", "--", image->reference,
	                          str_fmt("oci:%s", dir)),
	                  INT_MAX, error) &&
	       (image->store = machine_open(dir, error)) && image_read_store(image, error) &&
	       use(image, error);
}

bool image_download(struct image *image, bool (*use)(struct image *image, struct error *error),
                    struct error *error)
{
	double size = 0;
	struct scratch_guard guard;

	for_each (struct image_layer, layer, image->layers)
		size += layer->size > 0 ? (double)layer->size : 0;

	const char *parent = scratch_place(image->request.host, size * ROOM_PER_BYTE, error);

	if (!parent || !scratch_guard_begin(&guard, parent, error))
		return false;
	notice(str_fmt("downloading %.0f MB", size / 1e6));

	bool is_used = copy_and_use(image, guard.dir, use, error);

	scratch_guard_end(&guard);
	return is_used;
}
