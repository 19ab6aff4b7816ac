#include "diagnose/build/observed_faults.h"

#include "base/path.h"
#include "diagnose/build/build_gpus.h"
#include "diagnose/build/foreign_loads.h"
#include "diagnose/build/origins.h"
#include "diagnose/build/rebuild.h"
#include "diagnose/build/reconfigure.h"
#include "remedy/blame.h"
#include "replay/nvcc_calls.h"
#include "scan/binary/identity.h"

enum {
	MOST_NAMES_SHOWN = 12,
	MOST_PRODUCTS_SHOWN = 5,
};

static enum severity severity_for(const struct observed *observed)
{
	return observed->is_strict ? SEVERITY_ERROR : SEVERITY_WARNING;
}

const char *name_of_lack(const struct build_use *use)
{
	const struct component *component = component_of_file(use->kind, use->name);

	return component && !str_ends(use->name, ".a") ? component->name : use->name;
}

/* One header brings dozens more, which their first stands for. */
static const char *family_of(const struct build_use *use)
{
	const struct component *component = component_of_file(use->kind, use->name);

	if (use->kind != FILE_HEADER)
		return use->name;
	if (component)
		return component->name;
	return str_matches(use->name, "cu*|nv*|thrust/*|mma.h|cooperative_*")
	               ? str_until(use->name, "/.")
	               : "";
}

/* Files of one folder and one release share a line. */
static const char *line_of(const struct build_use *use)
{
	return str_fmt("%d %d %s", use->kind, str_has(use->name, "cudnn"), use->real_dir);
}

static const char *names_on_line(struct build_use_list uses, const char *line)
{
	struct strlist names = { 0 };
	struct strlist others = { 0 };
	struct map families = { 0 };

	for_each (struct build_use, use, uses)
		if (str_eq(line_of(use), line))
			strlist_add(*family_of(use) && map_first_visit(&families, family_of(use))
			                    ? &names
			                    : &others,
			            use->name);

	size_t most = names.count ? names.count : 1;

	strlist_add_all(&names, others);
	return strlist_abridge(names, most < MOST_NAMES_SHOWN ? most : MOST_NAMES_SHOWN);
}

static void show_files(struct finding *finding, const struct inventory *inventory,
                       struct build_use_list uses)
{
	struct map seen = { 0 };

	for_each (struct build_use, use, uses)
		if (map_first_visit(&seen, line_of(use)))
			finding_show(finding, "%s in %s%s", names_on_line(uses, line_of(use)),
			             str_has(use->dir, "/../") ? use->real_dir : use->dir,
			             describe_file(inventory, use->path) + strlen(use->path));
}

static void report_lacks(struct observed *observed, struct build_use_list uses,
                         struct finding_list *findings)
{
	const struct build_review *review = &observed->review;
	struct strlist names = { 0 };
	struct step_list steps = { 0 };
	bool has_other_fix = findings->count;

	for_each (struct build_use, use, uses) {
		const struct component *component = component_of_file(use->kind, use->name);

		if (strlist_has(names, name_of_lack(use)) || !observed_is_lack(observed, use))
			continue;
		list_add(&names, name_of_lack(use));
		steps_add_all(&steps, steps_for_lack(review, use));
		if (component && !component->in_toolkit && !component->in_stack)
			list_add(&steps, step_advise("if you mean that %s, make it a part of the "
			                             "stack with --with %s",
			                             component->name, str_lower(component->name)));
	}

	struct finding *finding =
		finding_add(findings, "component-missing", severity_for(observed),
	                    "the stack lacks %s, so the build took files of another install",
	                    strlist_abridge(names, MOST_NAMES_SHOWN));

	show_files(finding, review->stack->inventory, uses);
	finding->steps = steps;
	if (!has_other_fix)
		list_add(&finding->steps,
		         step_to_rebuild(observed,
		                         (struct rebuild){ .command = observed->command }));
}

/* A cache that holds the other install's paths needs more than a new command. */
static struct step_list steps_for_configured(const struct observed *observed)
{
	struct build_review review = observed->review;
	struct error ignored;

	review.build = observed->configured_dir ? build_read(observed->calls->machine,
	                                                     observed->configured_dir, &ignored)
	                                        : NULL;

	struct step_list steps =
		review.build ? steps_to_reconfigure(&review) : (struct step_list){ 0 };

	return steps.count && steps.items[0]->command ? steps : (struct step_list){ 0 };
}

static void add_cure(struct observed *observed, struct finding *finding, const char *otherwise)
{
	finding->steps = steps_for_configured(observed);
	if (!finding->steps.count && !blame_origins(finding, observed))
		finding->steps = STEPS(step_advise("%s", otherwise));
}

static void report_others(struct observed *observed, struct build_use_list uses,
                          struct finding_list *findings)
{
	bool has_nvcc = false;

	for_each (struct build_use, use, uses)
		has_nvcc |= use->kind == FILE_PROGRAM;

	struct finding *finding =
		finding_add(findings, has_nvcc ? "wrong-toolkit-selected" : "header-lib-mismatch",
	                    severity_for(observed), "the build took files from outside the stack");

	show_files(finding, observed->review.stack->inventory, uses);
	add_cure(observed, finding,
	         str_fmt(observed->has_cleared
	                         ? "the build hides the environment from its compilers; let it "
	                           "through, as with ENV=os.environ in SCons, or add the include "
	                           "and lib folders of %s to its flags"
	                         : "no file that the build read spells out that path; give %s to "
	                           "the project's own option for CUDA's folder, and do a clean "
	                           "build",
	                 observed->root));
}

/* A build that stops before its first nvcc may have called one that is not there. */
static void report_absent_toolkit(struct observed *observed, struct finding_list *findings)
{
	struct finding_list guesses = { 0 };
	struct finding *finding =
		finding_add(&guesses, "build-path-missing", SEVERITY_WARNING,
	                    "the build failed before nvcc ran, and is set up for another toolkit");

	review_learn_stack(&observed->review);
	if (blame_origins(finding, observed) && finding->steps.items[0]->command)
		list_add(findings, finding);
}

/* A header that the stack lacks includes its neighbours, so those go with it. */
static void report_files(struct observed *observed, struct finding_list *findings)
{
	struct build_use_list lacks = { 0 };
	struct build_use_list others = { 0 };

	for_each (struct build_use, use, observed->review.uses) {
		const struct build_use *first =
			use->kind == FILE_HEADER ? observed_first_header(observed, use->real_dir)
						 : use;
		bool is_lack = observed_is_lack(observed, use) || observed_is_lack(observed, first);
		struct build_use_list *list = is_lack ? &lacks : &others;

		list_add(list, use);
	}
	if (others.count)
		report_others(observed, others, findings);
	if (lacks.count)
		report_lacks(observed, lacks, findings);
}

static bool is_program_since(struct machine *machine, const char *path, struct timespec since)
{
	struct stat status;

	return fs_stat(machine, path, &status) && (status.st_mode & S_IXUSR) &&
	       (status.st_mtim.tv_sec == since.tv_sec ? status.st_mtim.tv_nsec > since.tv_nsec
	                                              : status.st_mtim.tv_sec > since.tv_sec);
}

/* Go moves its product into place by calls that the tracer does not see. */
static struct strlist products_of(struct observed *observed)
{
	struct machine *machine = observed->calls->machine;
	struct strlist paths = { 0 };
	struct strlist guesses = { 0 };

	for_each (const char, path, observed->products)
		if (!str_matches(path, "*/go-link-*|*/go-build*"))
			list_add(&paths, path);
	if (paths.count == observed->products.count)
		return paths;
	for_each (const char, word, observed->command)
		list_add(&guesses, fs_absolute(machine, word));
	strlist_add_all(&guesses, fs_glob(machine, machine->cwd, "*"));
	for_each (const char, path, guesses)
		if (is_program_since(machine, path, observed->started))
			list_add(&paths, path);
	return paths;
}

/* Our machine still has the environment from before the command. */
static struct load_list loads_outside_run(struct observed *observed, const char *path)
{
	struct build_review *review = &observed->review;
	struct load_list loads = { 0 };
	const struct inventory *inventory = review->stack->inventory;
	struct elf_file *file = library_headers(inventory, path);
	struct process *process = process_new(inventory->loader);

	if (file->status != ELF_USABLE)
		return loads;
	process_start(process, file);
	process_open_cudnn_parts(process);
	for_each (struct load, load, foreign_loads(review, process))
		if (!fs_is_among(inventory->machine, load->lookup.path, observed->products))
			list_add(&loads, load);
	return loads;
}

static void report_products(struct observed *observed, struct finding_list *findings)
{
	struct build_review *review = &observed->review;
	struct machine *machine = review->stack->inventory->machine;
	struct load_list first = { 0 };
	struct strlist lines = { 0 };
	struct map seen = { 0 };

	for_each (const char, path, products_of(observed)) {
		const char *real = fs_real(machine, path);
		struct load_list loads = real && map_first_visit(&seen, real)
		                                 ? loads_outside_run(observed, real)
		                                 : (struct load_list){ 0 };

		if (loads.count)
			list_add(&lines, str_fmt("%s %s", path_from(machine->cwd, real),
			                         foreign_loads_text(review, loads)));
		first = first.count ? first : loads;
	}
	if (!lines.count)
		return;

	struct finding *finding =
		finding_add(findings, "lib-shadowed", severity_for(observed),
	                    "outside cudacfg run, %s will not load the stack's libraries",
	                    lines.count > 1 ? str_fmt("%zu products", lines.count) : "the product");

	list_truncate(&lines,
	              lines.count < MOST_PRODUCTS_SHOWN ? lines.count : MOST_PRODUCTS_SHOWN);
	finding->evidence = lines;
	if (blame_foreign_loads(finding, review, first))
		finding->severity = SEVERITY_WARNING;
	else if (!review->uses.count)
		add_cure(observed, finding,
		         str_fmt("link it with -Wl,-rpath,%s",
		                 strlist_join(review->stack->lib_dirs, ":")));
}

/* A project may try out its nvcc. Such a call names no architecture, or comes before the real ones.
 */
struct finding_list diagnose_watched_arches(const struct observed *observed)
{
	struct build_folder all = *observed->calls;
	struct build_folder last = all;
	struct finding_list kept = { 0 };

	all.commands = last.commands = (struct build_command_list){ 0 };
	for_each (struct build_command, call, observed->calls->commands)
		if (nvcc_values(call->words, ARCH_OPTIONS "|" GENCODE_OPTIONS).count)
			list_add(&all.commands, call);
	if (!all.commands.count)
		all = *observed->calls;
	if (all.commands.count)
		list_add(&last.commands, all.commands.items[all.commands.count - 1]);
	for_each (struct finding, finding, review_build_gpus(&all, observed->review.stack)) {
		if (finding->severity == SEVERITY_ERROR)
			finding->severity = findings_first_error(review_build_gpus(
						    &last, observed->review.stack))
			                            ? severity_for(observed)
			                            : SEVERITY_WARNING;
		if (finding->fault.kind != FAULT_TOOL)
			list_add(&kept, finding);
	}
	return kept;
}

struct finding_list diagnose_watched_build(struct observed *observed)
{
	struct finding_list findings = { 0 };

	report_files(observed, &findings);
	if (observed->has_failed && !findings.count && !observed->calls->commands.count)
		report_absent_toolkit(observed, &findings);
	report_products(observed, &findings);
	findings_add_all(&findings, diagnose_watched_arches(observed));
	return findings;
}
