#include "diagnose/python/extension_faults.h"

#include "base/path.h"
#include "diagnose/process/examination.h"
#include "diagnose/python/extension_code.h"
#include "packages/spec.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/extension_steps.h"
#include "scan/binary/gpucode.h"
#include "scan/python/extension.h"
#include "scan/python/metadata.h"

static struct finding *report_other_framework(struct diagnosis *diagnosis,
                                              struct consumer *consumer, enum severity severity,
                                              const char *predicate)
{
	struct finding *finding = consumer_report(&diagnosis->findings, consumer,
	                                          "wrong-python-package", severity, predicate);

	consumer->is_for_other_framework |= severity == SEVERITY_ERROR;
	finding->fault.kind = FAULT_OTHER_FRAMEWORK;
	finding->steps = advice_fitting_extension(diagnosis->inventory, consumer->python,
	                                          consumer->extension);
	return finding;
}

/* A package whose files all load may work, whatever it was made for. */
static void check_pin(struct diagnosis *diagnosis, struct consumer *consumer)
{
	const struct package *leader = consumer->extension->leader->package;
	struct requirement_list requirements = package_requirements(
		diagnosis->inventory, consumer->python, consumer->extension->package);

	for_each (const char, name,
	          strlist_split(consumer->extension->leader->facts->packages, "|")) {
		const struct requirement *pin =
			requirement_broken(requirements, name, leader->version);

		if (!pin || pin->is_optional)
			continue;

		struct finding *finding = report_other_framework(
			diagnosis, consumer,
			process_lacks_framework(consumer->process, &(struct process){ 0 })
				? SEVERITY_ERROR
				: SEVERITY_WARNING,
			str_fmt("is made for %s, but %s is installed", requirement_text(pin),
		                leader->version));

		finding->names = STRLIST(leader->record);
		finding->leaves_doubt = !version_agrees(version_parse(spec_pin(pin->spec)),
		                                        version_parse(leader->version), 2);
		finding_show(finding, "%s", consumer->extension->package->record);
	}
}

static void check_cuda_major(struct diagnosis *diagnosis, struct consumer *consumer)
{
	const struct extension *extension = consumer->extension;

	if (extension->facts->same_cuda_major &&
	    version_differs(extension->cuda, extension->leader->cuda, 1))
		report_other_framework(diagnosis, consumer, SEVERITY_ERROR,
		                       str_fmt("is built for CUDA %d, and refuses a %s for CUDA %d",
		                               extension->cuda.part[0], extension->leader->name,
		                               extension->leader->cuda.part[0]));
}

static void check_file_for_cuda(struct diagnosis *diagnosis, struct consumer *consumer)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct extension *extension = consumer->extension;
	const char *variable = extension->facts->per_cuda_variable;
	const char *path = extension_file_for_cuda(machine, extension);
	const char *chosen = env_get(machine, variable);

	if (fs_exists(machine, path) || strlist_has(extension->gone, path))
		return;

	struct finding *finding = report_other_framework(
		diagnosis, consumer, SEVERITY_ERROR,
		chosen ? str_fmt("has no library for %s=%s", variable, chosen)
		       : str_fmt("has no library for CUDA %s, which %s is built for",
	                         version_label(extension->leader->cuda), extension->leader->name));

	finding_show(finding, "there is no %s", path);
	finding->names = STRLIST(path_name(path));
	if (!chosen)
		return;
	blame_variable(finding, machine, variable, chosen);
	finding->steps = STEPS(step_set_variable(variable, NULL));
}

static void check_python(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	struct finding *finding = consumer_report(
		&diagnosis->findings, consumer, "wrong-python-package", SEVERITY_ERROR,
		str_fmt("is built for another Python than %s",
	                version_label(consumer->python->version)));

	finding_show(finding, "%s", consumer->extension->for_other_python);
	finding->steps = STEPS(step_advise("install or build %s again with this Python",
	                                   package_name(consumer->extension->package)));
}

static bool is_missed(struct machine *machine, const struct consumer *consumer, const char *path)
{
	const struct extension *extension = consumer->extension;

	if (extension->facts->per_cuda)
		return str_eq(path, extension_file_for_cuda(machine, extension));
	return !extension->entries.count ||
	       extension_needs(machine, consumer->python, extension, path);
}

/* A library that another one links shows up in the replay, but one that Python loads does not. */
static void check_lost_files(struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *path = consumer->extension->gone.items[0];
	enum severity severity = SEVERITY_NOTE;

	for_each (const char, gone, consumer->extension->gone) {
		if (process_find(consumer->process, path_name(gone)))
			return;
		if (severity == SEVERITY_NOTE && is_missed(inventory->machine, consumer, gone)) {
			path = gone;
			severity = SEVERITY_ERROR;
		}
	}

	struct finding *finding =
		consumer_report(&diagnosis->findings, consumer, "component-missing", severity,
	                        str_fmt("lists %s, which is gone", path_name(path)));

	finding_show(finding, "%s", path);
	finding->names = STRLIST(path_name(path));
	finding->steps = advice_reinstall(inventory, STRLIST(path), consumer->name);
	if (!finding->steps.count || finding->steps.items[0]->kind == STEP_MANUAL)
		finding->steps = STEPS(step_advise("install %s again", consumer->label));
}

static const struct process *replay_import(const struct inventory *inventory,
                                           const struct consumer *consumer)
{
	struct process *process = process_before(inventory, consumer);

	import_extension(inventory, process, consumer->python, consumer->extension);
	return process;
}

static void check_package(struct diagnosis *diagnosis, struct consumer *consumer)
{
	const struct extension *extension = consumer->extension;
	struct process *process = process_before(diagnosis->inventory, consumer);

	consumer->is_optional = import_extension(diagnosis->inventory, process, consumer->python,
	                                         extension) < RELIES_FULLY;
	consumer->is_incidental =
		consumer->is_optional && is_only_brought(diagnosis, extension->package);
	consumer->replay = replay_import;
	consumer->process = process;
	if (consumer->leader) {
		check_pin(diagnosis, consumer);
		check_cuda_major(diagnosis, consumer);
	}
	if (extension->facts->per_cuda)
		check_file_for_cuda(diagnosis, consumer);
	if (extension->for_other_python)
		check_python(diagnosis, consumer);
	if (extension->gone.count)
		check_lost_files(diagnosis, consumer);
}

static bool has_gpu_code(struct machine *machine, struct strlist libraries)
{
	for_each (const char, path, libraries)
		if (gpu_code_read(machine, path)->parts)
			return true;
	return false;
}

struct consumer *judge_extension(struct diagnosis *diagnosis, const struct extension *extension,
                                 const struct consumer *leader, const struct consumer *before)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct strlist libraries = extension_gpu_libraries(diagnosis, extension);

	if (!extension->is_consumer && !libraries.count)
		return NULL;

	struct consumer_list alone = { 0 };
	struct consumer *consumer = consumer_add(
		&alone, (struct consumer){
				extension->name, extension->package->version,
				.python = inventory->python, .extension = extension,
				.leader = leader, .before = before, .if_unopened = SEVERITY_ERROR,
				.has_gpu_code = has_gpu_code(inventory->machine, libraries) });

	/* A package that links the runtime statically is recognised only by its GPU code. */
	if (!extension->is_consumer && consumer->has_gpu_code)
		consumer->extension =
			extension_using_gpu_in(inventory, inventory->python, extension, libraries);
	if (extension->facts->opens.count)
		consumer->cuda = extension->cuda;
	if (consumer->extension->is_consumer)
		check_package(diagnosis, consumer);

	struct finding_list findings =
		libraries.count ? extension_code_findings(diagnosis, consumer, libraries)
				: (struct finding_list){ 0 };

	if (!consumer->process && !consumer->has_gpu_code && !findings.count)
		return NULL;
	findings_add_all(&diagnosis->findings, findings);
	list_add(&diagnosis->consumers, consumer);
	return consumer;
}
