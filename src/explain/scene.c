#include "explain/scene.h"

#include "base/pool.h"
#include "remedy/script.h"

#define OF_RELEASES "gpu-arch-unsupported|driver-too-old|host-runtime-too-old|wrong-python-package"

/* "2.5.1+cu124" says more than "2.5.1". NULL if the two contradict each other. */
static const char *finer_of(const char *a, const char *b)
{
	if (str_eq(a, ANY_RELEASE) || (str_starts(b, a) && !str_matches(b + strlen(a), "[0-9]*")))
		return b;
	return str_eq(b, ANY_RELEASE) || (str_starts(a, b) && !str_matches(a + strlen(b), "[0-9]*"))
	               ? a
	               : NULL;
}

/* A log may come from several machines, so a value counts only if they all agree. */
static void add_fact(struct clue *facts, struct map *disputed, const char *name, const char *value)
{
	const char *earlier = clue_fact(facts, name);
	const char *finer = earlier ? finer_of(earlier, value) : value;

	if (!finer)
		map_first_visit(disputed, name);
	clue_set_fact(facts, name, finer);
}

static const char *listed_name(const struct clue *setting)
{
	const char *name = package_name_tidy(clue_fact(setting, "listed"));

	return str_eq(name, "pytorch") ? "torch" : name;
}

static struct clue *agreed_facts(struct clue_list settings, struct strlist *packages)
{
	struct clue all = { 0 };
	struct clue *agreed = NEW(struct clue);
	struct map disputed = { 0 };

	for_each (struct clue, setting, settings) {
		agreed->site_dir = str_or(agreed->site_dir, setting->site_dir);
		for_each (const char, name, setting->fact_names)
			if (!str_matches(name, "package|listed|version"))
				add_fact(&all, &disputed, name, clue_fact(setting, name));
		if (!clue_fact(setting, "listed"))
			continue;
		strlist_add_new(packages, listed_name(setting));
		add_fact(&all, &disputed, listed_name(setting),
		         str_or(clue_fact(setting, "version"), ANY_RELEASE));
	}
	for_each (const char, name, all.fact_names)
		clue_set_fact(agreed, name,
		              !map_get(&disputed, name)      ? clue_fact(&all, name)
		              : strlist_has(*packages, name) ? ANY_RELEASE
		                                             : NULL);
	return agreed;
}

static void take_given(struct clue *clue, const struct target *given)
{
	if ((given->gpus_are_given || given->is_reported) && target_oldest_sm(given))
		clue_set_fact(clue, "capability", str_fmt("sm_%d", target_oldest_sm(given)));
	if (given->driver_is_given && given->driver)
		clue_set_fact(clue, "driver", given->driver->version);
	if (given->is_reported)
		clue_set_fact(clue, "processor", given->processor);
}

/* The driver's CUDA is written 12.2 or 12020. */
static const char *driver_of(const struct clue *clue)
{
	const char *stated = clue_fact(clue, "driver_cuda");
	const struct cuda_release *release =
		cuda_release_of(str_to_int(stated) >= 1000 ? version_from_cuda(str_to_int(stated))
	                                                   : version_parse(stated));

	return str_or(clue_fact(clue, "driver"),
	              release ? str_fmt("%d", release_branch(release)) : NULL);
}

/* A log that names no processor is most likely from a PC, wherever it is read. */
struct target *clue_target(const struct clue *clue)
{
	struct target *target = MAKE(struct target, .is_reported = true,
	                             .processor = str_or(clue_fact(clue, "processor"), "x86_64"),
	                             .glibc = version_parse(clue_fact(clue, "glibc")));

	if (driver_of(clue))
		target_set_driver(target, driver_of(clue), NULL);
	if (clue_sm(clue))
		target_add_gpu(target, NULL, clue_sm(clue));
	return target;
}

/* collect_env leaves the tag out of some versions, and tells PyTorch's CUDA on a line of its own.
 */
static struct requirement *release_of(const struct clue *facts, const char *name)
{
	const char *version = clue_fact(facts, name);
	struct version cuda = version_parse(clue_fact(facts, "torch_cuda"));
	struct requirement *entry =
		str_eq(version, ANY_RELEASE) ? NULL : entry_pinned(name, version);

	if (entry && !entry->tag && cuda.count && product_named(name) && product_named(name)->index)
		entry->tag = cuda_tag(cuda);
	/* It is installed, so nothing has to be built. */
	if (entry)
		entry->origin.file = name;
	return entry && !(product_named(name) && str_eq(name, product_named(name)->source)) ? entry
	                                                                                    : NULL;
}

static struct scene_fault *add_fault(struct scene *scene, const struct finding *finding,
                                     const char *package)
{
	struct scene_fault *fault =
		MAKE(struct scene_fault, finding, package, .product = product_named(package));

	list_add(&scene->faults, fault);
	return fault;
}

static const char *package_of(const struct consumer *consumer)
{
	for_each (const struct product, product, products())
		if (product->name == consumer->name)
			return product_key(product);
	return package_name_tidy(consumer->name);
}

/* A log shows only some of the packages, so what seems to be missing is no fault. */
static void review_releases(struct scene *scene)
{
	struct diagnosis diagnosis = { .inventory =
		                               MAKE(struct inventory, .target = scene->target) };
	struct outlook outlook = {
		MAKE(struct resolver, .forbidden = "this is a log"),
		MAKE(struct package_listing, .entries = scene->releases, .file = "the log"),
		.file = "the log",
	};
	const struct list_review *review = review_list(&diagnosis, &outlook);

	scene->products = review->products;
	scene->builds = review->picks;
	for_each (struct finding, finding, diagnosis.findings)
		for_each (struct consumer, consumer, diagnosis.consumers)
			if (finding->subject == consumer->subject &&
			    finding->severity == SEVERITY_ERROR &&
			    str_matches(finding->id, OF_RELEASES))
				add_fault(scene, finding, package_of(consumer));
}

static const struct finding *error_of(const char *id, const char *message)
{
	return finding_add(&(struct finding_list){ 0 }, id, SEVERITY_ERROR, "%s", message);
}

/* An installer would have refused these, so a list is not judged for them. */
static void judge_pins(struct scene *scene)
{
	for_each (const struct build, build, scene->builds) {
		for_each (struct requirement, need, build->needs) {
			const struct requirement *shown =
				requirement_on(scene->releases, need->name);

			if (shown && !build->tag && wheel_component(need->name) &&
			    !spec_allows(need->spec, entry_version(shown)))
				add_fault(
					scene,
					error_of("wrong-python-package",
				                 str_fmt("%s needs %s, but has %s",
				                         build_label(build), requirement_text(need),
				                         entry_version(shown))),
					product_key(build->product))
					->pins = STRLIST(requirement_text(need));
		}
	}
}

/* The first of the family's patterns that the log shows sets the release for the others. */
static void judge_family(struct scene *scene, const struct family *family)
{
	const struct requirement *first = NULL;
	struct strlist others = { 0 };
	struct strlist pins = { 0 };

	for_each (const char, pattern, strlist_split(family->names, "|")) {
		for_each (struct requirement, entry, scene->releases) {
			if (!str_matches(entry->name, pattern))
				continue;
			first = first ? first : entry;

			struct version wanted = version_parse(entry_version(first));

			if (!version_differs(wanted, version_parse(entry_version(entry)),
			                     family->parts))
				continue;
			list_add(&others, requirement_text(entry));
			list_add(&pins,
			         str_fmt("%s==%s.*", str_replace(entry->name, "_", "-"),
			                 version_text(version_first(wanted, family->parts))));
		}
	}
	if (pins.count)
		add_fault(scene,
		          error_of(family->cause,
		                   str_fmt("%s is not of the same release as %s",
		                           requirement_text(first), strlist_enumerate(others))),
		          first->name)
			->pins = pins;
}

static void enter_scene(struct clue_list clues, const struct scene *scene,
                        const struct target *given)
{
	for_each (struct clue, clue, clues) {
		clue->scene = scene->facts;
		clue->site_dir = str_or(clue->site_dir, scene->facts->site_dir);
		if (given)
			take_given(clue, given);
	}
}

const struct scene *scene_of(const struct sightings *sightings, const struct target *given)
{
	struct strlist packages = { 0 };
	struct scene *scene = MAKE(struct scene, agreed_facts(sightings->settings, &packages),
	                           .settings = sightings->settings);

	if (given)
		take_given(scene->facts, given);
	enter_scene(sightings->clues, scene, given);
	enter_scene(sightings->failures, scene, given);
	enter_scene(sightings->complaints, scene, given);
	scene->target = clue_target(scene->facts);
	for_each (const char, name, packages)
		if (release_of(scene->facts, name))
			list_add(&scene->releases, release_of(scene->facts, name));
	if (!scene->releases.count)
		return scene;
	for_each (const struct family, family, families())
		judge_family(scene, family);
	review_releases(scene);
	judge_pins(scene);
	return scene;
}

const struct scene *scene_of_python(struct clue *clue, const struct python *python)
{
	struct sightings sightings = { 0 };

	list_add(&sightings.clues, clue);
	for_each (const struct product, product, products()) {
		struct clue *mention = NEW(struct clue);

		clue_set_fact(mention, "listed", product_key(product));
		if (clue_fact(clue, product_key(product)))
			list_add(&sightings.settings, mention);
	}
	for_each (struct framework, framework, python->frameworks) {
		struct clue *setting = NEW(struct clue);

		clue_set_fact(setting, "listed", framework->package->name);
		clue_set_fact(setting, "version", framework->package->version);
		clue_set_fact(setting, "python", version_text(version_first(python->version, 2)));
		list_add(&sightings.settings, setting);
	}
	return scene_of(&sightings, NULL);
}

const struct build *scene_build(const struct scene *scene, const struct product *product)
{
	for_each (const struct build, build, scene->builds)
		if (build->product == product)
			return build;
	return NULL;
}

static bool is_about(const struct scene_fault *fault, const char *module)
{
	const struct product *product = product_named(module);

	if (fault->product)
		return product &&
		       (product == fault->product || product == product_leader(fault->product));
	return str_matches(fault->package, str_fmt("%s|%s_*", module, module));
}

/* A framework that does not suit the machine also fails whatever is built on it. */
static bool bears_on(const struct scene_fault *fault, const struct clue *clue)
{
	const char *package = clue_fact(clue, "package");

	for_each (const char, module, clue->packages)
		if (is_about(fault, module))
			return true;
	if (package && is_about(fault, package))
		return true;
	return !product_named(str_or(package, "")) &&
	       (!str_eq(fault->finding->id, "wrong-python-package") ||
	        !(package || clue->causes.count));
}

const struct scene_fault *scene_fault_for(const struct scene *scene, const struct clue *clue)
{
	for_each (struct scene_fault, fault, scene->faults)
		if ((!clue->causes.count || clue_cause(clue, fault->finding->id)) &&
		    bears_on(fault, clue))
			return fault;
	return NULL;
}
