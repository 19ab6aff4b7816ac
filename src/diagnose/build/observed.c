#include "diagnose/build/observed.h"

#include "base/bounds.h"
#include "base/path.h"
#include "catalog/builds.h"
#include "replay/includes.h"

#define NVCC_QUESTIONS "--version|-V|--help|-h|--list-gpu-*|-*-ls|*dryrun|__cmake_*"
/* The files of tools, which list every usual place. */
#define NOT_THE_PROJECTS "/usr/share/*|*/share/cmake*|*-packages/*|/etc/*|/proc/*"

static struct machine *machine_of(const struct observed *observed)
{
	return observed->review.stack->inventory->machine;
}

struct observed *observed_begin(const struct stack *stack, struct strlist options)
{
	struct machine *machine = stack->inventory->machine;
	struct observed *observed =
		MAKE(struct observed, .calls = MAKE(struct build_folder, machine, BUILD_OTHER,
	                                            .dir = machine->cwd, .read = MAX_BUILD_FILE));

	observed->review = (struct build_review){ stack, observed->calls, .options = options };
	timespec_get(&observed->started, TIME_UTC);
	return observed;
}

/* The event's file with its whole path, the first time that it comes; after that NULL. */
static const char *new_path(struct observed *observed, const struct trace_event *event)
{
	observed->path.length = 0;
	strbuf_add_char(&observed->path, event->kind == TRACE_READ ? 'r' : 'w');
	if (event->path[0] != '/') {
		strbuf_add(&observed->path, event->dir);
		strbuf_add_char(&observed->path, '/');
	}
	strbuf_add(&observed->path, event->path);
	if (map_get(&observed->seen, observed->path.data))
		return NULL;
	map_first_visit(&observed->seen, str_dup(observed->path.data));
	return path_tidy(str_dup(observed->path.data + 1));
}

static const char *configured_dir_above(struct machine *machine, const char *dir)
{
	for (; dir[0] == '/' && dir[1]; dir = path_dir(dir))
		if (fs_exists(machine, path_join(dir, "CMakeCache.txt")) ||
		    fs_exists(machine, path_join(dir, "meson-private")))
			return dir;
	return NULL;
}

/* A project may be, or may bring, a part of CUDA that the stack does not have. */
static bool is_projects_own(const struct observed *observed, const struct trace_event *event,
                            const struct build_use *use)
{
	const struct inventory *inventory = observed->review.stack->inventory;
	const char *real = fs_real(inventory->machine, use->path);

	if (use->kind == FILE_LIBRARY && map_get(&observed->product_names, path_name(real)))
		return true;
	return (path_within(real, inventory->machine->cwd) || path_within(real, event->dir)) &&
	       !str_matches(real, "/usr/*|/opt/*|*-packages/*") &&
	       !inventory_toolkit_of(inventory, real) && !inventory_cudnn_of(inventory, real) &&
	       !review_counterpart(&observed->review, use->kind, use->name);
}

static void note_use(struct observed *observed, const struct trace_event *event,
                     struct build_use use)
{
	const char *real = fs_real(machine_of(observed), use.path);

	review_learn_stack(&observed->review);
	if (!real || review_owns(&observed->review, real) ||
	    is_projects_own(observed, event, &use) || !map_first_visit(&observed->seen, real))
		return;
	use.real_dir = str_or(path_without_tail(real, use.name), path_dir(real));
	list_add(&observed->review.uses, COPY(&use));
	if (!observed->configured_dir)
		observed->configured_dir =
			configured_dir_above(machine_of(observed), str_dup(event->dir));
}

/* PyTorch has an nccl.h of its own, and other projects wrap NVIDIA's header in one of that name. */
static bool is_nvidias(const struct inventory *inventory, const char *header)
{
	if (inventory_toolkit_of(inventory, header) || inventory_cudnn_of(inventory, header))
		return true;

	const char *text = fs_read_in_passing(inventory->machine, header);

	return str_has(text, "NVIDIA") &&
	       !str_has(text, str_fmt("include <%s>", path_name(header)));
}

static bool is_folder_of_install(struct observed *observed, const char *dir)
{
	const char *header = map_first_visit(&observed->dirs, dir)
	                             ? main_header_in(machine_of(observed), dir)
	                             : NULL;

	if (header && is_nvidias(observed->review.stack->inventory, header))
		map_first_visit(&observed->install_dirs, dir);
	return map_get(&observed->install_dirs, dir);
}

/* The name of a header such as thrust/detail/config.h starts at some folder above it. */
static void note_header(struct observed *observed, const struct trace_event *event,
                        const char *path)
{
	for (const char *top = path; top[1]; top = path_dir(top)) {
		const char *dir = path_dir(top);

		if (is_cuda_header_name(path_name(top)) && is_folder_of_install(observed, dir)) {
			const char *name = path + strlen(dir) + 1;

			note_use(observed, event,
			         (struct build_use){ FILE_HEADER,
			                             str_or(str_skip(name, "cccl/"), name), path,
			                             .dir = dir });
			return;
		}
	}
}

static void note_library(struct observed *observed, const struct trace_event *event,
                         const char *path)
{
	const char *name = path_name(path);

	if (is_main_library(name) ||
	    inventory_toolkit_of(observed->review.stack->inventory, path) ||
	    inventory_cudnn_of(observed->review.stack->inventory, path))
		note_use(observed, event,
		         (struct build_use){ FILE_LIBRARY, name, path, .dir = path_dir(path) });
}

/* As in -lcurand, "curand" or CUDA::curand. */
static bool names_library(const char *text, const struct component *component)
{
	const char *name = component_links(component).items[0] + strlen("lib");

	for (const char *at = text; (at = strstr(at, name)); at += strlen(name))
		if (at > text && strchr("l\"':=", at[-1]) &&
		    !strspn(at + strlen(name), ALPHANUMERICS "_"))
			return true;
	return false;
}

/* The text without comments, and without the blocks from if to endif, which may be turned off. */
static const char *unconditional_part(const char *text)
{
	bool has_blocks = strcasestr(text, "endif");
	struct strbuf part = { 0 };
	int depth = 0;

	for_each (const char, line, strlist_split(text, "\n")) {
		const char *start = str_lower(line + strspn(line, " "));

		depth += has_blocks && str_matches(start, "if[ (]*|ifdef*|ifndef*|ifeq*|ifneq*");
		depth -= str_starts(start, "endif");
		if (depth <= 0)
			strbuf_addf(&part, "%s\n", str_until(line, "#"));
	}
	return strbuf_text(&part);
}

static void note_wishes(struct observed *observed, const char *path)
{
	const char *text = str_or(fs_read_in_passing(machine_of(observed), path), "");
	struct component_list named = { 0 };

	for_each (const struct component, component, components())
		if (component->in_toolkit && component->header && names_library(text, component) &&
		    names_library(unconditional_part(text), component))
			list_add(&named, component);
	for_each (const struct component, component, named) {
		review_learn_stack(&observed->review);
		if (!review_counterpart(&observed->review, FILE_HEADER, component->header) &&
		    map_first_visit(&observed->seen, component->name))
			list_add(&observed->wishes, MAKE(struct wish, component, path));
	}
}

static bool is_named_script(const struct observed *observed, const struct trace_event *event)
{
	for_each (const char, word, observed->command)
		if (str_ends(event->path, str_or(str_skip(word, "./"), word)) &&
		    strchr(word, '.') && word[1])
			return true;
	return false;
}

static void note_project_file(struct observed *observed, const struct trace_event *event)
{
	const char *name = strrchr(event->path, '/') ? strrchr(event->path, '/') + 1 : event->path;
	bool is_makefile = str_matches(event->program, "make|gmake") && !str_ends(name, ".d");
	bool is_main = str_matches(name, build_facts()->project_files);
	const char *path = is_makefile || is_main ||
	                                   str_matches(name, build_facts()->build_files) ||
	                                   is_named_script(observed, event)
	                           ? new_path(observed, event)
	                           : NULL;

	if (!path || str_matches(path, NOT_THE_PROJECTS) ||
	    str_matches(path, build_facts()->generated))
		return;
	list_add(&observed->files, MAKE(struct project_file, path, .is_makefile = is_makefile));
	if (is_main)
		note_wishes(observed, path);
}

static void note_input(struct observed *observed, const struct trace_event *event, bool links)
{
	const char *path = new_path(observed, event);

	if (!path)
		return;
	if (is_stack_library(path_name(path)))
		note_library(observed, event, path);
	else if (!links)
		note_header(observed, event, path);
}

static void add_product(struct observed *observed, const char *path)
{
	if (!path || str_matches(path, build_facts()->generated))
		return;
	list_add(&observed->products, path);
	map_first_visit(&observed->product_names, path_name(path));
}

static void note_linker(struct observed *observed, const struct trace_event *event)
{
	if (!map_get(&observed->linkers, event->program))
		map_first_visit(&observed->linkers, str_dup(event->program));
	for (const char *at = event->words; at < event->end; at += strlen(at) + 1) {
		struct trace_event output = { TRACE_WRITE, .dir = event->dir,
			                      .path = at + sizeof("-o") };

		if (str_eq(at, "-o") && output.path < event->end)
			add_product(observed, new_path(observed, &output));
	}
}

static void note_nvcc(struct observed *observed, const struct trace_event *event)
{
	const struct stack *stack = observed->review.stack;
	struct strlist words = trace_words(event);
	const char *dir = str_dup(event->dir);
	const char *path = path_tidy(path_join(dir, str_dup(event->path)));

	for_each (const char, word, words)
		if (str_matches(word, NVCC_QUESTIONS))
			return;
	words.items[0] = path;
	build_add_command(observed->calls, dir, words);
	if (!stack->nvcc_from ||
	    !fs_same(machine_of(observed), path, stack->nvcc_from->nvcc_binary))
		note_use(observed, event,
		         (struct build_use){ FILE_PROGRAM, "nvcc", path, .dir = path_dir(path) });
}

void observe(const struct trace_event *event, void *context)
{
	struct observed *observed = context;
	const char *slash = strrchr(event->path, '/');
	bool links =
		event->kind == TRACE_START_OF_LINKER || map_get(&observed->linkers, event->program);
	bool compiles = links || str_matches(event->program, build_facts()->compilers);

	observed->has_compiled |= compiles;
	observed->has_cleared |= compiles && event->kind == TRACE_CLEARED;
	if (event->kind == TRACE_START_OF_LINKER)
		note_linker(observed, event);
	else if (event->kind == TRACE_START && str_eq(event->program, "nvcc"))
		note_nvcc(observed, event);
	else if (event->kind == TRACE_READ && compiles)
		note_input(observed, event, links);
	else if (event->kind == TRACE_READ)
		note_project_file(observed, event);
	else if (event->kind == TRACE_WRITE &&
	         (links || map_get(&observed->product_names, slash ? slash + 1 : event->path)))
		add_product(observed, new_path(observed, event));
}

void observed_catch_up(struct observed *observed)
{
	for_each (struct project_file, file, observed->files)
		if ((observed->review.uses.count || observed->has_failed) && !file->text)
			file->text = str_or(
				fs_read_text(machine_of(observed), file->path, MAX_TEXT_FILE), "");
	/* The build makes and removes files all the time. */
	fs_forget(machine_of(observed));
}

const struct build_use *observed_first_header(const struct observed *observed, const char *real_dir)
{
	for_each (struct build_use, use, observed->review.uses)
		if (use->kind == FILE_HEADER && str_eq(use->real_dir, real_dir))
			return use;
	return NULL;
}

/* Each release of the runtime has headers that others lack, and its main one brings them along. */
bool observed_is_lack(const struct observed *observed, const struct build_use *use)
{
	const struct build_review *review = &observed->review;
	const struct component *component = component_of_file(use->kind, use->name);

	if (review_counterpart(review, use->kind, use->name))
		return false;
	if (use->kind != FILE_HEADER || loose_header_of(use->name))
		return true;
	if (component && component->header)
		return !review_counterpart(review, FILE_HEADER, component->header);
	return use == observed_first_header(observed, use->real_dir);
}
