#include "replay/running.h"

#include <errno.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

#define DELETED " (deleted)"

static struct object *object_for(const struct loader *loader, const char *path, bool is_there)
{
	struct object *object = NEW(struct object);

	object->file = elf_file_open(loader->machine, is_there ? path : NULL,
	                             loader->platform->processor->elf_machine);
	elf_file_close(object->file);
	object->file->path = path;
	return object;
}

/* The entries of the process's own search paths that exist, each once. */
static struct route route_of(struct machine *machine, struct strlist environment)
{
	struct machine theirs = { .cwd = "/", .environment = environment };
	struct route route = { 0 };
	struct map seen = { 0 };

	for_each (const char, variable, STRLIST("LD_PRELOAD", "LD_LIBRARY_PATH"))
		for_each (const char, place, env_entries(&theirs, variable))
			if (place[0] == '/' && fs_exists(machine, place) &&
			    map_first_visit(&seen, fs_real(machine, place)))
				route_add(&route, STRLIST(place), variable);
	return route;
}

/* The variable with an entry that leads to the file. It is not certain to be the cause. */
static const char *variable_leading_to(struct machine *machine, struct route route,
                                       const char *path, const char **entry)
{
	for_each (struct search_dir, place, route) {
		*entry = place->dir;
		if (fs_same(machine, place->dir, path) ||
		    fs_same(machine, path_join(place->dir, path_name(path)), path))
			return place->via;
	}
	*entry = path_dir(path);
	return "mapped";
}

static void add_mapping(struct running_process *running, struct process *process,
                        struct route route, const char *text)
{
	struct machine *machine = process->loader->machine;
	bool is_deleted = str_ends(text, DELETED);
	const char *path = str_ndup(text, strlen(text) - (is_deleted ? strlen(DELETED) : 0));

	if (!str_has(path_name(path), ".so") || map_get(&process->names, text))
		return;

	struct load *load = NEW(struct load);

	load->object = object_for(process->loader, path, !is_deleted);
	load->needed_by = process->objects.items[0];
	load->lookup.name = str_or(load->object->file->soname, path_name(path));
	load->lookup.path = path;
	load->lookup.via = variable_leading_to(machine, route, path, &load->lookup.dir);
	map_put(&process->names, text, load->object);
	list_add(&process->objects, load->object);
	list_add(&process->loads, load);
	if (is_deleted)
		list_add(&running->replaced, path);
}

static bool read_maps(struct machine *machine, int pid, struct strbuf *maps, struct error *error)
{
	if (!fs_exists(machine, str_fmt("/proc/%d", pid)))
		return fail(error, "there is no process %d", pid);
	if (!fs_read(machine, str_fmt("/proc/%d/maps", pid), MAX_FILE_LIST, maps, error))
		return errno == EACCES &&
		       fail(error, "process %d belongs to another user; run this as that user",
		            pid);
	return maps->length || fail(error, "process %d has ended, or is part of the kernel", pid);
}

const struct running_process *running_process_read(const struct loader *loader, int pid,
                                                   struct error *error)
{
	struct machine *machine = loader->machine;
	const char *dir = str_fmt("/proc/%d", pid);
	struct process *process = process_new(loader);
	struct strbuf maps = { 0 };

	if (!read_maps(machine, pid, &maps, error))
		return NULL;

	struct running_process *running = MAKE(
		struct running_process, .pid = pid,
		.name = str_or(strlist_first(fs_read_lines(machine, path_join(dir, "comm"))), "?"),
		.process = process,
		.environment = fs_read_strings(machine, path_join(dir, "environ"), MAX_FILE_LIST));

	list_add(&process->objects,
	         object_for(loader, str_or(fs_real(machine, path_join(dir, "exe")), running->name),
	                    false));

	/* The kernel maps downwards, so the last line is of what was loaded first. */
	struct strlist lines = strlist_split(strbuf_text(&maps), "\n");
	struct route route = route_of(machine, running->environment);

	for (size_t i = lines.count; i--;)
		if (strchr(lines.items[i], '/'))
			add_mapping(running, process, route, strchr(lines.items[i], '/'));
	return running;
}
