#include "diagnose/build/build_review.h"

#include "base/path.h"
#include "diagnose/build/reconfigure.h"
#include "diagnose/consumer.h"
#include "remedy/advice.h"
#include "remedy/blame.h"

enum {
	MOST_NAMES = 3
};

/* The files that are wrong in the same way share a finding. */
struct group {
	const char *id, *message;
};

static const struct kind_of_file {
	const char *folder; /* in a prefix */
	struct group outside;
} kinds[] = {
	[FILE_PROGRAM] = { "bin",
	                   { "wrong-toolkit-selected",
	                     "the build takes an nvcc from outside the stack" } },
	[FILE_HEADER] = { "include",
	                  { "header-lib-mismatch",
	                    "the build takes headers from outside the stack" } },
	[FILE_LIBRARY] = { "lib",
	                   { "header-lib-mismatch",
	                     "the build takes libraries from outside the stack" } },
};

void review_learn_stack(struct build_review *review)
{
	struct machine *machine = review->stack->inventory->machine;

	if (review->targets.count)
		return;
	for_each (struct folder_entry, entry, prefix_of(review->stack, "/")->entries) {
		if (str_eq(entry->text, EMPTY_ARCHIVE))
			map_put(&review->targets, entry->name,
			        str_dup("an empty one in its prefix"));
		if (!str_starts(entry->target, "/") ||
		    str_starts(entry->name, path_dir(LIVE_INCLUDE)))
			continue;
		map_put(&review->targets, entry->name, str_dup(entry->target));
		map_first_visit(&review->real_targets, fs_real(machine, entry->target));
	}
	if (review->stack->nvcc_from) {
		map_put(&review->targets, "bin/nvcc", str_dup(review->stack->nvcc_from->nvcc));
		map_first_visit(&review->real_targets,
		                fs_real(machine, review->stack->nvcc_from->nvcc));
	}
}

bool review_owns(const struct build_review *review, const char *path)
{
	const struct install *toolkit = &review->stack->toolkit->install;
	const char *real = fs_real(review->stack->inventory->machine, path);

	if (!real)
		return false;
	if (is_empty_archive(review->stack->inventory->machine, real))
		return true;
	for (const char *part = real; !str_eq(part, "/"); part = path_dir(part))
		if (map_get(&review->real_targets, part))
			return true;
	/* The prefix leaves out the toolkit's stubs, and the runtime's headers beside a borrowed
	 * nvcc. */
	if (str_ends(path_dir(real), "/stubs"))
		return strlist_has(toolkit->lib_dirs, path_dir(path_dir(real)));
	return strlist_has(toolkit->include_dirs, path_dir(real)) &&
	       is_toolkit_file(FILE_HEADER, path_name(real));
}

const char *review_counterpart(const struct build_review *review, enum file_kind kind,
                               const char *name)
{
	const char *stem = kind == FILE_LIBRARY ? library_stem(name) : NULL;
	size_t top = strcspn(name, "/");
	const char *target = map_get(
		&review->targets,
		path_join(kinds[kind].folder, stem ? str_fmt("%s.so", stem) : str_ndup(name, top)));

	const char *in_cccl =
		kind == FILE_HEADER ? map_get(&review->targets, "include/cccl") : NULL;

	if (!target && in_cccl &&
	    fs_exists(review->stack->inventory->machine, path_join(in_cccl, name)))
		return path_join(in_cccl, name);
	return target ? str_fmt("%s%s", target, name + top) : NULL;
}

/* What a setting names, if that is one CUDA file or a folder of headers; else NULL. */
static struct build_use *use_in_setting(struct machine *machine, const char *value)
{
	const char *name = path_name(value);

	if (value[0] != '/' || !fs_exists(machine, value))
		return NULL;

	struct build_use *use =
		MAKE(struct build_use, str_eq(name, "nvcc") ? FILE_PROGRAM : FILE_LIBRARY, name,
	             .path = value);

	if (str_eq(name, "nvcc") || is_stack_library(name))
		return use;
	*use = (struct build_use){ FILE_HEADER, "cudnn.h", path_join(value, "cudnn.h"),
		                   .dir = value };
	return fs_exists(machine, use->path) ? use : NULL;
}

static bool uses_component(struct build_use_list uses, enum file_kind kind,
                           const struct component *component)
{
	for_each (struct build_use, use, uses) {
		const struct component *own = component_of_file(kind, use->name);

		if (use->kind == kind && component &&
		    (own ? own : component_named("cudart")) == component)
			return true;
	}
	return false;
}

/* A static library is never linked here, but hands the libraries that go with its headers on. */
static bool is_handed_on(struct build_use_list of_commands, const struct build_use *use)
{
	const struct component *component = component_of(use->name);

	return use->kind == FILE_LIBRARY && component &&
	       str_eq(library_stem(use->name), component_links(component).items[0]) &&
	       uses_component(of_commands, FILE_HEADER, component) &&
	       !uses_component(of_commands, FILE_LIBRARY, component);
}

/* FindCUDAToolkit notes every library that it sees, so one that the stack lacks says nothing. */
static bool tells_of_build(const struct build_review *review, const char *setting,
                           const struct build_use *use)
{
	return review_counterpart(review, use->kind, use->name) &&
	       (use->kind != FILE_HEADER || str_has(str_lower(setting), "cudnn"));
}

static void add_uses_from_settings(struct build_review *review)
{
	struct build_use_list of_commands = review->uses;
	struct map seen = { 0 };

	list_unshare(&review->uses);
	for_each (struct build_setting, setting, review->build->settings) {
		struct build_use *use =
			use_in_setting(review->build->machine,
		                       setting->values.count == 1 ? setting->values.items[0] : "");

		if (use &&
		    (of_commands.count ? is_handed_on(of_commands, use)
		                       : tells_of_build(review, setting->name, use)) &&
		    map_first_visit(&seen, use->path))
			list_add(&review->uses, use);
	}
}

static const char *describe_use(const struct build_review *review, const struct build_use *use)
{
	const struct inventory *inventory = review->stack->inventory;
	struct strlist settings = settings_behind(review, use);
	const char *ours = review_counterpart(review, use->kind, use->name);
	struct strbuf line = { 0 };

	strbuf_add(&line, use->path ? describe_file(inventory, use->path) : use->name);
	if (!fs_exists(inventory->machine, use->path))
		strbuf_add(&line, " is not found");
	else if (use->via && use->via[0] != '-')
		strbuf_addf(&line, ", by %s",
		            str_eq(use->via, "default") ? "the default folders" : use->via);
	if (ours)
		strbuf_addf(&line, "; the stack's is %s", ours);
	if (ours && settings.count)
		strbuf_addf(&line, "; set %s", strlist_enumerate(settings));
	return strbuf_text(&line);
}

struct step_list steps_for_lack(const struct build_review *review, const struct build_use *use)
{
	const struct stack *stack = review->stack;
	const struct component *component = component_of_file(use->kind, use->name);
	struct version cuda = stack->toolkit->install.version;

	if (use->kind == FILE_PROGRAM && stack_framework(stack))
		return advice_nvcc_for(stack->inventory, stack_framework(stack));
	if (loose_header_of(use->name))
		return advice_loose_header(stack->inventory, &stack->toolkit->install,
		                           loose_header_of(use->name));
	if (!component && use->kind != FILE_PROGRAM &&
	    stack_build_toolkit(stack)->install.ability == ABILITY_BUILD_CUDA &&
	    !stack_build_toolkit(stack)->lacks_cccl)
		return STEPS(step_advise("no package of CUDA %s is known to have %s, so the "
		                         "project may need another release",
		                         version_label(cuda), use->name));
	if (!component || str_eq(component->library, "libcudart"))
		return advice_build_parts(
			stack->inventory, &stack->toolkit->install,
			(struct stack_wish){ .needs_nvcc = use->kind == FILE_PROGRAM });
	if (str_eq(component->library, "libcudnn"))
		return advice_cudnn(stack->inventory, NULL, cuda);
	if (str_ends(use->name, ".a"))
		return STEPS(step_advise("link the shared %s, since this stack has no static one",
		                         component->name));
	return advice_to_build_with(stack->inventory, &stack->toolkit->install, component, NULL);
}

static struct finding *finding_for(const struct build_review *review, const struct build_use *use,
                                   struct finding_list *findings)
{
	static const struct group doubtful = {
		"header-lib-mismatch", "the build may take headers from outside the stack, under "
				       "an #if that only the compiler can decide"
	};
	static const struct group lacking = {
		"component-missing", "the build needs files that the stack does not have"
	};
	static const struct group unfound = { "build-path-missing",
		                              "the build does not find files that the stack has" };
	const struct group *group = use->is_doubtful                                    ? &doubtful
	                            : !review_counterpart(review, use->kind, use->name) ? &lacking
	                            : !fs_exists(review->build->machine, use->path)
	                                    ? &unfound
	                                    : &kinds[use->kind].outside;

	for_each (struct finding, finding, *findings)
		if (finding->fault.which == group->message)
			return finding;

	struct finding *finding = finding_add(findings, group->id,
	                                      use->is_doubtful ? SEVERITY_WARNING : SEVERITY_ERROR,
	                                      "%s", group->message);

	finding->fault.which = group->message;
	return finding;
}

static void report_use(const struct build_review *review, const struct build_use *use,
                       struct finding_list *findings)
{
	struct finding *finding = finding_for(review, use, findings);
	struct machine *machine = review->build->machine;
	bool is_lacking = !review_counterpart(review, use->kind, use->name);

	if (is_lacking)
		steps_add_all(&finding->steps, steps_for_lack(review, use));
	if (is_lacking && !use->is_doubtful) {
		strlist_add_new(&finding->names, use->name);
		finding->message =
			str_fmt("%s not found in %s", strlist_abridge(finding->names, MOST_NAMES),
		                stack_versions(review->stack));
	}
	if (!is_lacking || use->is_doubtful || use->path)
		finding_show(finding, "%s", describe_use(review, use));
	if (str_matches(use->via, "CPATH|C_INCLUDE_PATH|CPLUS_INCLUDE_PATH|LIBRARY_PATH")) {
		struct strlist entries = { 0 };

		for_each (const char, entry, env_entries(machine, use->via))
			if (fs_same(machine, fs_absolute(machine, entry), use->dir))
				list_add(&entries, entry);
		if (entries.count)
			list_add(&finding->steps, step_remove_path(machine, use->via, entries));
	}
}

/* Many projects go on without CUDA when they do not find a part of it, and still exit with 0. */
static void report_no_cuda(const struct build_review *review, struct finding_list *findings)
{
	struct finding *finding = finding_add(findings, "build-path-missing", SEVERITY_ERROR,
	                                      "the build uses no CUDA at all");

	finding_show(finding,
	             "none of its %zu commands calls nvcc, or reaches a CUDA header or library",
	             review->build->commands.count);
	for_each (struct build_setting, setting, review->build->settings) {
		const char *value = str_lower(strlist_join(setting->values, ";"));

		if (str_matches(str_lower(setting->name),
		                "*use_cuda|*with_cuda|*enable_cuda|*_cuda|*cudnn*") &&
		    str_matches(value, "off|false|0|*-notfound"))
			finding_show(finding, "%s is %s", setting->name,
			             strlist_join(setting->values, ";"));
	}
	finding->steps = STEPS(step_advise("configure it in an empty folder under cudacfg run, "
	                                   "with the project's option for CUDA turned on"));
}

static void report_unfinished(const struct build_review *review, struct finding_list *findings)
{
	struct finding *finding = finding_add(findings, "build-path-missing", SEVERITY_ERROR,
	                                      "its configuration did not finish");

	for_each (struct build_setting, setting, review->build->settings)
		if (str_ends(strlist_first(setting->values), "-NOTFOUND") &&
		    (str_matches(str_lower(setting->name), "*cudnn*|*nccl*|cmake_cuda_*") ||
		     strlist_has(review->build->not_found, setting->values.items[0])))
			finding_show(finding, "%s was not found", setting->name);
	finding->steps =
		STEPS(step_advise("fix the error that stopped it, and configure it again"));
}

/* A header under an undecided #if matters only if it comes from another install. */
static void drop_harmless_doubts(struct build_review *review)
{
	struct build_use_list kept = { 0 };

	for_each (struct build_use, use, review->uses)
		if (!use->is_doubtful || !review_owns(review, use->path))
			list_add(&kept, use);
	review->uses = kept;
}

size_t review_certain_uses(const struct build_review *review)
{
	size_t count = 0;

	for_each (struct build_use, use, review->uses)
		count += !use->is_doubtful;
	return count;
}

struct finding_list review_build(struct build_review *review)
{
	struct finding_list findings = { 0 };
	bool is_idle = !review_certain_uses(review) && build_compiles(review->build);

	review_learn_stack(review);
	drop_harmless_doubts(review);
	add_uses_from_settings(review);
	for_each (struct build_use, use, review->uses)
		if (!review_owns(review, use->path))
			report_use(review, use, &findings);
	for_each (struct finding, finding, findings) {
		steps_add_all(&finding->steps, steps_to_reconfigure(review));
		finding->steps = steps_merge(finding->steps);
	}
	if (review->build->is_unfinished)
		report_unfinished(review, &findings);
	else if (!review->has_inner_cuda &&
	         (!review_certain_uses(review) ||
	          (is_idle && !findings_reach(findings, SEVERITY_ERROR))))
		report_no_cuda(review, &findings);
	for_each (struct finding, finding, findings)
		finding->subject = &build_subject;
	return findings;
}
