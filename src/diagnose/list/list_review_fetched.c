/* The part of list_review.h that has GPU packages fetched, and judges their files. */
#include "diagnose/list/list_review.h"

#include "base/path.h"
#include "base/pool.h"
#include "diagnose/python/extension_code.h"
#include "plan/installed.h"
#include "scan/binary/identity.h"
#include "scan/python/extension.h"

/* What became of one package. */
struct fetched {
	const struct python *python; /* a site-packages that holds it, or NULL */
	const char *conda_dir;       /* or its folder in conda's cache */
	const char *failure;
};

static const char *release_key(const struct requirement *entry)
{
	return str_fmt("%s %s %s", entry->name, str_or(entry_version(entry), entry->spec),
	               str_or(entry->build, ""));
}

void review_use_installed(struct resolver *resolver, const struct python *python)
{
	struct fetched *fetched = MAKE(struct fetched, .python = python);

	for_each (struct package, package, python->packages) {
		const struct requirement *entry = entry_pinned(package->name, package->version);

		if (entry)
			map_put(&resolver->fetched, release_key(entry), fetched);
	}
}

static struct fetched *fetched_for(const struct list_review *review,
                                   const struct requirement *entry)
{
	return map_get(&review->outlook->resolver->fetched, release_key(entry));
}

static bool fetch_wheels(const struct list_review *review, struct requirement_list entries)
{
	const struct inventory *inventory = review->diagnosis->inventory;
	struct error error = { 0 };
	const char *site =
		resolver_fetch_wheels(review->outlook->resolver, review->listing, entries, &error);
	struct fetched *fetched =
		MAKE(struct fetched, .python = site ? python_read(inventory, site, &error) : NULL);

	fetched->failure = error.message;
	for_each (struct requirement, entry, entries)
		map_put(&review->outlook->resolver->fetched, release_key(entry), fetched);
	return fetched->python;
}

static void fetch_conda(const struct list_review *review, const struct requirement *entry)
{
	struct error error = { 0 };
	struct fetched *fetched = MAKE(
		struct fetched, .conda_dir = resolver_fetch_conda(review->outlook->resolver,
	                                                          review->listing, entry, &error));

	fetched->failure = error.message;
	map_put(&review->outlook->resolver->fetched, release_key(entry), fetched);
}

/* One package that cannot be fetched must not keep the others from a verdict. */
static void fetch_all(const struct list_review *review)
{
	struct requirement_list wheels = { 0 };

	for_each (struct pending, pending, review->pending)
		for_each (struct requirement, entry, pending->entries)
			if (!fetched_for(review, entry) && entry->build)
				fetch_conda(review, entry);
			else if (!fetched_for(review, entry))
				list_add(&wheels, entry);
	if (!wheels.count || fetch_wheels(review, wheels) || review->pending.count == 1 ||
	    review->outlook->resolver->forbidden)
		return;
	for_each (struct pending, pending, review->pending)
		if (!pending->entries.items[0]->build)
			fetch_wheels(review, pending->entries);
}

static const struct extension *conda_extension(const struct list_review *review,
                                               const struct pending *pending)
{
	struct machine *machine = review->diagnosis->inventory->machine;
	const struct requirement *first = pending->entries.items[0];
	struct extension *extension =
		MAKE(struct extension, pending->consumer->name,
	             MAKE(struct package, first->name, pending->consumer->version, "", "/", true),
	             .facts = extension_facts_of(""));

	for_each (struct requirement, entry, pending->entries) {
		const char *dir = fetched_for(review, entry)->conda_dir;

		for_each (const char, name,
		          strlist_split(fs_read_list(machine, path_join(dir, "info/files")), "\n"))
			if (library_stem(path_name(name)))
				strlist_add_new(&extension->files,
				                fs_real(machine, path_join(dir, name)));
	}
	return extension;
}

static const struct extension *extension_for(const struct list_review *review,
                                             const struct pending *pending,
                                             const struct python *python)
{
	if (!python)
		return conda_extension(review, pending);
	for_each (struct extension, extension,
	          python_contents(review->diagnosis->inventory, python)->extensions)
		if (str_eq(extension->package->name, pending->entries.items[0]->name))
			return extension;
	return NULL;
}

/* The CUDA that its import links, as opposed to that of a plugin which it can do without. */
static struct version cuda_needed(struct machine *machine, const struct python *python,
                                  const struct extension *extension)
{
	for_each (const char, path, extension->entries)
		if (extension_needs(machine, python, extension, path))
			return extension->cuda;
	return (struct version){ 0 };
}

/* The findings name scratch files, and their steps are for an installed package. */
static void adopt(struct list_review *review, const struct pending *pending,
                  struct finding_list findings)
{
	bool is_of_conda = pending->listed && pending->listed->build;

	for_each (struct finding, finding, findings) {
		bool is_error = finding->severity == SEVERITY_ERROR;

		for (size_t i = 0; i < finding->evidence.count; i++)
			finding->evidence.items[i] =
				str_or(str_after(finding->evidence.items[i], "/site-packages/"),
			               finding->evidence.items[i]);
		if (is_error && is_of_conda)
			finding->steps = (struct step_list){ 0 };
		else if (is_error || !str_eq(finding->id, "driver-too-old"))
			finding->steps =
				STEPS(step_advise("in your requirements, ask for a release of %s "
			                          "that is built for this GPU and driver",
			                          pending->consumer->name));
		for_each (struct step, step, finding->steps)
			step->replan = NULL;
		list_add(&review->diagnosis->findings, finding);
	}
}

static void judge_code(struct list_review *review, struct pending *pending,
                       const struct python *python)
{
	struct inventory *inventory = COPY(review->diagnosis->inventory);
	struct diagnosis diagnosis = { inventory, .python_is_named = true };
	struct consumer *consumer = pending->consumer;
	const struct extension *extension = extension_for(review, pending, python);
	const struct consumer *torch = review->torch == consumer ? NULL : review->torch;

	inventory->python = python ? python
	                           : MAKE(struct python, .version = review->listing->markers.python,
	                                  .memory = NEW(struct python_memory));

	struct strlist libraries =
		extension ? libraries_with_code(
				    inventory->machine, inventory->python,
				    libraries_for_cuda(extension->files,
	                                               torch ? torch->cuda : (struct version){ 0 }))
			  : (struct strlist){ 0 };

	pending->is_compiled = extension;
	if (extension && python)
		review_links(review, pending, python, extension, libraries);
	if (!libraries.count)
		return;

	struct consumer trial = *consumer;
	struct version linked = cuda_needed(inventory->machine, inventory->python, extension);

	trial.extension = extension;
	trial.python = inventory->python;
	trial.leader = strlist_has(pending->entries.items[0]->origin.depends, "torch") ||
	                               (extension->modules.count && !extension->is_consumer)
	                       ? torch
	                       : NULL;
	trial.cuda = consumer->cuda.count ? consumer->cuda : linked;
	adopt(review, pending, extension_code_findings(&diagnosis, &trial, libraries));
	consumer->has_gpu_code = true;
	consumer->cuda = trial.cuda;
	consumer->driver_in_full = trial.driver_in_full;
}

static bool judge_framework(struct list_review *review, const struct pending *pending,
                            const struct python *python)
{
	const struct inventory *inventory = review->diagnosis->inventory;

	for_each (struct framework, framework, python->frameworks) {
		if (product_named(framework->package->name) != pending->listed->product)
			continue;

		struct build *build = build_of_framework(inventory, python, framework);

		for_each (const char, path, framework->libraries)
			if (!build->code && gpu_code_read(inventory->machine, path)->parts)
				build->code = gpu_code_read(inventory->machine, path);
		build->installed = NULL;
		pending->consumer->cuda = build->cuda;
		pending->consumer->has_gpu_code =
			build->code || !build->cuda.count || build->product->needs_nvrtc;
		list_add(&review->picks, build);
		review_pick(review, pending->consumer,
		            build->product->libraries.count ? build_without_wheels(build) : build);
		return true;
	}
	return false;
}

static void judge_cudnn(struct list_review *review, const struct pending *pending,
                        const struct python *python)
{
	const struct inventory *inventory = review->diagnosis->inventory;
	struct consumer *consumer = pending->consumer;

	for_each (struct listed_library, library,
	          python_contents(inventory, python)->of_components) {
		if (!str_matches(path_name(library->path),
		                 "libcudnn_ops.so*|libcudnn_ops_infer.so*"))
			continue;
		consumer->has_gpu_code = true;
		review_mismatch(
			review, consumer,
			fit_worst(&(struct needs){ .cudnn = version_parse(consumer->version),
		                                   .cudnn_cuda = consumer->cuda,
		                                   .machine = inventory->machine,
		                                   .file = library->path },
		                  review->problem.target));
		return;
	}
}

static void judge_pending(struct list_review *review, struct pending *pending)
{
	const struct requirement *first = pending->entries.items[0];
	const struct python *python = fetched_for(review, first)->python;
	bool is_framework = pending->listed && !pending->listed->product->leader;

	for_each (struct requirement, entry, pending->entries) {
		const char *failure = fetched_for(review, entry)->failure;

		if (failure) {
			review_unexamined(
				review, pending->consumer,
				str_fmt("is not in cudacfg's table, and was not fetched: %s",
			                failure));
			return;
		}
	}
	pending->was_fetched = true;
	if (python && wheel_component(first->name))
		judge_cudnn(review, pending, python);
	else if (!python || !is_framework || !judge_framework(review, pending, python))
		judge_code(review, pending, python);
	if (!pending->consumer->has_gpu_code && (is_framework || wheel_component(first->name)))
		review_unexamined(review, pending->consumer,
		                  "has no GPU code that cudacfg can read");
}

/* A package that was not read, or has no GPU code, gets no verdict. */
static void drop_silent_consumers(struct list_review *review)
{
	struct diagnosis *diagnosis = review->diagnosis;
	struct consumer_list kept = { 0 };
	struct map silent = { 0 };

	for_each (struct pending, pending, review->pending)
		if (!pending->consumer->has_gpu_code &&
		    !consumer_findings(pending->consumer, diagnosis->findings).count)
			map_first_visit(&silent, pending->consumer->label);
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (!map_get(&silent, consumer->label))
			list_add(&kept, consumer);
	diagnosis->consumers = kept;
}

bool is_excused(const struct diagnosis *diagnosis, const struct finding *finding)
{
	return strlist_has(diagnosis->silenced, finding->id) ||
	       (finding->subject && strlist_has(diagnosis->excused, finding->subject->label));
}

static bool has_error(const struct diagnosis *diagnosis)
{
	for_each (struct finding, finding, diagnosis->findings)
		if (finding->severity == SEVERITY_ERROR && !is_excused(diagnosis, finding))
			return true;
	return false;
}

void review_fetched(struct list_review *review)
{
	bool fails = has_error(review->diagnosis);

	if (!fails && review->listing->is_complete)
		fetch_all(review);
	for_each (struct pending, pending, review->pending) {
		if (fetched_for(review, pending->entries.items[0]))
			judge_pending(review, pending);
		else if (!fails)
			review_unexamined(review, pending->consumer,
			                  "is not in cudacfg's table of releases");
		else
			list_add(&review->skipped, pending->consumer->label);
	}
	drop_silent_consumers(review);
}
