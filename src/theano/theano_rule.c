#include "theano/theano_rule.h"

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"
#include "remedy/blame.h"
#include "theano/gpuarray.h"
#include "theano/merge.h"
#include "theano/rc_review.h"
#include "theano/theano_build.h"

void blame_rc(struct finding *finding, const char *path, struct repair_list repairs,
              const char *refusal)
{
	for_each (struct repair, repair, repairs)
		finding_show(finding, "%s", repair->problem);
	strlist_add(&finding->evidence, refusal);
	if (refusal)
		finding->steps = STEPS(step_edit(path));
}

struct review {
	struct diagnosis *diagnosis;
	struct theano_setup setup;
	const struct finding_subject *subject;
	struct step *fix;
};

static struct finding *report(const struct review *review, const char *id, enum severity severity,
                              const char *message)
{
	struct finding *finding =
		finding_about(&review->diagnosis->findings, review->subject, id, severity, message);

	finding->steps = STEPS(review->fix);
	return finding;
}

/* Without a known Theano, only what stops every release counts, and it has no certain victim. */
static bool read_file(struct review *review, const char *path)
{
	const struct theano *theano = review->setup.theano;
	struct repair_list repairs = { 0 };
	struct error error = { 0 };
	struct strbuf bytes;
	struct rc *rc =
		fs_read(review->setup.inventory->machine, path, MAX_TEXT_FILE, &bytes, &error)
			? rc_examine(&bytes, path, theano, &repairs, &error)
			: NULL;

	if (repairs.count || error.message) {
		struct finding *finding =
			report(review, "rc-invalid",
		               theano->is_assumed ? SEVERITY_WARNING : SEVERITY_ERROR,
		               str_fmt("cannot start with %s", path));

		blame_rc(finding, path, repairs, error.message);
	}
	if (!rc)
		return false;

	struct strlist ignored = rc_ignored_keys(rc, theano);

	if (ignored.count) {
		struct finding *finding =
			report(review, "rc-key-ignored",
		               theano->is_assumed ? SEVERITY_NOTE : SEVERITY_WARNING,
		               str_fmt("ignores keys in %s", path));

		finding->evidence = ignored;
		finding->steps = STEPS(step_edit(path));
	}
	list_add(&review->setup.files, rc);
	return true;
}

static void report_unfound(const struct review *review, const char *what, struct strlist dirs,
                           const struct theano_build *build)
{
	const struct inventory *inventory = review->setup.inventory;
	const struct cudnn *fitting = NULL;

	for_each (struct cudnn, cudnn, inventory->cudnns)
		if (!fitting && cudnn->header && install_is_offered(&cudnn->install) &&
		    !need_objection(inventory->machine, theano_need(review->setup.theano), cudnn))
			fitting = cudnn;

	bool is_installed = fitting || build->dropped_dir || !str_has(what, "cudnn");
	struct finding *finding =
		report(review, is_installed ? "build-path-missing" : "component-missing",
	               SEVERITY_ERROR, str_fmt("will not find %s", what));

	finding->names = STRLIST(what);
	finding_show(finding, "it looks in %s%sthe compiler's own folders",
	             strlist_join(dirs, ", "), dirs.count ? " and " : "");
	if (build->dropped_dir && str_starts(what, "-l"))
		finding_show(finding, "it drops -L%s, trusting nvcc to add it", build->dropped_dir);
	for_each (const char, dir, theano_configured_dirs(&review->setup))
		if (!fs_exists(inventory->machine, dir))
			finding_show(finding, "it is told to use %s, which does not exist", dir);
	if (fitting)
		finding_show(finding, "%s would work", install_label(&fitting->install));
	else
		finding_show(finding, "no cuDNN %s is installed, so the fix turns cuDNN off",
		             review->setup.theano->facts->cudnn);
}

/* Theano itself refuses a header and a library that differ at all. */
static bool check_agreement(const struct review *review, const struct theano_build *build,
                            const struct lookup *header, const struct lookup *link)
{
	const struct inventory *inventory = review->setup.inventory;
	const struct lookup *probe =
		linker_find(inventory->platform, build->probe_lib_dirs, "cudnn");
	const struct cudnn *linked = inventory_cudnn_of(inventory, link->path);
	struct version compiled = inventory_header_version(inventory, header->path);
	bool probe_differs =
		probe->path && !fs_same(inventory->machine, probe->path, link->path) &&
		!cudnn_is_same_build(linked, inventory_cudnn_of(inventory, probe->path));

	if (!probe_differs && !(linked && version_differs(compiled, linked->install.version, 3)))
		return true;

	struct finding *finding =
		report(review, "header-lib-mismatch", SEVERITY_ERROR, "would mix two cuDNNs");

	finding->names = STRLIST(path_name(link->path));
	finding_show(finding, "it compiles against %s (cuDNN %s)", header->path,
	             version_label(compiled));
	finding_show(finding, "its convolutions link %s", describe_file(inventory, link->path));
	if (probe_differs)
		finding_show(finding, "its version check links %s",
		             describe_file(inventory, probe->path));
	return false;
}

static bool check_release(const struct review *review, const struct lookup *header)
{
	const struct theano *theano = review->setup.theano;
	struct version compiled = inventory_header_version(review->setup.inventory, header->path);

	if (!compiled.count || version_matches(compiled, theano->facts->cudnn))
		return true;

	struct finding *finding = report(review, "cudnn-api-removed", SEVERITY_ERROR,
	                                 str_fmt("cannot compile its convolutions against cuDNN %s",
	                                         version_label(compiled)));

	finding->names = STRLIST("libcudnn.so");
	finding_show(finding, "it would take %s", header->path);
	finding_show(finding, "it needs cuDNN %s", theano->facts->cudnn);
	return false;
}

static void check_loading(const struct review *review, const struct theano_build *build,
                          const struct cudnn *cudnn)
{
	const struct inventory *inventory = review->setup.inventory;
	const char *compile_dir = theano_get_path(&review->setup, "global.base_compiledir");
	const char *stale = theano_stale_cache(inventory, review->setup.theano, compile_dir, cudnn);

	if (!flag_dirs(build->libs, "-Wl,-rpath,").count &&
	    !loader_find(inventory->loader, cudnn->library->soname)->path &&
	    !(review->setup.theano->python &&
	      path_within(cudnn->library->path, review->setup.theano->python->prefix))) {
		struct finding *finding = report(
			review, "lib-not-on-loader-path", SEVERITY_ERROR,
			str_fmt("will link %s, and then not find it", cudnn->library->soname));

		finding_show(finding, "dnn.bin_path is unset, so its modules get no rpath to %s",
		             path_dir(cudnn->library->path));
		finding->names = STRLIST(cudnn->library->soname);
	}
	if (stale) {
		struct finding *finding =
			report(review, "stale-cache", SEVERITY_WARNING,
		               "may reuse modules that were built for another cuDNN");

		finding_show(finding, "%s", stale);
		finding->steps = STEPS(
			theano_cache_step(inventory->machine, review->setup.theano, compile_dir));
	}
}

static void check_build(const struct review *review, const struct theano_build *build)
{
	const struct inventory *inventory = review->setup.inventory;
	struct strlist include_dirs = flag_dirs(build->cflags, "-I");
	struct strlist lib_dirs = flag_dirs(build->libs, "-L");
	const struct lookup *header =
		compiler_find(inventory->platform, LANGUAGE_CXX, include_dirs, "cudnn.h");
	const struct lookup *link = linker_find(inventory->platform, lib_dirs, "cudnn");

	if (!header->path)
		report_unfound(review, "cudnn.h", include_dirs, build);
	else if (!link->path)
		report_unfound(review, "-lcudnn", lib_dirs, build);
	else if (!compiler_find(inventory->platform, LANGUAGE_CXX, include_dirs, "driver_types.h")
	                  ->path)
		report_unfound(review, "CUDA's headers", include_dirs, build);
	else if (check_agreement(review, build, header, link) && check_release(review, header) &&
	         inventory_cudnn_of(inventory, link->path))
		check_loading(review, build, inventory_cudnn_of(inventory, link->path));
}

static void check_gpuarray(const struct review *review, const struct theano_build *build)
{
	const struct inventory *inventory = review->setup.inventory;
	const struct stack *stack = review->diagnosis->selection.stack;
	const struct toolkit *root = inventory_toolkit_of(inventory, build->cuda_root);

	if (build->old_back_end)
		return;
	if (stack && (!root || !theano_get_path(&review->setup, "cuda.root")))
		root = stack->toolkit;
	for_each (struct finding, finding,
	          gpuarray_findings(inventory, review->setup.theano, root)) {
		finding_set_subject(finding, review->subject, finding->message);
		list_add(&review->diagnosis->findings, finding);
	}
}

static struct consumer *add_consumer(struct diagnosis *diagnosis, const struct theano *theano)
{
	return consumer_add(&diagnosis->consumers,
	                    (struct consumer){ .name = theano->facts->name,
	                                       .version = version_text(theano->version),
	                                       .label = theano->label,
	                                       .python = theano->python,
	                                       .cudnn_spec = theano->facts->cudnn,
	                                       .is_served = stack_serves_theano(
						       diagnosis->selection.stack, theano),
	                                       .reason = "its configuration was not examined" });
}

void theano_rule(struct diagnosis *diagnosis, const void *context)
{
	const struct inventory *inventory = diagnosis->inventory;
	const struct theano *known = context;
	struct review review = { diagnosis, .setup = { inventory, known, { 0 } } };
	struct consumer *consumer = known ? add_consumer(diagnosis, known) : NULL;

	/* This spares reading Theano's tables on the many machines that have no trace of it. */
	if (inventory->in_conda_build ||
	    (!known && !env_get(inventory->machine, "THEANORC") &&
	     !fs_exists(inventory->machine, env_home_path(inventory->machine, ".theanorc"))))
		return;
	review.subject =
		known ? consumer->subject : MAKE(struct finding_subject, .label = "Theano");
	review.setup.theano = known ? known : theano_assumed(false);

	struct strlist paths = theano_rc_paths(inventory->machine, review.setup.theano);
	bool readable = true;

	review.fix =
		theano_write_step(review.setup.theano, paths.count ? paths.items[paths.count - 1]
	                                                           : review.setup.theano->rc_name);
	for_each (const char, path, paths)
		if (fs_exists(inventory->machine, path))
			readable &= read_file(&review, path);
	if (!known || !readable)
		return;
	if (!str_matches(theano_get(&review.setup, "global.device"), "gpu*|cuda*")) {
		consumer->reason = "its configuration does not select the GPU";
		return;
	}

	struct theano_build build = theano_build_of(&review.setup);

	if (str_eq(theano_get(&review.setup, "dnn.enabled"), "False")) {
		consumer->reason = "its configuration turns cuDNN off";
	} else {
		consumer->reason = NULL;
		check_build(&review, &build);
	}
	check_gpuarray(&review, &build);
}
