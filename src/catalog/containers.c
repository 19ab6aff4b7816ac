#include "catalog/containers.h"

#include "base/map.h"
#include "catalog/gpus.h"

static const struct column capability_columns[] = {
	COLUMN(capability, name),
	COLUMN(capability, serves),
	COLUMN(capability, libraries),
	COLUMN(capability, packages),
	{ 0 },
};
static const struct column class_columns[] = {
	COLUMN(gpu_class, name),
	COLUMN(gpu_class, models),
	COLUMN(gpu_class, brands),
	COLUMN(gpu_class, compat),
	{ 0 },
};
static const struct column columns[] = {
	COLUMN(container_facts, default_capabilities),
	ROWS_COLUMN(container_facts, capabilities, capability_columns),
	ROWS_COLUMN(container_facts, classes, class_columns),
	{ 0 },
};

struct data_file containers_file = { "data/containers.cfg", columns, sizeof(struct container_facts),
	                             NULL };

const struct container_facts *container_facts(void)
{
	return data_load(&containers_file);
}

const struct capability *capability_with(const char *library)
{
	for_each (const struct capability, capability, container_facts()->capabilities)
		if (capability->libraries && str_matches(library, capability->libraries))
			return capability;
	return NULL;
}

static const struct gpu_class *class_of(const char *model)
{
	const struct gpu_class *const *class = container_facts()->classes.items;

	while (!str_eq(model, (*class)->name) && !str_matches(model, (*class)->models))
		class ++;
	return *class;
}

struct gpu_class_list gpu_classes(const char *name, int sm)
{
	bool is_class = name && str_eq(class_of(name)->name, name);
	struct strlist models = is_class ? STRLIST(name) : gpu_models(name, sm);
	struct gpu_class_list classes = { 0 };
	struct map seen = { 0 };

	if (!name && !models.count)
		return container_facts()->classes;
	for_each (const char, model, models.count ? models : STRLIST(name))
		if (map_first_visit(&seen, class_of(model)->name))
			list_add(&classes, class_of(model));
	return classes;
}

bool gpu_compat_is(const char *name, int sm, const char *value)
{
	for_each (const struct gpu_class, class, gpu_classes(name, sm))
		if (!str_eq(class->compat, value))
			return false;
	return true;
}
