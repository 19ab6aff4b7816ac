/* What is known about NVIDIA's container toolkit. data/containers.cfg explains each field. */
#ifndef CUDACFG_CONTAINERS_H
#define CUDACFG_CONTAINERS_H

#include "catalog/table.h"

struct capability {
	const char *name, *serves;
	const char *libraries, *packages; /* |-separated patterns, or NULL */
};

struct gpu_class {
	const char *name, *models;
	struct strlist brands;
	const char *compat;
};

LIST_OF(gpu_class_list, const struct gpu_class);

struct container_facts {
	const char *default_capabilities;
	LIST_OF(capability_list, const struct capability) capabilities;
	struct gpu_class_list classes;
};

extern struct data_file containers_file;
const struct container_facts *container_facts(void);

/* The capability that brings that library of the driver; NULL for any other library. */
const struct capability *capability_with(const char *library);

/* The classes that a GPU may belong to. The name may be NULL, or that of a class. */
struct gpu_class_list gpu_classes(const char *name, int sm);

/* Whether `compat` has that value in all of those classes. */
bool gpu_compat_is(const char *name, int sm, const char *value);

#endif
