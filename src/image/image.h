/*
 * A container image, read without an engine. Nothing in it is run.
 *
 * image_open() reads only its config, which for an image in a registry costs a few small requests.
 * image_load() then gets the layers, and makes a machine of them.
 */
#ifndef CUDACFG_IMAGE_H
#define CUDACFG_IMAGE_H

#include <jansson.h>

#include "image/blob.h"

struct image_request {
	struct machine *host;
	const char *processor; /* as uname has it; chooses among several platforms */
	bool is_offline;
	bool verifies_all; /* also the digests of large plain layers, which takes seconds */
	status_printer *show;
};

struct image_layer {
	const char *path;    /* in the store */
	const char *digest;  /* of the stored bytes, or NULL */
	const char *diff_id; /* the digest of the plain tar, or NULL */
	long long size;      /* -1 if it is not listed */
};

struct image {
	struct image_request request;
	const char *name;    /* as the user gave it */
	const char *tag;     /* the user's choice among several images of one archive, or NULL */
	const char *not_one; /* the end of a sentence on why this is no image that can be read; or
	                        NULL */

	/* From the config. The texts are "" where it has none. */
	const char *os, *processor, *user, *working_dir;
	struct strlist environment; /* as in a machine, the first entry of a name counts */
	struct strlist entry_point, command;

	/* After image_load(). It has the config's variables, user and working folder. */
	struct machine *machine;
	bool lacks_user;      /* which is a name that /etc/passwd does not have */
	long long unverified; /* the bytes of plain layers whose digest was not checked */

	/* For the parts of this module. */
	struct machine *store; /* the archive or the folder that holds it; NULL in a registry */
	LIST_OF(image_layer_list, struct image_layer) layers;
	const char *reference; /* for skopeo */
};

/* Whether the name is docker://REF, or a path of the host that may hold an image, with or without
 * :TAG. */
bool names_image(struct machine *host, const char *name);

/* With `not_one` set, nothing else is. */
struct image *image_open(const char *name, struct image_request request, struct error *error);
bool image_load(struct image *image, struct error *error);

/* The value in the config, which is all that a container engine sees; or NULL. */
const char *image_variable(const struct image *image, const char *name);

/* image_manifest.c: finds the image in its store, and reads its config and its list of layers. */
bool image_read_store(struct image *image, struct error *error);
bool image_read_config(struct image *image, const json_t *config, struct error *error);
void image_list_layers(struct image *image, const json_t *manifest);
/* The entry of an index for the request's platform, or else its only one; NULL with an error. */
const json_t *image_choose_platform(const struct image *image, const json_t *index,
                                    struct error *error);

/* image_registry.c */
bool image_inspect(struct image *image, struct error *error);
/* Makes a store, and calls `use` while that exists. */
bool image_download(struct image *image, bool (*use)(struct image *image, struct error *error),
                    struct error *error);

#endif
