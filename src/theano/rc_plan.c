#include "theano/rc_plan.h"

#include "base/bounds.h"
#include "base/path.h"
#include "theano/gpuarray.h"
#include "theano/theano_build.h"
#include "theano/theano_rule.h"

static struct rc *load_rc(struct plan *plan, const struct theano *theano, const char *path,
                          struct error *error)
{
	struct repair_list repairs = { 0 };
	struct error problem = { 0 };
	struct strbuf bytes;

	if (!fs_read(plan->inventory->machine, path, MAX_TEXT_FILE, &bytes, error))
		return NULL;

	struct rc *rc = rc_examine(&bytes, path, theano, &repairs, &problem);

	if (repairs.count || problem.message) {
		struct finding *finding = finding_add(&plan->findings, "rc-invalid", SEVERITY_ERROR,
		                                      "Theano cannot start with %s", path);

		finding->steps = STEPS(theano_write_step(theano, path));
		blame_rc(finding, path, repairs, problem.message);
	}
	return rc ? rc : rc_parse("", path, false);
}

/* The probe builds against any cuDNN, so what only Theano minds is checked beforehand. */
static void check_for_theano(struct plan *plan, const struct theano_setup *setup, struct step *fix)
{
	const struct theano *theano = setup->theano;
	const char *header = compiler_find(plan->inventory->platform, LANGUAGE_C,
	                                   flag_dirs(plan->cflags, "-I"), "cudnn.h")
	                             ->path;
	struct version version = inventory_header_version(plan->inventory, header);
	struct finding *finding = NULL;

	plan_require_dirs(plan, theano_configured_dirs(setup), fix);
	if (str_eq(theano_get(setup, "dnn.enabled"), "False")) {
		finding = finding_add(&plan->findings, "component-missing", SEVERITY_ERROR,
		                      "%s turns cuDNN off, so there is none to prove", plan->label);
		finding_show(finding, "dnn.enabled = False");
	} else if (version.count && !version_matches(version, theano->facts->cudnn)) {
		finding = finding_add(&plan->findings, "cudnn-api-removed",
		                      theano->is_assumed ? SEVERITY_WARNING : SEVERITY_ERROR,
		                      "%s cannot compile its convolutions against cuDNN %s",
		                      theano->label, version_label(version));
		finding_show(finding, "it would take %s", header);
	}
	if (finding)
		finding->steps = theano_advice(plan->inventory->machine, theano);
}

/* The probe links its libraries, so it cannot show which ones libgpuarray will open. */
static void check_gpuarray(struct plan *plan, const struct theano *theano,
                           const struct toolkit *root)
{
	for_each (struct finding, finding, gpuarray_findings(plan->inventory, theano, root)) {
		finding->message = str_fmt("%s %s", theano->label, finding->message);
		/* A Theano that was not found may have its own toolkit beside it. */
		if (!theano->python)
			finding->severity = SEVERITY_WARNING;
		list_add(&plan->findings, finding);
	}
}

struct plan *plan_for_theanorc(const struct inventory *inventory, const struct theano *theano,
                               const char *path, struct error *error)
{
	struct plan *plan = plan_new(inventory, path);
	struct theano_setup setup = { inventory, theano, { 0 } };
	struct rc *rc = load_rc(plan, theano, path, error);

	if (!rc)
		return NULL;
	list_add(&setup.files, rc);

	struct theano_build build = theano_build_of(&setup);
	const struct toolkit *root = inventory_toolkit_of(inventory, build.cuda_root);
	const struct toolkit *toolkit = inventory_toolkit_of(
		inventory, compiler_find(inventory->platform, LANGUAGE_C,
	                                 flag_dirs(build.cflags, "-I"), "cuda_runtime_api.h")
				   ->path);
	struct strlist toolkit_dirs =
		toolkit ? toolkit->install.lib_dirs
			: STRLIST(build.cuda_root ? path_join(build.cuda_root, "lib64") : NULL);

	if (root)
		plan->cuda_release = root->install.version;
	plan->cflags = build.cflags;
	plan->libs = build.libs;
	list_add(&plan->libs, "-lcudnn");
	/* Theano goes through libgpuarray; the probe needs the runtime of its headers. */
	for_each (const char, dir, toolkit_dirs)
		strlist_add_all(&plan->libs,
		                STRLIST(str_fmt("-L%s", dir), str_fmt("-Wl,-rpath,%s", dir)));
	list_add(&plan->libs, toolkit && toolkit->cudart
	                              ? str_fmt("-l:%s", path_name(toolkit->cudart->path))
	                              : "-lcudart");
	check_for_theano(plan, &setup, theano_write_step(theano, path));
	if (!build.old_back_end)
		check_gpuarray(plan, theano, root);
	return plan_adopt_flags(plan, error) ? plan : NULL;
}
