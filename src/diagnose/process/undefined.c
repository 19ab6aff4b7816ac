#include "diagnose/process/undefined.h"

#include "base/path.h"
#include "catalog/symbols.h"
#include "diagnose/process/runnable.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/extension_steps.h"
#include "scan/binary/identity.h"

enum {
	MAX_SYMBOLS_SHOWN = 4
};

static void show_symbols(struct finding *finding, struct undefined_list symbols)
{
	for_each (struct undefined_symbol, symbol, symbols)
		strlist_add_all(&finding->names,
		                STRLIST(symbol->name, path_name(symbol->needed_by->file->path)));
	for (size_t i = 0; i < symbols.count && i < MAX_SYMBOLS_SHOWN; i++)
		finding_show(finding, "undefined symbol %s in %s", symbols.items[i]->name,
		             symbols.items[i]->needed_by->file->path);
	if (symbols.count > MAX_SYMBOLS_SHOWN)
		finding_show(finding, "and %zu more", symbols.count - MAX_SYMBOLS_SHOWN);
}

/* Whether an extension needs a framework's symbol that no loaded library defines. */
static bool wants_other_framework(const struct examination *exam,
                                  const struct undefined_symbol *symbol)
{
	return !exam->consumer->framework && !symbol->out_of_scope &&
	       framework_with_symbol(symbol->name);
}

static bool uses_cxx11_abi(const struct object *object)
{
	for_each (struct elf_import, import, elf_file_imports(object->file))
		if (str_has(import->name, "St7__cxx11"))
			return true;
	return false;
}

/* The two ABIs spell std::string differently, so only symbols with a string tell. */
static const char *other_abi(const struct examination *exam, struct undefined_list symbols)
{
	const struct framework_facts *facts = framework_with_symbol(symbols.items[0]->name);
	const struct object *core =
		facts->tells_abi ? map_get(&exam->process->names, facts->tells_abi) : NULL;
	bool is_cxx11 = core && uses_cxx11_abi(core);

	for_each (struct undefined_symbol, symbol, symbols)
		if (core &&
		    (is_cxx11 ? str_has(symbol->name, "Ss") && !uses_cxx11_abi(symbol->needed_by)
		              : str_has(symbol->name, "cxx11")))
			return str_fmt(
				"it is built with -D_GLIBCXX_USE_CXX11_ABI=%d, and %s with %d",
				!is_cxx11, facts->name, is_cxx11);
	return NULL;
}

static struct step_list steps_for_framework(const struct examination *exam, const char *path,
                                            const char *framework)
{
	const struct consumer *consumer = exam->consumer;

	if (consumer->extension)
		return advice_fitting_extension(exam->inventory, consumer->python,
		                                consumer->extension);

	const struct owner *owner = owner_of(exam->inventory->machine, path);

	if (owner)
		return STEPS(
			step_advise("install a release of %s that is made for the installed %s",
		                    owner->name, framework));
	return STEPS(step_advise("build %s again, against the installed %s", path_name(path),
	                         framework));
}

static struct finding *report_other_framework(struct examination *exam,
                                              const struct framework_facts *facts, const char *path,
                                              const char *kind)
{
	const struct consumer *leader = exam->consumer->leader;
	struct finding *finding =
		exam->consumer->extension && !leader
			? exam_report(exam, "component-missing", SEVERITY_ERROR,
	                              "needs %s, which is not installed", facts->name)
			: exam_report(exam, "wrong-python-package", SEVERITY_ERROR,
	                              "was built for another %s of %s%s", kind, facts->name,
	                              leader ? str_fmt(" than %s", leader->version) : "");

	finding->fault.kind = FAULT_OTHER_FRAMEWORK;
	finding->adds_evidence = true;
	finding->steps = steps_for_framework(exam, path, facts->name);
	return finding;
}

void check_framework_fit(struct examination *exam)
{
	struct undefined_list symbols = { 0 };

	for_each (struct load, load, exam->process->loads) {
		const struct framework_facts *facts = framework_with_library(load->lookup.name);
		const char *path = load->needed_by->file->path;

		if (load->object || !facts || !exam->consumer->extension)
			continue;

		struct finding *finding = report_other_framework(exam, facts, path, "build");

		finding_show(finding, "%s needs %s", path, load->lookup.name);
		finding->names = STRLIST(load->lookup.name);
	}
	for_each (struct undefined_symbol, symbol, exam->process->undefined)
		if (wants_other_framework(exam, symbol))
			list_add(&symbols, symbol);
	if (!symbols.count)
		return;

	const char *abi = other_abi(exam, symbols);
	struct finding *finding = report_other_framework(
		exam, framework_with_symbol(symbols.items[0]->name),
		symbols.items[0]->needed_by->file->path, abi ? "build" : "release");

	strlist_add(&finding->evidence, abi);
	show_symbols(finding, symbols);
}

static struct step_list steps_for_version(const struct examination *exam,
                                          const struct unmet_version *unmet)
{
	const struct inventory *inventory = exam->inventory;
	const char *path = unmet->library->file->path;
	const struct owner *owner = owner_of(inventory->machine, path);

	if (owner && owner->system == PACKAGES_OF_CONDA)
		return STEPS(
			step_for_packages(STEP_INSTALL, installer_of_owner(inventory, owner),
		                          STRLIST(str_fmt("%s>%s", owner->name, owner->version))));
	return STEPS(step_advise("build %s again on this machine with its own compiler, or put the "
	                         "folder of a %s that has %s on LD_LIBRARY_PATH",
	                         exam->consumer->name, path_name(path), unmet->version));
}

static void report_version(struct examination *exam, const struct unmet_version *unmet)
{
	const struct lookup *lookup = unmet->library->lookup;
	const char *name = path_name(unmet->library->file->path);
	struct finding *finding =
		exam_report(exam,
	                    str_matches(name, "libstdc++*|libgcc_s*|libgomp*|libgfortran*")
	                            ? "host-runtime-too-old"
	                            : "header-lib-mismatch",
	                    SEVERITY_ERROR, "needs %s, which the %s that it loads does not have",
	                    unmet->version, name);

	finding_show(finding, "%s needs it", unmet->needed_by->file->path);
	strlist_add(&finding->names, unmet->version);
	exam_blame(exam, finding, &(struct load){ .lookup = *lookup },
	           steps_for_version(exam, unmet));
	finding->fault = fault_in_folder_of(exam->inventory->machine, lookup->path);
	if (!won_by_variable(lookup))
		return;

	/* Only CUDA's searches list what they passed over, so this one asks again. */
	struct lookup again;

	loader_search(exam->process->loader, unmet->library->parent, lookup->name, true, &again);
	for_each (const char, path, again.shadowed)
		if (elf_file_has_version(library_open(exam->inventory, path), unmet->version)) {
			blame_search(finding, exam->inventory->machine, lookup, path);
			return;
		}
}

void check_versions(struct examination *exam)
{
	struct map seen = { 0 };

	for_each (struct unmet_version, unmet, exam->process->unmet) {
		const struct lookup *lookup = unmet->library->lookup;

		if (lookup && !(comes_from_system(lookup) && has_other_system(exam->inventory)) &&
		    map_first_visit(&seen, lookup->path))
			report_version(exam, unmet);
	}
}

/* The search for the library that should have defined the symbol, or NULL. */
static const struct lookup *provider_of(const struct examination *exam,
                                        const struct undefined_symbol *symbol)
{
	const struct component *component = component_of_symbol(symbol->name);

	for_each (struct load, load, exam->process->loads)
		if (component && load->object && component_of(load->lookup.name) == component)
			return &load->lookup;
	for_each (struct object, needed, symbol->needed_by->needs)
		if (!component && needed->lookup && won_by_variable(needed->lookup))
			return needed->lookup;
	return NULL;
}

static struct step_list steps_for_symbol(const struct examination *exam,
                                         const struct undefined_symbol *symbol,
                                         const struct lookup *provider)
{
	const char *path = symbol->needed_by->file->path;
	const struct python *python = exam->consumer->python;
	const struct owner *owner = owner_of(exam->inventory->machine, path);
	const struct component *component = component_of_symbol(symbol->name);
	struct recipient recipient = exam_recipient(exam, symbol->needed_by);
	const char *soname = provider && component ? path_name(provider->name) : NULL;
	struct step_list steps = { 0 };

	if (symbol->out_of_scope)
		return STEPS(step_advise("link %s again, with %s", path_name(path),
		                         symbol->out_of_scope->file->path));
	if (soname && (framework_brings(&recipient, soname) ||
	               (python && !recipient.framework && !exam->consumer->leader &&
	                str_has(provider->path, "-packages/nvidia/"))))
		steps = advice_agreeing_libraries(&recipient, soname, path_name(path));
	if (!component && exam->consumer->extension)
		steps = advice_requirements(exam->inventory, python, path);
	if (steps.count)
		return steps;
	if (owner)
		return STEPS(step_advise("%s %s was built against another %s; install releases of "
		                         "the two that were made for each other",
		                         owner->name, str_or(owner->version, ""),
		                         component
		                                 ? component->name
		                                 : "release of the library that has that symbol"));
	if (!component)
		return STEPS(step_advise("build %s again, against the installed libraries",
		                         path_name(path)));
	return STEPS(step_manual(
		"cudacfg flags",
		"build again with these, so that headers and libraries come from one install"));
}

static struct finding *report_symbol(struct examination *exam,
                                     const struct undefined_symbol *symbol,
                                     const struct lookup *provider)
{
	const char *name = symbol->name;
	struct symbol_history history = cudnn_symbol_history(name);
	enum severity severity = symbol->for_feature ? SEVERITY_WARNING : SEVERITY_ERROR;
	bool is_removed = provider && history.removed &&
	                  library_name_version(provider->name).part[0] >= history.removed;
	struct finding *finding;

	if (is_removed)
		finding = exam_report(exam, "cudnn-api-removed", severity,
		                      "calls %s, which cuDNN %d removed", name, history.removed);
	else if (symbol->out_of_scope)
		finding = exam_report(exam, "header-lib-mismatch", severity,
		                      "calls %s, but is not linked with %s, which defines it", name,
		                      path_name(symbol->out_of_scope->file->path));
	else
		finding = exam_report(exam, "header-lib-mismatch", severity,
		                      "calls %s, which no loaded library defines%s", name,
		                      history.added ? str_fmt(" (cuDNN %d added it)", history.added)
		                                    : "");
	finding->leaves_doubt = true;
	finding->steps = steps_for_symbol(exam, symbol, provider);
	if (is_removed && !exam->consumer->python)
		finding->steps =
			STEPS(step_manual(str_fmt("cudacfg flags --cudnn '<%d'", history.removed),
		                          "build again with these; it says how to get such a cuDNN "
		                          "if there is none"));
	return finding;
}

/*
 * Frameworks and NVIDIA's libraries call the driver's newer functions only where it has them. A
 * program's own calls count, if this machine's driver is the one that it will meet.
 */
static bool is_reportable(const struct examination *exam, const struct undefined_symbol *symbol)
{
	const struct inventory *inventory = exam->inventory;

	/* A mix of two cuDNNs explains what their parts lack. */
	for_each (struct finding, finding, exam->findings)
		if (str_eq(finding->id, "cudnn-sublib-mix") &&
		    is_library_of(symbol->needed_by->file->path, "libcudnn"))
			return false;
	if (component_of_symbol(symbol->name) != component_of("libcuda"))
		return true;
	return !exam->consumer->python && !is_cuda_library(symbol->needed_by->file->path) &&
	       (!process_find(exam->process, "libcuda.so*") ||
	        inventory->target->driver == inventory->driver);
}

void check_symbols(struct examination *exam)
{
	struct machine *machine = exam->inventory->machine;
	struct undefined_list undefined = { 0 };

	for_each (struct undefined_symbol, symbol, exam->process->undefined)
		if (is_reportable(exam, symbol) && !wants_other_framework(exam, symbol))
			list_add(&undefined, symbol);
	if (!undefined.count)
		return;

	const struct lookup *provider = provider_of(exam, undefined.items[0]);
	struct finding *finding = report_symbol(exam, undefined.items[0], provider);

	show_symbols(finding, undefined);
	strlist_add(&finding->names, provider ? provider->name : NULL);
	if (provider && (won_by_variable(provider) || exam->consumer->python))
		finding->fault = fault_in_folder_of(machine, provider->path);
	if (provider && won_by_variable(provider) && !is_cuda_library(provider->name))
		blame_search(finding, machine, provider, NULL);
}
