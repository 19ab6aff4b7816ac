/* The part of image.h that reads indexes, manifests and configs, as the OCI and `docker save` lay
 * them out. */
#include "image/image.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/tree.h"

/* An image that an index leads to. */
struct choice {
	const json_t *entry;
	struct strlist names;
	size_t top; /* the number of the entry in index.json that it lies below */
};

LIST_OF(choice_list, struct choice);

static const char *processor_of(const char *architecture)
{
	return str_eq(architecture, "amd64")   ? "x86_64"
	       : str_eq(architecture, "arm64") ? "aarch64"
	                                       : architecture;
}

static const char *blob_path(const char *digest)
{
	return str_fmt("/blobs/%s", str_replace(str_or(digest, ""), ":", "/"));
}

static const json_t *read_json(const struct image *image, const char *path, const char *digest,
                               struct error *error)
{
	struct strbuf bytes;

	if (!fs_read(image->store, path, MAX_IMAGE_JSON, &bytes, error))
		return NULL;

	bool is_intact = digest_matches(digest, bytes.data, bytes.length);
	const json_t *json = is_intact ? tree_from_json(bytes.data) : NULL;

	if (!json)
		fail(error, "its %s is corrupt: %s", path_from("", path),
		     is_intact ? "that is no JSON" : "it does not have its digest");
	return json;
}

static const json_t *read_blob(const struct image *image, const json_t *entry, struct error *error)
{
	const char *digest = tree_text(entry, "digest");

	return read_json(image, blob_path(digest), digest, error);
}

/* Of two entries of one name, the last counts. */
static bool read_environment(struct image *image, struct strlist entries, struct error *error)
{
	size_t size = 0;

	image->environment = (struct strlist){ 0 };
	for (size_t i = entries.count; i--;) {
		list_add(&image->environment, entries.items[i]);
		size += strlen(entries.items[i]) + 1;
	}
	return size <= MAX_IMAGE_VARIABLES ||
	       fail(error, "its variables take more than the limit of %d KiB",
	            MAX_IMAGE_VARIABLES / KIB);
}

bool image_read_config(struct image *image, const json_t *config, struct error *error)
{
	struct strlist diff_ids = tree_texts(config, "rootfs.diff_ids");

	if (!tree_at(config, "rootfs")) {
		image->not_one = "is an artifact without a root file system";
		return true;
	}
	if (image->layers.count > MAX_IMAGE_LAYERS)
		return fail(error, "it has more than the limit of %d layers", MAX_IMAGE_LAYERS);
	if (diff_ids.count != image->layers.count)
		return fail(error,
		            "it is corrupt: its config lists %zu layers, and its manifest %zu",
		            diff_ids.count, image->layers.count);
	for (size_t i = 0; i < diff_ids.count; i++)
		image->layers.items[i]->diff_id = diff_ids.items[i];
	image->os = str_or(tree_text(config, "os"), "");
	image->processor = processor_of(str_or(tree_text(config, "architecture"), ""));
	image->user = str_or(tree_text(config, "config.User"), "");
	image->working_dir = str_or(tree_text(config, "config.WorkingDir"), "");
	image->entry_point = tree_texts(config, "config.Entrypoint");
	image->command = tree_texts(config, "config.Cmd");
	return read_environment(image, tree_texts(config, "config.Env"), error);
}

void image_list_layers(struct image *image, const json_t *manifest)
{
	image->layers = (struct image_layer_list){ 0 };
	for_each (json_t, layer, tree_items(manifest, "layers")) {
		const char *digest = tree_text(layer, "digest");
		const json_t *size = tree_at(layer, "size");

		list_add(&image->layers,
		         MAKE(struct image_layer, blob_path(digest), digest,
		              .size = json_is_integer(size) ? json_integer_value(size) : -1));
	}
}

/* BuildKit lists its attestations as images of an unknown platform. */
static bool is_image_entry(const json_t *entry)
{
	const char *type = tree_text(entry, "mediaType");

	return (!type ||
	        str_matches(type,
	                    "*.image.manifest.*|*.image.index.*|*.distribution.manifest.*")) &&
	       !str_eq(tree_text(entry, "platform.os"), "unknown") &&
	       !tree_at(entry, "artifactType");
}

static const struct choice *for_platform(const struct image *image, struct choice_list choices,
                                         struct error *error)
{
	struct strlist platforms = { 0 };

	for_each (struct choice, choice, choices) {
		const char *os = str_or(tree_text(choice->entry, "platform.os"), "linux");
		const char *architecture =
			str_or(tree_text(choice->entry, "platform.architecture"), "unknown");

		if (choices.count == 1 || (str_eq(os, "linux") && str_eq(processor_of(architecture),
		                                                         image->request.processor)))
			return choice;
		strlist_add_new(&platforms, str_fmt("%s/%s", os, architecture));
	}
	if (choices.count)
		fail(error, "it has nothing for %s, only for %s", image->request.processor,
		     strlist_abridge(platforms, 8));
	else
		fail(error, "it lists no image, or lacks the manifest of each");
	return NULL;
}

const json_t *image_choose_platform(const struct image *image, const json_t *index,
                                    struct error *error)
{
	struct choice_list choices = { 0 };

	for_each (json_t, entry, tree_items(index, "manifests"))
		if (is_image_entry(entry))
			list_add(&choices, MAKE(struct choice, .entry = entry));

	const struct choice *choice = for_platform(image, choices, error);

	return choice ? choice->entry : NULL;
}

static bool answers_to(struct strlist names, const char *tag)
{
	for_each (const char, name, names)
		for_each (const char, whole, STRLIST(tag, str_fmt("%s:latest", tag)))
			if (str_eq(name, whole) || str_ends(name, str_fmt(":%s", whole)) ||
			    str_ends(name, str_fmt("/%s", whole)))
				return true;
	return false;
}

/* The choices that the user's tag leaves, if those are one image; none with an error. */
static struct choice_list with_tag(const struct image *image, struct choice_list all,
                                   struct error *error)
{
	struct choice_list kept = { 0 };
	struct strlist names = { 0 };
	bool are_several = false;

	for_each (struct choice, choice, all) {
		strlist_add_new(&names, strlist_first(choice->names));
		if (image->tag && !answers_to(choice->names, image->tag))
			continue;
		list_add(&kept, choice);

		const json_t *first = kept.items[0]->entry;

		/* Several platforms, or several tags of one manifest, are one image. */
		are_several |=
			choice->top != kept.items[0]->top &&
			!str_eq(tree_text(choice->entry, "digest"), tree_text(first, "digest")) &&
			(!str_eq(str_or(strlist_first(choice->names), ""),
		                 str_or(strlist_first(kept.items[0]->names), "")) ||
		         !tree_at(first, "platform"));
	}
	if (are_several)
		fail(error, "it holds several images; add a colon and one of these to its path: %s",
		     strlist_abridge(names, 8));
	else if (!kept.count && all.count)
		fail(error, "it has no image with the tag %s; it has: %s", image->tag,
		     strlist_abridge(names, 8));
	else if (!kept.count)
		for_platform(image, kept, error);
	return are_several ? (struct choice_list){ 0 } : kept;
}

static struct strlist names_of(const json_t *entry)
{
	const json_t *notes = tree_at(entry, "annotations");

	return STRLIST(
		json_string_value(json_object_get(notes, "io.containerd.image.name")),
		json_string_value(json_object_get(notes, "org.opencontainers.image.ref.name")));
}

/* `docker save` lists the platforms that were never pulled too, without their blobs. */
static bool gather(const struct image *image, struct choice_list *found, struct choice_list pending,
                   struct error *error)
{
	for (size_t i = 0; i < pending.count; i++) {
		struct choice *choice = pending.items[i];
		const char *path = blob_path(tree_text(choice->entry, "digest"));

		if (pending.count > MAX_IMAGE_MANIFESTS)
			return fail(error, "it lists more than the limit of %d manifests",
			            MAX_IMAGE_MANIFESTS);
		if (!is_image_entry(choice->entry) || !fs_exists(image->store, path))
			continue;
		if (!str_matches(tree_text(choice->entry, "mediaType"), "*.index.*|*.list.*")) {
			list_add(found, choice);
			continue;
		}

		const json_t *index = read_blob(image, choice->entry, error);

		if (!index)
			return false;
		for_each (json_t, entry, tree_items(index, "manifests"))
			list_add(&pending, MAKE(struct choice, entry, choice->names, choice->top));
	}
	return true;
}

static bool read_oci(struct image *image, struct error *error)
{
	const json_t *index = read_json(image, "/index.json", NULL, error);
	struct choice_list tops = { 0 };
	struct choice_list all = { 0 };

	for_each (json_t, entry, tree_items(index, "manifests"))
		list_add(&tops, MAKE(struct choice, entry, names_of(entry), .top = tops.count));
	if (!index || !gather(image, &all, tops, error))
		return false;

	struct choice_list tagged = with_tag(image, all, error);
	const struct choice *choice = tagged.count ? for_platform(image, tagged, error) : NULL;
	const json_t *manifest = choice ? read_blob(image, choice->entry, error) : NULL;
	const json_t *config =
		manifest ? read_blob(image, tree_at(manifest, "config"), error) : NULL;

	image_list_layers(image, manifest);
	return config && image_read_config(image, config, error);
}

/* In this format, only a file's name may tell its digest. */
static const char *digest_in_name(const char *path)
{
	const char *name = str_or(str_skip(path_name(path), "sha256:"), path_name(path));

	return strspn(name, "0123456789abcdef") == 64 ? str_fmt("sha256:%.64s", name) : NULL;
}

static bool read_saved(struct image *image, const json_t *manifest, struct error *error)
{
	struct choice_list all = { 0 };

	for_each (json_t, entry, tree_items(manifest, ""))
		list_add(&all, MAKE(struct choice, entry, tree_texts(entry, "RepoTags"),
		                    .top = all.count));

	struct choice_list tagged = with_tag(image, all, error);

	if (!tagged.count)
		return false;

	const char *path = path_join("/", str_or(tree_text(tagged.items[0]->entry, "Config"), ""));
	const json_t *config = read_json(image, path, digest_in_name(path), error);

	for_each (const char, layer, tree_texts(tagged.items[0]->entry, "Layers"))
		list_add(&image->layers,
		         MAKE(struct image_layer, path_join("/", layer), .size = -1));
	return config && image_read_config(image, config, error);
}

bool image_read_store(struct image *image, struct error *error)
{
	if (fs_exists(image->store, "/index.json") && fs_exists(image->store, "/blobs"))
		return read_oci(image, error);
	if (fs_exists(image->store, "/manifest.json")) {
		const json_t *manifest = read_json(image, "/manifest.json", NULL, error);

		if (!manifest || tree_at(json_array_get(manifest, 0), "Layers"))
			return manifest && read_saved(image, manifest, error);
	}
	if (fs_glob(image->store, "/", "blobs/sha256/*").count ||
	    fs_glob(image->store, "/", "*/layer.tar").count ||
	    fs_glob(image->store, "/",
	            "????????????????????????????????????????????????????????????????.*")
	            .count)
		return fail(error,
		            "it is truncated: it has layers, but no manifest.json or index.json");
	image->not_one =
		fs_exists(image->store, "/etc")
			? "holds a root file system, and no image; unpack it, and use --root"
			: "is an archive, but no container image";
	return true;
}
