#include "cli/cli.h"

#include "base/path.h"
#include "scan/driver.h"
#include "scan/identity.h"

/* The Python that would import the file: the one named or active, or the one that holds it. */
static const struct python *importer_of(const struct context *context, const struct elf_file *file)
{
	const char *site = strstr(file->path, "-packages/");

	if (file->interpreter)
		return NULL;
	if (context->options->python.count)
		return context->inventory->python;
	if (site)
		return python_read(context->inventory,
		                   str_fmt("%.*s-packages", (int)(site - file->path), file->path),
		                   NULL);
	return str_matches(file->path, "*.cpython-*.so|*.abi3.so")
	               ? python_read_active(context->inventory)
	               : NULL;
}

static bool needs_torch(const struct elf_file *file)
{
	for_each (const char, name, file->needed)
		if (str_matches(name, "libc10*|libtorch*"))
			return true;
	return false;
}

/* An extension of PyTorch has no path to its libraries: it counts on `import torch` before it. */
static void import_torch(const struct inventory *inventory, struct process *process,
                         const struct python *python)
{
	for_each (struct framework, framework, python->frameworks) {
		if (!str_eq(framework->name, "PyTorch"))
			continue;
		import_framework(inventory, process, python, framework);
		process_open(process, NULL,
		             path_join(framework->site_dir, "torch/lib/libtorch_python.so"), true);
	}
}

static struct process *replay(const struct context *context, struct elf_file *file,
                              const struct python *python)
{
	const struct options *options = context->options;
	struct process *process = process_new(context->inventory->loader);

	process->all_shadowed = options->all.count || options->json.count;
	if (python) {
		import_start(context->inventory, process, python);
		if (needs_torch(file))
			import_torch(context->inventory, process, python);
		process_open(process, NULL, file->path, false);
	} else {
		process_start(process, file);
	}
	process_open_cudnn_parts(process);
	process_bind_symbols(process);
	return process;
}

static const char *via_text(const struct load *load)
{
	return str_fmt("%s%s", load->lookup.via, load->at_run_time ? ", at run time" : "");
}

static void print_libraries(const struct process *process, const char *path, bool all)
{
	struct table table = { 0 };

	table_add(&table, STRLIST("LIBRARY", "NEEDED BY", "VIA", "PATH"));
	for_each (struct load, load, process->loads) {
		const struct lookup *lookup = &load->lookup;

		if (!all && load->object && !is_cuda_library(lookup->name))
			continue;
		table_add(&table,
		          STRLIST(path_name(lookup->name), path_name(load->needed_by->file->path),
		                  lookup->path ? via_text(load) : "-",
		                  str_or(lookup->path, "not found")));
		for_each (const char, loser, lookup->shadowed)
			table_add(&table, STRLIST("", "", "  passed over", loser));
	}
	if (table.count > 1)
		table_print(stdout, table);
	else
		say(stdout,
		    "%s links no %slibrary. What it opens by name at run time cannot be seen.\n",
		    path, all ? "" : "CUDA ");
}

static json_t *json_libraries(const struct process *process)
{
	json_t *libraries = json_array();

	for_each (struct load, load, process->loads)
		json_array_append_new(libraries,
		                      json_pack("{so so so so so sb}", "name",
		                                json_text(load->lookup.name), "path",
		                                json_text(load->lookup.path), "needed_by",
		                                json_text(load->needed_by->file->path), "via",
		                                json_text(load->lookup.via), "shadowed",
		                                json_texts(load->lookup.shadowed), "at_run_time",
		                                load->at_run_time));
	return libraries;
}

static json_t *json_undefined(const struct process *process)
{
	json_t *symbols = json_array();

	for_each (struct undefined_symbol, symbol, process->undefined)
		json_array_append_new(symbols, json_pack("{so so}", "name", json_text(symbol->name),
		                                         "needed_by",
		                                         json_text(symbol->needed_by->file->path)));
	return symbols;
}

static struct elf_file *open_subject(const struct context *context, const char *operand,
                                     struct error *error)
{
	struct machine *machine = context->machine;
	const char *path = fs_absolute(machine, context_path(context, operand));

	if (!fs_exists(machine, path) && !strchr(operand, '/'))
		path = str_or(fs_which(machine, operand), path);

	struct elf_file *file = library_open(context->inventory, path);

	elf_file_close(file);
	if (file->status == ELF_USABLE)
		return file;
	fail(error, "%s %s%s", path,
	     file->status == ELF_ABSENT ? "does not exist" : elf_status_text(file->status),
	     file->status == ELF_NOT_ELF ? "; for a Python script, use: cudacfg detect --python ENV"
	                                 : "");
	return NULL;
}

static void remark_on_limits(struct machine *machine, const struct elf_file *file)
{
	if (file->mode & (S_ISUID | S_ISGID))
		remark("%s is set-ID; for other users the loader restricts LD_LIBRARY_PATH and "
		       "$ORIGIN, which is not modelled",
		       file->path);
	if (env_get(machine, "LD_AUDIT"))
		remark("LD_AUDIT is set; an auditor can change any search, which is not modelled");
}

/* The machine is scanned only when there is something to explain, for speed. */
static bool judge(struct context *context, const struct process *process,
                  const struct subject *subject, struct finding_list *findings, struct error *error)
{
	if (diagnose_process(context->inventory, process, subject, findings))
		return true;
	*findings = (struct finding_list){ 0 };
	if (!context->inventory->sources.count && !context_scan(context, error))
		return false;
	diagnose_process(context->inventory, process, subject, findings);
	*findings = findings_for_display(*findings, context->settings.silenced);
	return true;
}

int why_command(const struct options *options)
{
	struct finding_list findings = { 0 };
	struct context context;
	struct error error;

	if (!context_open(&context, options, &error) ||
	    (options->python.count && !context_scan(&context, &error)))
		return report_error(&error);
	if (!context.inventory)
		driver_scan(context.inventory = inventory_begin(context.machine));

	struct elf_file *file = open_subject(&context, options->operands.items[0], &error);

	if (!file)
		return report_error(&error);

	struct subject subject = { .label = path_name(file->path),
		                   .python = importer_of(&context, file),
		                   .if_unopened = SEVERITY_ERROR };
	const struct process *process = replay(&context, file, subject.python);

	if (!judge(&context, process, &subject, &findings, &error))
		return report_error(&error);
	remark_on_limits(context.machine, file);
	if (options->json.count) {
		print_json(json_pack("{so so so so}", "file", json_text(file->path), "libraries",
		                     json_libraries(process), "undefined_symbols",
		                     json_undefined(process), "findings", json_findings(findings)));
	} else {
		print_libraries(process, file->path, options->all.count);
		say(stdout, "%s", findings.count ? "\n" : "");
		print_findings(stdout, findings, true);
	}
	return findings_reach(findings, SEVERITY_ERROR) ? STATUS_FAILED : STATUS_OK;
}
