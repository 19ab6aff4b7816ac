#include "remedy/step.h"

#include "base/text.h"
#include "packages/spec.h"

struct step_list steps_from(struct step *const *steps, size_t count)
{
	struct step_list list = { 0 };

	for (size_t i = 0; i < count; i++)
		if (steps[i])
			list_add(&list, steps[i]);
	return list;
}

void steps_add_all(struct step_list *steps, struct step_list more)
{
	for_each (struct step, step, more)
		list_add(steps, step);
}

static struct step *new_step(struct step fields)
{
	struct step *step = NEW(struct step);

	*step = fields;
	return step;
}

struct step *step_for_packages(enum step_kind kind, const struct installer *installer,
                               struct strlist packages)
{
	return new_step(
		(struct step){ .kind = kind, .installer = installer, .packages = packages });
}

struct step *step_remove_path(const struct machine *machine, const char *variable,
                              struct strlist entries)
{
	return new_step((struct step){ .kind = STEP_REMOVE_PATH,
	                               .variable = variable,
	                               .entries = entries,
	                               .present = env_entries(machine, variable) });
}

struct step *step_add_path(const struct machine *machine, const char *variable, struct strlist dirs)
{
	return new_step((struct step){ .kind = STEP_ADD_PATH,
	                               .variable = variable,
	                               .entries = dirs,
	                               .present = env_entries(machine, variable) });
}

struct step *step_set_variable(const char *variable, const char *value)
{
	return new_step(
		(struct step){ .kind = STEP_SET_VARIABLE, .variable = variable, .value = value });
}

struct step *step_write_file(const char *path, const char *command)
{
	return new_step((struct step){ .kind = STEP_WRITE_FILE, .path = path, .command = command });
}

struct step *step_manual(const char *command, const char *remark)
{
	return new_step((struct step){ .kind = STEP_MANUAL, .command = command, .remark = remark });
}

struct step *step_advise(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	struct step *step = step_manual(NULL, str_vfmt(format, arguments));

	va_end(arguments);
	return step;
}

struct step *step_edit(const char *path)
{
	return step_manual(str_fmt("\"${EDITOR:-vi}\" %s", shell_quote(path)), NULL);
}

const char *step_kind_name(enum step_kind kind)
{
	static const char *const names[] = {
		[STEP_UNINSTALL] = "uninstall",   [STEP_INSTALL] = "install",
		[STEP_REINSTALL] = "reinstall",   [STEP_REMOVE_PATH] = "remove-path",
		[STEP_ADD_PATH] = "add-path",     [STEP_SET_VARIABLE] = "set-variable",
		[STEP_WRITE_FILE] = "write-file", [STEP_MANUAL] = "manual",
	};

	return names[kind];
}

bool step_changes_packages(const struct step *step)
{
	return step->installer;
}

bool step_installs_wheels(const struct step *step, const struct python *python)
{
	return step->kind == STEP_INSTALL && step->installer->python &&
	       str_eq(step->installer->environment, python->prefix);
}

bool step_changes_path(const struct step *step)
{
	return step->kind == STEP_REMOVE_PATH || step->kind == STEP_ADD_PATH;
}

const struct step *step_on(struct step_list steps, enum step_kind kind, const char *variable)
{
	for_each (struct step, step, steps)
		if (step->kind == kind && str_eq(step->variable, variable))
			return step;
	return NULL;
}

static bool same_text(const char *a, const char *b)
{
	return a == b || str_eq(a, b);
}

static bool belong_together(const struct step *a, const struct step *b)
{
	if (a->kind != b->kind)
		return false;
	if (a->installer)
		return a->installer->kind == b->installer->kind &&
		       same_text(a->installer->environment, b->installer->environment);
	if (a->driver_branch && b->driver_branch)
		return true;
	if (a->variable)
		return str_eq(a->variable, b->variable);
	return a->command ? str_eq(a->command, b->command)
	                  : !b->command && str_eq(a->remark, b->remark);
}

/* Two ranges for one wheel become one requirement. */
static void add_package(struct step *step, const char *package)
{
	size_t length = strcspn(package, SPEC_OPERATORS);

	for (size_t i = 0;
	     step->kind == STEP_INSTALL && step->installer->python && i < step->packages.count;
	     i++) {
		const char **other = &step->packages.items[i];

		if (strcspn(*other, SPEC_OPERATORS) == length &&
		    strncmp(*other, package, length) == 0) {
			*other = str_fmt("%.*s%s", (int)length, package,
			                 spec_and(*other + length, package + length));
			return;
		}
	}
	strlist_add_new(&step->packages, package);
}

static void merge_into(struct step_list *merged, const struct step *step)
{
	struct step *kept = NULL;

	for_each (struct step, earlier, *merged)
		if (belong_together(earlier, step))
			kept = earlier;
	if (!kept) {
		kept = new_step(*step);
		kept->packages = kept->entries = (struct strlist){ 0 };
		list_add(merged, kept);
	}
	for_each (const char, package, step->packages)
		add_package(kept, package);
	kept->needs_pypi_too |= step->needs_pypi_too || !str_eq(kept->index, step->index);
	kept->index = str_or(kept->index, step->index);
	kept->driver_cuda = kept->driver_cuda.count ? kept->driver_cuda : step->driver_cuda;
	kept->setting = str_or(kept->setting, step->setting);
	strlist_add_all_new(&kept->entries, step->entries);
	kept->remark = str_or(kept->remark, step->remark);
	if (step->driver_branch > kept->driver_branch)
		*kept = *step;
}

bool steps_include(struct step_list steps, const struct step *step)
{
	size_t missing = step->packages.count + step->entries.count;
	bool has_its_like = false;

	for_each (struct step, other, steps)
		has_its_like |=
			belong_together(other, step) && other->driver_branch >= step->driver_branch;
	for_each (const char, item, step->installer ? step->packages : step->entries) {
		bool is_there = false;

		for_each (struct step, other, steps)
			is_there |= belong_together(other, step) &&
			            strlist_has(step->installer ? other->packages : other->entries,
			                        item);
		missing -= is_there;
	}
	return has_its_like && !missing;
}

static struct strlist without(struct strlist entries, const struct step *removal)
{
	struct strlist kept = { 0 };

	for_each (const char, entry, entries)
		if (!removal || !strlist_has(removal->entries, entry))
			list_add(&kept, entry);
	return kept;
}

struct step_list steps_merge(struct step_list steps)
{
	struct step_list merged = { 0 };
	struct step_list useful = { 0 };

	for (int kind = 0; kind <= STEP_MANUAL; kind++)
		for_each (struct step, step, steps)
			if ((int)step->kind == kind)
				merge_into(&merged, step);
	for_each (struct step, step, merged) {
		if (step->kind == STEP_ADD_PATH)
			step->entries = without(step->entries,
			                        step_on(merged, STEP_REMOVE_PATH, step->variable));
		if (!step_changes_path(step) || step->entries.count)
			list_add(&useful, step);
	}
	return useful;
}

struct strlist path_after(struct step_list merged, const struct step *step)
{
	const struct step *addition = step_on(merged, STEP_ADD_PATH, step->variable);
	struct strlist entries = { 0 };

	if (addition)
		strlist_add_all(&entries, addition->entries);
	strlist_add_all_new(&entries, without(step->present,
	                                      step_on(merged, STEP_REMOVE_PATH, step->variable)));
	return entries;
}

const char *step_setting(struct step_list merged, const struct step *step)
{
	const char *value =
		step_changes_path(step) ? strlist_join(path_after(merged, step), ":") : step->value;

	return step->variable && value ? str_fmt("%s=%s", step->variable, value) : step->variable;
}
