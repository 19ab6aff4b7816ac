/* `why --pid`. */
#include "cli/report.h"

#include "base/path.h"
#include "diagnose/process/running_faults.h"
#include "remedy/blame.h"

static bool check_options(const struct options *options, struct error *error)
{
	if (str_to_int(last(options->pid)) <= 0)
		return fail(error, "--pid takes the number of a process, not '%s'",
		            last(options->pid));
	return !options->root.count ||
	       fail(error, "--pid reads a process of this machine, so it cannot go with --root");
}

/* The scan then takes in whatever installs the process has found. */
static const struct running_process *
read_process(struct context *context, const struct options *options, struct error *error)
{
	if (!check_options(options, error) || !context_open(context, options, error))
		return NULL;

	const struct running_process *running = running_process_read(
		inventory_begin(context->machine)->loader, str_to_int(last(options->pid)), error);

	if (!running)
		return NULL;
	for_each (struct load, load, running->process->loads)
		if (is_cuda_library(load->lookup.path))
			strlist_add_new(&context->settings.roots, path_dir(load->lookup.path));
	return context_scan(context, error) ? running : NULL;
}

/* A container's files have paths that mean nothing here, or mean other files. */
static const char *doubt_about(const struct running_process *running)
{
	bool has_cuda = false;

	for_each (struct load, load, running->process->loads) {
		if (!is_cuda_library(load->lookup.name))
			continue;
		if (load->object->file->status != ELF_USABLE &&
		    !strlist_has(running->replaced, load->lookup.path))
			return "its libraries cannot be read from here; if it runs in a container, "
			       "run cudacfg there";
		has_cuda = true;
	}
	return has_cuda ? NULL : "it has mapped no CUDA library so far";
}

static struct statement_list verdict_on(const struct consumer *process)
{
	if (process->verdict == VERDICT_WORKS)
		return statements_of(
			LABEL_OK,
			str_fmt("%s: the CUDA libraries that it has loaded belong together",
		                process->label));
	if (process->verdict == VERDICT_FAILS)
		return statements_of(
			LABEL_FAILED,
			str_fmt("%s will not work with the libraries that it has loaded",
		                process->label));
	return statements_of(LABEL_UNSURE, str_fmt("%s: %s", process->label,
	                                           process->cause ? "its libraries may not work"
	                                                          : process->reason));
}

static void print_answer(const struct options *options, const struct running_process *running,
                         const struct diagnosis *diagnosis)
{
	const struct consumer *consumer = diagnosis->consumers.items[0];
	struct table table = { 0 };

	screen_print(stdout,
	             (struct screen){ verdict_on(consumer), .findings = diagnosis->findings });
	table_add(&table, STRLIST("LIBRARY", "PATH"));
	for_each (struct load, load, running->process->loads)
		if (options->all.count || is_cuda_library(load->lookup.name))
			table_add(&table, STRLIST(load->lookup.name,
			                          strlist_has(running->replaced, load->lookup.path)
			                                  ? str_fmt("%s (since replaced)",
			                                            load->lookup.path)
			                                  : describe_file(diagnosis->inventory,
			                                                  load->lookup.path)));
	if (table.count == 1)
		return;
	fputc('\n', stdout);
	table_print(stdout, table, (struct strlist){ 0 });
}

static json_t *json_answer(const struct running_process *running, const struct diagnosis *diagnosis)
{
	json_t *libraries = json_array();

	for_each (struct load, load, running->process->loads)
		json_array_append_new(
			libraries,
			json_pack("{so so ss sb}", "name", json_text(load->lookup.name), "path",
		                  json_text(load->lookup.path), "via", load->lookup.via, "replaced",
		                  strlist_has(running->replaced, load->lookup.path)));
	return json_pack("{si so so so so}", "pid", running->pid, "file",
	                 json_text(running->process->objects.items[0]->file->path), "consumers",
	                 json_consumers(diagnosis->consumers), "libraries", libraries, "findings",
	                 json_findings(diagnosis->findings));
}

int why_process(const struct options *options)
{
	struct context context;
	struct error error;
	const struct running_process *running = read_process(&context, options, &error);

	if (!running)
		return report_error(&error);

	struct diagnosis diagnosis = { .inventory = context.inventory };
	struct consumer *consumer = consumer_add(
		&diagnosis.consumers,
		(struct consumer){ running->name,
	                           .label = str_fmt("process %d (%s)", running->pid, running->name),
	                           .file = running->process->objects.items[0]->file,
	                           .reason = doubt_about(running) });

	diagnosis.findings =
		diagnose_running(context.inventory, consumer, running, context.settings.silenced);
	if (options->json.count)
		print_json(json_answer(running, &diagnosis));
	else
		print_answer(options, running, &diagnosis);
	if (options->strict.count && consumer->verdict != VERDICT_WORKS)
		return STATUS_FAILED;
	return status_for(diagnosis.findings,
	                  options->strict.count ? SEVERITY_WARNING : SEVERITY_ERROR);
}
