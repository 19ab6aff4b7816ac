/* The answer of `why`, as text or as JSON. */
#include "cli/report.h"

#include "base/path.h"
#include "scan/binary/gpucode.h"

static const char *via_text(const struct load *load)
{
	return str_fmt("%s%s", load->lookup.via, load->at_run_time ? ", at run time" : "");
}

static void print_libraries(const struct process *process, bool all)
{
	struct table table = { 0 };

	table_add(&table, STRLIST("LIBRARY", "NEEDED BY", "FOUND THROUGH", "PATH"));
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
	if (table.count == 1)
		return;
	fputc('\n', stdout);
	table_print(stdout, table, STRLIST("NEEDED BY", "FOUND THROUGH"));
}

static struct code_listing code_of(struct machine *machine, const char *path)
{
	return gpu_code_list(machine, path, false);
}

static const char *lists_text(struct code_lists lists)
{
	const char *cubin = strlist_join(arch_names(lists.cubin, "sm_"), " ");
	const char *ptx = strlist_join(arch_names(lists.ptx, "sm_"), " ");

	return strlist_join(STRLIST(*cubin ? cubin : NULL, *ptx ? str_fmt("PTX %s", ptx) : NULL),
	                    "; ");
}

/* NULL for a file without GPU code. The parts of NVIDIA's libraries differ by design. */
static const char *code_line(struct machine *machine, const char *path)
{
	struct code_listing listing = code_of(machine, path);
	const char *any = listing.is_told ? lists_text(listing.any) : "cannot tell";
	const char *common = lists_text(listing.common);

	if (!*any)
		return NULL;
	if (!listing.is_told || is_cuda_library(path) || str_eq(any, common))
		return str_fmt("%s: %s", path_name(path), any);
	return str_fmt("%s: %s (in every part: %s)", path_name(path), any,
	               *common ? common : "none");
}

static void print_code(struct machine *machine, const char *path, const struct process *process)
{
	struct strlist lines = STRLIST(code_line(machine, path));

	for_each (struct load, load, process->loads)
		if (load->object)
			strlist_add_new(&lines, code_line(machine, load->lookup.path));
	if (lines.count)
		say(stdout, "\nGPU code:\n");
	for_each (const char, line, lines)
		say_indented(stdout, 2, line);
}

static json_t *json_lists(struct code_lists lists)
{
	return json_pack("{so so}", "cubin", json_texts(arch_names(lists.cubin, "sm_")), "ptx",
	                 json_texts(arch_names(lists.ptx, "sm_")));
}

static json_t *json_code(struct machine *machine, const char *path)
{
	struct code_listing listing = path ? code_of(machine, path) : (struct code_listing){ 0 };

	if (!listing.is_told)
		return json_null();

	json_t *code = json_lists(listing.any);

	json_object_set_new(code, "common", json_lists(listing.common));
	return code;
}

static json_t *json_libraries(struct machine *machine, const struct process *process)
{
	json_t *libraries = json_array();

	for_each (struct load, load, process->loads)
		json_array_append_new(
			libraries,
			json_pack("{so so so so so sb so}", "name", json_text(load->lookup.name),
		                  "path", json_text(load->lookup.path), "needed_by",
		                  json_text(load->needed_by->file->path), "via",
		                  json_text(load->lookup.via), "shadowed",
		                  json_texts(load->lookup.shadowed), "at_run_time",
		                  load->at_run_time, "gpu_code",
		                  json_code(machine, load->object ? load->lookup.path : NULL)));
	return libraries;
}

static json_t *json_built_for(struct machine *machine, const char *path)
{
	struct code_listing listing = code_of(machine, path);
	struct code_lists typical = code_typical(listing);

	return json_pack("{so so so so}", "cubin", json_texts(arch_names(typical.cubin, "sm_")),
	                 "ptx", json_texts(arch_names(typical.ptx, "sm_")), "cubin_needs",
	                 json_text(version_text(listing.cubin_driver)), "ptx_needs",
	                 json_text(version_text(listing.ptx_driver)));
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

static const struct process *process_of(const struct consumer *program)
{
	return program->process ? program->process : NEW(struct process);
}

json_t *why_json(const struct diagnosis *diagnosis)
{
	const struct consumer *program = diagnosis->consumers.items[0];
	struct machine *machine = diagnosis->inventory->machine;

	return json_pack("{so so so so so so so so}", "file", json_text(program->file->path),
	                 "built_for", json_built_for(machine, program->file->path), "gpu_code",
	                 json_code(machine, program->file->path), "target",
	                 json_target(diagnosis->inventory->target), "consumers",
	                 json_consumers(diagnosis->consumers), "libraries",
	                 json_libraries(machine, process_of(program)), "undefined_symbols",
	                 json_undefined(process_of(program)), "findings",
	                 json_findings(diagnosis->findings));
}

void why_print(const struct diagnosis *diagnosis, bool all)
{
	const struct consumer *program = diagnosis->consumers.items[0];

	screen_print(stdout, screen_for(diagnosis, diagnosis->findings));
	print_code(diagnosis->inventory->machine, program->file->path, process_of(program));
	print_libraries(process_of(program), all);
}
