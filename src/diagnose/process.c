/* Rules about one replayed process: a program under `why`, or a Python framework's import. */
#include "diagnose/rules.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "catalog/cudnn.h"
#include "remedy/advice.h"
#include "scan/driver.h"
#include "scan/identity.h"

struct examination {
	const struct inventory *inventory;
	const struct process *process;
	const struct subject *subject;
	struct finding_list *findings;
	struct finding *shadowing; /* which explains any undefined symbols */
};

static struct finding *report(struct examination *exam, const char *id, enum severity severity,
                              const char *message)
{
	return finding_add(exam->findings, id, severity, "%s %s", exam->subject->label, message);
}

static struct version cuda_of(const struct examination *exam)
{
	const struct load *runtime = process_find(exam->process, "libcudart.so.*|libcublas.so.*");

	return runtime ? version_first(library_name_version(runtime->lookup.name), 1)
	               : exam->subject->cuda;
}

/* The copy that suits this process: a wheel of its own, or a cuDNN for its CUDA. Or NULL. */
static const char *best_copy(const struct examination *exam, const struct load *load)
{
	const struct inventory *inventory = exam->inventory;
	const char *name = load->lookup.name;
	const char *wheel = exam->subject->python
	                            ? wheel_library(inventory->machine, exam->subject->python, name)
	                            : NULL;

	/* Another install's sub-library is no cure for a cuDNN that lacks one. */
	if (str_starts(name, "libcudnn_")) {
		const char *beside = path_join(
			path_dir(str_or(fs_real(inventory->machine, load->needed_by->file->path),
		                        "/")),
			name);

		if (str_starts(load->needed_by->file->soname, "libcudnn"))
			return fs_exists(inventory->machine, beside) ? beside : NULL;
	}
	if (wheel)
		return wheel;
	for_each (const char, copy, inventory_copies_of(inventory, name)) {
		const struct cudnn *cudnn =
			str_starts(name, "libcudnn") ? inventory_cudnn_of(inventory, copy) : NULL;

		if (!cudnn || !version_differs(cudnn->built_for, cuda_of(exam), 1))
			return copy;
	}
	return NULL;
}

struct absence {
	const char *id;
	const char *problem;
	struct strlist names, evidence, dirs;
	enum severity severity;
};

static void classify_absence(const struct examination *exam, const struct load *load,
                             struct absence absences[3])
{
	const char *name = load->lookup.name;
	const char *copy = load->lookup.fatal ? NULL : best_copy(exam, load);
	bool is_own_part = str_starts(name, "libcudnn_") &&
	                   str_starts(load->needed_by->file->soname, "libcudnn");
	struct strlist others = copy || load->lookup.fatal || is_own_part
	                                ? (struct strlist){ 0 }
	                                : inventory_other_majors(exam->inventory, name);
	struct absence *absence = &absences[copy ? 0 : others.count ? 1 : 2];
	bool opened_by_name =
		load->at_run_time && !strlist_has(load->needed_by->file->needed, name);
	enum severity severity = opened_by_name || exam->subject->if_unopened == SEVERITY_NOTE
	                                 ? exam->subject->if_unopened
	                                 : SEVERITY_ERROR;

	absence->severity = severity > absence->severity ? severity : absence->severity;
	list_add(&absence->names, name);
	if (copy) {
		list_add(&absence->evidence,
		         str_fmt("present as %s", describe_file(exam->inventory, copy)));
		strlist_add_new(&absence->dirs, path_dir(copy));
	} else if (others.count) {
		list_add(&absence->evidence,
		         str_fmt("%s is wanted, but here is %s", name, others.items[0]));
	} else {
		list_add(&absence->evidence,
		         str_or(load->lookup.fatal,
		                str_fmt("%s needs %s", load->needed_by->file->path, name)));
	}
}

static const char *fix_for_absence(const struct examination *exam, const struct absence *absence)
{
	const char *name = absence->names.items[0];
	const struct python *python = exam->subject->python;

	if (absence->dirs.count)
		return fix_by_prepending("LD_LIBRARY_PATH", absence->dirs);

	bool uses_pip = python && !fs_exists(exam->inventory->machine,
	                                     path_join(python->prefix, "conda-meta"));
	const char *wheels = uses_pip ? advice_wheels(python, absence->names, cuda_of(exam)) : NULL;

	if (wheels)
		return wheels;
	if (is_cuda_library(name))
		return advice_library(name, cuda_of(exam));
	return str_fmt("apt-file search %s  # names the package that has it",
	               shell_quote(path_name(name)));
}

static void check_absences(struct examination *exam)
{
	struct absence absences[] = {
		{ .id = "lib-not-on-loader-path",
		  .problem = "which is here, but not on the loader's path" },
		{ .id = "soname-major-mismatch", .problem = "and only another major is installed" },
		{ .id = "component-missing", .problem = "and there is no usable one" },
	};

	for_each (struct load, load, exam->process->loads)
		if (!load->object && !str_starts(load->lookup.name, "libcuda.so"))
			classify_absence(exam, load, absences);
	for (size_t i = 0; i < ARRAY_SIZE(absences); i++) {
		const struct absence *absence = &absences[i];

		if (!absence->names.count)
			continue;

		struct finding *finding =
			report(exam, absence->id, absence->severity,
		               str_fmt("needs %s%s, %s", absence->names.items[0],
		                       absence->names.count > 1 ? str_fmt(" (and %zu more)",
		                                                          absence->names.count - 1)
		                                                : "",
		                       absence->problem));

		finding->evidence = absence->evidence;
		finding->fix = fix_for_absence(exam, absence);
	}
}

static void check_driver(struct examination *exam)
{
	const struct driver *driver = exam->inventory->driver;
	const struct load *load = process_find(exam->process, "libcuda.so*");
	const char *too_old = driver_shortfall(driver, cuda_of(exam));
	struct finding *finding = NULL;

	if (too_old && !finding_with_id(*exam->findings, "driver-too-old")) {
		finding = report(exam, "driver-too-old", SEVERITY_ERROR,
		                 str_fmt("is built for CUDA %s, which the driver cannot run",
		                         version_label(cuda_of(exam))));
		finding_show(finding, "%s", too_old);
		finding->fix = advice_for_old_driver(driver);
	}
	/* For a framework, the rules about the machine's driver have said all there is. */
	if (!load || exam->subject->python)
		return;
	if (!load->object) {
		finding =
			report(exam, "libcuda-not-found",
		               driver && driver->kernel_version ? SEVERITY_ERROR : SEVERITY_WARNING,
		               "needs the driver's library, and will not start without it");
		finding_show(finding, "%s needs %s", load->needed_by->file->path,
		             load->lookup.name);
		finding->fix = "nvidia-smi  # if this fails, install NVIDIA's driver or run on a "
			       "machine with a GPU";
	} else if (driver_library_kind(exam->inventory, load->lookup.path) == DRIVER_STUB) {
		finding = report(exam, "wrong-libcuda", SEVERITY_ERROR,
		                 "would load the link-time stub in place of the driver");
		finding_show(finding, "%s wins by %s", load->lookup.path, load->lookup.via);
		finding->fix = str_fmt("patchelf --print-rpath %s  # then link again without the "
		                       "stubs folder in it",
		                       shell_quote(load->needed_by->file->path));
		if (won_by_variable(&load->lookup))
			blame_search(finding, exam->inventory->machine, &load->lookup);
	}
}

static const char *real_dir_of(const struct inventory *inventory, const struct load *load)
{
	return path_dir(str_or(fs_real(inventory->machine, load->lookup.path), load->lookup.path));
}

static const char *fix_for_mix(const struct inventory *inventory, const struct load *first,
                               const struct load *stray)
{
	const struct cudnn *cudnn = inventory_cudnn_of(inventory, first->lookup.path);

	if (fs_exists(inventory->machine,
	              path_join(real_dir_of(inventory, first), path_name(stray->lookup.path))))
		return fix_by_prepending("LD_LIBRARY_PATH", STRLIST(real_dir_of(inventory, first)));
	if (cudnn && cudnn->faults.count)
		return advice_reinstall(&cudnn->install);
	return str_fmt("sudo mv %s %s  # or remove that cuDNN", shell_quote(stray->lookup.path),
	               shell_quote(str_fmt("%s.off", stray->lookup.path)));
}

bool check_cudnn_parts(const struct inventory *inventory, const struct process *process,
                       const char *label, struct finding_list *findings)
{
	const struct load *first = NULL;
	const struct load *stray = NULL;

	for_each (struct load, load, process->loads) {
		if (!load->object || !str_starts(path_name(load->lookup.path), "libcudnn"))
			continue;
		first = first ? first : load;
		if (!stray && !str_eq(real_dir_of(inventory, load), real_dir_of(inventory, first)))
			stray = load;
	}
	if (!stray)
		return false;

	const struct load *culprit =
		won_by_variable(&first->lookup) && !won_by_variable(&stray->lookup) ? first : stray;

	if (finding_with_cause(*findings, real_dir_of(inventory, culprit)))
		return true;

	const struct cudnn *a = inventory_cudnn_of(inventory, first->lookup.path);
	const struct cudnn *b = inventory_cudnn_of(inventory, stray->lookup.path);
	struct finding *finding =
		finding_add(findings, "cudnn-sublib-mix",
	                    a != b && cudnn_is_same_build(a, b) ? SEVERITY_WARNING : SEVERITY_ERROR,
	                    "%s can load parts of two cuDNNs", label);

	finding_show(finding, "%s, by %s", describe_file(inventory, first->lookup.path),
	             first->lookup.via);
	finding_show(finding, "%s, by %s", describe_file(inventory, stray->lookup.path),
	             stray->lookup.via);
	finding->fix = fix_for_mix(inventory, first, stray);
	if (won_by_variable(&culprit->lookup))
		blame_search(finding, inventory->machine, &culprit->lookup);
	return true;
}

/* The copy that the requester was shipped with or linked to, if a variable made it lose. */
static const char *displaced_copy(const struct examination *exam, const struct load *load)
{
	const struct python *python = exam->subject->python;
	const char *name = path_name(load->lookup.name);
	const char *own = load->lookup.displaced;

	if (!load->object || !is_cuda_library(name) || str_starts(name, "libcuda.so") ||
	    !won_by_variable(&load->lookup))
		return NULL;
	if (!own && python)
		own = wheel_library(exam->inventory->machine, python, name);
	return fs_same(exam->inventory->machine, own, load->lookup.path) ? NULL : own;
}

static void check_shadowing(struct examination *exam, bool mix_is_reported)
{
	const struct inventory *inventory = exam->inventory;

	for_each (struct load, load, exam->process->loads) {
		const char *own = displaced_copy(exam, load);

		if (!own || (mix_is_reported && str_starts(path_name(own), "libcudnn")))
			continue;

		bool breaks =
			str_starts(path_name(own), "libcudnn") &&
			!cudnn_is_same_build(inventory_cudnn_of(inventory, own),
		                             inventory_cudnn_of(inventory, load->lookup.path));
		struct finding *finding = finding_with_cause(
			*exam->findings, fs_real(inventory->machine, path_dir(load->lookup.path)));

		if (!finding) {
			finding =
				report(exam, "lib-shadowed", SEVERITY_WARNING,
			               str_fmt("would load another %s than its own, because of %s",
			                       path_name(own), load->lookup.via));
			finding_show(finding, "loaded: %s",
			             describe_file(inventory, load->lookup.path));
			finding_show(finding, "its own: %s",
			             describe_file(inventory, path_tidy(own)));
			blame_search(finding, inventory->machine, &load->lookup);
		}
		if (breaks)
			finding->severity = SEVERITY_ERROR;
		exam->shadowing = finding;
	}
}

static void check_cudnn_build(struct examination *exam)
{
	const struct load *core = process_find(
		exam->process, "libcudnn_graph.so*|libcudnn_ops_infer.so*|libcudnn.so.[1-7]");

	if (!core || !core->object || exam->shadowing)
		return;

	struct version built_for = cudnn_built_for(core->object->file);

	elf_file_close(core->object->file);
	if (!version_differs(built_for, cuda_of(exam), 1))
		return;

	struct finding *finding =
		report(exam, "cudnn-build-incompatible", SEVERITY_ERROR,
	               str_fmt("uses CUDA %d, but would load a cuDNN built for CUDA %d",
	                       cuda_of(exam).part[0], built_for.part[0]));
	const struct load *front = process_find(exam->process, "libcudnn.so*");

	if (!front || !front->object)
		front = core;
	finding_show(finding, "%s, by %s", describe_file(exam->inventory, front->lookup.path),
	             front->lookup.via);
	finding->fix = advice_cudnn_for(cuda_of(exam));
	if (won_by_variable(&front->lookup) && front->lookup.shadowed.count)
		blame_search(finding, exam->inventory->machine, &front->lookup);
}

static struct finding *report_symbol(struct examination *exam, const char *name)
{
	const struct load *cudnn = process_find(exam->process, "libcudnn.so*");
	struct symbol_history history = cudnn_symbol_history(name);
	int major = cudnn ? library_name_version(cudnn->lookup.name).part[0] : 0;
	struct finding *finding;

	if (str_starts(name, "_ZN3c10")) {
		finding = report(exam, "wrong-python-package", SEVERITY_ERROR,
		                 "was built for another release of PyTorch");
		finding->fix = "pip install --force-reinstall --no-deps --no-cache-dir "
			       "--no-build-isolation --no-binary :all: PACKAGE";
	} else if (history.removed && major >= history.removed) {
		finding =
			report(exam, "cudnn-api-removed", SEVERITY_ERROR,
		               str_fmt("calls %s, which cuDNN %d removed", name, history.removed));
		finding->fix = advice_install("cuDNN", str_fmt("<%d", history.removed));
	} else {
		finding = report(exam, "header-lib-mismatch", SEVERITY_ERROR,
		                 str_fmt("calls %s, which no loaded library defines%s", name,
		                         history.added
		                                 ? str_fmt(" (cuDNN %d added it)", history.added)
		                                 : ""));
		finding->fix = "cudacfg flags  # rebuild with these, so that headers and libraries "
			       "come from one install";
	}
	return finding;
}

static void check_symbols(struct examination *exam, struct undefined_list undefined)
{
	enum {
		MAX_SHOWN = 8
	};

	if (!undefined.count)
		return;

	struct finding *finding =
		exam->shadowing ? exam->shadowing : report_symbol(exam, undefined.items[0]->name);

	finding->severity = SEVERITY_ERROR;
	for (size_t i = 0; i < undefined.count && i < MAX_SHOWN; i++)
		finding_show(finding, "undefined symbol %s in %s", undefined.items[i]->name,
		             undefined.items[i]->needed_by->file->path);
	if (undefined.count > MAX_SHOWN)
		finding_show(finding, "and %zu more", undefined.count - MAX_SHOWN);
}

bool diagnose_process(const struct inventory *inventory, const struct process *process,
                      const struct subject *subject, struct finding_list *findings)
{
	struct examination exam = { inventory, process, subject, findings, NULL };
	size_t before = findings->count;

	check_absences(&exam);
	check_driver(&exam);

	bool mixed = check_cudnn_parts(inventory, process, subject->label, findings);

	check_shadowing(&exam, mixed);
	if (!mixed)
		check_cudnn_build(&exam);
	check_symbols(&exam, process->undefined);
	return !mixed && !exam.shadowing && findings->count == before;
}
