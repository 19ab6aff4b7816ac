#include "plan/build.h"

#include "base/pool.h"
#include "catalog/components.h"
#include "packages/pep440.h"

static struct build *copy_of(const struct build *build)
{
	struct build *copy = COPY(build);

	return copy;
}

static void add_code(struct code_list *entries, enum code_kind kind, const char *arches,
                     struct version driver)
{
	const struct cuda_release *release = cuda_release_of(driver);

	for_each (const char, arch, strlist_split(arches, ",")) {
		struct code *code = MAKE(
			struct code, .kind = kind,
			.arch = { version_parse(arch).part[0], arch + strspn(arch, "0123456789") },
			.is_zstd = kind == CODE_CUBIN && driver.count);

		if (kind == CODE_PTX && release)
			code->format = release->ptx;
		list_add(entries, code);
	}
}

static const struct gpu_code *listed_code(const char *cubin, struct version cubin_needs,
                                          const char *ptx, struct version ptx_needs)
{
	struct code_list entries = { 0 };

	add_code(&entries, CODE_CUBIN, cubin, cubin_needs);
	add_code(&entries, CODE_PTX, ptx, ptx_needs);
	return gpu_code_of(entries);
}

/* The tables write requirements as NAME SPEC without a space, joined by semicolons. */
static void add_requirements(struct requirement_list *list, const char *text)
{
	for_each (const char, item, strlist_split(text, ";")) {
		size_t length = strcspn(item, SPEC_OPERATORS);

		requirement_add(list, package_name_tidy(str_ndup(item, length)), item + length);
	}
}

/* One of NVIDIA's libraries that a product loads, and the wheel that has it. */
struct library {
	const char *soname;
	struct requirement wheel; /* its name is NULL if there is none */
};

LIST_OF(library_list, const struct library);

/* A wheel without the CUDA major in its name has to be pinned by the number of its SONAME. */
static const struct library *library_for(const char *soname, struct version cuda)
{
	const struct component *component = component_of(soname);
	const char *wheel = wheel_for(soname, cuda);
	bool names_cuda = component->in_toolkit && str_matches(wheel, "*_cu[0-9][0-9]");
	const char *spec =
		names_cuda ? "" : str_fmt("==%d.*", library_name_version(soname).part[0]);

	return MAKE(struct library, soname, { .name = wheel, .spec = spec });
}

static const char *wheel_of(const struct component *component, struct version cuda)
{
	enum {
		FIRST_MAJOR = 11,
		MAJORS = 8
	};
	struct map *known = pool_memory("wheel names", MAJORS * sizeof(struct map));
	int index = cuda.part[0] - FIRST_MAJOR;

	if (index < 0 || index >= MAJORS)
		return NULL;
	if (!map_get(&known[index], component->name)) {
		const char *wheel = component_wheel(component, index ? version_first(cuda, 1)
		                                                     : cuda_newest_matching("11"));

		map_put(&known[index], component->name,
		        str_dup(package_name_tidy(str_or(wheel, ""))));
	}

	const char *name = map_get(&known[index], component->name);

	return *name ? name : NULL;
}

const char *wheel_for(const char *soname, struct version cuda)
{
	return wheel_of(component_of(soname), cuda);
}

static int cudnn_major(const struct build *build)
{
	const struct requirement *pin =
		build->cudnn_elsewhere ? build->cudnn_elsewhere : build_cudnn(build);

	if (build->cudnn.count || !pin)
		return build->cudnn.part[0];
	return spec_lowest(pin->spec).part[0];
}

/* Most releases of a product load the same. */
static struct library_list libraries_of(const struct build *build)
{
	struct map *known = pool_memory("libraries", sizeof(struct map));
	int cudnn = cudnn_major(build);
	const char *key = str_fmt("%s %d %d %d", build->product->name, build->cuda.part[0],
	                          build->cuda.part[1], cudnn);
	struct library_list *list = map_get(known, key);

	if (list)
		return *list;
	map_put(known, key, list = NEW(struct library_list));
	for_each (const char, stem, build->product->libraries) {
		const char *soname = component_soname(component_of(stem), build->cuda);

		if (soname)
			list_add(list, library_for(soname, build->cuda));
	}
	if (cudnn)
		list_add(list, library_for(str_fmt("libcudnn.so.%d", cudnn), build->cuda));
	return *list;
}

struct strlist build_libraries(const struct build *build)
{
	struct strlist sonames = { 0 };

	for_each (const struct library, library, libraries_of(build))
		list_add(&sonames, library->soname);
	return sonames;
}

void build_complete(struct build *build)
{
	build->lacks = (struct requirement_list){ 0 };
	for_each (const struct product_limit, limit, build->product->limits) {
		if (!spec_allows(limit->version, build->version))
			continue;
		add_requirements(&build->lacks, limit->needs);
		build->defect = str_or(build->defect, limit->avoid);
	}
	if (!build->cuda.count || !build->product->libraries.count)
		return;
	for_each (const struct library, library, libraries_of(build))
		if (library->wheel.name &&
		    !requirements_spec(build_wants(build), library->wheel.name))
			requirement_add(&build->lacks, library->wheel.name, library->wheel.spec);
}

static struct build *build_of_release(const struct product *product, const struct release *release)
{
	struct build *build = MAKE(struct build, product, release, release->project,
	                           release->version, .cuda = release->cuda, .cudnn = release->cudnn,
	                           .is_from_document = !str_eq(release->source, "wheel"));

	build->code =
		listed_code(release->cubin, release->cubin_needs, release->ptx, release->ptx_needs);
	add_requirements(&build->needs, release->needs);
	build_complete(build);
	return build;
}

const char *cuda_tag(struct version cuda)
{
	return str_fmt("cu%d%d", cuda.part[0], cuda.part[1]);
}

static struct build *variant_of(const struct build *twin, const struct variant *variant)
{
	struct build *build =
		MAKE(struct build, twin->product, twin->release, twin->project, twin->version,
	             cuda_tag(variant->cuda), variant->cuda, .is_from_document = true);

	build->code =
		listed_code(variant->cubin, (struct version){ 0 }, variant->ptx, variant->cuda);
	/* It brings the same components as its twin, in releases that no document gives. */
	for_each (struct requirement, need, twin->needs) {
		const struct component *component = wheel_component(need->name);
		const char *wheel = component ? wheel_of(component, variant->cuda) : NULL;

		if (wheel)
			requirement_add(&build->needs, wheel,
			                variant->cudnn && str_eq(component->library, "libcudnn")
			                        ? str_fmt("==%s", variant->cudnn)
			                        : "");
	}
	build_complete(build);
	return build;
}

/* The index has a companion's release for each variant of the leader that it was made with. */
static void add_followers(struct build_list *list, const struct build *twin, const char *processor)
{
	const char *name = twin->product->leader;
	const char *pin = str_or(requirements_spec(build_wants(twin), name), "");

	for_each (const struct build, leader, builds_of(product_leader(twin->product), processor)) {
		if (!leader->tag || !spec_allows(pin, leader->version) ||
		    version_compare(leader->release->cuda, twin->cuda) != 0)
			continue;

		struct build *build = MAKE(struct build, twin->product, twin->release,
		                           twin->project, twin->version, leader->tag, leader->cuda,
		                           .code = leader->code, .is_from_document = true);

		requirement_add(&build->needs, name, str_fmt("==%s", leader->version));
		list_add(list, build);
	}
}

static int newest_first(const void *a, const void *b)
{
	const struct release *first = *(const struct release *const *)a;
	const struct release *second = *(const struct release *const *)b;
	int order = pep440_compare(second->version, first->version);

	return order ? order : version_compare(second->cuda, first->cuda);
}

static struct build_list read_builds(const struct product *product, const char *processor)
{
	struct release_list releases = releases_of(product->projects, processor);
	struct build_list list = { 0 };

	list_unshare(&releases);
	list_sort(&releases, newest_first);
	for_each (const struct release, release, releases) {
		const struct build *build = build_of_release(product, release);

		list_add(&list, build);
		for_each (const struct variant, variant, product->variants)
			if (str_eq(variant->processor, processor) &&
			    version_matches(version_parse(release->version), variant->version))
				list_add(&list, variant_of(build, variant));
		if (product->leader && product->index)
			add_followers(&list, build, processor);
	}
	return list;
}

struct build_list builds_of(const struct product *product, const char *processor)
{
	struct map *known = pool_memory("builds", sizeof(struct map));
	const char *key = str_fmt("%s %s", product->name, processor);
	struct build_list *list = map_get(known, key);

	if (!list) {
		list = NEW(struct build_list);
		*list = read_builds(product, processor);
		map_put(known, key, list);
	}
	return *list;
}

static struct requirement_list without_wheels(struct requirement_list all)
{
	struct requirement_list kept = { 0 };

	for_each (struct requirement, requirement, all)
		if (!str_starts(requirement->name, "nvidia_"))
			list_add(&kept, requirement);
	return kept;
}

const struct build *build_without_wheels(const struct build *build)
{
	struct build *copy = copy_of(build);

	copy->needs = without_wheels(build->needs);
	copy->lacks = without_wheels(build->lacks);
	copy->cudnn_elsewhere = build_cudnn(build);
	copy->defect = NULL;
	return copy;
}

struct requirement_list build_wants(const struct build *build)
{
	struct requirement_list all = build->needs;

	if (build->lacks.count)
		list_unshare(&all);
	for_each (struct requirement, requirement, build->lacks)
		list_add(&all, requirement);
	return all;
}

const struct requirement *build_cudnn(const struct build *build)
{
	for_each (struct requirement, requirement, build_wants(build))
		if (str_starts(requirement->name, "nvidia_cudnn_cu"))
			return requirement;
	return NULL;
}

const struct component *wheel_component(const char *name)
{
	struct map *known = pool_memory("wheels", sizeof(struct map));

	if (!known->count)
		for_each (const struct component, component, components())
			for_each (const char, cuda, STRLIST("11.8", "12", "13")) {
				const char *wheel = component_wheel(component, version_parse(cuda));

				if (wheel)
					map_put(known, package_name_tidy(wheel), (void *)component);
			}
	return map_get(known, name);
}

/* From CUDA 13, the toolkit's own wheels have no major in their names, and a folder by major. */
bool wheels_share_folder(const char *a, const char *b)
{
	size_t length = strlen(a);

	return length > 5 && length == strlen(b) && strncmp(a, b, length - 2) == 0 &&
	       str_starts(a + length - 5, "_cu") && str_starts(a, "nvidia_") && !str_eq(a, b);
}

/* The toolkit's libraries have their major in their names, and so can lie side by side. */
bool wheels_overlap(const char *a, const char *b)
{
	return wheels_share_folder(a, b) && wheel_component(a) && !wheel_component(a)->in_toolkit;
}

/* "2.7.1+cu118" */
static const char *build_version(const struct build *build)
{
	return build->tag ? str_fmt("%s+%s", build->version, build->tag) : build->version;
}

const char *build_label(const struct build *build)
{
	return str_fmt("%s %s", build->product->name, build_version(build));
}

const char *build_requirement(const struct build *build)
{
	const char *name = build->project;

	if (build->product->install && without_wheels(build->needs).count < build->needs.count)
		name = str_replace(build->product->install, "X",
		                   str_fmt("%d", build->cuda.part[0]));
	return str_fmt("%s==%s", name, build_version(build));
}

const char *build_index(const struct build *build)
{
	return build->tag && build->product->index
	               ? str_replace(build->product->index, "TAG", build->tag)
	               : NULL;
}

struct strlist wheel_majors(void)
{
	struct strlist majors = { 0 };

	for_each (const struct cuda_release, release, cuda_tables()->toolkits)
		if (wheel_for("libcudart.so", release->cuda))
			strlist_add_new(&majors, version_text(version_first(release->cuda, 1)));
	return majors;
}
